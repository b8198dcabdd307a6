//! Sessions as a tree of events.

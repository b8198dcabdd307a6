//! One dispatcher for every client.

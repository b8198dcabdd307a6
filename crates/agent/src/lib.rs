//! The turn loop, permissions and the Plugin trait.

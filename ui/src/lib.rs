//! The Coppice interface.

//! The Coppice window.

//! The coppice command line.

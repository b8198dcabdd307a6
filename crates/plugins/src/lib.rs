//! The built-in features.

//! The workflow engine, through presets that the tests write.

pub mod harness;

//! Finding what changed, and logging it under whoever changed it.
//!
//! A capture has three parts. [`watch`] or the caller names candidates, [`walk`] compares them with
//! the [`tree`] by their stats, and [`read`] hashes and stores those that differ.

mod attribute;
mod borrow;
mod detached;
pub(crate) mod folders;
mod heartbeat;
mod leaving;
mod progress;
pub(crate) mod read;
pub(crate) mod rules;
mod saves;
pub(crate) mod steps;
mod survey;
pub(crate) mod tree;
mod walk;
pub(crate) mod watch;

pub(crate) use survey::Extent;

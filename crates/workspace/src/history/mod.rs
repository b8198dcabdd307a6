//! Views of the log, and its upkeep.

pub(crate) mod blame;
pub(crate) mod changes;
pub(crate) mod export;
mod health;
mod prune;
pub(crate) mod review;
pub(crate) mod timeline;

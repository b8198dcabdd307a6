//! Reading a workspace's log of changes, and going back in it.

pub mod bisect;
pub mod blame;
pub mod history;
pub mod restore_tools;
pub mod review;
pub mod trace;

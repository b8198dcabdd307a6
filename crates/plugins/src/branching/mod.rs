//! Several lines of work at once: worktrees, thinking trees, and sessions that write to each other.

pub mod branches;
pub mod bridge;
pub mod sequential;
pub mod thinking;

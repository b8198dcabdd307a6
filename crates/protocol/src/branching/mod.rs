//! Several lines of work at once: worktrees, thinking trees, and sessions that write to each other.

mod branch_operations;
mod branch_start;
mod branch_status;
mod branches;
mod race;
mod sequential;
mod thinking;

pub use branch_operations::*;
pub use branch_start::*;
pub use branch_status::*;
pub use branches::*;
pub use race::*;
pub use sequential::*;
pub use thinking::*;

//! Other people's tools and agents.

mod addons;
mod guests;
mod hooks;
mod import;
mod mcp;
mod serve;
mod skills;

pub use addons::*;
pub use guests::*;
pub use hooks::*;
pub use import::*;
pub use mcp::*;
pub use serve::*;
pub use skills::*;

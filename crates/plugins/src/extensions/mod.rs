//! Other people's tools and agents.

pub mod addons;
pub mod guests;
pub mod hooks;
pub mod import;
pub mod mcp;
pub mod outside;
pub mod setup;
pub mod skills;

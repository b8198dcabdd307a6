//! Real parts for tests: a scripted model, scratch workspaces and a window driver.

pub mod article;
mod fuzz;
mod model;
mod programs;
mod scratch;
mod served;
mod site;
pub mod subtitles;
mod wait;
#[cfg(target_os = "linux")]
pub mod window;

pub use fuzz::{fuzz, fuzz_bytes};
pub use model::{Gate, Received, Say, ScriptedModel};
pub use programs::{command_without, mcp_server, program};
pub use scratch::{Entry, Scratch};
pub use served::{Answer, Connection, Served};
pub use site::Site;
pub use wait::wait_until;

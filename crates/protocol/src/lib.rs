//! Requests, events and view types shared by the core and its clients.
//!
//! Plain data only: this crate also builds for wasm. [`event`] is what is stored; everything else
//! is derived from it and may change freely.

mod bisect;
mod blame;
mod branch_status;
mod branches;
mod changes;
mod chat;
mod checkpoints;
mod command;
mod doctor;
mod error;
mod event;
mod id;
mod model;
mod race;
mod request;
mod restore;
mod review;
mod sequential;
mod session;
mod settings;
mod thinking;
mod timeline;
mod trace;
mod update;
mod window;

pub use bisect::*;
pub use blame::*;
pub use branch_status::*;
pub use branches::*;
pub use changes::*;
pub use chat::*;
pub use checkpoints::*;
pub use command::*;
pub use doctor::*;
pub use error::*;
pub use event::*;
pub use id::*;
pub use model::*;
pub use race::*;
pub use request::*;
pub use restore::*;
pub use review::*;
pub use sequential::*;
pub use session::*;
pub use settings::*;
pub use thinking::*;
pub use timeline::*;
pub use trace::*;
pub use update::*;
pub use window::*;

/// Milliseconds since the Unix epoch.
pub type Timestamp = i64;

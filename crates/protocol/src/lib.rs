//! Requests, events and view types shared by the core and its clients.
//!
//! Plain data only: this crate also builds for wasm. [`event`] is what is stored; everything else
//! is derived from it and may change freely.
//! The folders hold the features' types, by the themes of `crates/plugins`.

mod branching;
mod chat;
mod checkpoints;
mod coding;
mod command;
mod context;
mod conversation;
mod doctor;
mod error;
mod event;
mod extensions;
mod facts;
mod id;
mod model;
mod named;
mod pipe;
mod request;
mod secret_names;
mod session;
mod settings;
mod state;
mod update;
mod window;
mod workflows;

pub use branching::*;
pub use chat::*;
pub use checkpoints::*;
pub use coding::*;
pub use command::*;
pub use context::*;
pub use conversation::*;
pub use doctor::*;
pub use error::*;
pub use event::*;
pub use extensions::*;
pub use facts::*;
pub use id::*;
pub use model::*;
pub use pipe::*;
pub use request::*;
pub use secret_names::*;
pub use session::*;
pub use settings::*;
pub use state::*;
pub use update::*;
pub use window::*;
pub use workflows::*;

/// Milliseconds since the Unix epoch.
pub type Timestamp = i64;

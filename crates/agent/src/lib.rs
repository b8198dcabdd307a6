//! The turn loop, permissions and the Plugin trait.
//!
//! The agent names no plugin and draws nothing. It logs events, and says what happens through
//! [`Signal`]s. Checkpoints and permissions are here rather than in a plugin, so that no tool can
//! get around them.

mod agent;
mod approval;
mod briefing;
mod call;
mod calls;
mod config;
mod conversation;
mod delegation;
mod digest;
mod facts;
mod folders;
mod gate;
mod guest;
mod history;
mod images;
mod injector;
mod key_mask;
mod output;
mod paths;
mod permission;
mod plugin;
mod recovery;
mod restore;
mod run;
mod scribe;
mod scripted;
mod secret_files;
mod side_call;
mod signal;
mod state;
mod surface;
mod text_file;
mod tokens;
mod tool;
mod trust;
mod turn;

pub use agent::{Agent, AgentOptions};
pub use config::{Config, ConfigSource, Model};
pub use conversation::{Conversation, Fold};
pub use delegation::Halt;
pub use digest::digest;
pub use guest::GuestTurn;
pub use injector::Priority;
pub use key_mask::MaskedStream;
pub use output::BoundedOutput;
pub use paths::Places;
pub use plugin::{
    About, CallView, CommandContext, Moment, Plugin, PluginRequest, RewindOption, RewindPart, Rewound, Room,
    Ruling, StepContext,
};
pub use scribe::Scribe;
pub use secret_files::SecretFiles;
pub use side_call::{SideAnswer, SideCall};
pub use signal::{DeltaKind, Signal};
pub use surface::{Held, Shown, Summary, Surface, both_ends, estimate_tokens};
pub use text_file::{read_text, replace_text};
pub use tokens::is_token;
pub use tool::{Access, AnyTool, Call, Intent, Output, Tool, Widening};
pub use trust::TrustFile;

pub use coppice_db::blocking;

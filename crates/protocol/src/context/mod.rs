//! What the model keeps in mind: within a session, across sessions and across programs.

mod autopilot;
mod compaction;
mod memory;
mod mind;
mod passport;
mod scoreboard;
mod work_state;

pub use autopilot::*;
pub use compaction::*;
pub use memory::*;
pub use mind::*;
pub use passport::*;
pub use scoreboard::*;
pub use work_state::*;

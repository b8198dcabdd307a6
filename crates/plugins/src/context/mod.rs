//! What the model keeps in mind: within a session, across sessions and across programs.

pub mod autopilot;
pub mod compaction;
pub mod instructions;
pub mod memory;
pub mod mind;
pub mod notes;
pub mod passport;
pub mod scoreboard;
pub mod work_state;

//! Setting up a session, steering its agent, and finding it again.

pub mod feedback;
pub mod goals;
pub mod key;
pub mod lookup;
pub mod permissions;
pub mod plan;
pub mod presets;
pub mod questions;
pub mod repeats;
pub mod resend;
pub mod schedules;
pub mod session;
pub mod subagents;
pub mod titles;
pub mod todos;
pub mod tour;
pub mod usage;

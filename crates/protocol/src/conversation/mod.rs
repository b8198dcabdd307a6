//! Setting up a session, steering its agent, and finding it again.

mod feedback;
mod goals;
mod lookup;
mod permissions;
mod plan;
mod presets;
mod questions;
mod resend;
mod schedules;
mod subagents;
mod todos;
mod tour;
mod usage;

pub use feedback::*;
pub use goals::*;
pub use lookup::*;
pub use permissions::*;
pub use plan::*;
pub use presets::*;
pub use questions::*;
pub use resend::*;
pub use schedules::*;
pub use subagents::*;
pub use todos::*;
pub use tour::*;
pub use usage::*;

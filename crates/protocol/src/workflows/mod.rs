//! Workflows: presets, the runs that are made from them, and what the built-in ones add.

mod aitelier;
mod articles;
mod log;
mod maths;
mod patrol;
mod presets;
mod runs;
mod subtitles;
mod team;

pub use aitelier::*;
pub use articles::*;
pub use log::*;
pub use maths::*;
pub use patrol::*;
pub use presets::*;
pub use runs::*;
pub use subtitles::*;
pub use team::*;

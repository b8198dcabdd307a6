//! The workflow engine and its presets.
//!
//! A run is a journal of keyed [`Step`]s. To resume, the engine runs the preset again from the top,
//! and each step that has a result in the journal gives it back without acting. `schedule` reads a
//! preset's steps as calls on [`Step`]; an [`Action`] makes the same calls from Rust.

mod actions;
mod aitelier;
mod articles;
mod consent;
mod engine;
mod maths;
mod news;
mod parts;
mod patrol;
mod plugin;
mod preset;
mod requests;
mod research;
mod rewind;
mod schedule;
mod subtitles;
mod swarm;
mod tools;
mod typed_reply;

use std::sync::Arc;

pub use engine::{
    Answer, Ask, Ballot, Name, Question, Ran, Remark, Run, Step, Tally, TaskChange, Verdict, Vote, Who, list,
};
pub use parts::{Action, Draft, Parts, Ranking, Rule, arguments};
pub use preset::schema::{mismatch, read_json};
pub use schedule::{Queue, Residents};

/// Sixteen digits that stand for a text.
fn digest(text: &str) -> String {
    coppice_agent::digest(text)[..16].into()
}

/// The plugins of this crate.
pub fn plugins() -> Vec<Arc<dyn coppice_agent::Plugin>> {
    let plugins: [Arc<dyn coppice_agent::Plugin>; _] = [
        Arc::new(maths::Maths),
        Arc::new(articles::Articles),
        // The engine.
        Arc::new(plugin::Workflows::default()),
        Arc::new(subtitles::Subtitles),
        Arc::new(patrol::Patrol::default()),
        Arc::new(aitelier::Aitelier),
    ];
    plugins.into()
}

/// The code that presets can name.
fn register(parts: &mut Parts) {
    actions::register(parts);
    subtitles::register(parts);
    patrol::register(parts);
    aitelier::register(parts);
    articles::register(parts);
    maths::register(parts);
    swarm::register(parts);
}

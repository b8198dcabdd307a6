//! The real window, driven over WebDriver.

mod addons;
mod articles;
mod branches;
mod chat;
mod composer;
mod design;
mod desktop;
mod explorer;
mod feedback;
mod guests;
mod images;
mod import;
mod lookup;
mod maths;
mod mcp;
mod memory;
mod mind;
mod palette;
mod passport;
mod patrol;
mod permissions;
mod plan;
mod present;
mod presets;
mod pull_request;
mod review;
mod rewind;
mod schedules;
mod scoreboard;
mod serve;
mod shell;
mod shots;
mod skills;
mod story;
mod subagents;
mod subtitles;
mod terminal;
mod thinking;
mod timeline;
mod tour;
mod trajectory;
mod usage;
mod workflows;

use coppice_testkit::{
    program,
    window::{Launcher, Window, css},
};

pub use self::shots::{PAINTED, shot};
use crate::rig::Rig;

/// With no model and no folder, as on a new machine.
pub fn launcher(rig: &Rig) -> Launcher {
    let launcher = Window::of(program("coppice-desktop"));
    launcher.env("COPPICE_HOME", rig.home()).env("HOME", rig.path().join("user")).env("LANGUAGE", "en")
}

/// Ready to type in the rig's folder.
pub fn open(rig: &Rig) -> Window {
    launcher(rig).envs(rig.variables()).arg(rig.root()).open()
}

/// At the last session.
pub fn reopen(rig: &Rig) -> Window {
    launcher(rig).envs(rig.variables()).open()
}

#[track_caller]
pub fn send(window: &Window, text: &str) {
    window.type_into("Message", text);
    window.press("Enter");
}

/// Waits until this many turns are on screen and the agent is idle.
#[track_caller]
pub fn wait_for_turns(window: &Window, count: usize) {
    window.wait_until(&format!("{count} turns have ended"), || window.count(css(".turn-end")) == count);
    window.wait_until_gone("Stop");
}

#[track_caller]
pub fn wait_for_draft(window: &Window, text: &str) {
    window.wait_until(&format!("the composer holds {text:?}"), || window.text_of("Message") == text);
}

/// Waits for a diff to show a line as `added` or `removed`.
#[track_caller]
pub fn wait_for_line(window: &Window, kind: &str, text: &str) {
    let lines = format!(
        "return [...document.querySelectorAll('.diff-side.{kind} code')].map((it) => it.textContent.trim())"
    );
    window.wait_until(&format!("{text:?} is {kind}"), || {
        window.script(&lines).as_array().unwrap().contains(&text.into())
    });
}

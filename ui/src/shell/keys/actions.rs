//! What can be done from anywhere in the window, by a key or from the palette.

use coppice_protocol::{ChangeSetting, SessionSummary, Theme, WindowCall};

use super::{list, palette};
use crate::{
    i18n,
    panels::{self, lookup::actions as session_actions},
    prelude::*,
    settings,
    shell::{choose_folder, side, sidebar},
    transport,
};

pub struct Action {
    /// Its text is `action-<id>`.
    pub id: &'static str,
    pub icon: Icon,
    /// Until the person chooses others. `Mod` is Cmd on a Mac, and Ctrl elsewhere.
    pub keys: &'static str,
    pub effect: Effect,
}

pub enum Effect {
    Anywhere(fn()),
    OnSession(fn(&SessionSummary)),
}
use Effect::{Anywhere, OnSession};

const fn action(id: &'static str, icon: Icon, keys: &'static str, effect: Effect) -> Action {
    Action { id, icon, keys, effect }
}

#[rustfmt::skip]
pub static ACTIONS: &[Action] = &[
    action("palette", lu::LuCommand, "Mod+Shift+P", Anywhere(|| palette::open(""))),
    action("new-session", lu::LuSquarePen, "Mod+N", Anywhere(|| app().start_session(None))),
    action("search", lu::LuSearch, "Mod+K", Anywhere(sidebar::focus_search)),
    action("open-folder", lu::LuFolderOpen, "Mod+O", Anywhere(choose_folder)),
    action("fork", lu::LuGitFork, "Mod+Alt+F", OnSession(session_actions::fork)),
    action("rename", lu::LuPencil, "Mod+Alt+G", OnSession(session_actions::rename)),
    action("archive", lu::LuArchive, "Mod+Shift+A", OnSession(session_actions::toggle_archive)),
    action("unread", lu::LuMail, "Mod+Shift+U", OnSession(session_actions::toggle_unread)),
    action("pin", lu::LuPin, "", OnSession(session_actions::toggle_pin)),
    action("sidebar", lu::LuPanelLeft, "Mod+B", Anywhere(|| toggle(app().layout.sidebar_open))),
    action("panels", lu::LuPanelRight, "Mod+Alt+B", Anywhere(|| toggle(app().layout.side_open))),
    action("files", lu::LuFolderTree, "Mod+P", Anywhere(|| toggle_panel("files"))),
    action("terminal", lu::LuTerminal, "Ctrl+`", Anywhere(|| toggle_panel("terminal"))),
    action("split", lu::LuRows2, "Mod+\\", Anywhere(side::split)),
    action("settings", lu::LuSettings, "Mod+,", Anywhere(|| settings::open(settings::Page::General))),
    action("light", lu::LuSun, "", Anywhere(|| app().change_setting(ChangeSetting::Theme(Theme::Light)))),
    action("dark", lu::LuMoon, "", Anywhere(|| app().change_setting(ChangeSetting::Theme(Theme::Dark)))),
    action("keys", lu::LuKeyboard, "Mod+/", Anywhere(list::open)),
    action("tour", lu::LuPlay, "", Anywhere(panels::tour::start)),
    action("close", lu::LuX, "Mod+W", Anywhere(close)),
    action("quit", lu::LuPower, "Mod+Q", Anywhere(|| app().attempt(transport::tell(WindowCall::Quit)))),
];

impl Action {
    pub fn title(&self) -> String {
        i18n::text(&format!("action-{}", self.id), None)
    }

    pub fn applies(&self) -> bool {
        if transport::in_browser() && matches!(self.id, "close" | "quit") {
            return false;
        }
        matches!(self.effect, Anywhere(_)) || app().session.read_untracked().is_some()
    }

    pub fn run(&self) {
        match self.effect {
            Anywhere(run) => run(),
            OnSession(run) => untrack(|| app().summary(&app().session.get()?)).iter().for_each(|it| run(it)),
        }
    }
}

fn toggle(open: RwSignal<bool>) {
    open.update(|open| *open = !*open);
}

fn toggle_panel(id: &str) {
    let layout = app().layout;
    if layout.shows_beside(id) {
        layout.close_beside(id);
        crate::state::focus_composer();
    } else {
        panels::open(id);
    }
}

/// The window closes only once no panel is open beside the chat.
fn close() {
    if !side::close() {
        app().attempt(transport::tell(WindowCall::Close));
    }
}

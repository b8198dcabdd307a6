//! Keys that work anywhere in the window.

use super::{choose_folder, sidebar};
use crate::{prelude::*, settings};

pub fn install() {
    dom::on_key(|event| {
        let app = app();
        let is_ready =
            matches!(*app.connection.read_untracked(), Some(Ok(()))) && app.dialog.read_untracked().is_none();
        if !is_ready || !dom::has_mod(&event) || event.shift_key() {
            return;
        }
        let toggle = |open: RwSignal<bool>| open.update(|open| *open = !*open);
        match (event.key().to_lowercase().as_str(), event.alt_key()) {
            ("n", false) => app.start_session(None),
            ("k", false) => sidebar::focus_search(),
            ("o", false) => choose_folder(),
            (",", false) => settings::open(settings::Page::General),
            ("b", false) => toggle(app.layout.sidebar_open),
            // On a Mac, Option+B types an integral sign.
            ("b" | "∫", true) => toggle(app.layout.side_open),
            _ => return,
        }
        event.prevent_default();
    });
}

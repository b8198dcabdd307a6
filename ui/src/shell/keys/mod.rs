//! Keys that work anywhere in the window, their list, and the command palette.

mod actions;
mod list;
mod palette;

use std::collections::BTreeMap;

use actions::{ACTIONS, Action};
pub use palette::open as open_palette;

use crate::{prelude::*, state::remembered};

/// By an action's id, the keys that the person chose for it. Empty means none.
type Chosen = BTreeMap<String, String>;
const CHOSEN: &str = "keys";

pub fn install() {
    dom::on_key(|event| {
        let app = app();
        let is_ready =
            matches!(*app.connection.read_untracked(), Some(Ok(()))) && app.dialog.read_untracked().is_none();
        let Some(pressed) = chord(&event).filter(|_| is_ready && !event.default_prevented()) else { return };
        let chosen = chosen();
        if let Some(action) = ACTIONS.iter().find(|action| keys_of(action, &chosen) == pressed) {
            event.prevent_default();
            if !event.repeat() {
                action.run();
            }
        }
    });
}

fn chosen() -> Chosen {
    remembered::read(CHOSEN).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn keys_of(action: &Action, chosen: &Chosen) -> String {
    let usual = || action.keys.replace("Mod", if dom::is_mac() { "⌘" } else { "Ctrl" });
    chosen.get(action.id).cloned().unwrap_or_else(usual)
}

/// Such as `Ctrl+Shift+P`. `None` for a key that types text, or a modifier alone.
fn chord(event: &ev::KeyboardEvent) -> Option<String> {
    let key = event.key();
    let is_modifier = matches!(key.as_str(), "Control" | "Meta" | "Alt" | "Shift" | "AltGraph");
    let is_function = key.strip_prefix('F').is_some_and(|number| number.parse::<u8>().is_ok());
    let types =
        !(event.ctrl_key() || event.meta_key() || is_function) || event.get_modifier_state("AltGraph");
    if is_modifier || types || dom::composing(event) {
        return None;
    }
    // With Option on a Mac, or on a layout that is not Latin, only the key's place names the letter.
    let place =
        event.code().strip_prefix("Key").map(str::to_owned).filter(|_| !key.is_ascii() || key == "Dead");
    let name = place.unwrap_or_else(|| if key.len() == 1 { key.to_uppercase() } else { key.clone() });
    // Some layouts need Shift for a sign such as the slash.
    let shift = event.shift_key() && name.starts_with(char::is_alphabetic);
    let held =
        [(event.meta_key(), "⌘+"), (event.ctrl_key(), "Ctrl+"), (event.alt_key(), "Alt+"), (shift, "Shift+")];
    Some(held.into_iter().filter(|(is_down, _)| *is_down).map(|(_, name)| name).collect::<String>() + &name)
}

fn caps(keys: &str) -> AnyView {
    let names = keys.split_terminator('+').map(|name| if name.is_empty() { "+" } else { name }.to_owned());
    view! { <span class="caps">{names.map(|name| view! { <kbd>{name}</kbd> }).collect_view()}</span> }
        .into_any()
}

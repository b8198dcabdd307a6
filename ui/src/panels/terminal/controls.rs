//! The keyboard and the clipboard of a terminal.

use coppice_protocol::{TerminalId, TerminalInput, WriteTerminal};

use crate::{prelude::*, state::focus_composer};

/// Two requests under way at once could overtake each other, so input waits for the one before.
#[derive(Clone, Copy)]
pub struct Keyboard {
    terminal: TerminalId,
    /// `None` while no request is under way.
    waiting: StoredValue<Option<Vec<TerminalInput>>>,
}

impl Keyboard {
    pub fn new(terminal: TerminalId) -> Self {
        Self { terminal, waiting: StoredValue::default() }
    }

    pub fn send(self, input: TerminalInput) {
        if let Some(waiting) = &mut *self.waiting.write_value() {
            return waiting.push(input);
        }
        self.waiting.set_value(Some(Vec::new()));
        spawn_local(async move {
            let mut inputs = vec![input];
            while !inputs.is_empty() {
                app().report(call(WriteTerminal { terminal: self.terminal, inputs }).await);
                inputs =
                    self.waiting.try_update_value(|it| it.replace(Vec::new())).flatten().unwrap_or_default();
            }
            self.waiting.try_set_value(None);
        });
    }

    /// Plain text is left to the text field, which knows about input methods and dead keys.
    pub fn key_down(self, event: &ev::KeyboardEvent, field: &web_sys::HtmlTextAreaElement, page: i32) {
        let (name, shift, ctrl) = (event.key(), event.shift_key(), event.ctrl_key());
        let is_character = name.chars().count() == 1;
        if matches!(name.as_str(), "Control" | "Shift" | "Alt" | "Meta") || dom::composing(event) {
            return;
        }
        if let Some(text) =
            selection().filter(|_| (ctrl || event.meta_key()) && name.eq_ignore_ascii_case("c"))
        {
            event.prevent_default();
            copy(&text, field.clone().into());
            _ = window().get_selection().map(|selection| selection.map(|it| it.remove_all_ranges()));
            _ = field.focus();
            return;
        }
        _ = field.focus();
        // These are the window's shortcuts, and the ways to paste.
        if event.meta_key() || (ctrl && (name == "`" || shift && is_character)) || (shift && name == "Insert")
        {
            return;
        }
        event.stop_propagation();
        // AltGr, and Option on a Mac, type characters of their own.
        let alt = event.alt_key() && (!is_character || name.is_ascii() && event.code().starts_with("Key"));
        if name == "Dead" || is_character && (!ctrl && !alt || event.get_modifier_state("AltGraph")) {
            return;
        }
        event.prevent_default();
        match (name.as_str(), shift) {
            ("Escape", true) => focus_composer(),
            ("PageUp", true) => self.send(TerminalInput::Wheel { lines: page, at: (0, 0) }),
            ("PageDown", true) => self.send(TerminalInput::Wheel { lines: -page, at: (0, 0) }),
            _ => self.send(TerminalInput::Key { name, shift, alt, ctrl }),
        }
    }
}

pub fn selection() -> Option<String> {
    window().get_selection().ok()??.to_string().as_string().filter(|text| !text.is_empty())
}

//! The list of keys, where they can also be changed.

use super::{ACTIONS, Action, CHOSEN, Chosen, caps, chord, keys_of};
use crate::{prelude::*, state::remembered};

/// What a text box needs for itself, after Ctrl or Cmd.
const TAKEN: [&str; 9] = ["A", "C", "V", "X", "Y", "Z", "Shift+Z", "Enter", "Backspace"];

pub fn open() {
    app().show_dialog(dialog);
}

fn dialog() -> AnyView {
    let chosen = remembered(CHOSEN, Chosen::new());
    let fixed = [
        (t!("keys-send"), "Enter".to_owned()),
        (t!("keys-new-line"), "Shift+Enter".to_owned()),
        (t!("keys-steer"), dom::shortcut("Enter")),
        (t!("keys-stop"), "Esc+Esc".to_owned()),
    ];
    let fixed = fixed.map(|(text, keys)| view! { <li><span class="subject">{text}</span>{caps(&keys)}</li> });
    let reset = move || button("button", t!("keys-reset"), move || chosen.write().clear());
    view! {
        <Dialog title=t!("action-keys") class="keys">
            <div class="dialog-body">
                <ul class="key-list">{ACTIONS.iter().map(|action| row(action, chosen)).collect_view()}</ul>
                <h3>{t!("keys-composer")}</h3>
                <ul class="key-list">{fixed}</ul>
            </div>
            <footer><p class="muted">{t!("keys-hint")}</p>{when(move || !chosen.read().is_empty(), reset)}</footer>
        </Dialog>
    }
    .into_any()
}

fn row(action: &'static Action, chosen: RwSignal<Chosen>) -> AnyView {
    let listening = RwSignal::new(false);
    let bind = move |keys: String| {
        let mut chosen = chosen.write();
        if let Some(other) = ACTIONS.iter().find(|other| keys_of(other, &chosen) == keys) {
            chosen.insert(other.id.into(), String::new());
        }
        chosen.insert(action.id.into(), keys);
        listening.set(false);
    };
    let keydown = move |event: ev::KeyboardEvent| {
        if !listening.get() || event.key() == "Tab" {
            return;
        }
        event.prevent_default();
        match (chord(&event), event.key().as_str()) {
            (Some(keys), _) if !TAKEN.iter().any(|taken| keys == dom::shortcut(taken)) => bind(keys),
            (None, "Backspace" | "Delete") => bind(String::new()),
            (None, "Escape") => listening.set(false),
            _ => {}
        }
    };
    let shown = move || match keys_of(action, &chosen.read()) {
        _ if listening.get() => t!("keys-press").into_any(),
        keys if keys.is_empty() => t!("keys-none").into_any(),
        keys => caps(&keys),
    };
    view! {
        <li>
            <span class="subject">{action.title()}</span>
            <button
                type="button"
                aria-label=t!("keys-change-for", action = action.title())
                aria-pressed=move || aria(listening.get())
                on:click=move |_| listening.set(true)
                on:blur=move |_| _ = listening.try_set(false)
                on:keydown=keydown
            >
                {shown}
            </button>
        </li>
    }
    .into_any()
}

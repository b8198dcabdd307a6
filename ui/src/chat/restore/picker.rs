//! Choosing the message to rewind to, by keyboard.

use coppice_protocol::{ListPrompts, Prompt};

use crate::prelude::*;

const MOST_SHOWN: usize = 200;

pub fn pick_message(session: SessionId) {
    app().show_dialog(move || picker(StoredValue::new(session.clone())));
}

fn picker(session: StoredValue<SessionId>) -> AnyView {
    let prompts = load(move || ListPrompts { session: session.get_value() });
    let search = RwSignal::new(String::new());
    let found = Memo::new(move |_| {
        let is_wanted = |prompt: &&Prompt| format::matches(&prompt.text, &search.read());
        let newest = |all: &Vec<Prompt>| {
            all.iter().rev().filter(is_wanted).take(MOST_SHOWN).cloned().collect::<Vec<_>>()
        };
        prompts.with(newest).unwrap_or_default()
    });
    let choose =
        move |prompt: &Prompt| super::ask_rewind(session.get_value(), prompt.id.clone(), &prompt.text);
    let entry = move |prompt: Prompt| {
        let (text, age) = (format::one_line(&prompt.text), format::age(prompt.time, dom::now()));
        view! {
            <button type="button" class="menu-item" on:click=move |_| choose(&prompt)>
                <span class="menu-text">{text}</span>
                <small>{age}</small>
            </button>
        }
    };
    let list = move || {
        let nothing = || view! { <div class="menu-group">{t!("no-matches")}</div> };
        (
            move || found.get().into_iter().map(entry).collect_view(),
            when(move || found.read().is_empty(), nothing),
        )
    };
    view! {
        <Dialog title=t!("pick-message")>
            <div class="dialog-body" on:keydown=|event| _ = dom::rove(&event, dom::UP_DOWN, ".dialog-body", "input, button")>
                <TextInput label=t!("filter") placeholder=t!("filter") value=search enter=move || found.get().first().map_or((), choose) />
                <div class="pick-list">{prompts.view(list)}</div>
            </div>
        </Dialog>
    }
    .into_any()
}

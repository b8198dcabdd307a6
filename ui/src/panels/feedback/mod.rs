//! Thumbs under a finished turn, and the page of Settings that lists them.

mod page;

use std::{cell::Cell, collections::HashMap};

use coppice_protocol::{
    EventId, FEEDBACK_PLUGIN, FeedbackChanged, ListThumbs, RateTurn, Row, RowBody, Thumb,
};

use crate::{
    chat::Conversation,
    extensions::{Feature, SettingsPage},
    prelude::*,
    state::listen,
};

pub static FEATURE: Feature = Feature {
    row_actions: &[thumbs],
    settings_pages: &[SettingsPage {
        id: FEEDBACK_PLUGIN,
        title: || t!("plugin-feedback"),
        icon: lu::LuThumbsUp,
        view: page::view,
    }],
    ..Feature::NONE
};

thread_local! {
    static THUMBS: ArcRwSignal<HashMap<(SessionId, EventId), Thumb>> = ArcRwSignal::default();
    static IS_QUEUED: Cell<bool> = const { Cell::new(false) };
}

/// All the rows that appear together share one request.
fn refresh() {
    if !IS_QUEUED.replace(true) {
        spawn_local(async {
            IS_QUEUED.set(false);
            let Ok(all) = call(ListThumbs).await.map(HashMap::from_iter) else { return };
            THUMBS.with(|thumbs| thumbs.maybe_update(|known| std::mem::replace(known, all) != *known));
        });
    }
}

fn describe(thumb: Thumb) -> (Icon, String) {
    match thumb {
        Thumb::Up => (lu::LuThumbsUp, t!("feedback-up")),
        Thumb::Down => (lu::LuThumbsDown, t!("feedback-down")),
    }
}

fn thumbs(conversation: Conversation, row: &Row) -> Option<AnyView> {
    let turn = matches!(row.body, RowBody::TurnEnd(_)).then(|| StoredValue::new(row.event.clone()))?;
    let thumb = move |thumb: Thumb| {
        let (symbol, label) = describe(thumb);
        let is_on = move || {
            THUMBS
                .with(|thumbs| thumbs.read().get(&(conversation.session(), turn.get_value())) == Some(&thumb))
        };
        let toggle = move |_| {
            let thumb = (!is_on()).then_some(thumb);
            app().act(RateTurn { session: conversation.session(), turn: turn.get_value(), thumb });
        };
        view! {
            <button type="button" class="icon-button" aria-label=label.clone() title=label aria-pressed=move || aria(is_on()) on:click=toggle>
                {icon(symbol)}
            </button>
        }
    };
    let both = move || {
        refresh();
        listen(|numbered| _ = numbered.update.news().map(|FeedbackChanged| refresh()));
        Thumb::ALL.map(thumb)
    };
    Some(when(|| app().has_plugin(FEEDBACK_PLUGIN), both))
}

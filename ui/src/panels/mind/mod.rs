//! The context inspector, and the button that pins a message.

mod inspector;
mod selection;

use coppice_protocol::{ContextPins, PinInContext, Row, RowBody};

use super::Panel;
use crate::{chat::Conversation, extensions::Feature, prelude::*};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: "context", title: || t!("mind-title"), icon: lu::LuLayers, tab: false, side: true, view: inspector::view }],
    docks: &[follow_pins],
    row_actions: &[pin_button],
    ..Feature::NONE
};

thread_local! {
    /// Of the session on screen. Every row reads it, so it is loaded once.
    static PINS: ArcRwSignal<ContextPins> = ArcRwSignal::default();
}

fn follow_pins(conversation: Conversation) -> AnyView {
    let pins = conversation.state::<ContextPins>();
    Effect::new(move |_| PINS.with(|shared| shared.set(pins.get())));
    ().into_any()
}

fn is_pinned(message: &coppice_protocol::EventId) -> bool {
    PINS.with(|pins| pins.read().0.contains(message))
}

fn pin_button(conversation: Conversation, row: &Row) -> Option<AnyView> {
    let is_on = untrack(|| app().has_plugin("mind"));
    let is_message = matches!(row.body, RowBody::User { .. } | RowBody::Text { .. });
    (is_on && is_message && conversation.line().is_none())
        .then(|| pin(conversation.session(), row.event.clone()))
}

fn pin(session: SessionId, message: coppice_protocol::EventId) -> AnyView {
    let id = message.clone();
    let pinned = Memo::new(move |_| is_pinned(&id));
    let toggle = move |_| {
        app().act(PinInContext { session: session.clone(), message: message.clone(), pinned: !pinned.get() })
    };
    view! {
        <button type="button" class="icon-button" aria-label=t!("mind-pin") title=t!("mind-pin-text") aria-pressed=move || aria(pinned.get()) on:click=toggle>
            {icon(lu::LuPin)}
        </button>
    }
    .into_any()
}

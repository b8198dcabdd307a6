//! Compaction: the ring in the composer, the panel and the settings.

mod panel;
mod settings;
pub mod words;

use coppice_protocol::{Activity, EventId, GetPressure, Pressure, Summarising, Update};

use super::Panel;
use crate::{
    chat::Conversation,
    extensions::{Feature, SettingsPage},
    prelude::*,
    state::listen,
};

const RING_LENGTH: f64 = std::f64::consts::TAU * 7.5;

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: "compaction", title: || t!("plugin-compaction"), icon: lu::LuListCollapse, tab: false, side: true, view: panel::view }],
    docks: &[progress],
    composer_buttons: &[ring],
    settings_pages: &[SettingsPage { id: "compaction", title: || t!("plugin-compaction"), icon: lu::LuListCollapse, view: settings::page }],
    ..Feature::NONE
};

/// Fires when what the model sees, or its window, may have changed: once a step while the session runs.
pub fn context_changed(session: SessionId) -> Trigger {
    let changed = Trigger::new();
    let last = StoredValue::new(None::<(u64, Option<EventId>, _)>);
    listen(move |numbered| match &numbered.update {
        Update::Resync | Update::Settings(_) => changed.notify(),
        Update::Session(detail) if detail.summary.id == session => {
            let head = (detail.summary.activity == Activity::Idle).then(|| detail.head.clone());
            let now = Some((detail.totals.steps, head, detail.model.clone()));
            if *last.read_value() != now {
                last.set_value(now);
                changed.notify();
            }
        }
        _ => {}
    });
    changed
}

pub fn fullness(pressure: &Pressure) -> String {
    let tokens = format::count(pressure.tokens);
    match pressure.window.zip(pressure.percent()) {
        Some((window, percent)) => {
            t!("compaction-fullness", tokens = tokens, window = format::count(window), percent = percent)
        }
        None => t!("compaction-tokens", tokens = tokens),
    }
}

fn ring(conversation: Conversation) -> AnyView {
    let changed = context_changed(conversation.session());
    let loaded = load(move || {
        changed.track();
        GetPressure { session: conversation.session() }
    });
    let pressure = Memo::new(move |_| loaded.with(Pressure::clone).unwrap_or_default());
    let percent = move || pressure.read().percent();
    let ring = move || {
        view! {
            <button
                type="button"
                class="picker context-ring"
                class:high=move || percent().is_some_and(|percent| percent >= 70)
                style=move || format!("--arc: {:.1}", percent().unwrap_or(0) as f64 / 100.0 * RING_LENGTH)
                aria-label=t!("compaction-ring")
                title=move || fullness(&pressure.read())
                on:click=|_| _ = super::open("context")
            >
                <svg viewBox="0 0 20 20" aria-hidden="true">
                    <circle cx="10" cy="10" r="7.5" />
                    <circle cx="10" cy="10" r="7.5" />
                </svg>
                <span>{move || percent().map_or_else(|| format::count(pressure.read().tokens), |percent| format!("{}%", percent.max(1)))}</span>
            </button>
        }
    };
    when(move || pressure.read().tokens > 0, ring)
}

fn progress(conversation: Conversation) -> AnyView {
    let busy = RwSignal::new(false);
    listen(move |numbered| {
        let news = numbered.update.news::<Summarising>();
        news.filter(|news| news.session == conversation.session()).inspect(|news| busy.set(news.busy));
    });
    let line =
        || view! { <div class="summarising" role="status">{spinner()}{t!("compaction-under-way")}</div> };
    when(move || busy.get() && conversation.activity() != Activity::Idle, line)
}

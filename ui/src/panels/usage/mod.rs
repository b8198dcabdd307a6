//! What turns, sessions and days have cost.

mod chart;
mod page;
mod prices;

use coppice_protocol::{EventId, GetSpent, Spent};

use crate::{
    chat::Conversation,
    extensions::{Feature, SettingsPage},
    prelude::*,
    settings,
};

pub static FEATURE: Feature = Feature {
    status_chips: &[session_cost],
    settings_pages: &[SettingsPage {
        id: "usage",
        title: || t!("usage"),
        icon: lu::LuChartColumn,
        view: page::view,
    }],
    ..Feature::NONE
};

/// A long turn's cost is read again after this many steps.
const STEPS_BETWEEN_READS: u64 = 10;

fn is_enabled() -> bool {
    app().has_plugin("usage")
}

/// Follows a change of prices.
fn spent(of: impl Fn() -> GetSpent + 'static) -> Signal<Option<Spent>> {
    let loaded = load(move || {
        app().settings.track();
        of()
    });
    Signal::derive(move || loaded.with(|spent| *spent).filter(|spent| spent.requests > 0))
}

fn money(spent: &Spent) -> String {
    spent.money().unwrap_or_else(|| t!("usage-unknown"))
}

fn session_cost(conversation: Conversation) -> AnyView {
    when(is_enabled, move || {
        let progress = Memo::new(move |_| {
            conversation.with(|it| {
                (
                    it.totals.steps / STEPS_BETWEEN_READS,
                    it.totals.turns,
                    it.summary.activity,
                    it.summary.title.clone(),
                )
            })
        });
        let spent = spent(move || {
            progress.with(|_| ());
            GetSpent::Session(conversation.session())
        });
        let chip = move || {
            let text =
                move || spent.get().and_then(|it| it.money()).unwrap_or_else(|| t!("usage-cost-unknown"));
            let open = |_| settings::open(settings::Page::Feature("usage"));
            view! { <button type="button" class="cost-chip" title=t!("usage-open") on:click=open>{text}</button> }
        };
        when(move || spent.read().is_some(), chip)
    })
}

/// To follow the other facts at the end of a turn.
pub fn turn_cost(end: EventId) -> AnyView {
    when(is_enabled, move || {
        let end = end.clone();
        let spent = spent(move || GetSpent::Turn(end.clone()));
        move || spent.get().map(|it| format!(" · {}", it.money().unwrap_or_else(|| t!("usage-cost-unknown"))))
    })
}

//! The Runs panel: a folder's workflow runs, and a dock for those of the session.

mod artifacts;
mod gates;
pub mod layout;
mod log;
mod run;
mod start;
mod steps;
mod team;
pub mod words;

use std::time::Duration;

use coppice_protocol::{Focus, ListRuns, RUNS_PANEL, RunChanged, RunStatus, RunSummary, Update};

pub use self::run::RunView;
use super::{Panel, Scope};
use crate::{
    chat::Conversation, extensions::Feature, prelude::*, state::listen, widgets::workbench::on_focus,
};

#[rustfmt::skip]
pub static FEATURE: Feature = Feature {
    panels: &[Panel { id: RUNS_PANEL, title: || t!("runs"), icon: lu::LuWorkflow, tab: true, side: true, view }],
    docks: &[dock],
    ..Feature::NONE
};

/// A tab of a preset's own within a run.
pub struct PresetView {
    /// Whether it is for this run.
    pub fits: fn(&coppice_protocol::RunDetail) -> bool,
    pub title: fn() -> String,
    pub view: fn(RunView) -> AnyView,
}

/// They come first among a run's tabs.
pub static VIEWS: &[PresetView] =
    &[super::maths::VIEW, super::articles::VIEW, super::subtitles::VIEW, super::patrol::VIEW];

/// Another process's runs send no news.
const POLL: Duration = Duration::from_millis(1500);

thread_local! {
    /// The run on screen. `None` is the list.
    static OPENED: ArcRwSignal<Option<String>> = ArcRwSignal::new(None);
}

fn opened() -> ArcRwSignal<Option<String>> {
    OPENED.with(Clone::clone)
}

/// Shows the Runs panel at this run.
pub fn open_run(id: impl Into<String>) {
    opened().set(Some(id.into()));
    super::open(RUNS_PANEL);
}

/// Fires when this run, or with `None` any run, may have changed; and now and then while `polls` holds.
pub fn runs_changed(run: Option<String>, polls: impl Fn() -> bool + 'static) -> Trigger {
    let changed = Trigger::new();
    listen(move |numbered| {
        let is_meant = |news: RunChanged| run.as_ref().is_none_or(|id| *id == news.0);
        if numbered.update == Update::Resync || numbered.update.news().is_some_and(is_meant) {
            changed.notify();
        }
    });
    if let Ok(timer) = set_interval_with_handle(move || _ = untrack(&polls).then(|| changed.notify()), POLL) {
        on_cleanup(move || timer.clear());
    }
    changed
}

fn view(scope: Scope) -> AnyView {
    let scope = StoredValue::new(scope);
    on_focus(RUNS_PANEL, |focus| {
        if let Focus::Run { id } = focus {
            opened().set(Some(id));
        }
    });
    let page = move |run: Option<String>| {
        run.map_or_else(|| list(scope), |id| run::view(id, scope.get_value().workspace))
    };
    view! { <div class="runs">{keyed(|| opened().get(), page)}</div> }.into_any()
}

fn rows(runs: Memo<Vec<RunSummary>>) -> AnyView {
    let row = move |first: RunSummary| {
        let (id, title, started) = (first.id.clone(), translated(&first.title), first.started_at);
        let status = Memo::new(move |_| {
            runs.read().iter().find(|run| run.id == first.id).map_or(first.status, |run| run.status)
        });
        view! {
            <button type="button" class="runs-row" aria-label=t!("runs-open", title = title.clone()) on:click=move |_| open_run(id.clone())>
                {move || words::run_mark(status.get())}
                <span class="runs-text">
                    <strong class="subject">{title.clone()}</strong>
                    <small class="subject">{move || format!("{} · {}", first.preset, format::age(started, app().now.get()))}</small>
                </span>
                {move || words::run_badge(status.get())}
                {icon(lu::LuChevronRight)}
            </button>
        }
    };
    view! { <div class="runs-rows"><For each=move || runs.get() key=|run| run.id.clone() children=row /></div> }.into_any()
}

fn list(scope: StoredValue<Scope>) -> AnyView {
    let changed = runs_changed(None, || true);
    let loaded = load(move || {
        changed.track();
        ListRuns { workspace: Some(scope.read_value().workspace.clone()), ..ListRuns::default() }
    });
    let among = move |waits: bool| {
        let is_wanted = move |run: &&RunSummary| (run.status == RunStatus::Waiting) == waits;
        Memo::new(move |_| {
            loaded.with(|runs| runs.iter().filter(is_wanted).cloned().collect::<Vec<_>>()).unwrap_or_default()
        })
    };
    let (waiting, others) = (among(true), among(false));
    let start =
        move || button("button small primary", t!("runs-new"), move || start::open(scope.get_value()));
    let section = |title: fn() -> String, runs: Memo<Vec<RunSummary>>| {
        when(
            move || !runs.read().is_empty(),
            move || view! { <section aria-label=title()><h3>{title()}</h3>{rows(runs)}</section> },
        )
    };
    let body = move |is_empty: bool| {
        match is_empty {
        true => view! { <div class="runs-empty">{empty(lu::LuWorkflow, t!("runs-none"), t!("runs-none-text"))}{start()}</div> }.into_any(),
        false => view! {
            <div class="runs-bar"><p class="muted">{t!("runs-intro")}</p>{start()}</div>
            {section(|| t!("runs-inbox"), waiting)}
            {section(|| t!("runs-recent"), others)}
        }
        .into_any(),
    }
    };
    let runs =
        loaded.view(move || keyed(move || waiting.read().is_empty() && others.read().is_empty(), body));
    (runs, super::maths::projects::section(scope.get_value().workspace)).into_any()
}

/// In the chat, where the person started a run. Nothing is left of a run that was deleted.
pub fn chat_row(conversation: Conversation, id: String) -> AnyView {
    let is_unfinished = StoredValue::new(false);
    let changed = runs_changed(Some(id.clone()), move || is_unfinished.get_value());
    let workspace = untrack(|| app().summary(&conversation.session())).map(|it| it.workspace.clone());
    let loaded = load(move || {
        changed.track();
        // A fork shows the runs of the session that it came from.
        ListRuns { workspace: workspace.clone(), ..ListRuns::default() }
    });
    let own = Memo::new(move |_| {
        Vec::from_iter(loaded.with(|runs| runs.iter().find(|run| run.id == id).cloned()).flatten())
    });
    Effect::new(move |_| is_unfinished.set_value(own.read().iter().any(|run| !run.status.is_over())));
    view! { <div class="runs-in-chat">{rows(own)}</div> }.into_any()
}

/// A gate that waits must not go unseen from the chat.
fn dock(conversation: Conversation) -> AnyView {
    let has_any = StoredValue::new(false);
    let (session, changed) = (conversation.session(), runs_changed(None, move || has_any.get_value()));
    let loaded = load(move || {
        changed.track();
        ListRuns { session: Some(session.clone()), unfinished: true, ..ListRuns::default() }
    });
    let runs = Memo::new(move |_| loaded.with(Vec::clone).unwrap_or_default());
    Effect::new(move |_| has_any.set_value(!runs.read().is_empty()));
    let tray = move || {
        let summary = Signal::derive(move || {
            runs.read().iter().map(|run| translated(&run.title)).collect::<Vec<_>>().join(" · ")
        });
        let first = Memo::new(move |_| {
            let runs = runs.read();
            let first = runs.iter().find(|run| run.status == RunStatus::Waiting).or(runs.first());
            first.map(|run| (run.id.clone(), run.status))
        });
        let end = move || {
            first.get().map(|(id, status)| match status {
                RunStatus::Waiting => {
                    button("button small primary", t!("runs-answer"), move || gates::open(id.clone()))
                }
                _ => (
                    words::run_badge(status),
                    button("button small", t!("runs-show"), move || open_run(id.clone())),
                )
                    .into_any(),
            })
        };
        view! { <Tray symbol=lu::LuWorkflow title=t!("plugin-workflows") summary end=end.into_any()>{rows(runs)}</Tray> }
    };
    when(move || !runs.read().is_empty() && app().layout.tab.get().as_deref() != Some(RUNS_PANEL), tray)
}

//! Subagents: a live card in the parent's chat, a dock while they work, and the way back up.

use std::sync::Arc;

use coppice_protocol::{
    Activity, GetSubagent, SessionSummary, Stop, SubagentProgress, ToolCard, ToolStatus, TurnStatus,
};

use crate::{
    chat::{Conversation, Fold, call_status},
    extensions::Feature,
    i18n,
    prelude::*,
};

pub static FEATURE: Feature =
    Feature { docks: &[dock], tool_cards: &[("subagent", card), ("subagent_fork", card)], ..Feature::NONE };

/// The sessions above a subagent, the topmost first.
fn superiors(session: &SessionSummary) -> Vec<Arc<SessionSummary>> {
    let parent = |session: &SessionSummary| app().summary(session.parent_agent()?);
    let mut chain: Vec<_> = std::iter::successors(parent(session), |session| parent(session)).collect();
    chain.reverse();
    chain
}

/// Stands before the title of a subagent's session.
pub fn breadcrumb(session: SessionId) -> AnyView {
    let trail = Memo::new(move |_| {
        let above = app().summary(&session).map(|session| superiors(&session)).unwrap_or_default();
        above.iter().map(|it| (it.id.clone(), it.title.clone())).collect::<Vec<_>>()
    });
    let crumb = |(id, title): (SessionId, String)| {
        (button("subject", title, move || app().open(Some(id.clone()))), icon(lu::LuChevronRight))
    };
    let nav = move || {
        view! { <nav class="breadcrumb" aria-label=t!("subagents-parents")>{move || trail.get().into_iter().map(crumb).collect_view()}</nav> }
    };
    when(move || !trail.read().is_empty(), nav)
}

fn card(_: Conversation, card: Memo<ToolCard>, output: Signal<String>) -> AnyView {
    let child = Memo::new(move |_| {
        let id = SessionId::from(card.read().data["subagent"].as_str()?);
        app().summary(&id).map(|_| id)
    });
    // It has not started, could not start, or has been deleted.
    let line = move || {
        view! {
            <Fold
                symbol=lu::LuBot
                verb=t!("tool-subagent")
                subject=Signal::derive(move || card.read().subject.clone())
                busy=Signal::derive(move || matches!(card.read().status, ToolStatus::Pending | ToolStatus::Running))
                status=(move || call_status(&card.read())).into_any()
            >
                <pre class="output">{output}</pre>
            </Fold>
        }
        .into_any()
    };
    keyed(move || child.get(), move |child| child.map_or_else(line, live))
}

fn live(id: SessionId) -> AnyView {
    let id = StoredValue::new(id);
    let summary = Memo::new(move |_| app().summary(&id.read_value()));
    let title = Memo::new(move |_| summary.read().as_ref().map(|it| it.title.clone()).unwrap_or_default());
    let activity = Memo::new(move |_| summary.read().as_ref().map_or(Activity::Idle, |it| it.activity));
    let progress = load(move || {
        summary.with(|_| ());
        GetSubagent { session: id.get_value() }
    });
    let status = Memo::new(move |_| progress.with(|progress| progress.status).flatten());
    let badge = move || {
        let (class, text) = match (activity.get(), status.get()) {
            (Activity::Waiting, _) => ("badge warn", t!("subagents-waiting")),
            (Activity::Running, _) | (_, None) => return None,
            (_, Some(TurnStatus::Completed)) => ("badge good", t!("subagents-done")),
            (_, Some(TurnStatus::Failed)) => ("badge bad", t!("call-failed")),
            (_, Some(TurnStatus::Interrupted)) => ("badge", t!("interrupted")),
        };
        Some(view! { <span class=class>{text}</span> })
    };
    let facts = move || {
        progress.with(|it| t!("subagents-facts", steps = it.steps, tokens = format::count(it.tokens)))
    };
    let stop = move || {
        let stop = move || app().act(Stop { session: id.get_value() });
        icon_button(lu::LuCircleStop, t!("subagents-stop", name = title.get()), stop)
    };
    view! {
        <div class="subagent">
            <button type="button" aria-label=move || t!("subagents-open", name = title.get()) on:click=move |_| app().open(Some(id.get_value()))>
                {move || if activity.get() == Activity::Running { spinner() } else { icon(lu::LuBot) }}
                <span class="subagent-text">
                    <strong class="subject">{title}</strong>
                    <small class="subject">{move || progress.with(latest)}</small>
                </span>
                <small class="subagent-facts">{facts}</small>
                {badge}
                {icon(lu::LuChevronRight)}
            </button>
            {when(move || activity.get() != Activity::Idle, stop)}
        </div>
    }
    .into_any()
}

fn latest(progress: &SubagentProgress) -> String {
    match (&progress.last_call, progress.status) {
        (Some((tool, subject)), None) => {
            format!("{} {subject}", i18n::text_or(&format!("tool-{tool}"), tool))
        }
        (None, None) => t!("subagents-starting"),
        _ => format::one_line(&progress.text),
    }
}

/// Their cards scroll away, and one that needs approval must not go unseen.
fn dock(conversation: Conversation) -> AnyView {
    let own = conversation.session();
    let busy = Memo::new(move |_| {
        let sessions = app().sessions.get();
        let at_work =
            sessions.iter().filter(|it| it.activity != Activity::Idle && it.parent_agent().is_some());
        let below = at_work.filter(|it| superiors(it).iter().any(|above| above.id == own));
        below.rev().map(|it| (it.id.clone(), it.title.clone(), it.activity)).collect::<Vec<_>>()
    });
    let tray = move || {
        let summary = Signal::derive(move || {
            busy.read().iter().map(|it| it.1.as_str()).collect::<Vec<_>>().join(" · ")
        });
        let waiting = Memo::new(move |_| {
            busy.read().iter().find(|it| it.2 == Activity::Waiting).map(|it| it.0.clone())
        });
        let review = |id: SessionId| {
            button("button small primary", t!("subagents-review"), move || app().open(Some(id.clone())))
        };
        let end = view! {
            <span class="tray-count">{move || t!("jobs-running", count = busy.read().len())}</span>
            {move || waiting.get().map(review)}
        };
        view! {
            <Tray symbol=lu::LuBot title=t!("plugin-subagents") summary end=end.into_any()>
                <For each=move || busy.get() key=|it| it.0.clone() children=|it| live(it.0) />
            </Tray>
        }
    };
    when(move || !busy.read().is_empty(), tray)
}

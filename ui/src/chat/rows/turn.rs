//! How a turn went: its retries, and its end.

use std::time::Duration;

use coppice_protocol::{
    Activity, Changes, Delivery, ErrorCode, EventId, FileChange, SendMessage, Timestamp, TurnEnd, TurnStatus,
};

use super::fold::Fold;
use crate::{
    chat::{Conversation, resend},
    panels,
    prelude::*,
    settings,
};

const MOST_CHIPS: usize = 8;

pub struct Retry {
    pub attempt: u32,
    pub of: u32,
    pub error: Error,
    pub partial: String,
    /// When the next try starts.
    pub at: Timestamp,
}

pub fn retry(conversation: Conversation, Retry { attempt, of, error, partial, at }: Retry) -> AnyView {
    let countdown = (dom::now() < at).then(|| {
        let now = dom::clock(Duration::from_millis(250));
        let seconds = move || ((at - now.get()).max(0) as u64).div_ceil(1000);
        let waits = move || seconds() > 0 && conversation.activity() != Activity::Idle;
        when(
            waits,
            move || view! { <span class="badge warn">{move || t!("retry-in", seconds = seconds())}</span> },
        )
    });
    let title = error_title(error.code);
    view! {
        <Fold symbol=lu::LuRefreshCw verb=t!("retry", attempt = attempt, of = of) subject=title status=countdown.into_any()>
            <p class="thought-text">{translated(&error.to_string())}</p>
            {(!partial.is_empty()).then(|| view! { <pre class="output">{partial.clone()}</pre> })}
        </Fold>
    }
    .into_any()
}

pub fn end(
    conversation: Conversation,
    slot: u64,
    event: EventId,
    end: TurnEnd,
    is_last: Memo<bool>,
    actions: Vec<AnyView>,
) -> AnyView {
    let can_go_on =
        move || is_last.get() && conversation.line().is_none() && conversation.activity() == Activity::Idle;
    let go_on = move || {
        let send = move || {
            conversation.following.set(true);
            let text = t!("continue-message");
            app().act(SendMessage { session: conversation.session(), text, delivery: Delivery::Queue });
        };
        when(can_go_on, move || button("button small", t!("continue"), send))
    };
    let outcome = match (end.status, &end.error) {
        (TurnStatus::Interrupted, _) => view! {
            <div class="interrupted">{icon(lu::LuCirclePause)}<span>{t!("interrupted")}</span>{go_on()}</div>
        }
        .into_any(),
        (_, Some(error)) => error_card(error, (settings_button(error.code), go_on())),
        (_, None) => ().into_any(),
    };
    let reply = conversation.rows.read_untracked().reply_before(slot);
    let can_retry = conversation.rows.read_untracked().can_retry(slot);
    let usage = end.totals.usage;
    let mut facts = vec![format::duration(end.duration_ms)];
    if usage.input + usage.output > 0 {
        facts.push(t!("tokens", input = format::count(usage.input), output = format::count(usage.output)));
    }
    if let Some(wait) = end.totals.first_token_ms.checked_div(end.totals.steps).filter(|wait| *wait > 0) {
        facts.push(t!("first-token-after", time = format::duration(wait)));
    }
    if let Some(speed) = (usage.output * 1000).checked_div(end.totals.model_ms).filter(|speed| *speed > 0) {
        facts.push(t!("tokens-a-second", count = format::count(speed)));
    }
    if let Some(percent) = (usage.cached * 100).checked_div(usage.input).filter(|percent| *percent > 0) {
        facts.push(t!("total-cache", percent = percent));
    }
    view! {
        {outcome}
        {end.changes.filter(|changes| changes.total > 0).map(|changes| chips(conversation.workspace(), changes))}
        <div class="row-actions">
            {reply.map(|reply| copy_button(move || reply.clone()))}
            {can_retry.then(|| resend::retry_menu(conversation, event.clone()))}
            {actions}
            <span>{facts.join(" · ")}{panels::usage::turn_cost(event)}</span>
        </div>
    }
    .into_any()
}

fn settings_button(code: ErrorCode) -> Option<AnyView> {
    use ErrorCode::{Auth, Config, Network, NoModel, Quota, Rejected};
    matches!(code, Auth | Config | Network | NoModel | Quota | Rejected)
        .then(|| button("button small", t!("open-settings"), || settings::open(settings::Page::Models)))
}

/// The files that a turn changed. A chip unfolds its file's diff.
fn chips(workspace: WorkspaceId, mut changes: Changes) -> AnyView {
    changes.files.truncate(MOST_CHIPS);
    let left = changes.total - changes.files.len() as u64;
    let files = StoredValue::new(changes.files);
    let chosen = RwSignal::new(None);
    let chip = move |(index, file): (usize, &FileChange)| {
        let is_chosen = move || chosen.get() == Some(index);
        view! {
            <button
                type="button"
                class="chip"
                title=file.path.clone()
                aria-expanded=move || aria(is_chosen())
                on:click=move |_| chosen.set((!is_chosen()).then_some(index))
            >
                <span class="subject">{format::split_path(&file.path).1.to_owned()}</span>
                {line_counts([file])}
            </button>
        }
        .into_any()
    };
    let diff = move |index: Option<usize>| {
        let file = files.read_value()[index?].clone();
        Some(
            view! { <FileCard workspace=workspace.clone() path=file.path.clone() change=Some(file) open=true /> },
        )
    };
    view! {
        <div class="chips">
            <span class="muted">{t!("turn-changed")}</span>
            {files.read_value().iter().enumerate().map(chip).collect_view()}
            {(left > 0).then(|| button("chip", t!("files-more", count = left), || _ = panels::open("changes")))}
        </div>
        {keyed(move || chosen.get(), diff)}
    }
    .into_any()
}

//! Starting a subagent, and bringing its answer back.

use std::{sync::Arc, time::Duration};

use coppice_agent::{Agent, Call};
use coppice_protocol::{
    Activity, Delegation, Delivery, Error, ErrorCode, EventBody, EventId, OriginKind, Result, SessionId,
    Source, SubagentProgress, TurnStatus,
};
use coppice_store::{Mail, NewSession, Session};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{ID, progress};

const MAX_DEPTH: usize = 3;
const MAX_RUNNING: usize = 10;
const REPORT_BYTES: usize = 48 * 1024;
const PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

/// Calls of one reply start side by side, and each must count the others.
static STARTING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
static WATCHES: Mutex<Vec<Arc<Watch>>> = Mutex::new(Vec::new());

/// A report that a parent is owed.
struct Watch {
    parent: SessionId,
    dropped: CancellationToken,
    over: CancellationToken,
}

/// On whose behalf a subagent works.
struct Parent<'a> {
    agent: &'a Arc<Agent>,
    session: &'a Session,
    /// The parent's message whose rewind takes back the subagent's changes.
    answers: EventId,
}

impl<'a> Parent<'a> {
    fn of(call: &Call<'a>) -> Self {
        Self { agent: call.agent, session: call.session, answers: call.step.message.clone() }
    }

    async fn send(&self, child: &SessionId, text: &str) -> Result<()> {
        let sender = self.agent.store.session(&self.session.summary.id).await?.summary;
        let data = json!(Delegation { answers: self.answers.clone() });
        let source = Source { plugin: ID.into(), label: sender.title, session: Some(sender.id), data };
        let mail = Mail::new(self.agent.config()?.mask_keys(text.into()), Delivery::Queue);
        self.agent.send(child, Mail { source: Some(source), ..mail }).await.map(drop)
    }
}

/// Starts one in the background. A fork knows the caller's finished turns.
pub async fn start(call: &Call<'_>, title: &str, prompt: &str, fork: bool) -> Result<SessionId> {
    let finished = call.conversation.last_turn().first().and_then(|opening| opening.parent.clone());
    launch(&Parent::of(call), title, prompt, finished.filter(|_| fork)).await
}

/// Starts a fork at the person's request, outside any call. Its report ends with `afterword`.
pub async fn start_for_person(
    agent: &Arc<Agent>,
    session: &SessionId,
    title: &str,
    prompt: &str,
    afterword: String,
) -> Result<()> {
    if agent.plugin::<super::Subagents>().is_none() {
        return Err(Error::not_found(format!("The plugin \"{ID}\" is switched off."))
            .with_hint("Switch it on in Settings."));
    }
    let read = agent.read_conversation(session, |session, conversation| {
        let turn = conversation.last_turn();
        let latest = turn.iter().rfind(|event| matches!(event.body, EventBody::User(_)))?;
        let has_ended = turn.iter().any(|event| matches!(event.body, EventBody::TurnEnd(_)));
        let finished = if has_ended { Some(conversation.head().clone()) } else { turn[0].parent.clone() };
        Some((session.clone(), latest.id.clone(), finished))
    });
    let (session, answers, finished) =
        read.await?.ok_or_else(|| Error::invalid("The session has no message yet."))?;
    super::refuse_in_subagent(&session)?;
    let child = launch(&Parent { agent, session: &session, answers }, title, prompt, finished).await?;
    watch(agent, session.summary.id, child, afterword);
    Ok(())
}

/// It knows the parent's conversation up to `known`.
async fn launch(from: &Parent<'_>, title: &str, prompt: &str, known: Option<EventId>) -> Result<SessionId> {
    let (agent, parent) = (from.agent, &from.session.summary);
    if agent.superiors(parent).await?.len() >= MAX_DEPTH {
        return Err(Error::new(ErrorCode::TooLarge, format!("Subagents nest {MAX_DEPTH} deep at most."))
            .with_hint("Do the task yourself."));
    }
    let _one_at_a_time = STARTING.lock().await;
    let mut running = 0;
    for sibling in agent.store.subagents(&parent.id).await? {
        running +=
            usize::from(sibling.summary.activity != Activity::Idle || agent.runs_here(&sibling.summary.id));
    }
    if running >= MAX_RUNNING {
        return Err(Error::new(ErrorCode::TooLarge, format!("{MAX_RUNNING} subagents are running already."))
            .with_hint("Wait for one to report."));
    }
    let new = NewSession {
        title: title.into(),
        inherits: known.map(|head| (parent.id.clone(), head)),
        ..NewSession::child_of(from.session, OriginKind::Subagent)
    };
    agent.create_session(&new).await?;
    if let Err(refusal) = from.send(&new.id, prompt).await {
        agent.delete_session(&new.id).await?;
        return Err(refusal);
    }
    Ok(new.id)
}

/// As the subagent's next turn.
pub async fn send(call: &Call<'_>, child: &SessionId, text: &str) -> Result<()> {
    Parent::of(call).send(child, text).await
}

async fn until_idle(agent: &Agent, child: &SessionId) -> Result<(SubagentProgress, Option<EventId>)> {
    while agent.is_at_work(child).await? {
        tokio::time::sleep(POLL).await;
    }
    progress::of(agent, child).await
}

/// Until it is idle, or the caller is stopped.
pub async fn wait(call: &Call<'_>, child: &SessionId) -> Result<SubagentProgress> {
    let ended = call.cancel.run_until_cancelled(until_idle(call.agent, child)).await.transpose()?;
    Ok(ended.map_or_else(
        || SubagentProgress { status: Some(TurnStatus::Interrupted), ..Default::default() },
        |(progress, _)| progress,
    ))
}

/// Its answer will come to the caller as a message, which wakes it if it is idle.
pub fn report_later(call: &Call<'_>, child: &SessionId) {
    watch(call.agent, call.session.summary.id.clone(), child.clone(), String::new());
}

fn watch(agent: &Arc<Agent>, parent: SessionId, child: SessionId, afterword: String) {
    agent.spawn(|dropped| {
        let agent = agent.clone();
        let watch = Arc::new(Watch { parent, dropped, over: CancellationToken::new() });
        WATCHES.lock().push(watch.clone());
        async move {
            if let Err(error) = report(&agent, &watch, &child, &afterword).await {
                tracing::warn!(%error, "a subagent's report did not reach its parent");
            }
            WATCHES.lock().retain(|other| !Arc::ptr_eq(other, &watch));
            watch.over.cancel();
        }
    });
}

async fn report(agent: &Arc<Agent>, watch: &Watch, child: &SessionId, afterword: &str) -> Result<()> {
    let ended = watch.dropped.run_until_cancelled(until_idle(agent, child)).await.transpose()?;
    let Some((progress, Some(ending))) = ended else { return Ok(()) };
    // Whoever stopped it knows.
    if progress.status == Some(TurnStatus::Interrupted) {
        return Ok(());
    }
    let label = agent.store.session(child).await?.summary.title;
    let source = Source { plugin: ID.into(), label, session: Some(child.clone()), data: Value::Null };
    let mail = Mail::new(describe(&progress) + afterword, Delivery::Steer);
    // By this id, two watches that end with one turn make one message.
    let id = format!("{ending}r").into();
    agent.send(&watch.parent, Mail { id, source: Some(source), ..mail }).await.map(drop)
}

pub fn describe(SubagentProgress { status, text, .. }: &SubagentProgress) -> String {
    let shown = &text[..text.floor_char_boundary(REPORT_BYTES)];
    let cut = if shown.len() < text.len() { "\n[The rest of its reply was cut.]" } else { "" };
    match status {
        Some(TurnStatus::Completed) if text.trim().is_empty() => "The subagent ended without a reply.".into(),
        Some(TurnStatus::Completed) => format!("{shown}{cut}"),
        Some(TurnStatus::Failed) => format!("The subagent failed: {shown}"),
        _ => "The subagent was stopped before it finished.".into(),
    }
}

/// Whether a subagent's report is still to come.
pub fn is_awaited(parent: &SessionId) -> bool {
    WATCHES.lock().iter().any(|watch| watch.parent == *parent)
}

/// Once this returns, none is on its way.
pub async fn expect_no_reports(parent: &SessionId) {
    let watches: Vec<_> = WATCHES.lock().iter().filter(|watch| watch.parent == *parent).cloned().collect();
    watches.iter().for_each(|watch| watch.dropped.cancel());
    for watch in watches {
        // Bounded, since the watch itself may be what asks, as it recovers a parent that crashed.
        _ = tokio::time::timeout(PATIENCE, watch.over.cancelled()).await;
    }
}

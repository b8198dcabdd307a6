//! How far a subagent has come, read from the end of its conversation.

use coppice_agent::Agent;
use coppice_protocol::{Activity, EventBody, EventId, Result, SessionId, SubagentProgress, TurnStatus};

const RECENT_EVENTS: u32 = 32;

/// With the event that ended its last turn.
pub async fn of(agent: &Agent, id: &SessionId) -> Result<(SubagentProgress, Option<EventId>)> {
    let session = agent.store.session(id).await?;
    let usage = session.totals.usage;
    let mut progress = SubagentProgress {
        steps: session.totals.steps,
        tokens: usage.input + usage.output,
        ..Default::default()
    };
    let mut ending = None;
    let recent = agent.store.path(&session.head, None, RECENT_EVENTS).await?;
    for event in recent.into_iter().filter(|event| event.session == *id) {
        match event.body {
            EventBody::User(_) => (progress.text, progress.status, ending) = (String::new(), None, None),
            EventBody::Assistant(reply) => progress.text = reply.text(),
            EventBody::ToolResult(result) => {
                progress.last_call = Some((result.card.tool, result.card.subject))
            }
            EventBody::TurnEnd(end) => {
                progress.text = end.error.map_or(progress.text, |error| error.to_string());
                (progress.status, ending) = (Some(end.status), Some(event.id));
            }
            _ => {}
        }
    }
    // It was stopped before its task left the inbox.
    if progress.status.is_none()
        && session.summary.activity == Activity::Idle
        && !agent.is_at_work(id).await?
    {
        progress.status = Some(TurnStatus::Interrupted);
    }
    Ok((progress, ending))
}

//! A task, with how its last run went.

use coppice_agent::Agent;
use coppice_protocol::{
    Activity, EventBody, Result, ScheduleOutcome, ScheduleView, ScheduledRun, ScheduledTask, ToolResult,
    TurnStatus,
};
use coppice_store::excerpt;

use super::timing;

/// Enough to reach the last reply from behind the states and context that follow a turn.
const LAST_EVENTS: u32 = 24;
const RESULT_CHARS: usize = 200;
const SUBJECT_CHARS: usize = 60;

pub async fn view(agent: &Agent, task: ScheduledTask) -> Result<ScheduleView> {
    let (outcome, result) = match &task.last {
        Some(run) => outcome(agent, run).await.map(|(outcome, result)| (Some(outcome), result))?,
        None => Default::default(),
    };
    let time = timing::as_typed(&task.recurrence, task.next_at);
    Ok(ScheduleView { folder: agent.store.workspace(&task.workspace).await?, task, time, outcome, result })
}

pub async fn list(agent: &Agent) -> Result<Vec<ScheduleView>> {
    let mut views = Vec::new();
    for task in agent.store.schedules().await? {
        views.push(view(agent, task).await?);
    }
    Ok(views)
}

async fn outcome(agent: &Agent, run: &ScheduledRun) -> Result<(ScheduleOutcome, String)> {
    let bare = |outcome| Ok((outcome, String::new()));
    if let Some(error) = &run.error {
        return Ok((ScheduleOutcome::Failed, error.message.clone()));
    }
    // The inbox first: a message that has left it has marked the session as running.
    let has_mail = agent.store.controls(&run.session).await.is_ok_and(|controls| controls.mail);
    let Ok(session) = agent.store.session(&run.session).await else { return bare(ScheduleOutcome::Gone) };
    if session.summary.activity == Activity::Waiting || session.summary.asks {
        return bare(ScheduleOutcome::Waiting);
    }
    if !run.sent || has_mail || session.summary.activity == Activity::Running {
        return bare(ScheduleOutcome::Running);
    }
    let (mut outcome, mut result) = (ScheduleOutcome::Gone, String::new());
    for event in agent.store.path(&session.head, None, LAST_EVENTS).await? {
        match event.body {
            EventBody::Assistant(reply) => result = reply.text(),
            EventBody::TurnEnd(end) => {
                result = end.error.map_or(result, |error| error.message);
                outcome = match end.status {
                    TurnStatus::Completed => ScheduleOutcome::Completed,
                    TurnStatus::Failed => ScheduleOutcome::Failed,
                    TurnStatus::Interrupted => ScheduleOutcome::Interrupted,
                };
            }
            _ => {}
        }
    }
    if outcome == ScheduleOutcome::Completed
        && let Some(ToolResult { card, text, .. }) = agent.store.first_denial(&session.head).await?
    {
        let subject = excerpt(&card.subject, SUBJECT_CHARS);
        (outcome, result) = (ScheduleOutcome::Refused, format!("{} {subject} · {text}", card.tool));
    }
    Ok((outcome, excerpt(&result, RESULT_CHARS)))
}

/// For a terminal.
pub fn listing(views: &[ScheduleView]) -> String {
    let entry = |ScheduleView { task, folder, outcome, result, .. }: &ScheduleView| {
        let when = timing::describe(&task.recurrence, task.next_at.filter(|_| !task.paused));
        let paused = if task.paused { ", paused" } else { "" };
        let last = task.last.as_ref().zip(*outcome).map(|(run, outcome)| {
            let session = if run.sent { format!(" in session {}", run.session) } else { String::new() };
            let time = crate::local_minute(run.started_at);
            let outcome = format!("{outcome:?}").to_lowercase();
            format!("\n  last run {time}{session}: {outcome}. {result}").trim_end().to_owned()
        });
        let (permission, last) = (task.permission.name(), last.unwrap_or_default());
        format!("{}  {}\n  {when}{paused} · {permission} · {}{last}", task.id, task.title, folder.path)
    };
    match views {
        [] => "No task is scheduled. `coppice schedule add` makes one.".into(),
        _ => views.iter().map(entry).collect::<Vec<_>>().join("\n"),
    }
}

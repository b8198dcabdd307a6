//! Starting a task's runs.
//!
//! One transaction claims a run and makes its session. The prompt is then sent under an id that the
//! claim fixed, so any process can finish for one that died, and it still arrives once.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use coppice_agent::{Agent, Signal};
use coppice_db::{new_id, now};
use coppice_protocol::{
    Delivery, Error, ErrorCode, Result, ScheduledRun, ScheduledTask, SchedulesChanged, Update,
};
use coppice_store::{Mail, NewSession, ScheduleStamp};
use jiff::ZonedDateTime;

use super::{Schedules, timing};

/// It looks often rather than sleep until the next run: a timer stands still while the machine
/// sleeps, and other processes add tasks.
const TICK: Duration = Duration::from_secs(2);

pub async fn keep_time(agent: Weak<Agent>) {
    let mut known = ScheduleStamp::default();
    loop {
        tokio::time::sleep(TICK).await;
        let Some(agent) = agent.upgrade() else { return };
        let Ok(stamp) = agent.store.schedule_stamp().await else { continue };
        if std::mem::replace(&mut known, stamp) != stamp {
            agent.publish(&SchedulesChanged);
        }
        if stamp.due_at.is_some_and(|due| due <= now())
            && agent.plugin::<Schedules>().is_some()
            && let Err(error) = start_due(&agent).await
        {
            tracing::debug!(%error, "a task that was due did not start");
        }
    }
}

pub async fn start_due(agent: &Arc<Agent>) -> Result<Vec<ScheduledRun>> {
    let mut started = Vec::new();
    for task in agent.store.schedules().await? {
        let run = match task.unsent() {
            Some(run) => send(agent, &task, run.clone()).await,
            None if task.due_at().is_some_and(|due| due <= now()) => start(agent, &task, true).await,
            None => continue,
        };
        match run {
            Ok(run) => started.push(run),
            // It stays due, unless another process has just claimed or deleted it.
            Err(error) if matches!(error.code, ErrorCode::Busy | ErrorCode::NotFound) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(started)
}

/// Claims a run, if the task is still as it was `seen`. One that `is_due` moves the next one on.
pub async fn start(agent: &Arc<Agent>, seen: &ScheduledTask, is_due: bool) -> Result<ScheduledRun> {
    let busy = || Error::new(ErrorCode::Busy, "The task's last run has not ended yet.");
    if let Some(last) = &seen.last
        && (seen.unsent().is_some() || agent.is_at_work(&last.session).await.unwrap_or(false))
    {
        return Err(busy());
    }
    let model = seen.model.clone().or_else(|| agent.config().ok()?.choose(None));
    let session = NewSession {
        title: seen.title.clone(),
        ..NewSession::blank(seen.workspace.clone(), model, seen.permission)
    };
    let run = ScheduledRun {
        started_at: now(),
        session: session.id.clone(),
        message: new_id(),
        sent: false,
        error: None,
    };
    let claim = |task: &mut ScheduledTask| {
        if task != seen {
            return Err(busy());
        }
        if is_due {
            task.next_at =
                task.next_at.and_then(|due| timing::next(&task.recurrence, due, &ZonedDateTime::now()));
        }
        task.last = Some(run.clone());
        Ok(Some(session))
    };
    let task = agent.store.change_schedule(&seen.id, claim).await?;
    send(agent, &task, run).await
}

/// A refusal, as for a missing folder or model, is recorded in the run.
async fn send(agent: &Arc<Agent>, task: &ScheduledTask, run: ScheduledRun) -> Result<ScheduledRun> {
    let error = deliver(agent, task, &run).await.err();
    let run = ScheduledRun { sent: error.is_none(), error, ..run };
    let record = |task: &mut ScheduledTask| {
        if task.unsent().is_some_and(|unsent| unsent.session == run.session) {
            task.last = Some(run.clone());
        }
        Ok(None)
    };
    agent.store.change_schedule(&task.id, record).await?;
    if !run.sent && agent.store.session(&run.session).await.is_ok_and(|it| it.totals.turns == 0) {
        agent.delete_session(&run.session).await?;
    }
    agent.publish(&SchedulesChanged);
    Ok(run)
}

async fn deliver(agent: &Arc<Agent>, task: &ScheduledTask, run: &ScheduledRun) -> Result<()> {
    if let Some(preset) = task.preset.clone() {
        agent.set_state(&run.session, preset).await?;
    }
    // The person wrote or approved the prompt, so it is theirs and has no source.
    let mail = Mail { id: run.message.clone(), ..Mail::new(&task.prompt, Delivery::Queue) };
    agent.send(&run.session, mail).await?;
    // In a folder that was taken off the list, nobody would see the run or answer its approvals.
    if agent.store.workspaces(false).await?.iter().all(|open| open.id != task.workspace) {
        agent.store.open_workspace(&agent.store.workspace(&task.workspace).await?.path).await?;
        agent.signal(Signal::Publish(Update::Workspaces(agent.store.workspaces(false).await?)));
    }
    Ok(())
}

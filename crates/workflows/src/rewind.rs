//! A journal never rewinds. A rewind pauses the runs that it would pull the ground from under.

use std::sync::Arc;

use coppice_agent::{Agent, Halt};
use coppice_protocol::{
    Error, ErrorCode, Event, FileAction, ListRuns, RestoredFile, Result, RunAction, RunStatus, RunSummary,
    SessionId, TimelineFilter, WorkspaceId,
};

use crate::Run;

const LISTED_EFFECTS: usize = 10;

async fn pause(run: &Run, why: &str) -> Result<()> {
    run.pause(Some(Error::new(ErrorCode::Cancelled, why))).await?;
    run.halted().await
}

fn will_pause(title: &str) -> String {
    format!("The run \"{title}\" will be paused. Its journal stays as it is.")
}

pub async fn halt(agent: &Arc<Agent>, session: &SessionId, cause: Halt) -> Result<()> {
    let filter = ListRuns { session: Some(session.clone()), unfinished: true, ..ListRuns::default() };
    for summary in agent.store.runs(&filter).await? {
        let run = Run::open(agent, &summary.id).await?;
        match cause {
            Halt::Delete => run.act(RunAction::Cancel, false).await?,
            // A gate can go on waiting.
            Halt::Stop if run.state().only_waits() => {}
            Halt::Stop => pause(&run, "Its session was stopped.").await?,
            Halt::Restore { .. } => pause(&run, "Its session was rewound.").await?,
        }
    }
    Ok(())
}

/// Whether changes that a person's run made to the workspace still stand.
async fn has_written(agent: &Agent, run: &RunSummary) -> Result<bool> {
    let filter = TimelineFilter { messages: vec![run.id.as_str().into()], ..TimelineFilter::default() };
    let steps = agent.timeline(&run.workspace, filter, None, u32::MAX).await?.nodes;
    Ok(steps.iter().any(|step| !step.is_undone()))
}

/// For the preview of taking back these messages.
pub async fn notes(agent: &Arc<Agent>, session: &SessionId, withdrawn: &[Event]) -> Result<Vec<String>> {
    let Some(since) = withdrawn.iter().map(|message| message.time).min() else { return Ok(Vec::new()) };
    let mut notes = Vec::new();
    for summary in
        agent.store.runs(&ListRuns { session: Some(session.clone()), ..ListRuns::default() }).await?
    {
        notes.extend(summary.status.is_active().then(|| will_pause(&summary.title)));
        if summary.updated_at >= since {
            let run = Run::open(agent, &summary.id).await?;
            if run.is_by_person() && has_written(agent, &summary).await? {
                notes.push(format!(
                    "What the run \"{}\" wrote stays, until you take it back on the timeline.",
                    summary.title
                ));
            }
            let state = run.state();
            let effects = state
                .steps
                .values()
                .filter(|step| step.plan.has_effect && step.starts > 0 && step.began_at >= since);
            let titles: Vec<_> = effects.take(LISTED_EFFECTS).map(|step| step.plan.title.as_str()).collect();
            if !titles.is_empty() {
                notes.push(format!(
                    "What the run \"{}\" did outside the workspace cannot be undone: {}.",
                    summary.title,
                    titles.join(", ")
                ));
            }
        }
    }
    Ok(notes)
}

/// Of the active runs whose artifacts, or whose gates' files, are among `files`.
pub async fn restoring(
    agent: &Arc<Agent>,
    workspace: &WorkspaceId,
    files: &[RestoredFile],
    applies: bool,
) -> Result<Vec<String>> {
    let filter = ListRuns { workspace: Some(workspace.clone()), unfinished: true, ..ListRuns::default() };
    let mut notes = Vec::new();
    for summary in agent.store.runs(&filter).await? {
        if summary.status == RunStatus::Paused {
            continue;
        }
        let run = Run::open(agent, &summary.id).await?;
        if files.iter().any(|file| file.action != FileAction::Skip && run.uses(&file.path)) {
            notes.push(will_pause(&summary.title));
            if applies {
                pause(&run, "Files that it uses were restored.").await?;
            }
        }
    }
    Ok(notes)
}

impl Run {
    /// Whether it has written the file, or a gate has judged it or waits to.
    pub(crate) fn uses(&self, path: &str) -> bool {
        let state = self.state();
        state.artifacts.iter().any(|artifact| artifact.path == path)
            || state.bindings.keys().any(|(_, file)| file == path)
            || state.gates.iter().any(|(gate, _)| gate.files.iter().any(|file| file == path))
    }
}

//! When a session is read: once it is idle, after a commit, after a summary, and as Coppice ends.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use coppice_agent::{Agent, StepContext};
use coppice_db::now;
use coppice_protocol::{Event, EventBody, EventId, Result, SessionId, Timestamp, WorkspaceId};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Settings, Vault, choice, worker};

/// What is not done by then stays in the queue.
const PATIENCE_AT_END: Duration = Duration::from_secs(20);
/// A turn's place in the queue while it runs, for the case that its process dies.
const ABANDONED_MS: i64 = 3_600_000;

#[derive(Clone)]
struct Watched {
    workspace: WorkspaceId,
    folder: PathBuf,
    /// The event before the first turn that ran with the autopilot on.
    start: EventId,
    commit: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Triggers {
    /// The sessions that ran here with the autopilot on. For any other, an event costs one look-up.
    sessions: Mutex<HashMap<SessionId, Watched>>,
    ended: CancellationToken,
}

async fn head_commit(folder: &Path) -> Option<Vec<u8>> {
    let mut git = coppice_sandbox::background_command("git");
    git.args(["rev-parse", "--verify", "--quiet", "HEAD"]).current_dir(folder).env_remove("GIT_DIR");
    git.output().await.ok().filter(|output| output.status.success()).map(|output| output.stdout)
}

impl Triggers {
    /// Answers whether the workspace has a vault with entries.
    pub async fn turn_starts(&self, step: &StepContext<'_>) -> Result<bool> {
        let summary = &step.session.summary;
        let choice = choice(step.agent, &summary.workspace).await?;
        let start = step.conversation.last_turn().first().and_then(|message| message.parent.clone());
        match start.filter(|_| choice.on) {
            Some(start) => {
                let folder = step.places.workspace.clone();
                let watched = Watched {
                    workspace: summary.workspace.clone(),
                    commit: head_commit(&folder).await,
                    folder,
                    start,
                };
                self.sessions.lock().insert(summary.id.clone(), watched.clone());
                step.agent.store.queue_extraction(&summary.id, &watched.start, now() + ABANDONED_MS).await?;
            }
            None => drop(self.sessions.lock().remove(&summary.id)),
        }
        let vault = Vault::chosen(step.agent, &choice)?.filter(|vault| vault.folder.is_dir());
        Ok(vault.map(Vault::read_ahead).is_some())
    }

    pub async fn hear(&self, agent: &Arc<Agent>, event: &Event) -> Result<()> {
        let Some(watched) = self.sessions.lock().get(&event.session).cloned() else { return Ok(()) };
        let wait = match &event.body {
            EventBody::TurnEnd(_) => Duration::from_secs(Settings::of(agent)?.idle_seconds.into()),
            EventBody::ToolResult(result)
                if result.card.exit_code.is_some() || result.card.tool == "git_commit" =>
            {
                let commit = head_commit(&watched.folder).await;
                if commit == watched.commit {
                    return Ok(());
                }
                self.sessions.lock().insert(event.session.clone(), Watched { commit, ..watched.clone() });
                Duration::ZERO
            }
            body if body.compaction().is_some() => Duration::ZERO,
            _ => return Ok(()),
        };
        if !choice(agent, &watched.workspace).await?.on {
            return Ok(());
        }
        let due = now() + wait.as_millis() as Timestamp;
        agent.store.queue_extraction(&event.session, &watched.start, due).await?;
        let (agent, ended) = (agent.clone(), self.ended.clone());
        // Not tracked, since waiting for idleness is not work. A later turn moves `due`, and then this finds nothing.
        tokio::spawn(async move {
            if ended.run_until_cancelled(tokio::time::sleep(wait)).await.is_some() {
                worker::drain_quietly(&agent, &watched.workspace, due).await;
            }
        });
        Ok(())
    }

    pub async fn finish(&self, agent: &Arc<Agent>) {
        self.ended.cancel();
        let mut workspaces: Vec<_> =
            self.sessions.lock().drain().map(|(_, watched)| watched.workspace).collect();
        workspaces.sort();
        workspaces.dedup();
        let all = workspaces.iter().map(|workspace| worker::drain_quietly(agent, workspace, Timestamp::MAX));
        let _ = tokio::time::timeout(PATIENCE_AT_END, futures_util::future::join_all(all)).await;
    }
}

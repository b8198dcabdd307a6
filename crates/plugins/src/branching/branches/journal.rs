//! Running an operation so that one which is cut short can be finished.
//!
//! An operation holds its repository's lock from its first entry to its last. So an entry that says
//! "running" while the lock is free belongs to a process that died.

use std::sync::Arc;

use coppice_agent::{Agent, Signal};
use coppice_db::{FileLock, new_id, now};
use coppice_protocol::{
    Branch, BranchNews, Error, ErrorCode, Operation, OperationId, OperationKind, OperationState, Phase, Race,
    Result, Update,
};
use coppice_store::{BranchEffects, JournalEntry};
use coppice_workspace::content_id;
use serde::{Serialize, de::DeserializeOwned};

use super::{act, create};

/// A caller's own id for an operation, and what it asked.
pub type Request = Option<(String, String)>;

pub struct Journal {
    pub agent: Arc<Agent>,
    entry: JournalEntry,
    /// Stored with the last entry, if the operation succeeds.
    pub effects: BranchEffects,
    /// A failure now would leave something half done.
    pub midway: bool,
}

pub fn request(id: Option<&String>, asked: &impl Serialize) -> Request {
    id.map(|id| (id.clone(), serde_json::to_string(asked).unwrap_or_default()))
}

/// The first answer to a request that was made before.
pub async fn replay(agent: &Agent, request: &Request) -> Result<Option<Operation>> {
    let Some((id, _)) = request else { return Ok(None) };
    match agent.store.requested_entry(id).await? {
        Some(entry) if entry.request != *request => Err(Error::invalid(format!(
            "The request id \"{id}\" conflicts with an earlier, different request."
        ))
        .with_hint("Use a new id.")),
        entry => Ok(entry.map(|entry| entry.operation)),
    }
}

fn lock_path(agent: &Agent, git_folder: &str) -> std::path::PathBuf {
    agent.lock_path(&format!("repository-{}", content_id(git_folder.as_bytes())))
}

/// Marks the operations of dead processes, and answers with all that are unfinished.
pub async fn sweep(agent: &Agent) -> Result<Vec<Operation>> {
    let mut unfinished = agent.store.unfinished_operations().await?;
    for operation in unfinished.iter_mut().filter(|operation| operation.state == OperationState::Running) {
        if let Some(_lock) = FileLock::try_acquire(&lock_path(agent, &operation.git_folder))? {
            *operation = mark_interrupted(agent, &operation.id).await?;
        }
    }
    unfinished.retain(Operation::is_unfinished);
    Ok(unfinished)
}

/// Under the repository's lock.
async fn mark_interrupted(agent: &Agent, id: &OperationId) -> Result<Operation> {
    let mut entry = agent.store.journal_entry(id).await?;
    if entry.operation.state == OperationState::Running {
        entry.operation.state = OperationState::RecoveryRequired;
        let error = Error::new(ErrorCode::Cancelled, "It was interrupted: Coppice ended before it was done.");
        entry.operation.error =
            Some(error.with_hint("Continue its recovery, or run `coppice branch recover`."));
        agent.store.journal(&entry, &BranchEffects::default()).await?;
    }
    Ok(entry.operation)
}

/// Runs `work` under the repository's lock, to its end even if the caller goes away.
async fn alone<T: Send + 'static>(
    agent: &Arc<Agent>,
    git_folder: String,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let own = agent.clone();
    let locked = async move {
        let _lock = FileLock::acquire(&lock_path(&own, &git_folder)).await?;
        for earlier in own.store.unfinished_operations().await? {
            if earlier.git_folder == git_folder {
                mark_interrupted(&own, &earlier.id).await?;
            }
        }
        work.await
    };
    agent.spawn(|_| async move { drop(sender.send(locked.await)) });
    receiver.await.map_err(Error::internal)?
}

pub fn entry(kind: OperationKind, branch: &Branch, plan: &impl Serialize) -> Result<JournalEntry> {
    let operation = Operation {
        id: new_id(),
        kind,
        branch: branch.id.clone(),
        name: branch.name.clone(),
        git_folder: branch.git_folder.clone(),
        state: OperationState::Running,
        phase: Phase::Plan,
        time: now(),
        error: None,
        conflicts: Vec::new(),
        files: Vec::new(),
        after: None,
    };
    Ok(JournalEntry { operation, plan: serde_json::to_value(plan).map_err(Error::internal)?, request: None })
}

pub async fn begin(agent: &Arc<Agent>, entry: JournalEntry, request: Request) -> Result<Operation> {
    let (own, entry) = (agent.clone(), JournalEntry { request, ..entry });
    alone(agent, entry.operation.git_folder.clone(), async move {
        match replay(&own, &entry.request).await? {
            Some(first) => Ok(first),
            None => Journal::perform(own, entry).await,
        }
    })
    .await
}

/// Journals operations on one repository before any of them runs, so that a recovery finishes them all.
pub async fn begin_all(
    agent: &Arc<Agent>,
    entries: Vec<JournalEntry>,
    race: Option<Race>,
) -> Result<Vec<Operation>> {
    let Some(first) = entries.first() else { return Ok(Vec::new()) };
    let own = agent.clone();
    alone(agent, first.operation.git_folder.clone(), async move {
        own.store.journal_all(&entries, race.as_ref()).await?;
        perform_all(&own, entries).await
    })
    .await
}

async fn perform_all(agent: &Arc<Agent>, entries: Vec<JournalEntry>) -> Result<Vec<Operation>> {
    let mut operations = Vec::new();
    for entry in entries {
        operations.push(Journal::perform(agent.clone(), entry).await?);
    }
    Ok(operations)
}

/// The entries that a recovery of `id` finishes: it, and the unfinished ones that were journaled with it.
async fn unfinished_with(agent: &Agent, id: &OperationId) -> Result<Vec<JournalEntry>> {
    let unfinished = agent.store.unfinished_operations().await?;
    let find = |id: &OperationId| unfinished.iter().find(|operation| operation.id == *id);
    let first = std::iter::successors(find(id), |operation| find(operation.after.as_ref()?)).last();
    let mut entries: Vec<JournalEntry> = Vec::new();
    for operation in &unfinished {
        let follows = |earlier: &JournalEntry| operation.after.as_ref() == Some(&earlier.operation.id);
        if Some(operation) == first || entries.iter().any(follows) {
            entries.push(agent.store.journal_entry(&operation.id).await?);
        }
    }
    Ok(entries)
}

pub struct Recovery {
    pub operation: Operation,
    /// The plan of the first of `performed`, which loses it once it succeeds.
    pub first_plan: serde_json::Value,
    /// The operation and those that were journaled with it, as far as they were unfinished.
    pub performed: Vec<Operation>,
}

/// Goes on from the phase that the operation had reached. One that is finished stays as it is.
pub async fn recover(agent: &Arc<Agent>, id: &OperationId) -> Result<Recovery> {
    let git_folder = agent.store.journal_entry(id).await?.operation.git_folder;
    let (own, id) = (agent.clone(), id.clone());
    alone(agent, git_folder, async move {
        let entries = unfinished_with(&own, &id).await?;
        let first_plan = entries.first().map(|entry| entry.plan.clone()).unwrap_or_default();
        let performed = perform_all(&own, entries).await?;
        Ok(Recovery { operation: own.store.journal_entry(&id).await?.operation, first_plan, performed })
    })
    .await
}

impl Journal {
    async fn perform(agent: Arc<Agent>, mut entry: JournalEntry) -> Result<Operation> {
        (entry.operation.state, entry.operation.error) = (OperationState::Running, None);
        let mut journal = Self { agent, entry, effects: BranchEffects::default(), midway: false };
        if let Some(earlier) = &journal.entry.operation.after {
            let earlier = journal.agent.store.journal_entry(earlier).await?.operation;
            if earlier.state != OperationState::Succeeded {
                journal.midway = earlier.is_unfinished();
                let message = format!(
                    "It did not start: the {} of {} did not succeed.",
                    earlier.kind.name(),
                    earlier.name
                );
                return journal.end(Err(Error::new(ErrorCode::Cancelled, message))).await;
            }
        }
        journal.write(&BranchEffects::default()).await?;
        // Boxed, or every caller's future would hold that of every operation.
        let outcome = match journal.entry.operation.kind {
            OperationKind::Create => Box::pin(create::run(&mut journal)).await,
            _ => Box::pin(act::run(&mut journal)).await,
        };
        journal.end(outcome).await
    }

    async fn end(mut self, outcome: Result<()>) -> Result<Operation> {
        let (operation, mut effects) = (&mut self.entry.operation, std::mem::take(&mut self.effects));
        operation.state = match &outcome {
            Ok(()) if operation.conflicts.is_empty() => OperationState::Succeeded,
            Ok(()) => OperationState::Conflicted,
            Err(_) if self.midway => OperationState::RecoveryRequired,
            Err(_) => OperationState::Failed,
        };
        match outcome {
            Ok(()) => (operation.phase, self.entry.plan) = (Phase::Completed, serde_json::Value::Null),
            Err(error) => (operation.error, effects) = (Some(error), BranchEffects::default()),
        }
        self.write(&effects).await?;
        if !effects.branches.is_empty() {
            let workspaces = self.agent.store.workspaces(false).await?;
            self.agent.signal(Signal::Publish(Update::Workspaces(workspaces)));
        }
        effects.session.into_iter().for_each(|session| self.agent.signal(Signal::Changed(session.id)));
        Ok(self.entry.operation)
    }

    async fn write(&self, effects: &BranchEffects) -> Result<()> {
        self.agent.store.journal(&self.entry, effects).await?;
        self.agent.publish(&BranchNews::Changed);
        Ok(())
    }

    pub fn operation(&mut self) -> &mut Operation {
        &mut self.entry.operation
    }

    pub fn phase(&self) -> Phase {
        self.entry.operation.phase
    }

    pub fn plan<P: DeserializeOwned>(&self) -> Result<P> {
        P::deserialize(&self.entry.plan).map_err(|cause| {
            Error::new(ErrorCode::Damaged, format!("The journal entry cannot be read: {cause}."))
        })
    }

    /// Says durably that `phase` is about to start.
    pub async fn enter(&mut self, phase: Phase, plan: &(impl Serialize + Sync)) -> Result<()> {
        self.entry.operation.phase = phase;
        self.entry.plan = serde_json::to_value(plan).map_err(Error::internal)?;
        self.write(&BranchEffects::default()).await?;
        self.agent.store.flush().await
    }
}

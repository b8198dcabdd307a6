//! What every action on a branch goes through: the journal, then the checks, then its own phases.

use std::{path::Path, sync::Arc};

use coppice_agent::Agent;
use coppice_db::new_id;
use coppice_protocol::{
    ActOnBranch, Branch, BranchAction, BranchState, BranchStatus, Error, ErrorCode, Obstacle, Operation,
    Phase, RestoreId, Result, SessionId, Side,
};
use serde::{Deserialize, Serialize};

use super::{
    apply, commit,
    journal::{self, Journal, Request},
    merge, removal, status,
};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    action: BranchAction,
    token: Option<String>,
    /// The session whose agent asked, which is therefore running.
    caller: Option<SessionId>,
    /// Names the writing of an apply in the parent's checkpoints.
    pub restore: RestoreId,
    /// The HEAD of the side that changes, before it does.
    pub before: String,
    /// The commit or checkpoint that comes in.
    pub incoming: String,
    /// An apply changes nothing if some file conflicts.
    #[serde(default)]
    pub whole: bool,
}

impl Plan {
    pub fn new(action: BranchAction) -> Self {
        let (before, incoming) = Default::default();
        Self { action, token: None, caller: None, restore: new_id(), before, incoming, whole: false }
    }

    pub async fn begin(&self, agent: &Arc<Agent>, branch: &Branch, request: Request) -> Result<Operation> {
        journal::begin(agent, self.entry(branch)?, request).await
    }

    pub fn entry(&self, branch: &Branch) -> Result<coppice_store::JournalEntry> {
        if !Path::new(&branch.git_folder).exists() {
            return Err(Error::not_found(format!("The repository is no longer at {}.", branch.repository))
                .with_hint("If it was moved or renamed, move it back to act on its branches."));
        }
        journal::entry(self.action.kind(), branch, self)
    }

    pub fn check_token(&self, now: &str) -> Result<()> {
        if self.token.as_ref().is_some_and(|token| token != now) {
            return Err(Error::new(
                ErrorCode::StalePreview,
                "Something changed after the preview, so nothing was done.",
            )
            .with_hint("Look at the new preview."));
        }
        Ok(())
    }
}

pub async fn act(agent: &Arc<Agent>, call: &ActOnBranch, caller: Option<SessionId>) -> Result<Operation> {
    let branch = status::find(agent, &call.branch).await?;
    let plan = Plan { token: call.token.clone(), caller, ..Plan::new(call.action.clone()) };
    plan.begin(agent, &branch, journal::request(call.request.as_ref(), call)).await
}

pub async fn simply(agent: &Arc<Agent>, branch: &Branch, action: BranchAction) -> Result<Operation> {
    Plan::new(action).begin(agent, branch, None).await?.outcome()
}

pub async fn run(journal: &mut Journal) -> Result<()> {
    let (mut plan, agent): (Plan, _) = (journal.plan()?, journal.agent.clone());
    let mut branch = status::find(&agent, &journal.operation().branch).await?;
    // Up to here nothing has changed, so the checks hold for a recovery too.
    if matches!(journal.phase(), Phase::Plan | Phase::Checkpoint | Phase::Save) {
        admit(&status::status(&agent, branch.clone()).await?, &plan)?;
    } else {
        journal.midway = true;
    }
    // A merge that stopped on conflicts is finished by a commit or a check.
    let may_end_merge = plan.action == BranchAction::Merge || branch.state == BranchState::Conflicted;
    match plan.action.clone() {
        BranchAction::Merge => merge::merge(journal, &mut plan, &mut branch, Side::Parent).await?,
        BranchAction::Sync => merge::merge(journal, &mut plan, &mut branch, Side::Branch).await?,
        BranchAction::AbortMerge => merge::abort(journal, &plan, &mut branch).await?,
        BranchAction::Commit { side, message } => {
            commit::commit(journal, &mut plan, &mut branch, side, &message).await?
        }
        BranchAction::Apply { force } => apply::apply(journal, &mut plan, &mut branch, force).await?,
        BranchAction::UndoApply => apply::undo(journal, &mut plan, &mut branch).await?,
        BranchAction::Check => branch.state = BranchState::Ready,
        BranchAction::Remove => removal::remove(journal, &plan, &mut branch, BranchState::Removed).await?,
        BranchAction::Discard => removal::remove(journal, &plan, &mut branch, BranchState::Discarded).await?,
        BranchAction::Restore => removal::restore(journal, &mut plan, &mut branch).await?,
        BranchAction::Purge => removal::purge(journal, &plan, &mut branch).await?,
    }
    branch.was_merged |= may_end_merge && status::parent_has_its_commits(&branch).await;
    journal.effects.branches.push(branch);
    Ok(())
}

fn admit(status: &BranchStatus, plan: &Plan) -> Result<()> {
    let is_caller = |obstacle: &Obstacle| match obstacle {
        Obstacle::Running { session, .. } => {
            plan.caller.as_ref() == Some(session) && plan.action != BranchAction::Remove
        }
        _ => false,
    };
    if let Some(obstacle) = status.blocking(&plan.action).iter().find(|obstacle| !is_caller(obstacle)) {
        return Err(obstacle.error(&status.branch));
    }
    if status.offers(&plan.action) {
        return Ok(());
    }
    Err(Error::invalid(match plan.action {
        BranchAction::UndoApply => "The branch has no apply to undo.",
        BranchAction::AbortMerge => "There is no unfinished merge between the branch and its parent.",
        _ if status.branch.state == BranchState::Purged => "What was saved of the branch has been deleted.",
        _ => "The branch has not been removed.",
    }))
}

/// Of both sides' files, so that whatever follows can be rolled back.
pub async fn checkpoint(journal: &mut Journal, plan: &Plan, branch: &Branch) -> Result<()> {
    journal.enter(Phase::Checkpoint, plan).await?;
    let label = format!("before {} of {}", plan.action.kind().name().replace('-', " "), branch.name);
    let of =
        |side| journal.agent.snapshot(&branch.side(side).workspace, Some(&branch.side(side).session), &label);
    tokio::try_join!(of(Side::Branch), of(Side::Parent)).map(drop)
}

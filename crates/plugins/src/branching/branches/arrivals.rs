//! What branches have brought into a session's folder: the model hears of it, and a rewind leaves it.

use coppice_agent::{Agent, Moment, StepContext};
use coppice_protocol::{
    Branch, Context, Event, FileAction, Operation, OperationKind, OperationState, Result, Timestamp,
};
use coppice_store::Session;

use super::{ID, guard::branch_around};

const NEWS_BYTES: usize = 2000;

/// Merges, and applies that still stand. The newest of each kind for each branch, newest first.
async fn arrivals(agent: &Agent, session: &Session, since: Timestamp) -> Result<Vec<(Operation, Branch)>> {
    let mut found: Vec<(Operation, Branch)> = Vec::new();
    for operation in agent.store.operations_since(since).await? {
        let is_known = found.iter().any(|(it, _)| it.branch == operation.branch && it.kind == operation.kind);
        let Some(branch) = agent.store.branch(&operation.branch).await? else { continue };
        let receiver = match operation.kind {
            OperationKind::Sync => &branch.own,
            OperationKind::Merge => &branch.parent,
            OperationKind::Apply if branch.applied.is_some() => &branch.parent,
            _ => continue,
        };
        if !is_known
            && operation.state == OperationState::Succeeded
            && receiver.workspace == session.summary.workspace
        {
            found.push((operation, branch));
        }
    }
    Ok(found)
}

pub async fn news(step: &StepContext<'_>) -> Result<Vec<Context>> {
    let since = (step.moment == Moment::TurnStart).then(|| step.previous_turn_began()).flatten();
    let Some(since) = since else { return Ok(Vec::new()) };
    let tell = |(operation, Branch { name, .. }): (Operation, Branch)| {
        let files = operation.files.iter().filter(|file| file.action != FileAction::Skip);
        let files = files.map(|file| file.path.as_str()).collect::<Vec<_>>().join(", ");
        let text = match operation.kind {
            OperationKind::Apply => {
                format!("The work of the branch \"{name}\" was applied here, to: {files}")
            }
            OperationKind::Sync => "Its parent's commits were merged into this worktree.".into(),
            _ => format!("The branch \"{name}\" was merged into this folder."),
        };
        step.tell(ID, &format!("Branch: {name}"), NEWS_BYTES, text)
    };
    Ok(arrivals(step.agent, step.session, since).await?.into_iter().rev().filter_map(tell).collect())
}

/// For the preview of taking back these messages.
pub async fn notes(agent: &Agent, session: &Session, withdrawn: &[Event]) -> Result<Vec<String>> {
    let Some(since) = withdrawn.iter().map(|message| message.time).min() else { return Ok(Vec::new()) };
    let mut notes = Vec::new();
    // A worktree's checkpoints begin when it is made.
    if branch_around(agent, session).await?.is_some_and(|branch| since < branch.created_at) {
        notes.push(
            "Some of these messages are older than this branch. What they did to the files stays.".into(),
        );
    }
    for (operation, Branch { name, .. }) in arrivals(agent, session, since).await? {
        notes.push(match operation.kind {
            OperationKind::Apply => {
                format!("What was applied from the branch \"{name}\" stays, until you undo that apply.")
            }
            _ => format!("The merge with the branch \"{name}\" stays, since a rewind takes back no commit."),
        });
    }
    Ok(notes)
}

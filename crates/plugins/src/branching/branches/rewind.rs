//! What a rewind's preview says about branches: the changes to this folder that it leaves.

use coppice_agent::Agent;
use coppice_protocol::{Event, OperationKind, OperationState, Result};
use coppice_store::Session;

use super::guard::branch_around;

pub async fn notes(agent: &Agent, session: &Session, withdrawn: &[Event]) -> Result<Vec<String>> {
    let Some(since) = withdrawn.iter().map(|message| message.time).min() else { return Ok(Vec::new()) };
    let mut notes = Vec::new();
    // A worktree's checkpoints begin when it is made.
    if branch_around(agent, session).await?.is_some_and(|branch| since < branch.created_at) {
        notes.push(
            "Some of these messages are older than this branch. What they did to the files stays.".into(),
        );
    }
    let operations = agent.store.operations().await?.into_iter();
    for operation in operations.filter(|it| it.time >= since && it.state == OperationState::Succeeded) {
        let Some(branch) = agent.store.branch(&operation.branch).await? else { continue };
        let (here, name) = (&session.summary.workspace, &branch.name);
        let receiver = if operation.kind == OperationKind::Sync { &branch.own } else { &branch.parent };
        let note = match operation.kind {
            _ if receiver.workspace != *here => continue,
            OperationKind::Merge | OperationKind::Sync => {
                format!("The merge with the branch \"{name}\" stays, since a rewind takes back no commit.")
            }
            OperationKind::Apply if branch.applied.is_some() => {
                format!("What was applied from the branch \"{name}\" stays, until you undo that apply.")
            }
            _ => continue,
        };
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    Ok(notes)
}

//! `branch list` and `branch status`.

use std::process::ExitCode;

use coppice_protocol::{Branch, BranchId, GetBranchStatus, ListBranches, OperationState, Result};
use serde_json::{Value, json};

use super::lines;
use crate::{client::Client, terminal};

pub fn entry(branch: &Branch) -> Value {
    let Branch { id, name, state, own, parent, left_behind, race, .. } = branch;
    json!({
        "branch": id, "session": own.session, "worktree": own.worktree, "name": name, "state": state,
        "git_branch": own.git_branch, "parent": parent.worktree, "left_behind": left_behind, "race": race,
    })
}

fn line(branch: &Branch) -> String {
    format!("{}  {:<10}  {}  {}", branch.id, branch.state.name(), branch.own.worktree, branch.name)
}

pub async fn list(client: &Client, all: bool) -> Result<ExitCode> {
    let mut list = client.call(ListBranches).await?;
    list.branches.retain(|branch| all || !branch.is_removed());
    if list.operations.iter().any(|operation| operation.state == OperationState::RecoveryRequired) {
        terminal::note("An operation was cut short. `coppice branch recover` finishes it.");
    }
    client.answer(&list.branches.iter().map(entry).collect::<Vec<_>>(), || {
        lines(list.branches.iter().map(line))
    })
}

pub async fn status(client: &Client, branch: BranchId) -> Result<ExitCode> {
    let status = client.call(GetBranchStatus { branch }).await?;
    let mut answer = entry(&status.branch);
    (answer["ahead"], answer["behind"]) = (json!(status.ahead), json!(status.behind));
    answer["obstacles"] = json!(status.obstacles);
    let heading = format!("{}\n{} ahead, {} behind", line(&status.branch), status.ahead, status.behind);
    let obstacles = status.obstacles.iter().map(|obstacle| obstacle.error(&status.branch).message);
    client.answer(&answer, || lines([heading].into_iter().chain(obstacles)))
}

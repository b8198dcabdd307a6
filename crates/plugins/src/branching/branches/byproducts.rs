//! What a race's check command writes, which is no part of the entrant's work.
//!
//! Only a check that ran between two turns is told apart. If the agent worked meanwhile, all counts as work.

use std::{collections::HashSet, path::Path};

use coppice_agent::Agent;
use coppice_protocol::{Branch, Result, Side};

use super::{
    check,
    git::{commit_of, git},
    places::Kept,
    status,
    trees::{self, differences},
    worktree::{keep, record},
};

/// The entrant's last message, if its turn has ended.
async fn ended_turn(agent: &Agent, branch: &Branch) -> Result<Option<String>> {
    // Its conversation may have been deleted.
    let Ok(session) = agent.store.session(&branch.own.session).await else { return Ok(None) };
    let Some(message) = agent.store.user_messages(&session.head).await?.pop() else { return Ok(None) };
    Ok(agent.store.turn_end_from(&session.head, &message.id).await?.map(|_| message.id.0))
}

async fn is_undisturbed(agent: &Agent, branch: &Branch) -> Result<bool> {
    let unchecked = Kept::Unchecked.of(branch);
    let arguments = ["rev-list", "--no-commit-header", "--format=%s", "--max-count=1", &unchecked, "--"];
    let turn = git(&branch.repository, &arguments).answer().await?;
    Ok(turn.is_some() && turn == ended_turn(agent, branch).await?)
}

/// Says whether the files were recorded.
pub async fn before_check(agent: &Agent, branch: &Branch) -> Result<bool> {
    let Some(turn) = ended_turn(agent, branch).await? else { return Ok(false) };
    let (repository, checked) = (Path::new(&branch.repository), Kept::Checked.of(branch));
    let mut tree = status::worktree(branch, Side::Branch).await?.present_tree().await?;
    if commit_of(repository, &checked).await?.is_some() {
        tree = set_aside(agent, branch, &tree).await?.0;
    }
    let commit = record(repository, &turn, &tree, &[]).await?;
    let refs = format!("update {} {commit}\ndelete {checked}\n", Kept::Unchecked.of(branch));
    git(repository, &["update-ref", "--stdin"]).input(refs).bytes().await.map(|_| true)
}

pub async fn after_check(agent: &Agent, branch: &Branch) -> Result<()> {
    let tree = status::worktree(branch, Side::Branch).await?.present_tree().await?;
    if is_undisturbed(agent, branch).await? {
        keep(Path::new(&branch.repository), &Kept::Checked.of(branch), &tree, &[]).await?;
    }
    Ok(())
}

/// `present` without what the check wrote and nobody has changed since, and those paths.
pub async fn set_aside(agent: &Agent, branch: &Branch, present: &str) -> Result<(String, Vec<String>)> {
    let (repository, all) = (&branch.repository, (present.to_owned(), Vec::new()));
    if branch.race.is_none() {
        return Ok(all);
    }
    let after = match commit_of(repository, &Kept::Checked.of(branch)).await? {
        Some(after) => after,
        None if check::is_running(agent, branch)? && is_undisturbed(agent, branch).await? => present.into(),
        None => return Ok(all),
    };
    let since: HashSet<_> =
        differences(repository, &after, present).await?.into_iter().map(|it| it.path).collect();
    let written = differences(repository, &Kept::Unchecked.of(branch), &after).await?;
    let written: Vec<_> = written.iter().filter(|it| !since.contains(&it.path)).collect();
    let tree = trees::without(repository, present, &written).await?;
    Ok((tree, written.iter().map(|it| it.path.clone()).collect()))
}

//! Finding branches, and asking git how each stands.

use std::path::Path;

use coppice_agent::Agent;
use coppice_protocol::{
    Branch, BranchId, BranchList, BranchState, BranchStatus, Error, Obstacle, Operation, OperationState,
    Result, Side,
};
use coppice_store::only_match;

use super::{
    git::{commit_of, git, is_ancestor},
    journal, places,
    worktree::Worktree,
};

const LISTED_FILES: usize = 20;

fn interrupted<'a>(branch: &Branch, operations: &'a [Operation]) -> Option<&'a Operation> {
    operations.iter().find(|operation| {
        operation.branch == branch.id && operation.state == OperationState::RecoveryRequired
    })
}

/// With the states that are not stored, since they come and go by themselves.
async fn as_it_stands(mut branch: Branch, operations: &[Operation]) -> Branch {
    if interrupted(&branch, operations).is_some() {
        branch.state = BranchState::RecoveryRequired;
    } else if !branch.is_removed() && !Path::new(&branch.own.worktree).exists() {
        branch.state = BranchState::Missing;
    } else if branch.state == BranchState::Ready && branch.was_merged && parent_has_its_commits(&branch).await
    {
        branch.state = BranchState::Merged;
    }
    branch
}

/// False too if it has made none, or if git cannot tell, as when the repository was moved.
pub async fn parent_has_its_commits(branch: &Branch) -> bool {
    match tokio::try_join!(tip(branch, Side::Branch), tip(branch, Side::Parent)) {
        Ok((Some(own), Some(parent))) if own != branch.base => {
            is_ancestor(&branch.repository, &own, &parent).await.unwrap_or(false)
        }
        _ => false,
    }
}

pub async fn list(agent: &Agent) -> Result<BranchList> {
    let (store, unfinished) = (&agent.store, journal::sweep(agent).await?);
    let looks = store.branches().await?.into_iter().map(|branch| as_it_stands(branch, &unfinished));
    let branches = futures_util::future::join_all(looks).await;
    Ok(BranchList { branches, operations: store.operations().await?, races: store.races().await? })
}

/// By its id or the start of it, its session or its git branch. A name is no key: each repository has its own.
pub async fn find(agent: &Agent, key: &BranchId) -> Result<Branch> {
    if let Some(branch) = agent.store.branch(key).await? {
        return Ok(branch);
    }
    let (mut branches, key) = (agent.store.branches().await?, key.as_str());
    branches.retain(|branch| {
        branch.id.0.starts_with(key) || [places::git_branch(branch), &branch.own.session.0].contains(&key)
    });
    only_match("branch", key, branches.iter().map(|branch| &branch.id).collect()).map_err(|error| {
        error.with_hint("`coppice branch list` lists them. A name works only in its own repository.")
    })?;
    Ok(branches.remove(0))
}

/// The identity check: git says that the folder is still that worktree of that repository.
pub async fn identified(branch: &Branch, side: Side) -> Result<Result<Worktree, Obstacle>> {
    let path = branch.side(side).worktree.clone();
    if !Path::new(&path).is_dir() {
        return Ok(Err(Obstacle::Missing { side, path }));
    }
    Ok(Worktree::at(&path, &branch.git_folder).await?.ok_or(Obstacle::Foreign { side, path }))
}

pub async fn worktree(branch: &Branch, side: Side) -> Result<Worktree> {
    identified(branch, side).await?.map_err(|obstacle| obstacle.error(branch))
}

/// The last commit of one side.
pub async fn tip(branch: &Branch, side: Side) -> Result<Option<String>> {
    match &branch.side(side).git_branch {
        Some(name) => commit_of(&branch.repository, &format!("refs/heads/{name}")).await,
        None if Path::new(&branch.parent.worktree).is_dir() => {
            commit_of(&branch.parent.worktree, "HEAD").await
        }
        None => Ok(None),
    }
}

pub async fn status(agent: &Agent, branch: Branch) -> Result<BranchStatus> {
    let unfinished = journal::sweep(agent).await?;
    let mut obstacles = Vec::new();
    obstacles.extend(
        interrupted(&branch, &unfinished).map(|it| Obstacle::Interrupted { operation: it.id.clone() }),
    );
    let (mut ahead, mut behind) = (0, 0);
    if branch.is_removed() {
        obstacles.push(Obstacle::Removed);
    } else {
        let sides = tokio::try_join!(
            in_the_way(agent, &branch, Side::Branch),
            in_the_way(agent, &branch, Side::Parent)
        )?;
        obstacles.extend([sides.0, sides.1].concat());
        (ahead, behind) = distance(&branch).await?;
        obstacles.extend((ahead > 0).then_some(Obstacle::Unmerged { commits: ahead }));
        let is_merging = obstacles.iter().any(|obstacle| matches!(obstacle, Obstacle::Merging { .. }));
        obstacles
            .extend((branch.state == BranchState::Conflicted && !is_merging).then_some(Obstacle::Unchecked));
    }
    Ok(BranchStatus { branch: as_it_stands(branch, &unfinished).await, ahead, behind, obstacles })
}

/// Whether `side` is in the middle of merging the other side, and not something else.
pub async fn is_own_merge(branch: &Branch, side: Side) -> Result<bool> {
    let other = if side == Side::Branch { Side::Parent } else { Side::Branch };
    let incoming = commit_of(&branch.side(side).worktree, "MERGE_HEAD").await?;
    let Some((incoming, tip)) = incoming.zip(tip(branch, other).await?) else { return Ok(false) };
    // The other side may have gone on committing since the conflict.
    Ok(incoming == tip
        || branch.state == BranchState::Conflicted
            && is_ancestor(&branch.repository, &incoming, &tip).await?)
}

async fn distance(branch: &Branch) -> Result<(u32, u32)> {
    let Some(own) = tip(branch, Side::Branch).await? else { return Ok((0, 0)) };
    let range = format!("{own}...{}", tip(branch, Side::Parent).await?.as_ref().unwrap_or(&branch.base));
    let counts = git(&branch.repository, &["rev-list", "--left-right", "--count", &range]).text().await?;
    let pair =
        counts.split_once('\t').and_then(|(ahead, behind)| ahead.parse().ok().zip(behind.parse().ok()));
    pair.ok_or_else(|| Error::internal(format!("git counted \"{counts}\" commits.")))
}

async fn in_the_way(agent: &Agent, branch: &Branch, side: Side) -> Result<Vec<Obstacle>> {
    let checkout = branch.side(side);
    let worktree = match identified(branch, side).await? {
        Ok(worktree) => worktree,
        Err(obstacle) => return Ok(vec![obstacle]),
    };
    let mut obstacles = Vec::new();
    if worktree.git_branch != checkout.git_branch {
        let name = |git_branch: &Option<String>| git_branch.clone().unwrap_or_else(|| "HEAD".into());
        obstacles.push(Obstacle::OtherBranch {
            side,
            expected: name(&checkout.git_branch),
            found: name(&worktree.git_branch),
        });
    }
    let running = agent.store.unfinished_sessions().await?.into_iter().map(|session| session.summary);
    let running = running.filter(|session| session.workspace == checkout.workspace);
    obstacles.extend(running.map(|session| Obstacle::Running { side, session: session.id }));
    obstacles.extend(
        worktree.held_lock().map(|lock| Obstacle::IndexLocked { side, path: lock.to_string_lossy().into() }),
    );
    let mut status = worktree.status().await?;
    if worktree.is_merging() {
        let own = is_own_merge(branch, side).await?;
        obstacles.push(Obstacle::Merging { side, files: worktree.unsettled(&status.unmerged), own });
    } else if !status.changed.is_empty() {
        let total = status.changed.len() as u32;
        status.changed.truncate(LISTED_FILES);
        obstacles.push(Obstacle::Uncommitted { side, files: status.changed, total });
    }
    Ok(obstacles)
}

//! What an action would do. Nothing here changes a file, a branch or an index.

use coppice_agent::Agent;
use coppice_protocol::{
    Branch, BranchAction, BranchPreview, Changes, CommitLine, FileAction, PreviewBranchAction, RestoredFile,
    Result, Side,
};

use super::{
    ancestry, apply, byproducts,
    git::{commit_of, git},
    merge,
    places::Kept,
    status, trees,
};

const LISTED: usize = 100;
const LISTED_FILES: usize = 500;

pub async fn preview(agent: &Agent, call: PreviewBranchAction) -> Result<BranchPreview> {
    let status = status::status(agent, status::find(agent, &call.branch).await?).await?;
    let (branch, repository) = (&status.branch, &status.branch.repository);
    let mut preview = BranchPreview { obstacles: status.blocking(&call.action), ..BranchPreview::default() };
    if !preview.obstacles.is_empty() || !status.offers(&call.action) {
        return Ok(preview);
    }
    match call.action {
        BranchAction::Merge | BranchAction::Sync => {
            let into = if call.action == BranchAction::Merge { Side::Parent } else { Side::Branch };
            let (before, incoming) = merge::tips(branch, into).await?;
            let merged;
            (merged, preview.conflicts) =
                merge::predict(&status::worktree(branch, into).await?, &incoming).await?;
            preview.commits = commits(branch, &before, &incoming).await?;
            preview.changes = trees::changes(agent, repository, &before, &merged).await?;
            preview.token = format!("{before}.{incoming}");
        }
        BranchAction::Apply { force } => {
            let prepared = apply::prepare(agent, branch, force).await?;
            preview = of_files([prepared.plan.files, prepared.left_out].concat(), prepared.plan.token);
        }
        BranchAction::UndoApply => {
            let plan = apply::plan_undo(agent, branch).await?;
            preview = of_files(plan.files, plan.token);
        }
        BranchAction::Commit { side, .. } => {
            let worktree = status::worktree(branch, side).await?;
            preview.token = worktree.present_tree().await?;
            preview.changes =
                trees::changes(agent, &branch.side(side).worktree, "HEAD", &preview.token).await?;
        }
        BranchAction::Remove | BranchAction::Discard => {
            let Some(tip) = status::tip(branch, Side::Branch).await? else { return Ok(preview) };
            let parent = status::tip(branch, Side::Parent).await?;
            preview.commits = commits(branch, parent.as_ref().unwrap_or(&branch.base), &tip).await?;
            if let Ok(worktree) = status::identified(branch, Side::Branch).await? {
                preview.changes =
                    trees::changes(agent, repository, &tip, &worktree.present_tree().await?).await?;
                preview.ignored = worktree.status().await?.ignored.into_iter().take(LISTED).collect();
            }
        }
        BranchAction::Restore | BranchAction::Purge => preview.changes = own_changes(agent, branch).await?,
        BranchAction::AbortMerge | BranchAction::Check => {}
    }
    Ok(preview)
}

/// All that the branch has changed since it was made, or had when it was removed.
pub async fn own_changes(agent: &Agent, branch: &Branch) -> Result<Changes> {
    let now = match status::identified(branch, Side::Branch).await? {
        Ok(worktree) => Some(worktree.present_tree().await?),
        Err(_) if branch.is_removed() => commit_of(&branch.repository, &Kept::Removed.of(branch)).await?,
        Err(_) => status::tip(branch, Side::Branch).await?,
    };
    let Some(now) = now else { return Ok(Changes::default()) };
    let (work, _) = byproducts::set_aside(agent, branch, &now).await?;
    trees::changes(agent, &branch.repository, &ancestry::start(branch).await?, &work).await
}

fn of_files(files: Vec<RestoredFile>, token: String) -> BranchPreview {
    let (conflicts, total) =
        (apply::conflicts(&files), files.iter().filter(|file| file.change.is_some()).count() as u64);
    let left_out = files.iter().filter(|file| file.action == FileAction::Skip && file.reason.is_none());
    let ignored = left_out.take(LISTED).map(|file| file.path.clone()).collect();
    let files = files.into_iter().filter_map(|file| file.change).take(LISTED_FILES).collect();
    BranchPreview {
        changes: Changes { checkpoint: None, files, total },
        conflicts,
        ignored,
        token,
        ..BranchPreview::default()
    }
}

/// Those that `to` has and `from` lacks.
async fn commits(branch: &Branch, from: &str, to: &str) -> Result<Vec<CommitLine>> {
    let (limit, range) = (format!("--max-count={LISTED}"), format!("{from}..{to}"));
    let log = git(&branch.repository, &["rev-list", "--no-commit-header", "--format=%h %s", &limit, &range])
        .text()
        .await?;
    let lines = log.lines().filter_map(|line| line.split_once(' '));
    Ok(lines.map(|(id, subject)| CommitLine { id: id.into(), subject: subject.into() }).collect())
}

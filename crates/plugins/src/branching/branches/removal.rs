//! Removing a worktree without losing anything, and bringing it back.
//!
//! Nothing is deleted to remove one. Its folder and git's record of it are moved into the git
//! folder, with ignored files, links and nested repositories as they are. Only files that git has
//! unchanged are then dropped from the copy.

use std::{fs, path::Path};

use coppice_agent::{Signal, blocking};
use coppice_protocol::{
    Branch, BranchState, Error, FileAction, FileChoices, Phase, Result, Side, TimelineFilter,
};
use coppice_workspace::{Goal, disk_path};

use super::{
    act::Plan,
    ancestry, create, disk,
    git::{commit_of, git, nul_separated, records},
    journal::Journal,
    places::{self, Kept, Saved},
    status,
    trees::differences,
    worktree::{SUBMODULE, Status, entry, keep},
};

pub async fn remove(journal: &mut Journal, plan: &Plan, branch: &mut Branch, end: BranchState) -> Result<()> {
    let (agent, saved, admin) = (journal.agent.clone(), places::saved(branch), places::admin(branch));
    if matches!(journal.phase(), Phase::Plan | Phase::Save) {
        if admin.join("locked").exists() {
            return Err(Error::invalid("The worktree is locked.")
                .with_hint(format!("Run `git worktree unlock {}` first.", branch.own.worktree)));
        }
        for session in agent.store.unfinished_sessions().await? {
            if session.summary.workspace == branch.own.workspace {
                agent.stop(&session.summary.id).await?;
            }
        }
        journal.enter(Phase::Save, plan).await?;
        save(branch).await?;
        journal.enter(Phase::Move, plan).await?;
    }
    if journal.phase() == Phase::Move {
        disk::relocate(Path::new(&branch.own.worktree), &saved.files)?;
        journal.midway = true;
        disk::relocate(&admin, &saved.admin)?;
        drop_unchanged(&saved).await?;
        journal.enter(Phase::Unregister, plan).await?;
    }
    if let Some(tip) = status::tip(branch, Side::Branch).await? {
        let kept = commit_of(&branch.repository, &format!("{}^", Kept::Removed.of(branch))).await?;
        // A commit that came after the saving keeps its git branch.
        if kept == Some(tip) {
            git(&branch.repository, &["branch", "--delete", "--force", places::git_branch(branch)])
                .bytes()
                .await?;
        }
    }
    let _ = fs::remove_dir(Path::new(&branch.repository).join(places::FOLDER));
    let mut children = agent.store.branches().await?;
    children.retain(|child| child.parent.worktree == branch.own.worktree);
    for child in &children {
        if child.state != BranchState::Purged {
            ancestry::hand_up(branch, child).await?;
        }
    }
    let adopted = |child| Branch { parent: branch.parent.clone(), applied: None, ..child };
    journal.effects.branches.extend(children.into_iter().map(adopted));
    branch.state = end;
    Ok(())
}

/// The recovery refs, which also keep git from collecting the commits and what was staged.
async fn save(branch: &Branch) -> Result<()> {
    let repository = Path::new(&branch.repository);
    let tip = status::tip(branch, Side::Branch).await?.unwrap_or_else(|| branch.base.clone());
    let mut tree = format!("{tip}^{{tree}}");
    if let Ok(worktree) = status::identified(branch, Side::Branch).await? {
        let spare = worktree.spare_index()?;
        // An index with conflicts has no tree.
        if let Some(staged) = git(&worktree.top, &["write-tree"]).index(&spare.file).answer().await? {
            keep(repository, &Kept::Staged.of(branch), &staged, &[&tip]).await?;
        }
        tree = worktree.present_tree().await?;
    }
    keep(repository, &Kept::Removed.of(branch), &tree, &[&tip]).await.map(drop)
}

async fn drop_unchanged(saved: &Saved) -> Result<()> {
    if !saved.files.exists() || !saved.admin.exists() {
        return Ok(());
    }
    if !saved.dropped.exists() {
        let in_copy = |arguments| {
            git(&saved.files, arguments).env("GIT_DIR", &saved.admin).env("GIT_WORK_TREE", &saved.files)
        };
        let changed = Status::read(in_copy(&Status::ARGUMENTS)).await?.changed;
        let index = in_copy(&["ls-files", "-z", "-v", "--stage"]).bytes().await?;
        // Any other tag than H is on a file that git was told not to look at.
        let plain =
            records(&index).filter(|line| line.starts_with("H ") && !line[2..].starts_with(SUBMODULE));
        let paths = plain.filter_map(|line| Some(line.split_once('\t')?.1.to_owned()));
        let unfinished = saved.dropped.with_extension("new");
        disk::write(
            &unfinished,
            &nul_separated(paths.filter(|path| changed.binary_search(path).is_err())),
            0o600,
        )?;
        disk::relocate(&unfinished, &saved.dropped)?;
    }
    let (dropped, files) = (dropped(saved)?, saved.files.clone());
    blocking(move || {
        dropped.iter().for_each(|path| drop(fs::remove_file(disk_path(&files, path))));
        Ok(())
    })
    .await
}

fn dropped(saved: &Saved) -> Result<Vec<String>> {
    Ok(records(&fs::read(&saved.dropped).map_err(|cause| Error::io("read", &saved.dropped, cause))?)
        .collect())
}

/// Also makes again, from what git has and its last checkpoint, a worktree that someone deleted.
pub async fn restore(journal: &mut Journal, plan: &mut Plan, branch: &mut Branch) -> Result<()> {
    let (saved, admin) = (places::saved(branch), places::admin(branch));
    let (repository, top) = (&branch.repository, Path::new(&branch.own.worktree));
    if journal.phase() == Phase::Plan {
        if !disk::is_bare(top) {
            return Err(
                Error::invalid(format!("{} is in the way.", top.display())).with_hint("Move it elsewhere.")
            );
        }
        if !saved.files.exists() {
            // Now, since the folder that is made again gets checkpoints too. It may never have had one.
            let workspace = journal.agent.workspace(&branch.own.workspace).await?;
            if let Some(last) = workspace.timeline(&TimelineFilter::default(), None, 1).await?.nodes.pop() {
                (plan.incoming, plan.before) =
                    (last.checkpoint.0, last.previous.map(|it| it.0).unwrap_or_default());
            }
        }
        journal.enter(Phase::Move, plan).await?;
    }
    journal.midway = true;
    let tip = commit_of(repository, &format!("{}^", Kept::Removed.of(branch))).await?;
    let tip = tip.as_ref().unwrap_or(&branch.base);
    if status::tip(branch, Side::Branch).await?.is_none() {
        git(repository, &["branch", "--no-track", places::git_branch(branch), tip]).bytes().await?;
    }
    disk::relocate(&saved.admin, &admin)?;
    if !admin.exists() {
        create::register(branch, tip).await?;
    }
    if saved.files.exists() && disk::is_bare(top) {
        disk::remove(top).await?;
        disk::relocate(&saved.files, top)?;
    }
    let was_deleted = !saved.dropped.exists() && disk::is_bare(top);
    if !top.join(".git").exists() {
        disk::create_folder(top)?;
        disk::write(&top.join(".git"), format!("gitdir: {}\n", admin.display()).as_bytes(), 0o644)?;
    }
    disk::remove(&admin.join("index.lock")).await?;
    if !admin.join("index").exists() {
        git(top, &["read-tree", "HEAD"]).bytes().await?;
    }
    if was_deleted {
        disk::create_folder(saved.dropped.parent().unwrap_or(top))?;
        disk::write(&saved.dropped, &git(top, &["ls-files", "-z"]).bytes().await?, 0o600)?;
    }
    if saved.dropped.exists() {
        let absent = nul_separated(dropped(&saved)?.iter().filter(|path| entry(top, path).is_none()));
        git(top, &["checkout-index", "--index", "-z", "--stdin"]).input(absent).bytes().await?;
        disk::remove(&saved.dropped).await?;
    }
    let folder = places::workspace(branch);
    disk::create_folder(&folder)?;
    journal.agent.store.open_workspace(&folder.to_string_lossy()).await?;
    if !plan.incoming.is_empty() {
        return_to_checkpoint(journal, plan, branch).await?;
    }
    branch.state = BranchState::Ready;
    Ok(())
}

async fn return_to_checkpoint(journal: &Journal, plan: &Plan, branch: &Branch) -> Result<()> {
    let workspace = journal.agent.workspace(&branch.own.workspace).await?;
    if workspace.landed(&plan.restore).await? {
        return Ok(());
    }
    let (top, checkpoint) = (&branch.own.worktree, plan.incoming.as_str().into());
    let mut choices = FileChoices::default();
    if let Some(then) = workspace.head_at(&checkpoint).await?
        && commit_of(top, &then).await?.is_some()
    {
        // What was committed after the checkpoint is the newer.
        for committed in differences(top, &then, "HEAD").await? {
            choices.untick.extend(committed.path.strip_prefix(&branch.prefix).map(String::from));
        }
    }
    let mut files = workspace.plan(&Goal::Checkpoint(checkpoint), &choices).await?;
    // A command that was running has the deletion itself as its checkpoint.
    let tracked = records(&git(places::workspace(branch), &["ls-files", "-z"]).bytes().await?).count();
    let is_emptied = files.files.len() >= tracked.max(1)
        && files.files.iter().all(|file| matches!(file.action, FileAction::Delete | FileAction::Skip));
    if is_emptied && !plan.before.is_empty() {
        files = workspace.plan(&Goal::Checkpoint(plan.before.as_str().into()), &choices).await?;
    }
    workspace.apply(&plan.restore, files, Some(&branch.own.session)).await?;
    journal.agent.signal(Signal::Files(branch.own.workspace.clone()));
    Ok(())
}

pub async fn purge(journal: &mut Journal, plan: &Plan, branch: &mut Branch) -> Result<()> {
    journal.enter(Phase::Write, plan).await?;
    journal.midway = true;
    let Saved { admin, files, dropped } = places::saved(branch);
    for path in [files, admin, dropped] {
        disk::remove(&path).await?;
    }
    let branches = journal.agent.store.branches().await?;
    let is_shared =
        branches.iter().any(|other| other.is_rival_of(branch) && other.state != BranchState::Purged);
    let refs: String = Kept::ALL
        .iter()
        .filter(|kept| !(is_shared && matches!(kept, Kept::Applied)))
        .map(|kept| format!("delete {}\n", kept.of(branch)))
        .collect();
    git(&branch.repository, &["update-ref", "--stdin"]).input(refs).bytes().await?;
    branch.state = BranchState::Purged;
    Ok(())
}

//! Merge and sync: a plain `git merge` in the receiving worktree, and the ways out of a conflict.

use std::{collections::HashSet, sync::Arc};

use coppice_agent::Agent;
use coppice_protocol::{
    Branch, BranchId, BranchState, Delivery, Error, NodeDeed, Phase, Result, SessionId, Side, Source,
};
use coppice_store::Mail;

use super::{
    act::{self, Plan},
    git::{commit_of, git, git_as_person, is_ancestor, records},
    journal::Journal,
    source, status, trees,
    worktree::Worktree,
};

/// The receiving side's last commit, and the other's.
pub async fn tips(branch: &Branch, into: Side) -> Result<(String, String)> {
    let (own, parent) = (status::tip(branch, Side::Branch).await?, status::tip(branch, Side::Parent).await?);
    let (own, parent) =
        own.zip(parent).ok_or_else(|| Error::not_found("One of the two git branches has no commit."))?;
    Ok(if into == Side::Branch { (own, parent) } else { (parent, own) })
}

/// The tree that the merge would give, and the paths that would conflict.
pub async fn predict(receiver: &Worktree, incoming: &str) -> Result<(String, Vec<String>)> {
    let arguments = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "HEAD", incoming];
    let ran = git(&receiver.top, &arguments).run().await?;
    let mut said = records(&ran.out);
    match said.next() {
        Some(tree) if matches!(ran.code, Some(0 | 1)) => Ok((tree, said.collect())),
        _ => Err(ran.error()),
    }
}

pub async fn merge(journal: &mut Journal, plan: &mut Plan, branch: &mut Branch, into: Side) -> Result<()> {
    let worktree = status::worktree(branch, into).await?;
    if journal.phase() == Phase::Write {
        source::wait_for_index(&worktree).await?;
        resume(journal, plan, branch, into, &worktree).await?;
    } else {
        (plan.before, plan.incoming) = tips(branch, into).await?;
        plan.check_token(&format!("{}.{}", plan.before, plan.incoming))?;
        act::checkpoint(journal, plan, branch).await?;
        journal.enter(Phase::Write, plan).await?;
        run_merge(journal, plan, branch, into, &worktree).await?;
    }
    if worktree.is_merging() {
        branch.state = BranchState::Conflicted;
        journal.operation().conflicts = worktree.status().await?.unmerged;
    }
    let label = format!("after {} of {}", journal.operation().kind.name(), branch.name);
    let cause = if into == Side::Parent { NodeDeed::Merge } else { NodeDeed::Sync }(branch.name.clone());
    let (agent, receiver) = (&journal.agent, branch.side(into));
    // The next look at the folder logs the merge's changes if this one fails.
    let _ = async {
        agent.workspace(&receiver.workspace).await?.log_as(cause).await?;
        agent.snapshot(&receiver.workspace, Some(&receiver.session), &label).await
    }
    .await;
    Ok(())
}

async fn run_merge(
    journal: &mut Journal,
    plan: &Plan,
    branch: &Branch,
    into: Side,
    worktree: &Worktree,
) -> Result<()> {
    let message = match into {
        Side::Parent => format!("Merge branch \"{}\"", branch.name),
        Side::Branch => format!("Sync \"{}\" with its parent", branch.name),
    };
    let arguments = [
        "merge",
        "--no-edit",
        "--no-overwrite-ignore",
        "--commit",
        "--no-squash",
        "-m",
        &message,
        &plan.incoming,
    ];
    journal.midway = true;
    let ran = git_as_person(&worktree.top, &arguments).await.run().await?;
    if ran.code == Some(0) || !worktree.status().await?.unmerged.is_empty() {
        return Ok(());
    }
    if worktree.is_merging() {
        // A hook refused the commit.
        git(&worktree.top, &["merge", "--abort"]).bytes().await?;
    }
    journal.midway = ran.code.is_none() || !worktree.status().await?.changed.is_empty();
    Err(ran.error())
}

/// Git may have been ended anywhere: before it wrote, among the files, or around its commit.
async fn resume(
    journal: &mut Journal,
    plan: &Plan,
    branch: &Branch,
    into: Side,
    worktree: &Worktree,
) -> Result<()> {
    let top = &worktree.top;
    if is_ancestor(top, &plan.incoming, "HEAD").await? {
        if commit_of(top, "MERGE_HEAD").await?.as_ref() == Some(&plan.incoming) {
            git(top, &["merge", "--quit"]).bytes().await?;
        }
        return Ok(());
    }
    let status = worktree.status().await?;
    if worktree.is_merging() && !status.unmerged.is_empty() {
        return Ok(());
    }
    let moved = commit_of(top, "HEAD").await?.as_ref() != Some(&plan.before);
    let stray =
        if moved || status.changed.is_empty() { None } else { stray_edit(plan, branch, worktree).await? };
    if moved || stray.is_some() || worktree.git_branch != branch.side(into).git_branch {
        journal.midway = false;
        let what = stray.unwrap_or_else(|| "Its HEAD".into());
        return Err(Error::invalid(format!(
            "{what} has changed since the merge into {} was cut short.",
            top.display()
        ))
        .with_hint("Nothing was touched. See `git status` there, then merge again."));
    }
    if !status.changed.is_empty() || worktree.is_merging() {
        // Only the merge's own writing is lost, and it is about to be done again.
        git(top, &["add", "--all"]).bytes().await?;
        git(top, &["reset", "--hard", "--quiet"]).bytes().await?;
    }
    run_merge(journal, plan, branch, into, worktree).await
}

/// A file that is neither as it was before the merge nor as the merge leaves it.
async fn stray_edit(plan: &Plan, branch: &Branch, worktree: &Worktree) -> Result<Option<String>> {
    let (present, (merged, _)) = (worktree.present_tree().await?, predict(worktree, &plan.incoming).await?);
    let paths = async |from: &str, to: &str| -> Result<HashSet<String>> {
        Ok(trees::differences(&branch.repository, from, to).await?.into_iter().map(|it| it.path).collect())
    };
    let (written, unlike) = (paths(&plan.before, &merged).await?, paths(&merged, &present).await?);
    let changed = trees::differences(&branch.repository, &plan.before, &present).await?;
    // Git deletes a file before it writes it anew.
    let is_stray = |it: &trees::Difference| {
        unlike.contains(&it.path) && !(it.after.is_none() && written.contains(&it.path))
    };
    Ok(changed.into_iter().find(is_stray).map(|it| it.path))
}

async fn merging_side(branch: &Branch) -> Result<Option<(Side, Worktree)>> {
    for side in [Side::Branch, Side::Parent] {
        if let Ok(worktree) = status::identified(branch, side).await?
            && status::is_own_merge(branch, side).await?
        {
            return Ok(Some((side, worktree)));
        }
    }
    Ok(None)
}

pub async fn abort(journal: &mut Journal, plan: &Plan, branch: &mut Branch) -> Result<()> {
    if let Some((side, worktree)) = merging_side(branch).await? {
        journal.midway = false;
        act::checkpoint(journal, plan, branch).await?;
        journal.enter(Phase::Write, plan).await?;
        git(&worktree.top, &["merge", "--abort"]).bytes().await?;
        journal.agent.signal(coppice_agent::Signal::Files(branch.side(side).workspace.clone()));
    }
    branch.state = BranchState::Ready;
    Ok(())
}

pub async fn ask_to_resolve(agent: &Arc<Agent>, key: &BranchId) -> Result<SessionId> {
    let branch = status::find(agent, key).await?;
    let (side, worktree) =
        merging_side(&branch).await?.ok_or_else(|| Error::invalid("There is no unfinished merge."))?;
    let files = worktree.status().await?.unmerged.into_iter();
    let files: String = files.map(|path| format!("\n- {}", worktree.top.join(path).display())).collect();
    let text = format!(
        "A git merge between the branch \"{}\" and its parent stopped on conflicts in:{files}\n\n\
         Edit each file so that it keeps what both sides meant, and remove the conflict markers. \
         Do not commit or abort: I will look at the result and commit it.",
        branch.name
    );
    let source = Source {
        plugin: "branches".into(),
        label: branch.name.clone(),
        session: None,
        data: Default::default(),
    };
    let session = branch.side(side).session.clone();
    agent.send(&session, Mail { source: Some(source), ..Mail::new(text, Delivery::Queue) }).await?;
    Ok(session)
}

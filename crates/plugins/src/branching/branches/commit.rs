//! Committing all that is uncommitted on one side, which a merge needs first.

use coppice_protocol::{Branch, BranchState, Error, Phase, Result, Side};

use super::{
    act::Plan,
    git::{commit_of, git, git_as_person},
    journal::Journal,
    source, status,
};

pub async fn commit(
    journal: &mut Journal,
    plan: &mut Plan,
    branch: &mut Branch,
    side: Side,
    message: &str,
) -> Result<()> {
    let worktree = status::worktree(branch, side).await?;
    let (top, concludes) = (&worktree.top, worktree.is_merging());
    source::wait_for_index(&worktree).await?;
    let head = commit_of(top, "HEAD").await?.unwrap_or_default();
    if journal.phase() == Phase::Plan {
        if !concludes && worktree.status().await?.changed.is_empty() {
            return Err(Error::invalid("There is nothing to commit."));
        }
        plan.check_token(&worktree.present_tree().await?)?;
        plan.before.clone_from(&head);
        journal.enter(Phase::Write, plan).await?;
    }
    if head == plan.before {
        // On a copy of the index, so that a hook's refusal leaves what was staged as it was.
        journal.midway = false;
        let spare = worktree.spare_index()?;
        git(top, &["add", "--all"]).index(&spare.file).bytes().await?;
        let message = if message.trim().is_empty() { &branch.name } else { message };
        git_as_person(top, &["commit", "--quiet", "--file=-"])
            .await
            .index(&spare.file)
            .input(message)
            .bytes()
            .await?;
    }
    journal.midway = true;
    git(top, &["reset", "--quiet"]).bytes().await?;
    if branch.state == BranchState::Conflicted && (concludes || head != plan.before) {
        branch.state = BranchState::Ready;
    }
    Ok(())
}

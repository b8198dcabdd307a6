//! Apply: the branch's changes, committed or not, merged three ways into the parent's folder.
//!
//! The checkpoint engine does the writing, so it is all or nothing and can be undone. No branch,
//! index or HEAD of git's is touched.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use coppice_agent::{Agent, Signal, blocking};
use coppice_protocol::{
    Branch, Error, FileAction, FileChoices, NodeDeed, Phase, RestoredFile, Result, Side, SkipReason,
};
use coppice_workspace::Goal;

use super::{
    act::{self, Plan},
    ancestry::{self, Ancestry},
    byproducts,
    git::commit_of,
    incoming::{self, is_within},
    journal::Journal,
    places::Kept,
    status,
    trees::{self, Difference, differences},
    worktree::{Status, entry, point, record},
};

const LISTED_UNTRACKED: usize = 100;
const COMPARED_BYTES: u64 = 1 << 20;

pub struct Prepared {
    pub plan: coppice_workspace::Plan,
    /// What no apply takes. Those with no reason are not the branch's work as git sees it.
    pub left_out: Vec<RestoredFile>,
    /// The branch's work.
    tree: String,
    ancestry: Ancestry,
    /// From the likeliest ancestor to `tree`.
    changed: Vec<Difference>,
}

pub async fn prepare(agent: &Agent, branch: &Branch, force: bool) -> Result<Prepared> {
    let worktree = status::worktree(branch, Side::Branch).await?;
    let (present, status, ancestry) =
        tokio::try_join!(worktree.present_tree(), worktree.status(), ancestry::of(branch))?;
    let (tree, byproducts) = byproducts::set_aside(agent, branch, &present).await?;
    let changed = differences(&branch.repository, &ancestry.candidates[0], &tree).await?;
    let files = incoming::gather(agent, branch, &ancestry, &tree, &present).await?;

    let skip = |path, reason| RestoredFile { path, action: FileAction::Skip, reason, change: None };
    let beyond = changed.iter().filter(|it| !is_within(branch, it));
    let mut left_out: Vec<_> = beyond.map(|it| skip(it.path.clone(), Some(SkipReason::NotCovered))).collect();
    let own = branch.clone();
    let mut unseen = blocking(move || Ok(untracked(&own, status))).await?;
    unseen.retain(|path| left_out.iter().all(|listed| listed.path != path.trim_end_matches('/')));
    left_out.extend(unseen.into_iter().chain(byproducts).map(|path| skip(path, None)));

    let goal =
        Goal::Merge { label: NodeDeed::Apply(branch.name.clone()).to_string(), files: Arc::new(files) };
    let workspace = agent.workspace(&branch.parent.workspace).await?;
    let plan = workspace.plan(&goal, &FileChoices { force, ..FileChoices::default() }).await?;
    Ok(Prepared { plan, left_out, tree, ancestry, changed })
}

/// The ignored paths and nested repositories that the parent lacks, or has otherwise.
fn untracked(branch: &Branch, status: Status) -> Vec<String> {
    let (own, parent) = (Path::new(&branch.own.worktree), Path::new(&branch.parent.worktree));
    let differs = |path: &String| {
        let path = path.trim_end_matches('/');
        match (entry(own, path), entry(parent, path)) {
            (Some(ours), Some(theirs)) if ours.is_file() => {
                ours.len() != theirs.len()
                    || ours.len() <= COMPARED_BYTES
                        && incoming::read(own, path).ok() != incoming::read(parent, path).ok()
            }
            (_, theirs) => theirs.is_none(),
        }
    };
    let nested = status.changed.into_iter().filter(|path| path.ends_with('/'));
    nested.chain(status.ignored).filter(differs).take(LISTED_UNTRACKED).collect()
}

impl Prepared {
    /// A commit of what the parent will have received. Its second parent is the one before it.
    async fn received(&self, branch: &Branch) -> Result<String> {
        let (repository, name) = (&branch.repository, Kept::Applied.of(branch));
        let skipped: BTreeSet<_> =
            conflicts(&self.plan.files).iter().map(|path| format!("{}{path}", branch.prefix)).collect();
        let stays: Vec<_> =
            self.changed.iter().filter(|it| skipped.contains(&it.path) || !is_within(branch, it)).collect();
        let tree = trees::without(repository, &self.tree, &stays).await?;
        let earlier = commit_of(repository, &name).await?;
        let mut parents = vec![self.ancestry.anchor.as_str()];
        parents.extend(earlier.as_deref());
        record(Path::new(repository), &name, &tree, &parents).await
    }
}

pub fn conflicts(files: &[RestoredFile]) -> Vec<String> {
    files.iter().filter(|file| file.reason.is_some()).map(|file| file.path.clone()).collect()
}

fn report(journal: &mut Journal, branch: &Branch, files: Vec<RestoredFile>) {
    journal.agent.signal(Signal::Files(branch.parent.workspace.clone()));
    let operation = journal.operation();
    operation.conflicts = conflicts(&files);
    operation.files = files.into_iter().map(|file| RestoredFile { change: None, ..file }).collect();
}

pub async fn apply(journal: &mut Journal, plan: &mut Plan, branch: &mut Branch, force: bool) -> Result<()> {
    let agent = journal.agent.clone();
    let workspace = agent.workspace(&branch.parent.workspace).await?;
    if journal.phase() != Phase::Write || !workspace.landed(&plan.restore).await? {
        journal.midway = false;
        act::checkpoint(journal, plan, branch).await?;
        let prepared = prepare(&agent, branch, force).await?;
        plan.check_token(&prepared.plan.token)?;
        let mut files = [prepared.plan.files.clone(), prepared.left_out.clone()].concat();
        if plan.whole && !conflicts(&prepared.plan.files).is_empty() {
            files.retain(|file| file.reason.is_some());
        }
        let writes = files.iter().any(|file| file.action != FileAction::Skip);
        // In the journal too, for the report of a recovery.
        report(journal, branch, files);
        if !writes {
            return Ok(());
        }
        plan.incoming = prepared.received(branch).await?;
        journal.enter(Phase::Write, plan).await?;
        let files = workspace.apply(&plan.restore, prepared.plan, Some(&branch.parent.session)).await?;
        report(journal, branch, [files, prepared.left_out].concat());
    }
    journal.midway = true;
    point(Path::new(&branch.repository), &Kept::Applied.of(branch), Some(&plan.incoming)).await?;
    for rival in agent.store.branches().await? {
        if rival.applied.is_some() && rival.is_rival_of(branch) {
            journal.effects.branches.push(Branch { applied: None, ..rival });
        }
    }
    branch.applied = Some(plan.restore.clone());
    Ok(())
}

pub async fn plan_undo(agent: &Agent, branch: &Branch) -> Result<coppice_workspace::Plan> {
    let applied = branch.applied.clone().ok_or_else(|| Error::invalid("The branch has no apply to undo."))?;
    agent
        .workspace(&branch.parent.workspace)
        .await?
        .plan(&Goal::Reverse(applied), &FileChoices::default())
        .await
}

pub async fn undo(journal: &mut Journal, plan: &mut Plan, branch: &mut Branch) -> Result<()> {
    let workspace = journal.agent.workspace(&branch.parent.workspace).await?;
    let applied = Kept::Applied.of(branch);
    journal.midway = false;
    if !workspace.landed(&plan.restore).await? {
        let files = plan_undo(&journal.agent, branch).await?;
        plan.check_token(&files.token)?;
        plan.before = commit_of(&branch.repository, &format!("{applied}^2")).await?.unwrap_or_default();
        journal.enter(Phase::Write, plan).await?;
        let files = workspace.apply(&plan.restore, files, Some(&branch.parent.session)).await?;
        report(journal, branch, files);
    }
    journal.midway = true;
    let earlier = Some(plan.before.as_str()).filter(|commit| !commit.is_empty());
    point(Path::new(&branch.repository), &applied, earlier).await?;
    branch.applied = None;
    Ok(())
}

//! Apply: the branch's changes, committed or not, merged three ways into the parent's folder.
//!
//! The checkpoint engine does the writing, so it is all or nothing and can be undone. No branch,
//! index or HEAD of git's is touched.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_agent::{Agent, Signal, blocking};
use coppice_protocol::{
    Branch, Error, ErrorCode, FileAction, FileChoices, Phase, RestoredFile, Result, Side, SkipReason,
};
use coppice_workspace::{Blob, Goal, Incoming, disk_path};

use super::{
    act::{self, Plan},
    disk,
    git::{commit_of, git, is_ancestor, nul_separated},
    journal::Journal,
    places::Kept,
    status,
    trees::{Difference, differences},
    worktree::{SUBMODULE, SpareIndex, entry, keep},
};

const MAX_BYTES: u64 = 1 << 30;

pub struct Prepared {
    pub plan: coppice_workspace::Plan,
    /// The branch's files.
    tree: String,
    /// Submodules, and paths beside a workspace that is only part of the repository.
    pub beyond: Vec<RestoredFile>,
}

/// The files that the branch began with. Those that were carried are no change of its own.
pub async fn start(branch: &Branch) -> Result<String> {
    Ok(commit_of(&branch.repository, &Kept::Start.of(branch)).await?.unwrap_or_else(|| branch.base.clone()))
}

/// The last state that the two sides shared.
async fn common(branch: &Branch) -> Result<String> {
    let repository = &branch.repository;
    if let (Some(own), Some(parent)) =
        (status::tip(branch, Side::Branch).await?, status::tip(branch, Side::Parent).await?)
        && let Some(merged) = git(repository, &["merge-base", &own, &parent]).answer().await?
        && !is_ancestor(repository, &merged, &branch.base).await?
    {
        return Ok(merged);
    }
    start(branch).await
}

pub async fn prepare(agent: &Agent, branch: &Branch, force: bool) -> Result<Prepared> {
    let tree = status::worktree(branch, Side::Branch).await?.present_tree().await?;
    let mut changed = differences(&branch.repository, &common(branch).await?, &tree).await?;
    let is_within = |it: &Difference| {
        it.path.starts_with(&branch.prefix)
            && it.before.iter().chain(&it.after).all(|entry| entry.mode != SUBMODULE)
    };
    let beyond = changed.extract_if(.., |it| !is_within(it)).map(|it| RestoredFile {
        path: it.path,
        action: FileAction::Skip,
        reason: Some(SkipReason::NotCovered),
        change: None,
    });
    let beyond = beyond.collect();
    let mut since_applied = match commit_of(&branch.repository, &Kept::Applied.of(branch)).await? {
        Some(applied) => differences(&branch.repository, &applied, &tree).await?,
        None => Vec::new(),
    };
    since_applied.retain(is_within);
    let (base, applied) = (Earlier::of(branch, changed).await?, Earlier::of(branch, since_applied).await?);
    let own = branch.clone();
    let files = blocking(move || incoming(&own, &base, &applied)).await?;
    let goal = Goal::Merge { label: format!("Apply {}", branch.name), files: Arc::new(files) };
    let workspace = agent.workspace(&branch.parent.workspace).await?;
    Ok(Prepared {
        plan: workspace.plan(&goal, &FileChoices { force, ..FileChoices::default() }).await?,
        tree,
        beyond,
    })
}

/// Earlier versions of some files, checked out by git so that line endings and filters are as on the disk.
struct Earlier {
    paths: Vec<String>,
    folder: PathBuf,
    _spare: SpareIndex,
}

impl Earlier {
    async fn of(branch: &Branch, differences: Vec<Difference>) -> Result<Self> {
        let (spare, top) = (SpareIndex::empty()?, &branch.own.worktree);
        let folder = spare.folder.path().join("files");
        let lines = differences
            .iter()
            .filter_map(|it| it.before.as_ref().map(|old| format!("{} {}\t{}", old.mode, old.id, it.path)));
        let lines = nul_separated(lines);
        if !lines.is_empty() {
            git(top, &["update-index", "-z", "--index-info"]).index(&spare.file).input(lines).bytes().await?;
            let prefix = format!("--prefix={}/", folder.display());
            git(top, &["checkout-index", "--all", &prefix]).index(&spare.file).bytes().await?;
        }
        Ok(Self { paths: differences.into_iter().map(|it| it.path).collect(), folder, _spare: spare })
    }
}

fn incoming(branch: &Branch, base: &Earlier, applied: &Earlier) -> Result<Vec<Incoming>> {
    let (own, parent) = (Path::new(&branch.own.worktree), Path::new(&branch.parent.worktree));
    let sizes = base.paths.iter().flat_map(|path| [entry(own, path), entry(&base.folder, path)]);
    if sizes.flatten().map(|meta| meta.len()).sum::<u64>() > MAX_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, "The branch's changed files hold more than 1 GiB.")
            .with_hint("Commit them, and merge instead."));
    }
    let mut bases = BTreeMap::new();
    for path in &base.paths {
        bases.insert(path, read(&base.folder, path)?);
    }
    // What an earlier apply wrote is no edit of the parent's.
    for path in &applied.paths {
        let then = read(&applied.folder, path)?;
        if bytes(&then) == bytes(&read(parent, path)?) {
            bases.insert(path, then);
        }
    }
    let one = |(path, base): (&String, _)| {
        Ok(Incoming { path: path[branch.prefix.len()..].into(), base, theirs: read(own, path)? })
    };
    bases.into_iter().map(one).collect()
}

fn bytes(blob: &Option<Blob>) -> Option<&[u8]> {
    blob.as_ref().map(|(Blob::File { bytes, .. } | Blob::Link { target: bytes })| &bytes[..])
}

fn read(top: &Path, path: &str) -> Result<Option<Blob>> {
    let file = disk_path(top, path);
    let blob = match entry(top, path) {
        Some(meta) if meta.is_file() => {
            fs::read(&file).map(|bytes| Blob::File { bytes, mode: disk::mode(&meta) })
        }
        Some(meta) if meta.is_symlink() => {
            file.read_link().map(|target| Blob::Link { target: target.into_os_string().into_encoded_bytes() })
        }
        _ => return Ok(None),
    };
    blob.map(Some).map_err(|cause| Error::io("read", &file, cause))
}

pub fn skipped(files: &[RestoredFile]) -> Vec<String> {
    files.iter().filter(|file| file.action == FileAction::Skip).map(|file| file.path.clone()).collect()
}

fn report(journal: &mut Journal, branch: &Branch, files: Vec<RestoredFile>) {
    journal.agent.signal(Signal::Files(branch.parent.workspace.clone()));
    let operation = journal.operation();
    operation.conflicts = skipped(&files);
    operation.files = files.into_iter().map(|file| RestoredFile { change: None, ..file }).collect();
}

pub async fn apply(journal: &mut Journal, plan: &mut Plan, branch: &mut Branch, force: bool) -> Result<()> {
    let agent = journal.agent.clone();
    let workspace = agent.workspace(&branch.parent.workspace).await?;
    if journal.phase() != Phase::Write || !workspace.landed(&plan.restore).await? {
        journal.midway = false;
        act::checkpoint(journal, plan, branch).await?;
        let Prepared { plan: files, tree, beyond } = prepare(&agent, branch, force).await?;
        plan.check_token(&files.token)?;
        let writes = files.files.iter().any(|file| file.action != FileAction::Skip);
        plan.incoming = tree;
        // In the journal too, for the report of a recovery.
        report(journal, branch, [files.files.clone(), beyond.clone()].concat());
        if !writes {
            return Ok(());
        }
        journal.enter(Phase::Write, plan).await?;
        let files = workspace.apply(&plan.restore, files, Some(&branch.parent.session)).await?;
        report(journal, branch, [files, beyond].concat());
    }
    journal.midway = true;
    keep(Path::new(&branch.repository), &Kept::Applied.of(branch), &plan.incoming, &[&branch.base]).await?;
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

pub async fn undo(journal: &mut Journal, plan: &Plan, branch: &mut Branch) -> Result<()> {
    let workspace = journal.agent.workspace(&branch.parent.workspace).await?;
    journal.midway = false;
    if !workspace.landed(&plan.restore).await? {
        let files = plan_undo(&journal.agent, branch).await?;
        plan.check_token(&files.token)?;
        journal.enter(Phase::Write, plan).await?;
        let files = workspace.apply(&plan.restore, files, Some(&branch.parent.session)).await?;
        report(journal, branch, files);
    }
    branch.applied = None;
    Ok(())
}

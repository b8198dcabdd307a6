//! The two ends of each change that an apply brings: the version to merge from, and the branch's.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use coppice_agent::{Agent, blocking};
use coppice_protocol::{Branch, Error, ErrorCode, Result, Version};
use coppice_workspace::{Blob, Incoming, Selection, Workspace, disk_path};

use super::{
    ancestry::{self, Ancestry},
    disk,
    git::{git, nul_separated},
    trees::{Difference, differences},
    worktree::{SUBMODULE, SpareIndex, entry},
};

const MAX_BYTES: u64 = 1 << 30;

/// Not a submodule, nor a path beside a workspace that is only part of the repository.
pub fn is_within(branch: &Branch, it: &Difference) -> bool {
    it.path.starts_with(&branch.prefix)
        && it.before.iter().chain(&it.after).all(|entry| entry.mode != SUBMODULE)
}

/// `tree` is the branch's work, and `present` what its folder holds.
pub async fn gather(
    agent: &Agent,
    branch: &Branch,
    ancestry: &Ancestry,
    tree: &str,
    present: &str,
) -> Result<Vec<Incoming>> {
    let mut candidates = Vec::new();
    for candidate in &ancestry.candidates {
        candidates.push(Earlier::of(branch, candidate, tree).await?);
    }
    let (unchecked, attempt) = (Earlier::of(branch, tree, present).await?, attempt(agent, branch).await?);
    let mut changed = BTreeSet::new();
    if !attempt.is_empty() {
        let own = differences(&branch.repository, &ancestry::start(branch).await?, tree).await?;
        changed.extend(own.into_iter().map(|it| it.path));
    }
    let (branch, attempt_rank) = (branch.clone(), usize::from(ancestry.is_applied));
    blocking(move || {
        let (own, parent) = (Path::new(&branch.own.worktree), Path::new(&branch.parent.worktree));
        let paths: BTreeSet<_> = candidates.iter().flat_map(|it| &it.paths).chain(attempt.keys()).collect();
        let sizes = paths.iter().flat_map(|path| [entry(own, path), entry(&candidates[0].folder, path)]);
        if sizes.flatten().map(|meta| meta.len()).sum::<u64>() > MAX_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "The branch's changed files hold more than 1 GiB.")
                .with_hint("Commit them, and merge instead."));
        }
        let mut files = Vec::new();
        for path in paths {
            let theirs = match attempt.get(path) {
                // The worktree may never have had it, as with an ignored file.
                Some((before, _)) if !changed.contains(path) => before.clone(),
                _ if unchecked.paths.contains(path) => read(&unchecked.folder, path)?,
                _ => read(own, path)?,
            };
            let version = |it: &Earlier| {
                if it.paths.contains(path) { read(&it.folder, path) } else { Ok(theirs.clone()) }
            };
            let mut versions = candidates.iter().map(version).collect::<Result<Vec<_>>>()?;
            if let Some((_, after)) = attempt.get(path) {
                versions.insert(attempt_rank, after.clone());
            }
            let base = match versions.len() {
                1 => versions.remove(0),
                _ => ancestry::choose(versions, &read(parent, path)?),
            };
            if base != theirs {
                files.push(Incoming { path: path[branch.prefix.len()..].into(), base, theirs });
            }
        }
        Ok(files)
    })
    .await
}

/// Each path before and after the turn that the branch's race runs again, as far as that still stands.
async fn attempt(agent: &Agent, branch: &Branch) -> Result<BTreeMap<String, (Option<Blob>, Option<Blob>)>> {
    let mut files = BTreeMap::new();
    let Some(race) = &branch.race else { return Ok(files) };
    let messages = agent.store.race(race).await?.replaces;
    let workspace = agent.workspace(&branch.parent.workspace).await?;
    for file in workspace.changes(Selection::Applied(messages), 0, u32::MAX).await?.files {
        if Path::new(&file.path).is_absolute()
            || [&file.before, &file.after].contains(&&Some(Version::Unknown))
        {
            continue;
        }
        let (mut before, after) =
            (saved(&workspace, file.before).await?, saved(&workspace, file.after).await?);
        if let Some(from) = file.from {
            files.insert(format!("{}{from}", branch.prefix), (before.take(), None));
        }
        files.insert(format!("{}{}", branch.prefix, file.path), (before, after));
    }
    Ok(files)
}

async fn saved(workspace: &Workspace, version: Option<Version>) -> Result<Option<Blob>> {
    Ok(match version {
        Some(Version::File { content, mode }) => Some(Blob::File {
            bytes: workspace.content(&content).await?,
            mode: if mode & 0o100 == 0 { 0o644 } else { 0o755 },
        }),
        Some(Version::Link { content }) => Some(Blob::Link { target: workspace.content(&content).await? }),
        _ => None,
    })
}

/// A tree's files where another differs, checked out by git so that line endings and filters are as on the disk.
struct Earlier {
    paths: BTreeSet<String>,
    folder: PathBuf,
    _spare: SpareIndex,
}

impl Earlier {
    async fn of(branch: &Branch, tree: &str, later: &str) -> Result<Self> {
        let mut differences = differences(&branch.repository, tree, later).await?;
        differences.retain(|it| is_within(branch, it));
        let (spare, top) = (SpareIndex::empty()?, &branch.own.worktree);
        let folder = spare.folder.path().join("files");
        let lines =
            nul_separated(differences.iter().filter(|it| it.before.is_some()).map(Difference::undoing));
        if !lines.is_empty() {
            git(top, &["update-index", "-z", "--index-info"]).index(&spare.file).input(lines).bytes().await?;
            let prefix = format!("--prefix={}/", folder.display());
            git(top, &["checkout-index", "--all", &prefix]).index(&spare.file).bytes().await?;
        }
        Ok(Self { paths: differences.into_iter().map(|it| it.path).collect(), folder, _spare: spare })
    }
}

pub fn read(top: &Path, path: &str) -> Result<Option<Blob>> {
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

//! Taking uncommitted files into a new worktree, byte for byte.
//!
//! They are first copied aside, then renamed into place. A copy that is gone has landed, so a
//! recovery never writes one twice.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use coppice_agent::{Agent, blocking};
use coppice_protocol::{
    Branch, CheckpointId, Error, ErrorCode, FileStatus, LeftBehind, LeftReason, Result, Version,
};
use coppice_workspace::{Selection, disk_path};
use serde::{Deserialize, Serialize};

use super::{
    disk,
    git::{commit_of, git, nul_separated, records},
    places,
    worktree::{Status, Worktree, entry},
};

const MAX_FILES: usize = 200_000;
const MAX_BYTES: u64 = 8 << 30;
const LISTED_LEFT: usize = 100;

/// Which of the source's files to take, beyond the base commit.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wanted {
    pub uncommitted: bool,
    /// As they were at this checkpoint.
    pub then: Option<CheckpointId>,
    pub ignored: bool,
}

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Cargo {
    /// The copy of each is named by its position here.
    files: Vec<String>,
    deleted: Vec<String>,
    staged: Vec<String>,
    pub left: Vec<LeftBehind>,
}

enum Origin {
    Disk,
    Checkpoint(Option<Version>),
}

pub async fn capture(agent: &Agent, source: &Worktree, branch: &Branch, wanted: &Wanted) -> Result<Cargo> {
    let (head, status) = (commit_of(&source.top, "HEAD").await?, source.status().await?);
    if wanted.uncommitted && wanted.then.is_none() && head.as_ref() != Some(&branch.base) {
        return Err(changed_meanwhile());
    }
    let mut cargo = Cargo::default();
    let mut origins = BTreeMap::new();
    if wanted.uncommitted {
        origins.extend(status.changed.iter().map(|path| (path.clone(), Origin::Disk)));
    }
    match &wanted.then {
        Some(checkpoint) => origins.extend(since(agent, source, branch, checkpoint).await?),
        None if wanted.uncommitted => cargo.staged.clone_from(&status.staged),
        None => {}
    }
    for path in &status.ignored {
        if wanted.ignored && !path.ends_with('/') {
            origins.entry(path.clone()).or_insert(Origin::Disk);
        } else {
            origins.retain(|other, _| other != path && !(path.ends_with('/') && other.starts_with(path)));
            cargo.leave(path, LeftReason::Ignored);
        }
    }
    if origins.is_empty() {
        return Ok(cargo);
    }
    let folder = places::carried(branch);
    disk::remove(&folder).await?;
    coppice_db::create_private_dir(&folder)?;
    let from_disk = cargo.sort(agent, source, branch, &status, origins).await?;
    blocking(move || copy(&from_disk)).await?;
    if source.status().await?.changed != status.changed || commit_of(&source.top, "HEAD").await? != head {
        return Err(changed_meanwhile());
    }
    Ok(cargo)
}

/// The paths in which the base commit may differ from the files at `checkpoint`, uncommitted ones aside.
async fn since(
    agent: &Agent,
    source: &Worktree,
    branch: &Branch,
    checkpoint: &CheckpointId,
) -> Result<Vec<(String, Origin)>> {
    let committed =
        git(&source.top, &["diff-tree", "-r", "-z", "--name-only", &branch.base, "HEAD"]).bytes().await?;
    let mut origins: Vec<_> = records(&committed).map(|path| (path, Origin::Disk)).collect();
    let workspace = agent.workspace(&branch.parent.workspace).await?;
    let changes =
        workspace.changes(Selection::Between { from: checkpoint.clone(), to: None }, 0, u32::MAX).await?;
    for file in changes.files.into_iter().filter(|file| Path::new(&file.path).is_relative()) {
        if file.status == FileStatus::Renamed {
            origins.push((format!("{}{}", branch.prefix, file.path), Origin::Checkpoint(None)));
        }
        origins.push((
            format!("{}{}", branch.prefix, file.from.unwrap_or(file.path)),
            Origin::Checkpoint(file.before),
        ));
    }
    Ok(origins)
}

/// From the first of each pair to the second.
fn copy(pairs: &[(PathBuf, PathBuf)]) -> Result<()> {
    let stamp = |path: &Path| path.symlink_metadata().ok().map(|meta| (meta.len(), meta.modified().ok()));
    let stamps = || pairs.iter().map(|(from, _)| stamp(from)).collect::<Vec<_>>();
    let before = stamps();
    if pairs.len() > MAX_FILES || before.iter().flatten().map(|(size, _)| size).sum::<u64>() > MAX_BYTES {
        return Err(Error::new(
            ErrorCode::TooLarge,
            "There are over 200,000 uncommitted files, or 8 GiB of them.",
        )
        .with_hint("Add build output to .gitignore, or branch without the uncommitted files."));
    }
    for (from, to) in pairs {
        fs::copy(from, to).map_err(|cause| Error::io("copy", from, cause))?;
    }
    if stamps() == before { Ok(()) } else { Err(changed_meanwhile()) }
}

fn changed_meanwhile() -> Error {
    Error::new(
        ErrorCode::StalePreview,
        "The source's files or its HEAD changed while the branch was being made.",
    )
    .with_hint("Try again.")
}

impl Cargo {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.deleted.is_empty() && self.staged.is_empty()
    }

    fn leave(&mut self, path: &str, reason: LeftReason) {
        if self.left.len() < LISTED_LEFT {
            self.left.push(LeftBehind { path: path.into(), reason });
        }
    }

    /// Gives the file its place in the list, and answers with the place for its copy.
    fn take(&mut self, branch: &Branch, path: String) -> PathBuf {
        self.files.push(path);
        places::carried(branch).join((self.files.len() - 1).to_string())
    }

    /// Writes what comes from checkpoints, and answers with what is still to be copied from the disk.
    async fn sort(
        &mut self,
        agent: &Agent,
        source: &Worktree,
        branch: &Branch,
        status: &Status,
        origins: BTreeMap<String, Origin>,
    ) -> Result<Vec<(PathBuf, PathBuf)>> {
        let mut from_disk = Vec::new();
        for (path, origin) in origins {
            match origin {
                _ if path.ends_with('/') || status.submodules.contains(&path) => {
                    self.leave(&path, LeftReason::Repository)
                }
                Origin::Disk => match entry(&source.top, &path) {
                    Some(meta) if meta.is_symlink() => self.leave(&path, LeftReason::Link),
                    Some(meta) if meta.is_file() => {
                        from_disk.push((disk_path(&source.top, &path), self.take(branch, path)))
                    }
                    _ => self.deleted.push(path),
                },
                Origin::Checkpoint(Some(Version::File { content, mode })) => {
                    let bytes = agent.workspace(&branch.parent.workspace).await?.content(&content).await?;
                    disk::write(&self.take(branch, path), &bytes, mode)?;
                }
                Origin::Checkpoint(Some(Version::Link { .. })) => self.leave(&path, LeftReason::Link),
                Origin::Checkpoint(Some(Version::Unknown)) => self.leave(&path, LeftReason::NotCovered),
                Origin::Checkpoint(Some(Version::Folder { .. }) | None) => self.deleted.push(path),
            }
        }
        Ok(from_disk)
    }

    /// Refuses if someone has edited, in the new worktree, a path that is still to be written.
    pub async fn check_untouched(&self, branch: &Branch, worktree: &Worktree) -> Result<()> {
        let (changed, folder) = (worktree.status().await?.changed, places::carried(branch));
        let waiting =
            self.files.iter().enumerate().filter(|(index, _)| folder.join(index.to_string()).exists());
        let edited = waiting.map(|(_, path)| path).chain(&self.deleted).find(|path| {
            changed.binary_search(path).is_ok()
                && entry(&worktree.top, path).is_some_and(|meta| !meta.is_dir())
        });
        edited.map_or(Ok(()), |path| {
            Err(Error::invalid(format!(
                "{path} was edited in {} before the carried files arrived.",
                branch.own.worktree
            ))
            .with_hint("Move that file away, then continue the recovery."))
        })
    }

    pub async fn unload(&self, branch: &Branch) -> Result<()> {
        let (cargo, folder, top) =
            (self.clone(), places::carried(branch), PathBuf::from(&branch.own.worktree));
        blocking(move || {
            for path in
                cargo.deleted.iter().filter(|path| entry(&top, path).is_some_and(|meta| !meta.is_dir()))
            {
                let file = disk_path(&top, path);
                fs::remove_file(&file).map_err(|cause| Error::io("remove", &file, cause))?;
                let _ = file.ancestors().skip(1).try_for_each(fs::remove_dir);
            }
            for (index, path) in cargo.files.iter().enumerate() {
                let copy = folder.join(index.to_string());
                if copy.exists() {
                    place(&copy, &top, path)
                        .map_err(|cause| Error::io("write", &disk_path(&top, path), cause))?;
                }
            }
            Ok(())
        })
        .await?;
        if !self.staged.is_empty() {
            let staging = git(&branch.own.worktree, &["update-index", "-z", "--index-info"]);
            staging.input(nul_separated(&self.staged)).bytes().await?;
        }
        Ok(())
    }
}

/// Never through a link.
fn place(copy: &Path, top: &Path, path: &str) -> io::Result<()> {
    for (end, _) in path.match_indices('/') {
        if !entry(top, &path[..end]).is_some_and(|meta| meta.is_dir()) {
            fs::create_dir(disk_path(top, &path[..end]))?;
        }
    }
    fs::rename(copy, disk_path(top, path))
}

//! What git says of one worktree.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use coppice_protocol::{Error, Result};
use coppice_workspace::disk_path;
use tempfile::TempDir;

pub use super::git::SUBMODULE;
use super::git::{Git, check_repository, git, records};

pub const LINK: &str = "120000";

pub struct Worktree {
    pub top: PathBuf,
    /// Holds its HEAD and its index.
    pub admin: PathBuf,
    /// Shared by all worktrees of the repository.
    pub git_folder: PathBuf,
    /// The way from `top` to the folder that was asked about.
    pub prefix: String,
    /// `None` for a detached HEAD.
    pub git_branch: Option<String>,
}

#[derive(Default, PartialEq)]
pub struct Status {
    /// Staged, unstaged and untracked. A repository of its own ends in `/`.
    pub changed: Vec<String>,
    /// Each staged change, as a line for `update-index --index-info`.
    pub staged: Vec<String>,
    pub unmerged: Vec<String>,
    pub submodules: Vec<String>,
    /// A folder ends in `/`.
    pub ignored: Vec<String>,
}

impl Worktree {
    /// The one that holds `folder`, or `None` outside any repository.
    pub async fn around(folder: &Path) -> Result<Option<Self>> {
        let asked = ["--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix"];
        let ran = git(folder, &[&["rev-parse", "--path-format=absolute"], &asked[..]].concat()).run().await?;
        if ran.code != Some(0) {
            return if ran.said("not a git repository") { Ok(None) } else { Err(ran.error()) };
        }
        let text = String::from_utf8_lossy(&ran.out);
        let [top, admin, git_folder, prefix] = text.lines().collect::<Vec<_>>()[..] else {
            return Err(Error::invalid("The repository's path cannot be read.")
                .with_hint("Use git 2.38 or later, and a path with no line break."));
        };
        let (head, ()) = tokio::try_join!(
            git(folder, &["symbolic-ref", "--quiet", "HEAD"]).answer(),
            check_repository(folder)
        )?;
        Ok(Some(Self {
            top: top.into(),
            admin: admin.into(),
            git_folder: git_folder.into(),
            prefix: prefix.into(),
            git_branch: head.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())),
        }))
    }

    /// The one whose top is exactly `folder`, if it belongs to that repository.
    pub async fn at(folder: &str, git_folder: &str) -> Result<Option<Self>> {
        let found = Self::around(Path::new(folder)).await?;
        Ok(found.filter(|found| found.top == Path::new(folder) && found.git_folder == Path::new(git_folder)))
    }

    /// The repository's first worktree.
    pub async fn primary(&self) -> Result<PathBuf> {
        if self.admin == self.git_folder {
            return Ok(self.top.clone());
        }
        let list = git(&self.top, &["worktree", "list", "--porcelain", "-z"]).bytes().await?;
        let first = records(&list).next().and_then(|line| Some(line.strip_prefix("worktree ")?.into()));
        first.ok_or_else(|| Error::internal("git lists no worktree."))
    }

    pub fn held_lock(&self) -> Option<PathBuf> {
        Some(self.admin.join("index.lock")).filter(|lock| lock.exists())
    }

    pub fn is_merging(&self) -> bool {
        self.admin.join("MERGE_HEAD").exists()
    }

    pub async fn status(&self) -> Result<Status> {
        Status::read(git(&self.top, &Status::ARGUMENTS)).await
    }

    /// Those of `unmerged` that nobody has settled: they have conflict markers, or are as the merge left them.
    pub fn unsettled(&self, unmerged: &[String]) -> Vec<String> {
        let written = |file: &Path| file.symlink_metadata().and_then(|meta| meta.modified()).ok();
        let merged = written(&self.admin.join("MERGE_HEAD"));
        let is_open = |path: &&String| {
            let file = disk_path(&self.top, path);
            let bytes = fs::read(&file).unwrap_or_default();
            bytes.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"<<<<<<< "))
                || written(&file).is_some_and(|time| Some(time) <= merged)
        };
        unmerged.iter().filter(is_open).cloned().collect()
    }

    /// A copy of the index, on which git can work without touching the person's.
    pub fn spare_index(&self) -> Result<SpareIndex> {
        let (spare, real) = (SpareIndex::empty()?, self.admin.join("index"));
        let copy = || {
            let written = real.metadata()?.modified()?;
            fs::copy(&real, &spare.file)?;
            spare.date(written)
        };
        copy().map_err(|cause| Error::io("copy", &real, cause))?;
        Ok(spare)
    }

    /// The tree of its files as they are, ignored ones aside.
    pub async fn present_tree(&self) -> Result<String> {
        self.tree_through(&self.spare_index()?).await
    }

    /// The same just after a checkout, when git would otherwise read again all that it wrote in that second.
    pub async fn fresh_tree(&self) -> Result<String> {
        let (spare, later) = (self.spare_index()?, SystemTime::now() + Duration::from_secs(2));
        spare.date(later).map_err(|cause| Error::io("write", &spare.file, cause))?;
        self.tree_through(&spare).await
    }

    async fn tree_through(&self, spare: &SpareIndex) -> Result<String> {
        let added = git(&self.top, &["add", "--all", "--ignore-errors"]).index(&spare.file).run().await?;
        // Git cannot record a nested repository with no commit, and adds the rest.
        if added.code != Some(0) && !added.said("does not have a commit checked out") {
            return Err(added.error());
        }
        git(&self.top, &["write-tree"]).index(&spare.file).text().await
    }
}

pub struct SpareIndex {
    pub file: PathBuf,
    pub folder: TempDir,
}

impl SpareIndex {
    /// Git tells by this time which of the index's stamps it cannot trust.
    fn date(&self, time: SystemTime) -> std::io::Result<()> {
        fs::File::options().write(true).open(&self.file)?.set_modified(time)
    }

    pub fn empty() -> Result<Self> {
        let folder = TempDir::new().map_err(|cause| Error::io("write in", &std::env::temp_dir(), cause))?;
        Ok(Self { file: folder.path().join("index"), folder })
    }
}

impl Status {
    pub const ARGUMENTS: [&str; 7] = [
        "status",
        "--porcelain=v2",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--ignored=matching",
        "--ignore-submodules=dirty",
    ];

    pub async fn read(call: Git<'_>) -> Result<Self> {
        let mut status = Self::default();
        for record in records(&call.bytes().await?) {
            let fields = |count| record.splitn(count, ' ').collect::<Vec<_>>();
            match (record.as_bytes()[0], &fields(9)[..]) {
                (b'1', [_, _, kind, .., path]) if kind.starts_with('S') => {
                    status.submodules.push((*path).into());
                    status.changed.push((*path).into());
                }
                (b'1', [_, state, _, _, mode, _, _, id, path]) => {
                    if !state.starts_with('.') && *mode != LINK {
                        status.staged.push(format!("{mode} {id}\t{path}"));
                    }
                    status.changed.push((*path).into());
                }
                (b'u', _) => status.unmerged.extend(fields(11).pop().map(str::to_owned)),
                (_, _) if record[2..].starts_with(".branches/") => {}
                (b'?', _) => status.changed.push(record[2..].into()),
                (b'!', _) => status.ignored.push(record[2..].into()),
                _ => {}
            }
        }
        status.changed.extend(status.unmerged.clone());
        status.changed.sort();
        status.changed.dedup();
        Ok(status)
    }
}

/// What stands at `path`, unless the way there leads through a link.
pub fn entry(top: &Path, path: &str) -> Option<fs::Metadata> {
    let is_folder =
        |(end, _)| disk_path(top, &path[..end]).symlink_metadata().is_ok_and(|meta| meta.is_dir());
    path.match_indices('/').all(is_folder).then(|| disk_path(top, path).symlink_metadata().ok())?
}

/// A commit that nothing points to.
pub async fn record(folder: &Path, message: &str, tree: &str, parents: &[&str]) -> Result<String> {
    let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", message, tree];
    arguments.extend(parents.iter().flat_map(|parent| ["-p", parent]));
    git(folder, &arguments).signed_by_coppice().text().await
}

/// Sets the ref `name`, or deletes it.
pub async fn point(folder: &Path, name: &str, commit: Option<&str>) -> Result<()> {
    let arguments = commit.map_or(["update-ref", "-d", name], |commit| ["update-ref", name, commit]);
    git(folder, &arguments).bytes().await.map(drop)
}

/// A commit that no branch points to, kept from git's garbage collection by `name`.
pub async fn keep(folder: &Path, name: &str, tree: &str, parents: &[&str]) -> Result<String> {
    let commit = record(folder, name, tree, parents).await?;
    point(folder, name, Some(&commit)).await.map(|()| commit)
}

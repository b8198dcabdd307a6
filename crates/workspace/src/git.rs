//! The git repository around a workspace. It is only ever read, and `GIT_DIR` and its kin play no part.

use std::{
    collections::HashSet,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use git2::RepositoryOpenFlags;

use crate::paths;

/// The top of the checkout that holds `root`.
pub(crate) fn top(root: &Path) -> Option<&Path> {
    root.ancestors().find(|folder| folder.join(".git").exists())
}

/// The folder with what all of a repository's worktrees share. Found without opening the
/// repository, since every step asks.
pub(crate) fn common_dir(top: &Path) -> PathBuf {
    let follow = |file: PathBuf, prefix: &str| {
        let text = file.is_file().then(|| std::fs::read_to_string(&file).ok())??;
        Some(file.parent()?.join(text.strip_prefix(prefix)?.trim()))
    };
    match follow(top.join(".git"), "gitdir:") {
        Some(own) => follow(own.join("commondir"), "").unwrap_or(own),
        None => top.join(".git"),
    }
}

/// A submodule has a `.git` file too, but that one points into `modules`.
pub(crate) fn is_linked_worktree(folder: &Path) -> bool {
    let file = folder.join(".git");
    file.is_file()
        && std::fs::read_to_string(file)
            .is_ok_and(|text| text.trim_end().rsplit('/').nth(1) == Some("worktrees"))
}

pub(crate) type Committed = (git2::Oid, git2::FileMode);

pub(crate) struct Repository {
    pub git: git2::Repository,
    pub top: PathBuf,
    /// The workspace's path from `top`, with a closing `/` unless it is empty.
    prefix: Vec<u8>,
}

impl Repository {
    pub fn around(root: &Path) -> Option<Self> {
        let top = top(root)?;
        let git = git2::Repository::open_ext(top, RepositoryOpenFlags::NO_SEARCH, &[] as &[&OsStr]).ok()?;
        let mut prefix = paths::path_bytes(&paths::log_path(top, root));
        if !prefix.is_empty() {
            prefix.push(b'/');
        }
        Some(Self { git, top: top.to_owned(), prefix })
    }

    /// HEAD's commit, or the empty string before the first one.
    pub fn head(&self) -> String {
        self.git.refname_to_id("HEAD").map(|commit| commit.to_string()).unwrap_or_default()
    }

    pub fn index_path(&self) -> PathBuf {
        self.git.path().join("index")
    }

    /// The log's name for one of git's paths, if it lies in the workspace.
    pub fn log_path<'a>(&self, path: &'a [u8]) -> Option<std::borrow::Cow<'a, str>> {
        path.strip_prefix(&*self.prefix).map(paths::escape)
    }

    pub fn head_holds(&self, path: &str) -> bool {
        let path = paths::from_bytes([&*self.prefix, &paths::path_bytes(path)].concat());
        self.git.head().and_then(|head| head.peel_to_tree()?.get_path(&path)).is_ok()
    }

    /// The workspace's files that git calls changed or untracked, with what HEAD has there.
    pub fn differences_from_head(&self) -> Result<Vec<(String, Option<Committed>)>, git2::Error> {
        let mut options = git2::DiffOptions::new();
        options
            .include_untracked(true)
            .recurse_untracked_dirs(true)
            .include_typechange(true)
            .ignore_submodules(true);
        if !self.prefix.is_empty() {
            options.disable_pathspec_match(true).pathspec(self.prefix.clone())?;
        }
        let head = self.git.head()?.peel_to_tree()?;
        let diff = self.git.diff_tree_to_workdir_with_index(Some(&head), Some(&mut options))?;
        let differing = diff.deltas().filter_map(|delta| {
            let old = delta.old_file();
            // A nested repository is listed as a folder, with a closing slash.
            let path = self.log_path(old.path_bytes()?).filter(|path| !path.ends_with('/'))?;
            Some((path.into_owned(), (!old.id().is_zero()).then(|| (old.id(), old.mode()))))
        });
        Ok(differing.collect())
    }

    pub fn tracked_folders(&self) -> HashSet<String> {
        let mut folders = HashSet::new();
        for entry in git2::Index::open(&self.index_path()).iter().flat_map(git2::Index::iter) {
            let Some(path) = self.log_path(&entry.path) else { continue };
            for folder in paths::ancestors(&path).rev() {
                if folders.contains(folder) {
                    break;
                }
                folders.insert(folder.to_owned());
            }
        }
        folders
    }
}

//! Where the parts of a branch lie, on the disk and among git's refs.

use std::path::{Path, PathBuf};

use coppice_protocol::Branch;

pub const FOLDER: &str = ".branches";

/// Commits that Coppice keeps for a branch, outside `refs/heads`.
#[derive(Clone, Copy)]
pub enum Kept {
    /// Its files when it was made, if any were carried.
    Start,
    /// What the removed branch that was its parent began with.
    Adopted,
    /// What the parent has received of its files. A race's entrants share one, so each replaces the last.
    Applied,
    /// Its index when it was removed.
    Staged,
    /// Its files when it was removed. The first parent is its last commit.
    Removed,
    /// Its work before a race's check command last ran. The message names the turn.
    Unchecked,
    /// Its files after that.
    Checked,
}

impl Kept {
    pub const ALL: [Self; 7] = [
        Self::Start,
        Self::Adopted,
        Self::Applied,
        Self::Staged,
        Self::Removed,
        Self::Unchecked,
        Self::Checked,
    ];

    pub fn of(self, branch: &Branch) -> String {
        let owner = match (self, &branch.race) {
            (Self::Applied, Some(race)) => race.as_str(),
            _ => branch.id.as_str(),
        };
        let names = ["start", "adopted", "applied", "staged", "removed", "unchecked", "checked"];
        format!("refs/coppice/{owner}/{}", names[self as usize])
    }
}

pub fn git_branch(branch: &Branch) -> &str {
    branch.own.git_branch.as_deref().unwrap_or_default()
}

pub fn head_ref(branch: &Branch) -> String {
    format!("refs/heads/{}", git_branch(branch))
}

/// Git names it after the worktree's folder.
pub fn admin(branch: &Branch) -> PathBuf {
    Path::new(&branch.git_folder).join("worktrees").join(branch.id.as_str())
}

/// Copies on their way into the worktree. Beside it, so that each can be renamed into place.
pub fn carried(branch: &Branch) -> PathBuf {
    Path::new(&branch.repository).join(FOLDER).join(format!(".carry-{}", branch.id))
}

/// What is kept of a removed worktree.
pub struct Saved {
    /// As deep below the git folder as it was, so git can still use it.
    pub admin: PathBuf,
    pub files: PathBuf,
    /// Lists the files that were dropped because git has them.
    pub dropped: PathBuf,
}

pub fn saved(branch: &Branch) -> Saved {
    let named =
        |ending| Path::new(&branch.git_folder).join("coppice-removed").join(format!("{}{ending}", branch.id));
    Saved { admin: named(""), files: named("-files"), dropped: named("-dropped") }
}

/// The folder that the branch's sessions work in.
pub fn workspace(branch: &Branch) -> PathBuf {
    Path::new(&branch.own.worktree).join(&branch.prefix).components().collect()
}

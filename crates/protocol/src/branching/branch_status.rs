//! How a branch stands, and what keeps each action from running.

use serde::{Deserialize, Serialize};

use crate::{Branch, BranchAction, BranchState, Error, OperationId, SessionId, Side};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct BranchStatus {
    pub branch: Branch,
    /// Commits that the parent lacks.
    pub ahead: u32,
    pub behind: u32,
    /// All that is in the way of some action. [`BranchStatus::blocking`] says of which.
    pub obstacles: Vec<Obstacle>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Obstacle {
    Interrupted {
        operation: OperationId,
    },
    Removed,
    /// The folder is gone.
    Missing {
        side: Side,
        path: String,
    },
    /// Git does not know the folder as a worktree of this repository.
    Foreign {
        side: Side,
        path: String,
    },
    /// `HEAD` stands for a detached one.
    OtherBranch {
        side: Side,
        expected: String,
        found: String,
    },
    Running {
        side: Side,
        session: SessionId,
    },
    IndexLocked {
        side: Side,
        path: String,
    },
    /// `files` still hold conflicts.
    Merging {
        side: Side,
        files: Vec<String>,
        /// It is between the branch and its parent. Any other is the person's own affair.
        own: bool,
    },
    /// `files` are the first of `total`.
    Uncommitted {
        side: Side,
        files: Vec<String>,
        total: u32,
    },
    Unmerged {
        commits: u32,
    },
    /// Its merge was finished or aborted by hand.
    Unchecked,
}

impl BranchStatus {
    pub fn blocking(&self, action: &BranchAction) -> Vec<Obstacle> {
        self.obstacles.iter().filter(|obstacle| obstacle.blocks(action)).cloned().collect()
    }

    /// The side with the branch's own unfinished merge, and its files that still hold conflicts.
    pub fn merging(&self) -> Option<(Side, &[String])> {
        self.obstacles.iter().find_map(|obstacle| match obstacle {
            Obstacle::Merging { side, files, own: true } => Some((*side, &files[..])),
            _ => None,
        })
    }

    /// Whether the action makes sense at all, blocked or not.
    pub fn offers(&self, action: &BranchAction) -> bool {
        let state = self.branch.state;
        match action {
            BranchAction::Restore => {
                matches!(state, BranchState::Removed | BranchState::Discarded | BranchState::Missing)
            }
            BranchAction::Purge => matches!(state, BranchState::Removed | BranchState::Discarded),
            BranchAction::UndoApply => self.branch.applied.is_some(),
            BranchAction::AbortMerge => self.merging().is_some(),
            _ => !self.branch.is_removed(),
        }
    }
}

impl Obstacle {
    pub fn blocks(&self, action: &BranchAction) -> bool {
        use BranchAction::*;
        match (self, action) {
            (Self::Interrupted { .. }, _) => true,
            (_, Restore | Purge | UndoApply) => false,
            (Self::Removed, _) => true,
            (Self::Unmerged { .. }, _) => *action == Remove,
            (Self::Unchecked, _) => matches!(action, Merge | Sync),
            (_, Merge | Sync) => true,
            (Self::Uncommitted { side, .. }, _) => *side == Side::Branch && matches!(action, Remove | Check),
            (Self::Merging { side, files, .. }, Commit { side: chosen, .. }) => {
                side == chosen && !files.is_empty()
            }
            (Self::Merging { .. }, Check | Apply { .. }) | (Self::Merging { own: true, .. }, Discard) => true,
            (Self::Merging { side, .. }, _) => *side == Side::Branch && *action == Remove,
            (_, Commit { side, .. }) => self.side() == Some(*side),
            (Self::Missing { .. } | Self::Foreign { .. }, Apply { .. }) => true,
            // There is nothing to lose in a folder that is gone, and a discard stops the agent first.
            (Self::Missing { .. }, Remove | Discard) | (Self::Running { .. }, Discard | Check) => false,
            (Self::IndexLocked { .. }, Apply { .. } | Check) => false,
            (_, Remove | Discard | Apply { .. }) => self.side() == Some(Side::Branch),
            (_, AbortMerge) => matches!(self, Self::Running { .. } | Self::IndexLocked { .. }),
            (_, Check) => true,
        }
    }

    pub fn side(&self) -> Option<Side> {
        match self {
            Self::Missing { side, .. }
            | Self::Foreign { side, .. }
            | Self::OtherBranch { side, .. }
            | Self::Running { side, .. }
            | Self::IndexLocked { side, .. }
            | Self::Merging { side, .. }
            | Self::Uncommitted { side, .. } => Some(*side),
            _ => None,
        }
    }

    /// With the way out as the command line spells it.
    pub fn error(&self, branch: &Branch) -> Error {
        let (place, flag) = match self.side() {
            Some(Side::Parent) => ("The parent", " --parent"),
            _ => ("The branch", ""),
        };
        let command = |verb: &str| format!("`coppice branch {verb} {}`", branch.id);
        let commit = format!("`coppice branch commit {}{flag}`", branch.id);
        let (message, hint) = match self {
            Self::Interrupted { .. } => {
                ("An operation on this branch was cut short.".into(), "Run `coppice branch recover`.".into())
            }
            Self::Removed => {
                ("The branch was removed.".into(), format!("{} brings it back.", command("restore")))
            }
            Self::Missing { side: Side::Branch, path } => (
                format!("The worktree {path} no longer exists."),
                format!(
                    "Make it again from its last checkpoint with {}, or remove the branch.",
                    command("restore")
                ),
            ),
            Self::Missing { path, .. } => {
                (format!("The parent {path} no longer exists."), "Put it back.".into())
            }
            Self::Foreign { path, .. } => (
                format!("{path} is no longer a worktree of this repository."),
                "If the repository was moved, run `git worktree repair`.".into(),
            ),
            Self::OtherBranch { expected, found, .. } => (
                format!("{place} is on {found}, not on {expected}."),
                format!("Switch it back to {expected}."),
            ),
            Self::Running { session, .. } => (
                format!("{place} has a running session, {session}."),
                "Stop it, or wait for its turn to end.".into(),
            ),
            Self::IndexLocked { path, .. } => (
                format!("{place}'s git index is locked by {path}."),
                "Wait for the other git command. If none is running, delete that file.".into(),
            ),
            Self::Merging { own: false, .. } => (
                format!("{place} has an unfinished merge of something else."),
                "Finish or abort it there with git.".into(),
            ),
            Self::Merging { files, .. } if files.is_empty() => (
                format!("{place} has an unfinished merge."),
                format!("Finish it with {commit}, or give it up with {}.", command("abort")),
            ),
            Self::Merging { files, .. } => (
                format!("{place} has an unfinished merge, with conflicts in {}.", files.join(", ")),
                format!("Settle them and run {commit}, or give it up with {}.", command("abort")),
            ),
            Self::Uncommitted { files, total, .. } => {
                let more = if *total as usize > files.len() { ", …" } else { "" };
                (
                    format!("{place} has uncommitted files: {}{more}.", files.join(", ")),
                    format!("Commit them with {commit}. Apply and discard need no commit."),
                )
            }
            Self::Unmerged { commits } => (
                format!("The branch has unmerged commits: {commits} that its parent lacks."),
                format!("Merge it first, or put it away with {}.", command("discard")),
            ),
            Self::Unchecked => {
                ("The branch's last merge had conflicts.".into(), format!("Run {}.", command("check")))
            }
        };
        Error::invalid(message).with_hint(hint)
    }
}

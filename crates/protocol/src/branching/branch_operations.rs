//! What can be done to a branch: the action, its preview, and its entry in the journal.

use serde::{Deserialize, Serialize};

use crate::{
    BranchId, Changes, Error, Obstacle, OperationId, RestoredFile, Result, Side, Timestamp, named::named,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum BranchAction {
    Merge,
    Sync,
    /// With `force`, the branch's version replaces the whole of a file that conflicts.
    Apply {
        force: bool,
    },
    UndoApply,
    /// Everything that is uncommitted on that side. It also concludes a merge.
    Commit {
        side: Side,
        message: String,
    },
    AbortMerge,
    Check,
    Remove,
    /// Removes it with whatever it holds.
    Discard,
    /// Brings back a removed or missing worktree.
    Restore,
    /// Deletes what was saved of a removed one, for good.
    Purge,
}

impl BranchAction {
    pub fn kind(&self) -> OperationKind {
        match self {
            Self::Merge => OperationKind::Merge,
            Self::Sync => OperationKind::Sync,
            Self::Apply { .. } => OperationKind::Apply,
            Self::UndoApply => OperationKind::UndoApply,
            Self::Commit { .. } => OperationKind::Commit,
            Self::AbortMerge => OperationKind::AbortMerge,
            Self::Check => OperationKind::Check,
            Self::Remove => OperationKind::Remove,
            Self::Discard => OperationKind::Discard,
            Self::Restore => OperationKind::Restore,
            Self::Purge => OperationKind::Purge,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreviewBranchAction {
    pub branch: BranchId,
    pub action: BranchAction,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct BranchPreview {
    /// The rest is empty while something blocks the action.
    pub obstacles: Vec<Obstacle>,
    /// The newest of the commits that come or go.
    pub commits: Vec<CommitLine>,
    pub changes: Changes,
    pub conflicts: Vec<String>,
    /// Ignored paths that are put away with the worktree, or what an apply leaves in it.
    pub ignored: Vec<String>,
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct CommitLine {
    pub id: String,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ActOnBranch {
    pub branch: BranchId,
    pub action: BranchAction,
    /// From a preview: the action is refused if it would now do something else.
    pub token: Option<String>,
    /// Asking again with the same id gives the first answer.
    pub request: Option<String>,
}

/// Finishes an operation that was cut short.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecoverOperation {
    pub operation: OperationId,
}

named! { OperationKind {
    Create = "create",
    Merge = "merge",
    Sync = "sync",
    Apply = "apply",
    UndoApply = "undo-apply",
    Commit = "commit",
    AbortMerge = "abort-merge",
    Check = "check",
    Remove = "remove",
    Discard = "discard",
    Restore = "restore",
    Purge = "purge",
}}

named! { OperationState {
    Running = "running",
    Succeeded = "succeeded",
    /// It did its part, and left conflicts for someone to settle.
    Conflicted = "conflicted",
    /// Nothing is left behind.
    Failed = "failed",
    RecoveryRequired = "recovery-required",
}}

named! {
    /// Each kind of operation goes through some of these, in this order.
    Phase {
        Plan = "plan",
        Capture = "capture",
        CreateWorktree = "create-worktree",
        Carry = "carry",
        CreateSession = "create-session",
        Checkpoint = "checkpoint",
        Write = "write",
        Save = "save",
        Move = "move",
        Unregister = "unregister",
        Completed = "completed",
    }
}

/// An entry of the journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Operation {
    pub id: OperationId,
    pub kind: OperationKind,
    pub branch: BranchId,
    /// The branch's.
    pub name: String,
    pub git_folder: String,
    pub state: OperationState,
    pub phase: Phase,
    pub time: Timestamp,
    pub error: Option<Error>,
    pub conflicts: Vec<String>,
    /// What an apply, or its undoing, did to the parent's files.
    pub files: Vec<RestoredFile>,
    /// It runs only once this one has succeeded, and is recovered with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<OperationId>,
}

impl Operation {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, OperationState::Running | OperationState::RecoveryRequired)
    }

    /// Its error, if it has one.
    pub fn outcome(self) -> Result<Self> {
        self.error.clone().map_or(Ok(self), Err)
    }
}

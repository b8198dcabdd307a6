//! Branches: a git worktree with a session that works in it.

use serde::{Deserialize, Serialize};

use crate::{
    BranchId, BranchStatus, Changes, Error, EventId, News, Obstacle, OperationId, Progress, RaceId,
    RestoreId, RestoredFile, Result, SessionId, Timestamp, WorkspaceId, race::*, request::requests,
};

pub const MAX_BRANCH_NAME_CHARS: usize = 120;
pub const MAX_BRANCH_NOTES_CHARS: usize = 8000;

requests! { BranchRequest for "branches" {
    ListBranches -> BranchList,
    InspectSource -> SourceReport,
    CreateBranch -> Branch,
    ForkConversation -> SessionId,
    GetBranchStatus -> BranchStatus,
    PreviewBranchAction -> BranchPreview,
    ActOnBranch -> Operation,
    RecoverOperation -> Operation,
    AskToResolve -> SessionId,
    UnarchiveBranch -> (),
    StartRace -> Race,
    GetStandings -> Standings,
    RunRaceCheck -> (),
    ApplyWinner -> Operation,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Branch {
    pub id: BranchId,
    pub name: String,
    /// For people. The model never sees them.
    pub notes: String,
    pub state: BranchState,
    pub created_at: Timestamp,
    /// The repository's primary worktree.
    pub repository: String,
    /// The git folder that all its worktrees share.
    pub git_folder: String,
    /// The commit that it started from.
    pub base: String,
    /// Where the workspace lies in each worktree: empty, or ending in `/`.
    pub prefix: String,
    pub own: Checkout,
    /// The target of merge and apply, and the source of sync.
    pub parent: Checkout,
    /// The first of what the source had and the worktree did not get.
    pub left_behind: Vec<LeftBehind>,
    pub race: Option<RaceId>,
    /// The last apply, while it can be undone.
    pub applied: Option<RestoreId>,
}

/// A worktree, and who works in it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Checkout {
    pub worktree: String,
    /// `None` for a detached HEAD.
    pub git_branch: Option<String>,
    pub workspace: WorkspaceId,
    pub session: SessionId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Branch,
    Parent,
}

impl Branch {
    pub fn side(&self, side: Side) -> &Checkout {
        match side {
            Side::Branch => &self.own,
            Side::Parent => &self.parent,
        }
    }

    pub fn is_removed(&self) -> bool {
        matches!(self.state, BranchState::Removed | BranchState::Purged)
    }

    /// Another entrant of the same race.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        self.race.is_some() && self.race == other.race && self.id != other.id
    }

    /// The id of the branch that one repository has under the name `key`. Any other key is taken for an id.
    pub fn id_among(branches: &[Self], git_folder: &str, key: &str) -> Result<BranchId> {
        let mut named: Vec<_> =
            branches.iter().filter(|it| it.git_folder == git_folder && it.name == key).collect();
        let rank = |branch: &Self| (branch.is_removed(), branch.state == BranchState::Purged);
        let best = named.iter().map(|branch| rank(branch)).min();
        named.retain(|branch| Some(rank(branch)) == best);
        match named[..] {
            [] => Ok(key.into()),
            [only] => Ok(only.id.clone()),
            [one, other, ..] => Err(Error::invalid(format!(
                "Several branches are named \"{key}\", such as {} and {}.",
                one.id, other.id
            ))
            .with_hint("Give the id of one.")),
        }
    }
}

/// Declares a plain enum whose variants have one spelling in JSON, in text and in the window's message ids.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $text)] $variant,)*
        }

        impl $name {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    };
}

named! { BranchState {
    Ready = "ready",
    Conflicted = "conflicted",
    RecoveryRequired = "recovery-required",
    /// Its folder was deleted by someone else.
    Missing = "missing",
    /// Its work is saved, and can be restored.
    Removed = "removed",
    /// Removed, and what was saved is deleted.
    Purged = "purged",
}}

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

named! { LeftReason {
    Ignored = "ignored",
    Link = "link",
    /// A submodule or a repository of its own.
    Repository = "repository",
    /// No checkpoint holds what it was.
    NotCovered = "not-covered",
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct LeftBehind {
    pub path: String,
    pub reason: LeftReason,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum BranchNews {
    /// A branch, an operation or a race changed.
    Changed,
    /// How far the making of a worktree for `source` has come.
    Creating { source: SessionId, name: String, phase: Phase, progress: Option<Progress> },
}

impl News for BranchNews {
    const PLUGIN: &'static str = "branches";
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListBranches;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BranchList {
    /// Oldest first.
    pub branches: Vec<Branch>,
    /// Newest first: the latest, and every unfinished one.
    pub operations: Vec<Operation>,
    pub races: Vec<Race>,
}

/// What a branch from this session would start with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InspectSource {
    pub session: SessionId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceReport {
    /// Why no worktree can be made.
    pub refusal: Option<Error>,
    pub has_history: bool,
    pub uncommitted: u32,
    /// The first ignored files that could be copied too.
    pub ignored: Vec<String>,
}

/// Where the child's conversation starts. The start of an id will do for a message.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StartPoint {
    /// After the last turn that has ended.
    #[default]
    Latest,
    /// After the turn that holds this message.
    After(EventId),
    /// Just before this user message.
    Before(EventId),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum StartFiles {
    /// As they are now, uncommitted ones included.
    #[default]
    Today,
    /// As they were at the starting point.
    Then,
    /// The source's HEAD.
    Committed,
    /// 7 to 64 hex digits.
    Commit(String),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(default)]
pub struct BranchStart {
    pub point: StartPoint,
    /// The child inherits no conversation.
    pub blank: bool,
    pub files: StartFiles,
    /// Also copies ignored files, such as `.env`, but no ignored folder.
    pub ignored: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CreateBranch {
    pub session: SessionId,
    pub name: String,
    pub notes: String,
    pub start: BranchStart,
    /// Asking again with the same id gives the first answer.
    pub request: Option<String>,
}

/// A child session in the same folder, which needs no git.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ForkConversation {
    pub session: SessionId,
    pub name: String,
    pub point: StartPoint,
}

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

/// Here and below, the start of a branch's id will do, and so will its session or its git branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetBranchStatus {
    pub branch: BranchId,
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

/// Asks the agent on the side with the conflicts to settle them. Answers with its session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AskToResolve {
    pub branch: BranchId,
}

/// Puts its session and its workspace back in the sidebar.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnarchiveBranch {
    pub branch: BranchId,
}

//! Branches: a git worktree with a session that works in it.

use serde::{Deserialize, Serialize};

use crate::{
    ActOnBranch, ApplyWinner, BranchId, BranchPreview, BranchStatus, CreateBranch, Error, ForkConversation,
    GetStandings, InspectSource, News, Operation, Phase, PreviewBranchAction, Progress, Race, RaceId,
    RecoverOperation, RestoreId, Result, RunRaceCheck, SessionId, SourceReport, Standings, StartRace,
    Timestamp, WorkspaceId, named::named, request::requests,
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
    /// A merge once brought its commits into the parent. It may have made more since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_merged: bool,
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
        matches!(self.state, BranchState::Removed | BranchState::Discarded | BranchState::Purged)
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

named! { BranchState {
    Ready = "ready",
    /// It was merged, and the parent still has all its commits.
    Merged = "merged",
    Conflicted = "conflicted",
    RecoveryRequired = "recovery-required",
    /// Its folder was deleted by someone else.
    Missing = "missing",
    /// Its work is saved, and can be restored.
    Removed = "removed",
    /// Removed whether or not it was merged, and saved likewise.
    Discarded = "discarded",
    /// Removed, and what was saved is deleted.
    Purged = "purged",
}}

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

/// Here and in the other requests, the start of a branch's id will do, and so will its session or its git branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetBranchStatus {
    pub branch: BranchId,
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

//! A workspace's checkpoints in order: who changed what, blame, review and pruning.

use serde::{Deserialize, Serialize};

use crate::{CheckpointId, EventId, RestoreId, SessionId, Timestamp};

/// Who or what made a checkpoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Author {
    /// The oldest state that is kept.
    Baseline,
    Agent,
    /// Changes made while no step ran.
    Person,
    /// Changes made while several commands, or a background job, ran.
    Unclear,
    /// A rewind, redo or rollback.
    Restore,
    /// A snapshot.
    Manual,
    /// An approval.
    Review,
    /// The net effect of checkpoints that were pruned.
    Pruned,
}

impl Author {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Agent => "agent",
            Self::Person => "person",
            Self::Unclear => "unclear",
            Self::Restore => "restore",
            Self::Manual => "manual",
            Self::Review => "review",
            Self::Pruned => "pruned",
        }
    }
}

/// Which checkpoints to list. All conditions must hold, and the default is all checkpoints.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TimelineFilter {
    /// This session's steps, restores and snapshots, and the steps that it inherited with `messages`.
    pub session: Option<SessionId>,
    /// Steps that answer these user messages, whichever session ran them.
    pub messages: Vec<EventId>,
    /// With `session` or `messages`: also the person's own changes and snapshots since the first match.
    pub with_person: bool,
    /// Part of a changed path, in any case.
    pub path: Option<String>,
    pub author: Option<Author>,
    /// Not a condition: how many of its changed paths to give with each node.
    pub paths: u32,
}

/// A page of checkpoints, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Timeline {
    pub nodes: Vec<TimelineNode>,
    /// The position of the first of `nodes` among all that match.
    pub offset: u32,
    pub total: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct TimelineNode {
    pub checkpoint: CheckpointId,
    /// Names the state just before this one. `None` for the oldest.
    pub previous: Option<CheckpointId>,
    pub time: Timestamp,
    pub author: Author,
    pub label: String,
    pub session: Option<SessionId>,
    /// One for the agent's node, and every candidate for an unclear one.
    pub steps: Vec<StepOrigin>,
    pub restore: Option<RestoreId>,
    /// Counts of paths. A rename is one added and one deleted.
    pub added: u32,
    pub modified: u32,
    pub deleted: u32,
    /// How many of those paths' changes have been taken back.
    pub undone: u32,
    /// The first of those paths, as many as [`TimelineFilter::paths`] asks for.
    pub paths: Vec<String>,
}

impl TimelineNode {
    pub fn files(&self) -> u32 {
        self.added + self.modified + self.deleted
    }

    pub fn is_undone(&self) -> bool {
        self.undone > 0 && self.undone == self.files()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct StepOrigin {
    pub session: SessionId,
    /// The user message that the step answers.
    pub message: EventId,
    /// The step's row in the chat.
    pub row: String,
}

/// Who wrote each line of a file as it stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Blame {
    /// The text that the lines belong to.
    pub content: Option<crate::ContentId>,
    /// For each line, its writer's index in `nodes`. `None` for a line older than the log.
    pub lines: Vec<Option<u32>>,
    pub nodes: Vec<TimelineNode>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PruneReport {
    /// Checkpoints merged into others or dropped.
    pub checkpoints: u64,
    pub bytes_before: u64,
    pub bytes_after: u64,
}

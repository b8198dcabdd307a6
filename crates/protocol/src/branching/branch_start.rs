//! Making a branch or a fork: where its conversation and its files start.

use serde::{Deserialize, Serialize};

use crate::{Error, EventId, SessionId};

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

/// Where the child's conversation starts. A message is named by the start of its id, and one
/// of the user's also by its number or `latest`.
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
    /// Any revision that git knows, such as an id, a branch or `HEAD~2`.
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

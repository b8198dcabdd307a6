//! Requests about a workspace's checkpoints. None needs a model or a session.

use serde::{Deserialize, Serialize};

use crate::{EventId, SessionId, Timeline, TimelineNode, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TakeSnapshot {
    pub workspace: WorkspaceId,
    pub session: Option<SessionId>,
    pub label: String,
}

/// By the start of its id, or `latest`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindCheckpoint {
    pub workspace: WorkspaceId,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetTimeline {
    pub workspace: WorkspaceId,
    /// Only this session's steps, inherited and abandoned ones too. `None` is the whole project.
    pub session: Option<SessionId>,
    /// With `session`: also what the person changed meanwhile.
    pub with_person: bool,
    /// Part of a changed path.
    pub path: Option<String>,
    /// How many of each node's changed paths to give.
    pub paths: u32,
    /// From the oldest. `None` gives the newest page.
    pub offset: Option<u32>,
    /// At most 2,000.
    pub limit: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct TimelinePage {
    pub timeline: Timeline,
    /// The messages that the page's steps answer. Those of deleted sessions are missing.
    pub causes: Vec<Cause>,
}

/// The user message behind some steps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Cause {
    pub message: EventId,
    pub session: SessionId,
    pub session_title: String,
    /// The start of the message.
    pub text: String,
    /// A rewind has taken it out of the conversation.
    pub abandoned: bool,
}

/// Prunes history to its budget and frees the space. No file of the workspace is touched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prune {
    pub workspace: WorkspaceId,
    /// Drops every checkpoint but the present state.
    pub everything: bool,
}

impl std::fmt::Display for TimelineNode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts = format!("+{} ~{} -{}", self.added, self.modified, self.deleted);
        write!(f, "{}  {:<8}  {counts:<10}  {}", self.checkpoint, self.author.name(), self.label)?;
        f.write_str(if self.is_undone() { "  (undone)" } else { "" })
    }
}

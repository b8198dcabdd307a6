//! Approving changes, and telling the agent what to do about them.
//!
//! The queue itself is [`ChangeSet::Review`](crate::ChangeSet::Review).

use serde::{Deserialize, Serialize};

use crate::{CheckpointId, FileChange, SessionId, request::requests};

requests! { ReviewRequest for "review" {
    ApproveFiles -> CheckpointId,
    SendFeedback -> (),
}}

/// Approves the files exactly as they were listed, so a later edit stays in the queue.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ApproveFiles {
    pub session: SessionId,
    pub files: Vec<FileChange>,
}

/// Becomes a user message, which waits for a running turn to end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SendFeedback {
    pub session: SessionId,
    pub text: String,
    pub comments: Vec<LineComment>,
    /// It goes with an approval.
    pub approved: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LineComment {
    /// The file as it was shown, from which the line is quoted.
    pub file: FileChange,
    /// From 1.
    pub line: u32,
    /// The line is in the file as it was before.
    pub removed: bool,
    pub text: String,
}

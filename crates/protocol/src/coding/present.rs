//! Finished files that the agent hands over.

use serde::{Deserialize, Serialize};

use crate::{ToolCard, WorkspaceId, request::requests};

pub const PRESENT_TOOL: &str = "present";

requests! { PresentRequest for "present" {
    FindMissingFiles -> Vec<String>,
}}

/// Answers with those of `paths` that are no longer files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindMissingFiles {
    pub workspace: WorkspaceId,
    pub paths: Vec<String>,
}

/// A list of these is the [`ToolCard::data`] of a call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PresentedFile {
    /// Relative to the workspace.
    pub path: String,
    pub description: String,
    /// When it was handed over.
    pub bytes: u64,
}

impl PresentedFile {
    /// Empty for another tool's card, and for a call that failed.
    pub fn of(card: &ToolCard) -> Vec<Self> {
        (card.tool == PRESENT_TOOL).then(|| Vec::deserialize(&card.data).ok()).flatten().unwrap_or_default()
    }
}

//! The memory autopilot, and its vault of Open Knowledge Format files.

use serde::{Deserialize, Serialize};

use crate::{Error, EventId, SessionId, WorkspaceId, request::requests};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VaultKind {
    Decision,
    #[default]
    Fact,
    Learning,
    Convention,
}

impl VaultKind {
    pub const ALL: [Self; 4] = [Self::Decision, Self::Fact, Self::Learning, Self::Convention];

    pub fn name(self) -> &'static str {
        ["decision", "fact", "learning", "convention"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum VaultReview {
    /// In the inbox.
    Pending,
    #[default]
    Accepted,
    /// A later entry stands in its place, so no search finds it.
    Superseded,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct VaultEntry {
    /// Within the project's folder, such as `facts/port.md`. Empty until it is stored.
    pub path: String,
    pub kind: VaultKind,
    pub title: String,
    pub content: String,
    pub tags: Vec<String>,
    pub confidence: Option<f64>,
    pub change_id: Option<String>,
    /// RFC 3339.
    pub timestamp: String,
    pub review: VaultReview,
    pub session: Option<SessionId>,
    /// The messages that it cites.
    pub messages: Vec<EventId>,
    /// The user messages that opened their turns.
    pub turns: Vec<EventId>,
    /// One of those turns was rewound.
    pub rewound: bool,
    /// It was accepted, and the MCP vault does not have it yet.
    pub unsent: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VaultView {
    pub on: bool,
    /// The project's folder in the vault.
    pub folder: String,
    /// The MCP server that gets accepted entries.
    pub server: Option<String>,
    /// Newest first, each with an older entry that says much the same.
    pub inbox: Vec<(VaultEntry, Option<VaultEntry>)>,
    pub inbox_total: u32,
    pub kept: Vec<VaultEntry>,
    pub kept_total: u32,
    /// Sessions with messages still to read.
    pub queued: u32,
    pub unsent: u32,
    pub failure: Option<Error>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "kebab-case")]
pub enum VaultEdit {
    Switch {
        on: bool,
    },
    Server {
        name: Option<String>,
    },
    /// Reads what is queued without waiting, and sends what is unsent.
    RunNow,
    Accept {
        path: String,
    },
    /// Fails if the entry no longer reads `was`.
    Reword {
        path: String,
        was: String,
        content: String,
    },
    /// Accepts `path` in place of `old`.
    Supersede {
        path: String,
        old: String,
    },
    Delete {
        path: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetVault {
    pub workspace: WorkspaceId,
    /// For each of the two lists.
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditVault {
    pub workspace: WorkspaceId,
    pub edit: VaultEdit,
}

requests! { AutopilotRequest for "autopilot" {
    GetVault -> VaultView,
    EditVault -> (),
}}

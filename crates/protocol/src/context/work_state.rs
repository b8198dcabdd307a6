//! The work state that a workspace's sessions share.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{EventId, SessionId, Timestamp, WorkspaceId, request::requests};

/// The id of the [`RestoreOption`](crate::RestoreOption) that takes back what the cut turns wrote.
pub const RETRACT_WORK_STATE: &str = "work-state";

/// Who wrote a version of a record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordAuthor {
    pub role: RecordRole,
    pub session: Option<SessionId>,
    /// The user message whose turn wrote it.
    pub message: Option<EventId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RecordRole {
    Person,
    Agent,
    /// Taken from a session's goal or todos.
    Captured,
    Rewind,
    /// Another program.
    Other,
}

impl RecordAuthor {
    pub const PERSON: Self = Self { role: RecordRole::Person, session: None, message: None };
    pub const OTHER: Self = Self { role: RecordRole::Other, session: None, message: None };

    pub fn in_turn(role: RecordRole, session: &SessionId, message: &EventId) -> Self {
        Self { role, session: Some(session.clone()), message: Some(message.clone()) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkState {
    pub status: WorkStatus,
    /// Oldest first.
    pub items: Vec<WorkItem>,
    /// The last number given to each kind. None is given twice.
    pub numbers: BTreeMap<WorkKind, u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkStatus {
    #[default]
    Planned,
    Active,
    Blocked,
    Paused,
    Done,
}

impl WorkStatus {
    pub const ALL: [Self; 5] = [Self::Planned, Self::Active, Self::Blocked, Self::Paused, Self::Done];

    pub fn name(self) -> &'static str {
        ["planned", "active", "blocked", "paused", "done"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkKind {
    Goal,
    Focus,
    Next,
    Decision,
    Unresolved,
    Artifact,
}

impl WorkKind {
    pub const ALL: [Self; 6] =
        [Self::Goal, Self::Focus, Self::Next, Self::Decision, Self::Unresolved, Self::Artifact];

    /// Its first letter starts the ids of its items.
    pub fn name(self) -> &'static str {
        ["goal", "focus", "next", "decision", "unresolved", "artifact"][self as usize]
    }

    /// A new one takes the place of the old.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Goal | Self::Focus)
    }

    pub fn can_be_done(self) -> bool {
        matches!(self, Self::Next | Self::Unresolved)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkItem {
    /// Such as `n3`. It never changes.
    pub id: String,
    pub kind: WorkKind,
    pub text: String,
    pub done: bool,
    pub deadline: Option<String>,
    pub deliverable: Option<String>,
    pub author: RecordAuthor,
    pub time: Timestamp,
}

impl WorkState {
    pub fn of_kind(&self, kind: WorkKind) -> impl DoubleEndedIterator<Item = &WorkItem> {
        self.items.iter().filter(move |item| item.kind == kind)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "kebab-case")]
pub enum WorkEdit {
    Add {
        kind: WorkKind,
        text: String,
        deadline: Option<String>,
        deliverable: Option<String>,
    },
    /// Fails if the item no longer reads `was`.
    Reword {
        id: String,
        was: String,
        text: String,
    },
    Done {
        id: String,
        done: bool,
    },
    Remove {
        id: String,
    },
    Status {
        status: WorkStatus,
    },
    Clear,
    /// Takes back one version's changes, and keeps later ones.
    Undo {
        version: u32,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkView {
    /// 0 before the first write.
    pub version: u32,
    pub state: WorkState,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetWorkState {
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditWorkState {
    pub workspace: WorkspaceId,
    pub edit: WorkEdit,
}

/// Makes a new task passport of it, and answers with the passport's id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportWorkState {
    pub workspace: WorkspaceId,
}

requests! { WorkStateRequest for "work-state" {
    GetWorkState -> WorkView,
    EditWorkState -> (),
    ExportWorkState -> String,
}}

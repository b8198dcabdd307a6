//! The messages that both directions use. Unknown fields and kinds are passed over.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Content {
    Text {
        text: String,
    },
    /// In Base64.
    Image {
        data: String,
        mime_type: String,
    },
    ResourceLink {
        name: String,
        uri: String,
    },
    Resource {
        resource: Resource,
    },
    #[serde(other)]
    Other,
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// Its words, or what names it.
    pub fn into_text(self) -> String {
        match self {
            Self::Text { text } => text,
            Self::Image { .. } => "[image]".into(),
            Self::ResourceLink { name, uri } => format!("[{name}]({uri})"),
            Self::Resource { resource } => resource.text.unwrap_or(resource.uri),
            Self::Other => String::new(),
        }
    }
}

/// Has either `text` or `blob`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub uri: String,
    pub mime_type: Option<String>,
    pub text: Option<String>,
    pub blob: Option<String>,
}

/// A call, or only those of its fields that have changed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub tool_call_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Vec<CallContent>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locations: Option<Vec<Location>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw_input: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raw_output: Option<Value>,
}

impl Call {
    pub fn update(&mut self, newer: Self) {
        let older = std::mem::take(self);
        *self = Self {
            tool_call_id: newer.tool_call_id,
            title: newer.title.or(older.title),
            kind: newer.kind.or(older.kind),
            status: newer.status.or(older.status),
            content: newer.content.or(older.content),
            locations: newer.locations.or(older.locations),
            raw_input: newer.raw_input.or(older.raw_input),
            raw_output: newer.raw_output.or(older.raw_output),
        };
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Read,
    Edit,
    Delete,
    Move,
    Search,
    Execute,
    Think,
    Fetch,
    SwitchMode,
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    InProgress,
    Completed,
    #[serde(other)]
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum CallContent {
    Content {
        content: Content,
    },
    /// `old_text` is `None` for a new file.
    Diff {
        path: String,
        old_text: Option<String>,
        new_text: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
}

#[derive(Serialize, Deserialize)]
pub struct PlanEntry {
    pub content: String,
    #[serde(default)]
    pub priority: String,
    pub status: Status,
}

/// The `update` of a `session/update`.
#[derive(Serialize, Deserialize)]
#[serde(tag = "sessionUpdate", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum SessionUpdate {
    UserMessageChunk {
        content: Content,
    },
    AgentMessageChunk {
        content: Content,
        /// Another id starts another message.
        #[serde(skip_serializing_if = "Option::is_none")]
        message_id: Option<String>,
    },
    AgentThoughtChunk {
        content: Content,
    },
    ToolCall(Call),
    ToolCallUpdate(Call),
    Plan {
        entries: Vec<PlanEntry>,
    },
}

impl SessionUpdate {
    pub fn words(content: Content) -> Self {
        Self::AgentMessageChunk { content, message_id: None }
    }
}

/// `session/request_permission`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionRequest {
    pub session_id: String,
    pub tool_call: Call,
    pub options: Vec<PermissionOption>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionOption {
    pub option_id: String,
    pub name: String,
    /// [`ALLOW_ONCE`], [`ALLOW_ALWAYS`], [`REJECT_ONCE`] or `reject_always`.
    pub kind: String,
}

pub const ALLOW_ONCE: &str = "allow_once";
pub const ALLOW_ALWAYS: &str = "allow_always";
pub const REJECT_ONCE: &str = "reject_once";

//! A conversation as it is shown: rows, paged from the head backwards.

use serde::{Deserialize, Serialize};

use crate::{Error, EventId, SessionDetail, SessionId, Source, Timestamp, ToolCard, TurnEnd};

/// Names a row from its first streamed character to long after it is stored.
pub type RowKey = String;

pub fn row_key(event: &EventId, block: usize) -> RowKey {
    format!("{event}-{block}")
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Row {
    pub key: RowKey,
    pub event: EventId,
    pub time: Timestamp,
    pub body: RowBody,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum RowBody {
    /// A [`Line`](crate::Line) whose base is `parent` is an alternative to this message.
    User {
        text: String,
        parent: EventId,
        steered: bool,
        source: Option<Source>,
        images: Vec<crate::Image>,
    },
    Context {
        label: String,
        text: String,
    },
    Thought {
        text: String,
    },
    /// `html` is sanitised. While the row streams, `tail` follows it and may still change.
    Text {
        text: String,
        html: String,
        tail: String,
        incomplete: bool,
    },
    /// `output` is plain text without terminal escapes.
    Tool {
        card: ToolCard,
        output: String,
    },
    /// The next try starts `wait_ms` after the row's time. `partial` is the text that was dropped.
    Retry {
        attempt: u32,
        of: u32,
        error: Error,
        wait_ms: u64,
        partial: String,
    },
    /// `html` is that of a summary's text.
    Reshape {
        #[cfg_attr(not(target_family = "wasm"), schemars(with = "serde_json::Value"))]
        reshape: crate::Reshape,
        html: String,
    },
    TurnEnd(TurnEnd),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetChat {
    pub session: SessionId,
    /// The last event of the page: an earlier page's `earlier`, or a line's tip. `None` is the head.
    pub upto: Option<EventId>,
    /// Ends the paging after this event, such as a line's base.
    pub after: Option<EventId>,
    /// In events.
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChatPage {
    pub session: SessionDetail,
    /// Oldest first.
    pub rows: Vec<Row>,
    /// Where the page before this one ends, if there is one.
    pub earlier: Option<EventId>,
    /// Rows that are not stored yet, after `rows`.
    pub live: Vec<Row>,
    /// A page at the head holds the effect of every update up to this one, and of no later one.
    pub seq: u64,
}

/// The user messages on the path to the head, oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListPrompts {
    pub session: SessionId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub id: EventId,
    pub text: String,
    pub time: Timestamp,
}

/// The whole path from the root to the head, as plain text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetTranscript {
    pub session: SessionId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct TranscriptView {
    pub id: SessionId,
    pub title: String,
    pub cwd: String,
    pub messages: Vec<TranscriptMessage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct TranscriptMessage {
    pub id: EventId,
    pub role: Role,
    pub text: String,
    /// For a tool: its name and subject. For context: its label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
    Tool,
    Context,
}

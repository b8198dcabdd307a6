//! A session's log as records in time, and the diffs that its tool calls alone imply.

use serde::{Deserialize, Serialize};

use crate::{Changes, EventId, RowKey, SessionId, Timestamp, ToolSpec, Usage, request::requests};

requests! { TraceRequest for "trace" {
    GetTrace -> Vec<TraceRecord>,
    GetTraceDetail -> TraceDetail,
    ReplayTrace -> Replay,
}}

/// The path from the root to the head, oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetTrace {
    pub session: SessionId,
    /// Only the records after this event, which must be on the path.
    pub after: Option<EventId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct TraceRecord {
    pub seq: i64,
    pub event: EventId,
    pub row: RowKey,
    pub kind: RecordKind,
    /// It opens a turn.
    pub opens_turn: bool,
    /// A tool's name, a context's label or a model's name.
    pub name: String,
    /// The start of a text, or a tool's subject or command.
    pub summary: String,
    /// The start of a tool's result.
    pub result: String,
    pub failed: bool,
    /// The call wrote, or could have.
    pub writes: bool,
    pub start: Timestamp,
    pub duration_ms: u64,
}

/// The first three are the lane Input, the next two Model, and the last Tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    System,
    User,
    Context,
    Assistant,
    Retry,
    Tool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetTraceDetail {
    pub event: EventId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct TraceDetail {
    /// A message's text, a reply's text, the system prompt, or a tool's result.
    pub text: String,
    pub thought: Option<String>,
    /// A call's arguments by name. A string is given as it is, anything else as JSON.
    pub arguments: Vec<(String, String)>,
    /// The called tool as it was offered; for the system prompt, all of them.
    pub tools: Vec<ToolSpec>,
    pub usage: Option<Usage>,
    pub first_token_ms: Option<u64>,
}

/// Rebuilds the files from the `write` and `edit` calls after `from`, up to and including `to`.
/// It needs no checkpoint.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReplayTrace {
    pub session: SessionId,
    /// A record's `seq`. `None` is the start.
    pub from: Option<i64>,
    /// `None` is the head.
    pub to: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    /// [`GetDiff`](crate::GetDiff) shows each of them.
    pub changes: Changes,
    pub notes: Vec<ReplayNote>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ReplayNote {
    /// The log does not say what this command did to the files.
    Command { subject: String },
    /// The log never held the whole file, so the diff shows the replaced passages only.
    MissingBase { path: String },
}

impl std::fmt::Display for ReplayNote {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Command { subject } => write!(f, "What the command \"{subject}\" changed is not shown."),
            Self::MissingBase { path } => {
                write!(f, "The log lacks the earlier text of {path}, so only the new passages are shown.")
            }
        }
    }
}

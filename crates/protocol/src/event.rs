//! The stored form of a conversation. Changing these types changes what users have on disk.

use serde::{Deserialize, Serialize};

use crate::{
    Block, Changes, ContentId, Error, EventId, ModelChoice, SessionId, Timestamp, ToolCall, ToolSpec, Usage,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub id: EventId,
    /// `None` only for [`EventBody::Root`].
    pub parent: Option<EventId>,
    /// The position in the store's one order of events.
    pub seq: i64,
    /// The session that logged it. Forks of that session inherit it.
    pub session: SessionId,
    pub time: Timestamp,
    pub body: EventBody,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum EventBody {
    Root,
    /// Opens a turn, unless it was steered into a running one.
    User(UserMessage),
    /// The system prompt and the tools on offer from here on.
    Header {
        system: String,
        tools: Vec<ToolSpec>,
    },
    Context(Context),
    Assistant(Reply),
    ToolResult(ToolResult),
    /// A request that failed and was sent again. The model never sees `partial`.
    Retry {
        attempt: u32,
        of: u32,
        error: Error,
        wait_ms: u64,
        partial: Vec<Block>,
    },
    /// Changes what the model sees of the events before it.
    Reshape(crate::Reshape),
    /// The new value of a [`SessionState`](crate::SessionState). The model does not see it.
    State {
        key: String,
        value: serde_json::Value,
    },
    TurnEnd(TurnEnd),
    /// An event of a kind that this version does not know is kept and passed over.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UserMessage {
    pub text: String,
    pub steered: bool,
    pub model: Option<ModelChoice>,
    /// `None` when the person wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<crate::Image>,
}

/// The sender of a message that the person did not type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Source {
    /// The id of the plugin that sent it.
    pub plugin: String,
    /// What the chat shows after "From", and the model is told.
    pub label: String,
    /// The session whose agent wrote it, if one did.
    pub session: Option<SessionId>,
    /// The plugin's own.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub data: serde_json::Value,
}

impl Source {
    /// The line that the chat shows for a prompt which is meant for the model alone.
    pub fn gist(&self) -> Option<&str> {
        self.data["gist"].as_str()
    }

    /// Whether the person's command wrote the message, and it holds all that its turn needs.
    pub fn is_request(&self) -> bool {
        [crate::PULL_REQUEST_PLUGIN, "git"].contains(&self.plugin.as_str())
    }

    /// Whether it tells of work that an earlier turn started.
    pub fn is_report(&self) -> bool {
        [crate::SUBAGENTS_PLUGIN, crate::JOBS_PLUGIN].contains(&self.plugin.as_str())
    }
}

/// Text that a plugin, or the core, puts before the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The id of the plugin that wrote it.
    pub source: String,
    pub label: String,
    pub text: String,
    /// What the source needs to fold its state from the log. The model does not see it.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub data: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub model: ModelChoice,
    pub blocks: Vec<Block>,
    pub finish: Finish,
    pub usage: Usage,
    pub first_token_ms: u64,
    pub duration_ms: u64,
}

impl Reply {
    /// The tool calls, each with its index among the blocks.
    pub fn calls(&self) -> impl Iterator<Item = (usize, &ToolCall)> {
        self.blocks.iter().enumerate().filter_map(|(index, block)| match block {
            Block::ToolCall(call) => Some((index, call)),
            _ => None,
        })
    }

    pub fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Text { text } => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finish {
    Complete,
    /// The output limit cut it short.
    Length,
    /// Stop or a failure cut it short. Such a reply holds no tool calls.
    Incomplete,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    /// What the model is told.
    pub text: String,
    /// What the person is shown.
    pub card: ToolCard,
    /// The [`RowKey`](crate::RowKey) of the call, so that its row keeps its identity when it ends.
    pub row: String,
    /// The content that the model now knows each file to have, by its path in the workspace's log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub seen: Vec<(String, ContentId)>,
}

/// What the model is told of a call that printed nothing.
pub const NO_OUTPUT: &str = "[No output.]";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct ToolCard {
    pub tool: String,
    /// One line: a path, a pattern or a command's description.
    pub subject: String,
    /// The full input where the subject does not show it: a shell command, or invalid arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    pub status: ToolStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    pub duration_ms: u64,
    /// Shown to the model with the result, and to the person.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<crate::Image>,
    /// The tool's own, for its plugin's card and folds.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub data: serde_json::Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ToolStatus {
    /// The model is still writing the call, or it waits for its turn. Never stored.
    Pending,
    /// Never stored.
    Running,
    /// It ran to its end. A command may still have a non-zero exit code.
    Done,
    Failed,
    Denied,
    Interrupted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct TurnEnd {
    pub status: TurnStatus,
    pub error: Option<Error>,
    pub totals: Totals,
    pub duration_ms: u64,
    /// The net effect of the turn's steps on the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum TurnStatus {
    Completed,
    Failed,
    /// Stopped by the person, or by the end of the process.
    Interrupted,
}

/// What a turn or a session has cost. A rewind does not lower a session's totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Totals {
    pub turns: u64,
    /// Replies from the model.
    pub steps: u64,
    pub model_ms: u64,
    /// The part of `model_ms` before each reply's first token.
    pub first_token_ms: u64,
    pub tool_ms: u64,
    pub usage: Usage,
}

impl Totals {
    pub fn add(&mut self, body: &EventBody) {
        match body {
            EventBody::User(message) if !message.steered => self.turns += 1,
            EventBody::Assistant(reply) => {
                self.steps += 1;
                self.model_ms += reply.duration_ms;
                self.first_token_ms += reply.first_token_ms;
                self.usage += reply.usage;
            }
            EventBody::ToolResult(result) => self.tool_ms += result.card.duration_ms,
            _ => {}
        }
    }
}

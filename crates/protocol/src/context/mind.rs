//! The context inspector, and pinned messages.

use serde::{Deserialize, Serialize};

use crate::{EventId, SessionId, SessionState, request::requests};

/// Messages that the model is given again, word for word, when a summary covers them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ContextPins(pub Vec<EventId>);

impl SessionState for ContextPins {
    const KEY: &'static str = "context-pins";
}

requests! { MindRequest for "mind" {
    InspectContext -> Vec<ContextBlock>,
    GetContextBlock -> String,
    PinInContext -> (),
}}

/// The blocks of the next request, in order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InspectContext {
    pub session: SessionId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ContextBlock {
    /// The system prompt and the tools share that of their header.
    pub event: EventId,
    /// The event's place on the path, by which the model names it.
    pub number: usize,
    pub kind: ContextBlockKind,
    /// A tool's name, or the label of a context.
    pub label: String,
    pub preview: String,
    /// Scaled to what the provider last counted.
    pub tokens: u64,
    /// The plain estimate, which a [`SurfaceSpan`](crate::SurfaceSpan) adds up.
    pub size: u64,
    pub may_start: bool,
    pub may_end: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ContextBlockKind {
    System,
    Tools,
    Summary,
    Context,
    User,
    Assistant,
    Result,
}

impl ContextBlockKind {
    pub const ALL: [Self; 7] =
        [Self::System, Self::Tools, Self::Summary, Self::Context, Self::User, Self::Assistant, Self::Result];

    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Tools => "tools",
            Self::Summary => "summary",
            Self::Context => "context",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Result => "result",
        }
    }
}

/// A block's whole text, as it is sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetContextBlock {
    pub session: SessionId,
    pub event: EventId,
    pub kind: ContextBlockKind,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinInContext {
    pub session: SessionId,
    pub message: EventId,
    pub pinned: bool,
}

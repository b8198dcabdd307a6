//! Sessions that work for another session's agent.

use serde::{Deserialize, Serialize};

use crate::{EventId, OriginKind, SessionId, SessionSummary, TurnStatus, request::requests};

pub const SUBAGENTS_PLUGIN: &str = "subagents";

requests! { SubagentRequest for "subagents" {
    GetSubagent -> SubagentProgress,
}}

impl SessionSummary {
    /// The session that this one is a subagent of.
    pub fn parent_agent(&self) -> Option<&SessionId> {
        self.origin
            .as_ref()
            .filter(|origin| origin.kind == OriginKind::Subagent)
            .map(|origin| &origin.session)
    }
}

/// The [`Source::data`](crate::Source::data) of a message to a subagent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delegation {
    /// The message in the topmost session that the work is for. The subagent's steps are logged
    /// under it, so whatever takes that message back takes them back too.
    pub answers: EventId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetSubagent {
    pub session: SessionId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SubagentProgress {
    pub steps: u64,
    pub tokens: u64,
    /// The tool and subject of its latest call.
    pub last_call: Option<(String, String)>,
    /// How its last turn ended; `None` while it runs.
    pub status: Option<TurnStatus>,
    /// Its last reply, or why it failed.
    pub text: String,
}

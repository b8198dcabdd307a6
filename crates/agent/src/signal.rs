//! What the agent tells the host as it works.

use std::sync::Arc;

use coppice_protocol::{Error, Event, EventId, SessionId, ToolCard, Update, WorkspaceId};

/// Signals about one session arrive in the order in which things happened.
#[derive(Debug)]
pub enum Signal {
    /// This process runs the session from `head` on, and signals each event that it logs.
    Started {
        session: SessionId,
        head: EventId,
    },
    Logged(Arc<Event>),
    /// More of a reply that will be logged as `event`.
    Delta {
        session: SessionId,
        event: EventId,
        block: usize,
        kind: DeltaKind,
        text: String,
    },
    /// The state of a call that has no result yet. `output` is the end of what it has printed.
    Call {
        session: SessionId,
        event: EventId,
        block: usize,
        card: ToolCard,
        output: String,
    },
    /// `failure` is one that could not be logged, such as a full disk.
    Stopped {
        session: SessionId,
        failure: Option<Error>,
    },
    /// Something else about the session changed: its settings, queue, approval, head or existence.
    Changed(SessionId),
    Files(WorkspaceId),
    /// For clients as it is.
    Publish(Update),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeltaKind {
    Text,
    Thought,
}

//! The stream that every client reads.

use serde::{Deserialize, Serialize};

use crate::{EventId, Row, RowKey, SessionDetail, SessionId, Settings, WorkspaceId, WorkspaceSummary};

/// A subscription resumes after any `seq` that it has seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Numbered {
    pub seq: u64,
    pub update: Update,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", content = "data", rename_all = "kebab-case")]
pub enum Update {
    /// Updates were missed: load everything again.
    Resync,
    Workspaces(Vec<WorkspaceSummary>),
    /// A session was created or changed.
    Session(Box<SessionDetail>),
    SessionDeleted(SessionId),
    Chat {
        session: SessionId,
        change: ChatChange,
    },
    Settings(#[cfg_attr(not(target_family = "wasm"), schemars(with = "serde_json::Value"))] Box<Settings>),
    /// Read it with [`Update::news`].
    Plugin {
        plugin: String,
        news: serde_json::Value,
    },
    /// The workspace's log has grown or was restored.
    Files(WorkspaceId),
    /// How far a long checkpoint has come; `None` when it ends.
    Capturing {
        workspace: WorkspaceId,
        progress: Option<Progress>,
    },
}

/// What a plugin tells its panels.
pub trait News: Serialize + serde::de::DeserializeOwned {
    const PLUGIN: &'static str;
}

impl Update {
    pub fn of<N: News>(news: &N) -> Self {
        Self::Plugin { plugin: N::PLUGIN.into(), news: serde_json::to_value(news).unwrap_or_default() }
    }

    pub fn news<N: News>(&self) -> Option<N> {
        match self {
            Self::Plugin { plugin, news } if plugin == N::PLUGIN => N::deserialize(news).ok(),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Progress {
    pub done: u64,
    /// 0 while it is still unknown.
    pub total: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ChatChange {
    /// New stored rows. Each takes the place of the live row with its key, wherever that stands.
    /// A reply's tool calls stay live until their results are stored.
    Stored { rows: Vec<Row>, head: EventId },
    /// The head moved elsewhere in the tree: load the chat again.
    Moved,
    /// Adds a live row at the end, or replaces the one with its key.
    Put { row: Box<Row> },
    /// Appends `text` to a live row's text or output. A text row also appends `html` and replaces `tail`.
    Append { key: RowKey, text: String, html: String, tail: String },
    /// Drops all live rows.
    Clear,
}

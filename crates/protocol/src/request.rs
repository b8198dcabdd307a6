//! Every request, with the type of its answer.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::*;

/// A request that knows what its answer looks like.
pub trait Call: Into<Request> {
    type Answer: Serialize + DeserializeOwned;
}

/// A request that a plugin answers. `body` is that plugin's own request enum.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AskPlugin {
    pub plugin: String,
    pub body: serde_json::Value,
}

/// Declares an enum of requests and the answer to each. With `for "id"`, they go to that plugin.
macro_rules! requests {
    ($(#[$doc:meta])* $group:ident $(for $plugin:literal)? { $($name:ident -> $answer:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(tag = "method", content = "params", rename_all = "kebab-case")]
        pub enum $group {
            $($name($name),)*
        }

        $(
            impl From<$group> for $crate::Request {
                fn from(request: $group) -> Self {
                    let body = serde_json::to_value(request).unwrap_or_default();
                    Self::AskPlugin($crate::AskPlugin { plugin: $plugin.into(), body })
                }
            }
        )?

        $(
            impl $crate::Call for $name {
                type Answer = $answer;
            }

            impl From<$name> for $crate::Request {
                fn from(call: $name) -> Self {
                    Self::from($group::$name(call))
                }
            }
        )*
    };
}
pub(crate) use requests;

/// Matches on an enum of requests, and ties each handler to the answer type that its request declares.
#[macro_export]
macro_rules! route {
    ($request:expr, $group:ident { $($name:ident($call:pat) => $handler:expr,)* }) => {
        match $request {
            $($group::$name($call) => {
                let answer: <$crate::$name as $crate::Call>::Answer = $handler;
                serde_json::to_value(answer).map_err($crate::Error::internal)
            })*
        }
    };
}

/// Who sent a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// At the window or the terminal.
    Person,
    /// Another program or agent. It cannot approve, rewind, delete, or widen what a session may do.
    Program,
}

impl Caller {
    pub fn must_be_person(self) -> Result<()> {
        match self {
            Self::Person => Ok(()),
            Self::Program => Err(Error::new(ErrorCode::Forbidden, "Only a person can do that.")),
        }
    }
}

requests! { Request {
    AskPlugin -> serde_json::Value,
    ListSessions -> SessionList,
    OpenWorkspace -> WorkspaceSummary,
    FindWorkspace -> Option<WorkspaceSummary>,
    CloseWorkspace -> (),
    CompleteFolder -> Vec<String>,
    CreateSession -> SessionDetail,
    GetSession -> SessionDetail,
    GetState -> Option<serde_json::Value>,
    EditSession -> (),
    DeleteSession -> (),
    SendMessage -> Sent,
    EditQueued -> (),
    Stop -> (),
    AnswerApproval -> (),
    GetChat -> ChatPage,
    GetTranscript -> TranscriptView,
    ListPrompts -> Vec<Prompt>,
    ListCommands -> Vec<CommandInfo>,
    ListChanges -> Changes,
    GetDiff -> Diff,
    GetCoverage -> Coverage,
    GetPatch -> Patch,
    GetLines -> Vec<String>,
    TakeSnapshot -> CheckpointId,
    FindCheckpoint -> CheckpointId,
    GetTimeline -> TimelinePage,
    Prune -> PruneReport,
    PreviewRestore -> RestoreReport,
    ApplyRestore -> RestoreReport,
    GetSettings -> Settings,
    ChangeSetting -> Settings,
    CheckProvider -> Vec<String>,
    ImportLogs -> ImportReport,
    RunDoctor -> Vec<Check>,
    GetDiagnostics -> Diagnostics,
}}

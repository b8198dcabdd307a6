//! Every request, with the type of its answer.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::*;

/// A request that knows what its answer looks like.
pub trait Call: Into<Request> {
    type Answer: Serialize + DeserializeOwned;
}

macro_rules! requests {
    ($($name:ident -> $answer:ty,)*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "method", content = "params", rename_all = "kebab-case")]
        pub enum Request {
            $($name($name),)*
        }

        $(
            impl Call for $name {
                type Answer = $answer;
            }

            impl From<$name> for Request {
                fn from(call: $name) -> Self {
                    Self::$name(call)
                }
            }
        )*
    };
}

requests! {
    ListSessions -> SessionList,
    OpenWorkspace -> WorkspaceSummary,
    CloseWorkspace -> (),
    CompleteFolder -> Vec<String>,
    CreateSession -> SessionDetail,
    GetSession -> SessionDetail,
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
    PreviewRestore -> RestoreReport,
    ApplyRestore -> RestoreReport,
    GetSettings -> Settings,
    ChangeSetting -> Settings,
    CheckProvider -> Vec<String>,
    RunDoctor -> Vec<Check>,
}

//! The one error type that crosses crates and the wire.

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and what to try next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    /// The request makes no sense as given.
    Invalid,
    NotFound,
    /// Something else has that name.
    Taken,
    /// The caller may not do this.
    Forbidden,
    /// The session is running.
    Busy,
    /// Files or the conversation changed after the preview.
    StalePreview,
    /// A restore needs checkpoints that were pruned or deleted.
    CheckpointsGone,
    /// A stated limit was passed.
    TooLarge,
    Config,
    /// No provider or model is set up.
    NoModel,
    /// Stored data failed a check.
    Damaged,
    /// The data was written by a later Coppice.
    NewerVersion,
    Storage,
    Io,
    Cancelled,
    Auth,
    Quota,
    RateLimit,
    ContextWindow,
    /// The provider rejected the request or refused to answer.
    Rejected,
    /// The provider failed or sent something that is not a reply.
    Server,
    Network,
    Timeout,
    /// The reply ended before its closing event.
    StreamCut,
    #[serde(other)]
    Internal,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorCode::Internal, cause.to_string())
    }

    /// For example `Error::io("read", path, cause)`: "Cannot read /a/b: permission denied".
    pub fn io(verb: &str, path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorCode::Io, format!("Cannot {verb} {}: {cause}", path.display()))
    }

    pub fn checkpoints_gone(message: &str) -> Self {
        Self::new(ErrorCode::CheckpointsGone, message)
            .with_hint("Rewind the chat only, or choose a later message.")
    }

    pub fn output_limit() -> Self {
        Self::new(ErrorCode::Rejected, "The reply reached the model's output limit.")
            .with_hint("Send \"continue\" to go on.")
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\n{hint}"))
    }
}

impl std::error::Error for Error {}

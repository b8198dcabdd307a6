//! Sending a message again, edited or to another model: a rewind, then [`SendAgain`].

use serde::{Deserialize, Serialize};

use crate::{
    EventId, Image, ModelChoice, RestoreReport, RestoreTarget, RestoreWarning, RewindScope, SessionId,
    request::requests,
};

/// Checks that the message could be sent, before anything is taken back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PrepareResend {
    pub session: SessionId,
    /// The message, or a later event of the turn that it opened.
    pub event: EventId,
    /// Each `None` keeps the message's own.
    pub text: Option<String>,
    pub images: Option<Vec<Image>>,
    /// `None` is the session's.
    pub model: Option<ModelChoice>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resend {
    pub session: SessionId,
    /// The message that this one replaces.
    pub message: EventId,
    pub text: String,
    pub images: Vec<Image>,
    pub model: ModelChoice,
    /// The person did not type it, so it goes again unchanged and under its source.
    #[serde(default)]
    pub is_relayed: bool,
}

impl Resend {
    pub fn rewind(&self) -> RestoreTarget {
        let (session, message) = (self.session.clone(), self.message.clone());
        RestoreTarget::Rewind { session, message, scope: RewindScope::Both, fork: false }
    }

    /// Whether the person should see this preview of the rewind. Taking back words alone loses nothing.
    pub fn needs_a_look(preview: &RestoreReport) -> bool {
        let is_routine = |warning| matches!(warning, &RestoreWarning::CommandsRan { .. });
        !preview.files.is_empty() || !preview.warnings.iter().all(is_routine)
    }
}

/// Makes its model the session's, and sends it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SendAgain(pub Resend);

requests! { ResendRequest for "resend" {
    PrepareResend -> Resend,
    SendAgain -> EventId,
}}

//! Thumbs on turns and notes on sessions. They stay on this machine.

use serde::{Deserialize, Serialize};

use crate::{EventId, News, SessionId, Timestamp, request::requests};

pub const FEEDBACK_PLUGIN: &str = "feedback";

requests! { FeedbackRequest for "feedback" {
    ListFeedback -> Vec<Feedback>,
    ListThumbs -> Vec<((SessionId, EventId), Thumb)>,
    RateTurn -> (),
    DeleteFeedback -> (),
}}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Thumb {
    Up,
    Down,
}

impl Thumb {
    pub const ALL: [Self; 2] = [Self::Up, Self::Down];

    pub fn name(self) -> &'static str {
        match self {
            Self::Up => "up",
            Self::Down => "down",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub id: i64,
    pub time: Timestamp,
    pub session: SessionId,
    /// The session's.
    pub title: String,
    /// The event that ended the turn. `None` for a note on the whole session.
    pub turn: Option<EventId>,
    /// The start of the message that the turn answered.
    pub prompt: String,
    pub thumb: Option<Thumb>,
    pub note: String,
}

/// Newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListFeedback;

/// By session and turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListThumbs;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RateTurn {
    pub session: SessionId,
    pub turn: EventId,
    /// `None` takes it back. A note on the turn stays.
    pub thumb: Option<Thumb>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteFeedback {
    pub id: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FeedbackChanged;

impl News for FeedbackChanged {
    const PLUGIN: &'static str = FEEDBACK_PLUGIN;
}

//! Searching the text of all sessions.

use serde::{Deserialize, Serialize};

use crate::{EventId, Line, Role, SessionId, Timestamp, request::requests};

requests! { LookupRequest for "lookup" {
    SearchMessages -> Vec<MessageHit>,
    MarkSession -> (),
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MarkSession {
    pub session: SessionId,
    pub mark: SessionMark,
    pub on: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionMark {
    Pinned,
    Unread,
}

/// Messages first and then tool calls, each newest first. Empty text only brings the index up to date.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchMessages {
    pub text: String,
    /// At most 1,000.
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MessageHit {
    /// A session that shows the message: the one that logged it, or else a fork that kept it.
    pub session: SessionId,
    pub title: String,
    /// Set when only a line that a rewind left behind holds it.
    pub line: Option<Line>,
    /// The other sessions that show it, last used first.
    pub also_in: Vec<SharingSession>,
    pub message: EventId,
    pub role: Role,
    pub time: Timestamp,
    pub snippet: MarkedText,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SharingSession {
    pub session: SessionId,
    pub title: String,
}

impl MessageHit {
    /// For a terminal, a line for each of the other sessions.
    pub fn also_in_lines(&self) -> String {
        self.also_in.iter().map(|other| format!("\n  also in {}  {}", other.session, other.title)).collect()
    }
}

/// Plain text in pieces, each with whether it matched a search.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MarkedText(pub Vec<(String, bool)>);

impl FromIterator<(char, bool)> for MarkedText {
    fn from_iter<I: IntoIterator<Item = (char, bool)>>(characters: I) -> Self {
        let mut pieces: Vec<(String, bool)> = Vec::new();
        for (character, marked) in characters {
            match pieces.last_mut() {
                Some((text, same)) if *same == marked => text.push(character),
                _ => pieces.push((character.into(), marked)),
            }
        }
        Self(pieces)
    }
}

impl std::fmt::Display for MarkedText {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|(text, _)| f.write_str(text))
    }
}

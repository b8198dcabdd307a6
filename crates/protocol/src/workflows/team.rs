//! A run's members, their board and their mail.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{SessionId, Timestamp};

/// The sender of the mail that the person writes.
pub const MAIL_FROM_PERSON: &str = "person";
/// The address of every member.
pub const MAIL_TO_ALL: &str = "all";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunMember {
    pub id: String,
    pub role: String,
    /// It is made at the member's first turn.
    pub session: SessionId,
    pub model: String,
    /// The title of the step that it is at.
    pub doing: Option<String>,
    pub fired: bool,
    pub turns: u64,
    pub tokens: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BoardStatus {
    #[default]
    Pending,
    InProgress,
    Completed,
    Deleted,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoardTask {
    pub id: String,
    pub revision: u64,
    pub subject: String,
    pub description: String,
    pub status: BoardStatus,
    pub owner: Option<String>,
    /// When the owner's claim ends. The host's own claims never do.
    pub lease_until: Option<Timestamp>,
    /// How often it has been claimed.
    pub claims: u64,
    pub blocked_by: Vec<String>,
    pub write_scopes: Vec<String>,
    /// A queue takes lower numbers first, and none below zero.
    pub priority: i64,
    /// The preset's own.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunMail {
    /// Its place among the run's mail, from 1.
    pub id: u64,
    pub from: String,
    pub to: Vec<String>,
    pub text: String,
    pub time: Timestamp,
    /// Those of `to` who have not had it yet.
    #[serde(default)]
    pub unread: Vec<String>,
}

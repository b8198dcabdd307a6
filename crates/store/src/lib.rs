//! Sessions as a tree of events.
//!
//! Events are append-only and each names its parent. A session is a pointer to one of them; a fork
//! is a second pointer into the same tree. Every change here is one transaction.

mod branches;
mod bridge;
mod check;
mod events;
mod feedback;
pub mod images;
pub mod imports;
mod inbox;
pub mod lookup;
mod moves;
mod outside;
pub mod permissions;
pub mod records;
mod repair;
mod runs;
mod schedules;
mod sessions;
mod spending;
mod states;
mod step_stores;
mod subagents;
mod thinking;
mod titles;
mod tree;
mod workspaces;

use std::path::Path;

pub use branches::{BranchEffects, JournalEntry};
use coppice_db::Database;
use coppice_protocol::{Error, ErrorCode, Result};
pub use feedback::NewFeedback;
pub use inbox::{Controls, Mail};
pub use moves::Move;
pub use runs::RunEntry;
pub use schedules::ScheduleStamp;
use serde::{Serialize, de::DeserializeOwned};
pub use sessions::{NewSession, Session};
pub use spending::Booking;
pub use thinking::TreeEdit;
pub use tree::Divergence;

static MIGRATOR: sqlx::migrate::Migrator = sqlx::migrate!("../../migrations/sessions");
const PAGE_BYTES: u32 = 4096;

pub struct Store {
    db: Database,
    /// By this process, since anyone last asked.
    records_written: std::sync::atomic::AtomicBool,
}

impl Store {
    pub async fn open(path: &Path) -> Result<Self> {
        let db = Database::open(path, &MIGRATOR, PAGE_BYTES).await?;
        Ok(Self { db, records_written: false.into() })
    }

    pub fn path_on_disk(&self) -> &Path {
        self.db.path()
    }

    /// A number that changes when another process writes.
    pub async fn data_version(&self) -> Result<i64> {
        self.db.data_version().await
    }

    /// Makes everything so far survive a power cut, not only a killed process.
    pub async fn flush(&self) -> Result<()> {
        self.db.flush().await
    }
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

fn from_json<T: DeserializeOwned>(json: &str, what: impl std::fmt::Display) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| {
        Error::new(ErrorCode::Damaged, format!("The stored {what} cannot be read: {cause}."))
            .with_hint("Run `coppice doctor`.")
    })
}

/// The first line of `text`, cut to `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let mut characters = line.chars().map(|character| if character.is_control() { ' ' } else { character });
    let mut short: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        short.truncate(short.trim_end().len());
        short.push('…');
    }
    short
}

/// The one id among `matches`, which all start with `prefix`.
pub fn only_match<T: std::fmt::Display>(kind: &str, prefix: &str, mut matches: Vec<T>) -> Result<T> {
    match matches.as_slice() {
        _ if prefix.is_empty() => Err(Error::invalid(format!("The {kind} id is empty."))),
        [] => Err(Error::not_found(format!("There is no {kind} \"{prefix}\"."))),
        [_] => Ok(matches.remove(0)),
        [first, second, ..] => Err(Error::invalid(format!(
            "\"{prefix}\" fits more than one {kind}, such as {first} and {second}. Give more of the id."
        ))),
    }
}

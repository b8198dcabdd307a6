//! The progress scoreboard.

use serde::{Deserialize, Serialize};

use crate::{CheckpointId, ContentId, EventId, SessionId, SessionState, Timestamp, request::requests};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scoreboard {
    /// Counts the agent's writes.
    pub revision: u32,
    pub rows: Vec<TrackRow>,
    pub note: String,
    /// The newest last.
    pub milestones: Vec<Milestone>,
    /// Rows that were taken off since the last milestone.
    pub removed: Vec<RemovedRow>,
    /// Hidden until the next write.
    pub dismissed: bool,
    /// Counts the person's requests that the model be given the whole board.
    pub recitals: u32,
}

impl SessionState for Scoreboard {
    const KEY: &'static str = "scoreboard";
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrackRow {
    pub id: String,
    pub label: String,
    pub percent: u32,
    pub status: TrackStatus,
    pub note: String,
    pub evidence: String,
    /// What the evidence names, and whether each was found.
    pub proofs: Vec<TrackProof>,
    /// Each label, with whether it is done.
    pub items: Vec<(String, bool)>,
    pub detail: String,
    pub sources: Vec<String>,
    pub refs: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrackStatus {
    #[default]
    Pending,
    Active,
    Blocked,
    Done,
}

impl TrackStatus {
    pub const ALL: [Self; 4] = [Self::Pending, Self::Active, Self::Blocked, Self::Done];

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Active => "active",
            Self::Blocked => "blocked",
            Self::Done => "done",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrackProof {
    pub name: String,
    pub of: ProofOf,
    pub state: EvidenceState,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum ProofOf {
    File {
        content: Option<ContentId>,
    },
    Commit,
    /// `at` is the workspace's newest checkpoint when it was checked.
    Command {
        at: Option<CheckpointId>,
    },
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EvidenceState {
    /// The file or commit exists, or the command ran in this conversation and succeeded.
    Checked,
    /// It held, but files have changed since.
    Stale,
    /// It is only the model's word.
    Claimed,
}

impl EvidenceState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Checked => "checked",
            Self::Stale => "stale",
            Self::Claimed => "claimed",
        }
    }
}

impl TrackRow {
    /// That of its weakest proof. `None` without evidence.
    pub fn evidence_state(&self) -> Option<EvidenceState> {
        let weakest = self.proofs.iter().map(|proof| proof.state).max();
        (!self.evidence.is_empty()).then(|| weakest.unwrap_or(EvidenceState::Claimed))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RemovedRow {
    pub id: String,
    pub label: String,
    pub percent: u32,
    pub by_person: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    /// The `n` of `cp-n`.
    pub number: u32,
    pub label: String,
    pub time: Timestamp,
    pub checkpoint: CheckpointId,
    /// `None` without git, and on a detached HEAD.
    pub branch: Option<String>,
    /// `None` without git, and before the first commit.
    pub head: Option<String>,
    /// The first uncommitted files.
    pub dirty: Vec<String>,
    pub percent: u32,
    /// The percent of each row, by id.
    pub rows: Vec<(String, u32)>,
}

impl Scoreboard {
    /// Each item is one unit, and so is a row without items.
    pub fn exact_percent(&self) -> f64 {
        let units = |row: &TrackRow| row.items.len().max(1) as f64;
        let done = |row: &TrackRow| match row.items.len() {
            0 => f64::from(row.percent),
            _ => 100.0 * row.items.iter().filter(|(_, done)| *done).count() as f64,
        };
        self.rows.iter().map(done).sum::<f64>() / self.rows.iter().map(units).sum::<f64>().max(1.0)
    }

    /// 100 only when every row is done.
    pub fn percent(&self) -> u32 {
        (self.exact_percent().round() as u32).min(if self.open_rows() > 0 { 99 } else { 100 })
    }

    pub fn open_rows(&self) -> usize {
        self.rows.iter().filter(|row| row.status != TrackStatus::Done).count()
    }

    /// The three rows that have moved most since the last milestone, each with its change.
    pub fn largest_changes(&self) -> Vec<(&TrackRow, i32)> {
        let Some(last) = self.milestones.last() else { return Vec::new() };
        let before = |row: &TrackRow| {
            last.rows.iter().find(|(id, _)| *id == row.id).map_or(0, |(_, percent)| *percent)
        };
        let changes = self.rows.iter().map(|row| (row, row.percent as i32 - before(row) as i32));
        let mut changes: Vec<_> = changes.filter(|(_, change)| *change != 0).collect();
        changes.sort_by_key(|(_, change)| -change.abs());
        changes.truncate(3);
        changes
    }
}

requests! { ScoreboardRequest for "scoreboard" {
    GetScoreboard -> ScoreboardView,
    ListTracks -> Vec<TrackListing>,
    ActOnTrack -> Option<EventId>,
}}

/// The board, with its evidence checked against the files as they are now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetScoreboard {
    pub session: SessionId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoreboardView {
    pub board: Scoreboard,
    /// Since the last milestone.
    pub commits: Option<u64>,
    pub play: PlayState,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum PlayState {
    #[default]
    Off,
    Playing {
        turns: u32,
        of: u32,
    },
    Ended {
        why: PlayEnd,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlayEnd {
    /// Every row is done or blocked.
    NothingOpen,
    Budget,
    NoProgress,
    /// A turn failed or was stopped.
    Interrupted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListTracks;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrackListing {
    pub session: SessionId,
    pub title: String,
    pub cwd: String,
    pub percent: u32,
    pub rows: usize,
    pub open_rows: usize,
    pub dismissed: bool,
}

/// Answers with the message that it sent, if it sent one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ActOnTrack {
    pub session: SessionId,
    pub action: TrackAction,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrackAction {
    Pursue(String),
    Delegate(String),
    DismissRow(String),
    Align,
    Scout,
    CheckpointRequest,
    Play,
    Pause,
    /// Without `force`, only once every row is done.
    Dismiss {
        force: bool,
    },
    Reopen,
}

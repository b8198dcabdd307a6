//! A race: one prompt, run in several worktrees at once.

use serde::{Deserialize, Serialize};

use crate::{
    Activity, Branch, BranchId, BranchStart, Changes, Error, EventId, ModelChoice, RaceId, SessionId,
    Timestamp, Totals, TurnStatus,
};

pub const RACE_SIZES: std::ops::RangeInclusive<usize> = 2..=4;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Race {
    pub id: RaceId,
    pub source: SessionId,
    pub prompt: String,
    /// Run in each worktree whenever a turn ends there.
    pub check: Option<String>,
    /// The messages of the turn that it runs again. A winner takes the place of their changes.
    #[serde(default)]
    pub replaces: Vec<EventId>,
    pub started_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StartRace {
    pub session: SessionId,
    /// Empty to take the message that the race starts before.
    pub prompt: String,
    pub start: BranchStart,
    /// One for each worktree. `None` is the session's own.
    pub models: Vec<Option<ModelChoice>>,
    pub check: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetStandings {
    pub race: RaceId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Standings {
    pub race: Race,
    pub entrants: Vec<Entrant>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entrant {
    pub branch: Branch,
    pub model: Option<ModelChoice>,
    pub activity: Activity,
    /// Of its last turn, once one has ended.
    pub status: Option<TurnStatus>,
    pub error: Option<Error>,
    pub totals: Totals,
    /// The start of its last reply.
    pub answer: String,
    /// Since the race began.
    pub changes: Changes,
    pub check: Option<RaceCheck>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RaceCheck {
    /// `None` while it runs.
    pub exit_code: Option<i32>,
    /// The end of what it printed.
    pub output: String,
    pub duration_ms: u64,
}

impl Entrant {
    /// Waiting for the model and for tools.
    pub fn time_ms(&self) -> u64 {
        self.totals.model_ms + self.totals.tool_ms
    }

    pub fn tokens(&self) -> u64 {
        self.totals.usage.input + self.totals.usage.output
    }

    /// Added and removed.
    pub fn lines(&self) -> (u64, u64) {
        self.changes.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed))
    }
}

/// Runs the check command again in one worktree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunRaceCheck {
    pub branch: BranchId,
}

/// Applies one entrant's changes and discards the other entrants. If a file conflicts, nothing changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ApplyWinner {
    pub branch: BranchId,
    /// The winner's version replaces the whole of such a file instead.
    #[serde(default)]
    pub force: bool,
}

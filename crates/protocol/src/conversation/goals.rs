//! An objective that the agent works at, round after round, within a budget.

use serde::{Deserialize, Serialize};

use crate::{SessionId, SessionState, Timestamp, request::requests};

pub const GOALS_PLUGIN: &str = "goals";

requests! { GoalRequest for "goals" {
    ChangeGoal -> (),
}}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GoalState {
    pub goal: Option<SessionGoal>,
}

impl SessionState for GoalState {
    const KEY: &'static str = "goal";
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SessionGoal {
    pub id: String,
    /// Rises with each change but the count of rounds and tokens.
    pub revision: u32,
    pub objective: String,
    pub status: GoalStatus,
    /// Why it is blocked.
    pub reason: Option<String>,
    pub rounds: u32,
    pub max_rounds: u32,
    /// Output and uncached input, those of subagents included.
    pub tokens: u64,
    pub max_tokens: Option<u64>,
    pub drive: GoalDrive,
}

/// Where and when a goal was last set going. A fork or a later rewind finds it out of date.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GoalDrive {
    pub session: SessionId,
    pub since: Timestamp,
    /// The session's tokens when [`SessionGoal::tokens`] was last brought up to date.
    pub counted: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GoalStatus {
    Active,
    Paused,
    Blocked,
    OutOfBudget,
    Complete,
}

impl SessionGoal {
    pub fn has_tokens_left(&self) -> bool {
        self.max_tokens.is_none_or(|most| self.tokens < most)
    }

    pub fn has_budget_left(&self) -> bool {
        self.rounds < self.max_rounds && self.has_tokens_left()
    }
}

impl std::fmt::Display for SessionGoal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let status = match self.status {
            GoalStatus::Active => "active",
            GoalStatus::Paused => "paused",
            GoalStatus::Blocked => "blocked",
            GoalStatus::OutOfBudget => "out of budget",
            GoalStatus::Complete => "complete",
        };
        write!(
            f,
            "The goal is {status}, at round {} of {} and {}",
            self.rounds, self.max_rounds, self.tokens
        )?;
        self.max_tokens.iter().try_for_each(|most| write!(f, " of {most}"))?;
        write!(f, " tokens: {}", self.objective)?;
        self.reason.iter().try_for_each(|reason| write!(f, "\nBlocked by: {reason}"))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeGoal {
    pub session: SessionId,
    pub change: GoalChange,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GoalChange {
    Start(GoalTerms),
    Edit(GoalTerms),
    Pause,
    Resume,
    Clear,
}

/// What is left out stays as it is, or takes its default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GoalTerms {
    pub objective: Option<String>,
    pub max_rounds: Option<u32>,
    /// 0 lifts the limit.
    pub max_tokens: Option<u64>,
}

/// `250000`, `250k` or `2M`.
pub fn parse_token_budget(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    let scaled = [("k", 1000), ("m", 1_000_000), ("", 1)];
    let (digits, scale) =
        scaled.into_iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, scale)))?;
    digits.parse::<u64>().ok()?.checked_mul(scale)
}

//! What the use of models has cost.

use serde::{Deserialize, Serialize};

use crate::{EventId, ModelChoice, ModelEntry, ModelFacts, SessionId, Usage, request::requests};

/// The longest period of a report.
pub const MAX_USAGE_DAYS: u32 = 3660;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub requests: u64,
    pub usage: Usage,
    /// Of the requests whose model has prices, in US dollars. `None` when none has.
    pub cost: Option<f64>,
    /// The requests that `cost` leaves out.
    pub unpriced: u64,
}

impl Spent {
    pub fn add(&mut self, usage: Usage, cost: Option<f64>) {
        self.requests += 1;
        self.usage += usage;
        match cost {
            Some(cost) => *self.cost.get_or_insert(0.0) += cost,
            None => self.unpriced += 1,
        }
    }

    /// Such as `$1.20`, or `$1.20+` where a price is missing. `None` when all are.
    pub fn money(&self) -> Option<String> {
        Some(format!("{}{}", dollars(self.cost?), if self.unpriced > 0 { "+" } else { "" }))
    }

    /// The share of the input that came from the cache.
    pub fn cache_percent(&self) -> Option<u64> {
        (self.usage.cached * 100).checked_div(self.usage.input)
    }
}

/// Only nothing at all reads as zero.
pub fn dollars(amount: f64) -> String {
    match amount {
        0.0 | 0.1.. => format!("${amount:.2}"),
        0.01.. => format!("${amount:.3}"),
        0.0001.. => format!("${amount:.4}"),
        _ => "< $0.0001".into(),
    }
}

/// A session's spending with that of its subagents, or one turn's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GetSpent {
    Session(SessionId),
    /// By the event of its end.
    Turn(EventId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetUsage {
    /// Counted back from today, in local time.
    pub days: u32,
    pub session: Option<SessionId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UsageReport {
    pub total: Spent,
    /// Every day of the period, oldest first, named as `2027-01-31`.
    pub days: Vec<UsageLine>,
    /// These three have the dearest first.
    pub models: Vec<UsageLine>,
    pub sessions: Vec<UsageLine>,
    pub purposes: Vec<UsageLine>,
    /// Of the one session, along its present line.
    pub turns: Vec<UsageLine>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UsageLine {
    /// Empty for a deleted session.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    #[serde(flatten)]
    pub spent: Spent,
}

/// Those that were used, most recent first, then the others that a provider lists.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListModels;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownModel {
    #[serde(flatten)]
    pub choice: ModelChoice,
    #[serde(flatten)]
    pub facts: ModelFacts,
    /// The person's own entry for this model at this provider.
    pub entry: ModelEntry,
}

requests! { UsageRequest for "usage" {
    GetSpent -> Spent,
    GetUsage -> UsageReport,
    ListModels -> Vec<KnownModel>,
}}

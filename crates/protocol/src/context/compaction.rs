//! Changes to the surface, which is the part of a conversation that the model sees.

use serde::{Deserialize, Serialize};

use crate::{
    Error, EventBody, EventId, ModelChoice, News, Result, SessionId, Timestamp, Usage, request::requests,
};

/// One change to the surface. The events that it hides stay on the path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reshape {
    pub change: SurfaceChange,
    /// The tokens of a request, estimated.
    pub before: u64,
    pub after: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SurfaceChange {
    Summary(Box<Compaction>),
    /// These tool results keep only their two ends, `bytes` in all.
    Trim {
        results: Vec<EventId>,
        bytes: usize,
    },
    /// Each of these tool results, with its call, gives way to one line.
    Tombstones {
        results: Vec<(EventId, String)>,
    },
    /// Brings back what a summary covers.
    Undo {
        summary: EventId,
    },
    /// No route wrote a summary, so nothing changed.
    Failed {
        failures: Vec<RouteFailure>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    pub span: SurfaceSpan,
    pub text: String,
    pub index: KeywordIndex,
    pub author: SummaryAuthor,
    pub cause: SummaryCause,
    /// The routes that were tried in vain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<RouteFailure>,
    /// What stands after the span, which the provider's cache no longer holds.
    pub uncached: u64,
}

/// From `start` to `end` in the order of the surface, as it was measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SurfaceSpan {
    pub start: EventId,
    pub end: EventId,
    pub blocks: usize,
    pub tokens: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SummaryAuthor {
    Model {
        model: ModelChoice,
        law: SummaryLaw,
        usage: Usage,
    },
    /// Put together without a model.
    Digest,
    /// The conversation's own agent, with `clear_mind`.
    Agent,
    Person,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SummaryCause {
    Asked,
    Tier {
        ratio: f64,
    },
    /// This model refused a request as too long.
    Overflow {
        model: ModelChoice,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RouteFailure {
    pub model: ModelChoice,
    pub error: Error,
}

/// Names from covered messages with their weights, heaviest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KeywordIndex {
    pub paths: Vec<(String, u32)>,
    pub terms: Vec<(String, u32)>,
    pub versions: Vec<(String, u32)>,
}

impl KeywordIndex {
    /// The entries that the model is shown, by heading: about 1,200 characters at most.
    pub fn shown(&self) -> [(&'static str, Vec<&str>); 3] {
        fn first(entries: &[(String, u32)], count: usize, mut room: usize) -> Vec<&str> {
            let mut fits =
                |name: &&str| room.checked_sub(name.chars().count() + 2).map(|left| room = left).is_some();
            entries.iter().map(|(name, _)| name.as_str()).filter(&mut fits).take(count).collect()
        }
        [
            ("Paths", first(&self.paths, 24, 700)),
            ("Terms", first(&self.terms, 20, 360)),
            ("Versions", first(&self.versions, 8, 95)),
        ]
    }
}

impl Compaction {
    /// The summary and its index, as the model reads them.
    pub fn full_text(&self) -> String {
        let lines = self.index.shown().into_iter().filter(|(_, names)| !names.is_empty());
        let index: String =
            lines.map(|(heading, names)| format!("\n{heading}: {}", names.join(", "))).collect();
        if index.is_empty() { self.text.clone() } else { format!("{}\n\n## Keyword Index{index}", self.text) }
    }
}

impl EventBody {
    pub fn compaction(&self) -> Option<&Compaction> {
        match self {
            Self::Reshape(Reshape { change: SurfaceChange::Summary(compaction), .. }) => Some(compaction),
            _ => None,
        }
    }
}

impl std::fmt::Display for Reshape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.change {
            SurfaceChange::Summary(summary) if summary.author == SummaryAuthor::Digest => {
                write!(f, "A digest made without a model covers {} messages", summary.span.blocks)
            }
            SurfaceChange::Summary(summary) => write!(f, "A summary covers {} messages", summary.span.blocks),
            SurfaceChange::Trim { results, .. } => {
                write!(f, "{} long tool results were trimmed", results.len())
            }
            SurfaceChange::Tombstones { results } => write!(f, "{} calls were collapsed", results.len()),
            SurfaceChange::Undo { .. } => write!(f, "A summary was undone"),
            SurfaceChange::Failed { failures } => {
                f.write_str("No summary could be written, so the conversation is as it was.")?;
                return failures
                    .iter()
                    .try_for_each(|it| write!(f, "\n{}: {}", it.model.model, it.error.message));
            }
        }?;
        write!(f, ": {} → {} tokens.", self.before, self.after)
    }
}

/// How much a summary may leave out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SummaryLaw {
    Gentle,
    Standard,
    Consolidating,
    Maximum,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompactionTier {
    /// The share of the window at which it fires.
    pub ratio: f64,
    /// The share of the window that stays word for word.
    #[serde(alias = "retainRatio", alias = "retainratio")]
    pub retain_ratio: f64,
    pub law: SummaryLaw,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CompactionMode {
    /// One tier, at 80%.
    #[default]
    Late,
    Ladder,
    /// Only when the provider refuses a request.
    Overflow,
}

/// `[plugins.compaction]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CompactionSettings {
    pub mode: CompactionMode,
    /// Of the ladder.
    pub tiers: Vec<CompactionTier>,
    /// Tried in order, before the conversation's own model.
    pub models: Vec<ModelChoice>,
    #[serde(alias = "maxtokens")]
    pub max_tokens: u64,
    pub timeout_seconds: u64,
}

const fn tier(ratio: f64, retain_ratio: f64, law: SummaryLaw) -> CompactionTier {
    CompactionTier { ratio, retain_ratio, law }
}

impl Default for CompactionSettings {
    fn default() -> Self {
        let tiers = vec![
            tier(0.3, 0.12, SummaryLaw::Gentle),
            tier(0.5, 0.1, SummaryLaw::Standard),
            tier(0.7, 0.08, SummaryLaw::Consolidating),
            tier(0.9, 0.05, SummaryLaw::Maximum),
        ];
        Self { mode: CompactionMode::Late, tiers, models: Vec::new(), max_tokens: 8192, timeout_seconds: 300 }
    }
}

impl CompactionSettings {
    pub const MOST_MODELS: usize = 4;

    pub fn active_tiers(&self) -> &[CompactionTier] {
        const LATE: &[CompactionTier] = &[tier(0.8, 0.16, SummaryLaw::Standard)];
        match self.mode {
            CompactionMode::Late => LATE,
            CompactionMode::Ladder => &self.tiers,
            CompactionMode::Overflow => &[],
        }
    }

    pub fn checked(self) -> Result<Self> {
        let fits = |tier: &CompactionTier| {
            0.0 < tier.retain_ratio && tier.retain_ratio < tier.ratio && tier.ratio <= 1.0
        };
        let fault = if self.tiers.is_empty() {
            "The ladder needs at least one tier."
        } else if !self.tiers.iter().all(fits) {
            "A tier must keep more than nothing and less than its threshold, which is at most the whole window."
        } else if !self.tiers.is_sorted_by(|lower, higher| lower.ratio < higher.ratio) {
            "Each tier must start above the one before it."
        } else if self.models.len() > Self::MOST_MODELS {
            "At most four models can write summaries."
        } else if self.max_tokens < 256 || self.timeout_seconds == 0 {
            "A summary needs at least 256 tokens and one second."
        } else {
            return Ok(self);
        };
        Err(Error::new(crate::ErrorCode::Config, fault)
            .with_hint("See Settings, or [plugins.compaction] in config.toml."))
    }
}

requests! { CompactionRequest for "compaction" {
    GetPressure -> Pressure,
    GetCompactionReport -> CompactionReport,
    GetCompactionSettings -> CompactionSettings,
    CompactSpan -> Reshape,
    UndoSummary -> Reshape,
}}

/// Reads only the newest events, so it is cheap in a session of any length.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetPressure {
    pub session: SessionId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pressure {
    pub tokens: u64,
    /// `None` when the model's window is not known.
    pub window: Option<u64>,
}

impl Pressure {
    pub fn percent(&self) -> Option<u64> {
        (self.tokens * 100).checked_div(self.window?)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetCompactionReport {
    pub session: SessionId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CompactionReport {
    pub pressure: Pressure,
    /// Each with whether it can fire next.
    pub tiers: Vec<(CompactionTier, bool)>,
    pub routes: Vec<RouteHealth>,
    /// The newest 50, newest first.
    pub summaries: Vec<SummaryRecord>,
    /// These three are over all summaries on the path.
    pub count: u64,
    pub usage: Usage,
    pub uncached: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RouteHealth {
    pub model: ModelChoice,
    /// How its last try in this conversation went.
    pub last: Option<Result<()>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SummaryRecord {
    pub id: EventId,
    pub time: Timestamp,
    pub reshape: Reshape,
    /// Of its text, sanitised.
    pub html: String,
    /// In dollars, where the model's prices are known.
    pub cost: Option<f64>,
    /// The model sees it, so it can be undone.
    pub shown: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetCompactionSettings;

/// Covers a span with the person's `notes`, or without any, with a model's summary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CompactSpan {
    pub session: SessionId,
    /// `None` is the whole conversation.
    pub span: Option<SurfaceSpan>,
    pub notes: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UndoSummary {
    pub session: SessionId,
    /// `None` is the newest that the model sees.
    pub summary: Option<EventId>,
}

/// A model has begun or finished writing a summary.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summarising {
    pub session: SessionId,
    pub busy: bool,
}

impl News for Summarising {
    const PLUGIN: &'static str = "compaction";
}

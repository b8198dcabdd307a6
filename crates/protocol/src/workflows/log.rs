//! A run's journal, as a log to read or to keep.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Answers with the file's text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExportRunLog {
    pub run: String,
    /// A swarm's lane, a member or a step. Empty for all.
    pub lane: String,
    /// Empty for all.
    pub types: Vec<RunLogType>,
    /// A line of JSON for each entry, with nothing cut.
    pub whole: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunLogType {
    Run,
    Step,
    Gate,
    Member,
    Task,
    Mail,
    Artifact,
    Record,
}

impl RunLogType {
    pub const ALL: [Self; 8] = [
        Self::Run,
        Self::Step,
        Self::Gate,
        Self::Member,
        Self::Task,
        Self::Mail,
        Self::Artifact,
        Self::Record,
    ];

    pub fn name(self) -> &'static str {
        ["run", "step", "gate", "member", "task", "mail", "artifact", "record"][self as usize]
    }

    /// From names with commas or spaces between them.
    pub fn list(names: &str) -> Result<Vec<Self>> {
        let named = |name: &str| {
            Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
                Error::invalid(format!("A log has no type \"{name}\"."))
                    .with_hint(format!("Choose one of: {}.", Self::ALL.map(Self::name).join(", ")))
            })
        };
        names.split([',', ' ']).filter(|name| !name.is_empty()).map(named).collect()
    }
}

//! Health checks and repairs.

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorCode};

pub const REPAIR_HINT: &str =
    "Run `coppice repair`. It keeps a copy of the damaged file, and saves what can still be read.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunDoctor {
    /// Its own skills, hooks and rules are checked too.
    pub folder: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub health: Health,
    pub detail: String,
}

impl Check {
    /// A warning that lists the `problems`, or `fine` when there are none.
    pub fn of(name: &str, fine: impl Into<String>, problems: Vec<String>) -> Self {
        match problems.is_empty() {
            true => Self { name: name.into(), health: Health::Ok, detail: fine.into() },
            false => Self { name: name.into(), health: Health::Warning, detail: problems.join("\n") },
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// Something is missing or wrongly set, and nothing is lost.
    Warning,
    Damaged,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetDiagnostics;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics {
    pub checks: Vec<Check>,
    pub log_folder: String,
    /// The checks and the end of the log, without secrets. Only this part is fit to pass on.
    pub text: String,
}

/// A damaged database that was rebuilt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    pub database: String,
    /// A copy of the file as it was.
    pub kept: String,
    /// What was lost.
    pub notes: Vec<String>,
}

impl Repair {
    pub fn lines(&self) -> impl Iterator<Item = String> + use<> {
        let whole = self.notes.is_empty().then(|| "Every row could be read.".into());
        let kept = format!("The damaged file is kept as {}.", self.kept);
        [format!("Repaired {}.", self.database)]
            .into_iter()
            .chain(whole)
            .chain(self.notes.clone())
            .chain([kept])
    }
}

impl Error {
    /// Damage that a repair mends.
    pub fn repairable(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Damaged, message).with_hint(REPAIR_HINT)
    }

    pub fn is_repairable(&self) -> bool {
        self.hint.as_deref() == Some(REPAIR_HINT)
    }
}

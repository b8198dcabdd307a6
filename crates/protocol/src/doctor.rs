//! Health checks.

use serde::{Deserialize, Serialize};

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

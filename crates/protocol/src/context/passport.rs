//! Task passports: a task's state in a file that other agent programs read and write too.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{RecordRole, WorkspaceId, request::requests};

/// Kept as it is in the file, so that keys which only another program knows survive.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Passport(pub Map<String, Value>);

impl Passport {
    pub fn text(&self, key: &str) -> &str {
        self.0.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn list(&self, key: &str) -> &[Value] {
        self.0.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn id(&self) -> &str {
        self.text("id")
    }

    pub fn title(&self) -> &str {
        Some(self.text("title")).filter(|title| !title.is_empty()).unwrap_or(self.id())
    }

    /// 0 when it has none. The format's own store reads `"3"` and `3.0` as 3.
    pub fn version(&self) -> u32 {
        let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        self.0.get("version").and_then(number).unwrap_or_default() as u32
    }

    pub fn is_proven(fact: &Value) -> bool {
        fact["verified"] == true && fact["needs_reverify"] != true
    }

    /// The words of a field, or of an element of a list.
    pub fn wording(value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(elements) => elements.iter().map(Self::wording).collect::<Vec<_>>().join("\n"),
            _ => ["claim", "what", "check"]
                .iter()
                .find_map(|key| value[key].as_str())
                .map_or_else(|| value.to_string(), str::to_owned),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PassportSummary {
    pub passport_id: String,
    pub title: String,
    pub goal: String,
    pub state_version: u32,
    pub updated_at: String,
    pub last_harness: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PassportList {
    pub folder: String,
    /// Newest update first.
    pub passports: Vec<PassportSummary>,
    /// Why each of the other `.json` files is not a passport.
    pub skipped: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PassportView {
    pub passport: Passport,
    /// What to tell the agent that takes over.
    pub handoff_prompt: String,
    /// Newest first.
    pub history: Vec<PassportVersion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PassportVersion {
    pub version: u32,
    pub role: RecordRole,
    pub harness: String,
    pub updated_at: String,
    /// The fields that differ from the version listed after it.
    pub changed: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub enum PassportSaved {
    /// `merged` when someone else had written since the expected version.
    Saved {
        passport: Passport,
        merged: bool,
    },
    Conflict(PassportConflict),
}

/// Nothing was written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PassportConflict {
    pub version: u32,
    /// The rest of the change, as it applies to `version`.
    pub mergeable: Map<String, Value>,
    pub fields: Vec<FieldConflict>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldConflict {
    pub field: String,
    pub mine: Value,
    pub theirs: Value,
}

/// What packing or landing will do, or has done.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PackReport {
    pub applied: bool,
    pub receipt: bool,
    /// As it travels, or as it will be stored.
    pub passport: Passport,
    pub from: String,
    pub note: String,
    /// The pack to write, or the folder for a pack's files.
    pub path: String,
    /// Names and sizes.
    pub files: Vec<(String, u64)>,
    /// Facts that the receiver must check again.
    pub unproven: u32,
    pub warnings: Vec<String>,
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListPassports;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenPassport {
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewPassport {
    pub title: String,
    pub goal: String,
}

/// Fields that `patch` leaves out stay, and null removes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SavePassport {
    pub id: String,
    pub expected_version: u32,
    pub patch: Map<String, Value>,
}

/// Writes an earlier version's content as a new version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RevertPassport {
    pub id: String,
    pub to: u32,
}

/// A preview, until it is given that preview's token. A name that ends in `.json` gets the flat form.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackPassport {
    pub workspace: WorkspaceId,
    pub id: String,
    pub out: String,
    pub note: String,
    pub files: Vec<String>,
    pub receipt: bool,
    pub token: Option<String>,
}

/// A preview, until it is given that preview's token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LandPack {
    pub workspace: WorkspaceId,
    pub path: String,
    pub token: Option<String>,
}

requests! { PassportRequest for "passport" {
    ListPassports -> PassportList,
    OpenPassport -> PassportView,
    NewPassport -> Passport,
    SavePassport -> PassportSaved,
    RevertPassport -> (),
    PackPassport -> PackReport,
    LandPack -> PackReport,
}}

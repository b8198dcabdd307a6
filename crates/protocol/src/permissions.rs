//! Folder trust, permission rules and the decisions of `auto`.

use serde::{Deserialize, Serialize};

/// What a folder's own files ask for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FolderTrust {
    pub folder: String,
    pub files: Vec<FolderFile>,
    /// Files that cannot be read.
    pub problems: Vec<String>,
    /// Names exactly this content.
    pub token: String,
}

impl FolderTrust {
    /// The files that are not in force as they stand.
    pub fn waiting(&self) -> impl Iterator<Item = &FolderFile> {
        self.files.iter().filter(|file| file.state != FileTrust::Trusted)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FolderFile {
    pub path: String,
    pub state: FileTrust,
    /// What it would run or allow.
    pub asks: Vec<String>,
    /// The same, of the version that was last trusted.
    pub in_force: Vec<String>,
    pub text: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileTrust {
    New,
    Changed,
    Removed,
    Trusted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrustedFolder {
    pub folder: String,
    pub files: Vec<String>,
}

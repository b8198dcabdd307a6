//! Project memory: Markdown files in a workspace's `memory` folder.

use serde::{Deserialize, Serialize};

use crate::{News, SessionId, WorkspaceId, request::requests};

/// The id of the [`RestoreOption`](crate::RestoreOption) that restores the memory files too.
pub const RESTORE_MEMORY: &str = "memory";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MemoryFile {
    Project,
    Decisions,
    Sessions,
    Archive,
}

impl MemoryFile {
    pub const ALL: [Self; 4] = [Self::Project, Self::Decisions, Self::Sessions, Self::Archive];

    pub fn name(self) -> &'static str {
        ["PROJECT.md", "DECISIONS.md", "SESSIONS.md", "SESSIONS-archive.md"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MemoryConsent {
    /// Files that are there are read, and nothing is written.
    #[default]
    Unasked,
    On,
    /// Nothing is read or written.
    Off,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemoryStatus {
    pub consent: MemoryConsent,
    /// Those that exist.
    pub files: Vec<MemoryFile>,
    /// `AGENTS.md` has the block that points other agents to the files.
    pub pointer: bool,
    /// `PROJECT.md` is 14 days or more behind the logs.
    pub stale: bool,
    /// Differs whenever a file may.
    pub stamp: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemoryPage {
    pub sections: Vec<MemorySection>,
    pub total: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemorySection {
    /// Empty for what stands above the first heading.
    pub heading: String,
    /// Without the heading.
    pub text: String,
    pub html: String,
    /// Names this section as it is now, for [`MemoryEdit`].
    pub digest: String,
    /// The session and the row of the call that wrote it.
    pub turn: Option<(SessionId, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "edit", rename_all = "kebab-case")]
pub enum MemoryEdit {
    /// Agrees to writes, and creates the missing files.
    Enable {
        chinese: bool,
    },
    Disable,
    /// Writes or removes the block in `AGENTS.md`.
    Pointer {
        on: bool,
    },
    /// Empty text removes an entry of a log.
    Rewrite {
        file: MemoryFile,
        digest: String,
        text: String,
    },
    /// Moves an archived entry back.
    Unarchive {
        digest: String,
    },
    /// Empties the files, after a checkpoint.
    Clear,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemoryHit {
    pub file: String,
    pub heading: String,
    pub text: String,
    pub score: f32,
}

/// What an import does to the files that it changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemoryImport {
    /// Each file with its unified diff.
    pub files: Vec<(MemoryFile, String)>,
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetMemory {
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadMemory {
    pub workspace: WorkspaceId,
    pub file: MemoryFile,
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditMemory {
    pub workspace: WorkspaceId,
    pub edit: MemoryEdit,
}

/// Over the files and the autopilot's vault.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchMemory {
    pub workspace: WorkspaceId,
    pub query: String,
    pub limit: u32,
}

/// Answers with the path of the new file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportMemory {
    pub workspace: WorkspaceId,
    pub path: String,
}

/// A preview, until it is given that preview's token.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportMemory {
    pub workspace: WorkspaceId,
    pub path: String,
    pub token: Option<String>,
}

requests! { MemoryRequest for "memory" {
    GetMemory -> MemoryStatus,
    ReadMemory -> MemoryPage,
    EditMemory -> (),
    SearchMemory -> Vec<MemoryHit>,
    ExportMemory -> String,
    ImportMemory -> MemoryImport,
}}

/// A record, or a folder of notes that a panel has read, may be different now.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NotesChanged;

impl News for NotesChanged {
    const PLUGIN: &'static str = "notes";
}

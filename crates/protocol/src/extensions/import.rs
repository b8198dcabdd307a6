//! Other agents' logs in, and sessions out.

use serde::{Deserialize, Serialize};

use crate::{News, Progress, SessionId, request::requests};

pub const IMPORT_PLUGIN: &str = "import";
/// What `/export` asks a client to open: its dialog for saving a file.
pub const EXPORT_MARKDOWN: &str = "export-markdown";
pub const EXPORT_WHOLE: &str = "export-whole";

requests! { ImportRequest for "import" {
    FindImports -> Vec<ImportSource>,
    StopImport -> (),
    ExportSession -> String,
}}

/// Looks where DSH, Claude Code and Codex keep their logs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindImports;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportSource {
    /// The program's name.
    pub name: String,
    pub path: String,
    pub logs: u64,
    pub bytes: u64,
}

/// The core answers this one itself, since it changes the settings too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportLogs {
    /// Files or folders.
    pub paths: Vec<String>,
    /// For the sessions whose own folder is not on this machine.
    pub folder: Option<String>,
    /// Leaves out the providers, skills and MCP servers of a DSH home.
    pub sessions_only: bool,
}

/// Ends the imports of this process. They keep the sessions that are finished, and answer as usual.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StopImport;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportReport {
    /// The new ones.
    pub sessions: Vec<SessionId>,
    /// Those whose logs have grown, or that moved to another folder.
    pub updated: Vec<SessionId>,
    /// How many were here already.
    pub unchanged: u64,
    pub providers: Vec<String>,
    pub skills: Vec<String>,
    pub servers: Vec<String>,
    /// The folders of imported sessions that are not on this machine.
    pub missing_folders: Vec<String>,
    /// What was imported only in part.
    pub warnings: Vec<String>,
    /// The files that were not imported.
    pub problems: Vec<String>,
    /// It ended before the last log.
    pub stopped: bool,
}

/// In bytes on disk. `None` when the import has ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportProgress(pub Option<Progress>);

impl News for ImportProgress {
    const PLUGIN: &'static str = IMPORT_PLUGIN;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportSession {
    pub session: SessionId,
    /// JSON Lines that import again, rather than Markdown.
    pub whole: bool,
}

//! The files of a workspace as they are on the disk now.

use serde::{Deserialize, Serialize};

use crate::{WorkspaceId, request::requests};

requests! { ExplorerRequest for "explorer" {
    GetFileTree -> Option<FileTree>,
    GetFilePreview -> Option<FilePreview>,
    GetFileLines -> Vec<String>,
}}

/// Answers with `None` while the tree still has the version `known`, so asking often is cheap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetFileTree {
    pub workspace: WorkspaceId,
    /// The folders to look into.
    pub open: Vec<String>,
    pub known: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FileTree {
    pub version: u64,
    pub entries: Vec<FileEntry>,
    /// There are more than the most that are listed.
    pub is_cut: bool,
}

#[derive(Debug, Clone, PartialEq, Hash, Serialize, Deserialize)]
pub struct FileEntry {
    /// Relative to the workspace. A folder's ends in `/`.
    pub path: String,
    pub ignored: bool,
}

/// Answers with `None` while the file still has the version `known`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetFilePreview {
    pub workspace: WorkspaceId,
    pub path: String,
    pub known: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FilePreview {
    pub version: u64,
    pub bytes: u64,
    /// `None` unless it is text. The lines come from [`GetFileLines`].
    pub lines: Option<u32>,
    /// Only the start of the text is shown.
    pub is_cut: bool,
    pub rendered: Option<RenderedFile>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RenderedFile {
    /// Sanitised HTML.
    Markdown(String),
    /// A `data:` URL.
    Image(String),
}

/// Each line as escaped, highlighted HTML.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetFileLines {
    pub workspace: WorkspaceId,
    pub path: String,
    pub offset: u32,
    /// At most 1,000.
    pub limit: u32,
}

//! Changes to files, and their diffs.

use serde::{Deserialize, Serialize};

use crate::{CheckpointId, ContentId, SessionId, WorkspaceId};

/// The first files of a set of changes, and how many there are in all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Changes {
    /// The checkpoint that recorded them, when there is exactly one.
    pub checkpoint: Option<CheckpointId>,
    pub files: Vec<FileChange>,
    pub total: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct FileChange {
    /// Relative to the workspace with `/`, or absolute when outside it.
    pub path: String,
    pub status: FileStatus,
    /// The old path of a renamed file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// `None` where the path was absent.
    pub before: Option<Version>,
    pub after: Option<Version>,
    pub added: u64,
    pub removed: u64,
    pub binary: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

/// What stood at a path.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Version {
    File {
        content: ContentId,
        mode: u32,
    },
    /// The content is the link's target.
    Link {
        content: ContentId,
    },
    Folder {
        mode: u32,
    },
    /// Unreadable or not covered. Never read as absent.
    Unknown,
}

impl Version {
    pub fn content(&self) -> Option<&ContentId> {
        match self {
            Self::File { content, .. } | Self::Link { content } => Some(content),
            Self::Folder { .. } | Self::Unknown => None,
        }
    }
}

/// A page of the diff between two contents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetDiff {
    pub workspace: WorkspaceId,
    /// Chooses the syntax.
    pub path: String,
    pub before: Option<ContentId>,
    pub after: Option<ContentId>,
    pub view: DiffView,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DiffView {
    /// Pairs removed with added lines, for two columns.
    pub split: bool,
    /// The `id` of each [`DiffRow::Gap`] to show in full.
    pub unfolded: Vec<u32>,
    pub offset: u32,
    /// At most 1,000.
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Diff {
    Text {
        rows: Vec<DiffRow>,
        /// The number of rows on all pages.
        total: u32,
        /// The row at which each run of changed lines starts.
        hunks: Vec<u32>,
    },
    /// Each side is a `data:` URL.
    Image { before: Option<String>, after: Option<String> },
    /// Each side is a size in bytes.
    Binary { before: Option<u64>, after: Option<u64> },
}

/// Every row is one line high.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum DiffRow {
    /// Unchanged lines that are folded away.
    Gap {
        id: u32,
        lines: u32,
    },
    Same {
        old: u32,
        line: DiffLine,
    },
    /// A unified view fills exactly one side.
    Changed {
        removed: Option<DiffLine>,
        added: Option<DiffLine>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DiffLine {
    pub number: u32,
    /// Escaped text, with `<span class="hl-…">` for syntax and `<mark>` for changed words.
    pub html: String,
    /// The line ending, where it is part of what changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<LineEnding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LineEnding {
    Lf,
    Crlf,
    None,
}

/// A page of the files in a set of changes, ordered by path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListChanges {
    pub workspace: WorkspaceId,
    pub of: ChangeSet,
    pub offset: u32,
    pub limit: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeSet {
    Checkpoint(CheckpointId),
    /// The net effect of a session's steps that are still applied, inherited ones included.
    Session(SessionId),
    /// From the state after `from` to the state after `to`, or to the files as they are now.
    Between {
        from: CheckpointId,
        to: Option<CheckpointId>,
    },
    /// What changed since it was last approved; with `all`, since git's HEAD or the first checkpoint.
    Review {
        all: bool,
    },
}

/// The changes as a patch that `git apply` accepts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetPatch {
    pub workspace: WorkspaceId,
    pub files: Vec<FileChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Patch {
    Text(String),
    /// Of files in another encoding than UTF-8.
    Bytes(Vec<u8>),
}

/// Highlighted lines of a file, each as in [`DiffLine::html`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetLines {
    pub workspace: WorkspaceId,
    pub path: String,
    pub content: ContentId,
    /// From 0.
    pub offset: u32,
    /// At most 1,000.
    pub limit: u32,
}

/// What the workspace's checkpoints cost, and what they leave out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetCoverage {
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub files: u64,
    pub checkpoints: u64,
    pub store_bytes: u64,
    pub uncovered: Vec<Uncovered>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Uncovered {
    pub path: String,
    pub reason: UncoveredReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum UncoveredReason {
    /// An ignored folder that a build or an install makes again.
    Rebuildable,
    /// An ignored folder with too many files or bytes.
    OverBudget,
    TooLarge,
    /// Named in `.coppiceignore`.
    Excluded,
    Unreadable,
    /// A FIFO, socket or device.
    Special,
    /// A `.git`, another worktree, or Coppice's own data.
    Reserved,
}

impl std::fmt::Display for UncoveredReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Rebuildable => "an ignored folder that a build makes again",
            Self::OverBudget => "an ignored folder too large to keep",
            Self::TooLarge => "too large to keep",
            Self::Excluded => "excluded by .coppiceignore",
            Self::Unreadable => "unreadable",
            Self::Special => "not a file, link or folder",
            Self::Reserved => "git's or Coppice's own data",
        })
    }
}

impl Changes {
    /// Adds the changes of another step to other files.
    pub fn absorb(&mut self, other: Self) {
        self.checkpoint = None;
        self.total += other.total;
        self.files.extend(other.files);
    }
}

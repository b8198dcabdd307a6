//! The labels that Coppice itself gives to checkpoints, so that a client can word them its own way.

use std::fmt;

use crate::{Author, CheckpointId, TimelineNode};

/// It is stored as the text that it displays as.
#[derive(Debug, Clone, PartialEq)]
pub enum NodeDeed {
    /// With no note.
    Snapshot,
    ApprovedFile(String),
    ApprovedFiles(usize),
    Rewind,
    Resume,
    Redo,
    /// Of the branch with this name.
    Apply(String),
    /// By git, of the branch with this name into its parent.
    Merge(String),
    /// By git, of its parent into the branch with this name.
    Sync(String),
    ReturnTo(CheckpointId),
    TakeBack(CheckpointId),
    TakeBackPart(CheckpointId),
}

impl fmt::Display for NodeDeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snapshot => f.write_str("snapshot"),
            Self::ApprovedFile(path) => write!(f, "approved {path}"),
            Self::ApprovedFiles(count) => write!(f, "approved {count} files"),
            Self::Rewind => f.write_str("Rewind"),
            Self::Resume => f.write_str("Resume"),
            Self::Redo => f.write_str("Redo"),
            Self::Apply(branch) => write!(f, "Apply {branch}"),
            Self::Merge(branch) => write!(f, "Merge {branch}"),
            Self::Sync(branch) => write!(f, "Sync {branch}"),
            Self::ReturnTo(checkpoint) => write!(f, "Roll back to {checkpoint}"),
            Self::TakeBack(checkpoint) => write!(f, "Take back {checkpoint}"),
            Self::TakeBackPart(checkpoint) => write!(f, "Take back part of {checkpoint}"),
        }
    }
}

impl NodeDeed {
    pub fn read(author: Author, label: &str) -> Option<Self> {
        Some(match (author, &label.split(' ').collect::<Vec<_>>()[..]) {
            (Author::Manual, ["snapshot"]) => Self::Snapshot,
            (Author::Review, ["approved", count, "files"]) => Self::ApprovedFiles(count.parse().ok()?),
            (Author::Review, ["approved", path @ ..]) => Self::ApprovedFile(path.join(" ")),
            (Author::Restore, ["Rewind"]) => Self::Rewind,
            (Author::Restore, ["Resume"]) => Self::Resume,
            (Author::Restore, ["Redo"]) => Self::Redo,
            (Author::Restore, ["Apply", branch @ ..]) => Self::Apply(branch.join(" ")),
            (Author::Person, ["Merge", branch @ ..]) => Self::Merge(branch.join(" ")),
            (Author::Person, ["Sync", branch @ ..]) => Self::Sync(branch.join(" ")),
            (Author::Restore, ["Roll", "back", "to", id]) => Self::ReturnTo((*id).into()),
            (Author::Restore, ["Take", "back", id]) => Self::TakeBack((*id).into()),
            (Author::Restore, ["Take", "back", "part", "of", id]) => Self::TakeBackPart((*id).into()),
            _ => return None,
        })
    }

    pub fn is_rollback(&self) -> bool {
        matches!(self, Self::ReturnTo(_) | Self::TakeBack(_) | Self::TakeBackPart(_))
    }
}

impl TimelineNode {
    /// `None` if the label is a step's, or the person's own note.
    pub fn deed(&self) -> Option<NodeDeed> {
        NodeDeed::read(self.author, &self.label)
    }
}

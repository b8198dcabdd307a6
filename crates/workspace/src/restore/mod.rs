//! Going back. A [`goal`] reads the log and says what should happen to each path, [`plan`] settles
//! that against the disk, and [`journal`] carries it out so that a crash cannot leave it half done.

mod goal;
mod incoming;
mod journal;
mod leftovers;
mod plan;
mod resume;
mod revert;
mod write;

use std::{sync::Arc, time::Instant};

use coppice_protocol::{CheckpointId, EventId, FileChoices, RestoreId, RestoreWarning, RestoredFile};

pub use incoming::{Blob, Incoming};
pub(crate) use journal::Credit;
use plan::Outcome;
pub use resume::Resumption;

#[derive(Debug, Clone, PartialEq)]
pub enum Goal {
    /// Reverts, newest first and three ways, the applied changes of these messages' steps.
    Steps { undo: Vec<EventId> },
    /// Reverts and makes again whatever steps it takes to have an earlier line as it was left.
    Resume(Resumption),
    /// As `Steps`, for only what they changed after a checkpoint.
    StepsAfter { undo: Vec<EventId>, checkpoint: CheckpointId },
    /// Takes a restore back. Files edited since are skipped unless forced.
    Reverse(RestoreId),
    /// Returns the folder to a checkpoint, whoever changed it since.
    Checkpoint(CheckpointId),
    /// Takes back one checkpoint's changes three ways, or only one run of changed lines in one path.
    OneStep { checkpoint: CheckpointId, hunk: Option<(String, u32)> },
    /// Makes changes from elsewhere, three ways. It counts as a rollback, and is undone like one.
    Merge { label: String, files: Arc<Vec<Incoming>> },
}

/// What a restore would do.
#[derive(Debug, Clone)]
pub struct Plan {
    /// By path. Only the first 500 have line counts.
    pub files: Vec<RestoredFile>,
    pub warnings: Vec<RestoreWarning>,
    /// Equal exactly when two plans do the same.
    pub token: String,
    /// What it replaces was just found sound in the store.
    secured: bool,
    outcome: Outcome,
    /// The newest node, and the time, when it was made.
    made: (i64, Instant),
    goal: Goal,
    choices: FileChoices,
}

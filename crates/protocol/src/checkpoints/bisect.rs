//! Finding the checkpoint at which a command began to fail.

use serde::{Deserialize, Serialize};

use crate::{Cause, CheckpointId, Error, News, TimelineNode, WorkspaceId, request::requests};

requests! { BisectRequest for "bisect" {
    StartBisect -> Bisection,
    GetBisect -> Option<Bisection>,
    CancelBisect -> (),
}}

/// Answers at once; each later state comes as news. One runs at a time in a workspace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StartBisect {
    pub workspace: WorkspaceId,
    /// A shell command. It passes with exit code 0; 125 means that it cannot tell.
    pub command: String,
    /// A checkpoint at which it passes. `None` searches back from now for one.
    pub good: Option<CheckpointId>,
}

/// The running or the last bisection of this process.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetBisect {
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CancelBisect {
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bisection {
    pub workspace: WorkspaceId,
    pub command: String,
    /// In the order in which they ran.
    pub trials: Vec<Trial>,
    /// How many checkpoints could still be the one.
    pub suspects: u32,
    /// `None` while it runs.
    pub outcome: Option<BisectOutcome>,
}

impl News for Bisection {
    const PLUGIN: &'static str = "bisect";
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub checkpoint: CheckpointId,
    pub label: String,
    /// `None` while it runs.
    pub verdict: Option<Verdict>,
    /// The end of what the command printed.
    pub output: String,
    pub duration_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passes,
    Fails,
    Skipped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum BisectOutcome {
    /// The command fails here and passed at the checkpoint before.
    Found {
        node: Box<TimelineNode>,
        cause: Option<Cause>,
    },
    /// It passes on the files as they are now.
    PassesNow,
    /// It fails at every checkpoint that was tried, the oldest among them.
    NeverPassed,
    Cancelled,
    Failed {
        error: Error,
    },
}

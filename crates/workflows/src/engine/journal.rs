//! The stored form of a run. Changing these types changes what users have on disk.

use std::collections::BTreeMap;

use coppice_protocol::{
    BoardTask, Error, EventId, GateOutcome, Permission, Result, RunArtifact, RunBudget, RunGate, RunMail,
    RunStatus, RunStepKind, RunSummary, SessionId,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, Who};

/// The first entry.
#[derive(Serialize, Deserialize)]
pub(crate) struct Start {
    pub summary: RunSummary,
    pub cwd: String,
    /// Until the run's session exists.
    pub permission: Permission,
    /// The message in answer to which the agent started it.
    pub message: Option<EventId>,
    /// The copy of its preset.
    pub files: BTreeMap<String, String>,
    pub params: Value,
    pub budget: RunBudget,
}

/// What a step is, before it acts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub key: String,
    pub title: String,
    pub kind: RunStepKind,
    pub after: Vec<String>,
    pub member: Option<String>,
    /// Repeating it might do its work twice.
    pub has_effect: bool,
}

/// What a step leaves beside its result.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub tokens: u64,
    pub dollars: f64,
    pub outcome: Option<GateOutcome>,
    /// The files that a gate judged, each with its hash.
    pub inputs: Vec<(String, String)>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Entry {
    Status(RunStatus, Option<Error>),
    Completed(Value),
    Params(Value),
    Budget(RunBudget),
    Planned(Vec<Plan>),
    Began(Plan),
    Skipped(Plan),
    Ended {
        key: String,
        result: Result<Value>,
        receipt: Receipt,
    },
    /// With the choice that makes the step fail.
    Asked {
        plan: Plan,
        gate: RunGate,
        refusal: Option<String>,
    },
    Answered {
        key: String,
        answer: Answer,
        inputs: Vec<(String, String)>,
    },
    /// These steps are to run again, as their next attempt.
    Forgot(Vec<String>),
    /// These steps began earlier, and the run has not come back to them.
    Stranded(Vec<String>),
    Hired {
        who: Who,
        session: SessionId,
    },
    Fired(String),
    Task(BoardTask),
    /// With the senders of the mail that led to it.
    Mail {
        mail: RunMail,
        chain: Vec<String>,
    },
    /// The member has had its mail up to this id.
    Acknowledged {
        member: String,
        upto: u64,
    },
    Artifact(RunArtifact),
    Record {
        kind: String,
        id: String,
        value: Value,
    },
}

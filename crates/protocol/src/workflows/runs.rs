//! Runs: starting one, its steps and gates, and acting on it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    BoardTask, CopyWorkflowPreset, Error, ExportRunLog, ListWorkflowPresets, News, Permission, RunBudget,
    RunMail, RunMember, SessionId, Timestamp, WorkflowParam, WorkflowPreset, WorkspaceId, request::requests,
};

pub const WORKFLOWS_PLUGIN: &str = "workflows";
pub const RUNS_PANEL: &str = "runs";
/// With a run's id, the label of the context that says that the person started it.
pub const RUN_STARTED: &str = "Run started: ";

requests! { WorkflowRequest for "workflows" {
    ListWorkflowPresets -> Vec<WorkflowPreset>,
    CopyWorkflowPreset -> String,
    StartWorkflow -> RunSummary,
    ListRuns -> Vec<RunSummary>,
    GetRun -> RunDetail,
    GetRunStep -> Value,
    GetRunArtifact -> ArtifactContent,
    ExportRunLog -> String,
    ActOnRun -> (),
}}

/// The id of a run that has changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunChanged(pub String);

impl News for RunChanged {
    const PLUGIN: &'static str = WORKFLOWS_PLUGIN;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StartWorkflow {
    pub preset: String,
    pub workspace: WorkspaceId,
    /// Gives the run its model and its permission. Without one, the run makes its own when it needs it.
    #[serde(default)]
    pub session: Option<SessionId>,
    /// For a run without a session.
    #[serde(default)]
    pub permission: Permission,
    /// Text is read as the parameter's type.
    #[serde(default)]
    pub params: Map<String, Value>,
    /// A zero takes the preset's limit.
    #[serde(default)]
    pub budget: RunBudget,
    /// The process stays with the run while it waits for the person, as the window always does.
    #[serde(default)]
    pub attended: bool,
}

impl StartWorkflow {
    /// `params` is an object.
    pub fn new(preset: &str, workspace: WorkspaceId, session: Option<SessionId>, params: Value) -> Self {
        Self {
            preset: preset.into(),
            workspace,
            session,
            permission: Permission::default(),
            params: if let Value::Object(params) = params { params } else { Map::new() },
            budget: RunBudget::default(),
            attended: false,
        }
    }
}

/// Newest first, 200 at most.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListRuns {
    pub workspace: Option<WorkspaceId>,
    pub session: Option<SessionId>,
    pub preset: Option<String>,
    /// Leaves out those that are complete, failed or aborted.
    pub unfinished: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    /// No step has begun.
    #[default]
    Planning,
    Running,
    /// A gate waits for the person. Steps that do not depend on it go on.
    Waiting,
    Paused,
    Complete,
    Failed,
    Aborted,
}

impl RunStatus {
    pub const ALL: [Self; 7] = [
        Self::Planning,
        Self::Running,
        Self::Waiting,
        Self::Paused,
        Self::Complete,
        Self::Failed,
        Self::Aborted,
    ];

    pub fn name(self) -> &'static str {
        ["planning", "running", "waiting", "paused", "complete", "failed", "aborted"][self as usize]
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Planning | Self::Running | Self::Waiting)
    }

    pub fn is_over(self) -> bool {
        matches!(self, Self::Complete | Self::Failed | Self::Aborted)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: String,
    pub preset: String,
    pub title: String,
    pub workspace: WorkspaceId,
    /// It may not exist yet, or any more.
    pub session: SessionId,
    pub status: RunStatus,
    pub started_at: Timestamp,
    pub updated_at: Timestamp,
}

/// The start of an id will do, here and in the other requests.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetRun {
    pub run: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunDetail {
    #[serde(flatten)]
    pub summary: RunSummary,
    /// Why it paused or failed.
    pub reason: Option<Error>,
    /// A process is doing more for it than waiting for the person.
    pub working: bool,
    /// The number of entries in its journal.
    pub revision: u64,
    pub params: Value,
    pub declared_params: Vec<WorkflowParam>,
    /// Of its last step, once it is complete.
    pub result: Value,
    pub budget: RunBudget,
    pub spent: RunBudget,
    pub working_ms: u64,
    /// For the models that have a price.
    pub dollars: f64,
    /// In the order in which they were planned.
    pub steps: Vec<RunStep>,
    pub gates: Vec<RunGate>,
    pub members: Vec<RunMember>,
    pub tasks: Vec<BoardTask>,
    /// The last 200.
    pub mail: Vec<RunMail>,
    pub artifacts: Vec<RunArtifact>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStepKind {
    Agent,
    SideCall,
    #[default]
    Tool,
    Map,
    Loop,
    Ballot,
    Meeting,
    Gate,
    Queue,
    Residents,
    /// A question to the person.
    Human,
    /// One item of a map, or one round of a loop.
    Group,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunStepStatus {
    #[default]
    Pending,
    Running,
    Waiting,
    /// It began, and the run stopped.
    Interrupted,
    Done,
    Failed,
    Skipped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunStep {
    /// The keys of the steps around it and its own, joined by `/`.
    pub key: String,
    pub title: String,
    pub kind: RunStepKind,
    /// The keys of the steps that it waits for.
    pub after: Vec<String>,
    pub status: RunStepStatus,
    /// Of a gate that has ended.
    pub outcome: Option<GateOutcome>,
    pub member: Option<String>,
    /// What it is doing, or why it failed.
    pub note: String,
    pub tokens: u64,
    pub duration_ms: u64,
}

/// The key of the step around this one. At the top it is empty.
pub fn parent_step(key: &str) -> &str {
    key.rsplit_once('/').map_or("", |(parent, _)| parent)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GateOutcome {
    Pass,
    Fail,
    /// The check could not be made.
    Error,
    /// It did not pass, and the person let the run go on.
    Waived,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GateFinding {
    /// Such as `P0` or `GATE_EXIT_MISSING`. It may be empty.
    pub code: String,
    pub text: String,
}

/// A question that waits for the person.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RunGate {
    /// Its step's.
    pub key: String,
    pub title: String,
    /// Markdown.
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub html: String,
    pub findings: Vec<GateFinding>,
    /// What an approval is bound to.
    pub files: Vec<String>,
    /// The first one approves.
    pub choices: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunArtifact {
    /// From the workspace, or absolute.
    pub path: String,
    pub title: String,
}

/// Answers with a step's result, which is null until it has one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetRunStep {
    pub run: String,
    pub step: String,
}

/// One of a run's artifacts, or a file of a waiting gate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetRunArtifact {
    pub run: String,
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ArtifactContent {
    /// Rendered Markdown.
    Html(String),
    Text(String),
    /// A `data:` URL.
    Image(String),
    /// Its size. It is binary, or too large to show.
    Opaque(u64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ActOnRun {
    pub run: String,
    pub action: RunAction,
    /// As in [`StartWorkflow`].
    #[serde(default)]
    pub attended: bool,
}

/// All but a pause are for a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum RunAction {
    Pause,
    /// Also tries again what failed, and grants a spent budget once more.
    Resume,
    Cancel,
    /// Runs one step again, and then those that depend on it.
    Retry {
        step: String,
    },
    /// `gate` may be empty while only one waits.
    Answer {
        gate: String,
        choice: String,
        note: String,
    },
    /// To a member, a role or [`crate::MAIL_TO_ALL`].
    Message {
        to: String,
        text: String,
    },
    /// Changes parameters for the steps still to come.
    Set {
        params: Map<String, Value>,
    },
    /// Removes the journal of a run that is not active.
    Delete,
}

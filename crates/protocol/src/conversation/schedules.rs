//! Scheduled tasks: prompts that start a session by the clock.

use serde::{Deserialize, Serialize};

use crate::{
    AgentPreset, Error, EventId, ModelChoice, News, Permission, SessionId, Timestamp, WorkspaceId,
    WorkspaceSummary, request::requests,
};

pub const SCHEDULES_PLUGIN: &str = "schedules";

requests! { ScheduleRequest for "schedules" {
    ListSchedules -> Vec<ScheduleView>,
    AddSchedule -> ScheduleView,
    EditSchedule -> ScheduleView,
    PauseSchedule -> ScheduleView,
    DeleteSchedule -> (),
    RunSchedule -> ScheduledRun,
    RunDueSchedules -> Vec<ScheduledRun>,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScheduledTask {
    pub id: String,
    pub workspace: WorkspaceId,
    pub title: String,
    pub prompt: String,
    pub recurrence: Recurrence,
    pub permission: Permission,
    /// This and the preset are those of the session that proposed it. `None` is the default at each run.
    pub model: Option<ModelChoice>,
    pub preset: Option<AgentPreset>,
    pub created_at: Timestamp,
    pub paused: bool,
    /// `None` once it will not run again.
    pub next_at: Option<Timestamp>,
    pub last: Option<ScheduledRun>,
}

impl ScheduledTask {
    /// The run that was claimed, and whose prompt may not have reached its session yet.
    pub fn unsent(&self) -> Option<&ScheduledRun> {
        self.last.as_ref().filter(|run| !run.sent && run.error.is_none())
    }

    pub fn due_at(&self) -> Option<Timestamp> {
        self.unsent().map(|run| run.started_at).or(self.next_at.filter(|_| !self.paused))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Recurrence {
    Once,
    Every {
        minutes: u32,
    },
    /// In local time.
    Cron {
        line: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScheduledRun {
    pub started_at: Timestamp,
    pub session: SessionId,
    pub message: EventId,
    pub sent: bool,
    /// Why it could not start. Its session is then gone.
    pub error: Option<Error>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScheduleView {
    pub task: ScheduledTask,
    pub folder: WorkspaceSummary,
    /// When it runs, as one would type it. Empty for a single run that is over.
    pub time: ScheduleTime,
    /// Of the last run.
    pub outcome: Option<ScheduleOutcome>,
    /// The start of its last reply, or why it failed or was refused.
    pub result: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScheduleOutcome {
    Running,
    Waiting,
    Completed,
    /// It came to its end, but one of its calls was denied.
    Refused,
    Failed,
    Interrupted,
    /// Its session was deleted, or its turn taken back.
    Gone,
}

/// When a task runs, as it was typed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScheduleTime {
    /// `2030-01-31 09:00`, `09:00` or `in 20m`.
    At(String),
    /// `30m`, `2h` or `1d`.
    Every(String),
    Cron(String),
}

impl ScheduleTime {
    pub fn one_of(at: Option<String>, every: Option<String>, cron: Option<String>) -> crate::Result<Self> {
        match [at, every, cron].map(|text| text.filter(|text| !text.trim().is_empty())) {
            [Some(at), None, None] => Ok(Self::At(at)),
            [None, Some(every), None] => Ok(Self::Every(every)),
            [None, None, Some(cron)] => Ok(Self::Cron(cron)),
            _ => Err(Error::invalid("Give exactly one of at, every and cron.")),
        }
    }
}

/// Those of every folder, oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListSchedules;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddSchedule {
    pub workspace: WorkspaceId,
    /// Empty to take it from the prompt.
    pub title: String,
    pub prompt: String,
    pub time: ScheduleTime,
    pub permission: Permission,
}

/// What is `None` stays as it is. Here and below, the start of an id will do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditSchedule {
    pub id: String,
    /// Empty to take it from the prompt.
    pub title: Option<String>,
    pub prompt: Option<String>,
    pub time: Option<ScheduleTime>,
    pub permission: Option<Permission>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PauseSchedule {
    pub id: String,
    pub paused: bool,
}

/// The sessions of its runs stay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteSchedule {
    pub id: String,
}

/// One more run, now. The next one stays where it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunSchedule {
    pub id: String,
}

/// Answers with the runs that this call started, or failed to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunDueSchedules;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SchedulesChanged;

impl News for SchedulesChanged {
    const PLUGIN: &'static str = SCHEDULES_PLUGIN;
}

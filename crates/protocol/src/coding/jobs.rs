//! Commands that run on in the background. They live and end with their process.

use serde::{Deserialize, Serialize};

use crate::{News, SessionId, Timestamp, request::requests};

pub const JOBS_PLUGIN: &str = "jobs";

requests! { JobRequest for "jobs" {
    ListJobs -> Vec<JobInfo>,
    GetJobOutput -> String,
    KillJob -> (),
    EndJobsWhenIdle -> (),
}}

/// Also the news that it has started or ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JobInfo {
    pub id: String,
    pub session: SessionId,
    pub label: String,
    pub command: String,
    pub started: Timestamp,
    pub end: Option<JobEnd>,
}

impl News for JobInfo {
    const PLUGIN: &'static str = JOBS_PLUGIN;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JobEnd {
    Exited(i32),
    Killed,
}

impl std::fmt::Display for JobInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({}) ", self.id, self.label)?;
        match self.end {
            None => f.write_str("is running"),
            Some(JobEnd::Exited(code)) => write!(f, "ended with exit code {code}"),
            Some(JobEnd::Killed) => f.write_str("was killed"),
        }
    }
}

/// Oldest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListJobs {
    pub session: SessionId,
}

/// The end of what it has printed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetJobOutput {
    pub session: SessionId,
    pub job: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KillJob {
    pub session: SessionId,
    pub job: String,
}

/// From a client that waits for all work to end, which a server never does. From now on a job is
/// killed once no session has run in this process for a few seconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EndJobsWhenIdle;

//! `job_list`, `job_output` and `job_kill`.

use std::time::Duration;

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{board, job::any_started};

const DEFAULT_WAIT_MS: u64 = 30_000;
const MAX_WAIT_MS: u64 = 600_000;

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

pub struct List;

#[async_trait]
impl Tool for List {
    type Arguments = Nothing;
    const NAME: &str = "job_list";
    const DESCRIPTION: &str = "List your background jobs.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        any_started(conversation)
    }

    fn intent(&self, _: &Nothing, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: Nothing, call: &Call<'_>) -> Result<Output> {
        let lines: Vec<_> =
            board::jobs(&call.session.summary.id).iter().map(|job| job.info().to_string()).collect();
        Ok(Output::done(if lines.is_empty() { "There are no jobs.".into() } else { lines.join("\n") }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Reading {
    job_id: String,
    /// First wait for it to end.
    wait: Option<bool>,
    /// Of the wait. Default 30000, at most 600000.
    timeout_ms: Option<u64>,
}

pub struct Read;

#[async_trait]
impl Tool for Read {
    type Arguments = Reading;
    const NAME: &str = "job_output";
    const DESCRIPTION: &str =
        "Give what a background job has printed since you last read it, and whether it still runs.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        any_started(conversation)
    }

    fn intent(&self, reading: &Reading, _: &Places) -> Result<Intent> {
        Intent::about(&reading.job_id)
    }

    async fn run(&self, reading: Reading, call: &Call<'_>) -> Result<Output> {
        let job = board::find(&call.session.summary.id, &reading.job_id)?;
        if reading.wait == Some(true) {
            let patience =
                Duration::from_millis(reading.timeout_ms.unwrap_or(DEFAULT_WAIT_MS).min(MAX_WAIT_MS));
            call.cancel.run_until_cancelled(tokio::time::timeout(patience, job.ended.cancelled())).await;
        }
        Ok(job.read())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Killing {
    job_id: String,
    reason: Option<String>,
}

pub struct Kill;

#[async_trait]
impl Tool for Kill {
    type Arguments = Killing;
    const NAME: &str = "job_kill";
    const DESCRIPTION: &str = "End a background job and all its processes.";

    fn offered(&self, conversation: &Conversation) -> bool {
        any_started(conversation)
    }

    fn intent(&self, Killing { job_id, reason }: &Killing, _: &Places) -> Result<Intent> {
        Intent::about(reason.as_ref().map_or_else(|| job_id.clone(), |reason| format!("{job_id} · {reason}")))
    }

    async fn run(&self, killing: Killing, call: &Call<'_>) -> Result<Output> {
        let job = board::find(&call.session.summary.id, &killing.job_id)?;
        job.kill().await;
        Ok(job.read())
    }
}

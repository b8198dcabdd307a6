//! `schedule_task`.

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{AddSchedule, AgentPreset, ApprovalReason, Result, ScheduleTime, ScheduledTask};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{add, draft, timing};

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    title: String,
    /// Each run is a new session that sees only this.
    prompt: String,
    /// Once, in local time: "2030-01-31 09:00", "09:00" or "in 20m".
    at: Option<String>,
    /// An interval: "30m", "2h" or "1d".
    every: Option<String>,
    /// Five numeric fields, in local time.
    cron: Option<String>,
}

pub struct Propose;

#[async_trait]
impl Tool for Propose {
    type Arguments = Arguments;
    const NAME: &str = "schedule_task";
    const DESCRIPTION: &str = "Propose a prompt to run later in this folder, once or repeatedly. Give one of at, \
        every and cron. The user must approve it, and manages it with /schedule.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&[
            "schedule",
            "remind me",
            "every day",
            "every hour",
            "every morning",
            "every night",
            "every week",
            "daily",
            "hourly",
            "nightly",
            "weekly",
            "tomorrow",
            "定时",
            "提醒我",
            "每天",
            "每小时",
            "每周",
            "明天",
        ])
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        Intent::about(&arguments.title)
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let Arguments { title, prompt, at, every, cron } = arguments;
        let (workspace, time) =
            (call.session.summary.workspace.clone(), ScheduleTime::one_of(at, every, cron)?);
        // A run may do what this session may, and no more.
        let request = AddSchedule { workspace, title, prompt, time, permission: call.permission };
        let preset = Some(call.conversation.state::<AgentPreset>()).filter(|preset| !preset.id.is_empty());
        let task =
            ScheduledTask { model: call.session.model.clone(), preset, ..draft(call.agent, request).await? };
        let when = timing::describe(&task.recurrence, task.next_at);
        let shown =
            format!("{}\n{when}\npermission {}\n\n{}", task.title, task.permission.name(), task.prompt);
        call.approve(ApprovalReason::Lasting, shown).await?;
        add(call.agent, &task).await?;
        Ok(Output::done(format!("Scheduled as {}: {when}. It runs only while Coppice is open.", task.id)))
    }
}

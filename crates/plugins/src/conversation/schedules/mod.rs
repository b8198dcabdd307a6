//! Scheduled tasks: a prompt that starts a session at a time, or again and again.

pub mod report;
mod runs;
mod timing;
mod tool;

use std::sync::{Arc, Once};

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, CommandContext, Config, Plugin, PluginRequest};
use coppice_db::{new_id, now};
use coppice_protocol::{
    AddSchedule, Caller, CommandInfo, CommandOutcome, EditSchedule, Error, ErrorCode, PauseSchedule,
    Recurrence, Result, SCHEDULES_PLUGIN, ScheduleRequest, ScheduledTask, SchedulesChanged, as_command,
    route,
};
use coppice_store::excerpt;
use jiff::ZonedDateTime;
use serde_json::Value;

const MAX_TASKS: u32 = 100;
const MAX_PROMPT_BYTES: usize = 16 * 1024;
const TITLE_CHARS: usize = 80;

pub struct Schedules {
    clock: Once,
}

impl Schedules {
    pub fn new() -> Self {
        Self { clock: Once::new() }
    }

    /// Not one of the agent's own tasks, which the end of the process would wait for.
    fn start_clock(&self, agent: &Arc<Agent>) {
        if agent.has_window() {
            self.clock.call_once(|| drop(tokio::spawn(runs::keep_time(Arc::downgrade(agent)))));
        }
    }
}

/// Whether some task is yet to run.
pub async fn has_live_schedules(agent: &Agent) -> bool {
    agent.plugin::<Schedules>().is_some()
        && agent.store.schedule_stamp().await.is_ok_and(|it| it.due_at.is_some())
}

fn checked_prompt(config: &Config, prompt: &str) -> Result<String> {
    if prompt.trim().is_empty() {
        return Err(Error::invalid("A scheduled task needs a prompt."));
    }
    if prompt.len() > MAX_PROMPT_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, "The prompt is longer than 16 KiB.")
            .with_hint("Save it as a file in the workspace, and name the file."));
    }
    if as_command(prompt).is_some() {
        return Err(
            Error::invalid("A slash command cannot be scheduled.").with_hint("Say in words what to do.")
        );
    }
    Ok(config.mask_keys(prompt.trim().into()))
}

fn title_or_start(title: &str, prompt: &str) -> String {
    excerpt(if title.trim().is_empty() { prompt } else { title }, TITLE_CHARS)
}

/// Checks a request, and stores nothing.
async fn draft(agent: &Agent, request: AddSchedule) -> Result<ScheduledTask> {
    let AddSchedule { workspace, title, prompt, time, permission } = request;
    let config = agent.config()?;
    let (title, prompt) = (config.mask_keys(title), checked_prompt(&config, &prompt)?);
    if agent.store.schedule_stamp().await?.count >= MAX_TASKS {
        return Err(Error::new(ErrorCode::TooLarge, "There are already 100 scheduled tasks.")
            .with_hint("Delete one that is over."));
    }
    let (recurrence, first) = timing::read(&time, &ZonedDateTime::now())?;
    Ok(ScheduledTask {
        id: new_id(),
        workspace: agent.store.workspace(&workspace).await?.id,
        title: title_or_start(&title, &prompt),
        prompt,
        recurrence,
        permission,
        model: None,
        preset: None,
        created_at: now(),
        paused: false,
        next_at: Some(first),
        last: None,
    })
}

async fn add(agent: &Agent, task: &ScheduledTask) -> Result<()> {
    agent.store.add_schedule(task).await?;
    agent.publish(&SchedulesChanged);
    Ok(())
}

async fn edit(agent: &Agent, request: EditSchedule) -> Result<ScheduledTask> {
    let EditSchedule { id, title, prompt, time, permission } = request;
    let config = agent.config()?;
    let title = title.map(|title| config.mask_keys(title));
    let prompt = prompt.map(|prompt| checked_prompt(&config, &prompt)).transpose()?;
    let timing = time.map(|time| timing::read(&time, &ZonedDateTime::now())).transpose()?;
    let change = |task: &mut ScheduledTask| {
        // A title that was taken from the prompt follows it.
        let given = Some(task.title.clone()).filter(|old| *old != title_or_start("", &task.prompt));
        if let Some(prompt) = prompt {
            task.prompt = prompt;
        }
        task.title = title_or_start(&title.or(given).unwrap_or_default(), &task.prompt);
        if let Some((recurrence, first)) = timing {
            (task.recurrence, task.next_at) = (recurrence, Some(first));
        }
        task.permission = permission.unwrap_or(task.permission);
        Ok(None)
    };
    agent.store.change_schedule(&id, change).await.inspect(|_| agent.publish(&SchedulesChanged))
}

async fn pause(agent: &Agent, PauseSchedule { id, paused }: PauseSchedule) -> Result<ScheduledTask> {
    let change = |task: &mut ScheduledTask| {
        // What a repeating task was paused for is not made up.
        if let Some(due) = task.next_at.filter(|due| task.paused && *due <= now())
            && task.recurrence != Recurrence::Once
        {
            task.next_at = timing::next(&task.recurrence, due, &ZonedDateTime::now());
        }
        task.paused = paused;
        Ok(None)
    };
    agent.store.change_schedule(&id, change).await.inspect(|_| agent.publish(&SchedulesChanged))
}

#[async_trait]
impl Plugin for Schedules {
    fn about(&self) -> About {
        About {
            id: SCHEDULES_PLUGIN,
            name: "Scheduled tasks",
            summary: "Runs a prompt at a set time, or again and again.",
        }
    }

    async fn start(&self, agent: &Arc<Agent>) -> Result<()> {
        self.start_clock(agent);
        Ok(())
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(tool::Propose)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("schedule", "", "Show the scheduled tasks")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let text = report::listing(&report::list(command.agent).await?);
        Ok(CommandOutcome::Panel { panel: SCHEDULES_PLUGIN.into(), focus: None, text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        // It may have been switched on since the launch.
        self.start_clock(agent);
        route! { request.parse()?, ScheduleRequest {
            ListSchedules(_) => report::list(agent).await?,
            AddSchedule(call) => {
                let task = draft(agent, call).await?;
                add(agent, &task).await?;
                report::view(agent, task).await?
            },
            EditSchedule(call) => report::view(agent, edit(agent, call).await?).await?,
            PauseSchedule(call) => report::view(agent, pause(agent, call).await?).await?,
            DeleteSchedule(call) => {
                agent.store.delete_schedule(&call.id).await.inspect(|()| agent.publish(&SchedulesChanged))?
            },
            RunSchedule(call) => runs::start(agent, &agent.store.schedule(&call.id).await?, false).await?,
            RunDueSchedules(_) => runs::start_due(agent).await?,
        }}
    }
}

//! `schedule`.

use std::process::ExitCode;

use clap::{ArgGroup, Args, Subcommand};
use coppice_host::schedule_listing;
use coppice_protocol::{
    AddSchedule, DeleteSchedule, EditSchedule, GetSettings, ListSchedules, PauseSchedule, Permission, Result,
    RunDueSchedules, RunSchedule, ScheduleOutcome, ScheduleTime, ScheduleView, ScheduledRun,
};
use serde_json::json;

use super::follow::outlast_other_work;
use crate::{arguments::permission, client::Client, terminal};

#[derive(Subcommand)]
pub enum ScheduleCommand {
    /// List the tasks of all folders; the default
    List,
    /// Schedule a prompt in this folder
    Add(Add),
    /// Change a task; what is not given stays as it is
    #[command(override_usage = "coppice schedule edit [OPTIONS] <ID> [PROMPT]...")]
    Edit(Edit),
    /// Keep a task from running
    Pause { id: String },
    /// Let a paused task run again
    Resume { id: String },
    /// Run a task now, and wait for it
    Run { id: String },
    /// Run the tasks that are due, and wait for them; for a machine with no window open
    Due,
    /// Delete a task; the sessions of its runs stay
    Delete { id: String },
}

#[derive(Args)]
#[group(id = "time", multiple = false)]
struct When {
    /// Once, in local time: "2030-01-31 09:00", "09:00" or "in 20m"
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// At an interval, such as 30m, 2h or 1d
    #[arg(long, value_name = "INTERVAL")]
    every: Option<String>,
    /// By a cron line, such as "30 8 * * 1-5"
    #[arg(long, value_name = "LINE")]
    cron: Option<String>,
}

impl When {
    fn time(self) -> Result<ScheduleTime> {
        ScheduleTime::one_of(self.at, self.every, self.cron)
    }
}

#[derive(Args)]
#[command(mut_group("time", |time| time.required(true)))]
pub struct Add {
    #[command(flatten)]
    when: When,
    /// The title of the task and of its sessions [default: the start of the prompt]
    #[arg(long)]
    title: Option<String>,
    /// What a run may do without asking [default: as for a new session]
    #[arg(long, ignore_case = true, value_parser = permission())]
    permission: Option<Permission>,
    /// The message; - reads it from standard input
    #[arg(required = true)]
    prompt: Vec<String>,
}

#[derive(Args)]
#[command(group(
    ArgGroup::new("change").args(["at", "every", "cron", "title", "permission", "prompt"]).required(true).multiple(true)
))]
pub struct Edit {
    id: String,
    #[command(flatten)]
    when: Option<When>,
    /// The title of the task and of its sessions; "" takes the start of the prompt
    #[arg(long)]
    title: Option<String>,
    /// What a run may do without asking
    #[arg(long, ignore_case = true, value_parser = permission())]
    permission: Option<Permission>,
    /// The new message; - reads it from standard input
    prompt: Vec<String>,
}

pub async fn run(client: &Client, command: Option<ScheduleCommand>) -> Result<ExitCode> {
    let view = match command.unwrap_or(ScheduleCommand::List) {
        ScheduleCommand::List => {
            let views = client.call(ListSchedules).await?;
            return client.answer(&views, || schedule_listing(&views));
        }
        ScheduleCommand::Add(arguments) => add(client, arguments).await?,
        ScheduleCommand::Edit(Edit { id, when, title, permission, prompt }) => {
            let time = when.map(When::time).transpose()?;
            let prompt = (!prompt.is_empty()).then(|| terminal::message(&prompt)).transpose()?;
            client.call(EditSchedule { id, title, prompt, time, permission }).await?
        }
        ScheduleCommand::Pause { id } => client.call(PauseSchedule { id, paused: true }).await?,
        ScheduleCommand::Resume { id } => client.call(PauseSchedule { id, paused: false }).await?,
        ScheduleCommand::Run { id } => return wait(client, &[client.call(RunSchedule { id }).await?]).await,
        ScheduleCommand::Due => return wait(client, &client.call(RunDueSchedules).await?).await,
        ScheduleCommand::Delete { id } => {
            client.call(DeleteSchedule { id: id.clone() }).await?;
            return client.answer(&json!({ "id": id }), || "Deleted.".into());
        }
    };
    client.answer(&view, || schedule_listing(std::slice::from_ref(&view)))
}

async fn add(client: &Client, Add { when, title, permission, prompt }: Add) -> Result<ScheduleView> {
    let request = AddSchedule {
        workspace: client.open_workspace().await?,
        title: title.unwrap_or_default(),
        prompt: terminal::message(&prompt)?,
        time: when.time()?,
        permission: match permission {
            Some(given) => given,
            None => client.call(GetSettings).await?.permission,
        },
    };
    let view = client.call(request).await?;
    terminal::note("It runs while the window or `coppice serve` is open, or on `coppice schedule due`.");
    Ok(view)
}

/// Fails unless each run has completed, or goes on in another process.
async fn wait(client: &Client, runs: &[ScheduledRun]) -> Result<ExitCode> {
    let has_lasted = outlast_other_work(client).await;
    let mut views = client.call(ListSchedules).await?;
    views.retain(|view| {
        runs.iter().any(|run| view.task.last.as_ref().is_some_and(|it| it.session == run.session))
    });
    client.answer(&views, || if views.is_empty() { String::new() } else { schedule_listing(&views) })?;
    let is_well = |view: &ScheduleView| {
        matches!(view.outcome, Some(ScheduleOutcome::Completed | ScheduleOutcome::Running))
    };
    Ok(if has_lasted && views.iter().all(is_well) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

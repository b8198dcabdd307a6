//! `workflow`.

mod report;

use std::{collections::HashSet, path::PathBuf, process::ExitCode, time::Duration};

use clap::{Args, Subcommand};
use coppice_protocol::{
    ActOnRun, CopyWorkflowPreset, Error, ExportRunLog, GetRun, GetRunStep, GetSettings, ListRuns,
    ListWorkflowPresets, Permission, Result, RunAction, RunBudget, RunDetail, RunGate, RunLogType, RunStatus,
    StartWorkflow,
};
use serde_json::{Map, Value, json};

use crate::{client::Client, terminal};

const POLL: Duration = Duration::from_millis(25);
/// The pause between two looks at a run grows by this for each of its steps.
const POLL_PER_STEP: Duration = Duration::from_micros(200);

#[derive(Subcommand)]
pub enum WorkflowCommand {
    /// List the presets and this folder's runs, or one preset's parameters
    List { preset: Option<String> },
    /// Start a run, and follow it until it ends or waits for you
    Start(Start),
    /// Show a run: its steps, waiting gates, members, board and cost
    Status {
        /// By default, this folder's latest
        run: Option<String>,
        /// List the steps within steps too
        #[arg(long)]
        steps: bool,
        /// Print the result of this step
        #[arg(long, value_name = "KEY")]
        step: Option<String>,
    },
    /// Print a run's journal; with --json, every entry whole on a line of its own
    Log {
        /// By default, this folder's latest
        run: Option<String>,
        /// Only this lane, member or step
        #[arg(long, value_name = "NAME")]
        lane: Option<String>,
        /// Only these of run, step, gate, member, task, mail, artifact and record
        #[arg(long = "type", value_name = "TYPE,...")]
        types: Vec<String>,
        /// Write this new file instead of standard output; one that ends in .jsonl is as with --json
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Answer a waiting gate, and follow the run
    Answer {
        run: String,
        /// One of the gate's answers, such as approve, reject, retry or waive
        choice: String,
        /// Needed when several wait
        #[arg(long, value_name = "KEY", default_value = "")]
        gate: String,
        /// For whoever reworks it
        #[arg(long, short = 'm', default_value = "")]
        note: String,
    },
    /// Go on with a run that was paused, interrupted or failed; a spent budget is granted again
    Resume { run: String },
    /// Stop a run, wherever it is driven, so that it can be resumed
    Pause { run: String },
    /// End a run for good
    Cancel { run: String },
    /// Run one step or lane again, and those that depend on it
    Retry { run: String, step: String },
    /// Send mail to a member, a role or "all"
    Message {
        run: String,
        to: String,
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Change a run's parameters for the steps still to come
    Set {
        run: String,
        #[arg(value_name = "NAME=VALUE", required = true)]
        params: Vec<String>,
    },
    /// List this folder's mathematics projects, or set the one that new runs go to
    Projects {
        /// "none" gives each run a folder of its own
        name: Option<String>,
        /// Make it first
        #[arg(long, requires = "name")]
        new: bool,
    },
    /// Copy a preset into your own, to edit it
    Copy { preset: String, name: String },
    /// Remove the journal of a run that is not active; no file of the folder changes
    Delete { run: String },
}

#[derive(Args)]
pub struct Start {
    preset: String,
    /// NAME=@FILE takes the value from a file
    #[arg(value_name = "NAME=VALUE")]
    params: Vec<String>,
    /// Run it in this session, with its model and permission
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// What its members may do without asking
    #[arg(long, conflicts_with = "session", value_parser = |name: &str| name.parse::<Permission>())]
    permission: Option<Permission>,
    /// Pause after this many tokens [default: the preset's]
    #[arg(long)]
    tokens: Option<u64>,
    /// Pause after this much working time [default: the preset's]
    #[arg(long)]
    minutes: Option<u64>,
    /// Pause after this many steps [default: the preset's]
    #[arg(long)]
    steps: Option<u64>,
}

fn params_of(words: &[String]) -> Result<Map<String, Value>> {
    let param = |word: &String| {
        let unnamed = || {
            Error::invalid(format!("\"{word}\" names no parameter.")).with_hint("Write each as NAME=VALUE.")
        };
        let (name, value) = word.split_once('=').ok_or_else(unnamed)?;
        let value = match value.strip_prefix('@') {
            Some(path) => {
                let file =
                    std::fs::File::open(path).map_err(|cause| Error::io("read", path.as_ref(), cause))?;
                terminal::read_all(path, file)?
            }
            None => value.into(),
        };
        Ok((name.to_owned(), value.into()))
    };
    words.iter().map(param).collect()
}

pub async fn run(client: &Client, command: WorkflowCommand) -> Result<ExitCode> {
    use WorkflowCommand::*;
    let (run, action) = match command {
        List { preset } => return list(client, preset).await,
        Start(arguments) => {
            return conclude(client, &follow(client, &start(client, arguments).await?).await?);
        }
        Status { run, steps, step } => return status(client, run, steps, step).await,
        Log { run, lane, types, output } => {
            let ending = output.as_ref().and_then(|file| file.extension());
            let whole = client.json || ending.is_some_and(|ending| ending.eq_ignore_ascii_case("jsonl"));
            let (types, lane) = (RunLogType::list(&types.join(","))?, lane.unwrap_or_default());
            let log =
                client.call(ExportRunLog { run: or_latest(client, run).await?, lane, types, whole }).await?;
            return terminal::export(&log, output.as_deref(), whole).map(|()| ExitCode::SUCCESS);
        }
        Projects { name, new } => return super::research::projects(client, name, new).await,
        Copy { preset, name } => {
            let folder = client.call(CopyWorkflowPreset { preset, id: name }).await?;
            return client.answer(&json!({ "folder": folder }), || folder.clone());
        }
        Answer { run, choice, gate, note } => (run, RunAction::Answer { gate, choice, note }),
        Resume { run } => (run, RunAction::Resume),
        Pause { run } => (run, RunAction::Pause),
        Cancel { run } => (run, RunAction::Cancel),
        Retry { run, step } => (run, RunAction::Retry { step }),
        Message { run, to, text } => (run, RunAction::Message { to, text: text.join(" ") }),
        Set { run, params } => (run, RunAction::Set { params: params_of(&params)? }),
        Delete { run } => (run, RunAction::Delete),
    };
    let before = client.call(GetRun { run }).await?;
    let run = before.summary.id.clone();
    client.call(ActOnRun { run: run.clone(), action: action.clone(), attended: client.interactive }).await?;
    match action {
        RunAction::Answer { .. } | RunAction::Resume | RunAction::Retry { .. } => {
            conclude(client, &follow_from(client, &run, report::Seen::of(&before)).await?)
        }
        RunAction::Delete => client.answer(&json!({ "id": run }), String::new),
        _ => {
            let detail = client.call(GetRun { run }).await?;
            client.answer(&detail, || report::line(&detail.summary))
        }
    }
}

async fn own_runs(client: &Client) -> Result<Vec<coppice_protocol::RunSummary>> {
    match client.find_workspace().await.unwrap_or_default() {
        None => Ok(Vec::new()),
        workspace => client.call(ListRuns { workspace, ..ListRuns::default() }).await,
    }
}

async fn or_latest(client: &Client, run: Option<String>) -> Result<String> {
    if let Some(run) = run {
        return Ok(run);
    }
    let latest = own_runs(client).await?.into_iter().next();
    latest.map(|run| run.id).ok_or_else(|| Error::not_found("This folder has no runs."))
}

async fn list(client: &Client, wanted: Option<String>) -> Result<ExitCode> {
    let presets = client.call(ListWorkflowPresets).await?;
    let Some(wanted) = wanted else {
        let runs = own_runs(client).await?;
        return client
            .answer(&json!({ "presets": presets, "runs": runs }), || report::catalogue(&presets, &runs));
    };
    let preset = presets.iter().find(|preset| preset.id.eq_ignore_ascii_case(&wanted)).ok_or_else(|| {
        Error::not_found(format!("There is no workflow \"{wanted}\"."))
            .with_hint("`coppice workflow list` lists them.")
    })?;
    preset.error.clone().map_or_else(|| client.answer(preset, || report::preset(preset)), Err)
}

async fn start(client: &Client, arguments: Start) -> Result<String> {
    let Start { preset, params, session, permission, tokens, minutes, steps } = arguments;
    let (workspace, session) = match session {
        Some(prefix) => {
            let session = client.host.find_session(&prefix).await?;
            (
                client
                    .call(coppice_protocol::GetSession { session: session.clone() })
                    .await?
                    .summary
                    .workspace,
                Some(session),
            )
        }
        None => (client.open_workspace().await?, None),
    };
    let [tokens, minutes, steps] = [tokens, minutes, steps].map(Option::unwrap_or_default);
    let request = StartWorkflow {
        permission: permission.unwrap_or(client.call(GetSettings).await?.permission),
        budget: RunBudget { tokens, minutes, steps },
        attended: client.interactive,
        ..StartWorkflow::new(&preset, workspace, session, params_of(&params)?.into())
    };
    let run = client.call(request).await?.id;
    terminal::note(&format!("Run {run}"));
    Ok(run)
}

async fn status(
    client: &Client,
    run: Option<String>,
    all_steps: bool,
    step: Option<String>,
) -> Result<ExitCode> {
    let run = or_latest(client, run).await?;
    let detail = client.call(GetRun { run: run.clone() }).await?;
    let Some(step) = step else { return client.answer(&detail, || report::status(&detail, all_steps)) };
    if detail.steps.iter().all(|known| known.key != step) {
        return Err(Error::not_found(format!("The run has no step \"{step}\"."))
            .with_hint("`coppice workflow status RUN --steps` lists their keys."));
    }
    let result = client.call(GetRunStep { run, step }).await?;
    client.answer(&result, || report::value(&result))
}

/// Shows a run's progress until it stops or only waits. At a terminal it asks the gates. Ctrl-C pauses it.
pub async fn follow(client: &Client, run: &str) -> Result<RunDetail> {
    follow_from(client, run, report::Seen::default()).await
}

async fn follow_from(client: &Client, run: &str, mut seen: report::Seen) -> Result<RunDetail> {
    let act = |action| client.call(ActOnRun { run: run.into(), action, attended: client.interactive });
    let (mut interruption, mut approvals) = (std::pin::pin!(terminal::interruption()), HashSet::new());
    let mut is_interrupted = false;
    loop {
        let detail = client.call(GetRun { run: run.into() }).await?;
        seen.news(&detail).iter().for_each(|line| terminal::note(line));
        let may_ask = client.interactive && !is_interrupted && detail.summary.status.is_active();
        if let Some(gate) = detail.gates.first().filter(|_| may_ask) {
            match ask(gate).await {
                Some(answer) => act(answer).await.unwrap_or_else(|error| terminal::report(&error)),
                None => is_interrupted = true,
            }
            continue;
        }
        if !detail.working {
            return Ok(detail);
        }
        if may_ask {
            super::follow::ask_approvals(client, &mut approvals).await;
        }
        tokio::select! {
            () = tokio::time::sleep(POLL + POLL_PER_STEP * detail.steps.len() as u32) => {}
            () = &mut interruption, if !is_interrupted => is_interrupted = true,
        }
        if is_interrupted {
            // It may have ended by itself.
            _ = act(RunAction::Pause).await;
        }
    }
}

/// `None` leaves the gate waiting.
async fn ask(gate: &RunGate) -> Option<RunAction> {
    terminal::note(&format!("\n{}", report::gate(gate)));
    let line = terminal::read_line(&format!("{} (a note may follow): ", gate.choices.join(" / "))).await?;
    let (choice, note) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
    Some(RunAction::Answer { gate: gate.key.clone(), choice: choice.into(), note: note.into() })
}

/// Prints how a followed run stands. Only a complete one is a success.
pub fn conclude(client: &Client, run: &RunDetail) -> Result<ExitCode> {
    run.reason.iter().for_each(terminal::report);
    client.answer(run, || report::ending(run))?;
    Ok(if run.summary.status == RunStatus::Complete { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

//! `patrol`.

use std::{path::PathBuf, process::ExitCode};

use clap::Subcommand;
use coppice_protocol::{
    AddPatrol, AddedPatrol, ChangePatrol, Error, ErrorCode, ExportPatrol, ListPatrols, PatrolChange,
    PatrolStep, PatrolView, Result, RunStatus, SetPatrolCredential, StartWorkflow,
};
use serde_json::json;

use crate::{
    client::Client,
    commands::{key, workflow},
    terminal,
};

#[derive(Subcommand)]
pub enum PatrolCommand {
    /// List this folder's patrols, and the credentials
    List,
    /// Show a patrol's steps; with --json, its runbook as `add` takes it
    Show { id: String },
    /// Add a draft from a runbook file or an inspection.json
    #[command(visible_alias = "import")]
    Add {
        file: String,
        /// Replace one with the same id
        #[arg(long)]
        force: bool,
    },
    /// Print a patrol as an inspection.json
    Export {
        id: String,
        /// Write this new file instead of standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Replay a patrol, with no model; exit 1 unless it passes
    Run { id: String },
    /// Show its last report
    Report { id: String },
    /// Mark a draft as ready, after a clean replay
    Confirm { id: String },
    /// Run it at these times while the window is open, or with none never
    Schedule {
        id: String,
        /// A cron line, such as "30 8 * * 1-5"
        times: Option<String>,
    },
    /// Change a step's selector
    Selector { id: String, step: String, selector: String },
    /// Delete a patrol
    Delete { id: String },
    /// Store a secret from the terminal or standard input, to be typed on one origin only
    Credential {
        name: String,
        #[arg(required_unless_present = "remove")]
        origin: Option<String>,
        /// Forget it
        #[arg(long, conflicts_with = "origin")]
        remove: bool,
    },
}

async fn find(client: &Client, id: &str) -> Result<PatrolView> {
    let list = client.call(ListPatrols { workspace: client.open_workspace().await? }).await?;
    list.patrols.into_iter().find(|patrol| patrol.runbook.id == id).ok_or_else(|| {
        Error::not_found(format!("This folder has no patrol named {id}."))
            .with_hint("`coppice patrol list` names them.")
    })
}

pub async fn run(client: &Client, command: PatrolCommand) -> Result<ExitCode> {
    let workspace = client.open_workspace().await?;
    let (id, change) = match command {
        PatrolCommand::List => {
            let list = client.call(ListPatrols { workspace }).await?;
            return client.answer(&list, || list.summary());
        }
        PatrolCommand::Show { id } => {
            let patrol = find(client, &id).await?;
            let steps: Vec<_> = patrol.runbook.steps.iter().map(PatrolStep::summary).collect();
            return client.answer(&patrol.runbook, || format!("{}\n{}", patrol.summary(), steps.join("\n")));
        }
        PatrolCommand::Add { file, force } => {
            let AddedPatrol { runbook, notes } = client
                .call(AddPatrol { workspace, path: file, replace: force })
                .await
                .map_err(|error| match error.code {
                    ErrorCode::Taken => error.with_hint("--force replaces it."),
                    _ => error,
                })?;
            notes.iter().for_each(|note| terminal::note(&format!("note: {note}")));
            return client.answer(&runbook, || {
                format!("Added as a draft. Try it with `coppice patrol run {}`.", runbook.id)
            });
        }
        PatrolCommand::Export { id, output } => {
            let text = client.call(ExportPatrol { workspace, id }).await?;
            return terminal::export(&text, output.as_deref(), true).map(|()| ExitCode::SUCCESS);
        }
        PatrolCommand::Run { id } => {
            let start = StartWorkflow::new("patrol", workspace, None, json!({ "id": id }));
            let started = client.call(StartWorkflow { attended: client.interactive, ..start }).await?;
            let run = workflow::follow(client, &started.id).await?;
            let code = workflow::conclude(client, &run);
            if run.summary.status == RunStatus::Failed && !client.json {
                let last = find(client, &id).await?.last.filter(|last| last.run == started.id);
                last.iter().for_each(|last| terminal::line(&format!("\n{}", last.summary())));
            }
            return code;
        }
        PatrolCommand::Report { id } => {
            let last =
                find(client, &id).await?.last.ok_or_else(|| Error::not_found("It has not run yet."))?;
            return client.answer(&last, || last.summary());
        }
        PatrolCommand::Credential { name, origin, remove } => {
            let secret = if remove { None } else { Some(key::secret(&name)?) };
            client
                .call(SetPatrolCredential { name: name.clone(), origin: origin.unwrap_or_default(), secret })
                .await?;
            return client.answer(&json!({ "name": name }), String::new);
        }
        PatrolCommand::Confirm { id } => {
            (id.clone(), PatrolChange::Confirm(find(client, &id).await?.fingerprint))
        }
        PatrolCommand::Schedule { id, times } => (id, PatrolChange::Schedule(times.unwrap_or_default())),
        PatrolCommand::Selector { id, step, selector } => (id, PatrolChange::Selector { step, selector }),
        PatrolCommand::Delete { id } => (id, PatrolChange::Delete),
    };
    client.call(ChangePatrol { workspace, id: id.clone(), change }).await?;
    let summary = find(client, &id).await.map(|patrol| patrol.summary()).unwrap_or_default();
    client.answer(&json!({ "id": id }), || summary)
}

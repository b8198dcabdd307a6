//! `coppice`: everything that the window does, through the same dispatcher.

mod arguments;
mod client;
mod commands;
mod terminal;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use client::Client;
use coppice_host::logs;
use coppice_protocol::{Error, Result};

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    logs::start(logs::Echo::Nothing);
    let json = arguments.json;
    let ends_with_result = json && matches!(arguments.command, Some(Command::Run(_)));
    let outcome = match arguments.command {
        None => commands::window::open(arguments.folder),
        Some(Command::Completions { shell }) => commands::reference::completions(shell),
        Some(Command::Hook(hook)) if hook.command.is_none() => commands::hook::take_call(hook, json),
        Some(Command::Manual { folder }) => commands::reference::manual(&folder),
        Some(command) => tokio::runtime::Runtime::new().map_err(Error::internal).and_then(|runtime| {
            let outcome = runtime.block_on(execute(command, json));
            // A first checkpoint that nothing needed may still be under way. It is safe to drop.
            runtime.shutdown_background();
            outcome
        }),
    };
    outcome.and_then(|code| terminal::all_written().map(|()| code)).unwrap_or_else(|error| {
        if ends_with_result {
            commands::run::print_unstarted(&error);
        }
        terminal::report(&error);
        ExitCode::FAILURE
    })
}

async fn execute(command: Command, json: bool) -> Result<ExitCode> {
    if let Command::Core { repair } = command {
        return if repair { commands::core::repair().await } else { commands::core::serve().await };
    }
    if matches!(command, Command::Repair) {
        return commands::doctor::repair(json).await;
    }
    if matches!(command, Command::Acp) {
        return commands::guests::serve_editor().await;
    }
    if let Command::Serve(arguments) = command {
        return commands::serve::run(arguments, json).await;
    }
    let is_brief = matches!(command, Command::Snapshot { .. } | Command::Diff { .. } | Command::Rollback(_));
    let client = match Client::open(json, is_brief).await {
        Err(error) if matches!(command, Command::Doctor) => return commands::doctor::unopened(&error, json),
        opened => opened?,
    };
    let outcome = match command {
        Command::Run(arguments) => commands::run::run(&client, arguments).await,
        Command::Guests { check } => commands::guests::list(&client, check).await,
        Command::Sessions => commands::sessions::list(&client).await,
        Command::Show { session } => commands::sessions::show(&client, &session).await,
        Command::Search(arguments) => commands::search::search(&client, arguments).await,
        Command::Import(arguments) => commands::import::import(&client, arguments).await,
        Command::Export(arguments) => commands::import::export(&client, arguments).await,
        Command::Stop { session } => commands::sessions::stop(&client, &session).await,
        Command::Queue { session, send, clear } => {
            commands::sessions::queue(&client, &session, send, clear).await
        }
        Command::Delete { session, yes } => commands::sessions::delete(&client, &session, yes).await,
        Command::Resume { session, line, confirmation } => {
            commands::restore::resume(&client, &session, &line, confirmation).await
        }
        Command::Rewind(arguments) => commands::restore::rewind(&client, arguments).await,
        Command::Redo { session, confirmation } => {
            commands::restore::redo(&client, &session, confirmation).await
        }
        Command::Snapshot { label } => commands::checkpoints::snapshot(&client, label).await,
        Command::Timeline { session } => commands::checkpoints::timeline(&client, session).await,
        Command::Diff { from, to } => commands::checkpoints::diff(&client, from, to).await,
        Command::Rollback(arguments) => commands::restore::rollback(&client, arguments).await,
        Command::Blame { file } => commands::checkpoints::blame(&client, file).await,
        Command::Bisect { good, command } => commands::bisect::bisect(&client, good, &command).await,
        Command::Branch(command) => commands::branch::run(&client, command).await,
        Command::Pr { command } => commands::pr::run(&client, command).await,
        Command::Schedule { command } => commands::schedule::run(&client, command).await,
        Command::Workflow(command) => commands::workflow::run(&client, command).await,
        Command::Claims { run } => commands::research::claims(&client, run).await,
        Command::Article { run, export } => commands::research::article(&client, run, export).await,
        Command::Subtitles(arguments) => commands::subtitles::run(&client, *arguments).await,
        Command::Patrol(command) => commands::patrol::run(&client, command).await,
        Command::Aitelier(command) => commands::aitelier::run(&client, command).await,
        Command::Usage { days, session } => commands::usage::usage(&client, days, session).await,
        Command::Feedback { delete } => commands::feedback::run(&client, delete).await,
        Command::Models { fetch } => commands::usage::models(&client, fetch).await,
        Command::Mcp(command) => commands::mcp::run(&client, command).await,
        Command::Hook(hook) => commands::hook::set_up(&client, hook.command).await,
        Command::Plugin(command) => commands::plugin::run(&client, command).await,
        Command::Web(command) => commands::web::run(&client, command).await,
        Command::Rules { command } => commands::permissions::rules(&client, command).await,
        Command::Trust(arguments) => commands::permissions::trust(&client, arguments).await,
        Command::Tour => commands::tour::start(&client).await,
        Command::Gc => commands::checkpoints::gc(&client).await,
        Command::Doctor => commands::doctor::check(&client).await,
        Command::Diagnostics => commands::doctor::diagnostics(&client).await,
        Command::Acp
        | Command::Serve(_)
        | Command::Completions { .. }
        | Command::Manual { .. }
        | Command::Repair
        | Command::Core { .. } => {
            unreachable!("these need no client")
        }
    };
    client.host.shutdown().await;
    coppice_host::leave_databases_open();
    outcome
}

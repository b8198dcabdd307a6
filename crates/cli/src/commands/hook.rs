//! `hook`.

use std::{io::IsTerminal, process::ExitCode};

use clap::{
    Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use coppice_host::{Host, Options};
use coppice_protocol::{Error, HookedAgent, ListHookSetups, Result, SetUpHooks};
use coppice_serve::hook::{self, HookCall, Outcome};
use serde_json::json;

use crate::{
    client::{Client, current_folder},
    terminal,
};

/// Set for an agent that Coppice runs itself, and whose steps it therefore logs already.
const GUEST: &str = "COPPICE_GUEST";

#[derive(Args)]
pub struct Hook {
    /// Whose call is on standard input; by default its fields tell
    #[arg(long, ignore_case = true, value_parser = agent())]
    agent: Option<HookedAgent>,
    #[command(subcommand)]
    pub command: Option<HookCommand>,
}

#[derive(Subcommand)]
pub enum HookCommand {
    /// Add the hooks to an agent's settings for this folder
    Install(Place),
    /// Take them out again
    Remove(Place),
    /// Print the settings, to add them yourself
    Print {
        #[arg(ignore_case = true, value_parser = agent())]
        agent: HookedAgent,
    },
    /// Show where they are installed
    List,
}

#[derive(Args)]
pub struct Place {
    #[arg(ignore_case = true, value_parser = agent())]
    agent: HookedAgent,
    /// For every folder
    #[arg(long, short)]
    global: bool,
}

fn agent() -> impl TypedValueParser<Value = HookedAgent> {
    PossibleValuesParser::new(HookedAgent::ALL.map(HookedAgent::id)).try_map(|name| {
        HookedAgent::ALL
            .into_iter()
            .find(|agent| agent.id().eq_ignore_ascii_case(&name))
            .ok_or("no such agent")
    })
}

/// Prints nothing, which the agent would take for context, and fails with 1, which blocks nothing.
pub fn take_call(Hook { agent, .. }: Hook, json: bool) -> Result<ExitCode> {
    if std::io::stdin().is_terminal() {
        return Err(Error::invalid("This command takes an agent's hook call on standard input.")
            .with_hint("Set it up with `coppice hook install claude-code`, or `codex`."));
    }
    let call = HookCall::read(std::io::stdin(), agent, std::env::var("CLAUDE_PROJECT_DIR").ok())?;
    let session = call.filter(|_| std::env::var_os(GUEST).is_none()).map_or(Ok(None), record)?;
    if json {
        terminal::json(&json!({ "session": session }));
    }
    Ok(ExitCode::SUCCESS)
}

fn record(call: HookCall) -> Outcome {
    let options = Options { is_brief: true, ..Options::from_env()? };
    hook::hand_over(&options.data, &call).unwrap_or_else(|| {
        let runtime = tokio::runtime::Runtime::new().map_err(Error::internal)?;
        let outcome = runtime.block_on(async {
            let host = Host::open(options).await?;
            let outcome = call.record(&host).await;
            host.shutdown().await;
            outcome
        });
        runtime.shutdown_background();
        outcome
    })
}

pub async fn set_up(client: &Client, command: Option<HookCommand>) -> Result<ExitCode> {
    let list = async || {
        Ok::<_, Error>(client.call(ListHookSetups { folder: Some(current_folder()?) }).await?.setups)
    };
    let (Place { agent, global }, installed) = match command {
        Some(HookCommand::Install(place)) => (place, true),
        Some(HookCommand::Remove(place)) => (place, false),
        Some(HookCommand::Print { agent }) => {
            let settings = list().await?.into_iter().find(|it| it.agent == agent).map(|it| it.settings);
            return client.answer(&settings, || format!("{:#}", json!(settings)));
        }
        Some(HookCommand::List) | None => {
            let setups = list().await?;
            let lines = setups.iter().map(|it| {
                format!(
                    "{:<12} {:<14} {}",
                    it.agent.id(),
                    if it.installed { "installed" } else { "not installed" },
                    it.path
                )
            });
            return client.answer(&setups, || lines.collect::<Vec<_>>().join("\n"));
        }
    };
    let folder = if global { None } else { Some(current_folder()?) };
    let path = client.call(SetUpHooks { agent, folder, installed }).await?;
    client.answer(&json!({ "path": path, "installed": installed }), || match (installed, agent) {
        (false, _) => format!("{path} has no hooks of Coppice's now."),
        (true, HookedAgent::ClaudeCode) => {
            format!("Saved in {path}. They apply from Claude Code's next session.")
        }
        (true, HookedAgent::Codex) => {
            format!("Saved in {path}. Codex runs them once you trust them in its /hooks.")
        }
    })
}

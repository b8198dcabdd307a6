//! `mcp`.

use std::{io::IsTerminal, process::ExitCode};

use clap::Subcommand;
use coppice_protocol::{
    AddMcpServers, ChangeMcpServer, Error, ListMcpServers, McpAdded, McpChange, McpServers, OpenWorkspace,
    Result, Secret,
};
use serde_json::json;

use crate::{
    client::{Client, current_folder},
    terminal,
};

#[derive(Subcommand)]
pub enum McpCommand {
    /// Add a server and try it. With no name, read an mcpServers block from standard input
    Add {
        #[arg(requires = "target")]
        name: Option<String>,
        /// A variable for its process
        #[arg(long, short, value_name = "NAME=VALUE", requires = "name")]
        env: Vec<String>,
        /// A header for its requests
        #[arg(long, short = 'H', value_name = "NAME: VALUE", requires = "name", conflicts_with = "env")]
        header: Vec<String>,
        /// Replace a server of the same name
        #[arg(long)]
        force: bool,
        /// Its URL, or after -- its command
        target: Vec<String>,
    },
    /// List the servers, with their health
    List,
    /// Remove a server
    Remove { name: String },
    /// Switch a server on
    Enable { name: String },
    /// Switch a server off, and keep its entry
    Disable { name: String },
    /// Be a server on standard input and output: checkpoints, work state, passports, memory, thinking
    Serve {
        /// The folder to serve [default: the current one]
        folder: Option<String>,
        /// Let the client restore files from checkpoints; each restore can be undone
        #[arg(long)]
        allow_restore: bool,
    },
}

pub async fn run(client: &Client, command: McpCommand) -> Result<ExitCode> {
    let (name, change, done) = match command {
        McpCommand::Add { name: Some(name), env, header, force, target } => {
            return add(client, AddMcpServers::one(&name, &target, &[env, header].concat(), force)?).await;
        }
        McpCommand::Add { force, .. } => {
            return add(client, AddMcpServers { block: read_block()?, replace: force }).await;
        }
        McpCommand::List => {
            let mut list = list(client).await?;
            std::mem::take(&mut list.problems)
                .iter()
                .for_each(|problem| terminal::note(&format!("warning: {problem}")));
            return client.answer(&list.servers, || list.summary());
        }
        McpCommand::Serve { folder, allow_restore } => {
            let path = folder.map_or_else(current_folder, Ok)?;
            let workspace = client.call(OpenWorkspace { path }).await?.id;
            let serving = coppice_serve::mcp::serve(client.host.clone(), workspace, allow_restore);
            return tokio::select! {
                outcome = serving => outcome.map(|()| ExitCode::SUCCESS),
                () = terminal::interruption() => Ok(ExitCode::SUCCESS),
            };
        }
        McpCommand::Remove { name } => (name, McpChange::Remove, "removed"),
        McpCommand::Enable { name } => (name, McpChange::Enable(true), "switched on"),
        McpCommand::Disable { name } => (name, McpChange::Enable(false), "switched off"),
    };
    client.call(ChangeMcpServer { name: name.clone(), change }).await?;
    client.answer(&json!({ "name": name }), || format!("{name} is {done}."))
}

async fn list(client: &Client) -> Result<McpServers> {
    client.call(ListMcpServers { folder: Some(current_folder()?), wait: true }).await
}

fn read_block() -> Result<Secret> {
    if std::io::stdin().is_terminal() {
        terminal::note("Paste the mcpServers block, then press Ctrl-D.");
    }
    terminal::read_input().map(Secret)
}

/// A server that does not answer is saved all the same: it may only be down.
async fn add(client: &Client, request: AddMcpServers) -> Result<ExitCode> {
    let names = match client.call(request).await? {
        McpAdded::Saved(names) => names,
        McpAdded::Taken(names) => {
            return Err(Error::invalid(format!(
                "You have a server named {} already. Nothing was saved.",
                names.join(", ")
            ))
            .with_hint("Add --force to replace it."));
        }
    };
    let mut list = list(client).await?;
    list.servers.retain(|server| names.contains(&server.name));
    client.answer(&list.servers, || format!("Saved in {}.\n{}", list.path, list.summary()))
}

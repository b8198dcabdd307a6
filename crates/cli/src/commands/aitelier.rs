//! `aitelier`.

use std::process::ExitCode;

use clap::Subcommand;
use coppice_protocol::{
    AITELIER_TOKEN_VARIABLE, AITELIER_URL, CheckAitelier, ConnectAitelier, Error, Result, Secret,
};

use crate::{client::Client, commands::key};

#[derive(Subcommand)]
pub enum AitelierCommand {
    /// Save the connection and check it. The token comes from AITELIER_ADMIN_TOKEN, the terminal or standard input
    Connect {
        /// [default: AITELIER_MCP_URL, or port 4444 of this machine]
        url: Option<String>,
    },
    /// Check the connection, and name the cause if it fails
    Check,
}

pub async fn run(client: &Client, command: AitelierCommand) -> Result<ExitCode> {
    if let AitelierCommand::Connect { url } = command {
        let url = url.or(std::env::var("AITELIER_MCP_URL").ok()).unwrap_or_else(|| AITELIER_URL.into());
        let token = match std::env::var(AITELIER_TOKEN_VARIABLE) {
            Ok(token) => Secret(token),
            Err(_) => key::secret("Admin token")?,
        };
        client.call(ConnectAitelier { url, token }).await?;
    }
    let health = client.call(CheckAitelier).await?.ok_or_else(|| {
        Error::not_found("AItelier is not connected.").with_hint("Run `coppice aitelier connect`.")
    })?;
    health
        .problem
        .clone()
        .map_or_else(|| client.answer(&health, || format!("Connected to {}.", health.url)), Err)
}

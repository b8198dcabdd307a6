//! The command line's connection to the dispatcher.

use std::process::ExitCode;

use coppice_host::{Caller, Host, Options};
use coppice_protocol::{Call, Error, OpenWorkspace, Result, WorkspaceSummary};
use serde::Serialize;

use crate::terminal;

pub struct Client {
    pub host: Host,
    pub json: bool,
    /// Someone at a terminal can be asked.
    pub interactive: bool,
}

impl Client {
    pub async fn open(json: bool) -> Result<Self> {
        let interactive = !json && terminal::is_interactive();
        let host = Host::open(Options { can_ask: interactive, ..Options::from_env()? }).await?;
        Ok(Self { host, json, interactive })
    }

    pub async fn call<C: Call>(&self, call: C) -> Result<C::Answer> {
        self.host.call(Caller::Person, call).await
    }

    /// The current folder's.
    pub async fn workspace(&self) -> Result<WorkspaceSummary> {
        let folder = std::env::current_dir()
            .map_err(|cause| Error::io("open", "the current folder".as_ref(), cause))?;
        self.call(OpenWorkspace { path: folder.to_string_lossy().into() }).await
    }

    /// Prints `value` with `--json`, and `text` without.
    pub fn answer(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<ExitCode> {
        if self.json {
            terminal::json(value)
        } else {
            terminal::line(&text())
        }
        Ok(ExitCode::SUCCESS)
    }
}

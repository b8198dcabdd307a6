//! The command line's connection to the dispatcher.

use std::process::ExitCode;

use coppice_host::{Caller, Host, Options};
use coppice_protocol::{
    Call, CheckpointId, Error, FindCheckpoint, FindWorkspace, OpenWorkspace, Result, WorkspaceId,
};
use serde::Serialize;

use crate::terminal;

pub struct Client {
    pub host: Host,
    pub json: bool,
    /// Someone at a terminal can be asked.
    pub interactive: bool,
}

impl Client {
    pub async fn open(json: bool, is_brief: bool) -> Result<Self> {
        let interactive = !json && terminal::is_interactive();
        let host = Host::open(Options { can_ask: interactive, is_brief, ..Options::from_env()? }).await?;
        Ok(Self { host, json, interactive })
    }

    pub async fn call<C: Call>(&self, call: C) -> Result<C::Answer> {
        self.host.call(Caller::Person, call).await
    }

    /// The current folder's, which is added to the list.
    pub async fn open_workspace(&self) -> Result<WorkspaceId> {
        Ok(self.call(OpenWorkspace { path: current_folder()? }).await?.id)
    }

    /// The current folder's, if Coppice has worked in it. A folder inside another workspace is a slip.
    pub async fn find_workspace(&self) -> Result<Option<WorkspaceId>> {
        let current = current_folder()?;
        for (depth, folder) in std::path::Path::new(&current).ancestors().enumerate() {
            match self.call(FindWorkspace { path: folder.to_string_lossy().into() }).await? {
                Some(workspace) if depth == 0 => return Ok(Some(workspace.id)),
                Some(outer) => {
                    return Err(Error::not_found("This folder has no checkpoints of its own.").with_hint(
                        format!("Run the command in {}, the workspace that holds it.", outer.path),
                    ));
                }
                None => {}
            }
        }
        Ok(None)
    }

    pub async fn workspace(&self) -> Result<WorkspaceId> {
        self.find_workspace().await?.ok_or_else(|| {
            Error::not_found("This folder has no checkpoints.")
                .with_hint("Take a first one with `coppice snapshot`.")
        })
    }

    pub async fn checkpoint(&self, workspace: &WorkspaceId, name: String) -> Result<CheckpointId> {
        self.call(FindCheckpoint { workspace: workspace.clone(), name }).await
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

pub fn current_folder() -> Result<String> {
    let folder =
        std::env::current_dir().map_err(|cause| Error::io("open", "the current folder".as_ref(), cause))?;
    let not_unicode = || {
        Error::invalid(format!("The path {} is not valid Unicode.", folder.display()))
            .with_hint("Rename the folder.")
    };
    folder.to_str().map(String::from).ok_or_else(not_unicode)
}

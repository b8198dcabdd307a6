//! What a step does to the workspace itself, under the run's permission and a checkpoint.

use std::{
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use coppice_agent::{Access, BoundedOutput, Signal, blocking};
use coppice_db::new_id;
use coppice_protocol::{Error, ErrorCode, Permission, Result, WorkspaceId};
use coppice_sandbox::{Process, Script};
use coppice_store::{Session, excerpt};
use coppice_workspace::{OpenStep, Reach};
use serde::{Deserialize, Serialize};

use super::Run;

const OUTPUT_BYTES: usize = 8000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ran {
    /// `None` if it ran out of time.
    pub code: Option<i32>,
    /// The end of what it printed.
    pub output: String,
}

fn read_only() -> Error {
    Error::new(ErrorCode::Forbidden, "The run may not change files, since its session is read-only.")
        .with_hint("Give the session another permission, then resume the run.")
}

/// In one step, and with the mode that the file had.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let plain = |path: &Path| std::fs::File::options().write(true).create_new(true).open(path);
    let mut file = tempfile::Builder::new().make_in(folder, plain)?;
    file.write_all(bytes)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

impl Run {
    /// Where a path leads, with its links followed. One that leaves the workspace is refused.
    pub async fn resolve(&self, path: &str) -> Result<PathBuf> {
        let places = self.agent.places(&self.session().await?.summary)?;
        let found = places.resolve(path)?;
        let is_private =
            |folder: &PathBuf| found.starts_with(folder) && !places.workspace.starts_with(folder);
        if !found.starts_with(&places.workspace) || places.private.iter().any(is_private) {
            return Err(Error::new(ErrorCode::Forbidden, format!("{path} is outside the workspace.")));
        }
        Ok(found)
    }

    /// Starting a run is no way for the agent to get round the person's rules.
    pub async fn obey_rules(&self, access: Access) -> Result<()> {
        if self.is_by_person() {
            return Ok(());
        }
        self.agent.obey_rules(&*self.agent.places(&self.session().await?.summary)?, access).await
    }

    async fn begin_in(&self, workspace: &WorkspaceId, label: &str, reach: Reach) -> Result<OpenStep> {
        let step = coppice_workspace::Step {
            session: self.start.summary.session.clone(),
            message: self.start.message.clone().unwrap_or_else(|| self.id.as_str().into()),
            row: new_id(),
            label: excerpt(label, 80),
            reach,
        };
        self.agent.workspace_for(workspace, &step).await?.begin_step(step).await
    }

    /// Does `work` between two checkpoints of the workspace, so that the Timeline can undo it.
    pub async fn under_checkpoint<T>(
        &self,
        label: &str,
        reach: Reach,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        if self.session().await?.permission == Permission::ReadOnly {
            return Err(read_only());
        }
        let step = self.begin_in(self.workspace(), label, reach).await?;
        let outcome = work.await;
        step.finish().await?;
        self.agent.signal(Signal::Files(self.workspace().clone()));
        outcome
    }

    /// Writes a file of the workspace under a checkpoint, and lists it among the artifacts.
    pub async fn write_file(&self, path: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        Box::pin(self.write_bytes(path, bytes.into())).await
    }

    async fn write_bytes(&self, path: &str, bytes: Vec<u8>) -> Result<()> {
        let file = self.resolve(path).await?;
        self.obey_rules(Access::Write(file.clone())).await?;
        let write = async {
            if self.agent.workspace(self.workspace()).await?.protection(&file).await?.is_some() {
                return Err(Error::new(
                    ErrorCode::Forbidden,
                    format!("No checkpoint covers {path}, so it was not written."),
                ));
            }
            let file = file.clone();
            blocking(move || replace(&file, &bytes).map_err(|cause| Error::io("write", &file, cause))).await
        };
        self.under_checkpoint(&format!("write {path}"), Reach::Path(file.clone()), write).await?;
        self.artifact(&file, "").await
    }

    /// Runs a shell command in the session's sandbox. `folder` is a member's own, in place of the workspace.
    pub async fn command(&self, text: &str, folder: Option<&Path>, patience: Duration) -> Result<Ran> {
        let mut session = self.session().await?;
        if let Some(folder) = folder {
            session.summary.workspace = self.side_workspace(folder).await?;
            session.summary.cwd = folder.to_string_lossy().into();
        }
        if session.permission != Permission::DangerFullAccess {
            coppice_sandbox::probe().await?;
        }
        let step =
            self.begin_in(&session.summary.workspace, &format!("bash {text}"), Reach::Anything).await?;
        let ran = Box::pin(self.execute(&session, text, patience)).await;
        if step.finish().await?.is_some() {
            self.agent.signal(Signal::Files(session.summary.workspace));
        }
        ran
    }

    async fn execute(&self, session: &Session, text: &str, patience: Duration) -> Result<Ran> {
        let (places, config) = (self.agent.places(&session.summary)?, self.agent.config()?);
        let policy = match session.permission {
            Permission::DangerFullAccess => None,
            permission => Some(self.agent.sandbox_policy(session, &places, &config, permission).await?),
        };
        let withheld =
            coppice_plugins::withheld_from_command(&self.agent, &config, &places.workspace, policy.is_some())
                .await;
        let mut process = Process::spawn(&Script {
            text,
            folder: &places.workspace,
            policy: policy.as_ref(),
            withheld: &withheld,
        })?;
        let mut output = BoundedOutput::new(&places.scratch, &config);
        let to_the_end = output.collect(&mut process);
        let code = tokio::time::timeout(patience, to_the_end).await.ok();
        let printed = config.mask_keys(coppice_render::plain(&output.finish()));
        let from = printed.floor_char_boundary(printed.len().saturating_sub(OUTPUT_BYTES));
        Ok(Ran { code, output: printed[from..].trim_end().into() })
    }
}

impl Ran {
    /// Why the command did not pass, if it did not.
    pub fn fault(&self, command: &str) -> Option<String> {
        let line = match self.code {
            Some(0) => return None,
            Some(code) => format!("`{command}` ended with exit code {code}."),
            None => format!("`{command}` ran out of time."),
        };
        Some(format!("{line}\n{}", self.output).trim_end().into())
    }
}

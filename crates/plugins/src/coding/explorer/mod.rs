//! The file tree and its previews. It only reads, and only for a person.

mod preview;
mod tree;

use std::{io::ErrorKind, path::PathBuf, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest, blocking};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Error, ErrorCode, ExplorerRequest, Result, WorkspaceId, route,
};
use serde_json::Value;

pub struct Explorer;

#[async_trait]
impl Plugin for Explorer {
    fn about(&self) -> About {
        About { id: "explorer", name: "File tree", summary: "Shows the workspace's files, with previews." }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("files", "", "Browse the workspace's files")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let top =
            within(command.agent, &command.session.summary.workspace, |root| tree::list(root, &[])).await?;
        let text = top.entries.into_iter().map(|entry| entry.path).collect::<Vec<_>>().join("\n");
        Ok(CommandOutcome::Panel { panel: "files".into(), focus: None, text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, ExplorerRequest {
            GetFileTree(call) => {
                let tree = within(agent, &call.workspace, move |root| tree::list(root, &call.open)).await?;
                (Some(tree.version) != call.known).then_some(tree)
            },
            GetFilePreview(call) => {
                within(agent, &call.workspace, move |root| preview::of(root, &call.path, call.known)).await?
            },
            GetFileLines(call) => {
                within(agent, &call.workspace, move |root| preview::lines(root, &call.path, call.offset, call.limit)).await?
            },
        }}
    }
}

struct Root {
    folder: PathBuf,
    /// Coppice's own folders, where they lie inside. They hold the keys.
    private: Vec<PathBuf>,
}

impl Root {
    /// With links followed.
    fn resolve(&self, path: &str) -> Result<PathBuf> {
        let missing = |cause: std::io::Error| match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                Error::not_found(format!("{path} does not exist."))
            }
            _ => Error::new(ErrorCode::Io, format!("Cannot open {path}: {cause}.")),
        };
        let real = |path: &PathBuf| path.canonicalize().map_err(missing);
        let found = real(&self.folder.join(path))?;
        let is_private = self.private.iter().flat_map(real).any(|folder| found.starts_with(folder));
        if is_private || !found.starts_with(real(&self.folder)?) {
            return Err(Error::new(
                ErrorCode::Forbidden,
                format!("{path} leads outside the workspace's own files."),
            ));
        }
        Ok(found)
    }
}

async fn within<T: Send + 'static>(
    agent: &Agent,
    workspace: &WorkspaceId,
    work: impl FnOnce(&Root) -> Result<T> + Send + 'static,
) -> Result<T> {
    let folder = PathBuf::from(agent.store.workspace(workspace).await?.path);
    let private =
        agent.private_folders().into_iter().filter(|private| private.starts_with(&folder)).collect();
    blocking(move || work(&Root { folder, private })).await
}

fn version_of(state: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(state)
}

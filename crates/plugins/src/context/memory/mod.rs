//! Project memory: what a project is, what was decided and what each session did, as Markdown files
//! in the workspace. Nothing is written there before the person agrees.

mod brief;
mod bundle;
mod command;
mod folder;
mod nudge;
mod panel;
mod pointer;
mod search;
mod tools;
mod writing;

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CallView, CommandContext, Config, Plugin, PluginRequest, Priority, RewindOption,
    Ruling, StepContext, Tool, blocking,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Event, MemoryConsent, MemoryFile, MemoryRequest,
    RESTORE_MEMORY, RecordAuthor, Result, WorkspaceId, route,
};
use coppice_store::{Session, records::RecordKey};
use folder::{Folder, RootStrategy};
use parking_lot::Mutex;
use serde_json::Value;

const ID: &str = "memory";

#[derive(Default)]
pub struct Memory {
    /// As of the last turn's start, for the tools, which name their files before they see any settings.
    strategy: Arc<Mutex<RootStrategy>>,
}

fn key(workspace: &WorkspaceId) -> RecordKey<'_> {
    RecordKey { kind: ID, scope: workspace.as_str(), id: "" }
}

async fn consent(agent: &Agent, workspace: &WorkspaceId) -> Result<MemoryConsent> {
    agent.store.record_value(key(workspace)).await
}

async fn set_consent(agent: &Agent, workspace: &WorkspaceId, consent: MemoryConsent) -> Result<()> {
    let set = |stored: &mut MemoryConsent| {
        *stored = consent;
        Ok(())
    };
    agent.store.change_record(key(workspace), &RecordAuthor::PERSON, set).await
}

/// The folder that holds the workspace's `memory`.
async fn root(agent: &Agent, workspace: &WorkspaceId) -> Result<PathBuf> {
    let path = agent.store.workspace(workspace).await?.path;
    Ok(RootStrategy::of(agent)?.root(path.as_ref()).to_owned())
}

async fn reading<T: Send + 'static>(
    agent: &Agent,
    workspace: &WorkspaceId,
    work: impl FnOnce(&Folder) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (path, strategy) = (agent.store.workspace(workspace).await?.path, RootStrategy::of(agent)?);
    blocking(move || work(&Folder::open(path.as_ref(), strategy)?)).await
}

/// One writer at a time, among all Coppice processes.
async fn changing<T: Send + 'static>(
    agent: &Agent,
    workspace: &WorkspaceId,
    work: impl FnOnce(&Folder) -> Result<T> + Send + 'static,
) -> Result<T> {
    let id = crate::notes::digest(root(agent, workspace).await?.as_os_str().as_encoded_bytes());
    let _lock = coppice_db::FileLock::acquire(&agent.lock_path(&format!("memory-{id}"))).await?;
    reading(agent, workspace, work).await
}

#[async_trait]
impl Plugin for Memory {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Project memory",
            summary: "Markdown notes in the project that every session starts from.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<folder::Settings>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        let strategy = || self.strategy.clone();
        vec![
            Arc::new(tools::Checkpoint(strategy())),
            Arc::new(tools::Read(strategy())),
            Arc::new(tools::Search),
        ]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "memory",
            "[on | off | show | search | export | import | …]",
            "Show, search or switch project memory",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        command::run(command).await
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        let request = request.parse()?;
        if matches!(
            request,
            MemoryRequest::EditMemory(_) | MemoryRequest::ExportMemory(_) | MemoryRequest::ImportMemory(_)
        ) {
            caller.must_be_person()?;
        }
        route! { request, MemoryRequest {
            GetMemory(call) => {
                let root = root(agent, &call.workspace).await?;
                [root.join(folder::NAME), root].into_iter().for_each(|folder| crate::notes::watch(agent, folder));
                if let Ok(Some(vault)) = crate::autopilot::Vault::of(agent, &call.workspace).await {
                    vault.read_ahead();
                }
                panel::status(agent, &call.workspace).await?
            },
            ReadMemory(call) => reading(agent, &call.workspace, move |folder| panel::page(folder, call.file, call.limit)).await?,
            EditMemory(call) => panel::edit(agent, &call.workspace, call.edit).await?,
            SearchMemory(call) => search::search(agent, &call.workspace, call.query, call.limit).await?,
            ExportMemory(call) => bundle::export(agent, &call.workspace, call.path).await?,
            ImportMemory(call) => bundle::import(agent, call).await?,
        }}
    }

    async fn guard(&self, call: &CallView<'_>) -> Result<Ruling> {
        if call.call.name != tools::Checkpoint::NAME {
            return Ok(Ruling::Pass);
        }
        Ok(match consent(call.agent, &call.session.summary.workspace).await? {
            MemoryConsent::Off => return Err(tools::switched_off()),
            MemoryConsent::Unasked if matches!(call.access, coppice_agent::Access::Write(_)) => Ruling::Ask(
                "This turns project memory on for this folder: the agent will keep notes in its memory folder.".into(),
            ),
            _ => Ruling::Pass,
        })
    }

    fn priority(&self) -> Priority {
        Priority::Low
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if !step.starts_afresh() {
            return Ok(Vec::new());
        }
        let strategy = RootStrategy::of(step.agent)?;
        *self.strategy.lock() = strategy;
        brief::context(step, strategy).await
    }

    async fn before_end(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(Vec::from_iter(nudge::before_end(step).await?))
    }

    async fn rewind_options(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        _: &[Event],
    ) -> Result<Vec<RewindOption>> {
        let workspace = &session.summary.workspace;
        if consent(agent, workspace).await? != MemoryConsent::On {
            return Ok(Vec::new());
        }
        let files =
            reading(agent, workspace, |folder| Ok(MemoryFile::ALL.map(|file| folder.label(file)).to_vec()));
        // A folder that cannot be read must not stand in the way of the rewind that mends it.
        let (text, files) = ("Restore project memory too", files.await.unwrap_or_default());
        Ok(vec![RewindOption { id: RESTORE_MEMORY, text, items: Vec::new(), files }])
    }
}

//! The MCP client: other programs' tools, as the agent's own.

mod client;
mod entry;
mod files;
mod listing;
mod pool;
mod report;
mod secrets;
mod server;
mod tool;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Moment, Plugin, PluginRequest, StepContext, TrustFile,
};
use coppice_protocol::{
    AddMcpServers, Caller, ChangeMcpServer, Check, CommandInfo, CommandOutcome, Context, Error, ErrorCode,
    McpAdded, McpChange, McpNews, McpRequest, McpServers, McpStatus, Result, route,
};
use coppice_store::Session;
use futures_util::future::join_all;
use serde_json::Value;

pub(crate) use self::{
    entry::Spec,
    files::{key_slot, token_variables},
    server::Server,
};
use self::{
    pool::Pool,
    tool::{Remote, Unreachable},
};

const ID: &str = "mcp";
/// Servers are on offer from the start while their tools fit in this together.
const OFFERED_BYTES: usize = 1536;
const BRIEFING_BYTES: usize = 8 * 1024;
const BRIEFING: &str = "MCP servers";
/// How long a listing waits for servers that are connecting.
const PATIENCE: Duration = Duration::from_secs(10);

/// One of the folder's servers, for another plugin. It may still be connecting.
pub(crate) async fn server(agent: &Arc<Agent>, folder: &Path, name: &str) -> Result<Arc<Server>> {
    let mcp = agent.plugin::<Mcp>().ok_or_else(|| Error::not_found("The MCP plugin is switched off."))?;
    mcp.start_servers(agent, folder).await.into_iter().find(|it| it.name == name).ok_or_else(|| {
        Error::not_found(format!("There is no MCP server \"{name}\" that is switched on."))
            .with_hint("Add it in Settings, or with `coppice mcp add`.")
    })
}

/// Starts and stops servers until they are those that are set up.
pub(crate) async fn follow_files(agent: &Arc<Agent>) {
    if let Some(mcp) = agent.plugin::<Mcp>() {
        mcp.follow_files(agent).await;
    }
}

pub(crate) async fn add_servers(agent: &Arc<Agent>, request: &AddMcpServers) -> Result<McpAdded> {
    let added = files::add(agent, request).await?;
    follow_files(agent).await;
    Ok(added)
}

/// Calls a server's tool for another plugin, which answers for the person's consent.
pub async fn call_tool(
    agent: &Arc<Agent>,
    folder: &Path,
    server: &str,
    tool: &str,
    arguments: Value,
) -> Result<String> {
    let found = self::server(agent, folder, server).await?;
    let result = found.call(tool, serde_json::from_value(arguments).map_err(Error::internal)?).await?;
    let text = found.secrets.mask(&tool::text_of(&result, None));
    if result["isError"] == true { Err(Error::new(ErrorCode::Rejected, text)) } else { Ok(text) }
}

/// The tools of the folder's servers, after a short wait for those that have never listed theirs.
pub(crate) async fn awaited_tools(agent: &Agent, folder: &Path) -> Vec<Arc<dyn AnyTool>> {
    let servers = agent.plugin::<Mcp>().map(|mcp| mcp.pool.of(folder)).unwrap_or_default();
    settle(servers.iter().filter(|server| server.listing().tools.is_empty())).await;
    servers.iter().flat_map(|server| Remote::all(server, false)).collect()
}

async fn settle(servers: impl Iterator<Item = &Arc<Server>>) {
    _ = tokio::time::timeout(PATIENCE, join_all(servers.map(|server| server.settled()))).await;
}

#[derive(Default)]
pub struct Mcp {
    pool: Pool,
    /// By folder, the `mcpServers` block of an editor.
    lent: parking_lot::Mutex<std::collections::HashMap<PathBuf, String>>,
}

impl Mcp {
    async fn start_servers(&self, agent: &Arc<Agent>, folder: &Path) -> Vec<Arc<Server>> {
        self.pool.follow(agent, folder, &files::load(agent, folder, false).await.0)
    }

    /// Each with whether its tools are on offer unasked.
    fn servers(&self, session: &Session) -> Vec<(Arc<Server>, bool)> {
        let mut room = OFFERED_BYTES;
        let judge = |server: Arc<Server>| {
            let fits = room.checked_sub(server.listing().bytes).map(|left| room = left).is_some();
            let offered = fits || server.spec.always_load;
            (server, offered)
        };
        self.pool.of(session.summary.cwd.as_ref()).into_iter().map(judge).collect()
    }

    async fn list(&self, agent: &Arc<Agent>, folder: Option<&Path>, wait: bool) -> McpServers {
        let folder = folder.map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default();
        let (entries, problems) = files::load(agent, &folder, true).await;
        let servers = self.pool.follow(agent, &folder, &entries);
        if wait {
            settle(servers.iter()).await;
        }
        McpServers {
            servers: entries.into_iter().map(|entry| report::view(entry, &servers)).collect(),
            problems,
            path: files::personal_path(agent).display().to_string(),
        }
    }

    async fn change(
        &self,
        agent: &Arc<Agent>,
        ChangeMcpServer { name, change }: ChangeMcpServer,
    ) -> Result<()> {
        match change {
            McpChange::Enable(enabled) => files::enable(agent, &name, enabled).await?,
            McpChange::Remove => files::remove(agent, &name).await?,
            McpChange::Reconnect => {
                let servers = self.pool.folders().into_iter().flat_map(|folder| self.pool.of(&folder));
                servers.filter(|server| server.name == name).for_each(|server| server.reconnect());
            }
        }
        self.follow_files(agent).await;
        Ok(())
    }

    async fn follow_files(&self, agent: &Arc<Agent>) {
        for folder in self.pool.folders().iter().rev() {
            self.start_servers(agent, folder).await;
        }
        agent.publish(&McpNews);
    }
}

#[async_trait]
impl Plugin for Mcp {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "MCP servers",
            summary: "Gives the agent the tools of the MCP servers that you add.",
        }
    }

    fn trust_files(&self) -> Vec<TrustFile> {
        files::trust_files()
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        match step.moment {
            Moment::Idle => return Ok(Vec::new()),
            Moment::TurnStart => drop(self.start_servers(step.agent, &step.places.workspace).await),
            Moment::Step => {}
        }
        let servers = self.servers(step.session);
        let briefing = match (servers.is_empty(), step.has_told(ID, BRIEFING)) {
            (true, false) => return Ok(Vec::new()),
            (true, true) => Some("No MCP server is set up any more.".into()),
            (false, told) => (!told || step.moment == Moment::TurnStart).then(|| report::briefing(&servers)),
        };
        let mut contexts =
            Vec::from_iter(briefing.and_then(|text| step.tell(ID, BRIEFING, BRIEFING_BYTES, text)));
        for (server, offered) in &servers {
            let listing = server.listing();
            let is_in_use =
                || *offered || listing.tools.iter().any(|it| step.conversation.offers(&it.spec.name));
            if !listing.instructions.is_empty() && !step.has_told(ID, &server.name) && is_in_use() {
                contexts.extend(step.tell(ID, &server.name, BRIEFING_BYTES, report::instructions(server)));
            }
        }
        Ok(contexts)
    }

    async fn found_tools(&self, _: &Arc<Agent>, session: &Session) -> Vec<Arc<dyn AnyTool>> {
        self.servers(session).iter().flat_map(|(server, offered)| Remote::all(server, *offered)).collect()
    }

    async fn awaited_tool(&self, session: &Session, name: &str) -> Option<Arc<dyn AnyTool>> {
        let servers = self.pool.of(session.summary.cwd.as_ref());
        let server = servers.iter().find(|server| name.starts_with(&listing::prefix(&server.name)))?;
        match server.client().await {
            Ok(_) => Remote::all(server, false).find(|tool| tool.name() == name),
            Err(error) => Some(Arc::new(Unreachable(name.into(), error))),
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("mcp", "", "Show the MCP servers and their health")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let text =
            self.list(command.agent, Some(command.session.summary.cwd.as_ref()), false).await.summary();
        Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text })
    }

    async fn checks(&self, agent: &Arc<Agent>, folder: Option<&Path>) -> Vec<Check> {
        let McpServers { servers, mut problems, .. } = self.list(agent, folder, true).await;
        let is_well = |status| matches!(status, McpStatus::Connected | McpStatus::Off);
        problems.extend(servers.iter().filter(|it| !is_well(it.status)).map(|server| server.summary()));
        let connected = servers.iter().filter(|server| server.status == McpStatus::Connected).count();
        vec![Check::of(ID, format!("{connected} connected"), problems)]
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, McpRequest {
            ListMcpServers(call) => self.list(agent, call.folder.as_deref().map(Path::new), call.wait).await,
            AddMcpServers(call) => add_servers(agent, &call).await?,
            SetMcpKey(call) => {
                files::set_key(agent, &call).await?;
                self.follow_files(agent).await;
            },
            LendMcpServers(call) => {
                self.lent.lock().insert(call.folder.clone().into(), call.block.0);
                if call.wait {
                    self.list(agent, Some(call.folder.as_ref()), true).await;
                }
            },
            ChangeMcpServer(call) => self.change(agent, call).await?,
        }}
    }
}

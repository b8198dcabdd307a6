//! AItelier, a server of pipelines, by way of the MCP client. The steps are in `presets/aitelier`.

mod actions;

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Access, Agent, CallView, CommandContext, Plugin, PluginRequest, Ruling, replace_text,
};
use coppice_protocol::{
    AddMcpServers, AitelierHealth, AitelierRequest, Caller, CommandInfo, CommandOutcome, ConnectAitelier,
    Error, ErrorCode, ListMcpServers, McpRequest, McpServers, Result, Secret, route,
};
use serde_json::{Value, json};

pub use self::actions::register;

/// Of the plugin, and of the MCP server.
const ID: &str = "aitelier";
const TOOL_PREFIX: &str = "mcp__aitelier__";
const READ_PREFIXES: [&str; 6] = ["list_", "get_", "export_", "wait_", "trace_", "skillflow_docs_"];
const CALL_SECONDS: u32 = 600;

/// Adds what to do about the failures that this server is known for.
fn explained(error: Error) -> Error {
    let hint = match error.code {
        _ if error.message.contains("denied:") => {
            return Error::new(
                ErrorCode::Auth,
                "AItelier refuses writes: the admin token is missing or wrong.",
            )
            .with_hint("Set it in Settings, or with `coppice aitelier connect`.");
        }
        _ if error.message.contains("HTTP 421") => {
            return Error::new(
                ErrorCode::Config,
                "AItelier does not accept the host name in its address (status 421).",
            )
            .with_hint("Use the name that the server allows, or add this one to its allowed hosts.");
        }
        _ if error.message.contains("HTTP 404") => "Check the address, which usually ends in /mcp.",
        ErrorCode::Network => "Check that AItelier is running, and its address.",
        ErrorCode::NotFound => "Connect it in Settings, or with `coppice aitelier connect`.",
        _ => return error,
    };
    error.with_hint(hint)
}

/// The server reports most failures in an ordinary result.
async fn call(agent: &Arc<Agent>, folder: &Path, tool: &str, arguments: Value) -> Result<Value> {
    let text = coppice_plugins::call_tool(agent, folder, ID, tool, arguments).await.map_err(explained)?;
    let reply = serde_json::from_str(&text).unwrap_or_else(|_| json!({ "error": text }));
    match reply["error"].as_str().filter(|error| !error.is_empty()) {
        Some(error) => Err(explained(Error::new(ErrorCode::Rejected, format!("AItelier answered: {error}")))),
        None => Ok(reply),
    }
}

async fn ask_mcp(agent: &Arc<Agent>, request: McpRequest) -> Result<Value> {
    let mcp = agent.enabled_plugins().into_iter().find(|plugin| plugin.about().id == "mcp");
    let mcp = mcp.ok_or_else(|| Error::not_found("The MCP plugin is switched off."))?;
    mcp.answer(agent, Caller::Person, PluginRequest(json!(request))).await
}

async fn connect(agent: &Arc<Agent>, ConnectAitelier { url, token }: ConnectAitelier) -> Result<()> {
    let mut entry = json!({ "url": url.trim(), "timeout": CALL_SECONDS });
    if !token.0.trim().is_empty() {
        entry["headers"] = json!({ "X-AItelier-Admin-Token": token.0.trim() });
    }
    let block = Secret(json!({ "mcpServers": { ID: entry } }).to_string());
    ask_mcp(agent, McpRequest::AddMcpServers(AddMcpServers { block, replace: true })).await?;
    let skill = agent.config_folder().join("skills/aitelier-pipelines/SKILL.md");
    if skill.exists() { Ok(()) } else { replace_text(&skill, include_str!("SKILL.md")) }
}

async fn check(agent: &Arc<Agent>) -> Result<Option<AitelierHealth>> {
    let listed =
        ask_mcp(agent, McpRequest::ListMcpServers(ListMcpServers { folder: None, wait: false })).await?;
    let McpServers { servers, .. } = serde_json::from_value(listed).map_err(Error::internal)?;
    let Some(server) = servers.into_iter().find(|server| server.name == ID) else { return Ok(None) };
    // A write to a run that cannot exist shows whether the token is taken, and changes nothing.
    let (home, probe) =
        (std::env::home_dir().unwrap_or_default(), json!({ "run_id": "coppice-connection-check" }));
    let problem = call(agent, &home, "answer_checkpoint", probe).await.err();
    let problem = problem.filter(|error| !error.message.starts_with("AItelier answered"));
    Ok(Some(AitelierHealth { url: server.target, problem }))
}

pub struct Aitelier;

#[async_trait]
impl Plugin for Aitelier {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "AItelier",
            summary: "Runs pipelines on an AItelier server, and brings their checkpoints to you.",
        }
    }

    async fn guard(&self, view: &CallView<'_>) -> Result<Ruling> {
        let Some(tool) = view.call.name.strip_prefix(TOOL_PREFIX) else { return Ok(Ruling::Pass) };
        let arguments: Value = serde_json::from_str(&view.call.arguments).unwrap_or_default();
        if tool == "answer_checkpoint" || tool == "run_pipeline" && arguments["checkpoints"] != "ask" {
            return Err(Error::new(ErrorCode::Forbidden, "Only the user answers a pipeline's checkpoints.")
                .with_hint(
                    "Start the aitelier workflow, with config for a new run or with run_id for this one.",
                ));
        }
        let is_write = !READ_PREFIXES.iter().any(|prefix| tool.starts_with(prefix));
        Ok(match view.access {
            Access::External { read_only: true } if is_write => {
                Ruling::Ask("This changes the AItelier server.".into())
            }
            _ => Ruling::Pass,
        })
    }

    fn commands(&self) -> Vec<CommandInfo> {
        vec![CommandInfo {
            name: ID.into(),
            usage: String::new(),
            summary: "Connect an AItelier server".into(),
        }]
    }

    async fn run_command(&self, _: &CommandContext<'_>) -> Result<CommandOutcome> {
        let text = "Use `coppice aitelier connect`, and `coppice aitelier check`.".into();
        Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, AitelierRequest {
            ConnectAitelier(call) => connect(agent, call).await?,
            CheckAitelier(_) => check(agent).await?,
        }}
    }
}

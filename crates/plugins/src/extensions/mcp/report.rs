//! How the servers are doing, for the person and for the model.

use std::sync::Arc;

use coppice_protocol::{Error, ErrorCode, McpServer, McpStatus, McpTool};
use coppice_store::excerpt;

use super::{
    files::Entry,
    listing::{Listed, prefix},
    server::{Phase, Server},
};
use crate::setup::Standing;

const NAMES_CHARS: usize = 400;
const INSTRUCTIONS_CHARS: usize = 1000;

pub fn view(entry: Entry, servers: &[Arc<Server>]) -> McpServer {
    let server = servers.iter().find(|it| it.name == entry.name && matches!(entry.spec, Ok(Some(_))));
    let (status, error) = match (entry.spec, server.map(|server| server.phase())) {
        (Err(problem), _) => (McpStatus::Broken, Some(Error::new(ErrorCode::Config, problem))),
        (_, Some(Phase::Connecting)) => (McpStatus::Connecting, server.and_then(|it| it.failure())),
        (_, Some(Phase::Connected(_))) => (McpStatus::Connected, None),
        (_, Some(Phase::Failed(error))) => (McpStatus::Failed, Some(error)),
        _ if entry.standing == Standing::Untrusted => (McpStatus::Untrusted, None),
        _ => (McpStatus::Off, None),
    };
    let tool = |tool: &Listed| McpTool {
        name: tool.name.clone(),
        summary: excerpt(&tool.spec.description, 200),
        read_only: tool.read_only,
    };
    McpServer {
        name: entry.name,
        target: entry.target,
        path: entry.path.display().to_string(),
        personal: entry.standing == Standing::Personal,
        status,
        error,
        tools: server.map(|server| server.listing().tools.iter().map(tool).collect()).unwrap_or_default(),
        log: server.map(|server| server.log()).unwrap_or_default(),
    }
}

/// It says nothing of health, so it changes only when the tools do.
pub fn briefing(servers: &[(Arc<Server>, bool)]) -> String {
    let line = |(server, _): &(Arc<Server>, bool)| {
        let (listing, prefix) = (server.listing(), prefix(&server.name));
        let names: Vec<_> = listing.tools.iter().map(|tool| &tool.spec.name[prefix.len()..]).collect();
        match names.len() {
            0 => format!("\n- {}: its tools are not known yet.", server.name),
            count => format!("\n- {prefix}*, {count} tools: {}", excerpt(&names.join(", "), NAMES_CHARS)),
        }
    };
    let lines: String = servers.iter().map(line).collect();
    format!("The user's MCP servers. Use toolbox to find and load tools that are not in your list.{lines}")
}

pub fn instructions(server: &Server) -> String {
    let listing = server.listing();
    format!("What the MCP server says of itself:\n{}", crate::clip(&listing.instructions, INSTRUCTIONS_CHARS))
}

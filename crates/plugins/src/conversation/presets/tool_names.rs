//! The names by which a preset chooses its tools.

use coppice_agent::Agent;

const MCP_PREFIX: &str = "mcp__";

/// A closing `*` stands for any ending.
pub fn names(pattern: &str, tool: &str) -> bool {
    pattern.strip_suffix('*').map_or(tool == pattern, |start| tool.starts_with(start))
}

/// Also of the plugins that are switched off, since a preset outlasts that.
pub struct KnownTools(Vec<String>);

impl KnownTools {
    pub fn of(agent: &Agent) -> Self {
        let mut known = Vec::new();
        for plugin in agent.plugins() {
            known.extend(plugin.tools().iter().map(|tool| tool.name().to_owned()));
            known.extend(plugin.found_tool_names());
        }
        Self(known)
    }

    /// Any MCP tool passes: its server may be down, or belong to another folder.
    pub fn has(&self, pattern: &str) -> bool {
        pattern.starts_with(MCP_PREFIX)
            || names(pattern, MCP_PREFIX)
            || self.0.iter().any(|tool| names(pattern, tool))
    }
}

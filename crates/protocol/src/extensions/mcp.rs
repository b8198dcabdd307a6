//! MCP servers. No answer holds a server's secrets.

use serde::{Deserialize, Serialize};

use crate::{Error, News, Secret, request::requests};

requests! { McpRequest for "mcp" {
    ListMcpServers -> McpServers,
    AddMcpServers -> McpAdded,
    ChangeMcpServer -> (),
    SetMcpKey -> (),
    LendMcpServers -> (),
}}

/// Also starts those that should run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListMcpServers {
    /// Without one, the person's own servers run in their home folder.
    pub folder: Option<String>,
    /// Gives those that are connecting some seconds.
    pub wait: bool,
}

/// An editor's servers for a folder, in place of those that it lent before. They last as long as the
/// process, and are saved nowhere.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LendMcpServers {
    pub folder: String,
    pub block: Secret,
    /// Starts them, and gives them some seconds to connect.
    pub wait: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct McpServers {
    pub servers: Vec<McpServer>,
    /// Files that cannot be read at all.
    pub problems: Vec<String>,
    /// The file that holds the person's own.
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct McpServer {
    pub name: String,
    /// Its command or URL.
    pub target: String,
    pub path: String,
    /// It is the person's own, and so can be changed from here.
    pub personal: bool,
    pub status: McpStatus,
    pub error: Option<Error>,
    /// As it last listed them.
    pub tools: Vec<McpTool>,
    /// The end of its standard error.
    pub log: String,
}

impl McpServers {
    pub fn summary(&self) -> String {
        let lines: Vec<_> =
            self.servers.iter().map(McpServer::summary).chain(self.problems.clone()).collect();
        match lines.is_empty() {
            true => "No MCP server is set up. Add one with `coppice mcp add NAME -- COMMAND`.".into(),
            false => lines.join("\n"),
        }
    }
}

impl McpServer {
    pub fn summary(&self) -> String {
        let status = match (self.status, self.tools.len()) {
            (McpStatus::Connected, 1) => "connected, 1 tool".into(),
            (McpStatus::Connected, count) => format!("connected, {count} tools"),
            (McpStatus::Connecting, _) if self.error.is_some() => "trying again".into(),
            (McpStatus::Connecting, _) => "still connecting".into(),
            (McpStatus::Failed, _) => "failed".into(),
            (McpStatus::Broken, _) => "not started".into(),
            (McpStatus::Off, _) => "switched off".into(),
            (McpStatus::Untrusted, _) => "waits for `coppice trust`".to_owned(),
        };
        let error = self.error.as_ref().map(Error::to_string).unwrap_or_default();
        let log: Vec<_> = self.log.lines().filter(|_| self.error.is_some()).collect();
        let details =
            self.target.lines().chain(error.lines()).chain(log[log.len().saturating_sub(10)..].to_vec());
        details.fold(format!("{}: {status}", self.name), |text, line| format!("{text}\n  {line}"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum McpStatus {
    Connecting,
    Connected,
    Failed,
    /// Its entry is wrong, so it was not started.
    Broken,
    Off,
    Untrusted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct McpTool {
    pub name: String,
    pub summary: String,
    pub read_only: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddMcpServers {
    /// An `mcpServers` block, as it was copied.
    pub block: Secret,
    /// Servers with the same names give way.
    pub replace: bool,
}

impl AddMcpServers {
    /// One server. `target` is a URL, a command line, or a program and its arguments. `values` are
    /// its headers (`Name: value`) or its variables (`NAME=value`).
    pub fn one(name: &str, target: &[String], values: &[String], replace: bool) -> crate::Result<Self> {
        let (first, args) = target.split_first().ok_or_else(|| Error::invalid("Name a command or a URL."))?;
        let is_remote = Self::is_url(first);
        let (separator, form) = if is_remote { (':', "Name: value") } else { ('=', "NAME=value") };
        let pair = |line: &String| {
            let pair =
                line.split_once(separator).map(|(name, value)| (name.trim().into(), value.trim().into()));
            pair.ok_or_else(|| Error::invalid(format!("Write each one as {form}.")))
        };
        let values = values.iter().filter(|line| !line.trim().is_empty()).map(pair);
        let values: serde_json::Map<_, _> = values.collect::<crate::Result<_>>()?;
        let mut entry = match is_remote {
            true => serde_json::json!({ "url": first.trim(), "headers": values }),
            false => serde_json::json!({ "command": first.trim(), "args": args, "env": values }),
        };
        if let Some(entry) = entry.as_object_mut() {
            entry.retain(|_, value| *value != serde_json::json!({}) && *value != serde_json::json!([]));
        }
        let block = serde_json::json!({ "mcpServers": { name.trim(): entry } });
        Ok(Self { block: Secret(block.to_string()), replace })
    }

    pub fn is_url(target: &str) -> bool {
        let target = target.trim_start().to_lowercase();
        target.starts_with("http://") || target.starts_with("https://")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum McpAdded {
    Saved(Vec<String>),
    /// These names are in use, so nothing was saved.
    Taken(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangeMcpServer {
    pub name: String,
    pub change: McpChange,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum McpChange {
    Enable(bool),
    Reconnect,
    Remove,
}

/// Of one of the person's own servers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetMcpKey {
    pub server: String,
    /// The name of a variable, or of a header.
    pub slot: String,
    pub key: Secret,
}

/// Some server's status or tools have changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct McpNews;

impl News for McpNews {
    const PLUGIN: &'static str = "mcp";
}

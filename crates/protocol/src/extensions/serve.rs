//! Agents that run outside Coppice: what their hooks report, and the tools that they may call.

use serde::{Deserialize, Serialize};

use crate::{SessionId, ToolSpec, ToolStatus, WorkspaceId, request::requests};

requests! { OutsideRequest for "outside" {
    ReportHook -> Option<SessionId>,
    ListHookSetups -> HookSetups,
    SetUpHooks -> String,
    ListSharedTools -> Vec<ToolSpec>,
    CallSharedTool -> SharedResult,
}}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookedAgent {
    ClaudeCode,
    Codex,
}

impl HookedAgent {
    pub const ALL: [Self; 2] = [Self::ClaudeCode, Self::Codex];

    /// As the command line spells it.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
        }
    }
}

/// Answers with the session that mirrors the agent's, unless there was nothing to log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReportHook {
    pub workspace: WorkspaceId,
    pub report: HookReport,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookReport {
    pub agent: HookedAgent,
    /// The agent's own id for its session.
    pub conversation: String,
    pub model: Option<String>,
    pub moment: HookMoment,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum HookMoment {
    Prompt(String),
    Before(HookedCall),
    After { call: HookedCall, status: ToolStatus, output: String },
    End { completed: bool, reply: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookedCall {
    /// The same before and after.
    pub id: String,
    /// Coppice's name for it, where it has such a tool.
    pub tool: String,
    pub subject: String,
    pub command: Option<String>,
    /// The one file that it writes, as an absolute path. `None` if it may write any.
    pub path: Option<String>,
    /// JSON.
    pub arguments: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListHookSetups {
    pub folder: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HookSetups {
    /// The `coppice` program, quoted for a shell.
    pub program: String,
    pub setups: Vec<HookSetup>,
}

/// One of an agent's settings files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookSetup {
    pub agent: HookedAgent,
    /// `None` for the file that applies in every folder.
    pub folder: Option<String>,
    pub path: String,
    pub installed: bool,
    /// What belongs in the file.
    pub settings: serde_json::Value,
}

/// Adds Coppice's hooks to an agent's settings, or takes them out. Answers with the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetUpHooks {
    pub agent: HookedAgent,
    pub folder: Option<String>,
    pub installed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListSharedTools;

/// Runs a tool as one turn of the session that stands for `connection`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CallSharedTool {
    pub workspace: WorkspaceId,
    pub connection: String,
    /// The calling program's name.
    pub client: String,
    pub tool: String,
    /// JSON.
    pub arguments: String,
    /// The person has agreed beforehand to restores of files.
    pub may_restore: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SharedResult {
    pub status: ToolStatus,
    pub text: String,
}

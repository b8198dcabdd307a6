//! Hooks: the person's commands, run at set moments of a turn.

use serde::{Deserialize, Serialize};

use crate::{News, Timestamp, request::requests};

/// Starts the label of the context that reports a hook which failed or timed out. Its place follows.
pub const HOOK_FAILED: &str = "Hook failed: ";

requests! { HookRequest for "hooks" {
    ListHooks -> HookList,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListHooks {
    /// Without one, only the person's own.
    pub folder: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HookList {
    pub hooks: Vec<HookInfo>,
    pub problems: Vec<String>,
    /// Newest first.
    pub runs: Vec<HookRun>,
    /// The file for the person's own.
    pub path: String,
    /// Those in `~/.claude/settings.json` run too.
    pub claude_code: bool,
}

/// Each is named as in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum HookEvent {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    Stop,
    SubagentStart,
    SubagentStop,
}

impl HookEvent {
    pub const ALL: [Self; 7] = [
        Self::SessionStart,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::Stop,
        Self::SubagentStart,
        Self::SubagentStop,
    ];
}

impl std::fmt::Display for HookEvent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookInfo {
    pub event: HookEvent,
    pub matcher: String,
    pub command: String,
    pub path: String,
    pub line: usize,
    pub personal: bool,
    /// It is a folder's, and does not run until the person trusts it.
    pub waiting: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookRun {
    pub time: Timestamp,
    pub folder: String,
    pub event: HookEvent,
    pub command: String,
    pub outcome: HookOutcome,
    pub duration_ms: u64,
    /// The start of what it printed.
    pub output: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookOutcome {
    Passed,
    Blocked,
    Asked,
    Failed,
    TimedOut,
}

/// A hook has run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HookNews;

impl News for HookNews {
    const PLUGIN: &'static str = "hooks";
}

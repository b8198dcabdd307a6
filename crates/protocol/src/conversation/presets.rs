//! Agent presets: which tools a session has, and what it is told from the start.

use serde::{Deserialize, Serialize};

use crate::{Error, News, SessionId, SessionState, request::requests};

pub const STANDARD_PRESET: &str = "standard";

requests! { PresetRequest for "presets" {
    ListAgentPresets -> AgentPresets,
    ChooseAgentPreset -> (),
    SaveAgentPreset -> (),
    DeleteAgentPreset -> (),
}}

/// A session keeps its own copy, so editing or deleting the file changes no conversation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentPreset {
    /// The file's name in lower case, without `.toml`. Empty in a session that never chose one.
    pub id: String,
    pub name: String,
    pub description: String,
    pub instructions: String,
    /// `None` is every tool. A closing `*` stands for any ending.
    pub tools: Option<Vec<String>>,
}

impl SessionState for AgentPreset {
    const KEY: &'static str = "preset";
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListAgentPresets;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AgentPresets {
    pub built_in: Vec<AgentPreset>,
    pub own: Vec<AgentPreset>,
    /// By id. Each error names its file and line.
    pub broken: Vec<(String, Error)>,
    pub default: String,
    pub folder: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChooseAgentPreset {
    pub session: SessionId,
    pub id: String,
}

/// An empty id makes a new file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SaveAgentPreset(pub AgentPreset);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteAgentPreset {
    pub id: String,
}

/// The model has saved a preset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PresetsChanged;

impl News for PresetsChanged {
    const PLUGIN: &'static str = "presets";
}

//! The presets that a run can be made from.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListWorkflowPresets;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkflowPreset {
    pub id: String,
    pub name: String,
    pub description: String,
    /// `None` for one that comes with Coppice.
    pub folder: Option<String>,
    pub params: Vec<WorkflowParam>,
    pub budget: RunBudget,
    /// Why it cannot be used.
    pub error: Option<Error>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkflowParam {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ParamKind,
    pub label: String,
    pub help: String,
    pub required: bool,
    pub default: Value,
    pub choices: Vec<String>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ParamKind {
    /// One line.
    #[default]
    String,
    Text,
    Integer,
    Number,
    Boolean,
    Choice,
    Path,
    Command,
    Model,
    /// Of strings.
    List,
    Json,
}

/// A limit, or what has been spent of one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunBudget {
    pub tokens: u64,
    pub minutes: u64,
    pub steps: u64,
}

/// Into the person's own presets. Answers with the new folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CopyWorkflowPreset {
    pub preset: String,
    pub id: String,
}

//! Skills: instructions that the agent loads when a task calls for them.

use serde::{Deserialize, Serialize};

use crate::{CommandInfo, request::requests};

requests! { SkillRequest for "skills" {
    ListSkills -> SkillList,
}}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListSkills {
    /// Without one, only the person's own.
    pub folder: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SkillList {
    pub skills: Vec<SkillInfo>,
    pub problems: Vec<String>,
    /// Coppice's own folder for the person's skills.
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SkillInfo {
    pub name: String,
    pub description: String,
    pub path: String,
    pub personal: bool,
    /// The model may load it unasked.
    pub for_model: bool,
    pub command: Option<CommandInfo>,
    pub body: String,
}

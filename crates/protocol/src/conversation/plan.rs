//! Plan mode: the agent may look, and changes nothing until the person approves its plan.

use serde::{Deserialize, Serialize};

use crate::{SessionId, SessionState, request::requests};

pub const PLAN_TOOL: &str = "exit_plan_mode";

requests! { PlanRequest for "plan" {
    SetPlanMode -> (),
    ReviewPlan -> (),
    RenderPlan -> String,
}}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PlanMode {
    pub on: bool,
    /// The Markdown that waits for review.
    pub proposal: Option<String>,
}

impl SessionState for PlanMode {
    const KEY: &'static str = "plan";
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetPlanMode {
    pub session: SessionId,
    pub on: bool,
}

/// Starts a turn, which carries the plan out or goes on planning.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewPlan {
    pub session: SessionId,
    pub approve: bool,
}

/// Answers with sanitised HTML.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RenderPlan {
    pub plan: String,
}

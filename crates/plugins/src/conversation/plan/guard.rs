//! What a call may do in plan mode. A tool that is not known to be harmless is refused.

use coppice_agent::{Access, CallView, Ruling};
use coppice_protocol::{Error, ErrorCode, PLAN_TOOL, Result, SEQUENTIAL_TOOL};

const REFUSAL: &str = "plan mode is on, so nothing may change. Put this step in the plan.";

/// They run one at a time, yet change nothing outside the conversation. A subagent is bound by the mode too.
const HARMLESS: [&str; 12] = [
    PLAN_TOOL,
    SEQUENTIAL_TOOL,
    "todo_write",
    "ask_user_question",
    "tracking_write",
    "clear_mind",
    "toolbox",
    "create_goal",
    "update_goal",
    "job_kill",
    "send_message",
    "interrupt_agent",
];

pub fn rule(call: &CallView<'_>) -> Result<Ruling> {
    match call.access {
        Access::None if !is_harmless(call) => Err(Error::new(ErrorCode::Forbidden, REFUSAL)),
        Access::External { read_only: false } => Err(Error::new(ErrorCode::Forbidden, REFUSAL)),
        // Only the server says that it changes nothing.
        Access::External { read_only: true } => Ok(Ruling::Ask("Plan mode is on.".into())),
        _ => Ok(Ruling::ReadOnly(REFUSAL.into())),
    }
}

fn is_harmless(call: &CallView<'_>) -> bool {
    let name = call.call.name.as_str();
    let mut built_in = call.agent.plugins().iter().flat_map(|plugin| plugin.tools());
    HARMLESS.contains(&name) || built_in.any(|tool| tool.name() == name && tool.concurrent())
}

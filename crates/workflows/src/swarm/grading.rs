//! Grading, which is off by default: the agent must size up a task before it changes anything.

use async_trait::async_trait;
use coppice_agent::{Call, CallView, Conversation, Fold, Intent, Output, Places, Tool};
use coppice_protocol::{Error, ErrorCode, Event, EventBody, Result, Timestamp, ToolStatus, WORKFLOWS_PLUGIN};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const GRADE_CALLS: u32 = 20;
const GRADE_MS: Timestamp = 30 * 60_000;

/// `[plugins.workflows]` in `config.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    grading: bool,
}

#[derive(Default)]
struct Grade {
    given_at: Option<Timestamp>,
    wants_swarm: bool,
    /// The calls since then that changed files or ran a command.
    calls: u32,
}

impl Fold for Grade {
    fn apply(&mut self, event: &Event) {
        let EventBody::ToolResult(result) = &event.body else { return };
        let card = &result.card;
        if card.tool == AssignCheck::NAME && card.status == ToolStatus::Done {
            *self = Self { given_at: Some(event.time), wants_swarm: card.data["grade"] == "C", calls: 0 };
        }
        self.calls += u32::from(card.changes.is_some() || card.exit_code.is_some());
    }
}

pub fn wants_swarm(conversation: &Conversation) -> bool {
    conversation.fold(|grade: &Grade| grade.wants_swarm)
}

pub(crate) fn require_grade(call: &CallView<'_>) -> Result<()> {
    let is_bound = call.access.may_change() && call.session.summary.parent_agent().is_none();
    if !is_bound || !call.agent.config()?.plugin_settings::<Settings>(WORKFLOWS_PLUGIN)?.grading {
        return Ok(());
    }
    let holds = |grade: &Grade| {
        grade.calls < GRADE_CALLS && grade.given_at.is_some_and(|time| coppice_db::now() - time < GRADE_MS)
    };
    match call.conversation.fold(holds) {
        true => Ok(()),
        false => Err(Error::new(ErrorCode::Forbidden, "The task has no current grade.")
            .with_hint("Load assign_check with toolbox and call it, then try again.")),
    }
}

pub(crate) struct AssignCheck;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Traits {
    /// Parts of it can be done side by side.
    parallel: bool,
    /// It needs several roles, such as an author and a reviewer.
    multi_role: bool,
    /// Its result must pass a gate.
    gate: bool,
    /// It must survive a crash.
    recoverable: bool,
    /// It would crowd this conversation.
    need_isolation: bool,
}

#[async_trait]
impl Tool for AssignCheck {
    type Arguments = Traits;
    const NAME: &str = "assign_check";
    const DESCRIPTION: &str = "Grades a task: A to do it yourself, B for one subagent, C for a swarm.";

    fn offered(&self, _: &Conversation) -> bool {
        false
    }

    fn intent(&self, _: &Traits, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, task: Traits, _: &Call<'_>) -> Result<Output> {
        let (grade, advice) =
            match (task.parallel || task.multi_role || task.gate || task.recoverable, task.need_isolation) {
                (true, _) => ("C", "plan it as lanes with wave_plan"),
                (false, true) => ("B", "give it to one subagent"),
                (false, false) => ("A", "do it yourself"),
            };
        Ok(Output { data: json!({ "grade": grade }), ..Output::done(format!("Grade {grade}: {advice}.")) })
    }
}

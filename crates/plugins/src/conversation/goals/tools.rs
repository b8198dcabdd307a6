//! `create_goal`, `get_goal` and `update_goal`.

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{Error, ErrorCode, GoalChange, GoalState, GoalStatus, GoalTerms, Result, SessionGoal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    change::{apply, no_goal, set_status},
    rounds,
};

const FIRST_BLOCKED_ROUND: u32 = 3;

fn has_goal(conversation: &Conversation) -> bool {
    conversation.state::<GoalState>().goal.is_some()
}

/// Or an agent could give itself a new budget whenever one ran out.
fn must_be_asked(call: &Call<'_>) -> Result<()> {
    match call.conversation.opening().is_some_and(|message| message.source.is_none()) {
        true => Ok(()),
        false => Err(Error::new(ErrorCode::Forbidden, "that needs a message from the user in this turn.")),
    }
}

async fn report(call: &Call<'_>) -> Result<Output> {
    let goal = call.agent.store.state::<GoalState>(&call.session.summary.id).await?.goal;
    let describe = |goal: SessionGoal| format!("goal_id {}, revision {}. {goal}", goal.id, goal.revision);
    Ok(Output::done(goal.map_or_else(|| "There is no goal.".into(), describe)))
}

#[derive(Deserialize, JsonSchema)]
pub struct Objective {
    objective: String,
    max_goal_rounds: Option<u32>,
}

pub struct Create;

#[async_trait]
impl Tool for Create {
    type Arguments = Objective;
    const NAME: &str = "create_goal";
    const DESCRIPTION: &str = "Set a goal that you work at in automatic rounds until it is met. Only when the user \
        wants you to keep going unattended.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.asks_about(&["goal", "keep going", "keep working", "don't stop", "目标", "不要停"])
    }

    fn intent(&self, arguments: &Objective, _: &Places) -> Result<Intent> {
        Intent::about(&arguments.objective)
    }

    async fn run(&self, arguments: Objective, call: &Call<'_>) -> Result<Output> {
        must_be_asked(call)?;
        let terms = GoalTerms {
            objective: Some(arguments.objective),
            max_rounds: arguments.max_goal_rounds,
            max_tokens: None,
        };
        let is_free = |goal: Option<&SessionGoal>| match goal {
            Some(goal) if goal.status != GoalStatus::Complete => {
                Err(Error::invalid("The session already has a goal.")
                    .with_hint("Change it with update_goal."))
            }
            _ => Ok(()),
        };
        apply(call.agent, &call.session.summary.id, GoalChange::Start(terms), is_free).await?;
        report(call).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

pub struct Get;

#[async_trait]
impl Tool for Get {
    type Arguments = Nothing;
    const NAME: &str = "get_goal";
    const DESCRIPTION: &str = "Give the session's goal with its id, revision and budget.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        has_goal(conversation)
    }

    fn intent(&self, _: &Nothing, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: Nothing, call: &Call<'_>) -> Result<Output> {
        report(call).await
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Edit,
    Pause,
    Resume,
    Complete,
    Blocked,
}

#[derive(Deserialize, JsonSchema)]
pub struct Amendment {
    goal_id: Option<String>,
    revision: Option<u32>,
    action: Action,
    objective: Option<String>,
    max_goal_rounds: Option<u32>,
    /// With blocked: what the user must do.
    blocked_reason: Option<String>,
}

impl Amendment {
    /// The person may have changed the goal since the model read it.
    fn check(&self, goal: Option<&SessionGoal>) -> Result<()> {
        let goal = goal.ok_or_else(no_goal)?;
        if self.goal_id.as_ref().is_some_and(|id| *id != goal.id)
            || self.revision.is_some_and(|revision| revision != goal.revision)
        {
            let now =
                format!("It is now goal_id {}, revision {}: {}", goal.id, goal.revision, goal.objective);
            return Err(Error::invalid("The goal has changed.").with_hint(now));
        }
        Ok(())
    }

    fn end(&self, state: &mut GoalState) -> Result<()> {
        self.check(state.goal.as_ref())?;
        let goal = state.goal.as_mut().ok_or_else(no_goal)?;
        if self.action == Action::Complete {
            set_status(goal, GoalStatus::Complete);
            return Ok(());
        }
        let reason = self.blocked_reason.clone().filter(|reason| !reason.trim().is_empty());
        let reason = reason.ok_or_else(|| Error::invalid("blocked needs a blocked_reason."))?;
        if goal.rounds < FIRST_BLOCKED_ROUND.min(goal.max_rounds) {
            return Err(Error::invalid(format!("A goal can be blocked from round {FIRST_BLOCKED_ROUND}."))
                .with_hint("Try another way, or ask with ask_user_question."));
        }
        set_status(goal, GoalStatus::Blocked);
        goal.reason = Some(reason);
        Ok(())
    }
}

pub struct Update;

#[async_trait]
impl Tool for Update {
    type Arguments = Amendment;
    const NAME: &str = "update_goal";
    const DESCRIPTION: &str =
        "Mark the goal complete or blocked, or, when the user asks, edit, pause or resume it.";

    fn offered(&self, conversation: &Conversation) -> bool {
        has_goal(conversation)
    }

    fn intent(&self, amendment: &Amendment, _: &Places) -> Result<Intent> {
        Intent::about(json!(amendment.action).as_str().unwrap_or_default())
    }

    async fn run(&self, amendment: Amendment, call: &Call<'_>) -> Result<Output> {
        crate::subagents::refuse_in_subagent(call.session)?;
        let (agent, session) = (call.agent, &call.session.summary.id);
        if rounds::active(agent, session).await?.is_some() {
            rounds::book(agent, session).await?;
        }
        let change = match amendment.action {
            Action::Complete | Action::Blocked => {
                agent.change_state(session, |state| amendment.end(state)).await?;
                return report(call).await;
            }
            Action::Pause => GoalChange::Pause,
            Action::Resume => GoalChange::Resume,
            Action::Edit => GoalChange::Edit(GoalTerms {
                objective: amendment.objective.clone().filter(|text| !text.trim().is_empty()),
                max_rounds: amendment.max_goal_rounds,
                max_tokens: None,
            }),
        };
        must_be_asked(call)?;
        apply(agent, session, change, |goal| amendment.check(goal)).await?;
        report(call).await
    }
}

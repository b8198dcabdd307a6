//! The changes that a person or the model makes to a goal.

use std::sync::Arc;

use coppice_agent::Agent;
use coppice_protocol::{
    Activity, Error, EventId, GoalChange, GoalDrive, GoalState, GoalStatus, GoalTerms, Result, SessionGoal,
    SessionId,
};
use serde::Deserialize;

use super::{ID, rounds};

const MOST_ROUNDS: u32 = 256;
const MAX_OBJECTIVE_BYTES: usize = 16 * 1024;

/// `[plugins.goals]` in `config.toml`: the budget of a goal that names none.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub max_rounds: u32,
    pub max_tokens: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { max_rounds: 25, max_tokens: 2_000_000 }
    }
}

pub fn no_goal() -> Error {
    Error::not_found("There is no goal.").with_hint("Set one with /goal and an objective.")
}

pub fn set_status(goal: &mut SessionGoal, status: GoalStatus) {
    (goal.status, goal.reason) = (status, None);
    goal.revision += 1;
}

fn amend(goal: &mut SessionGoal, terms: GoalTerms) -> Result<()> {
    goal.objective = terms.objective.as_deref().unwrap_or(&goal.objective).trim().to_owned();
    goal.max_rounds = terms.max_rounds.unwrap_or(goal.max_rounds);
    goal.max_tokens = terms.max_tokens.or(goal.max_tokens).filter(|most| *most > 0);
    goal.revision += 1;
    if goal.objective.is_empty() || goal.objective.len() > MAX_OBJECTIVE_BYTES {
        return Err(Error::invalid("A goal needs an objective, of 16 KiB at most."));
    }
    if !(1..=MOST_ROUNDS).contains(&goal.max_rounds) {
        return Err(Error::invalid(format!("A goal has from 1 to {MOST_ROUNDS} rounds.")));
    }
    Ok(())
}

/// `allow` sees the goal as it is, in the same transaction, and may refuse.
pub async fn apply(
    agent: &Arc<Agent>,
    id: &SessionId,
    change: GoalChange,
    allow: impl FnOnce(Option<&SessionGoal>) -> Result<()> + Send,
) -> Result<()> {
    let session = agent.store.session(id).await?;
    crate::subagents::refuse_in_subagent(&session)?;
    let budget: Budget = agent.config()?.plugin_settings(ID)?;
    let counted = rounds::spent(agent, &session).await?;
    let drive = GoalDrive { session: id.clone(), since: coppice_db::now(), counted };
    let change = |state: &mut GoalState| {
        allow(state.goal.as_ref())?;
        match (change, &mut state.goal) {
            (GoalChange::Start(terms), slot) => {
                let fresh = SessionGoal {
                    id: coppice_db::new_id(),
                    revision: 0,
                    objective: String::new(),
                    status: GoalStatus::Active,
                    reason: None,
                    rounds: 0,
                    max_rounds: budget.max_rounds,
                    tokens: 0,
                    max_tokens: Some(budget.max_tokens),
                    drive,
                };
                amend(slot.insert(fresh), terms)?;
            }
            (_, None) => return Err(no_goal()),
            (GoalChange::Clear, slot) => *slot = None,
            (GoalChange::Edit(terms), Some(goal)) => {
                amend(goal, terms)?;
                if goal.status == GoalStatus::OutOfBudget && goal.has_budget_left() {
                    set_status(goal, GoalStatus::Paused);
                }
            }
            (GoalChange::Pause, Some(goal)) => set_status(goal, GoalStatus::Paused),
            (GoalChange::Resume, Some(goal)) if goal.has_budget_left() => {
                set_status(goal, GoalStatus::Active);
                goal.drive = drive;
            }
            (GoalChange::Resume, Some(_)) => {
                return Err(Error::invalid("The goal's budget is used up.")
                    .with_hint("The user can raise it with /goal edit --rounds N --tokens N."));
            }
        }
        Ok(())
    };
    agent.change_state(id, change).await
}

/// Answers with the round that it started, if it did. A running turn's end starts one anyway.
pub async fn for_person(agent: &Arc<Agent>, id: &SessionId, change: GoalChange) -> Result<Option<EventId>> {
    let starts = matches!(change, GoalChange::Start(_) | GoalChange::Resume);
    apply(agent, id, change, |_| Ok(())).await?;
    match starts && agent.store.session(id).await?.summary.activity == Activity::Idle {
        true => rounds::start_next(agent, id).await,
        false => Ok(None),
    }
}

/// Of an active goal only.
pub async fn pause(agent: &Arc<Agent>, session: &SessionId) -> Result<()> {
    if rounds::active(agent, session).await?.is_none() {
        return Ok(());
    }
    let pause = |state: &mut GoalState| {
        state.goal.iter_mut().for_each(|goal| set_status(goal, GoalStatus::Paused));
        Ok(())
    };
    agent.change_state(session, pause).await
}

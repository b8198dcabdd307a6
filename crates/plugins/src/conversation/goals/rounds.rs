//! Starting each round, counting what it costs, and knowing when to stop.

use std::sync::Arc;

use coppice_agent::{Agent, Moment, StepContext};
use coppice_protocol::{
    Context, Delivery, Error, ErrorCode, EventId, GoalState, GoalStatus, OpenQuestions, PlanMode, Result,
    SessionGoal, SessionId, Source, TurnStatus,
};
use coppice_store::{Mail, Session};
use serde_json::Value;

use super::{
    ID,
    change::{pause, set_status},
};

const LABEL: &str = "Goal";

/// A fork inherits a goal, and a subagent its parent's, without its rounds.
pub async fn active(agent: &Agent, session: &SessionId) -> Result<Option<SessionGoal>> {
    let goal = agent.store.state::<GoalState>(session).await?.goal;
    Ok(goal.filter(|goal| goal.status == GoalStatus::Active && goal.drive.session == *session))
}

/// The tokens of the session and all its subagents.
pub async fn spent(agent: &Agent, session: &Session) -> Result<u64> {
    let subagents = agent.store.all_subagents(&session.summary.id).await?;
    let usages = subagents.iter().chain([session]).map(|session| session.totals.usage);
    Ok(usages.map(|usage| usage.input.saturating_sub(usage.cached) + usage.output).sum())
}

fn count(goal: &mut SessionGoal, spent: u64) {
    goal.tokens += spent.saturating_sub(goal.drive.counted);
    goal.drive.counted = spent;
}

async fn change<T: Default>(
    agent: &Arc<Agent>,
    session: &SessionId,
    change: impl FnOnce(&mut SessionGoal) -> T,
) -> Result<T> {
    agent
        .change_state(session, |state: &mut GoalState| {
            Ok(state.goal.as_mut().map(change).unwrap_or_default())
        })
        .await
}

pub async fn before_step(step: &StepContext<'_>) -> Result<Option<Context>> {
    let (agent, id) = (step.agent, &step.session.summary.id);
    let known = step.conversation.state::<GoalState>().goal;
    if step.moment == Moment::Idle || step.session.summary.parent_agent().is_some() {
        return Ok(None);
    }
    let Some(mut goal) = known else {
        return Ok(step
            .has_told(ID, LABEL)
            .then(|| step.tell(ID, LABEL, usize::MAX, "There is no goal.".into()))
            .flatten());
    };
    if step.moment == Moment::TurnStart {
        if goal.status == GoalStatus::Active
            && (goal.drive.session != *id || agent.store.moved_since(id, goal.drive.since).await?)
        {
            set_status(&mut goal, GoalStatus::Paused);
            agent.set_state(id, GoalState { goal: Some(goal.clone()) }).await?;
        }
        // It was on its way when the goal was paused.
        let source = step.conversation.opening().and_then(|message| message.source.as_ref());
        if goal.status != GoalStatus::Active && source.is_some_and(|source| source.plugin == ID) {
            return Err(Error::new(ErrorCode::Cancelled, "The goal is no longer active."));
        }
    }
    if goal.status == GoalStatus::Active {
        enforce_tokens(step, goal.clone()).await?;
    }
    let advice = match goal.status {
        GoalStatus::Active => {
            "It is active: a new round starts whenever you end your turn. Once you have checked that it is met in \
             full, call update_goal with complete. If only the user can remove what is in the way, call it with blocked."
        }
        _ => "It is not active, so work on it only if the user asks.",
    };
    let text = format!("Goal {} (revision {}): {}\n{advice}", goal.id, goal.revision, goal.objective);
    Ok(step.tell(ID, LABEL, usize::MAX, text))
}

/// One round can be long, so the tokens are checked before each request.
async fn enforce_tokens(step: &StepContext<'_>, mut goal: SessionGoal) -> Result<()> {
    let spent = spent(step.agent, step.session).await?;
    count(&mut goal, spent);
    if goal.has_tokens_left() {
        return Ok(());
    }
    let exhaust = |goal: &mut SessionGoal| {
        count(goal, spent);
        set_status(goal, GoalStatus::OutOfBudget);
    };
    change(step.agent, &step.session.summary.id, exhaust).await?;
    Err(Error::new(
        ErrorCode::TooLarge,
        format!("The goal has used up its budget, with {} tokens.", goal.tokens),
    )
    .with_hint("Raise it with /goal edit --tokens N, then /goal resume."))
}

pub async fn after_turn(agent: &Arc<Agent>, id: &SessionId, status: TurnStatus) -> Result<()> {
    if active(agent, id).await?.is_none() {
        return Ok(());
    }
    book(agent, id).await?;
    if status != TurnStatus::Completed {
        return pause(agent, id).await;
    }
    // Each of these leads to another turn, whose end comes here again.
    let waits = !agent.store.state::<OpenQuestions>(id).await?.questions.is_empty()
        || agent.store.state::<PlanMode>(id).await?.proposal.is_some()
        || crate::subagents::is_awaited(id);
    if waits { Ok(()) } else { start_next(agent, id).await.map(drop) }
}

/// Brings the goal's tokens up to date.
pub async fn book(agent: &Arc<Agent>, id: &SessionId) -> Result<()> {
    let spent = spent(agent, &agent.store.session(id).await?).await?;
    change(agent, id, |goal| count(goal, spent)).await
}

/// Unless a message already waits, or the budget is used up.
pub async fn start_next(agent: &Arc<Agent>, id: &SessionId) -> Result<Option<EventId>> {
    if agent.store.controls(id).await?.mail {
        return Ok(None);
    }
    let advance = |goal: &mut SessionGoal| {
        if goal.status == GoalStatus::Active && !goal.has_budget_left() {
            set_status(goal, GoalStatus::OutOfBudget);
        }
        (goal.status == GoalStatus::Active).then(|| {
            goal.rounds += 1;
            let label = format!("/goal {}/{}", goal.rounds, goal.max_rounds);
            let source = Source { plugin: ID.into(), label, session: None, data: Value::Null };
            // The first may give the session its title.
            let lead = if goal.rounds == 1 { "" } else { "Go on toward the goal: " };
            Mail { source: Some(source), ..Mail::new(format!("{lead}{}", goal.objective), Delivery::Queue) }
        })
    };
    match change(agent, id, advance).await? {
        Some(mail) => agent.send(id, mail).await.map(Some),
        None => Ok(None),
    }
}

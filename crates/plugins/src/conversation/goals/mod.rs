//! Goals: `/goal`, and the rounds that the agent starts unprompted.

mod change;
mod rounds;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Config, Halt, Plugin, PluginRequest, StepContext,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Error, Event, EventBody, GOALS_PLUGIN as ID, GoalChange,
    GoalRequest, GoalState, GoalTerms, Result, SessionId, route,
};
use serde_json::Value;

const USAGE: &str = "[--rounds N] [--tokens N] OBJECTIVE | edit … | pause | resume | clear";

pub struct Goals;

#[async_trait]
impl Plugin for Goals {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Goals",
            summary: "The agent works at an objective in rounds, within a budget.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<change::Budget>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(tools::Create), Arc::new(tools::Get), Arc::new(tools::Update)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("goal", USAGE, "Have the agent work at an objective until it is met")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session) = (command.agent, &command.session.summary.id);
        let change = parse(command.arguments)?;
        let none = if matches!(change, Some(GoalChange::Clear)) {
            "The goal is cleared."
        } else {
            "There is no goal."
        };
        if let Some(change) = change
            && let Some(message) = change::for_person(agent, session, change).await?
        {
            return Ok(CommandOutcome::Turn { message });
        }
        let goal = agent.store.state::<GoalState>(session).await?.goal;
        Ok(CommandOutcome::Notice { text: goal.map_or_else(|| none.into(), |goal| goal.to_string()) })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, GoalRequest {
            ChangeGoal(call) => change::for_person(agent, &call.session, call.change).await.map(drop)?,
        }}
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(rounds::before_step(step).await?.into_iter().collect())
    }

    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if let EventBody::TurnEnd(end) = &event.body
            && let Err(error) = rounds::after_turn(agent, &event.session, end.status).await
        {
            tracing::warn!(%error, "a goal's next round did not start");
        }
    }

    async fn halt(&self, agent: &Arc<Agent>, session: &SessionId, cause: Halt) -> Result<()> {
        // A restore must find the head where its preview did. The goal learns of it at the next turn.
        if cause == Halt::Stop {
            change::pause(agent, session).await?;
        }
        agent.withdraw_mail(session, ID).await
    }
}

/// `None` only asks how the goal stands.
fn parse(arguments: &str) -> Result<Option<GoalChange>> {
    let (word, rest) = first_word(arguments);
    Ok(Some(match (word.to_lowercase().as_str(), rest) {
        ("", _) => return Ok(None),
        ("pause", "") => GoalChange::Pause,
        ("resume", "") => GoalChange::Resume,
        ("clear", "") => GoalChange::Clear,
        ("edit", rest) => GoalChange::Edit(terms(rest)?),
        _ => GoalChange::Start(terms(arguments)?),
    }))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn terms(mut text: &str) -> Result<GoalTerms> {
    let mut terms = GoalTerms::default();
    while text.starts_with("--") {
        let (flag, rest) = first_word(text);
        let (value, rest) = first_word(rest);
        let misused = || {
            Error::invalid(format!("\"{flag} {value}\" is not a budget."))
                .with_hint("Write, for instance, /goal --rounds 10 --tokens 500k Make the tests pass")
        };
        match flag {
            "--rounds" => terms.max_rounds = Some(value.parse().map_err(|_| misused())?),
            "--tokens" => {
                terms.max_tokens = Some(coppice_protocol::parse_token_budget(value).ok_or_else(misused)?)
            }
            _ => return Err(misused()),
        }
        text = rest;
    }
    Ok(GoalTerms { objective: Some(text.to_owned()).filter(|text| !text.is_empty()), ..terms })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_budget_comes_off_the_front_of_any_objective(rounds: u32, thousands: u32, objective in "[a-z目]\\PC*") {
            let terms = GoalTerms {
                objective: Some(objective.clone()),
                max_rounds: Some(rounds),
                max_tokens: Some(u64::from(thousands) * 1000),
            };
            let typed = format!("--tokens {thousands}K  --rounds {rounds} {objective}");
            prop_assert_eq!(parse(&typed), Ok(Some(GoalChange::Start(terms))));
        }
    }
}

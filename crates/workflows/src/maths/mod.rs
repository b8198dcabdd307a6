//! Mathematics research. The four presets differ in their roles, their scheduler and their vote rule.

mod cards;
mod command;
mod jobs;
mod lean;
mod pages;
mod projects;
mod residents;
mod rounds;
mod steer;
mod study;
mod tools;
mod verify;
mod votes;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, CallView, CommandContext, Plugin, PluginRequest, Ruling};
use coppice_protocol::{
    Caller, ClaimDetail, ClaimNode, CommandInfo, CommandOutcome, Error, ErrorCode, MathsRequest, Result,
    route,
};
use coppice_render::markdown_with_formulas;
use coppice_store::Session;
use serde_json::Value;

use self::{projects::Projects, study::Study};
use crate::{Parts, Run};

/// What the id of a preset starts with, if `/vibe` is to find its runs.
const FAMILY: &str = "maths";

pub fn register(parts: &mut Parts) {
    parts.actions.push(Box::new(rounds::Research));
    parts.rules.push((FAMILY, votes::ends_debate));
}

pub struct Maths;

#[async_trait]
impl Plugin for Maths {
    fn about(&self) -> About {
        About {
            id: FAMILY,
            name: "Mathematics",
            summary: "Teams that prove, debate and check claims, with Lean.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(projects::ProjectTool)]
    }

    async fn found_tools(&self, agent: &Arc<Agent>, session: &Session) -> Vec<Arc<dyn AnyTool>> {
        match Run::seating(agent, session).await {
            Some(run) if run.record(study::STATE, "plan").is_some() => tools::all(Study(&run).uses_lean()),
            _ => Vec::new(),
        }
    }

    fn found_tool_names(&self) -> Vec<String> {
        tools::all(true).iter().map(|tool| tool.name().into()).collect()
    }

    /// A member who claimed, completed or deleted a ballot on the board would keep it from being held.
    async fn guard(&self, call: &CallView<'_>) -> Result<Ruling> {
        if call.call.name != "team_task_update" {
            return Ok(Ruling::Pass);
        }
        let run = Run::seating(call.agent, call.session).await.filter(|run| Study(run).plan().is_ok());
        let arguments = serde_json::from_str::<Value>(&call.call.arguments).unwrap_or_default();
        let task = run.and_then(|run| run.task(arguments["task_id"].as_str()?).ok());
        match task.is_some_and(|task| task.data["job"].is_string()) {
            true => Err(Error::new(ErrorCode::Forbidden, "The host holds that itself, once all are idle.")),
            false => Ok(Ruling::Pass),
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        let (usage, summary) = ("[v2|v3|v4|v5 PROBLEM | VERB ...]", "Start or steer mathematics research");
        vec![CommandInfo { name: "vibe".into(), usage: usage.into(), summary: summary.into() }]
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        command::vibe(command).await
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, MathsRequest {
            ListClaims(call) => Study(&*Run::open(agent, &call.run).await?).library().nodes.iter().map(titled).collect(),
            GetClaim(call) => detail(Study(&*Run::open(agent, &call.run).await?), &call.id)?,
            ListMathsProjects(call) => Projects { agent, workspace: &call.workspace }.list().await?,
            ChooseMathsProject(call) => {
                caller.must_be_person()?;
                Projects { agent, workspace: &call.workspace }.choose(&call.name, call.is_new).await?
            },
            SteerStudy(call) => {
                caller.must_be_person()?;
                let run = Run::open(agent, &call.run).await?;
                steer::steer(&run, call.steering).await?
            },
        }}
    }
}

fn titled(node: &ClaimNode) -> ClaimNode {
    ClaimNode { title_html: markdown_with_formulas(&node.title), ..node.clone() }
}

fn detail(study: Study, id: &str) -> Result<ClaimDetail> {
    let library = study.library();
    let (card, node) = library.find(id)?;
    let mut ballots: Vec<_> = card.ballots.iter().map(|held| held.ballot.clone()).collect();
    for vote in ballots.iter_mut().flat_map(|ballot| &mut ballot.rounds).flatten() {
        vote.reason = markdown_with_formulas(&vote.reason);
    }
    Ok(ClaimDetail {
        node: titled(node),
        author: card.author.clone(),
        statement_html: markdown_with_formulas(&card.statement),
        argument_html: markdown_with_formulas(&card.argument),
        priority: card.priority,
        proof: card.proof.clone(),
        lean_note: card.lean_note.clone(),
        notes: card
            .notes
            .iter()
            .map(|(author, text)| (author.clone(), markdown_with_formulas(text)))
            .collect(),
        ballots,
    })
}

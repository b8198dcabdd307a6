//! The thinking tree: directions that are sessions of their own, and talk only through Handoffs.
//!
//! The tree lives in tables and does not follow a rewind. What a node has been told of it is folded
//! from the node's conversation, so whatever a rewind takes away is told again.

mod actions;
mod change;
mod command;
mod context;
mod report;
mod rewind;
mod rules;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Config, Plugin, PluginRequest, RewindPart, StepContext,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Event, GetHandoffs, GetThinking, NodeObstacle, NodeState,
    Result, SessionId, ShownHandoff, ThinkingRequest, ThinkingTree, ThinkingView, route,
};
use coppice_store::Session;
use serde_json::Value;

const ID: &str = "thinking";

pub struct Thinking;

#[async_trait]
impl Plugin for Thinking {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Thinking tree",
            summary: "Brainstorm in separate directions that share only their Handoffs.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<rules::Limits>(ID).map(drop)
    }

    async fn start(&self, agent: &Arc<Agent>) -> Result<()> {
        for parent in agent.store.owed_a_return_notice().await? {
            change::announce_return(agent, &parent).await;
        }
        Ok(())
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        tools::all()
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            ID,
            "[start | split | explore-all | export | …]",
            "Show or steer the thinking tree",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        command::run(command).await
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, ThinkingRequest {
            GetThinking(call) => view(agent, call).await?,
            GetHandoffs(call) => family_handoffs(agent, call).await?,
            ExportThinking(call) => report::export(agent, &agent.store.thinking_tree(call.tree).await?).await?,
            ChangeThinking(call) => {
                caller.must_be_person()?;
                actions::perform(agent, &call.session, call.action).await?.node
            },
        }}
    }

    async fn admit(&self, agent: &Arc<Agent>, session: &Session) -> Result<()> {
        let Some(tree) = live_tree(agent, &session.summary.id).await? else { return Ok(()) };
        match tree.node(&session.summary.id) {
            Some(node) if node.state == NodeState::Returned => {
                Err(rules::refusal(&tree, node, NodeObstacle::Returned))
            }
            Some(node) if node.state == NodeState::Preparing => {
                Err(rules::refusal(&tree, node, NodeObstacle::Preparing))
            }
            _ => Ok(()),
        }
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        context::news(step).await
    }

    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if let Some(context::Note::Returned { handoff }) = context::Note::of(event) {
            // Should this fail, later starts only look again for a notice that is already there.
            _ = agent.store.mark_announced(handoff).await;
        }
    }

    async fn rewind_part(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<RewindPart> {
        rewind::part(agent, &session.summary.id, withdrawn).await
    }
}

pub(crate) async fn live_tree(agent: &Agent, session: &SessionId) -> Result<Option<ThinkingTree>> {
    Ok(agent.store.thinking_tree_of(session).await?.filter(|tree| tree.ended_at.is_none()))
}

async fn view(agent: &Agent, call: GetThinking) -> Result<ThinkingView> {
    let trees = agent.store.thinking_trees_of(&call.session).await?;
    let tree = match call.tree.or(trees.first().map(|newest| newest.0)) {
        Some(id) => Some(agent.store.thinking_tree(id).await?),
        None => None,
    };
    Ok(ThinkingView { tree, trees })
}

async fn family_handoffs(agent: &Agent, call: GetHandoffs) -> Result<Vec<ShownHandoff>> {
    let tree = agent.store.thinking_tree(call.tree).await?;
    let kin =
        tree.node(&call.node).into_iter().flat_map(|node| tree.siblings(node).chain(tree.children(node)));
    let conclusions: Vec<_> = kin.filter_map(|node| node.conclusion).collect();
    let handoffs = agent.store.handoffs(tree.id, &conclusions, &[call.node]).await?;
    let shown = |handoff: coppice_protocol::Handoff| ShownHandoff {
        html: coppice_render::markdown(&handoff.text),
        handoff,
    };
    coppice_agent::blocking(move || Ok(handoffs.into_iter().map(shown).collect())).await
}

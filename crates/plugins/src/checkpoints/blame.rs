//! For any line, the step and the prompt that wrote it.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest};
use coppice_protocol::{
    BlameRequest, BlameView, Caller, CommandInfo, CommandOutcome, Error, Focus, Result, WorkspaceId, route,
};
use serde_json::Value;

pub struct Blame;

#[async_trait]
impl Plugin for Blame {
    fn about(&self) -> About {
        About { id: "blame", name: "Blame", summary: "Shows the step and the prompt that wrote each line." }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("blame", "FILE", "Show which step and prompt wrote each line")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        if command.arguments.is_empty() {
            return Err(Error::invalid("/blame needs a file."));
        }
        let text =
            blame(command.agent, &command.session.summary.workspace, command.arguments).await?.summary();
        Ok(CommandOutcome::Panel {
            panel: "timeline".into(),
            focus: Some(Focus::Blame { path: command.arguments.into() }),
            text,
        })
    }

    async fn answer(&self, agent: &Arc<Agent>, _: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, BlameRequest {
            GetBlame(call) => blame(agent, &call.workspace, &call.path).await?,
        }}
    }
}

async fn blame(agent: &Agent, workspace: &WorkspaceId, path: &str) -> Result<BlameView> {
    let blame = agent.workspace(workspace).await?.blame(path).await?;
    Ok(BlameView { causes: agent.causes(&blame.nodes, None).await?, blame })
}

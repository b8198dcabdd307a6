//! The current branch's pull request. Only the person reaches GitHub through it: it has no tool.

mod branch;
mod brief;
mod gh;
mod read;
mod threads;

use std::{path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Delivery, Error, PULL_REQUEST_PLUGIN, PullRequestRequest,
    PullRequestStatus, Result, Source, route,
};
use coppice_store::Mail;
use serde_json::Value;

use self::gh::{Failure, Gh};

pub struct PullRequests;

#[async_trait]
impl Plugin for PullRequests {
    fn about(&self) -> About {
        About {
            id: PULL_REQUEST_PLUGIN,
            name: "Pull request",
            summary: "Shows and creates the branch's pull request, through your own gh.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "pr",
            "[checks|comments] [NUMBER]",
            "Show the pull request, or hand its failures or comments to the agent",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let (agent, session, wanted) =
            (command.agent, &command.session.summary, command.arguments.to_lowercase());
        let usage = || Error::invalid("/pr takes nothing, or checks or comments and an optional number.");
        let (wanted, shown) = match wanted.split_once(char::is_whitespace) {
            Some((wanted, number)) => {
                (wanted, Some(number.trim().trim_start_matches('#').parse::<u64>().map_err(|_| usage())?))
            }
            None => (wanted.as_str(), None),
        };
        if !["", "checks", "comments"].contains(&wanted) {
            return Err(usage());
        }
        let config = agent.config()?;
        let gh = Gh { folder: Path::new(&session.cwd), config: &config };
        let request = match branch::status(gh).await? {
            status if wanted.is_empty() => {
                let text = status.to_string();
                return Ok(CommandOutcome::Panel { panel: PULL_REQUEST_PLUGIN.into(), focus: None, text });
            }
            PullRequestStatus::Unavailable(obstacle) => return Err(obstacle.error()),
            PullRequestStatus::Missing(_) => return Err(Failure::NoPullRequest.error()),
            PullRequestStatus::Found(request) => request,
        };
        if let Some(shown) = shown.filter(|shown| *shown != request.number) {
            let number = request.number;
            return Err(Error::invalid(format!(
                "The branch's pull request is #{number}, not #{shown}. Nothing was sent."
            )));
        }
        let text =
            if wanted == "checks" { brief::checks(gh, &request).await? } else { brief::comments(&request)? };
        // With a source, it is not taken for the person's words, and an @ in it attaches no file.
        let source = Source {
            plugin: PULL_REQUEST_PLUGIN.into(),
            label: format!("Pull request #{}", request.number),
            session: None,
            data: Value::Null,
        };
        let mail = Mail { source: Some(source), ..Mail::new(config.mask_keys(text), Delivery::Queue) };
        Ok(CommandOutcome::Turn { message: agent.send(&session.id, mail).await? })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        let request = request.parse()?;
        let workspace = match &request {
            PullRequestRequest::GetPullRequest(call) => &call.workspace,
            PullRequestRequest::CreatePullRequest(call) => &call.workspace,
        };
        let (folder, config) = (agent.store.workspace(workspace).await?.path, agent.config()?);
        let gh = Gh { folder: Path::new(&folder), config: &config };
        route! { request, PullRequestRequest {
            GetPullRequest(_) => branch::status(gh).await?,
            CreatePullRequest(call) => branch::create(gh, call).await?,
        }}
    }
}

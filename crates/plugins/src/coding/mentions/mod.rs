//! `@` for files, folders and sessions: what a message names is put before the model with it.

mod attach;
mod finder;
mod syntax;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Fold, Moment, Plugin, PluginRequest, StepContext};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Event, EventBody, MentionsRequest, Result, route,
};
use serde_json::Value;

const ID: &str = "mentions";
const PATHS_IN_A_NOTICE: u32 = 20;

#[derive(Default)]
pub struct Mentions {
    finder: finder::Finder,
}

/// What the person has typed since the model last answered, where it holds an `@`.
#[derive(Default)]
struct Unanswered(Vec<String>);

impl Fold for Unanswered {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::User(message) if message.source.is_none() && message.text.contains('@') => {
                self.0.push(message.text.clone())
            }
            EventBody::Assistant(_) | EventBody::TurnEnd(_) => self.0.clear(),
            _ => {}
        }
    }
}

#[async_trait]
impl Plugin for Mentions {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Mentions",
            summary: "Gives the model the files and sessions that you name with @.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("find", "NAME", "Find files by a few letters of their path")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let CommandContext { agent, session, arguments, .. } = command;
        let workspace = &session.summary.workspace;
        self.finder.refresh(agent, workspace).await?;
        let found = self.finder.find(agent, workspace, arguments.to_string(), PATHS_IN_A_NOTICE).await?;
        let paths: Vec<_> = found.iter().map(ToString::to_string).collect();
        let text = if paths.is_empty() { "No file matches.".into() } else { paths.join("\n") };
        Ok(CommandOutcome::Notice { text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, MentionsRequest {
            FindFiles(call) => self.finder.find(agent, &call.workspace, call.text, call.limit).await?,
            RefreshFiles(call) => self.finder.refresh(agent, &call.workspace).await?,
        }}
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        let messages = step.conversation.fold(|unanswered: &Unanswered| unanswered.0.clone());
        if messages.is_empty() || step.moment == Moment::Idle {
            return Ok(Vec::new());
        }
        attach::all(step, messages).await
    }
}

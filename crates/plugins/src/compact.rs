//! `/compact`. The summary is asked for in an ordinary turn, which reads from the provider's warm
//! cache and can be stopped. It takes effect as one event, so a rewind past it undoes it.

use async_trait::async_trait;
use coppice_agent::{About, CommandContext, Conversation, Plugin};
use coppice_protocol::{
    CommandInfo, CommandOutcome, Delivery, Error, EventBody, Result, Source, UserMessage,
};
use coppice_store::Mail;

const ID: &str = "compact";
const REQUEST: &str = "Summarise this conversation for yourself: the summary is all that you will see of it from now on. \
    Call no tools. Give what the user asked for and ruled out, in their own words where those matter; what was decided \
    and why; each file changed and how; what failed; and what remains, with the next step.";

pub struct Compact;

#[async_trait]
impl Plugin for Compact {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Compaction",
            summary: "Replaces a long conversation with a summary, for the model only.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "compact",
            "[WHAT TO KEEP]",
            "Give the model a summary in place of the conversation so far",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        if command.agent.store.user_messages(&command.session.head).await?.is_empty() {
            return Err(Error::not_found("There is nothing to compact yet."));
        }
        let text = match command.arguments {
            "" => REQUEST.into(),
            wish => format!("{REQUEST}\nThe user adds: {wish}"),
        };
        let source = Some(Source {
            plugin: ID.into(),
            label: "/compact".into(),
            session: None,
            data: serde_json::Value::Null,
        });
        let message = command
            .agent
            .send(&command.session.summary.id, Mail { source, ..Mail::new(text, Delivery::Queue) })
            .await?;
        Ok(CommandOutcome::Turn { message })
    }

    fn summary(&self, conversation: &Conversation) -> Option<String> {
        let mut newest_first = conversation.last_turn().iter().rev().map(|event| &event.body);
        let reply = newest_first
            .find_map(|body| if let EventBody::Assistant(reply) = body { Some(reply) } else { None })?;
        // A message steered into the turn makes the reply an answer to that message instead.
        let asked = newest_first.find(|body| matches!(body, EventBody::User(_)))?;
        let is_ours =
            matches!(asked, EventBody::User(UserMessage { source: Some(source), .. }) if source.plugin == ID);
        is_ours.then(|| reply.text()).filter(|text| !text.trim().is_empty())
    }
}

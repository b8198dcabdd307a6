//! `subagent`, `subagent_fork`, `send_message`, `interrupt_agent` and `list_agents`.

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Fold, Intent, Output, Places, Tool};
use coppice_protocol::{
    Activity, Error, Event, EventBody, Result, SessionId, SessionSummary, ToolStatus, TurnStatus,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{delegate, report_later, start, wait};

#[derive(Default)]
struct Delegated(bool);

impl Fold for Delegated {
    fn apply(&mut self, event: &Event) {
        self.0 |=
            matches!(&event.body, EventBody::ToolResult(result) if result.card.data["subagent"].is_string());
    }
}

fn has_subagents(conversation: &Conversation) -> bool {
    conversation.fold(|delegated: &Delegated| delegated.0)
}

/// A subagent always waits for its own, so that its reply is the last word on its task.
async fn collect(call: &Call<'_>, child: &SessionId, background: bool) -> Result<Output> {
    let data = json!({ "subagent": child });
    // A result is logged only once the calls beside it have ended too.
    call.show_data(&call.agent.store.session(child).await?.summary.title, data.clone());
    if background && call.session.summary.parent_agent().is_none() {
        report_later(call, child);
        let text =
            format!("Subagent {child} is at work. Its answer comes as a message, also after your turn ends.");
        return Ok(Output { data, ..Output::done(text) });
    }
    let progress = wait(call, child).await?;
    let status = match progress.status {
        Some(TurnStatus::Completed) => ToolStatus::Done,
        Some(TurnStatus::Failed) => ToolStatus::Failed,
        _ => ToolStatus::Interrupted,
    };
    Ok(Output {
        data,
        ..Output::new(status, format!("{}\n[Subagent {child}]", delegate::describe(&progress)))
    })
}

/// The caller's subagents, oldest first; with `deep`, theirs too.
async fn subordinates(call: &Call<'_>, deep: bool) -> Result<Vec<SessionSummary>> {
    let (store, caller) = (&call.agent.store, &call.session.summary.id);
    let found = if deep { store.all_subagents(caller).await? } else { store.subagents(caller).await? };
    Ok(found.into_iter().map(|child| child.summary).collect())
}

async fn find(call: &Call<'_>, id: &str, deep: bool) -> Result<SessionId> {
    let found =
        subordinates(call, deep).await?.into_iter().map(|child| child.id).find(|own| own.as_str() == id);
    found.ok_or_else(|| {
        Error::not_found("You have no subagent with that id.").with_hint("list_agents gives the ids.")
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct Task {
    /// A few words, for the user.
    description: String,
    prompt: String,
    /// Default true. False waits for the answer.
    run_in_background: Option<bool>,
}

pub struct Start<const FORK: bool>;

#[async_trait]
impl<const FORK: bool> Tool for Start<FORK> {
    type Arguments = Task;
    const NAME: &'static str = if FORK { "subagent_fork" } else { "subagent" };
    const DESCRIPTION: &'static str = match FORK {
        true => "As subagent, but it knows this conversation up to your last finished turn.",
        false => {
            "Hand a large, self-contained task to an agent with your tools and folder but none of this \
             conversation. Several run in parallel: give them separate files."
        }
    };
    const CONCURRENT: bool = true;

    fn intent(&self, task: &Task, _: &Places) -> Result<Intent> {
        Intent::about(if task.description.trim().is_empty() { &task.prompt } else { &task.description })
    }

    async fn run(&self, task: Task, call: &Call<'_>) -> Result<Output> {
        let child = start(call, &task.description, &task.prompt, FORK).await?;
        collect(call, &child, task.run_in_background.unwrap_or(true)).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Message {
    subagent_id: String,
    message: String,
}

pub struct SendTo;

#[async_trait]
impl Tool for SendTo {
    type Arguments = Message;
    const NAME: &str = "send_message";
    const DESCRIPTION: &str =
        "Give one of your subagents a message as its next turn. It answers as it did before.";

    fn offered(&self, conversation: &Conversation) -> bool {
        has_subagents(conversation)
    }

    fn intent(&self, message: &Message, _: &Places) -> Result<Intent> {
        Intent::about(&message.message)
    }

    async fn run(&self, message: Message, call: &Call<'_>) -> Result<Output> {
        let child = find(call, &message.subagent_id, false).await?;
        delegate::send(call, &child, &message.message).await?;
        collect(call, &child, true).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Target {
    agent_id: String,
}

pub struct Interrupt;

#[async_trait]
impl Tool for Interrupt {
    type Arguments = Target;
    const NAME: &str = "interrupt_agent";
    const DESCRIPTION: &str =
        "Stop a subagent's turn. Its changes stay, and send_message sets it going again.";

    fn offered(&self, conversation: &Conversation) -> bool {
        has_subagents(conversation)
    }

    fn intent(&self, target: &Target, _: &Places) -> Result<Intent> {
        Intent::about(&target.agent_id)
    }

    async fn run(&self, target: Target, call: &Call<'_>) -> Result<Output> {
        call.agent.stop(&find(call, &target.agent_id, true).await?).await?;
        Ok(Output::done("It is stopped."))
    }
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Children,
    Descendants,
}

#[derive(Deserialize, JsonSchema)]
pub struct Listing {
    scope: Option<Scope>,
}

pub struct List;

#[async_trait]
impl Tool for List {
    type Arguments = Listing;
    const NAME: &str = "list_agents";
    const DESCRIPTION: &str = "List your subagents. There is no need to poll: each reports when it ends.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        has_subagents(conversation)
    }

    fn intent(&self, _: &Listing, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, listing: Listing, call: &Call<'_>) -> Result<Output> {
        let entry = |child: SessionSummary| {
            let running = child.activity != Activity::Idle || call.agent.runs_here(&child.id);
            json!({ "id": child.id, "description": child.title, "parent": child.parent_agent(), "running": running })
        };
        let children = subordinates(call, listing.scope == Some(Scope::Descendants)).await?;
        Ok(Output::done(children.into_iter().map(entry).collect::<Value>().to_string()))
    }
}

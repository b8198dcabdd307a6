//! The session bridge: agents create sessions and write to them, through the durable inbox.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, Call, Config, Fold, Intent, Output, Places, Plugin, Tool};
use coppice_protocol::{
    Activity, ApprovalReason, Delivery, Error, ErrorCode, Event, EventBody, EventId, OriginKind, Permission,
    Result, SessionSummary, Source, TurnStatus,
};
use coppice_store::{Mail, NewSession, Session, excerpt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

const ID: &str = "session-bridge";

pub struct Bridge;

#[async_trait]
impl Plugin for Bridge {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Session bridge",
            summary: "Lets an agent create sessions and send them messages.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        config.plugin_settings::<Limits>(ID).map(drop)
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Create), Arc::new(SendTo), Arc::new(List)]
    }

    /// A stop or a crash parks the queue. What other sessions sent goes on once a turn completes again.
    async fn react(&self, agent: &Arc<Agent>, event: &Event) {
        if matches!(&event.body, EventBody::TurnEnd(end) if end.status == TurnStatus::Completed) {
            // On a failure the messages stay in the queue, where the person sees them.
            _ = agent.store.unpark(&event.session, ID).await;
        }
    }
}

/// `[plugins.session-bridge]` in `config.toml`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Limits {
    max_hops: u32,
    /// For all that one of the person's messages leads to. Hops alone do not stop a chain that fans out.
    max_messages: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_hops: 8, max_messages: 256 }
    }
}

/// How far a message is from the person's message that led to it.
#[derive(Clone, Serialize, Deserialize)]
struct Hop {
    origin: EventId,
    hops: u32,
}

/// The hop of the message that the session is answering.
#[derive(Default)]
struct Answering(Option<Hop>);

impl Fold for Answering {
    fn apply(&mut self, event: &Event) {
        let EventBody::User(message) = &event.body else { return };
        let bridged = message.source.as_ref().filter(|source| source.plugin == ID);
        self.0 = match (bridged.and_then(|source| Hop::deserialize(&source.data).ok()), self.0.take()) {
            // Joining a turn from a shorter chain does not shorten the one that the turn is in.
            (Some(hop), Some(before)) if message.steered && before.hops > hop.hops => Some(before),
            (hop, _) => hop.or_else(|| Some(Hop { origin: event.id.clone(), hops: 0 })),
        };
    }
}

/// The source of a message from the caller, unless the chain must stop here.
async fn next_hop(call: &Call<'_>) -> Result<Source> {
    let Limits { max_hops, max_messages } = call.config.plugin_settings(ID)?;
    let last = call.conversation.fold(|last: &Answering| last.0.clone());
    let Hop { origin, hops } = last.ok_or_else(|| Error::internal("A turn without a message."))?;
    let stopped = |passed: String| {
        Error::new(
            ErrorCode::TooLarge,
            format!("This chain has reached {passed} with no message from the user."),
        )
        .with_hint(
            "Nothing was sent. Say in your reply where things stand; the user can carry on from there.",
        )
    };
    if hops >= max_hops {
        return Err(stopped(format!("{max_hops} hops")));
    }
    if !call.agent.store.count_bridged(&origin, max_messages).await? {
        return Err(stopped(format!("{max_messages} messages")));
    }
    // The title may have come from the message that began this very turn.
    let sender = call.agent.store.session(&call.session.summary.id).await?.summary;
    let data = json!(Hop { origin, hops: hops + 1 });
    Ok(Source { plugin: ID.into(), label: sender.title, session: Some(sender.id), data })
}

fn mail(call: &Call<'_>, prompt: String, delivery: Delivery, source: Source) -> Mail {
    Mail { source: Some(source), ..Mail::new(call.config.mask_keys(prompt), delivery) }
}

#[derive(Deserialize, JsonSchema)]
struct Opening {
    /// Starts its first turn. It knows nothing of this conversation.
    prompt: Option<String>,
    title: Option<String>,
}

struct Create;

#[async_trait]
impl Tool for Create {
    type Arguments = Opening;
    const NAME: &str = "session_create";
    const DESCRIPTION: &str =
        "Create a separate session in this workspace, with this one's model and permission.";

    fn intent(&self, opening: &Opening, _: &Places) -> Result<Intent> {
        Intent::about(opening.title.as_ref().or(opening.prompt.as_ref()).cloned().unwrap_or_default())
    }

    async fn run(&self, Opening { prompt, title }: Opening, call: &Call<'_>) -> Result<Output> {
        let source = next_hop(call).await?;
        let child = NewSession::child_of(call.session, OriginKind::Bridge);
        let new = NewSession { title: title.unwrap_or_default(), permission: call.permission, ..child };
        call.agent.create_session(&new).await?;
        if let Some(prompt) = prompt.filter(|prompt| !prompt.trim().is_empty())
            && let Err(refusal) = call.agent.send(&new.id, mail(call, prompt, Delivery::Queue, source)).await
        {
            call.agent.delete_session(&new.id).await?;
            return Err(refusal);
        }
        Ok(Output::done(json!({ "sessionId": new.id }).to_string()))
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Queue,
    Interrupt,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Message {
    session_id: String,
    prompt: String,
    /// queue (the default) waits for its next turn; interrupt joins a running turn at its next step.
    mode: Option<Mode>,
}

struct SendTo;

#[async_trait]
impl Tool for SendTo {
    type Arguments = Message;
    const NAME: &str = "session_send";
    const DESCRIPTION: &str = "Send a message to another session's agent, which wakes to answer it. You do not get \
        that answer: if you need one, ask it to send you a message.";

    fn intent(&self, message: &Message, _: &Places) -> Result<Intent> {
        Intent::about(&message.prompt)
    }

    async fn run(&self, Message { session_id, prompt, mode }: Message, call: &Call<'_>) -> Result<Output> {
        if prompt.trim().is_empty() {
            return Err(Error::invalid("The prompt is empty."));
        }
        let target = recipient(call, &session_id).await?;
        let SessionSummary { id, title, cwd, workspace, activity, .. } = &target.summary;
        // Writing in another folder is more than the sender may do, whatever the two levels are called.
        let writes_elsewhere =
            target.permission > Permission::ReadOnly && *workspace != call.session.summary.workspace;
        if target.permission > call.permission || writes_elsewhere {
            let subject = format!("To \"{title}\" ({} in {cwd}):\n{prompt}", target.permission.name());
            call.approve(ApprovalReason::WiderSession, subject).await?;
        }
        let (mode, source) = (mode.unwrap_or_default(), next_hop(call).await?);
        let delivery = match mode {
            Mode::Queue => Delivery::Queue,
            Mode::Interrupt => Delivery::Steer,
        };
        // So that this message does not overtake those that a stop or a crash held back.
        call.agent.store.unpark(id, ID).await?;
        call.agent.send(id, mail(call, prompt, delivery, source)).await?;
        Ok(Output::done(
            json!({ "sessionId": id, "mode": mode, "resumed": *activity == Activity::Idle }).to_string(),
        ))
    }
}

async fn recipient(call: &Call<'_>, name: &str) -> Result<Session> {
    let (store, sender) = (&call.agent.store, &call.session.summary.id);
    let id = store
        .find_session(&excerpt(name, 80))
        .await
        .map_err(|error| error.with_hint("session_list gives the ids."))?;
    if id == *sender {
        return Err(Error::invalid("A session cannot send to itself.").with_hint("Do the work in this turn."));
    }
    let target = store.session(&id).await?;
    call.agent.admit(&target).await?;
    if crate::thinking::live_tree(call.agent, &id).await?.is_some_and(|tree| tree.node(sender).is_some()) {
        return Err(Error::invalid("Nodes of one thinking tree do not message each other.")
            .with_hint("Publish a Handoff with thinking_checkpoint or thinking_return."));
    }
    Ok(target)
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    /// A folder, to list only its sessions.
    workspace: Option<String>,
}

struct List;

#[async_trait]
impl Tool for List {
    type Arguments = Filter;
    const NAME: &str = "session_list";
    const DESCRIPTION: &str = "List the sessions, most recently used first.";
    const CONCURRENT: bool = true;

    fn intent(&self, filter: &Filter, _: &Places) -> Result<Intent> {
        Intent::about(filter.workspace.clone().unwrap_or_default())
    }

    async fn run(&self, Filter { workspace }: Filter, call: &Call<'_>) -> Result<Output> {
        let folder =
            workspace.filter(|name| !name.is_empty()).map(|name| call.places.resolve(&name)).transpose()?;
        let mut sessions = call.agent.store.sessions().await?;
        sessions.retain(|session| {
            !session.archived && folder.as_ref().is_none_or(|folder| *folder == session.cwd)
        });
        // A title taken from a first message would show that message to the other nodes of a tree.
        let tree = crate::thinking::live_tree(call.agent, &call.session.summary.id).await?;
        let entry = |SessionSummary { id, title, cwd, activity, .. }| {
            let title = tree.as_ref().and_then(|tree| tree.node(&id)).map_or(&title, |node| &node.title);
            json!({ "id": id, "title": title, "cwd": cwd, "running": activity != Activity::Idle }).to_string()
        };
        // One to a line, so that a list too long for the model is cut between entries.
        Ok(Output::done(format!("[{}]", sessions.into_iter().map(entry).collect::<Vec<_>>().join(",\n"))))
    }
}

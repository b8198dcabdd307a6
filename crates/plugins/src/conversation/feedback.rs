//! Thumbs and `/feedback`. They are kept for the person, and no model or server is given them.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Error, ErrorCode, EventBody, EventId, FEEDBACK_PLUGIN, Feedback,
    FeedbackChanged, FeedbackRequest, Result, SessionId, Thumb, route,
};
use coppice_store::{NewFeedback, excerpt};
use serde_json::Value;

const MAX_NOTE_CHARS: usize = 4000;
const PROMPT_CHARS: usize = 120;
/// Enough to reach a turn's end from behind the states and context that follow it.
const LAST_EVENTS: u32 = 200;

pub struct Opinions;

#[async_trait]
impl Plugin for Opinions {
    fn about(&self) -> About {
        About {
            id: FEEDBACK_PLUGIN,
            name: "Feedback",
            summary: "Keeps your thumbs and notes on this machine. Nothing is sent anywhere.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "feedback",
            "[--up|--down] [NOTE]",
            "Keep a note on this session, or rate its last turn",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let CommandContext { agent, session, arguments, .. } = *command;
        if arguments.is_empty() {
            let text = listing(&agent.store.feedback().await?);
            return Ok(CommandOutcome::Panel { panel: FEEDBACK_PLUGIN.into(), focus: None, text });
        }
        let (first, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
        let thumb = Thumb::ALL.into_iter().find(|thumb| first.strip_prefix("--") == Some(thumb.name()));
        let note = if thumb.is_some() { rest.trim() } else { arguments };
        if note.starts_with("--") {
            return Err(Error::invalid("/feedback takes one of --up and --down, and no other option."));
        }
        if note.chars().count() > MAX_NOTE_CHARS {
            return Err(Error::new(ErrorCode::TooLarge, "The note is longer than 4,000 characters."));
        }
        let id = &session.summary.id;
        match thumb {
            Some(_) => rate(agent, id, &last_turn(agent, &session.head).await?, thumb, note).await?,
            None => put(agent, NewFeedback { session: id, turn: None, prompt: "", thumb, note }).await?,
        }
        Ok(CommandOutcome::Notice {
            text: "Kept on this machine, and sent nowhere. /feedback lists it.".into(),
        })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, FeedbackRequest {
            ListFeedback(_) => agent.store.feedback().await?,
            ListThumbs(_) => agent.store.feedback().await?.into_iter().filter_map(|it| Some(((it.session, it.turn?), it.thumb?))).collect(),
            RateTurn(call) => rate(agent, &call.session, &call.turn, call.thumb, "").await?,
            DeleteFeedback(call) => agent.store.delete_feedback(call.id).await.inspect(|()| agent.publish(&FeedbackChanged))?,
        }}
    }
}

fn no_turn() -> Error {
    Error::invalid("There is no finished turn to rate.")
}

async fn last_turn(agent: &Agent, head: &EventId) -> Result<EventId> {
    let events = agent.store.path(head, None, LAST_EVENTS).await?;
    let end = events.into_iter().rfind(|event| matches!(event.body, EventBody::TurnEnd(_)));
    end.map(|event| event.id).ok_or_else(no_turn)
}

async fn rate(
    agent: &Agent,
    session: &SessionId,
    turn: &EventId,
    thumb: Option<Thumb>,
    note: &str,
) -> Result<()> {
    agent.store.controls(session).await?;
    if !matches!(agent.store.event(turn).await?.body, EventBody::TurnEnd(_)) {
        return Err(no_turn());
    }
    let prompt =
        agent.store.user_messages(turn).await?.into_iter().rev().find_map(|event| match event.body {
            EventBody::User(message) if !message.steered => Some(excerpt(&message.text, PROMPT_CHARS)),
            _ => None,
        });
    put(agent, NewFeedback { session, turn: Some(turn), prompt: &prompt.unwrap_or_default(), thumb, note })
        .await
}

async fn put(agent: &Agent, new: NewFeedback<'_>) -> Result<()> {
    agent.store.put_feedback(new).await.inspect(|()| agent.publish(&FeedbackChanged))
}

/// For a terminal.
pub fn listing(all: &[Feedback]) -> String {
    let entry = |it: &Feedback| {
        let about = if it.turn.is_some() { &it.prompt } else { &it.title };
        let note: String = it.note.lines().map(|line| format!("\n      {line}")).collect();
        let (time, thumb) = (crate::local_minute(it.time), it.thumb.map_or("note", Thumb::name));
        format!("{:>4}  {time}  {thumb:<4}  {}  {about}{note}", it.id, it.session)
    };
    match all {
        [] => "There is no feedback yet.".into(),
        _ => all.iter().map(entry).collect::<Vec<_>>().join("\n"),
    }
}

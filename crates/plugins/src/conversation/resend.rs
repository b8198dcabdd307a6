//! `/edit` and `/retry`. They name a rewind and the message that follows it; the client does both.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Delivery, Error, Event, EventBody, EventId, PrepareResend, Resend,
    ResendRequest, Result, SendAgain, SessionEdit, Source, route,
};
use coppice_store::Mail;
use serde_json::Value;

use crate::{find_message, session::parse_model};

pub struct Resending;

#[async_trait]
impl Plugin for Resending {
    fn about(&self) -> About {
        About {
            id: "resend",
            name: "Edit and retry",
            summary: "Sends a message again, edited or to another model.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[
            ("edit", "[--to MESSAGE] TEXT", "Replace your last message and send it again"),
            (
                "retry",
                "[--to MESSAGE] [MODEL] [off|low|high|max]",
                "Send your last message again, to any model",
            ),
        ])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let CommandContext { agent, session, name, arguments } = *command;
        let messages = agent.store.user_messages(&session.head).await?;
        let (event, rest) = match first_word(arguments) {
            ("--to", rest) => (find_message(&messages, first_word(rest).0)?, first_word(rest).1),
            _ => {
                // An edit is of the last thing asked for. A retry is of the whole turn, with those that its reports began.
                let fits = |event: &&Event| match &event.body {
                    EventBody::User(it) if name == "edit" => {
                        it.source.as_ref().is_none_or(Source::is_request)
                    }
                    EventBody::User(it) => !it.steered && !it.source.as_ref().is_some_and(Source::is_report),
                    _ => false,
                };
                (messages.iter().rfind(fits).ok_or_else(no_message)?.id.clone(), arguments)
            }
        };
        let mut request = PrepareResend {
            session: session.summary.id.clone(),
            event,
            text: None,
            images: None,
            model: None,
        };
        match (name, rest) {
            ("edit", "") => {
                return Err(
                    Error::invalid("/edit needs the new text.").with_hint("Use /edit [--to MESSAGE] TEXT")
                );
            }
            ("edit", text) => request.text = Some(text.into()),
            (_, "") => {}
            (_, wanted) => {
                let config = agent.config()?;
                request.model = Some(parse_model(&config, config.choose(session.model.as_ref()), wanted)?);
            }
        }
        Ok(CommandOutcome::Resend(prepare(agent, request).await?))
    }

    async fn answer(&self, agent: &Arc<Agent>, _: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, ResendRequest {
            PrepareResend(call) => prepare(agent, call).await?,
            SendAgain(SendAgain(resend)) => send(agent, resend).await?,
        }}
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn no_message() -> Error {
    Error::not_found("There is no message of yours to send again.")
}

async fn prepare(agent: &Arc<Agent>, request: PrepareResend) -> Result<Resend> {
    let session = agent.store.session(&request.session).await?;
    let messages = agent.store.user_messages(&request.event).await?.into_iter().rev();
    let mut candidates = messages.filter_map(|event| match event.body {
        EventBody::User(message) if event.id == request.event || !message.steered => {
            Some((event.id, message))
        }
        _ => None,
    });
    let (message, original) = candidates.next().ok_or_else(no_message)?;
    // New words are the person's own, also where they replace what a command wrote.
    let is_relayed = original.source.is_some() && request.text.is_none();
    let is_foreign = original.source.is_some_and(|source| !source.is_request());
    if is_relayed && request.images.is_some() || is_foreign && request.text.is_some() {
        return Err(no_message());
    }
    if is_foreign {
        return Err(Error::invalid(
            "This turn did not begin with a message of yours, so it cannot be retried.",
        )
        .with_hint("Use /retry --to MESSAGE to go back to one of yours."));
    }
    let (text, images) = (request.text.unwrap_or(original.text), request.images.unwrap_or(original.images));
    let model = agent.config()?.model(request.model.as_ref().or(session.model.as_ref()))?;
    model.check_mail(&Mail { images: images.clone(), ..Mail::new(text.clone(), Delivery::Queue) })?;
    agent.admit(&session).await?;
    Ok(Resend { session: request.session, message, text, images, model: model.choice, is_relayed })
}

async fn send(agent: &Arc<Agent>, resend: Resend) -> Result<EventId> {
    let Resend { session, message, text, images, model, is_relayed } = resend;
    let mut mail = Mail { images, ..Mail::new(text, Delivery::Queue) };
    if is_relayed {
        // From the log, so that no client can put its own words under a source.
        let EventBody::User(original) = agent.store.event(&message).await?.body else {
            return Err(no_message());
        };
        let source = original.source.filter(Source::is_request).ok_or_else(no_message)?;
        mail = Mail { source: Some(source), ..Mail::new(original.text, Delivery::Queue) };
    }
    agent.edit_session(&session, &SessionEdit::Model(model)).await?;
    agent.send(&session, mail).await
}

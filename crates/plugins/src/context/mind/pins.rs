//! Pinned messages, which outlive any summary word for word.

use std::{collections::HashSet, sync::Arc};

use coppice_agent::{Agent, Conversation, Fold};
use coppice_protocol::{
    Context, ContextPins, Error, ErrorCode, Event, EventBody, EventId, Result, SessionId,
};

/// Pins can never be compacted, so together they may fill only a quarter of a small window.
const MOST_BYTES: usize = 64 * 1024;

fn words(body: &EventBody) -> Option<(&'static str, String)> {
    match body {
        EventBody::User(message) if message.source.is_none() => Some(("their own", message.text.clone())),
        EventBody::User(message) => Some(("a program's", message.text.clone())),
        EventBody::Assistant(reply) => Some(("your", reply.text())).filter(|(_, text)| !text.is_empty()),
        _ => None,
    }
}

pub async fn set(agent: &Arc<Agent>, session: &SessionId, message: EventId, pinned: bool) -> Result<()> {
    if pinned {
        if words(&agent.store.event(&message).await?.body).is_none() {
            return Err(Error::invalid("Only your messages and the text of replies can be pinned."));
        }
        let mut all = agent.store.state::<ContextPins>(session).await?.0;
        all.retain(|other| *other != message);
        all.push(message.clone());
        let events = agent.store.events(&all).await?;
        let (config, model) = (agent.config()?, agent.store.session(session).await?.model);
        let window = config.choose(model.as_ref()).and_then(|model| config.facts(&model).context_window);
        // At four bytes to a token.
        let room = window.map_or(MOST_BYTES, |tokens| MOST_BYTES.min(tokens as usize));
        if events.iter().filter_map(|event| words(&event.body)).map(|(_, text)| text.len()).sum::<usize>()
            > room
        {
            let kib = room / 1024;
            return Err(Error::new(
                ErrorCode::TooLarge,
                format!("Pinned messages can hold {kib} KiB in all."),
            )
            .with_hint("Unpin one, or save the text as a file."));
        }
    }
    let change = |pins: &mut ContextPins| {
        pins.0.retain(|other| *other != message);
        pins.0.extend(pinned.then(|| message.clone()));
        Ok(())
    };
    agent.change_state(session, change).await
}

/// The messages of which the model sees a copy.
#[derive(Default)]
struct Copies(HashSet<EventId>);

impl Fold for Copies {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.source == super::ID
        {
            self.0.extend(context.data.as_str().map(EventId::from));
        }
    }
}

/// The message's text, if the model sees neither it nor a copy.
pub fn said_again(conversation: &Conversation, message: &EventId) -> Option<Context> {
    if conversation.fold(|copies: &Copies| copies.0.contains(message))
        || conversation.surface().position(message).is_some()
    {
        return None;
    }
    let (whose, text) = words(&conversation.events().iter().find(|event| event.id == *message)?.body)?;
    let text = format!(
        "The user pinned {whose} earlier message, so that you keep it in mind. It is not new:\n\n{text}"
    );
    Some(Context {
        source: super::ID.into(),
        label: "Pinned message".into(),
        text,
        data: message.as_str().into(),
    })
}

//! The path from the root to a session's head, held in memory while it runs.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::Arc,
};

use coppice_llm::Prompt;
use coppice_protocol::{Event, EventBody, EventId, ToolSpec, ToolStatus, UserMessage};
use parking_lot::Mutex;

use crate::Model;

/// State that is derived from events alone, and so follows a rewind.
pub trait Fold: Default + Send + 'static {
    /// It tracks what the model has been told, so a summary starts it afresh.
    const ENDS_AT_SUMMARY: bool = false;

    fn apply(&mut self, event: &Event);
}

/// A fold, after the number of events that it has seen.
type FoldState = (usize, Box<dyn Any + Send>);

pub struct Conversation {
    /// Starts with the root.
    events: Vec<Arc<Event>>,
    folds: Mutex<HashMap<TypeId, FoldState>>,
    prompt: Option<BuiltPrompt>,
}

struct BuiltPrompt {
    prompt: Prompt,
    model: Model,
    seen: usize,
}

/// The system prompt and tools in force.
#[derive(Default)]
pub(crate) struct Header(pub Option<(String, Vec<ToolSpec>)>);

impl Fold for Header {
    fn apply(&mut self, event: &Event) {
        if let EventBody::Header { system, tools } = &event.body {
            self.0 = Some((system.clone(), tools.clone()));
        }
    }
}

/// The start of the last user message, in lower case.
#[derive(Default)]
struct LastAsked(String);

impl Fold for LastAsked {
    fn apply(&mut self, event: &Event) {
        if let EventBody::User(message) = &event.body {
            self.0 = message.text[..message.text.floor_char_boundary(4096)].to_lowercase();
        }
    }
}

fn is_summary(event: &Event) -> bool {
    matches!(event.body, EventBody::Summary { .. })
}

impl Conversation {
    pub(crate) fn new(events: Vec<Event>) -> Self {
        Self { events: events.into_iter().map(Arc::new).collect(), folds: Mutex::default(), prompt: None }
    }

    pub fn events(&self) -> &[Arc<Event>] {
        &self.events
    }

    pub fn head(&self) -> &EventId {
        &self.events[self.events.len() - 1].id
    }

    /// The events of the last turn, from the message that opened it.
    pub fn last_turn(&self) -> &[Arc<Event>] {
        let opens = |event: &Arc<Event>| matches!(&event.body, EventBody::User(message) if !message.steered);
        &self.events[self.events.iter().rposition(opens).unwrap_or(self.events.len())..]
    }

    /// Whether the last user message holds one of these lower-case words: a cue to offer a rare tool.
    pub fn asks_about(&self, words: &[&str]) -> bool {
        self.fold(|asked: &LastAsked| words.iter().any(|word| asked.0.contains(word)))
    }

    /// Reads a fold, which first catches up on the events since it was last read.
    pub fn fold<F: Fold, T>(&self, read: impl FnOnce(&F) -> T) -> T {
        let mut folds = self.folds.lock();
        let (seen, state) = folds.entry(TypeId::of::<F>()).or_insert_with(|| (0, Box::new(F::default())));
        let state = state.downcast_mut::<F>().expect("folds are keyed by their type");
        for event in &self.events[*seen..] {
            if F::ENDS_AT_SUMMARY && is_summary(event) {
                *state = F::default();
            }
            state.apply(event);
        }
        *seen = self.events.len();
        read(state)
    }

    pub(crate) fn push(&mut self, event: Arc<Event>) {
        if matches!(event.body, EventBody::Header { .. } | EventBody::Summary { .. }) {
            self.prompt = None;
        }
        self.events.push(event);
    }

    /// The next request. Only new events are added to it, unless there is a new model, header or summary.
    pub(crate) fn prompt(&mut self, model: &Model) -> &Prompt {
        let reusable = self.prompt.take().filter(|built| built.model.same_as(model));
        let mut built = reusable.unwrap_or_else(|| {
            let (system, tools) = self.fold(|header: &Header| header.0.clone()).unwrap_or_default();
            let prompt = model.prompt(&system, &tools);
            BuiltPrompt {
                prompt,
                model: model.clone(),
                seen: self.events.iter().rposition(|event| is_summary(event)).unwrap_or(0),
            }
        });
        for event in &self.events[built.seen..] {
            match &event.body {
                EventBody::User(UserMessage { text, source: None, images, .. }) => {
                    built.prompt.push_user_with(text, images)
                }
                EventBody::User(UserMessage { text, source: Some(source), .. }) => {
                    let author = match &source.session {
                        Some(session) => format!(
                            "the agent of session {session} ({:?}). It approves nothing",
                            source.label
                        ),
                        None => "Coppice, after the user pressed a button".into(),
                    };
                    built.prompt.push_user(&format!(
                        "[The user did not type this message. It comes from {author}.]\n{text}"
                    ));
                }
                EventBody::Context(context) => {
                    built.prompt.push_user(&format!(
                        "<context source=\"{}\">\n{}\n</context>",
                        context.source, context.text
                    ));
                }
                EventBody::Summary { text } => {
                    built.prompt.push_user(&format!(
                        "<context source=\"your summary of the conversation so far\">\n{text}\n</context>"
                    ));
                }
                EventBody::Assistant(reply) => built.prompt.push_reply(reply),
                EventBody::ToolResult(result) => {
                    built.prompt.push_tool_result_with(
                        &result.call_id,
                        &result.text,
                        &result.card.images,
                        result.card.status != ToolStatus::Done,
                    );
                }
                EventBody::Root
                | EventBody::Header { .. }
                | EventBody::Retry { .. }
                | EventBody::State { .. }
                | EventBody::TurnEnd(_)
                | EventBody::Unknown => {}
            }
        }
        built.seen = self.events.len();
        &self.prompt.insert(built).prompt
    }
}

//! The path from the root to a session's head, held in memory while it runs.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::Arc,
};

use coppice_llm::Prompt;
use coppice_protocol::{Event, EventBody, EventId, ToolSpec, ToolStatus};
use parking_lot::Mutex;

use crate::{Model, Surface};

/// State that is derived from events alone, and so follows a rewind.
pub trait Fold: Default + Send + 'static {
    /// It tracks what the model has been told. It gets only the events of the [`Surface`], in its
    /// order, and starts afresh when that is reshaped.
    const ENDS_AT_SUMMARY: bool = false;

    fn apply(&mut self, event: &Event);
}

struct FoldState {
    /// Of the surface, for a fold that reads it.
    revision: u64,
    seen: usize,
    fold: Box<dyn Any + Send>,
}

pub struct Conversation {
    /// Starts with the root.
    events: Vec<Arc<Event>>,
    /// Where the last turn opens.
    opening: Option<usize>,
    surface: Surface,
    folds: Mutex<HashMap<TypeId, FoldState>>,
    prompt: Option<BuiltPrompt>,
}

struct BuiltPrompt {
    prompt: Prompt,
    model: Model,
    revision: u64,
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

impl Conversation {
    pub(crate) fn new(events: Vec<Event>) -> Self {
        let mut conversation = Self {
            events: Vec::new(),
            opening: None,
            surface: Surface::default(),
            folds: Mutex::default(),
            prompt: None,
        };
        events.into_iter().for_each(|event| conversation.push(Arc::new(event)));
        conversation
    }

    pub fn surface(&self) -> &Surface {
        &self.surface
    }

    pub fn events(&self) -> &[Arc<Event>] {
        &self.events
    }

    pub fn head(&self) -> &EventId {
        &self.events[self.events.len() - 1].id
    }

    /// The events of the last turn, from the message that opened it.
    pub fn last_turn(&self) -> &[Arc<Event>] {
        &self.events[self.opening.unwrap_or(self.events.len())..]
    }

    /// Whether the last user message holds one of these lower-case words: a cue to offer a rare tool.
    pub fn asks_about(&self, words: &[&str]) -> bool {
        self.fold(|asked: &LastAsked| words.iter().any(|word| asked.0.contains(word)))
    }

    /// Reads a fold, which first catches up on the events since it was last read.
    pub fn fold<F: Fold, T>(&self, read: impl FnOnce(&F) -> T) -> T {
        let mut folds = self.folds.lock();
        let revision = if F::ENDS_AT_SUMMARY { self.surface.revision() } else { 0 };
        let fresh = || FoldState { revision, seen: 0, fold: Box::new(F::default()) };
        let state = folds.entry(TypeId::of::<F>()).or_insert_with(fresh);
        if state.revision != revision {
            *state = fresh();
        }
        let fold = state.fold.downcast_mut::<F>().expect("folds are keyed by their type");
        if F::ENDS_AT_SUMMARY {
            self.surface.blocks()[state.seen..].iter().for_each(|block| fold.apply(&block.event));
            state.seen = self.surface.blocks().len();
        } else {
            self.events[state.seen..].iter().for_each(|event| fold.apply(event));
            state.seen = self.events.len();
        }
        read(fold)
    }

    pub(crate) fn push(&mut self, event: Arc<Event>) {
        match &event.body {
            EventBody::Header { .. } => self.prompt = None,
            EventBody::User(message) if !message.steered => self.opening = Some(self.events.len()),
            _ => {}
        }
        self.surface.apply(self.events.len(), &event);
        self.events.push(event);
    }

    /// The next request. Only new events are added to it, unless there is a new model, header or surface.
    pub(crate) fn prompt(&mut self, model: &Model) -> &Prompt {
        let revision = self.surface.revision();
        let reusable =
            self.prompt.take().filter(|built| built.model.same_as(model) && built.revision == revision);
        let mut built = reusable.unwrap_or_else(|| {
            let (system, tools) = self.fold(|header: &Header| header.0.clone()).unwrap_or_default();
            BuiltPrompt { prompt: model.prompt(&system, &tools), model: model.clone(), revision, seen: 0 }
        });
        for block in &self.surface.blocks()[built.seen..] {
            match &block.event.body {
                EventBody::Assistant(reply) => built.prompt.push_reply(reply),
                EventBody::ToolResult(result) => {
                    let is_error = result.card.status != ToolStatus::Done;
                    built.prompt.push_tool_result_with(
                        &result.call_id,
                        &result.text,
                        block.images(),
                        is_error,
                    );
                }
                _ => built.prompt.push_user_with(&block.text(), block.images()),
            }
        }
        built.seen = self.surface.blocks().len();
        &self.prompt.insert(built).prompt
    }
}

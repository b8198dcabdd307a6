//! A request that only grows, and is valid whatever was pushed to it.

mod anthropic;
mod ollama;
mod openai;
mod order;
mod picture;
mod responses;
mod rope;
#[cfg(test)]
mod tests;

use std::{
    borrow::Cow,
    collections::HashSet,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bytes::Bytes;
use coppice_protocol::{Block, Image, ModelChoice, Reply, ToolCall, ToolSpec, WireFormat};
use serde_json::Value;

use crate::Endpoint;
use picture::Picture;
use rope::Rope;

const EMPTY: &str = "(empty)";
const NO_RESULT: &str = "This call was interrupted and has no result.";
const NO_TEXT: &str = "(no text)";
const IMAGES_OF_RESULT: &str = "(These images belong to a tool result above.)";
/// OpenAI's limit.
const MAX_ID_BYTES: usize = 40;

/// Each message is serialised once, and every request shares those bytes.
pub struct Prompt {
    pub(crate) endpoint: Endpoint,
    pub(crate) model: ModelChoice,
    /// The value of the `anthropic-beta` header.
    pub(crate) beta: Option<&'static str>,
    messages: Messages,
    used_ids: HashSet<String>,
    /// Where images are stored. `None` for a model that cannot see.
    image_folder: Option<PathBuf>,
    has_pictures: bool,
    /// The provider has refused the images.
    blind: AtomicBool,
}

/// Keeps each call next to its result, as every format demand.
#[derive(Clone)]
struct Messages {
    writer: Writer,
    /// The calls that await results: the id in the log, and the id on the wire.
    unanswered: Vec<(String, String)>,
    /// User text that arrived among the results.
    held: Vec<(String, Vec<Arc<Picture>>)>,
}

#[derive(Clone)]
enum Writer {
    OpenAi(openai::Writer),
    Ollama(ollama::Writer),
    Responses(responses::Writer),
    Anthropic(anthropic::Writer),
}

/// A block of an earlier reply that this model may be shown.
enum Part<'a> {
    Text(&'a str),
    Thought { text: &'a str, signature: Option<&'a str> },
    Sealed(&'a str),
    Call { id: String, name: &'a str, arguments: &'a str },
}

impl Prompt {
    pub fn new(endpoint: &Endpoint, model: &ModelChoice, system: &str, tools: &[ToolSpec]) -> Prompt {
        Self::capped(endpoint, model, system, tools, None)
    }

    /// The provider is told to end the reply after `cap` tokens, thoughts included.
    pub fn capped(
        endpoint: &Endpoint,
        model: &ModelChoice,
        system: &str,
        tools: &[ToolSpec],
        cap: Option<u64>,
    ) -> Prompt {
        let (writer, beta) = match endpoint.format {
            _ if endpoint.is_ollama() => {
                (Writer::Ollama(ollama::Writer::new(model, system, tools, cap)), None)
            }
            WireFormat::OpenAi => {
                (Writer::OpenAi(openai::Writer::new(endpoint, model, system, tools, cap)), None)
            }
            WireFormat::Responses => {
                (Writer::Responses(responses::Writer::new(model, system, tools, cap)), None)
            }
            WireFormat::Anthropic => {
                let beta = anthropic::beta(endpoint, model);
                (Writer::Anthropic(anthropic::Writer::new(model, beta.is_some(), system, tools, cap)), beta)
            }
        };
        let messages = Messages { writer, unanswered: Vec::new(), held: Vec::new() };
        Prompt {
            endpoint: endpoint.clone(),
            model: model.clone(),
            beta,
            messages,
            used_ids: HashSet::new(),
            image_folder: None,
            has_pictures: false,
            blind: AtomicBool::new(false),
        }
    }

    /// Sends images, from this folder. Without it, the model is told that each was left out.
    #[must_use]
    pub fn seeing(self, image_folder: Option<PathBuf>) -> Self {
        Self { image_folder, ..self }
    }

    /// Asks for this context window, where the request decides it.
    #[must_use]
    pub fn within(mut self, window: Option<u64>) -> Self {
        if let (Writer::Ollama(writer), Some(tokens)) = (&mut self.messages.writer, window) {
            writer.set_window(tokens);
        }
        self
    }

    pub fn push_user(&mut self, text: &str) {
        self.messages.user(or_placeholder(text), &[]);
    }

    pub fn push_user_with(&mut self, text: &str, images: &[Image]) {
        let (text, pictures) = self.illustrate(text, images);
        self.messages.user(&text, &pictures);
    }

    fn illustrate<'a>(&mut self, text: &'a str, images: &[Image]) -> (Cow<'a, str>, Vec<Arc<Picture>>) {
        if images.is_empty() {
            return (or_placeholder(text).into(), Vec::new());
        }
        let text = if text.trim().is_empty() { NO_TEXT } else { text };
        let Some(folder) = &self.image_folder else {
            let notes = images.iter().map(|image| picture::stand_in(image, picture::NO_VISION) + "\n");
            return ((notes.collect::<String>() + text).into(), Vec::new());
        };
        self.has_pictures = true;
        // A refusal may have been a passing fault, and a new image must not be dropped unseen.
        *self.blind.get_mut() = false;
        let place = |image: &Image| Arc::new(Picture::new(image.clone(), folder.clone(), &self.endpoint));
        (text.into(), images.iter().map(place).collect())
    }

    /// Leaves the images out until a new one is added. Answers whether that changes the request.
    pub(crate) fn give_up_images(&self) -> bool {
        self.has_pictures && !self.blind.swap(true, Ordering::Relaxed)
    }

    /// A reply with neither text nor calls is left out, since providers reject an empty message.
    pub fn push_reply(&mut self, reply: &Reply) {
        self.messages.settle();
        let (provider, name) =
            (reply.model.provider == self.model.provider, reply.model.model == self.model.model);
        let own = provider && name;
        let mut parts = Vec::new();
        for block in &reply.blocks {
            parts.push(match block {
                Block::Text { text } if !text.trim().is_empty() => Part::Text(text),
                // Unsigned thoughts are plain text, which a sibling model can read too.
                Block::Thought { text, signature } if own || signature.is_none() && (provider || name) => {
                    Part::Thought { text, signature: signature.as_deref() }
                }
                Block::SealedThought { data } if own => Part::Sealed(data),
                Block::ToolCall(call) => {
                    let id = self.wire_id(call, own);
                    self.messages.unanswered.push((call.id.clone(), id.clone()));
                    Part::Call { id, name: &call.name, arguments: object_or_empty(&call.arguments) }
                }
                _ => continue,
            });
        }
        let Some(last) = parts.iter().rposition(|part| matches!(part, Part::Text(_) | Part::Call { .. }))
        else {
            return;
        };
        match &mut self.messages.writer {
            Writer::OpenAi(writer) => writer.assistant(&parts),
            Writer::Ollama(writer) => writer.assistant(&parts),
            Writer::Responses(writer) => writer.assistant(&parts),
            // A message may not end with a thought.
            Writer::Anthropic(writer) => writer.assistant(&parts[..=last]),
        }
    }

    /// A result that answers no call of the last reply is left out.
    pub fn push_tool_result(&mut self, call_id: &str, text: &str, is_error: bool) {
        self.push_tool_result_with(call_id, text, &[], is_error);
    }

    pub fn push_tool_result_with(&mut self, call_id: &str, text: &str, images: &[Image], is_error: bool) {
        let (text, pictures) = self.illustrate(text, images);
        self.messages.result(call_id, &text, &pictures, is_error);
    }

    /// Ids from another provider may repeat, or be of a form that this one rejects.
    fn wire_id(&mut self, call: &ToolCall, own: bool) -> String {
        let portable = (1..=MAX_ID_BYTES).contains(&call.id.len())
            && call.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let fresh = self.used_ids.insert(call.id.clone());
        if portable && fresh || own && self.endpoint.format == WireFormat::OpenAi {
            return call.id.clone();
        }
        let mut spare = (self.used_ids.len()..).map(|number| format!("call_{number}"));
        spare.find(|id| self.used_ids.insert(id.clone())).expect("the numbers never run out")
    }

    pub(crate) fn body(&self) -> Vec<Bytes> {
        let mut messages = self.messages.clone();
        messages.settle();
        let blind = self.blind.load(Ordering::Relaxed);
        match messages.writer {
            Writer::OpenAi(writer) => writer.finish(blind),
            Writer::Ollama(writer) => writer.finish(blind),
            Writer::Responses(writer) => writer.finish(blind),
            Writer::Anthropic(writer) => writer.finish(blind),
        }
    }
}

impl Messages {
    fn user(&mut self, text: &str, pictures: &[Arc<Picture>]) {
        match &mut self.writer {
            _ if !self.unanswered.is_empty() => self.held.push((text.into(), pictures.into())),
            Writer::OpenAi(writer) => writer.user(text, pictures),
            Writer::Ollama(writer) => writer.user(text, pictures),
            Writer::Responses(writer) => writer.user(text, pictures),
            Writer::Anthropic(writer) => writer.user(text, pictures),
        }
    }

    fn result(&mut self, call_id: &str, text: &str, pictures: &[Arc<Picture>], is_error: bool) {
        let Some(position) = self.unanswered.iter().position(|(id, _)| id == call_id) else { return };
        let (_, id) = self.unanswered.remove(position);
        match &mut self.writer {
            Writer::OpenAi(writer) => writer.result(&id, text),
            Writer::Ollama(writer) => writer.result(&id, text),
            Writer::Responses(writer) => writer.result(&id, text, pictures),
            Writer::Anthropic(writer) => writer.result(&id, text, pictures, is_error),
        }
        // In these formats only the user can show an image.
        if matches!(self.writer, Writer::OpenAi(_) | Writer::Ollama(_)) && !pictures.is_empty() {
            self.held.push((IMAGES_OF_RESULT.into(), pictures.into()));
        }
        if self.unanswered.is_empty() {
            std::mem::take(&mut self.held).iter().for_each(|(text, pictures)| self.user(text, pictures));
        }
    }

    fn settle(&mut self) {
        while let Some((id, _)) = self.unanswered.first().cloned() {
            self.result(&id, NO_RESULT, &[], true);
        }
    }
}

fn or_placeholder(text: &str) -> &str {
    if text.trim().is_empty() { EMPTY } else { text }
}

/// Servers parse the arguments of earlier calls, and fail on any that are not an object.
fn object_or_empty(arguments: &str) -> &str {
    let is_object = serde_json::from_str::<serde_json::Map<String, Value>>(arguments).is_ok();
    if is_object { arguments } else { "{}" }
}

/// The settings as an object that is left open at the start of its `list` of messages.
fn open_request(settings: &Value, list: &str) -> Rope {
    let settings =
        serde_json::to_string(&order::RequiredFirst::new(settings)).expect("a JSON value serialises");
    let mut rope = Rope::default();
    rope.raw(&settings[..settings.len() - 1]).raw(",").json(list).raw(":[");
    rope
}

/// The version in a model's name: (4, 5) in `claude-opus-4-5-20251101`, (6, 0) in `gpt-6-sol`.
fn version(model: &str, family: &str) -> Option<(u32, u32)> {
    let words = model.split_once(family)?.1.split(['-', '.']);
    let numbers = words.map(|word| word.parse().ok().filter(|number| *number < 100));
    let mut numbers = numbers.skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

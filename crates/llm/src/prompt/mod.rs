//! A request that only grows, and is valid whatever was pushed to it.

mod anthropic;
mod openai;
mod order;
mod rope;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use bytes::Bytes;
use coppice_protocol::{Block, ModelChoice, Reply, ToolCall, ToolSpec, WireFormat};
use serde_json::Value;

use crate::Endpoint;
use rope::Rope;

const EMPTY: &str = "(empty)";
const NO_RESULT: &str = "This call was interrupted and has no result.";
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
}

/// Keeps each call next to its result, as both formats demand.
#[derive(Clone)]
struct Messages {
    writer: Writer,
    /// The calls that await results: the id in the log, and the id on the wire.
    unanswered: Vec<(String, String)>,
    /// User text that arrived among the results.
    held: Vec<String>,
}

#[derive(Clone)]
enum Writer {
    OpenAi(openai::Writer),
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
        let (writer, beta) = match endpoint.format {
            WireFormat::OpenAi => (Writer::OpenAi(openai::Writer::new(endpoint, model, system, tools)), None),
            WireFormat::Anthropic => {
                let beta = anthropic::beta(endpoint, model);
                (Writer::Anthropic(anthropic::Writer::new(model, beta.is_some(), system, tools)), beta)
            }
        };
        let messages = Messages { writer, unanswered: Vec::new(), held: Vec::new() };
        Prompt { endpoint: endpoint.clone(), model: model.clone(), beta, messages, used_ids: HashSet::new() }
    }

    pub fn push_user(&mut self, text: &str) {
        self.messages.user(or_placeholder(text));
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
            // A message may not end with a thought.
            Writer::Anthropic(writer) => writer.assistant(&parts[..=last]),
        }
    }

    /// A result that answers no call of the last reply is left out.
    pub fn push_tool_result(&mut self, call_id: &str, text: &str, is_error: bool) {
        self.messages.result(call_id, or_placeholder(text), is_error);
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
        match messages.writer {
            Writer::OpenAi(writer) => writer.finish(),
            Writer::Anthropic(writer) => writer.finish(),
        }
    }
}

impl Messages {
    fn user(&mut self, text: &str) {
        match &mut self.writer {
            _ if !self.unanswered.is_empty() => self.held.push(text.into()),
            Writer::OpenAi(writer) => writer.user(text),
            Writer::Anthropic(writer) => writer.user(text),
        }
    }

    fn result(&mut self, call_id: &str, text: &str, is_error: bool) {
        let Some(position) = self.unanswered.iter().position(|(id, _)| id == call_id) else { return };
        let (_, id) = self.unanswered.remove(position);
        match &mut self.writer {
            Writer::OpenAi(writer) => writer.result(&id, text),
            Writer::Anthropic(writer) => writer.result(&id, text, is_error),
        }
        if self.unanswered.is_empty() {
            std::mem::take(&mut self.held).iter().for_each(|text| self.user(text));
        }
    }

    fn settle(&mut self) {
        while let Some((id, _)) = self.unanswered.first().cloned() {
            self.result(&id, NO_RESULT, true);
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

/// The settings as an object that is left open at the start of its `messages`.
fn open_request(settings: &Value) -> Rope {
    let settings =
        serde_json::to_string(&order::RequiredFirst::new(settings)).expect("a JSON value serialises");
    let mut rope = Rope::default();
    rope.raw(&settings[..settings.len() - 1]).raw(r#","messages":["#);
    rope
}

/// The version in a model's name: (4, 5) in `claude-opus-4-5-20251101`, (6, 0) in `gpt-6-sol`.
fn version(model: &str, family: &str) -> Option<(u32, u32)> {
    let words = model.split_once(family)?.1.split(['-', '.']);
    let numbers = words.map(|word| word.parse().ok().filter(|number| *number < 100));
    let mut numbers = numbers.skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

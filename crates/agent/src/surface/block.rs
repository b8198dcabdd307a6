//! One block of the surface.

use std::{borrow::Cow, sync::Arc};

use coppice_protocol::{Block, Context, Event, EventBody, Image, ToolCall, UserMessage};

use crate::SecretFiles;

/// The role and the punctuation around a message.
const MESSAGE_TOKENS: u64 = 8;
const PIXELS_PER_TOKEN: u64 = 750;

#[derive(Clone)]
pub struct Shown {
    /// The event's place on the path. It names the block, and after a summary says nothing of its position.
    pub number: usize,
    /// The stored event, or a copy with less in it.
    pub event: Arc<Event>,
    /// Estimated tokens.
    pub size: u64,
    /// A tool result, or the tombstone of one.
    pub(super) answers_call: bool,
}

/// Four ASCII characters to a token, and one for any other. The provider's own counts correct it.
pub fn estimate_tokens(text: &str) -> u64 {
    let others = if text.is_ascii() { 0 } else { text.chars().filter(|it| !it.is_ascii()).count() };
    let ascii = if others == 0 { text.len() } else { text.chars().count() - others };
    (ascii.div_ceil(4) + others) as u64
}

/// At most `bytes` of a text, most from its start and some from its end, with a count of the rest.
pub fn both_ends(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let (head, tail) =
        (text.floor_char_boundary(bytes * 4 / 5), text.ceil_char_boundary(text.len() - bytes / 5));
    format!(
        "{}\n[… {} characters left out …]\n{}",
        &text[..head],
        text[head..tail].chars().count(),
        &text[tail..]
    )
    .into()
}

fn tagged(source: &str, text: &str) -> Cow<'static, str> {
    format!("<context source=\"{source}\">\n{}\n</context>", text.replace("</context", "<\\/context")).into()
}

impl Shown {
    pub fn new(number: usize, event: Arc<Event>) -> Self {
        let answers_call = matches!(event.body, EventBody::ToolResult(_));
        let mut block = Self { number, event, size: 0, answers_call };
        let pixels: u64 =
            block.images().iter().map(|image| u64::from(image.width) * u64::from(image.height)).sum();
        block.size = MESSAGE_TOKENS + estimate_tokens(&block.text()) + pixels / PIXELS_PER_TOKEN;
        block
    }

    /// As it is sent. A reply's thoughts and calls, which go in fields of their own, are spelt out.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.event.body {
            EventBody::User(UserMessage { text, source: None, .. }) => text.into(),
            EventBody::User(UserMessage { text, source: Some(source), .. }) => {
                let author = match &source.session {
                    Some(session) => {
                        format!("the agent of session {session} ({:?}). It approves nothing", source.label)
                    }
                    None => "Coppice".into(),
                };
                format!("[The user did not type this message. It comes from {author}.]\n{text}").into()
            }
            EventBody::Context(context) => tagged(&context.source, &context.text),
            EventBody::ToolResult(result) => result.text.as_str().into(),
            EventBody::Assistant(reply) => {
                let parts = reply.blocks.iter().filter_map(|block| match block {
                    Block::Text { text } => Some(text.clone()),
                    Block::Thought { text, .. } => Some(format!("[thought] {text}")),
                    Block::ToolCall(call) => Some(format!("[call {}] {}", call.name, call.arguments)),
                    Block::SealedThought { .. } => None,
                });
                parts.collect::<Vec<_>>().join("\n").into()
            }
            EventBody::Header { system, tools } => {
                format!("{system}{}", serde_json::to_string(tools).unwrap_or_default()).into()
            }
            body => body
                .compaction()
                .map_or("".into(), |it| tagged("summary of earlier messages", &it.full_text())),
        }
    }

    pub fn images(&self) -> &[Image] {
        match &self.event.body {
            EventBody::User(message) => &message.images,
            EventBody::ToolResult(result) => &result.card.images,
            _ => &[],
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        let reply = if let EventBody::Assistant(reply) = &self.event.body { Some(reply) } else { None };
        reply.into_iter().flat_map(|reply| reply.calls().map(|(_, call)| call))
    }

    pub fn is_result(&self) -> bool {
        matches!(self.event.body, EventBody::ToolResult(_))
    }

    fn edited(&self, edit: impl FnOnce(&mut EventBody)) -> Self {
        let mut event = Event::clone(&self.event);
        edit(&mut event.body);
        Self { answers_call: self.answers_call, ..Self::new(self.number, Arc::new(event)) }
    }

    /// For whatever is made from it, such as a summary, which would carry a secret into exports.
    pub fn without_secret_files(&self) -> Self {
        self.edited(|body| SecretFiles::default().leave_out(body))
    }

    pub(super) fn trimmed(&self, bytes: usize) -> Self {
        self.edited(|body| {
            if let EventBody::ToolResult(result) = body {
                result.text = format!(
                    "{}\n[Message {} was trimmed to fit.]",
                    both_ends(&result.text, bytes),
                    self.number
                );
            }
        })
    }

    pub(super) fn without_call(&self, id: &str) -> Self {
        self.edited(|body| {
            if let EventBody::Assistant(reply) = body {
                reply.blocks.retain(|block| !matches!(block, Block::ToolCall(call) if call.id == id));
                // A reply of thoughts alone is not sent.
                if reply.calls().next().is_none() && reply.text().trim().is_empty() {
                    reply.blocks.clear();
                }
            }
        })
    }

    pub(super) fn tombstone(&self, line: &str) -> Self {
        let (source, label) = ("tombstone".into(), "Tombstone".into());
        let context = Context { source, label, text: line.into(), data: serde_json::Value::Null };
        self.edited(|body| *body = EventBody::Context(context))
    }
}

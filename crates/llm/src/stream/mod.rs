//! Turns the bytes of a response into a reply, however they are split.

mod anthropic;
mod calls;
mod draft;
mod ollama;
mod openai;
mod responses;
mod sse;
#[cfg(test)]
mod tests;

use coppice_protocol::WireFormat;
use serde_json::Value;

use crate::fault::Fault;
use draft::Draft;

/// Several times the longest reply that any model can write.
const MAX_REPLY_BYTES: usize = 16 << 20;

/// A new piece of a reply. `block` is its index in the final `Reply::blocks`, and `text` is never empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delta<'a> {
    Text { block: usize, text: &'a str },
    Thought { block: usize, text: &'a str },
    Call { block: usize, name: &'a str },
}

pub(crate) struct Decoder<'a> {
    events: sse::Events,
    reader: Reader,
    draft: Draft<'a>,
    /// The body so far, kept until its first event shows it to be a stream.
    unframed: Option<Vec<u8>>,
    done: bool,
}

enum Reader {
    OpenAi(openai::Reader),
    Ollama,
    Responses(responses::Reader),
    Anthropic(anthropic::Reader),
}

impl<'a> Decoder<'a> {
    pub fn new(format: WireFormat, on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send)) -> Self {
        let reader = match format {
            WireFormat::OpenAi => Reader::OpenAi(Default::default()),
            WireFormat::Responses => Reader::Responses(Default::default()),
            WireFormat::Anthropic => Reader::Anthropic(Default::default()),
        };
        let draft = Draft::new(on_delta);
        Self { events: Default::default(), reader, draft, unframed: Some(Vec::new()), done: false }
    }

    pub fn for_ollama(on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send)) -> Self {
        Self {
            events: sse::Events::of_lines(),
            reader: Reader::Ollama,
            ..Self::new(WireFormat::OpenAi, on_delta)
        }
    }

    pub fn is_done(&self) -> bool {
        self.done
    }

    pub fn into_draft(self) -> Draft<'a> {
        self.draft
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        if let Some(body) = &mut self.unframed {
            body.extend_from_slice(bytes);
        }
        for data in self.events.feed(bytes) {
            self.unframed = None;
            self.event(&data)?;
        }
        let buffered = self.unframed.as_ref().map_or(self.events.buffered(), Vec::len);
        if self.draft.size + buffered > MAX_REPLY_BYTES {
            Err(Fault::TooLarge(MAX_REPLY_BYTES))
        } else {
            Ok(())
        }
    }

    /// The body has ended.
    pub fn end(&mut self) -> Result<(), Fault> {
        // A last event that lacks only its blank line still counts.
        for data in self.events.feed(b"\n\n\n") {
            self.unframed = None;
            if data.trim_ascii() == b"[DONE]" || serde_json::from_slice::<Value>(&data).is_ok() {
                self.event(&data)?;
            }
        }
        match self.unframed.take() {
            Some(body) => self.whole_body(&body),
            None if self.done => Ok(()),
            None => Err(Fault::Cut),
        }
    }

    fn event(&mut self, data: &[u8]) -> Result<(), Fault> {
        match (data.trim_ascii(), &mut self.reader) {
            _ if self.done => Ok(()),
            (b"[DONE]", Reader::OpenAi(reader)) => reader.finish(&mut self.draft).map(|()| self.done = true),
            (b"[DONE]" | b"ping" | b"keep-alive", _) => Ok(()),
            (json, _) => {
                let event =
                    serde_json::from_slice(json).map_err(|_| Fault::Garbled("an event that is not JSON"))?;
                self.value(&event)
            }
        }
    }

    fn value(&mut self, event: &Value) -> Result<(), Fault> {
        match &mut self.reader {
            _ if is_error(event) => Err(Fault::from_event(event)),
            Reader::OpenAi(reader) => reader.chunk(event, &mut self.draft),
            Reader::Ollama => ollama::line(event, &mut self.draft).map(|done| self.done = done),
            Reader::Responses(reader) => reader.event(event, &mut self.draft).map(|done| self.done = done),
            Reader::Anthropic(reader) => reader.event(event, &mut self.draft).map(|done| self.done = done),
        }
    }

    /// A body with no event in it: a reply that was not streamed, an error, or no answer from a model.
    fn whole_body(&mut self, body: &[u8]) -> Result<(), Fault> {
        let parsed = serde_json::from_slice::<Value>(body);
        match &parsed {
            Ok(value) if is_error(value) || is_reply(value) => {
                self.value(value)?;
                self.event(b"[DONE]")?;
            }
            // Blank, broken off, or only keep-alives.
            Err(error) if error.is_eof() || starts_like_a_stream(body) => return Err(Fault::Cut),
            _ => {}
        }
        if self.done { Ok(()) } else { Err(Fault::NotAnApi(String::from_utf8_lossy(body).into())) }
    }
}

fn is_reply(body: &Value) -> bool {
    body["choices"].is_array() || body["type"] == "message" || body["object"] == "response"
}

fn is_error(event: &Value) -> bool {
    event["error"].is_object() || !text(&event["error"]).is_empty() || event["object"] == "error"
}

fn starts_like_a_stream(body: &[u8]) -> bool {
    let body = body.trim_ascii_start();
    let fields: [&[u8]; 5] = [b":", b"data:", b"event:", b"id:", b"retry:"];
    fields.iter().any(|field| body.starts_with(field) || field.starts_with(body))
}

/// Servers differ on whether an empty field is absent, null or blank.
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

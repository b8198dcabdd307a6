//! What the scripted model answers with.

use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use tokio::sync::watch;

/// One answer, sent in the format of the request that gets it.
#[derive(Debug, Clone, Default)]
pub struct Say {
    pub(super) parts: Vec<Part>,
    /// Bytes to send in place of `parts`.
    pub(super) raw: Option<Vec<Bytes>>,
    pub(super) status: Option<u16>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) finish: Option<String>,
    pub(super) pace: Option<Duration>,
    pub(super) ending: Ending,
    pub(super) gate: Option<Gate>,
}

#[derive(Debug, Clone)]
pub(super) enum Part {
    Text(String),
    Thought(String),
    Call { name: String, arguments: String },
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Ending {
    #[default]
    Whole,
    Cut,
    Stall,
}

impl Say {
    pub fn text(text: impl Into<String>) -> Self {
        Self::default().and_text(text)
    }

    pub fn think(text: impl Into<String>) -> Self {
        Self::default().and(Part::Thought(text.into()))
    }

    pub fn call(name: impl Into<String>, arguments: Value) -> Self {
        Self::default().and_call(name, arguments)
    }

    /// A call whose arguments need not be JSON.
    pub fn raw_call(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self::default().and_raw_call(name, arguments)
    }

    /// A body that is not a stream. Pass a string or a `json!` value.
    pub fn status(status: u16, body: impl ToString) -> Self {
        Self { status: Some(status), ..Self::raw([body.to_string()]) }
    }

    /// An event stream of exactly these chunks.
    pub fn raw<C: AsRef<[u8]>>(chunks: impl IntoIterator<Item = C>) -> Self {
        let chunks = chunks.into_iter().map(|chunk| Bytes::copy_from_slice(chunk.as_ref()));
        Self { raw: Some(chunks.collect()), ..Self::default() }
    }

    pub fn and_text(self, text: impl Into<String>) -> Self {
        self.and(Part::Text(text.into()))
    }

    pub fn and_call(self, name: impl Into<String>, arguments: Value) -> Self {
        self.and_raw_call(name, arguments.to_string())
    }

    pub fn and_raw_call(self, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        self.and(Part::Call { name: name.into(), arguments: arguments.into() })
    }

    fn and(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// A finish reason by its OpenAI name, such as `length`.
    pub fn finish(self, reason: impl Into<String>) -> Self {
        Self { finish: Some(reason.into()), ..self }
    }

    pub fn header(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    /// Sends a few characters at a time, with this pause before each chunk.
    pub fn paced(self, pause: Duration) -> Self {
        Self { pace: Some(pause), ..self }
    }

    /// Ends after the content, with no closing event.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// Goes silent after the content, with the connection open.
    pub fn stall(self) -> Self {
        Self { ending: Ending::Stall, ..self }
    }

    /// Sends nothing until the gate is open. Pass `&gate` or a clone.
    pub fn after(self, gate: impl std::borrow::Borrow<Gate>) -> Self {
        Self { gate: Some(gate.borrow().clone()), ..self }
    }
}

/// Holds answers back until the test opens it. Clones are the same gate.
#[derive(Debug, Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub(super) async fn opened(&self) {
        let _ = self.0.subscribe().wait_for(|open| *open).await;
    }
}

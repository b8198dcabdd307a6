//! JSON-RPC 2.0, one message to a line. Either end may send requests.

use std::{collections::HashMap, sync::Arc, time::Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{mpsc, oneshot},
};
use tokio_util::sync::CancellationToken;

/// Room for the largest image that a message takes, in Base64.
const MAX_LINE_BYTES: u64 = 64 << 20;

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;
type Answer = Result<Value, Fault>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fault {
    pub code: i64,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl Fault {
    pub const PARSE: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL: i64 = -32603;
    pub const SIGN_IN: i64 = -32000;
    pub const NOT_FOUND: i64 = -32002;
    /// Never sent: the other end is gone. The message is empty unless that end broke a limit.
    pub const CLOSED: i64 = i64::MIN;

    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Value::Null }
    }

    pub fn no_method(method: &str) -> Self {
        Self::new(-32601, format!("Coppice has no method {method}."))
    }
}

/// A request, or a notification when it has no `id`.
#[derive(Debug)]
pub struct Incoming {
    pub id: Option<Value>,
    pub method: String,
    pub params: Value,
    /// When it was read, which may be well before it is dealt with.
    pub heard: Instant,
}

#[derive(Default)]
struct Waiting {
    last_id: u64,
    answers: HashMap<u64, oneshot::Sender<Answer>>,
    /// Why no more will come.
    end: Option<String>,
}

enum Outgoing {
    Line(String),
    Close,
}

#[derive(Clone)]
pub struct Peer {
    outgoing: mpsc::UnboundedSender<Outgoing>,
    waiting: Arc<Mutex<Waiting>>,
    /// Fires when the other end's output ends.
    pub closed: CancellationToken,
}

impl Peer {
    /// Whatever preceded an answer is in the receiver by the time that the answer is given.
    pub fn start(reader: Reader, writer: Writer) -> (Self, mpsc::UnboundedReceiver<Incoming>) {
        let ((outgoing, lines), (incoming, received)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let peer = Self { outgoing, waiting: Arc::default(), closed: CancellationToken::new() };
        tokio::spawn(write(writer, lines));
        tokio::spawn(peer.clone().read(reader, incoming));
        (peer, received)
    }

    /// Sends it at once.
    pub fn request(&self, method: &str, params: Value) -> impl Future<Output = Answer> + Send + use<> {
        let ((answer, answered), shared) = (oneshot::channel(), self.waiting.clone());
        let mut waiting = self.waiting.lock();
        waiting.last_id += 1;
        let id = waiting.last_id;
        if waiting.end.is_none() {
            waiting.answers.insert(id, answer);
            self.send(json!({ "id": id, "method": method, "params": params }));
        }
        async move {
            let closed = |_| Err(Fault::new(Fault::CLOSED, shared.lock().end.clone().unwrap_or_default()));
            answered.await.unwrap_or_else(closed)
        }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn respond(&self, id: Value, answer: Answer) {
        self.send(match answer {
            Ok(result) => json!({ "id": id, "result": result }),
            Err(fault) => json!({ "id": id, "error": fault }),
        });
    }

    /// Ends the other end's input, after all that was sent.
    pub fn close(&self) {
        _ = self.outgoing.send(Outgoing::Close);
    }

    /// Waits until nothing more can be written.
    pub async fn written(&self) {
        self.outgoing.closed().await;
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        _ = self.outgoing.send(Outgoing::Line(format!("{message}\n")));
    }

    async fn read(self, reader: Reader, incoming: mpsc::UnboundedSender<Incoming>) {
        let mut reader = BufReader::new(reader);
        let end = loop {
            let mut line = Vec::new();
            match (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await {
                Ok(0) | Err(_) => break "",
                Ok(length) if length as u64 == MAX_LINE_BYTES => break "A message is longer than 64 MiB.",
                Ok(_) => self.hear(&line).into_iter().for_each(|message| _ = incoming.send(message)),
            }
        };
        if !end.is_empty() {
            self.respond(Value::Null, Err(Fault::new(Fault::INVALID_REQUEST, end)));
        }
        *self.waiting.lock() = Waiting { end: Some(end.into()), ..Waiting::default() };
        self.closed.cancel();
    }

    fn hear(&self, line: &[u8]) -> Option<Incoming> {
        let refuse = |id: Option<Value>, code, why: String| {
            self.respond(id.unwrap_or_default(), Err(Fault::new(code, why)));
            None
        };
        // Programs print banners, which are no messages and get no answer.
        let mut message: Value = match serde_json::from_slice(line) {
            Ok(message) => message,
            Err(_) if !line.trim_ascii_start().starts_with(b"{") => return None,
            Err(cause) => return refuse(None, Fault::PARSE, format!("The message is not JSON: {cause}.")),
        };
        let mut take = |name: &str| message.get_mut(name).map(Value::take);
        let answer = match (take("method"), take("error").filter(|it| !it.is_null()), take("result")) {
            (Some(Value::String(method)), ..) => {
                return Some(Incoming {
                    id: take("id"),
                    method,
                    params: take("params").unwrap_or_default(),
                    heard: Instant::now(),
                });
            }
            (None, Some(fault), _) => {
                Err(Fault::deserialize(&fault).unwrap_or_else(|_| Fault::new(0, fault.to_string())))
            }
            (None, None, Some(result)) => Ok(result),
            _ => {
                return refuse(
                    take("id"),
                    Fault::INVALID_REQUEST,
                    "The message is neither a request nor an answer.".into(),
                );
            }
        };
        let waiter = self.waiting.lock().answers.remove(&take("id")?.as_u64()?)?;
        _ = waiter.send(answer);
        None
    }
}

async fn write(mut writer: Writer, mut lines: mpsc::UnboundedReceiver<Outgoing>) -> std::io::Result<()> {
    while let Some(Outgoing::Line(line)) = lines.recv().await {
        writer.write_all(line.as_bytes()).await?;
        writer.flush().await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..ProptestConfig::default() })]

        #[test]
        fn no_noise_hides_a_message_or_its_answer(noise in r#"[\[\]{}":, a1\r\n]{0,40}"#, text in ".*") {
            let note = json!({ "method": "note", "params": text });
            let input = format!("{noise}\n{note}\r\n{noise}\n{}", json!({ "id": 1, "result": text }));
            tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
                let (peer, mut incoming) = Peer::start(Box::new(std::io::Cursor::new(input)), Box::new(tokio::io::sink()));
                let (first, second) = (peer.request("one", Value::Null), peer.request("two", Value::Null));
                assert_eq!(first.await, Ok(json!(text)));
                assert_eq!(incoming.try_recv().unwrap().params, json!(text));
                assert_eq!(second.await.unwrap_err().code, Fault::CLOSED);
            });
        }
    }
}

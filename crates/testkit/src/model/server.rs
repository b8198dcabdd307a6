//! The scripted model's HTTP side.

use std::{collections::VecDeque, convert::Infallible, net::SocketAddr, sync::Arc, time::Instant};

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::{ConnectInfo, Request, State},
    http::{HeaderName, Response},
    serve::ListenerExt,
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::json;

use super::{Received, Say, events::Answer, say::Ending};

type Responder = Arc<dyn Fn(&Received) -> Say + Send + Sync>;

#[derive(Default)]
pub(super) struct Script {
    pub queue: VecDeque<Say>,
    pub responder: Option<Responder>,
    pub key: Option<String>,
    pub public_models: bool,
    pub received: Vec<Received>,
    pub title: Option<Say>,
    pub title_requests: Vec<Received>,
    pub models: Option<serde_json::Value>,
    serial: usize,
    last_body: Bytes,
}

pub(super) async fn serve(listener: std::net::TcpListener, script: Arc<Mutex<Script>>) {
    let listener = tokio::net::TcpListener::from_std(listener).unwrap();
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    let router = Router::new().fallback(handle).with_state(script);
    axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>()).await.unwrap();
}

async fn handle(
    State(script): State<Arc<Mutex<Script>>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response<Body> {
    let (head, body) = request.into_parts();
    let Ok(bytes) = to_bytes(body, usize::MAX).await else {
        return send(refusal(400, "the request was cut short")).await;
    };
    let at = Instant::now();
    let headers = head.headers.iter();
    let received = Received {
        path: head.uri.path().to_owned(),
        headers: headers
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap_or("").into()))
            .collect(),
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
        size: bytes.len(),
        peer,
        at,
        answered_at: at,
    };
    let denied = check_key(&received, script.lock().key.as_deref());
    let say = match received.path.trim_start_matches("/v1") {
        "/chat/completions" | "/messages" | "/responses" => answer(&script, received, bytes, denied),
        "/key" => denied.unwrap_or_else(|| Say::status(200, json!({"data": {}}))),
        "/models" => denied.filter(|_| !script.lock().public_models).unwrap_or_else(|| {
            let models = script.lock().models.clone();
            let models = models.unwrap_or_else(|| json!([{"id": "scripted"}, {"id": "scripted-pro"}]));
            Say::status(200, json!({"object": "list", "data": models}))
        }),
        _ => refusal(404, "no such path"),
    };
    send(say).await
}

/// Like some real servers, the refusal repeats the wrong key.
fn check_key(received: &Received, wanted: Option<&str>) -> Option<Say> {
    let bearer = received.headers.get("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let given = bearer.or(received.headers.get("x-api-key").map(String::as_str)).unwrap_or("none");
    (given != wanted?).then(|| refusal(401, &format!("Incorrect API key provided: {given}")))
}

fn answer(script: &Mutex<Script>, mut received: Received, bytes: Bytes, denied: Option<Say>) -> Say {
    let refused = denied.or_else(|| received.check().err().map(|why| refusal(400, &why)));
    let mut state = script.lock();
    let is_for_title = received.asks_for_title();
    let (previous, refused) = if is_for_title {
        (Bytes::new(), refused.or(state.title.clone()).or(Some(refusal(400, "no title is scripted"))))
    } else {
        state.serial += 1;
        (std::mem::replace(&mut state.last_body, bytes.clone()), refused)
    };
    let (serial, responder) = (state.serial, state.responder.clone());
    let queued = refused.or_else(|| state.queue.pop_front());
    // The responder may call back into the model.
    drop(state);

    let mut say = queued
        .or_else(|| responder.map(|respond| respond(&received)))
        .unwrap_or_else(|| refusal(400, "the scripted model has no reply left in its queue"));
    if say.raw.is_none() {
        let shared = previous.chunks(64).zip(bytes.chunks(64)).take_while(|(old, new)| old == new);
        let cached_bytes = shared.map(|(_, new)| new.len()).sum();
        let answer = Answer { say: &say, serial, request_bytes: bytes.len(), cached_bytes };
        let events = match received.path.rsplit('/').next() {
            Some("messages") => answer.anthropic(),
            Some("responses") => answer.responses(),
            _ => answer.openai(),
        };
        let events = if say.pace.is_some() { events } else { vec![events.concat()] };
        say.raw = Some(events.into_iter().map(Bytes::from).collect());
    }
    received.answered_at = Instant::now();
    let mut state = script.lock();
    if is_for_title { &mut state.title_requests } else { &mut state.received }.push(received);
    say
}

fn refusal(status: u16, message: &str) -> Say {
    let kind = if status == 401 { "authentication_error" } else { "invalid_request_error" };
    Say::status(status, json!({"type": "error", "error": {"type": kind, "message": message}}))
}

async fn send(say: Say) -> Response<Body> {
    if let Some(gate) = &say.gate {
        gate.opened().await;
    }
    let mut chunks = say.raw.unwrap_or_default();
    let body = if chunks.len() == 1 && say.pace.is_none() && say.ending != Ending::Stall {
        Body::from(chunks.remove(0))
    } else {
        let chunks = stream::iter(chunks).then(move |chunk| async move {
            match say.pace {
                Some(pause) => tokio::time::sleep(pause).await,
                // Lets the chunk before this one go out by itself.
                None => tokio::task::yield_now().await,
            }
            Ok::<_, Infallible>(chunk)
        });
        match say.ending {
            Ending::Stall => Body::from_stream(chunks.chain(stream::pending())),
            Ending::Whole | Ending::Cut => Body::from_stream(chunks),
        }
    };
    let kind = if say.status.is_some() { "application/json" } else { "text/event-stream" };
    let builder = Response::builder().status(say.status.unwrap_or(200)).header("content-type", kind);
    let mut response = builder.body(body).unwrap();
    for (name, value) in say.headers {
        response.headers_mut().insert(name.parse::<HeaderName>().unwrap(), value.parse().unwrap());
    }
    response
}

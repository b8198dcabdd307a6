//! The JSON API, and the window's page for a browser. `docs/serve.md` describes both.

mod access;
mod api;
mod events;
mod links;
mod openapi;
mod page;
mod route;
mod sharing;

use std::{
    net::Ipv4Addr,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use api::ListedSession;
use axum::{
    Router,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use bytes::Bytes;
use coppice_host::{Caller, Host};
use coppice_protocol::{Error, ErrorCode, Launch, Result};
pub use links::new_link;
pub use page::has_page;
use serde::{Serialize, de::DeserializeOwned};
use tokio::net::TcpListener;

/// A browser keeps drafts and layout by port, so the same one is tried each time.
const USUAL_PORT: u16 = 7411;
/// Of the page's requests, which may carry an image.
const MAX_CALL_BYTES: usize = 64 << 20;
const MAX_SIGN_IN_BYTES: usize = 1 << 10;

pub struct Settings {
    /// `Some(0)` is any free port.
    pub port: Option<u16>,
    /// Coppice's data folder.
    pub data: PathBuf,
    /// Where a browser starts once it has signed in.
    pub folder: Option<String>,
    /// The token may apply restores and act on branches.
    pub trust_token: bool,
}

struct Shared {
    host: Host,
    keys: access::Keys,
    links: links::Links,
    reads: sharing::Reads,
    settings: Settings,
}

pub struct Server {
    listener: TcpListener,
    shared: Arc<Shared>,
    pub port: u16,
}

impl Server {
    pub async fn bind(host: Host, settings: Settings) -> Result<Self> {
        let wanted = settings.port.unwrap_or(USUAL_PORT);
        let mut listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).await;
        if listener.is_err() && settings.port.is_none() {
            listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        }
        let listener = listener.map_err(|cause| {
            Error::new(ErrorCode::Io, format!("Cannot listen on port {wanted}: {cause}"))
                .with_hint("Choose another with --port; 0 takes any free one.")
        })?;
        let port = listener.local_addr().map_err(Error::internal)?.port();
        let links = links::Links::open(&settings.data, port).await?;
        let shared = Shared { host, keys: access::Keys::new(), links, reads: Default::default(), settings };
        Ok(Self { listener, shared: Arc::new(shared), port })
    }

    pub fn url(&self) -> String {
        url(self.port)
    }

    /// For programs. It never counts as the person.
    pub fn token(&self) -> &str {
        &self.shared.keys.token
    }

    pub fn data_folder(&self) -> &Path {
        &self.shared.settings.data
    }

    pub async fn run(self) -> Result<()> {
        let router = Router::new()
            .route("/api/openapi.json", get(async || answer(Ok(openapi::describe(&api::routes())))))
            .route("/api/events", get(events::stream))
            .route("/api/sign-in", post(sign_in))
            .route("/api/call", post(call));
        let router = api::routes()
            .into_iter()
            .fold(router, |router, route| route.add_to(router))
            .fallback(page::file)
            .layer(middleware::from_fn(access::check_origin))
            .with_state(self.shared);
        let listener = self.listener.tap_io(|stream| _ = stream.set_nodelay(true));
        axum::serve(listener, router).await.map_err(Error::internal)
    }
}

fn url(port: u16) -> String {
    format!("http://{}:{port}", Ipv4Addr::LOCALHOST)
}

#[derive(Serialize)]
struct SignedIn {
    key: String,
    launch: Launch,
}

/// Trades a link's code for the person's key.
async fn sign_in(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let signed_in = async {
        let code: String = parse(&body(request, MAX_SIGN_IN_BYTES).await?)?;
        shared.links.redeem(&code)?;
        let launch = Launch { folder: shared.settings.folder.clone() };
        Ok(SignedIn { key: shared.keys.person.clone(), launch })
    };
    answer(signed_in.await)
}

/// The whole dispatcher, for the person's page alone.
async fn call(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let called = async {
        shared.keys.caller(request.headers())?.must_be_person()?;
        let request = parse(&body(request, MAX_CALL_BYTES).await?)?;
        let host = shared.host.clone();
        // The core's own failures are answers too, as in the window.
        to_the_end(async move { Ok(host.dispatch(Caller::Person, request).await) }).await
    };
    answer(called.await)
}

/// A client that goes away must not leave its request half done.
async fn to_the_end<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    tokio::spawn(work).await.map_err(Error::internal)?
}

async fn body(request: Request, limit: usize) -> Result<Bytes> {
    let too_large = || {
        let limit =
            if limit < 1 << 20 { format!("{} KiB", limit >> 10) } else { format!("{} MiB", limit >> 20) };
        Error::new(ErrorCode::TooLarge, format!("The request is larger than {limit}."))
    };
    let length = request.headers().get(header::CONTENT_LENGTH);
    if length.and_then(|length| length.to_str().ok()?.parse::<u64>().ok()) > Some(limit as u64) {
        return Err(too_large());
    }
    axum::body::to_bytes(request.into_body(), limit).await.map_err(|_| too_large())
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(unreadable)
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The request is not valid: {cause}.")).with_hint("/api/openapi.json describes it.")
}

fn encode(value: &impl Serialize) -> Result<Bytes> {
    serde_json::to_vec(value).map(Bytes::from).map_err(Error::internal)
}

fn answer(outcome: Result<impl Serialize>) -> Response {
    respond(outcome.and_then(|value| encode(&value)))
}

fn respond(json: Result<Bytes>) -> Response {
    let (status, json) = match json {
        Ok(json) => (StatusCode::OK, json),
        Err(error) => (status_of(error.code), encode(&error).unwrap_or_default()),
    };
    (status, [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")], json)
        .into_response()
}

fn status_of(code: ErrorCode) -> StatusCode {
    match code {
        ErrorCode::Invalid => StatusCode::BAD_REQUEST,
        ErrorCode::Auth => StatusCode::UNAUTHORIZED,
        ErrorCode::Forbidden => StatusCode::FORBIDDEN,
        ErrorCode::NotFound | ErrorCode::CheckpointsGone => StatusCode::NOT_FOUND,
        ErrorCode::Taken
        | ErrorCode::Busy
        | ErrorCode::StalePreview
        | ErrorCode::NoModel
        | ErrorCode::Config => StatusCode::CONFLICT,
        ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

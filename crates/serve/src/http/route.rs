//! One entry of the API: its handler's types give both its parsing and its description.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Path, Query, Request, State},
    http::Uri,
    routing::{MethodFilter, on},
};
use bytes::Bytes;
use coppice_protocol::{Call, Caller, Result, SessionId, WorkspaceId};
use futures_util::future::BoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, de::DeserializeOwned};

use super::{Shared, body, encode, parse, respond, to_the_end, unreadable};

/// Twice the longest message.
const MAX_BODY_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    /// Its input is the query.
    Get,
    /// Its input is the body.
    Post,
}

/// What a handler gets beside its input.
pub struct Asker {
    pub(super) shared: Arc<Shared>,
    caller: Caller,
    /// The path's parameter.
    pub id: String,
}

impl Asker {
    /// As a program, whoever holds the key.
    pub async fn call<C: Call>(&self, call: C) -> Result<C::Answer> {
        self.shared.host.call(Caller::Program, call).await
    }

    /// For what is the person's to decide, and which they can leave to the token when they start the server.
    pub async fn decide<C: Call>(&self, call: C) -> Result<C::Answer> {
        if !self.shared.settings.trust_token {
            self.caller.must_be_person().map_err(|error| {
                error.with_hint(
                    "Do it in the page or on the command line, or start the server with --trust-token.",
                )
            })?;
        }
        self.shared.host.call(Caller::Person, call).await
    }

    pub async fn session(&self) -> Result<SessionId> {
        self.shared.host.find_session(&self.id).await
    }

    pub fn workspace(&self) -> WorkspaceId {
        self.id.as_str().into()
    }
}

type Handle = dyn Fn(Asker, &Uri, &[u8]) -> Result<BoxFuture<'static, Result<Bytes>>> + Send + Sync;

pub struct Route {
    pub verb: Verb,
    pub path: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
    pub input: fn(&mut SchemaGenerator) -> Schema,
    pub output: fn(&mut SchemaGenerator) -> Schema,
    handle: Arc<Handle>,
}

impl Route {
    pub fn new<H, I, O, F>(verb: Verb, path: &'static str, handler: H, summary: &'static str) -> Self
    where
        H: Fn(Asker, I) -> F + Send + Sync + 'static,
        I: DeserializeOwned + JsonSchema,
        O: Serialize + JsonSchema,
        F: Future<Output = Result<O>> + Send + 'static,
    {
        let handle = move |asker, uri: &Uri, body: &[u8]| {
            let input = match verb {
                Verb::Get => Query::try_from_uri(uri).map_err(unreadable)?.0,
                Verb::Post => parse(body)?,
            };
            let work = handler(asker, input);
            Ok(Box::pin(async move { encode(&work.await?) }) as BoxFuture<'static, _>)
        };
        Self {
            verb,
            path,
            name: std::any::type_name::<H>().rsplit("::").next().unwrap_or_default(),
            summary,
            input: I::json_schema,
            output: SchemaGenerator::subschema_for::<O>,
            handle: Arc::new(handle),
        }
    }

    pub(super) fn add_to(self, router: Router<Arc<Shared>>) -> Router<Arc<Shared>> {
        let Self { verb, path, handle, .. } = self;
        let handler = move |State(shared): State<Arc<Shared>>, id: Option<Path<String>>, request: Request| {
            let (handle, id) = (handle.clone(), id.map(|id| id.0).unwrap_or_default());
            async move { respond(serve(shared, verb, &*handle, id, request).await) }
        };
        router
            .route(path, on(if verb == Verb::Get { MethodFilter::GET } else { MethodFilter::POST }, handler))
    }
}

async fn serve(
    shared: Arc<Shared>,
    verb: Verb,
    handle: &Handle,
    id: String,
    request: Request,
) -> Result<Bytes> {
    let (caller, uri) = (shared.keys.caller(request.headers())?, request.uri().clone());
    let work =
        handle(Asker { shared: shared.clone(), caller, id }, &uri, &body(request, MAX_BODY_BYTES).await?)?;
    match verb {
        Verb::Get => shared.reads.share(uri.to_string(), to_the_end(work)).await,
        Verb::Post => to_the_end(work).await,
    }
}

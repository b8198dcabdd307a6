//! The updates, as server-sent events.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{Query, State},
    http::{HeaderMap, Uri, header},
    response::{IntoResponse, Response},
};
use coppice_host::Subscription;
use coppice_protocol::{BranchNews, Caller, News, Numbered, Result, Update};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Shared, respond, unreadable};

/// Keeps a tunnel open, and finds a reader that has gone.
const HEARTBEAT: Duration = Duration::from_secs(15);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    /// The last `seq` that was seen; `Last-Event-ID` does the same. By default the stream starts now.
    after: Option<u64>,
}

pub async fn stream(State(shared): State<Arc<Shared>>, uri: Uri, headers: HeaderMap) -> Response {
    open(&shared, &uri, &headers).await.unwrap_or_else(|error| respond(Err(error)))
}

async fn open(shared: &Shared, uri: &Uri, headers: &HeaderMap) -> Result<Response> {
    let caller = shared.keys.caller(headers)?;
    let Query(Start { after }) = Query::try_from_uri(uri).map_err(unreadable)?;
    let resumed = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    let updates = shared.host.subscribe(resumed.or(after));
    // So that a reader which has seen nothing yet can resume too.
    let start = format!("id: {}\n\n", updates.seen());
    let rest = stream::unfold(updates, move |mut updates| async move {
        Some((next(&mut updates, caller).await, updates))
    });
    let body = Body::from_stream(stream::iter([start]).chain(rest).map(Ok::<_, Infallible>));
    Ok(([(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-store")], body)
        .into_response())
}

async fn next(updates: &mut Subscription, caller: Caller) -> String {
    let batch = tokio::time::timeout(HEARTBEAT, updates.next()).await.unwrap_or_default();
    let shown = batch.iter().filter(|numbered| caller == Caller::Person || is_public(&numbered.update));
    let event = |numbered: &Numbered| {
        format!("id: {}\ndata: {}\n\n", numbered.seq, serde_json::to_string(numbered).unwrap_or_default())
    };
    Some(shown.map(event).collect::<String>())
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| ":\n\n".into())
}

/// A program hears only of what it could ask for. The rest has the settings and the person's terminal.
fn is_public(update: &Update) -> bool {
    match update {
        Update::Settings(_) => false,
        Update::Plugin { plugin, .. } => plugin == BranchNews::PLUGIN,
        _ => true,
    }
}

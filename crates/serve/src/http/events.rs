//! The updates, as server-sent events.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::{Query, State},
    http::{HeaderMap, Uri, header},
    response::{IntoResponse, Response},
};
use coppice_host::{PublicUpdates, Subscription};
use coppice_protocol::{Caller, Numbered, Result};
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
    let public = (caller == Caller::Program).then(PublicUpdates::default);
    let rest = stream::unfold((updates, public), |(mut updates, mut public)| async move {
        Some((next(&mut updates, &mut public).await, (updates, public)))
    });
    let body = Body::from_stream(stream::iter([start]).chain(rest).map(Ok::<_, Infallible>));
    Ok(([(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-store")], body)
        .into_response())
}

async fn next(updates: &mut Subscription, public: &mut Option<PublicUpdates>) -> String {
    let batch = tokio::time::timeout(HEARTBEAT, updates.next()).await.unwrap_or_default();
    let event = |numbered: &Numbered| {
        format!("id: {}\ndata: {}\n\n", numbered.seq, serde_json::to_string(numbered).unwrap_or_default())
    };
    let shown = batch.iter().filter_map(|numbered| match public {
        Some(public) => Some(event(&Numbered { seq: numbered.seq, update: public.pass(&numbered.update)? })),
        None => Some(event(numbered)),
    });
    Some(shown.collect::<String>()).filter(|text| !text.is_empty()).unwrap_or_else(|| ":\n\n".into())
}

//! Events as records, and everything about one of them.

use coppice_agent::SecretFiles;
use coppice_protocol::{
    Block, Caller, Event, EventBody, EventId, RecordKind, Reply, Result, ToolSpec, ToolStatus, TraceDetail,
    TraceRecord, row_key,
};
use coppice_store::{Store, excerpt};
use serde_json::{Map, Value};

const SUMMARY_CHARS: usize = 160;
const SEARCH_PAGE: u32 = 500;

fn thought(reply: &Reply) -> String {
    let thoughts = reply.blocks.iter().filter_map(|block| match block {
        Block::Thought { text, .. } => Some(text.as_str()),
        _ => None,
    });
    thoughts.collect::<Vec<_>>().join("\n\n")
}

pub fn record(event: Event) -> Option<TraceRecord> {
    let base = |kind, name: &str, summary: &str, duration_ms: u64| TraceRecord {
        seq: event.seq,
        event: event.id.clone(),
        row: row_key(&event.id, 0),
        kind,
        opens_turn: false,
        name: name.into(),
        summary: excerpt(summary, SUMMARY_CHARS),
        result: String::new(),
        failed: false,
        writes: false,
        start: event.time - duration_ms as i64,
        duration_ms,
    };
    Some(match &event.body {
        EventBody::Header { system, .. } => base(RecordKind::System, "", system, 0),
        EventBody::User(message) => {
            TraceRecord { opens_turn: !message.steered, ..base(RecordKind::User, "", &message.text, 0) }
        }
        EventBody::Reshape(reshape) => base(RecordKind::Context, "Compaction", &reshape.to_string(), 0),
        EventBody::Context(context) => base(RecordKind::Context, &context.label, &context.text, 0),
        EventBody::Assistant(reply) => {
            let said =
                Some(reply.text()).filter(|text| !text.trim().is_empty()).unwrap_or_else(|| thought(reply));
            base(RecordKind::Assistant, &reply.model.model, &said, reply.duration_ms)
        }
        EventBody::Retry { error, .. } => {
            TraceRecord { failed: true, ..base(RecordKind::Retry, "", &error.message, 0) }
        }
        EventBody::ToolResult(result) => TraceRecord {
            row: result.row.clone(),
            result: excerpt(&result.text, SUMMARY_CHARS),
            failed: result.card.status != ToolStatus::Done
                || result.card.exit_code.is_some_and(|code| code != 0),
            writes: result.card.changes.is_some()
                || ["write", "edit", "bash"].contains(&result.card.tool.as_str()),
            ..base(
                RecordKind::Tool,
                &result.card.tool,
                result.card.input.as_ref().unwrap_or(&result.card.subject),
                result.card.duration_ms,
            )
        },
        _ => return None,
    })
}

pub async fn detail(store: &Store, caller: Caller, id: &EventId) -> Result<TraceDetail> {
    let said = |text| TraceDetail { text, ..TraceDetail::default() };
    let mut body = store.event(id).await?.body;
    if caller == Caller::Program {
        SecretFiles::default().leave_out(&mut body);
    }
    Ok(match body {
        EventBody::Header { system, tools } => TraceDetail { tools, ..said(system) },
        EventBody::User(message) => said(message.text),
        ref body @ EventBody::Reshape(ref reshape) => {
            said(body.compaction().map_or_else(|| reshape.to_string(), |summary| summary.full_text()))
        }
        EventBody::Context(context) => said(context.text),
        EventBody::Retry { error, .. } => said(error.to_string()),
        EventBody::Assistant(reply) => TraceDetail {
            thought: Some(thought(&reply)).filter(|text| !text.is_empty()),
            usage: Some(reply.usage),
            first_token_ms: Some(reply.first_token_ms),
            ..said(reply.text())
        },
        EventBody::ToolResult(result) => {
            let (mut arguments, mut tools) = call_behind(store, id, &result.call_id).await?;
            if caller == Caller::Program {
                arguments = SecretFiles::harmless_arguments(&arguments).unwrap_or(arguments);
            }
            tools.retain(|tool| tool.name == result.card.tool);
            TraceDetail { arguments: by_name(arguments), tools, ..said(coppice_render::plain(&result.text)) }
        }
        _ => TraceDetail::default(),
    })
}

/// The call's arguments, and the tools that were on offer.
async fn call_behind(store: &Store, result: &EventId, call_id: &str) -> Result<(String, Vec<ToolSpec>)> {
    let (mut upto, mut arguments) = (Some(result.clone()), None);
    while let Some(last) = upto.take() {
        for event in store.path(&last, None, SEARCH_PAGE).await?.into_iter().rev() {
            upto = event.parent;
            match event.body {
                EventBody::Header { tools, .. } => return Ok((arguments.unwrap_or_default(), tools)),
                EventBody::Assistant(reply) if arguments.is_none() => {
                    arguments = reply
                        .calls()
                        .find(|(_, call)| call.id == call_id)
                        .map(|(_, call)| call.arguments.clone());
                }
                _ => {}
            }
        }
    }
    Ok((arguments.unwrap_or_default(), Vec::new()))
}

fn by_name(arguments: String) -> Vec<(String, String)> {
    let shown = |value: Value| value.as_str().map_or_else(|| format!("{value:#}"), String::from);
    match serde_json::from_str::<Map<String, Value>>(&arguments) {
        Ok(named) => named.into_iter().map(|(name, value)| (name, shown(value))).collect(),
        Err(_) => vec![(String::new(), arguments)],
    }
}

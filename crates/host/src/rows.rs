//! Events as the rows of a chat. One event is all that its rows need.

use coppice_protocol::{
    Block, Event, EventBody, Finish, Reshape, Row, RowBody, SurfaceChange, ToolCard, row_key,
};

/// Of what a tool other than a command returned. `coppice show` has it all.
const MAX_OUTPUT_BYTES: usize = 16 * 1024;

pub(crate) fn of_event(event: &Event, graphical: bool) -> Vec<Row> {
    let row = |key: String, body| Row { key, event: event.id.clone(), time: event.time, body };
    let body = match &event.body {
        EventBody::Root | EventBody::Header { .. } | EventBody::State { .. } | EventBody::Unknown => {
            return Vec::new();
        }
        EventBody::Assistant(reply) => {
            let shown = reply.blocks.iter().enumerate().filter_map(|(index, block)| {
                let incomplete = reply.finish != Finish::Complete && index == reply.blocks.len() - 1;
                Some(row(row_key(&event.id, index), of_block(block, incomplete, graphical)?))
            });
            return shown.collect();
        }
        EventBody::ToolResult(result) => {
            return vec![row(result.row.clone(), of_call(result.card.clone(), &result.text))];
        }
        EventBody::User(message) => RowBody::User {
            text: message.text.clone(),
            parent: event.parent.clone().unwrap_or_else(|| event.id.clone()),
            steered: message.steered,
            source: message.source.clone(),
            images: message.images.clone(),
        },
        EventBody::Context(context) => {
            RowBody::Context { label: context.label.clone(), text: context.text.clone() }
        }
        EventBody::Retry { attempt, of, error, wait_ms, partial } => {
            let texts = partial.iter().filter_map(|block| {
                if let Block::Text { text } = block { Some(text.as_str()) } else { None }
            });
            let (attempt, of) = (*attempt, *of);
            RowBody::Retry { attempt, of, error: error.clone(), wait_ms: *wait_ms, partial: texts.collect() }
        }
        EventBody::Reshape(Reshape { change: SurfaceChange::Tombstones { .. }, .. }) => return Vec::new(),
        EventBody::Reshape(reshape) => {
            let summary = event.body.compaction().filter(|_| graphical);
            let html = summary.map(|summary| coppice_render::markdown(&summary.text)).unwrap_or_default();
            RowBody::Reshape { reshape: reshape.clone(), html }
        }
        EventBody::TurnEnd(end) => RowBody::TurnEnd(end.clone()),
    };
    vec![row(row_key(&event.id, 0), body)]
}

fn of_block(block: &Block, incomplete: bool, graphical: bool) -> Option<RowBody> {
    match block {
        Block::Text { text } if !text.trim().is_empty() => {
            let html = if graphical { coppice_render::markdown(text) } else { String::new() };
            Some(RowBody::Text { text: text.clone(), html, tail: String::new(), incomplete })
        }
        Block::Thought { text, .. } if !text.trim().is_empty() => {
            Some(RowBody::Thought { text: text.clone() })
        }
        _ => None,
    }
}

pub(crate) fn of_call(card: ToolCard, output: &str) -> RowBody {
    let end = if card.input.is_some() { output.len() } else { output.floor_char_boundary(MAX_OUTPUT_BYTES) };
    let ellipsis = if end < output.len() { "…" } else { "" };
    RowBody::Tool { card, output: coppice_render::plain(&output[..end]) + ellipsis }
}

//! The tool calls of one reply.

use std::sync::Arc;

use coppice_protocol::{
    Error, ErrorCode, Event, EventBody, EventId, Finish, Reply, Result, ToolCall, ToolCard, ToolResult,
    ToolStatus, row_key,
};
use coppice_store::excerpt;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use crate::{Access, AnyTool, Conversation, Output, call::Running, run::Log, turn::Turn};

const MAX_AT_ONCE: usize = 10;
const SUBJECT_CHARS: usize = 200;

pub(crate) fn not_started() -> Error {
    Error::new(ErrorCode::Cancelled, "the turn was stopped before this call ran.")
}

#[derive(Default)]
pub(crate) struct Effect {
    /// Some call got anywhere.
    pub fruitful: bool,
    pub ends_turn: bool,
}

pub(crate) fn blank_card(tool: &str) -> ToolCard {
    ToolCard {
        tool: excerpt(tool, SUBJECT_CHARS),
        subject: String::new(),
        input: None,
        status: ToolStatus::Pending,
        exit_code: None,
        changes: None,
        duration_ms: 0,
        images: Vec::new(),
        data: Value::Null,
    }
}

/// Neighbouring calls that change nothing run side by side, all others in order. Results are
/// logged in the order of the calls.
pub(crate) async fn run_all(turn: &mut Turn<'_>, event: &EventId, reply: &Reply) -> Result<Effect> {
    let calls: Vec<_> = reply.calls().collect();
    for (_, call) in &calls {
        await_tool(turn, &call.name).await;
    }
    let tools = turn.tools.clone();
    let concurrent = |call: &ToolCall| tools.iter().any(|tool| tool.name() == call.name && tool.concurrent());
    let (mut effect, mut was_denied) = (Effect::default(), false);
    for batch in calls.chunk_by(|a, b| concurrent(a.1) && concurrent(b.1)).collect::<Vec<_>>() {
        let permission = turn.log.agent.store.controls(&turn.run.session).await?.permission;
        let running = batch.iter().map(|&(block, call)| {
            let cut_short = reply.finish == Finish::Length && block == reply.blocks.len() - 1;
            Running { turn, event, block, call, permission, cut_short, card: blank_card(&call.name) }.finish()
        });
        let results: Vec<_> = stream::iter(running.collect::<Vec<_>>()).buffered(MAX_AT_ONCE).collect().await;
        for (result, ends_turn) in results {
            effect.ends_turn |= ends_turn;
            was_denied |= result.card.status == ToolStatus::Denied;
            effect.fruitful |= result.card.status == ToolStatus::Done;
            turn.log.append(EventBody::ToolResult(result)).await?;
        }
    }
    if was_denied && turn.log.session.permission == coppice_protocol::Permission::Auto {
        crate::gate::check_denials(turn).await?;
    }
    Ok(effect)
}

/// Gives the plugins a chance to supply a tool that the step did not know of.
async fn await_tool(turn: &mut Turn<'_>, name: &str) {
    for plugin in &turn.log.plugins {
        if turn.tools.iter().any(|tool| tool.name() == name) {
            return;
        }
        let awaited = turn.run.cancel.run_until_cancelled(plugin.awaited_tool(&turn.log.session, name));
        turn.tools.extend(awaited.await.flatten());
        turn.log.plugins.iter().for_each(|plugin| plugin.withhold(&turn.log.conversation, &mut turn.tools));
    }
}

/// The last reply and the number of its calls that have results, if some have none.
pub(crate) fn unanswered(conversation: &Conversation) -> Option<(Arc<Event>, usize)> {
    let events = conversation.last_turn().iter().rev();
    let answered = events.clone().take_while(|event| matches!(event.body, EventBody::ToolResult(_))).count();
    let event = events.into_iter().nth(answered)?;
    matches!(&event.body, EventBody::Assistant(reply) if reply.calls().count() > answered)
        .then(|| (event.clone(), answered))
}

/// Gives a result to each call of the last reply that has none, so that the next request is valid.
pub(crate) async fn close_unanswered(log: &mut Log) -> Result<()> {
    let Some((event, answered)) = unanswered(&log.conversation) else { return Ok(()) };
    let EventBody::Assistant(reply) = &event.body else { return Ok(()) };
    let places = log.agent.places(&log.session.summary).ok();
    let tools = log.tools().await;
    for (index, (block, call)) in reply.calls().skip(answered).enumerate().collect::<Vec<_>>() {
        let mut card = ToolCard { status: ToolStatus::Interrupted, ..blank_card(&call.name) };
        let prepared = places.as_ref().and_then(|places| {
            find(&tools, call).ok()?.prepare(parse_arguments(call, false).ok()?, places).ok()
        });
        if let Some((intent, _)) = prepared {
            describe(&mut card, &intent);
        }
        let text = match index {
            0 => {
                "Interrupted: Coppice ended during this call. It may have run in part; check before you repeat it.".into()
            }
            _ => Output::from(not_started()).text,
        };
        let row = row_key(&event.id, block);
        let result = ToolResult { call_id: call.id.clone(), text, card, row, seen: Vec::new() };
        log.append(EventBody::ToolResult(result)).await?;
    }
    Ok(())
}

pub(crate) fn find<'a>(tools: &'a [Arc<dyn AnyTool>], call: &ToolCall) -> Result<&'a Arc<dyn AnyTool>> {
    tools.iter().find(|tool| tool.name() == call.name).ok_or_else(|| {
        let known = tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
        Error::not_found(format!(
            "Unknown tool \"{}\". The tools are: {known}.",
            excerpt(&call.name, SUBJECT_CHARS)
        ))
    })
}

/// Broken JSON is never repaired: half a file would be written as if it were whole.
pub(crate) fn parse_arguments(call: &ToolCall, cut_short: bool) -> Result<Value> {
    if call.arguments.trim().is_empty() && !cut_short {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    serde_json::from_str(&call.arguments).map_err(|cause| {
        let advice = match cut_short {
            true => "Your reply hit the output limit and was cut off. Send less in one call.",
            false => "Send the call again, complete.",
        };
        Error::invalid(format!("The arguments are not valid JSON ({cause}), so the tool did not run."))
            .with_hint(advice)
    })
}

pub(crate) fn describe(card: &mut ToolCard, intent: &crate::Intent) {
    card.subject = excerpt(&intent.subject, SUBJECT_CHARS);
    if let Access::Command { text, .. } = &intent.access {
        card.input = Some(text.clone());
    }
}

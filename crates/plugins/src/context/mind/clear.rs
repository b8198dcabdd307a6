//! `clear_mind`, and the tombstones that its calls leave.
//!
//! A call only checks the span and stores its plan with its result. The next step logs the plan
//! as one event, so a process that dies in between leaves a clear that the next turn carries out.

use std::{ops::Range, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{Agent, Call, Conversation, Fold, Intent, Output, Places, Summary, Surface, Tool};
use coppice_protocol::{
    CompactSpan, Error, ErrorCode, Event, EventBody, EventId, Reshape, Result, SessionId, SummaryAuthor,
    SurfaceChange, SurfaceSpan, ToolStatus,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Settings, first_word, map::MindMap};

#[derive(Clone, Serialize, Deserialize)]
struct Plan {
    span: SurfaceSpan,
    notes: String,
}

#[derive(Default)]
struct Calls {
    planned: Option<Plan>,
    /// Results that have not collapsed, each with its tombstone. The first `read` precede the last reply.
    standing: Vec<(EventId, String)>,
    read: usize,
    /// The last reply's clear was refused, so the model needs its map and notes for another try.
    retrying: bool,
}

impl Fold for Calls {
    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::Assistant(_) => {
                (self.planned, self.read, self.retrying) = (None, self.standing.len(), false)
            }
            EventBody::ToolResult(result)
                if [MindMap::NAME, ClearMind::NAME].contains(&result.card.tool.as_str()) =>
            {
                let line = if result.card.status != ToolStatus::Done {
                    self.retrying = true;
                    format!("Your {} call was refused.", result.card.tool)
                } else if let Ok(plan) = Plan::deserialize(&result.card.data) {
                    format!(
                        "With clear_mind you replaced {} messages by your notes.",
                        self.planned.insert(plan).span.blocks
                    )
                } else {
                    "You looked at mind_map.".into()
                };
                self.standing.push((event.id.clone(), line));
            }
            EventBody::Reshape(Reshape { change: SurfaceChange::Tombstones { results }, .. }) => {
                self.standing.drain(..results.len().min(self.standing.len()));
                self.read = 0;
            }
            body if body.compaction().is_some() => self.planned = None,
            _ => {}
        }
    }
}

pub fn pending(conversation: &Conversation) -> Option<Reshape> {
    let plan = conversation.fold(|calls: &Calls| calls.planned.clone())?;
    conversation.surface().replace(&plan.span, Summary::notes(&plan.notes, SummaryAuthor::Agent)).ok()
}

/// A call collapses once the model has read its result.
pub fn tombstones(conversation: &Conversation, settings: &Settings) -> Option<Reshape> {
    let results = conversation
        .fold(|calls: &Calls| (!calls.retrying).then(|| calls.standing[..calls.read].to_vec()))?;
    if results.is_empty() || !settings.self_collapse {
        return None;
    }
    conversation.surface().measure(SurfaceChange::Tombstones { results }).ok()
}

pub fn refuse_subagent(call: &Call<'_>) -> Result<()> {
    match call.session.summary.parent_agent().is_some() {
        true => Err(Error::new(
            ErrorCode::Forbidden,
            "A subagent cannot clear its context. It is compacted when it is full.",
        )),
        false => Ok(()),
    }
}

/// The positions from one named block to another. A bad end is answered with good ones near it.
fn range(surface: &Surface, start: &str, end: &str) -> Result<Range<usize>> {
    let blocks = &surface.blocks()[..surface.open_step()];
    let find = |name: &str, word: &str, default: usize, offset: usize| {
        let number = name.trim().parse::<usize>().ok();
        let named = blocks.iter().position(|block| Some(block.number) == number);
        let at = if name.trim().eq_ignore_ascii_case(word) { Some(default) } else { named };
        at.filter(|at| surface.is_boundary(at + offset)).ok_or_else(|| {
            let mut good: Vec<_> = (0..blocks.len()).filter(|at| surface.is_boundary(at + offset)).collect();
            good.sort_by_key(|&it| {
                at.map_or(blocks[it].number.abs_diff(number.unwrap_or(0)), |at| it.abs_diff(at))
            });
            let near: Vec<_> = good.iter().take(3).map(|&at| blocks[at].number.to_string()).collect();
            Error::invalid(format!("A span cannot {} at \"{name}\".", ["start", "end"][offset]))
                .with_hint(format!("Use \"{word}\", or one of these ids: {}.", near.join(", ")))
        })
    };
    Ok(find(start, "first", 0, 0)?..find(end, "latest", blocks.len().saturating_sub(1), 1)? + 1)
}

/// `/context clear FROM TO [NOTES]`.
pub async fn for_person(agent: &Arc<Agent>, session: &SessionId, arguments: &str) -> Result<String> {
    let (start, rest) = first_word(arguments);
    let (end, notes) = first_word(rest);
    let span = agent
        .read_conversation(session, |_, it| it.surface().span(range(it.surface(), start, end)?))
        .await??;
    let call = CompactSpan { session: session.clone(), span: Some(span), notes: notes.into() };
    Ok(crate::compaction::compact(agent, call, "").await?.to_string())
}

pub struct ClearMind;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// An id from mind_map, or "first".
    #[schemars(with = "String")]
    start: Value,
    /// An id, or "latest".
    #[schemars(with = "String")]
    end: Value,
    /// All that you will still know of the span.
    notes: String,
}

/// Models send an id as a number as often as in quotes.
fn name(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

#[async_trait]
impl Tool for ClearMind {
    type Arguments = Arguments;
    const NAME: &'static str = "clear_mind";
    const DESCRIPTION: &'static str = "Replaces a span of your context with your own notes, to free room.";

    fn offered(&self, conversation: &Conversation) -> bool {
        super::is_wanted(conversation)
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        Intent::about(format!("{} – {}", name(&arguments.start), name(&arguments.end)))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        refuse_subagent(call)?;
        let (settings, surface) = (super::settings(call.agent)?, call.conversation.surface());
        if call.conversation.fold(|calls: &Calls| calls.planned.is_some()) {
            return Err(Error::invalid("One reply can clear one span.")
                .with_hint("Clear this one in your next reply."));
        }
        let (notes, allowed) =
            (arguments.notes.trim().to_owned(), settings.min_notes_chars..=settings.max_notes_chars);
        let length = notes.chars().count();
        if !allowed.contains(&length) {
            let (least, most) = allowed.into_inner();
            return Err(Error::invalid(format!(
                "The notes have {length} characters, and need {least} to {most}."
            )));
        }
        let span = surface.span(range(surface, &name(&arguments.start), &name(&arguments.end))?)?;
        let (tokens, least) = (surface.scaled(span.tokens), settings.min_clear_tokens);
        if tokens < least {
            return Err(Error::invalid(format!(
                "The span has {tokens} tokens. Fewer than {least} are not worth clearing."
            )));
        }
        let reshape = surface.replace(&span, Summary::notes(&notes, SummaryAuthor::Agent))?;
        let events = call.conversation.events();
        let answered =
            events.iter().rev().take_while(|event| matches!(event.body, EventBody::ToolResult(_))).count();
        let unanswered = surface.blocks()[surface.open_step()].calls().count() - answered;
        let report = json!({
            "kind": "cleared",
            "clearedNodes": span.blocks,
            "clearedTokens": tokens,
            "checkpointSeq": events.len() + unanswered,
            "surfaceTokensBefore": reshape.before,
            "surfaceTokensAfter": reshape.after,
            "selfCollapse": settings.self_collapse,
        });
        Ok(Output { data: json!(Plan { span, notes }), ..Output::done(report.to_string()) })
    }
}

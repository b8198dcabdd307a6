//! The surface as a list: for the inspector, for `/context` and for `mind_map`.

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Shown, Surface, Tool, estimate_tokens};
use coppice_protocol::{
    AgentPreset, ContextBlock, ContextBlockKind as Kind, Error, EventBody, EventId, Result,
};
use coppice_store::excerpt;
use schemars::JsonSchema;
use serde::Deserialize;

const PREVIEW_CHARS: usize = 70;
/// Older blocks get one line for each turn.
const DETAILED: usize = 140;
const GUIDANCE: &str = "Clear what you are done with, and keep the last one or two turns. Take older summaries into \
    the span and carry over what they say. Your notes should hold: what the user wants and has ruled out; facts and \
    decisions; dead ends; open items; the next step.";

/// A block's kind, label and a line from it.
pub fn describe(block: &Shown) -> (Kind, String, String) {
    let block = block.without_secret_files();
    let (kind, label, text) = match &block.event.body {
        EventBody::User(message) => (Kind::User, String::new(), message.text.clone()),
        EventBody::Context(context) => (Kind::Context, context.label.clone(), context.text.clone()),
        EventBody::ToolResult(result) => {
            let text = format!("{} {}", result.card.subject, excerpt(&result.text, PREVIEW_CHARS));
            (Kind::Result, result.card.tool.clone(), text)
        }
        EventBody::Assistant(reply) => {
            let calls: Vec<_> = block.calls().map(|call| call.name.as_str()).collect();
            let arguments = block.calls().next().map(|call| call.arguments.clone());
            let text = Some(reply.text()).filter(|text| !text.trim().is_empty()).or(arguments);
            (Kind::Assistant, calls.join(", "), text.unwrap_or_default())
        }
        body => {
            let lines = body.compaction().into_iter().flat_map(|summary| summary.text.lines());
            (
                Kind::Summary,
                String::new(),
                lines.filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n"),
            )
        }
    };
    (kind, label, excerpt(&text, PREVIEW_CHARS))
}

pub fn blocks(surface: &Surface) -> Vec<ContextBlock> {
    let listed = |block: &Shown, (kind, label, preview), size, may_start, may_end| ContextBlock {
        event: block.event.id.clone(),
        number: block.number,
        kind,
        label,
        preview,
        tokens: surface.scaled(size),
        size,
        may_start,
        may_end,
    };
    let mut blocks = Vec::new();
    if let Some(header) = surface.header()
        && let EventBody::Header { system, tools } = &header.event.body
    {
        let names = tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ");
        let size = estimate_tokens(system);
        blocks.push(listed(
            header,
            (Kind::System, String::new(), excerpt(system, PREVIEW_CHARS)),
            size,
            false,
            false,
        ));
        blocks.push(listed(
            header,
            (Kind::Tools, String::new(), excerpt(&names, PREVIEW_CHARS)),
            header.size - size,
            false,
            false,
        ));
    }
    blocks.extend(surface.blocks().iter().enumerate().map(|(at, block)| {
        let may_start = at < surface.open_step() && surface.is_boundary(at);
        listed(block, describe(block), block.size, may_start, surface.is_boundary(at + 1))
    }));
    blocks
}

pub fn text(surface: &Surface, event: &EventId, kind: Kind) -> Result<String> {
    match (kind, surface.header().map(|header| &header.event.body)) {
        (Kind::System, Some(EventBody::Header { system, .. })) => Ok(system.clone()),
        (Kind::Tools, Some(EventBody::Header { tools, .. })) => {
            let tools = tools.iter().map(|it| format!("{}\n{}\n{}", it.name, it.description, it.parameters));
            Ok(tools.collect::<Vec<_>>().join("\n\n"))
        }
        _ => match surface.position(event) {
            Some(at) => Ok(surface.blocks()[at].text().into()),
            None => Err(Error::not_found("The model no longer sees this message.")),
        },
    }
}

/// As the model sees it, or if it does not, as it is stored.
pub fn text_at(conversation: &Conversation, number: usize) -> Result<String> {
    let event = super::numbered(conversation, number)?;
    Ok(text(conversation.surface(), &event.id, Kind::User)
        .unwrap_or_else(|_| Shown::new(number, event.clone()).text().into()))
}

fn line(block: &ContextBlock) -> String {
    let mark = |holds, mark| if holds { mark } else { ' ' };
    let marks =
        [mark(block.may_start, '▸'), mark(block.may_end, '◂'), mark(block.kind == Kind::Summary, '◆')];
    let what = format!("{} {}", block.kind.name(), block.label);
    format!(
        "{:>5} {} {:>6}  {}: {}",
        block.number,
        String::from_iter(marks),
        block.tokens,
        what.trim_end(),
        block.preview
    )
}

fn heading(blocks: &[ContextBlock]) -> String {
    let tokens: u64 = blocks.iter().map(|block| block.tokens).sum();
    format!(
        "About {tokens} tokens. Each line has an id, marks, tokens and a preview. ▸ may start a span, ◂ may end one, ◆ is a summary."
    )
}

pub fn table(blocks: &[ContextBlock]) -> String {
    if blocks.is_empty() {
        return "The model has been sent nothing yet.".into();
    }
    std::iter::once(heading(blocks)).chain(blocks.iter().map(line)).collect::<Vec<_>>().join("\n")
}

fn by_turn(blocks: &[ContextBlock]) -> String {
    let mut lines = vec![heading(blocks)];
    let first = blocks.iter().take_while(|block| matches!(block.kind, Kind::System | Kind::Tools)).count();
    let recent = blocks.len().saturating_sub(DETAILED).max(first);
    let recent =
        (first..=recent).rfind(|&at| blocks.get(at).is_some_and(|block| block.may_start)).unwrap_or(first);
    for turn in blocks[first..recent].chunk_by(|_, next| !matches!(next.kind, Kind::User | Kind::Summary)) {
        let (start, end) = (&turn[0], &turn[turn.len() - 1]);
        let tokens: u64 = turn.iter().map(|block| block.tokens).sum();
        let mark = if start.kind == Kind::Summary { " ◆" } else { "" };
        lines.push(format!(
            "▸{} to {}◂{mark} {tokens}  {} messages: {}",
            start.number,
            end.number,
            turn.len(),
            start.preview
        ));
    }
    for block in &blocks[recent..] {
        lines.extend((block.kind == Kind::User).then(String::new));
        lines.push(line(block));
    }
    lines.join("\n")
}

pub struct MindMap;

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

#[async_trait]
impl Tool for MindMap {
    type Arguments = Nothing;
    const NAME: &'static str = "mind_map";
    const DESCRIPTION: &'static str =
        "Lists the messages in your context with ids and token costs, to choose a span for clear_mind.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        super::is_wanted(conversation)
    }

    fn intent(&self, _: &Nothing, _: &Places) -> Result<Intent> {
        Intent::about("")
    }

    async fn run(&self, _: Nothing, call: &Call<'_>) -> Result<Output> {
        super::clear::refuse_subagent(call)?;
        let settings = super::settings(call.agent)?;
        let preset = call.conversation.state::<AgentPreset>().id;
        let guidance = settings.preset_guidance.get(&preset).or(settings.guidance.as_ref());
        let map = by_turn(&blocks(call.conversation.surface()));
        Ok(Output::done(format!("{map}\n\n{}", guidance.map_or(GUIDANCE, String::as_str))))
    }
}

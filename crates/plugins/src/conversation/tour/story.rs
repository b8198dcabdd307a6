//! Choosing the scripted model's next reply from `story.toml`.

use std::{collections::HashMap, sync::LazyLock};

use coppice_agent::StepContext;
use coppice_db::new_id;
use coppice_protocol::{Block, EventBody, OriginKind, TOUR_RACERS, ToolCall};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Story {
    scenes: HashMap<String, Vec<String>>,
    replies: HashMap<String, Line>,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Line {
    thought: Option<String>,
    text: Option<String>,
    tool: Option<String>,
    #[serde(default)]
    arguments: Value,
}

#[derive(Deserialize)]
struct Finding {
    title: String,
    text: String,
}

static ENGLISH: LazyLock<Story> = LazyLock::new(|| Story::in_language("en"));
static CHINESE: LazyLock<Story> = LazyLock::new(|| Story::in_language("zh"));

/// Replaces each part of `value` for which `replace` has an answer.
fn rewrite(value: &mut Value, replace: &impl Fn(&Value) -> Option<Value>) {
    match (replace(value), value) {
        (Some(new), value) => *value = new,
        (None, Value::Object(fields)) => fields.values_mut().for_each(|field| rewrite(field, replace)),
        (None, Value::Array(items)) => items.iter_mut().for_each(|item| rewrite(item, replace)),
        _ => {}
    }
}

impl Story {
    fn in_language(language: &str) -> Self {
        let mut story: Value = toml::from_str(include_str!("story.toml")).expect("the story is TOML");
        rewrite(&mut story, &|part| part.get(language).cloned());
        Self::deserialize(story).expect("the story has its parts")
    }
}

fn scene(step: &StepContext<'_>, asked: &str) -> &'static str {
    let has = |words: &[&str]| words.iter().any(|word| asked.to_lowercase().contains(word));
    let events = step.conversation.events();
    let has_written = events[..events.len() - step.conversation.last_turn().len()]
        .iter()
        .any(|event| matches!(&event.body, EventBody::ToolResult(result) if result.card.tool == "write"));
    let is_hasty = step.session.model.as_ref().is_some_and(|choice| choice.model == TOUR_RACERS[1]);
    match step.session.summary.origin.as_ref().map(|origin| origin.kind) {
        _ if has(&["thinking_fork_handoff"]) => "split",
        _ if has(&["thinking_return"]) => "return",
        _ if has(&["weigh this node"]) => "weigh",
        Some(OriginKind::Thinking) => "explore",
        _ if has(&["thinking_checkpoint"]) => "explore",
        _ if has(&["brainstorm", "头脑风暴"]) => "brainstorm",
        _ if has_written || !has(&["discount", "折扣"]) => "other",
        Some(OriginKind::Branch) if is_hasty => "hasty",
        Some(OriginKind::Branch) => "careful",
        _ => "change",
    }
}

pub fn next_reply(step: &StepContext<'_>) -> Vec<Block> {
    let (turn, title) = (step.conversation.last_turn(), &step.session.summary.title);
    let asked = match turn.first().map(|event| &event.body) {
        Some(EventBody::User(message)) => message.text.as_str(),
        _ => "",
    };
    let is_chinese = title.chars().chain(asked.chars()).any(|letter| ('一'..='鿿').contains(&letter));
    let story = if is_chinese { &*CHINESE } else { &*ENGLISH };
    let said = turn.iter().filter(|event| matches!(event.body, EventBody::Assistant(_))).count();
    let name = story.scenes[scene(step, asked)].get(said).unwrap_or(&story.scenes["other"][0]);
    let Line { thought, text, tool, arguments } = &story.replies[name];

    let finding = story.findings.iter().find(|it| it.title == *title).or(story.findings.last());
    let fill = |text: &str| match text {
        "{finding}" => finding.map_or("", |finding| &finding.text).to_owned(),
        "{child}" => {
            asked.rsplit("childId \"").next().and_then(|rest| rest.split('"').next()).unwrap_or("").into()
        }
        _ => text.to_owned(),
    };
    let mut arguments = arguments.clone();
    rewrite(&mut arguments, &|part| Some(fill(part.as_str()?).into()));
    let call =
        |name: &String| ToolCall { id: new_id(), name: name.clone(), arguments: arguments.to_string() };
    let blocks = [
        thought.clone().map(|text| Block::Thought { text, signature: None }),
        text.as_deref().map(|text| Block::Text { text: fill(text) }),
        tool.as_ref().map(call).map(Block::ToolCall),
    ];
    blocks.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_scene_has_its_replies_in_both_languages() {
        for story in [&*ENGLISH, &*CHINESE] {
            assert!(story.scenes.values().flatten().all(|name| story.replies.contains_key(name)));
        }
    }
}

//! The transcripts of Claude Code.

use std::{collections::HashSet, hash::BuildHasher, path::Path};

use coppice_protocol::{Block, Error, ErrorCode, ModelChoice, Origin, OriginKind, Result, TurnStatus, Usage};
use serde_json::Value;

use super::{
    Loose,
    calls::{self, Answer},
    find::Opening,
    outlet::{self, Outlet},
    scribe::{At, Content, Scribe},
    session_of,
};

/// It is no provider's id, so a thought that was signed for other tools is never sent back.
const PROGRAM: &str = "claude-code";
const SKIPPED: [&str; 3] = ["api-request", "file-history-snapshot", "progress"];
/// Tools that take the same arguments as ours.
const TOOLS: [(&str, &str); 9] = [
    ("Bash", "bash"),
    ("Edit", "edit"),
    ("Glob", "glob"),
    ("Grep", "grep"),
    ("MultiEdit", "edit"),
    ("Read", "read"),
    ("WebFetch", "web_fetch"),
    ("WebSearch", "web_search"),
    ("Write", "write"),
];
/// How the texts start that stand in the person's name, but that they did not type.
const INJECTED: [&str; 6] =
    ["<command-name>", "<local-command-", "<bash-", "<task-notification", "<system-reminder", "<ide_"];

pub fn knows(line: &Value) -> bool {
    line["sessionId"].is_string() || line["leafUuid"].is_string() || line["type"] == "file-history-snapshot"
}

pub fn opening(path: &Path, line: &Value) -> Option<Opening> {
    let written = line["sessionId"].as_str().filter(|_| line["message"].is_object())?;
    let name = path.file_stem()?.to_string_lossy();
    let (id, origin) = if line["isSidechain"] == true {
        let origin = Origin { kind: OriginKind::Subagent, session: session_of(PROGRAM, written) };
        (format!("{written}/{}", line["agentId"].as_str().unwrap_or(&name)), Some(origin))
    } else {
        // The lines that a fork copied may still bear its parent's id.
        (if uuid::Uuid::try_parse(&name).is_ok() { name.into() } else { written.into() }, None)
    };
    Some(Opening {
        id: session_of(PROGRAM, &id),
        conversation: Some(id),
        cwd: line["cwd"].text().into(),
        origin,
        hides_forks: true,
        read,
    })
}

#[derive(Default)]
struct Reader {
    /// Hashes of the ids of the lines so far, since a line may be written again.
    lines: HashSet<u64>,
    /// For each prompt on the present line, the hash of the id of the line that it follows.
    prompts: Vec<u64>,
    followed: HashSet<u64>,
    is_named: bool,
}

fn read(path: &Path, scribe: &mut Scribe) -> Result<()> {
    let (mut reader, is_subagent) = (Reader::default(), scribe.session.origin.is_some());
    if is_subagent && let Ok(Some(text)) = coppice_agent::read_text(&path.with_extension("meta.json")) {
        scribe.session.title =
            serde_json::from_str::<Value>(&text).unwrap_or_default()["description"].text().into();
    }
    outlet::read(path, &SKIPPED, scribe, &mut |scribe, line| {
        if line["isSidechain"] == true && !is_subagent {
            scribe.out.warn("The steps of its subagents were left out.".into());
        } else if line["uuid"].as_str().is_none_or(|id| reader.lines.insert(reader.hash(id))) {
            scribe.at = At { time: line["timestamp"].time().unwrap_or(scribe.at.time), number: 0 };
            reader.line(scribe, &line);
        }
        Ok(true)
    })
}

impl Reader {
    fn hash(&self, id: &str) -> u64 {
        self.lines.hasher().hash_one(id)
    }

    fn line(&mut self, scribe: &mut Scribe, line: &Value) {
        match line["type"].text() {
            "user" => self.user(scribe, line),
            "assistant" => assistant(scribe, line),
            "attachment" if line["attachment"]["type"] == "queued_command" => {
                let (said, injected) = content(&line["attachment"]["prompt"], &mut scribe.out);
                scribe.context("Claude Code", injected);
                let before = scribe.prompts();
                scribe.user(said);
                self.prompts.extend((before < scribe.prompts()).then_some(0));
            }
            "custom-title" => {
                (scribe.session.title, self.is_named) = (line["customTitle"].text().into(), true)
            }
            "ai-title" if !self.is_named => scribe.session.title = line["aiTitle"].text().into(),
            _ => {}
        }
    }

    fn user(&mut self, scribe: &mut Scribe, line: &Value) {
        let blocks = &line["message"]["content"];
        let mut has_results = false;
        for block in blocks.items().iter().filter(|block| block["type"] == "tool_result") {
            let (mut output, injected) = content(&block["content"], &mut scribe.out);
            output.add(&injected);
            let before = line["toolUseResult"]["originalFile"].as_str().map(String::from);
            scribe.answer(Answer {
                before,
                ..Answer::of(block["tool_use_id"].text(), output, block["is_error"] == true)
            });
            has_results = true;
        }
        let (said, injected) = content(blocks, &mut scribe.out);
        if line["isCompactSummary"] == true {
            if scribe.reply().is_some_and(|it| it.calls().next().is_none()) {
                scribe.settle();
            }
            return scribe.summary(None, said.text);
        } else if said.text.starts_with("[Request interrupted by user") {
            return scribe.end_turn(TurnStatus::Interrupted, None);
        } else if line["isMeta"] == true || has_results {
            scribe.context("Claude Code", said.text);
        } else if !said.text.trim().is_empty() || !said.images.is_empty() {
            // A second prompt after the same line is what a rewind leaves.
            let after = self.hash(line["parentUuid"].text());
            let is_second =
                line["uuid"].is_string() && line.get("parentUuid").is_some() && !self.followed.insert(after);
            if let Some(kept) = is_second.then(|| self.prompts.iter().rposition(|it| *it == after)).flatten()
            {
                scribe.rewind(kept);
                self.prompts.truncate(kept);
            }
            scribe.settle();
            scribe.user(Content { text: command(&said.text).unwrap_or(said.text), ..said });
            self.prompts.push(after);
        }
        scribe.context("Claude Code", injected);
    }
}

fn assistant(scribe: &mut Scribe, line: &Value) {
    let message = &line["message"];
    if line["isApiErrorMessage"] == true {
        let error = Error::new(ErrorCode::Server, message["content"][0]["text"].text());
        return scribe.end_turn(TurnStatus::Failed, Some(error));
    }
    let block = |block: &Value| match block["type"].text() {
        "text" => Some(Block::Text { text: block["text"].text().into() }),
        "thinking" => Some(Block::Thought {
            text: block["thinking"].text().into(),
            signature: Some(block["signature"].text().into()),
        }),
        "tool_use" => {
            let name = block["name"].text();
            let name = TOOLS.iter().find(|(theirs, _)| *theirs == name).map_or(name, |(_, ours)| ours);
            Some(calls::block(block["id"].text(), name, &block["input"]))
        }
        _ => None,
    };
    let mut blocks: Vec<_> = message["content"].items().iter().filter_map(block).collect();
    blocks.extend(message["content"].as_str().map(|text| Block::Text { text: text.into() }));
    if blocks.is_empty() {
        return;
    }
    let model = ModelChoice { provider: PROGRAM.into(), model: message["model"].text().into(), effort: None };
    scribe.say(message["id"].as_str().unwrap_or(line["uuid"].text()), &model, blocks);
    let usage = &message["usage"];
    let (cached, cache_written) =
        (usage["cache_read_input_tokens"].count(), usage["cache_creation_input_tokens"].count());
    let (input, output) =
        (usage["input_tokens"].count() + cached + cache_written, usage["output_tokens"].count());
    // Each line of a reply repeats the count of the whole.
    scribe
        .reply()
        .into_iter()
        .for_each(|it| it.usage = Usage { input, cached, cache_written, output, reasoning: 0 });
    for block in message["content"].items().iter().filter(|block| block["name"] == "TodoWrite") {
        scribe.todos(&block["input"]["todos"]);
    }
}

/// What was said, and what Claude Code added to it.
fn content(blocks: &Value, out: &mut Outlet) -> (Content, String) {
    let (mut said, mut injected) = (Content::default(), Content::default());
    let texts = blocks.items().iter().filter_map(|block| block["text"].as_str());
    for text in texts.chain(blocks.as_str()) {
        let is_injected = INJECTED.iter().any(|start| text.starts_with(start));
        if is_injected { injected.add(text) } else { said.add(text) }
    }
    for block in blocks.items().iter().filter(|block| block["type"] == "image") {
        said.images.extend(out.encoded_image("image", block["source"]["data"].text()));
    }
    (said, injected.text)
}

/// A slash command as it was typed.
fn command(text: &str) -> Option<String> {
    let part = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    let name = text.starts_with("<command-message>").then(|| part("command-name"))??;
    Some(format!("{name} {}", part("command-args").unwrap_or_default()).trim_end().into())
}

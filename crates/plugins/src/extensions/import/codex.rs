//! The rollouts of Codex.

use std::path::{Path, PathBuf};

use coppice_protocol::{Block, Error, ErrorCode, ModelChoice, Origin, OriginKind, Result, TurnStatus, Usage};
use serde_json::{Value, json};

use super::{
    Loose,
    calls::{self, Answer},
    find::{self, Opening},
    outlet::{self, Outlet},
    scribe::{At, Content, Scribe},
    session_of,
};

const PROGRAM: &str = "codex";
const SHELLS: [&str; 4] = ["exec_command", "shell", "shell_command", "container.exec"];
/// How the texts start that older versions put in the person's name.
const INJECTED: [&str; 7] = [
    "<environment_context",
    "<user_instructions",
    "# AGENTS.md instructions",
    "<turn_aborted",
    "<user_shell_command",
    "<subagent_notification",
    "<skill>",
];

pub fn opening(meta: &Value) -> Option<Opening> {
    let spawner = meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
    let spawner = spawner.or(meta["parent_thread_id"].as_str()).map(|id| (OriginKind::Subagent, id));
    let parent = spawner.or(meta["forked_from_id"].as_str().map(|id| (OriginKind::Fork, id)));
    Some(Opening {
        id: session_of(PROGRAM, meta["id"].as_str()?),
        conversation: meta["id"].as_str().map(String::from),
        cwd: meta["cwd"].text().into(),
        origin: parent.map(|(kind, id)| Origin { kind, session: session_of(PROGRAM, id) }),
        hides_forks: false,
        read,
    })
}

struct Reader {
    model: ModelChoice,
    /// Rises with each result, after which the model's next words are a new reply.
    step: u64,
    /// The log says where its turns start, so a message within one was steered in.
    marks_turns: bool,
}

fn read(path: &Path, scribe: &mut Scribe) -> Result<()> {
    let model = ModelChoice { provider: PROGRAM.into(), model: PROGRAM.into(), effort: None };
    Reader { model, step: 0, marks_turns: false }.file(path, u64::MAX, scribe)
}

/// A rollout's name ends in its id.
fn rollout_beside(path: &Path, id: &str) -> Option<PathBuf> {
    let top = path.ancestors().find(|it| it.ends_with("sessions") || it.ends_with("archived_sessions"));
    let files = find::files(top.unwrap_or(path).parent()?, &mut Vec::new());
    files.into_iter().find(|file| file.to_string_lossy().contains(&format!("{id}.jsonl")))
}

impl Reader {
    fn file(&mut self, path: &Path, until: u64, scribe: &mut Scribe) -> Result<()> {
        outlet::read(path, &[], scribe, &mut |scribe, line| {
            let payload = &line["payload"];
            if line["ordinal"].count() >= until {
                return Ok(false);
            }
            scribe.at = At { time: line["timestamp"].time().unwrap_or(scribe.at.time), number: 0 };
            match line["type"].text() {
                // Such a fork holds no copy of its history.
                "session_meta" => {
                    if let Some(cut) =
                        payload["forked_from_ordinal_exclusive"].as_u64().filter(|cut| *cut < until)
                    {
                        match payload["forked_from_id"].as_str().and_then(|id| rollout_beside(path, id)) {
                            Some(parent) => self.file(&parent, cut, scribe)?,
                            None => scribe
                                .out
                                .warn("It is a fork, and the log with its first messages is missing.".into()),
                        }
                    }
                }
                "turn_context" => self.model.model = payload["model"].text().into(),
                "response_item" => self.item(scribe, payload),
                "event_msg" => self.event(scribe, payload),
                // Without a text, only OpenAI can read the summary, so the history stays whole.
                "compacted" if !payload["message"].text().is_empty() => {
                    scribe.summary(None, payload["message"].text().into());
                }
                _ => {}
            }
            Ok(true)
        })
    }

    fn event(&mut self, scribe: &mut Scribe, event: &Value) {
        match event["type"].text() {
            "task_started" | "turn_started" => {
                self.marks_turns = true;
                scribe.settle();
            }
            "task_complete" | "turn_complete" => match event["error"]["message"].as_str() {
                Some(cause) => {
                    scribe.end_turn(TurnStatus::Failed, Some(Error::new(ErrorCode::Server, cause)))
                }
                None => scribe.end_turn(TurnStatus::Completed, None),
            },
            "turn_aborted" => scribe.end_turn(TurnStatus::Interrupted, None),
            "thread_rolled_back" => {
                scribe.rewind(scribe.prompts().saturating_sub(event["num_turns"].count() as usize))
            }
            "token_count" => {
                let usage = &event["info"]["last_token_usage"];
                if let Some(reply) = scribe.reply().filter(|_| usage.is_object()) {
                    reply.usage = Usage {
                        input: usage["input_tokens"].count(),
                        cached: usage["cached_input_tokens"].count(),
                        cache_written: usage["cache_write_input_tokens"].count(),
                        output: usage["output_tokens"].count(),
                        reasoning: usage["reasoning_output_tokens"].count(),
                    };
                }
            }
            _ => {}
        }
    }

    fn item(&mut self, scribe: &mut Scribe, item: &Value) {
        let (id, name) = (item["call_id"].text(), item["name"].text());
        let block = match (item["type"].text(), item["role"].text()) {
            ("message", "user") => return self.user(scribe, item),
            ("message", "assistant") => Block::Text { text: content(&item["content"], &mut scribe.out).text },
            ("reasoning", _) => {
                let mut thought = content(&item["summary"], &mut scribe.out);
                thought.add(&content(&item["content"], &mut scribe.out).text);
                Block::Thought { text: thought.text, signature: None }
            }
            ("function_call", _) if SHELLS.contains(&name) => {
                shell(id, &serde_json::from_str(item["arguments"].text()).unwrap_or_default())
            }
            ("local_shell_call", _) => shell(id, &item["action"]),
            ("function_call", _) => calls::block(id, name, &item["arguments"]),
            ("custom_tool_call", _) => calls::block(id, name, &json!({ "input": item["input"] })),
            ("function_call_output" | "custom_tool_call_output", _) => {
                self.step += 1;
                let output = content(&item["output"], &mut scribe.out);
                return scribe.answer(Answer::of(id, output, false));
            }
            _ => return,
        };
        scribe.say(&self.step.to_string(), &self.model, vec![block]);
    }

    fn user(&mut self, scribe: &mut Scribe, item: &Value) {
        let said = content(&item["content"], &mut scribe.out);
        let kinds = item["internal_chat_message_metadata_passthrough"]["content_item_kinds"].items();
        let is_theirs = |kind: &Value| kind.text().starts_with("user.") || kind == "unknown";
        if INJECTED.iter().any(|start| said.text.starts_with(start))
            || !kinds.is_empty() && !kinds.iter().any(is_theirs)
        {
            return scribe.context("Codex", said.text);
        }
        if !self.marks_turns {
            scribe.settle();
        }
        scribe.user(said);
    }
}

fn shell(id: &str, arguments: &Value) -> Block {
    let command = arguments.get("cmd").unwrap_or(&arguments["command"]);
    let line = match command.items() {
        [] => command.text().into(),
        [_, flag, script] if flag == "-lc" || flag == "-c" => script.text().into(),
        words => shell_words::join(words.iter().map(Loose::text)),
    };
    calls::block(id, "bash", &json!({ "command": line }))
}

fn content(blocks: &Value, out: &mut Outlet) -> Content {
    let mut content =
        Content { text: blocks.as_str().unwrap_or(blocks["content"].text()).into(), images: Vec::new() };
    for block in blocks.items() {
        content.add(block["text"].text());
        if let Some(url) = block["image_url"].as_str() {
            content.images.extend(out.encoded_image("image", url));
        }
    }
    content
}

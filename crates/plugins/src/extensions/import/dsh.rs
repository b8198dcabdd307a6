//! The session logs of DeepSeek Harness, versions 0 to 4.

use std::path::Path;

use coppice_protocol::{
    Block, Error, ErrorCode, Finish, ModelChoice, Origin, OriginKind, Result, TurnStatus, Usage,
};
use serde_json::Value;

use super::{
    Loose,
    calls::{self, Answer},
    find::Opening,
    outlet::{self, Outlet},
    scribe::{At, Content, Scribe},
    session_of,
};

pub const PROGRAM: &str = "dsh";
const NEWEST_VERSION: u64 = 4;
/// Most of a log's bytes, and all said again elsewhere.
const SKIPPED: [&str; 8] = [
    "assistant/chunk",
    "text-chunks",
    "reasoning-chunks",
    "tool-call-chunks",
    "tool/call",
    "request/",
    "step/",
    "agent/",
];

pub fn opening(header: &Value) -> Result<Opening> {
    if header["version"].count() > NEWEST_VERSION {
        let message = format!(
            "It is in version {} of DSH's format, and Coppice reads 0 to {NEWEST_VERSION}.",
            header["version"]
        );
        return Err(Error::new(ErrorCode::NewerVersion, message));
    }
    let kind = if header["origin"] == "subagent" { OriginKind::Subagent } else { OriginKind::Fork };
    Ok(Opening {
        id: session_of(PROGRAM, header["id"].text()),
        conversation: None,
        cwd: header["cwd"].text().into(),
        origin: header["parentSession"]
            .as_str()
            .map(|parent| Origin { kind, session: session_of(PROGRAM, parent) }),
        hides_forks: false,
        read,
    })
}

/// The id here of one of DSH's providers.
pub fn provider(id: &str) -> String {
    if id == "deepseek-official" { "deepseek".into() } else { id.to_lowercase() }
}

/// A log lies in `sessions/<folder>/<id>/` of its home.
pub fn home_of(log: &Path) -> &Path {
    log.ancestors().nth(4).unwrap_or(log)
}

fn read(path: &Path, scribe: &mut Scribe) -> Result<()> {
    let home = home_of(path);
    outlet::read(path, &SKIPPED, scribe, &mut |scribe, line| {
        let time = line["time"].time().or(line["createdAt"].time()).unwrap_or(scribe.at.time);
        scribe.at = At { time, number: line["seq"].count() };
        event(scribe, &line, home);
        Ok(true)
    })
}

fn event(scribe: &mut Scribe, line: &Value, home: &Path) {
    let (data, op) = (&line["data"], &line["surfaceOp"]);
    let end = |old: &str, new: &str| op[old].as_u64().or(op[new].as_u64());
    let replaced = end("start", "startSeq").zip(end("end", "endSeq"));
    match line["type"].text() {
        "user/message" => {
            let (said, source) = (content(&data["content"], &mut scribe.out, home), &data["source"]);
            match source["kind"].text() {
                _ if replaced.is_some() => scribe.summary(replaced, unwrapped(&said.text).into()),
                "user" => scribe.user(said),
                kind => {
                    let sender = source["plugin"].as_str().unwrap_or(kind.trim_start_matches("plugin:"));
                    scribe.context(sender.trim_start_matches("@deepseek-ai/"), said.text);
                }
            }
        }
        "assistant/message" => reply(scribe, data),
        "tool/result" => {
            let message = &data["message"];
            let result = if message["toolCallId"].is_string() { message } else { &message["content"][0] };
            let said = content(&result["content"], &mut scribe.out, home);
            match replaced {
                Some((number, _)) => scribe.trim(number, said.text.len()),
                None => {
                    scribe.answer(Answer::of(result["toolCallId"].text(), said, result["isError"] == true))
                }
            }
        }
        "turn/start" => scribe.settle(),
        "turn/end" => match data["reason"]["kind"].text() {
            "aborted" | "interrupted" | "blocked" => scribe.end_turn(TurnStatus::Interrupted, None),
            "error" => {
                let error = Error::new(ErrorCode::Server, data["reason"]["error"]["message"].text());
                scribe.end_turn(TurnStatus::Failed, Some(error));
            }
            kind => {
                scribe
                    .reply()
                    .filter(|_| kind == "max-tokens")
                    .into_iter()
                    .for_each(|it| it.finish = Finish::Length);
                scribe.end_turn(TurnStatus::Completed, None);
            }
        },
        "session/title" => scribe.session.title = data["title"].text().into(),
        "todo/write" => scribe.todos(&data["todos"]),
        _ => {}
    }
}

fn reply(scribe: &mut Scribe, data: &Value) {
    let block = |block: &Value| match block["type"].text() {
        "text" => Some(Block::Text { text: block["text"].text().into() }),
        "reasoning" => Some(Block::Thought { text: block["text"].text().into(), signature: None }),
        "tool-call" => Some(calls::block(block["id"].text(), block["name"].text(), &block["arguments"])),
        _ => None,
    };
    let (source, usage) = (&data["message"]["source"], &data["usage"]);
    let blocks: Vec<_> = data["message"]["content"].items().iter().filter_map(block).collect();
    if blocks.is_empty() {
        return;
    }
    let model = ModelChoice {
        provider: provider(source["provider"].text()),
        model: source["model"].text().into(),
        effort: None,
    };
    scribe.say(&scribe.at.number.to_string(), &model, blocks);
    let Some(reply) = scribe.reply() else { return };
    let (cached, cache_written) = (usage["cacheReadTokens"].count(), usage["cacheWriteTokens"].count());
    let (output, reasoning) = (usage["outputTokens"].count(), usage["reasoningTokens"].count());
    let input = usage["inputTokens"].count() + cached + cache_written;
    reply.usage = Usage { input, cached, cache_written, output, reasoning };
    if data["interrupted"] == true && reply.calls().next().is_none() {
        reply.finish = Finish::Incomplete;
    }
}

fn content(blocks: &Value, out: &mut Outlet, home: &Path) -> Content {
    let mut content = Content { text: blocks.text().into(), images: Vec::new() };
    for block in blocks.items() {
        content.add(block["text"].text());
        if block["type"] == "image" {
            let attachment = &block["attachment"];
            let hash = attachment["attachmentId"].text().trim_start_matches("sha256:");
            let is_hash = hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
            let file = is_hash.then(|| home.join("attachments/v1/objects").join(&hash[..2]).join(hash));
            let bytes = file.filter(|file| file.is_file()).and_then(|file| std::fs::read(file).ok());
            content.images.extend(out.image(attachment["name"].as_str().unwrap_or("image"), bytes));
        }
    }
    content
}

fn unwrapped(summary: &str) -> &str {
    let inner = summary.rsplit_once("<compacted-summary>").map_or(summary, |(_, inner)| inner);
    inner.trim().trim_end_matches("</compacted-summary>").trim_end()
}

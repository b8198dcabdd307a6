//! Small logs in the other programs' formats.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::rig::Rig;

const START: i64 = 1_790_000_000_000;

pub fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Under the rig's own folder, outside the workspace.
pub fn put(rig: &Rig, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = rig.path().join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn text(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

#[derive(Clone)]
pub struct Dsh {
    pub lines: Vec<Value>,
}

impl Dsh {
    pub fn new(id: &str, version: u64, cwd: &Path) -> Self {
        Self {
            lines: vec![
                json!({ "type": "session", "version": version, "id": id, "createdAt": START, "cwd": cwd }),
            ],
        }
    }

    fn version(&self) -> u64 {
        self.lines[0]["version"].as_u64().unwrap()
    }

    pub fn child(mut self, id: &str, origin: Option<&str>) -> Self {
        let header = &mut self.lines[0];
        (header["parentSession"], header["origin"]) = (header["id"].clone(), json!(origin));
        (header["id"], header["createdAt"]) = (json!(id), json!(START + 1));
        self
    }

    /// Answers with its `seq`.
    pub fn event(&mut self, kind: &str, data: Value) -> usize {
        let seq = self.lines.len() - 1;
        self.lines.push(json!({ "type": kind, "seq": seq, "time": START + 10 * seq as i64, "data": data }));
        seq
    }

    pub fn ask(&mut self, prompt: &str) -> usize {
        self.event("turn/start", json!({}));
        self.event("user/message", json!({ "content": text(prompt), "source": { "kind": "user" } }))
    }

    fn reply(&mut self, content: Value) -> usize {
        let source = json!({ "provider": "deepseek-official", "model": "deepseek-v4-pro" });
        let usage = json!({ "inputTokens": 900, "outputTokens": 20, "cacheReadTokens": 100 });
        self.event(
            "assistant/message",
            json!({ "message": { "content": content, "source": source }, "usage": usage }),
        )
    }

    /// With no `result`, as after a crash.
    pub fn call(&mut self, name: &str, arguments: Value, result: Option<&str>) {
        let id = format!("call_{}", self.lines.len());
        self.reply(
            json!([{ "type": "tool-call", "id": id, "name": name, "arguments": arguments.to_string() }]),
        );
        let Some(result) = result else { return };
        let block = json!({ "toolCallId": id, "content": text(result), "isError": false });
        let message = if self.version() < 4 { json!({ "content": [block] }) } else { block };
        self.event("tool/result", json!({ "message": message }));
    }

    pub fn end(&mut self, answer: &str) -> usize {
        let seq = self.reply(text(answer));
        self.event("turn/end", json!({ "reason": { "kind": "completed" } }));
        seq
    }

    pub fn turn(&mut self, prompt: &str, answer: &str) {
        self.ask(prompt);
        self.end(answer);
    }

    pub fn compact(&mut self, start: usize, end: usize, summary: &str) {
        let source = match self.version() {
            4 => json!({ "kind": "compact-checkpoint" }),
            _ => json!({ "kind": "plugin", "plugin": "compact" }),
        };
        self.event("user/message", json!({ "content": text(summary), "source": source }));
        let op = match self.version() {
            ..3 => json!({ "op": "replace", "start": start, "end": end }),
            _ => json!({ "op": "replace", "startSeq": start, "endSeq": end }),
        };
        self.lines.last_mut().unwrap()["surfaceOp"] = op;
    }

    /// A frame for each line.
    pub fn packed(&self) -> Vec<u8> {
        self.lines
            .iter()
            .flat_map(|line| zstd::encode_all(format!("{line}\n").as_bytes(), 1).unwrap())
            .collect()
    }

    /// In the DSH home of the rig's user.
    pub fn save(&self, rig: &Rig) -> PathBuf {
        let generation = if self.version() == 0 { String::new() } else { format!(".v{}", self.version()) };
        let id = self.lines[0]["id"].as_str().unwrap();
        put(rig, &format!("user/.dsh/sessions/--shop--/{id}/session{generation}.jsonl.zstd"), self.packed())
    }
}

pub struct Claude {
    pub lines: Vec<Value>,
    pub session: &'static str,
    pub cwd: PathBuf,
    /// The id of the line that the next one follows.
    pub last: Value,
}

impl Claude {
    pub fn line(&mut self, kind: &str, message: Value) -> &mut Value {
        let (id, time) = (
            json!(format!("line-{}", self.lines.len())),
            format!("2026-09-01T10:00:{:02}.000Z", self.lines.len()),
        );
        let parent = std::mem::replace(&mut self.last, id.clone());
        self.lines.push(json!({
            "type": kind, "uuid": id, "parentUuid": parent, "timestamp": time,
            "sessionId": self.session, "cwd": self.cwd, "message": message,
        }));
        self.lines.last_mut().unwrap()
    }

    pub fn block(&mut self, reply: &str, block: Value) {
        self.line("assistant", json!({ "id": reply, "model": "claude", "content": [block] }));
    }

    pub fn turn(&mut self, prompt: &str, answer: &str) {
        self.line("user", json!({ "content": prompt }));
        self.block(answer, text(answer)[0].clone());
    }
}

/// Numbers the payloads from `first`.
pub fn codex(first: usize, entries: &[(&str, Value)]) -> String {
    let line = |(at, (kind, payload)): (usize, &(&str, Value))| json!({ "ordinal": at, "timestamp": format!("2026-09-01T10:00:{at:02}.000Z"), "type": kind, "payload": payload });
    jsonl(&(first..).zip(entries).map(line).collect::<Vec<_>>())
}

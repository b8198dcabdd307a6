//! Other programs' tool calls, in the form that the chat and trace replay know.

use std::path::Path;

use coppice_protocol::{Block, ToolCall, ToolCard, ToolResult, ToolStatus};
use coppice_store::excerpt;
use serde_json::{Value, json};

use super::{Loose, scribe::Content};

/// The arguments that say most about a call, best first.
const SUBJECTS: [&str; 9] =
    ["file_path", "description", "pattern", "url", "query", "path", "name", "skill", "prompt"];
/// How DSH, Claude Code and Codex state a command's exit code.
const EXIT_CODES: [&str; 4] = ["[exit code: ", "Exit code: ", "Exit code ", "Process exited with code "];

pub struct Answer {
    pub call_id: String,
    pub content: Content,
    pub status: ToolStatus,
    /// The text of the file before the call changed it, if the log has it.
    pub before: Option<String>,
}

impl Answer {
    pub fn new(call_id: &str, content: Content, status: ToolStatus) -> Self {
        Self { call_id: call_id.into(), content, status, before: None }
    }

    pub fn of(call_id: &str, content: Content, is_error: bool) -> Self {
        Self::new(call_id, content, if is_error { ToolStatus::Failed } else { ToolStatus::Done })
    }
}

/// `arguments` is JSON, or a text that holds it.
pub fn block(id: &str, name: &str, arguments: &Value) -> Block {
    let name = if name.is_empty() { "unknown" } else { name };
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
    Block::ToolCall(ToolCall { id: id.into(), name: name.into(), arguments })
}

pub fn result(call: ToolCall, answer: Answer, row: String, duration_ms: u64, cwd: &str) -> ToolResult {
    let Answer { content: Content { text, images }, status, before, .. } = answer;
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    let input = arguments["command"].as_str().filter(|_| call.name == "bash");
    let steps = match call.name.as_str() {
        "apply_patch" if text.contains("Success") => patch_steps(arguments["input"].text(), cwd),
        "apply_patch" => Vec::new(),
        _ => file_steps(&arguments, before, cwd),
    };
    let subject = SUBJECTS.iter().find_map(|name| arguments[name].as_str());
    let subject = subject.or(input).or_else(|| steps.first()?["file_path"].as_str()).unwrap_or_default();
    let card = ToolCard {
        subject: excerpt(inside(subject, cwd), 200),
        input: input.map(String::from),
        status,
        exit_code: input.and_then(|_| exit_code(&text)),
        changes: None,
        duration_ms,
        images,
        data: if steps.is_empty() { Value::Null } else { json!({ "replay": steps }) },
        tool: call.name,
    };
    ToolResult { call_id: call.id, text, card, row, seen: Vec::new() }
}

fn inside<'a>(path: &'a str, cwd: &str) -> &'a str {
    Path::new(path).strip_prefix(cwd).ok().and_then(Path::to_str).unwrap_or(path)
}

fn exit_code(output: &str) -> Option<i32> {
    let code = |line: &str| {
        EXIT_CODES.iter().find_map(|start| line.strip_prefix(start))?.trim_end_matches(']').parse().ok()
    };
    output.lines().take(4).chain(output.lines().next_back()).find_map(code)
}

/// What replay cannot tell from the arguments: the file as it was, or several edits in one call.
fn file_steps(arguments: &Value, before: Option<String>, cwd: &str) -> Vec<Value> {
    let Some(path) = arguments["file_path"].as_str() else { return Vec::new() };
    let edits = arguments["edits"].items();
    if before.is_none() && edits.is_empty() {
        return Vec::new();
    }
    let edits = if edits.is_empty() { std::slice::from_ref(arguments) } else { edits };
    let mut steps = Vec::from_iter(before.map(|text| json!({ "known": text })));
    steps.extend(edits.iter().filter(|edit| edit.is_object()).cloned());
    steps.iter_mut().for_each(|step| step["file_path"] = inside(path, cwd).into());
    steps
}

/// Codex's patches: a new file is a write, and each hunk an edit.
fn patch_steps(patch: &str, cwd: &str) -> Vec<Value> {
    let (mut steps, mut path, mut is_new) = (Vec::new(), "", false);
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for line in patch.lines().chain(["*** "]) {
        if !line.starts_with("*** ") && !line.starts_with("@@") {
            let text = line.get(1..).unwrap_or_default();
            old.extend((!line.starts_with('+')).then_some(text));
            new.extend((!line.starts_with('-')).then_some(text));
            continue;
        }
        if is_new {
            steps.push(json!({ "file_path": path, "content": new.join("\n") + "\n" }));
        } else if !path.is_empty() && old != new {
            steps.push(
                json!({ "file_path": path, "old_string": old.join("\n"), "new_string": new.join("\n") }),
            );
        }
        (old, new) = (Vec::new(), Vec::new());
        let added = line.strip_prefix("*** Add File: ");
        is_new = added.is_some();
        path = added.or(line.strip_prefix("*** Update File: ")).map_or(path, |path| inside(path.trim(), cwd));
    }
    steps
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_hunk_gives_back_both_of_its_sides(lines in prop::collection::vec(("[ +-]", "[a-z文@* +-]{0,6}"), 1..9)) {
            let side = |other: &str| {
                let kept = lines.iter().filter(|(sign, _)| sign != other);
                kept.map(|(_, text)| text.as_str()).collect::<Vec<_>>()
            };
            prop_assume!(side("+") != side("-"));
            let hunk: String = lines.iter().map(|(sign, text)| format!("{sign}{text}\n")).collect();
            let steps = patch_steps(&format!("*** Begin Patch\n*** Update File: a\n@@\n{hunk}*** End Patch"), "/w");
            let edit = json!({ "file_path": "a", "old_string": side("+").join("\n"), "new_string": side("-").join("\n") });
            prop_assert_eq!(steps, [edit]);
        }
    }
}

//! Keeps the content of files with a secret's name out of an export.

use std::{collections::HashSet, path::PathBuf};

use coppice_protocol::{Block, EventBody, ToolCall};
use serde_json::{Value, json};

use crate::history::report::has_secret_name;

const LEFT_OUT: &str = "[left out, since it may hold secrets]";
const PATH_ARGUMENTS: [&str; 2] = ["file_path", "path"];

/// Sees a session's events in order.
pub struct SecretFiles {
    folder: PathBuf,
    /// The calls whose results are left out.
    calls: HashSet<String>,
}

impl SecretFiles {
    pub fn in_folder(folder: &str) -> Self {
        Self { folder: folder.into(), calls: HashSet::new() }
    }

    pub fn leave_out(&mut self, body: &mut EventBody) {
        match body {
            EventBody::Assistant(reply) => self.leave_out_of_calls(&mut reply.blocks),
            EventBody::Retry { partial, .. } => self.leave_out_of_calls(partial),
            EventBody::ToolResult(result) if self.calls.contains(&result.call_id) => {
                (result.text, result.card.data) = (LEFT_OUT.into(), Value::Null);
                if let Some(input) = result.card.input.as_mut() {
                    // A command may be its own subject.
                    (*input, result.card.subject) = (LEFT_OUT.into(), LEFT_OUT.into());
                }
                result.seen.clear();
            }
            EventBody::ToolResult(result) if result.card.tool == "grep" => {
                result.text = result.text.lines().map(without_match).collect::<Vec<_>>().join("\n");
            }
            // A mention is labelled with its path.
            EventBody::Context(context) if self.is_named_in(&context.label) => context.text = LEFT_OUT.into(),
            _ => {}
        }
    }

    fn leave_out_of_calls(&mut self, blocks: &mut [Block]) {
        for block in blocks {
            let Block::ToolCall(call) = block else { continue };
            self.calls.remove(&call.id);
            if let Some(arguments) = self.harmless_arguments(call) {
                call.arguments = arguments.to_string();
                self.calls.insert(call.id.clone());
            }
        }
    }

    /// `None` for a call that names no such file.
    fn harmless_arguments(&self, call: &ToolCall) -> Option<Value> {
        let Ok(Value::Object(mut arguments)) = serde_json::from_str(&call.arguments) else {
            return self.is_named_in(&call.arguments).then(|| json!({}));
        };
        let text = |name: &str| arguments.get(name).and_then(Value::as_str);
        let is_named = PATH_ARGUMENTS.into_iter().filter_map(text).any(has_secret_name)
            || text("command").is_some_and(|command| self.is_named_in(command));
        for (name, value) in arguments.iter_mut().filter(|_| is_named) {
            if !PATH_ARGUMENTS.contains(&name.as_str()) && !value.is_number() && !value.is_boolean() {
                *value = LEFT_OUT.into();
            }
        }
        is_named.then_some(arguments.into())
    }

    /// A word such as `event.key` counts only if it is a file.
    fn is_named_in(&self, text: &str) -> bool {
        let words = text.split(|it: char| it.is_whitespace() || "\"'`<>|;&()=:#@".contains(it));
        words.filter(|word| has_secret_name(word)).any(|word| {
            let name = word.rsplit('/').next().unwrap_or(word);
            name.starts_with('.') || name.starts_with("id_") || self.folder.join(word).is_file()
        })
    }
}

/// Of a line `path:number:text`.
fn without_match(line: &str) -> String {
    match line.split_once(':') {
        Some((path, _)) if has_secret_name(path) => format!("{path}: {LEFT_OUT}"),
        _ => line.into(),
    }
}

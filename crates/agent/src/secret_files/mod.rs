//! Keeps the content of files with a secret's name from every reader but the person.
//! `docs/permissions.md` has the rule.

mod printed;

use std::collections::HashSet;

use coppice_protocol::{Approval, Block, EventBody, RowBody, TimelineNode, ToolCard, has_secret_name};
use serde_json::{Value, json};

pub(crate) const LEFT_OUT: &str = "[left out, since it may hold secrets]";
const PATH_ARGUMENTS: [&str; 2] = ["file_path", "path"];
/// Their subject is a path.
const FILE_TOOLS: [&str; 3] = ["read", "write", "edit"];

/// What stands before `.key` or `.env` in code. Any other such word is taken for a file, since
/// a command may have run in another folder, and the file may be gone by now.
const RECEIVERS: [&str; 9] = ["process", "import.meta", "os", "event", "evt", "e", "item", "self", "this"];

/// Sees a session's events in order, or one alone.
#[derive(Default)]
pub struct SecretFiles {
    /// The calls whose results are left out.
    calls: HashSet<String>,
}

impl SecretFiles {
    pub fn leave_out(&mut self, body: &mut EventBody) {
        match body {
            EventBody::Assistant(reply) => self.leave_out_of_calls(&mut reply.blocks),
            EventBody::Retry { partial, .. } => self.leave_out_of_calls(partial),
            EventBody::ToolResult(result)
                if self.calls.contains(&result.call_id) || is_named_on(&result.card) =>
            {
                leave_out_whole(&mut result.card, &mut result.text);
                result.seen.clear();
            }
            EventBody::ToolResult(result) => {
                result.text = printed::without_secret_lines(&result.text, is_secret_file)
            }
            EventBody::Context(context) => leave_out_of_mention(&context.label, &mut context.text),
            _ => {}
        }
    }

    pub fn leave_out_of_row(body: &mut RowBody) {
        match body {
            RowBody::Tool { card, output } if is_named_on(card) => leave_out_whole(card, output),
            RowBody::Tool { output, .. } => *output = printed::without_secret_lines(output, is_secret_file),
            RowBody::Context { label, text } => leave_out_of_mention(label, text),
            _ => {}
        }
    }

    pub fn leave_out_of_approval(approval: &mut Approval) {
        if is_named_in(&approval.subject) {
            (approval.subject, approval.patch, approval.rules) = (LEFT_OUT.into(), None, Vec::new());
        }
    }

    /// A command's step is labelled with the start of the command.
    pub fn leave_out_of_node(node: &mut TimelineNode) {
        if node.label.starts_with("bash ")
            && (is_named_in(&node.label) || node.paths.iter().any(|path| has_secret_name(path)))
        {
            node.label = format!("bash {LEFT_OUT}");
        }
    }

    /// `None` for a call that names no such file.
    pub fn harmless_arguments(json: &str) -> Option<String> {
        let Ok(Value::Object(mut arguments)) = serde_json::from_str(json) else {
            return is_named_in(json).then(|| json!({}).to_string());
        };
        let text = |name: &str| arguments.get(name).and_then(Value::as_str);
        let is_named = PATH_ARGUMENTS.into_iter().filter_map(text).any(has_secret_name)
            || text("command").is_some_and(is_named_in);
        for (name, value) in arguments.iter_mut().filter(|_| is_named) {
            if !PATH_ARGUMENTS.contains(&name.as_str()) && !value.is_number() && !value.is_boolean() {
                *value = LEFT_OUT.into();
            }
        }
        is_named.then(|| Value::Object(arguments).to_string())
    }

    fn leave_out_of_calls(&mut self, blocks: &mut [Block]) {
        for block in blocks {
            let Block::ToolCall(call) = block else { continue };
            self.calls.remove(&call.id);
            if let Some(arguments) = Self::harmless_arguments(&call.arguments) {
                call.arguments = arguments;
                self.calls.insert(call.id.clone());
            }
        }
    }
}

/// A mention is labelled with its path.
fn leave_out_of_mention(label: &str, text: &mut String) {
    if is_named_in(label) {
        *text = LEFT_OUT.into();
    }
}

/// What a background job printed carries the job's command as data.
fn is_named_on(card: &ToolCard) -> bool {
    card.input.as_deref().into_iter().chain(card.data["command"].as_str()).any(is_named_in)
        || FILE_TOOLS.contains(&card.tool.as_str()) && has_secret_name(&card.subject)
}

fn is_named_in(text: &str) -> bool {
    text.split(|it: char| it.is_whitespace() || "\"'`<>|;&()=:#@{},".contains(it)).any(is_secret_file)
}

fn is_secret_file(word: &str) -> bool {
    let receiver = word.strip_suffix(".key").or(word.strip_suffix(".env"));
    has_secret_name(word) && !receiver.is_some_and(|it| RECEIVERS.contains(&it.trim_end_matches('\\')))
}

fn leave_out_whole(card: &mut ToolCard, output: &mut String) {
    (*output, card.data) = (LEFT_OUT.into(), Value::Null);
    if let Some(input) = card.input.as_mut() {
        // A command may be its own subject.
        (*input, card.subject) = (LEFT_OUT.into(), LEFT_OUT.into());
    }
}

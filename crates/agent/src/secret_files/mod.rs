//! Keeps the content of files with a secret's name from every reader but the person.
//! `docs/permissions.md` has the rule.

mod printed;

use std::{collections::HashSet, path::PathBuf};

use coppice_protocol::{Approval, Block, EventBody, RowBody, TimelineNode, ToolCard, has_secret_name};
use serde_json::{Value, json};

pub(crate) const LEFT_OUT: &str = "[left out, since it may hold secrets]";
const PATH_ARGUMENTS: [&str; 2] = ["file_path", "path"];
/// Their subject is a path.
const FILE_TOOLS: [&str; 3] = ["read", "write", "edit"];

/// Sees a session's events in order, or one alone. The default knows no folder, and so takes
/// every word that could name a secret file for one.
#[derive(Default)]
pub struct SecretFiles {
    folder: Option<PathBuf>,
    /// The calls whose results are left out.
    calls: HashSet<String>,
}

impl SecretFiles {
    pub fn in_folder(folder: &str) -> Self {
        Self { folder: Some(folder.into()), calls: HashSet::new() }
    }

    pub fn leave_out(&mut self, body: &mut EventBody) {
        match body {
            EventBody::Assistant(reply) => self.leave_out_of_calls(&mut reply.blocks),
            EventBody::Retry { partial, .. } => self.leave_out_of_calls(partial),
            EventBody::ToolResult(result)
                if self.calls.contains(&result.call_id) || self.is_named_on(&result.card) =>
            {
                leave_out_whole(&mut result.card, &mut result.text);
                result.seen.clear();
            }
            EventBody::ToolResult(result) => self.leave_out_of_output(&result.card, &mut result.text),
            EventBody::Context(context) => self.leave_out_of_mention(&context.label, &mut context.text),
            _ => {}
        }
    }

    pub fn leave_out_of_row(&self, body: &mut RowBody) {
        match body {
            RowBody::Tool { card, output } if self.is_named_on(card) => leave_out_whole(card, output),
            RowBody::Tool { card, output } => self.leave_out_of_output(card, output),
            RowBody::Context { label, text } => self.leave_out_of_mention(label, text),
            _ => {}
        }
    }

    pub fn leave_out_of_approval(&self, approval: &mut Approval) {
        if self.is_named_in(&approval.subject) {
            (approval.subject, approval.patch, approval.rules) = (LEFT_OUT.into(), None, Vec::new());
        }
    }

    /// A command's step is labelled with the start of the command.
    pub fn leave_out_of_node(&self, node: &mut TimelineNode) {
        if node.label.starts_with("bash ")
            && (self.is_named_in(&node.label) || node.paths.iter().any(|path| has_secret_name(path)))
        {
            node.label = format!("bash {LEFT_OUT}");
        }
    }

    /// `None` for a call that names no such file.
    pub fn harmless_arguments(&self, json: &str) -> Option<String> {
        let Ok(Value::Object(mut arguments)) = serde_json::from_str(json) else {
            return self.is_named_in(json).then(|| json!({}).to_string());
        };
        let text = |name: &str| arguments.get(name).and_then(Value::as_str);
        let is_named = PATH_ARGUMENTS.into_iter().filter_map(text).any(has_secret_name)
            || text("command").is_some_and(|command| self.is_named_in(command));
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
            if let Some(arguments) = self.harmless_arguments(&call.arguments) {
                call.arguments = arguments;
                self.calls.insert(call.id.clone());
            }
        }
    }

    fn leave_out_of_output(&self, card: &ToolCard, output: &mut String) {
        // Each line of `grep` starts with a file, even one that is gone by now.
        let is_secret =
            |path: &str| if card.tool == "grep" { has_secret_name(path) } else { self.is_secret_file(path) };
        *output = printed::without_secret_lines(output, is_secret);
    }

    /// A mention is labelled with its path.
    fn leave_out_of_mention(&self, label: &str, text: &mut String) {
        if self.is_named_in(label) {
            *text = LEFT_OUT.into();
        }
    }

    fn is_named_on(&self, card: &ToolCard) -> bool {
        card.input.as_ref().is_some_and(|input| self.is_named_in(input))
            || FILE_TOOLS.contains(&card.tool.as_str()) && has_secret_name(&card.subject)
    }

    fn is_named_in(&self, text: &str) -> bool {
        let mut words = text.split(|it: char| it.is_whitespace() || "\"'`<>|;&()=:#@".contains(it));
        words.any(|word| self.is_secret_file(word))
    }

    /// A word such as `event.key`, `process.env` or `credentials` counts only if it is a file.
    fn is_secret_file(&self, word: &str) -> bool {
        let could_be_code = || {
            let name = word.rsplit('/').next().unwrap_or(word).to_lowercase();
            !name.starts_with('.')
                && (name.starts_with("credentials") || name.ends_with(".key") || name.ends_with(".env"))
        };
        let may_be_file = || self.folder.as_ref().is_none_or(|folder| folder.join(word).is_file());
        has_secret_name(word) && (!could_be_code() || may_be_file())
    }
}

fn leave_out_whole(card: &mut ToolCard, output: &mut String) {
    (*output, card.data) = (LEFT_OUT.into(), Value::Null);
    if let Some(input) = card.input.as_mut() {
        // A command may be its own subject.
        (*input, card.subject) = (LEFT_OUT.into(), LEFT_OUT.into());
    }
}

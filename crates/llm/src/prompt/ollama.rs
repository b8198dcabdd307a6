//! Requests for Ollama's own chat API, where the window can be set and overflow is an error.

use std::{collections::HashMap, sync::Arc};

use bytes::Bytes;
use coppice_protocol::{Effort, ModelChoice, ToolSpec};
use serde_json::{Value, json};

use super::{Part, Picture, Rope, open_request};

#[derive(Clone)]
pub(super) struct Writer {
    rope: Rope,
    started: bool,
    options: Value,
    /// The tool of each call in the last reply, by which a model's template knows a result.
    names: HashMap<String, String>,
}

impl Writer {
    pub fn new(model: &ModelChoice, system: &str, tools: &[ToolSpec], cap: Option<u64>) -> Self {
        let mut settings = json!({"model": model.model, "stream": true, "truncate": false, "shift": false});
        if let Some(effort) = model.effort {
            settings["think"] = match effort {
                Effort::Off => false.into(),
                Effort::Low => "low".into(),
                Effort::High | Effort::Max => "high".into(),
            };
        }
        if !tools.is_empty() {
            settings["tools"] =
                tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
        }
        let options = cap.map_or(json!({}), |cap| json!({"num_predict": cap}));
        let mut writer = Self {
            rope: open_request(&settings, "messages"),
            started: false,
            options,
            names: HashMap::new(),
        };
        if !system.is_empty() {
            writer.message(&json!({"role": "system", "content": system}), &[]);
        }
        writer
    }

    pub fn set_window(&mut self, tokens: u64) {
        self.options["num_ctx"] = tokens.into();
    }

    /// Each picture is a message of its own, before this one.
    fn message(&mut self, message: &Value, pictures: &[Arc<Picture>]) {
        let separator = if std::mem::replace(&mut self.started, true) { "," } else { "" };
        self.rope.raw(separator).pictures(pictures).json(message);
    }

    pub fn user(&mut self, text: &str, pictures: &[Arc<Picture>]) {
        self.message(&json!({"role": "user", "content": text}), pictures);
    }

    pub fn result(&mut self, id: &str, text: &str) {
        let name = self.names.remove(id);
        self.message(&json!({"role": "tool", "content": text, "tool_call_id": id, "tool_name": name}), &[]);
    }

    pub fn assistant(&mut self, parts: &[Part]) {
        let (mut content, mut thinking, mut calls) = (String::new(), String::new(), Vec::new());
        for part in parts {
            match part {
                Part::Text(text) => content.push_str(text),
                Part::Thought { text, .. } => thinking.push_str(text),
                Part::Sealed(_) => {}
                Part::Call { id, name, arguments } => {
                    let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
                    calls.push(json!({"id": id, "function": {"name": name, "arguments": arguments}}));
                    self.names.insert(id.clone(), (*name).into());
                }
            }
        }
        self.message(
            &json!({"role": "assistant", "content": content, "thinking": thinking, "tool_calls": calls}),
            &[],
        );
    }

    pub fn finish(mut self, blind: bool) -> Vec<Bytes> {
        self.rope.raw(r#"],"options":"#).json(&self.options).raw("}");
        self.rope.into_chunks(Vec::new(), blind)
    }
}

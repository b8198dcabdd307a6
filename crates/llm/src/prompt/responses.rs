//! Requests for OpenAI Responses. Nothing is stored there: each carries the whole conversation.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;
use coppice_protocol::{Effort, ModelChoice, ToolSpec};
use serde_json::{Value, json};

use super::{Part, Picture, Rope, open_request, version};

#[derive(Clone)]
pub(super) struct Writer {
    rope: Rope,
    started: bool,
}

/// The nearest level that the model has.
fn level(effort: Effort, model: &str) -> &'static str {
    let gpt = version(model, "gpt");
    match effort {
        Effort::Off if ["o1", "o3", "o4"].iter().any(|series| model.starts_with(series)) => "low",
        Effort::Off if gpt == Some((5, 0)) => "minimal",
        Effort::Off => "none",
        Effort::Low => "low",
        Effort::Max if gpt >= Some((6, 0)) => "max",
        Effort::Max if gpt >= Some((5, 2)) => "xhigh",
        Effort::High | Effort::Max => "high",
    }
}

impl Writer {
    pub fn new(model: &ModelChoice, system: &str, tools: &[ToolSpec], cap: Option<u64>) -> Self {
        let mut settings = json!({"model": model.model, "stream": true, "store": false});
        // GPT-4 refuses every field about reasoning.
        if !model.model.contains("gpt-4") {
            settings["include"] = json!(["reasoning.encrypted_content"]);
            settings["reasoning"] = json!({"summary": "auto"});
            if let Some(effort) = model.effort {
                settings["reasoning"]["effort"] = level(effort, &model.model).into();
            }
        }
        if let Some(cap) = cap {
            settings["max_output_tokens"] = cap.into();
        }
        if !system.is_empty() {
            settings["instructions"] = system.into();
        }
        if !tools.is_empty() {
            // Strict, which is the default here, would make every optional argument required.
            let offer = |tool: &ToolSpec| {
                json!({
                    "type": "function", "name": tool.name, "description": tool.description,
                    "parameters": tool.parameters, "strict": false,
                })
            };
            settings["tools"] = tools.iter().map(offer).collect();
        }
        Self { rope: open_request(&settings, "input"), started: false }
    }

    fn next_place(&mut self) -> &mut Rope {
        self.rope.raw(if std::mem::replace(&mut self.started, true) { "," } else { "" })
    }

    pub fn user(&mut self, text: &str, pictures: &[Arc<Picture>]) {
        self.next_place().raw(r#"{"role":"user","content":"#).content("input_text", text, pictures).raw("}");
    }

    pub fn result(&mut self, id: &str, text: &str, pictures: &[Arc<Picture>]) {
        let item = self.next_place().raw(r#"{"type":"function_call_output","call_id":"#).json(id);
        item.raw(r#","output":"#).content("input_text", text, pictures).raw("}");
    }

    /// A sealed thought is the reply's outline: its reasoning items whole, and of each other item
    /// the fields that the blocks do not hold. OpenAI wants them back in that order.
    pub fn assistant(&mut self, parts: &[Part]) {
        let (mut outline, mut items) = (Value::Null, VecDeque::new());
        for part in parts {
            match part {
                Part::Text(text) => items.push_back(json!({
                    "type": "message", "role": "assistant", "status": "completed",
                    "content": [{"type": "output_text", "text": text, "annotations": []}],
                })),
                Part::Call { id, name, arguments } => items.push_back(
                    json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}),
                ),
                Part::Sealed(data) => outline = serde_json::from_str(data).unwrap_or_default(),
                Part::Thought { .. } => {}
            }
        }
        for entry in outline["output"].as_array().into_iter().flatten() {
            let position = items.iter().position(|item| item["type"] == entry["type"]);
            match (position.and_then(|position| items.remove(position)), entry) {
                (Some(Value::Object(mut item)), Value::Object(fields)) => {
                    item.extend(fields.clone());
                    self.next_place().json(&item);
                }
                // Reasoning that nothing follows is refused.
                _ if entry["type"] == "reasoning" && !items.is_empty() => _ = self.next_place().json(entry),
                _ => {}
            }
        }
        items.iter().for_each(|item| _ = self.next_place().json(item));
    }

    pub fn finish(mut self, blind: bool) -> Vec<Bytes> {
        self.rope.raw("]}");
        self.rope.into_chunks(Vec::new(), blind)
    }
}

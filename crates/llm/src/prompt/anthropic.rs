//! Requests for Anthropic Messages.

use std::sync::Arc;

use bytes::Bytes;
use coppice_protocol::{Effort, ModelChoice, ToolSpec};
use serde_json::{Value, json};

use super::{Part, Picture, Rope, open_request, version};
use crate::Endpoint;

const CACHE_MARK: &str = r#","cache_control":{"type":"ephemeral"}"#;
/// For thinking. A lower one is refused.
const LEAST_BUDGET: u64 = 1024;

#[derive(Clone)]
pub(super) struct Writer {
    rope: Rope,
    /// The role of the last message. It stays open, so that roles alternate.
    role: Option<&'static str>,
    /// Where the last two user messages end. A mark on the newer writes the cache, and one on the
    /// older finds the previous request's entry however many blocks lie between them.
    cache_marks: [Option<usize>; 2],
}

/// From 5.1 on, a thought is bound to the system prompt and tools that it was written under, and a
/// request fails once those change. This beta lets it ask for such thoughts to be dropped instead.
pub(super) fn beta(endpoint: &Endpoint, model: &ModelChoice) -> Option<&'static str> {
    let direct = endpoint.is_under("anthropic.com") || model.provider == "anthropic";
    (direct && version(&model.model, "claude") >= Some((5, 1)))
        .then_some("thinking-binding-controls-2026-08-01")
}

/// The output limit, and the fields that ask for the effort.
fn thinking(model: &ModelChoice, drop_stale: bool, cap: Option<u64>) -> Value {
    let claude = version(&model.model, "claude");
    let max_tokens = match claude {
        Some(version) if version >= (4, 5) => 64_000,
        Some(version) if version < (3, 7) => 8_192,
        _ => 32_000,
    };
    let max_tokens = cap.unwrap_or(u64::MAX).min(max_tokens);
    let mut settings = json!({"max_tokens": max_tokens});
    let (level, budget) = match model.effort {
        Some(Effort::Off | Effort::Low) => ("low", max_tokens / 8),
        Some(Effort::High) | None => ("high", max_tokens / 4),
        Some(Effort::Max) => ("max", max_tokens / 2),
    };
    let adaptive = claude >= Some((4, 6));
    match model.effort {
        // From 5 on, some models cannot stop thinking, so they get the lowest effort.
        Some(Effort::Off) if claude < Some((5, 0)) => settings["thinking"] = json!({"type": "disabled"}),
        effort if adaptive => {
            settings["thinking"] = json!({"type": "adaptive", "display": "summarized"});
            if drop_stale {
                settings["thinking"]["block_binding"] = json!({"prefix_mismatch_behavior": "drop_block"});
            }
            if effort.is_some() {
                settings["output_config"] = json!({"effort": level});
            }
        }
        Some(_) => {
            settings["thinking"] = json!({"type": "enabled", "budget_tokens": budget.max(LEAST_BUDGET)});
            if model.model.contains("deepseek") {
                settings["output_config"] = json!({"effort": level});
            }
        }
        None => {}
    }
    settings
}

impl Writer {
    pub fn new(
        model: &ModelChoice,
        drop_stale: bool,
        system: &str,
        tools: &[ToolSpec],
        cap: Option<u64>,
    ) -> Self {
        let mut settings = thinking(model, drop_stale, cap);
        settings["model"] = model.model.as_str().into();
        settings["stream"] = true.into();
        if !system.trim().is_empty() {
            settings["system"] =
                json!([{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]);
        }
        if !tools.is_empty() {
            let offer = |tool: &ToolSpec| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters});
            settings["tools"] = tools.iter().map(offer).collect();
        }
        Self { rope: open_request(&settings, "messages"), role: None, cache_marks: [None; 2] }
    }

    /// Opens a block for more fields.
    fn block(&mut self, role: &'static str, kind: &str) -> &mut Rope {
        self.next_place(role).raw(r#"{"type":"#).json(kind)
    }

    /// Makes room for a block, in a new message if the role changes.
    fn next_place(&mut self, role: &'static str) -> &mut Rope {
        match self.role.replace(role) {
            Some(previous) if previous == role => self.rope.raw(","),
            previous => {
                if role == "user" {
                    self.cache_marks[0] = self.cache_marks[1];
                }
                let close = if previous.is_some() { "]}," } else { "" };
                self.rope.raw(close).raw(r#"{"role":"#).json(role).raw(r#","content":["#)
            }
        }
    }

    fn close_user_block(&mut self) {
        self.cache_marks[1] = Some(self.rope.len());
        self.rope.raw("}");
    }

    pub fn user(&mut self, text: &str, pictures: &[Arc<Picture>]) {
        self.next_place("user").pictures(pictures).raw(r#"{"type":"text","text":"#).json(text);
        self.close_user_block();
    }

    pub fn result(&mut self, id: &str, text: &str, pictures: &[Arc<Picture>], is_error: bool) {
        let block = self.block("user", "tool_result");
        block.raw(r#","tool_use_id":"#).json(id).raw(r#","content":"#).content("text", text, pictures);
        block.raw(r#","is_error":"#).json(&is_error);
        self.close_user_block();
    }

    pub fn assistant(&mut self, parts: &[Part]) {
        for part in parts {
            let block = match part {
                Part::Text(text) => self.block("assistant", "text").raw(r#","text":"#).json(text),
                // One that was cut off before its signature would be rejected.
                Part::Thought { signature: None, .. } => continue,
                Part::Thought { text, signature } => {
                    let block = self.block("assistant", "thinking");
                    block.raw(r#","thinking":"#).json(text).raw(r#","signature":"#).json(signature)
                }
                Part::Sealed(data) => {
                    self.block("assistant", "redacted_thinking").raw(r#","data":"#).json(data)
                }
                Part::Call { id, name, arguments } => {
                    let block = self.block("assistant", "tool_use");
                    block
                        .raw(r#","id":"#)
                        .json(id)
                        .raw(r#","name":"#)
                        .json(name)
                        .raw(r#","input":"#)
                        .raw(arguments)
                }
            };
            block.raw("}");
        }
    }

    pub fn finish(mut self, blind: bool) -> Vec<Bytes> {
        self.rope.raw(if self.role.is_some() { "]}]}" } else { "]}" });
        let marks = self.cache_marks.into_iter().flatten().map(|offset| (offset, CACHE_MARK.into()));
        self.rope.into_chunks(marks.collect(), blind)
    }
}

//! Requests for Chat Completions, in the dialect of each server.

use std::sync::Arc;

use bytes::Bytes;
use coppice_protocol::{Effort, ModelChoice, ToolSpec};
use serde_json::{Value, json};

use super::{Part, Picture, Rope, open_request, version};
use crate::Endpoint;

const DEEPSEEK_MAX_TOKENS: u32 = 128_000;
/// These answer a field that they do not know with an error.
const STRICT_DOMAINS: &[&str] = &["groq.com", "mistral.ai", "cerebras.ai"];

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    DeepSeek,
    OpenAi,
    OpenRouter,
    Ollama,
    LlamaCpp,
    Strict,
    /// May be DeepSeek behind a gateway, under any model name.
    Unknown,
}

impl Dialect {
    fn of(endpoint: &Endpoint, model: &ModelChoice) -> Self {
        match model.provider.as_str() {
            _ if endpoint.is_under("deepseek.com") => Self::DeepSeek,
            _ if endpoint.is_under("openai.com") || endpoint.is_under("openai.azure.com") => Self::OpenAi,
            _ if endpoint.is_under("openrouter.ai") => Self::OpenRouter,
            _ if endpoint.is_under("ollama.com") => Self::Ollama,
            _ if STRICT_DOMAINS.iter().any(|domain| endpoint.is_under(domain)) => Self::Strict,
            "deepseek" => Self::DeepSeek,
            "openrouter" => Self::OpenRouter,
            "ollama" => Self::Ollama,
            "llama-cpp" => Self::LlamaCpp,
            _ => Self::Unknown,
        }
    }

    /// The fields that ask for this effort.
    fn effort(self, effort: Effort, model: &str) -> Value {
        let level = |max| match effort {
            Effort::Off => "none",
            Effort::Low => "low",
            Effort::High => "high",
            Effort::Max => max,
        };
        let deepseek =
            self == Self::DeepSeek || self == Self::Unknown && model.to_lowercase().contains("deepseek");
        match self {
            _ if deepseek && effort == Effort::Off => json!({"thinking": {"type": "disabled"}}),
            _ if deepseek => json!({"thinking": {"type": "enabled"}, "reasoning_effort": level("max")}),
            Self::OpenRouter => json!({"reasoning": {"effort": level("max")}}),
            Self::LlamaCpp => json!({"chat_template_kwargs": {"enable_thinking": effort != Effort::Off}}),
            _ => json!({"reasoning_effort": level("high")}),
        }
    }
}

#[derive(Clone)]
pub(super) struct Writer {
    rope: Rope,
    dialect: Dialect,
    started: bool,
}

impl Writer {
    pub fn new(
        endpoint: &Endpoint,
        model: &ModelChoice,
        system: &str,
        tools: &[ToolSpec],
        cap: Option<u64>,
    ) -> Self {
        let dialect = Dialect::of(endpoint, model);
        let name = model.model.as_str();
        let mut settings = model.effort.map_or(json!({}), |effort| dialect.effort(effort, name));
        settings["model"] = name.into();
        settings["stream"] = true.into();
        // Mistral sends its usage unasked, and rejects the question.
        if !endpoint.is_under("mistral.ai") {
            settings["stream_options"] = json!({"include_usage": true});
        }
        if !tools.is_empty() {
            settings["tools"] =
                tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
        }
        match dialect {
            Dialect::DeepSeek => settings["max_tokens"] = DEEPSEEK_MAX_TOKENS.into(),
            // From 5.4 on, this API takes tools only with reasoning switched off.
            Dialect::OpenAi if !tools.is_empty() && version(name, "gpt") >= Some((5, 4)) => {
                settings["reasoning_effort"] = "none".into();
            }
            Dialect::OpenRouter if name.contains("anthropic/") => {
                settings["cache_control"] = json!({"type": "ephemeral"});
            }
            _ => {}
        }
        if let Some(cap) = cap {
            settings[if dialect == Dialect::OpenAi { "max_completion_tokens" } else { "max_tokens" }] =
                cap.into();
        }
        let mut writer = Self { rope: open_request(&settings, "messages"), dialect, started: false };
        if !system.is_empty() {
            writer.message("system", system, &[]).raw("}");
        }
        writer
    }

    /// Leaves the message open for more fields.
    fn message(&mut self, role: &str, content: &str, pictures: &[Arc<Picture>]) -> &mut Rope {
        let separator = if std::mem::replace(&mut self.started, true) { "," } else { "" };
        self.rope
            .raw(separator)
            .raw(r#"{"role":"#)
            .json(role)
            .raw(r#","content":"#)
            .content("text", content, pictures)
    }

    pub fn user(&mut self, text: &str, pictures: &[Arc<Picture>]) {
        self.message("user", text, pictures).raw("}");
    }

    pub fn result(&mut self, id: &str, text: &str) {
        self.message("tool", text, &[]).raw(r#","tool_call_id":"#).json(id).raw("}");
    }

    pub fn assistant(&mut self, parts: &[Part]) {
        let (mut content, mut reasoning, mut details, mut calls) =
            (String::new(), String::new(), None, Vec::new());
        for part in parts {
            match part {
                Part::Text(text) => content.push_str(text),
                Part::Thought { text, .. } => reasoning.push_str(text),
                Part::Sealed(data) => details = serde_json::from_str::<Vec<Value>>(data).ok(),
                Part::Call { id, name, arguments } => calls.push(
                    json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}),
                ),
            }
        }
        let dialect = self.dialect;
        let message = self.message("assistant", &content, &[]);
        match (dialect, details) {
            (Dialect::OpenAi | Dialect::Strict, _) => {}
            (Dialect::Ollama, _) => _ = message.raw(r#","reasoning":"#).json(&reasoning),
            (_, Some(details)) => _ = message.raw(r#","reasoning_details":"#).json(&details),
            // DeepSeek demands the field even where it is empty, and other servers pass over it.
            (_, None) => _ = message.raw(r#","reasoning_content":"#).json(&reasoning),
        }
        if !calls.is_empty() {
            message.raw(r#","tool_calls":"#).json(&calls);
        }
        message.raw("}");
    }

    pub fn finish(mut self, blind: bool) -> Vec<Bytes> {
        self.rope.raw("]}");
        self.rope.into_chunks(Vec::new(), blind)
    }
}

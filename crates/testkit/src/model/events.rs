//! An answer as the events of each wire format.

use serde_json::{Value, json};

use super::say::{Ending, Part, Say};

const PACED_CHARS: usize = 6;
const BYTES_PER_TOKEN: usize = 4;

pub(super) struct Answer<'a> {
    pub say: &'a Say,
    /// Keeps ids unique across requests.
    pub serial: usize,
    pub request_bytes: usize,
    /// How much of the request repeats the one before it.
    pub cached_bytes: usize,
}

impl Answer<'_> {
    /// Chat Completions, as DeepSeek speaks it.
    pub fn openai(&self) -> Vec<String> {
        let chunk = |delta: Value, finish: Option<&str>| {
            json!({
                "id": format!("chat-{}", self.serial), "object": "chat.completion.chunk", "model": "scripted",
                "created": 0, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
            })
        };
        let mut deltas = vec![json!({"role": "assistant", "content": null, "reasoning_content": ""})];
        let mut index = 0;
        for part in &self.say.parts {
            let pieces = self.pieces(part).into_iter();
            match part {
                Part::Text(_) => deltas.extend(pieces.map(|piece| json!({"content": piece}))),
                Part::Thought(_) => deltas.extend(pieces.map(|piece| json!({"reasoning_content": piece}))),
                Part::Call { name, .. } => {
                    deltas.push(json!({"tool_calls": [{
                        "index": index, "id": format!("call_{}_{index}", self.serial), "type": "function",
                        "function": {"name": name, "arguments": ""},
                    }]}));
                    deltas.extend(pieces.map(
                        |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}),
                    ));
                    index += 1;
                }
            }
        }
        let mut events: Vec<_> = deltas.into_iter().map(|delta| chunk(delta, None).to_string()).collect();
        if self.say.ending == Ending::Whole {
            let (input, cached) = self.input_tokens();
            let output = self.output_tokens(|_| true);
            let reasoning = self.output_tokens(|part| matches!(part, Part::Thought(_)));
            let mut last = chunk(json!({}), Some(self.finish()));
            last["usage"] = json!({
                "prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output,
                "prompt_cache_hit_tokens": cached, "prompt_cache_miss_tokens": input - cached,
                "completion_tokens_details": {"reasoning_tokens": reasoning},
            });
            events.extend([last.to_string(), "[DONE]".into()]);
        }
        events.into_iter().map(|data| format!("data: {data}\n\n")).collect()
    }

    pub fn anthropic(&self) -> Vec<String> {
        let (input, cached) = self.input_tokens();
        let mut events = vec![json!({"type": "message_start", "message": {
            "id": format!("msg_{}", self.serial), "type": "message", "role": "assistant", "content": [],
            "usage": {
                "input_tokens": 0, "output_tokens": 1,
                "cache_read_input_tokens": cached, "cache_creation_input_tokens": input - cached,
            },
        }})];
        for (index, part) in self.say.parts.iter().enumerate() {
            let id = format!("{}_{index}", self.serial);
            let (block, kind, field) = match part {
                Part::Text(_) => (json!({"type": "text", "text": ""}), "text_delta", "text"),
                Part::Thought(_) => {
                    (json!({"type": "thinking", "thinking": ""}), "thinking_delta", "thinking")
                }
                Part::Call { name, .. } => (
                    json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
                    "input_json_delta",
                    "partial_json",
                ),
            };
            let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
            events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
            events.extend(self.pieces(part).iter().map(|piece| delta(json!({"type": kind, field: piece}))));
            if matches!(part, Part::Thought(_)) {
                events.push(delta(json!({"type": "signature_delta", "signature": format!("signed_{id}")})));
            }
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        if self.say.ending == Ending::Whole {
            let reason = match self.finish() {
                "stop" => "end_turn",
                "length" => "max_tokens",
                "tool_calls" => "tool_use",
                "content_filter" => "refusal",
                other => other,
            };
            let usage = json!({"output_tokens": self.output_tokens(|_| true)});
            events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
            events.push(json!({"type": "message_stop"}));
        }
        let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
        events.iter().map(frame).collect()
    }

    pub fn finish(&self) -> &str {
        let calls = self.say.parts.iter().any(|part| matches!(part, Part::Call { .. }));
        self.say.finish.as_deref().unwrap_or(if calls { "tool_calls" } else { "stop" })
    }

    pub fn pieces(&self, part: &Part) -> Vec<String> {
        if self.say.pace.is_none() {
            return vec![text_of(part).to_owned()];
        }
        text_of(part).chars().collect::<Vec<_>>().chunks(PACED_CHARS).map(String::from_iter).collect()
    }

    pub fn input_tokens(&self) -> (usize, usize) {
        (self.request_bytes / BYTES_PER_TOKEN, self.cached_bytes / BYTES_PER_TOKEN)
    }

    pub fn output_tokens(&self, counts: impl Fn(&Part) -> bool) -> usize {
        let parts = self.say.parts.iter().filter(|part| counts(part));
        parts.map(|part| text_of(part).len().div_ceil(BYTES_PER_TOKEN)).sum()
    }
}

pub(super) fn text_of(part: &Part) -> &str {
    let (Part::Text(text) | Part::Thought(text) | Part::Call { arguments: text, .. }) = part;
    text
}

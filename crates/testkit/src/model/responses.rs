//! OpenAI Responses: an answer as its events, and the rules for a request.

use serde_json::{Value, json};

use super::{
    events::{Answer, text_of},
    say::{Ending, Part},
};

impl Answer<'_> {
    pub fn responses(&self) -> Vec<String> {
        let response = format!("resp_{}", self.serial);
        let mut events = vec![
            json!({"type": "response.created", "response": {"id": response, "status": "in_progress", "error": null}}),
        ];
        let mut output = Vec::new();
        for (index, part) in self.say.parts.iter().enumerate() {
            let id = format!("{}_{index}", self.serial);
            let (mut item, kind, whole) = match part {
                Part::Text(text) => (
                    json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant", "content": []}),
                    "output_text",
                    json!({"content": [{"type": "output_text", "text": text, "annotations": []}]}),
                ),
                Part::Thought(text) => (
                    json!({"type": "reasoning", "id": format!("rs_{id}"), "summary": [], "encrypted_content": "unfinished"}),
                    "reasoning_summary_text",
                    json!({"summary": [{"type": "summary_text", "text": text}], "encrypted_content": format!("sealed_rs_{id}")}),
                ),
                Part::Call { name, .. } => (
                    json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": format!("call_{id}"), "name": name, "arguments": ""}),
                    "function_call_arguments",
                    json!({"arguments": text_of(part)}),
                ),
            };
            events.push(json!({"type": "response.output_item.added", "output_index": index, "item": item}));
            events.extend(self.pieces(part).iter().map(|piece| {
                json!({"type": format!("response.{kind}.delta"), "output_index": index, "item_id": item["id"], "delta": piece})
            }));
            item.as_object_mut().unwrap().extend(whole.as_object().unwrap().clone());
            events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
            output.push(item);
        }
        if self.say.ending == Ending::Whole {
            let (status, reason) = match self.finish() {
                "length" => ("incomplete", Some("max_output_tokens")),
                "content_filter" => ("incomplete", Some("content_filter")),
                _ => ("completed", None),
            };
            let (input, cached) = self.input_tokens();
            let reasoning = self.output_tokens(|part| matches!(part, Part::Thought(_)));
            events.push(json!({"type": format!("response.{status}"), "response": {
                "id": response, "object": "response", "status": status, "error": null, "output": output,
                "incomplete_details": reason.map(|reason| json!({"reason": reason})),
                "usage": {
                    "input_tokens": input, "input_tokens_details": {"cached_tokens": cached},
                    "output_tokens": self.output_tokens(|_| true), "output_tokens_details": {"reasoning_tokens": reasoning},
                    "total_tokens": input + self.output_tokens(|_| true),
                },
            }}));
        }
        events
            .iter()
            .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
            .collect()
    }
}

/// Why a server that stores nothing would answer 400.
pub(super) fn check(input: &[Value]) -> Result<(), String> {
    let mut unanswered = Vec::new();
    for (index, item) in input.iter().enumerate() {
        let refuse = |why: &str| Err(format!("input.{index}: {why}"));
        match item["type"].as_str() {
            Some("function_call") => unanswered.push(&item["call_id"]),
            Some("function_call_output") if !unanswered.contains(&&item["call_id"]) => {
                return refuse("no tool call found for this output");
            }
            Some("function_call_output") => unanswered.retain(|id| **id != item["call_id"]),
            Some("reasoning")
                if item["encrypted_content"] != format!("sealed_{}", item["id"].as_str().unwrap_or("")) =>
            {
                return refuse("the encrypted content cannot be verified");
            }
            Some("reasoning") if !input.get(index + 1).is_some_and(|next| next["id"].is_string()) => {
                return refuse("reasoning came without the item that followed it");
            }
            _ if item["role"] == "user" && !unanswered.is_empty() => {
                return refuse("a tool call has no output");
            }
            _ => {}
        }
    }
    if unanswered.is_empty() { Ok(()) } else { Err("the last tool call has no output".into()) }
}

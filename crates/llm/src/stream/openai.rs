//! Reads Chat Completions chunks.

use coppice_protocol::{Finish, Usage};
use serde_json::Value;

use super::{calls::Calls, draft::Draft, items, text};
use crate::fault::Fault;

#[derive(Default)]
pub(super) struct Reader {
    calls: Calls,
    /// OpenRouter's `reasoning_details`, with the fragments of each entry joined.
    details: Vec<Value>,
}

impl Reader {
    /// Also takes a whole completion, which has a `message` in place of a `delta`.
    pub fn chunk(&mut self, chunk: &Value, draft: &mut Draft) -> Result<(), Fault> {
        let choice = &chunk["choices"][0];
        if let Some(usage) = [&chunk["usage"], &choice["usage"]].into_iter().find(|usage| usage.is_object()) {
            draft.usage = read_usage(usage);
        }
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        // A server that sends both names puts the same text in each.
        let reasoning = [&delta["reasoning_content"], &delta["reasoning"]].map(text);
        draft.thought(reasoning.into_iter().find(|piece| !piece.is_empty()).unwrap_or_default());
        for detail in items(&delta["reasoning_details"]) {
            self.add_detail(detail, draft);
        }
        draft.text(text(&delta["content"]));
        draft.text(text(&delta["refusal"]));
        for part in items(&delta["content"]) {
            items(&part["thinking"]).iter().for_each(|piece| draft.thought(text(&piece["text"])));
            draft.text(text(&part["text"]));
        }
        for call in items(&delta["tool_calls"]) {
            self.calls.add(call, draft)?;
        }
        if !choice["error"].is_null() {
            return Err(Fault::from_event(choice));
        }
        match text(&choice["finish_reason"]) {
            "length" | "model_length" => draft.finish = Finish::Length,
            "content_filter" => return Err(Fault::Filtered),
            "insufficient_system_resource" => return Err(Fault::Garbled("word that it is out of capacity")),
            "error" | "abort" | "aborted" => return Err(Fault::Cut),
            _ => {}
        }
        Ok(())
    }

    fn add_detail(&mut self, detail: &Value, draft: &mut Draft) {
        let continued = self.details.last_mut().filter(|last| {
            last["type"] == detail["type"] && last["index"] == detail["index"] && !is_sealed(last)
        });
        let (Some(Value::Object(last)), Value::Object(fields)) = (continued, detail) else {
            draft.size += size_of::<Value>() + detail.to_string().len();
            return self.details.push(detail.clone());
        };
        for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            match last.get_mut(name) {
                Some(Value::String(so_far)) if name == "text" || name == "summary" => {
                    draft.size += text(value).len();
                    so_far.push_str(text(value))
                }
                Some(known) if known == value => {}
                _ => {
                    draft.size += name.len() + value.to_string().len();
                    last.insert(name.clone(), value.clone());
                }
            }
        }
    }

    pub fn finish(&mut self, draft: &mut Draft) -> Result<(), Fault> {
        self.calls.finish(draft)?;
        if draft.blocks.is_empty() && draft.finish == Finish::Complete {
            return Err(Fault::Garbled("an empty reply"));
        }
        // Details with no signature only repeat the thought.
        if self.details.iter().any(is_sealed) {
            draft.seal(Value::from(std::mem::take(&mut self.details)).to_string());
        }
        Ok(())
    }
}

fn is_sealed(detail: &Value) -> bool {
    !text(&detail["signature"]).is_empty() || !text(&detail["data"]).is_empty()
}

fn read_usage(usage: &Value) -> Usage {
    let count = |places: &[&str]| {
        let counts = places.iter().filter_map(|place| usage.pointer(place)?.as_u64());
        counts.max().unwrap_or(0).min(u32::MAX.into())
    };
    Usage {
        input: count(&["/prompt_tokens"]),
        cached: count(&[
            "/prompt_cache_hit_tokens",
            "/prompt_tokens_details/cached_tokens",
            "/cached_tokens",
        ]),
        cache_written: count(&["/prompt_tokens_details/cache_write_tokens"]),
        output: count(&["/completion_tokens"]),
        reasoning: count(&["/completion_tokens_details/reasoning_tokens"]),
    }
}

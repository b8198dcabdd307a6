//! Reads OpenAI Responses events.

use std::collections::HashMap;

use coppice_protocol::{Block, Finish, Usage};
use serde_json::{Value, json};

use super::{draft::Draft, items, text};
use crate::fault::Fault;

#[derive(Default)]
pub(super) struct Reader {
    /// The block of each call that has begun and not ended, by its `call_id`.
    open_calls: HashMap<String, usize>,
    /// See the writer.
    outline: Vec<Value>,
    /// Without any, the text is taken from the finished items.
    has_deltas: bool,
    has_items: bool,
    /// A reasoning item came with nothing that could be sent back.
    lost_reasoning: bool,
}

impl Reader {
    /// Returns whether the reply is complete. Also takes a whole response.
    pub fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<bool, Fault> {
        let (item, delta) = (&event["item"], text(&event["delta"]));
        match text(&event["type"]).trim_start_matches("response.") {
            "output_text.delta" | "refusal.delta" => {
                self.has_deltas = true;
                draft.text(delta);
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                self.has_deltas = true;
                draft.thought(delta);
            }
            "reasoning_summary_part.added" if event["summary_index"].as_u64() > Some(0) => {
                draft.thought("\n\n")
            }
            "output_item.added" => {
                draft.close_block();
                let (id, name) = (text(&item["call_id"]), text(&item["name"]));
                if item["type"] == "function_call" && !id.is_empty() && !name.is_empty() {
                    self.open_calls.insert(id.into(), draft.open_call(id, name));
                }
            }
            "output_item.done" => self.end_item(item, draft)?,
            "completed" | "incomplete" | "failed" => return self.end(&event["response"], draft),
            "error" => return Err(Fault::from_event(event)),
            _ if event["object"] == "response" => return self.end(event, draft),
            _ => {}
        }
        Ok(false)
    }

    fn end_item(&mut self, item: &Value, draft: &mut Draft) -> Result<(), Fault> {
        self.has_items = true;
        let joined = |list: &str, separator| {
            let parts = items(&item[list]).iter().map(|part| part.get("text").unwrap_or(&part["refusal"]));
            parts.map(text).collect::<Vec<_>>().join(separator)
        };
        let mut entry = json!({"type": item["type"], "id": item["id"], "phase": item["phase"]});
        match text(&item["type"]) {
            "reasoning" => {
                if !self.has_deltas {
                    draft.thought(&(joined("summary", "\n\n") + &joined("content", "")));
                }
                if text(&item["encrypted_content"]).is_empty() && items(&item["content"]).is_empty() {
                    self.lost_reasoning = true;
                    return Ok(());
                }
                entry = item.clone();
            }
            "message" if !joined("content", "").trim().is_empty() => {
                if !self.has_deltas {
                    draft.close_block();
                    draft.text(&joined("content", ""));
                }
            }
            "function_call" if text(&item["name"]).is_empty() => {
                return Err(Fault::Garbled("a tool call without a name, so none was run"));
            }
            "function_call" => {
                let id = text(&item["call_id"]);
                let block =
                    self.open_calls.remove(id).unwrap_or_else(|| draft.open_call(id, text(&item["name"])));
                draft.extend_arguments(block, text(&item["arguments"]));
            }
            _ => return Ok(()),
        }
        if let Value::Object(fields) = &mut entry {
            fields.retain(|name, value| !value.is_null() && name != "status");
        }
        draft.size += entry.to_string().len();
        self.outline.push(entry);
        Ok(())
    }

    fn end(&mut self, response: &Value, draft: &mut Draft) -> Result<bool, Fault> {
        draft.usage = read_usage(&response["usage"]);
        match (text(&response["status"]), text(&response["incomplete_details"]["reason"])) {
            ("failed", _) => return Err(Fault::from_event(&json!({"error": response["error"]}))),
            (_, "content_filter") => return Err(Fault::Filtered),
            ("incomplete", _) => draft.finish = Finish::Length,
            ("cancelled" | "queued" | "in_progress", _) => return Err(Fault::Cut),
            _ => {}
        }
        let has_items = self.has_items;
        for item in items(&response["output"]) {
            if !has_items || self.open_calls.contains_key(text(&item["call_id"])) {
                self.end_item(item, draft)?;
            }
        }
        if draft.finish != Finish::Complete {
            return Ok(true);
        }
        if !self.open_calls.is_empty() {
            return Err(Fault::Garbled("a tool call without its end, so none was run"));
        }
        if !self.has_items && !draft.blocks.iter().any(|block| matches!(block, Block::Text { .. })) {
            return Err(Fault::Garbled("an empty reply"));
        }
        let has_reasoning = self.outline.iter().any(|entry| entry["type"] == "reasoning");
        if has_reasoning || self.outline.iter().any(|entry| entry["phase"].is_string()) {
            if self.lost_reasoning {
                // An item that is named by its id must come with the reasoning before it.
                let others = self.outline.iter_mut().filter(|entry| entry["type"] != "reasoning");
                others.filter_map(Value::as_object_mut).for_each(|entry| _ = entry.remove("id"));
            }
            draft.seal(json!({"output": self.outline}).to_string());
        }
        Ok(true)
    }
}

fn read_usage(usage: &Value) -> Usage {
    let count = |place| usage.pointer(place).and_then(Value::as_u64).unwrap_or(0).min(u32::MAX.into());
    Usage {
        input: count("/input_tokens"),
        cached: count("/input_tokens_details/cached_tokens"),
        cache_written: count("/input_tokens_details/cache_write_tokens"),
        output: count("/output_tokens"),
        reasoning: count("/output_tokens_details/reasoning_tokens"),
    }
}

//! Reads Anthropic Messages events.

use std::collections::HashMap;

use coppice_protocol::Finish;
use serde_json::Value;

use super::{draft::Draft, items, text};
use crate::fault::Fault;

#[derive(Default)]
pub(super) struct Reader {
    /// The block of each call, by its index in the stream.
    calls: HashMap<Option<u64>, usize>,
    /// Present while a thought is open. It is kept only once the thought is whole.
    signature: Option<String>,
    uncached_input: u64,
}

impl Reader {
    /// Returns whether the reply is complete. Also takes a whole message.
    pub fn event(&mut self, event: &Value, draft: &mut Draft) -> Result<bool, Fault> {
        let index = event["index"].as_u64();
        match text(&event["type"]) {
            "message_start" => self.usage(&event["message"]["usage"], draft),
            "content_block_start" => self.start_block(index, &event["content_block"], draft)?,
            "content_block_delta" => self.extend_block(index, &event["delta"], draft),
            "content_block_stop" => self.stop_block(draft),
            "message_delta" => {
                self.usage(&event["usage"], draft);
                stop_reason(&event["delta"], draft)?;
            }
            "message_stop" => return Ok(true),
            "message" => {
                self.usage(&event["usage"], draft);
                for block in items(&event["content"]) {
                    self.start_block(None, block, draft)?;
                    self.stop_block(draft);
                }
                stop_reason(event, draft)?;
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }

    fn start_block(&mut self, index: Option<u64>, block: &Value, draft: &mut Draft) -> Result<(), Fault> {
        // Some servers stop their blocks only at the very end.
        self.stop_block(draft);
        match text(&block["type"]) {
            "text" => draft.text(text(&block["text"])),
            "thinking" => {
                draft.thought(text(&block["thinking"]));
                draft.size += text(&block["signature"]).len();
                self.signature = Some(text(&block["signature"]).into());
            }
            "redacted_thinking" => draft.seal(text(&block["data"]).into()),
            "tool_use" if text(&block["name"]).is_empty() => {
                return Err(Fault::Garbled("a tool call without a name, so none was run"));
            }
            "tool_use" => {
                let call = draft.open_call(text(&block["id"]), text(&block["name"]));
                self.calls.insert(index, call);
                if block["input"].as_object().is_some_and(|input| !input.is_empty()) {
                    draft.extend_arguments(call, &block["input"].to_string());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn extend_block(&mut self, index: Option<u64>, delta: &Value, draft: &mut Draft) {
        draft.text(text(&delta["text"]));
        draft.thought(text(&delta["thinking"]));
        if let Some(signature) = &mut self.signature {
            draft.size += text(&delta["signature"]).len();
            signature.push_str(text(&delta["signature"]));
        }
        if let Some(&call) = self.calls.get(&index) {
            draft.extend_arguments(call, text(&delta["partial_json"]));
        }
    }

    fn stop_block(&mut self, draft: &mut Draft) {
        if let Some(signature) = self.signature.take() {
            draft.sign(signature);
        }
        draft.close_block();
    }

    /// Each figure is a running total, and `input_tokens` leaves out the cached ones.
    fn usage(&mut self, usage: &Value, draft: &mut Draft) {
        let totals = &mut draft.usage;
        for (total, place) in [
            (&mut self.uncached_input, "/input_tokens"),
            (&mut totals.cached, "/cache_read_input_tokens"),
            (&mut totals.cache_written, "/cache_creation_input_tokens"),
            (&mut totals.output, "/output_tokens"),
            (&mut totals.reasoning, "/output_tokens_details/thinking_tokens"),
        ] {
            if let Some(count @ 1..) = usage.pointer(place).and_then(Value::as_u64) {
                *total = count.min(u32::MAX.into());
            }
        }
        totals.input = self.uncached_input + totals.cached + totals.cache_written;
    }
}

fn stop_reason(message: &Value, draft: &mut Draft) -> Result<(), Fault> {
    match text(&message["stop_reason"]) {
        "max_tokens" | "model_context_window_exceeded" => draft.finish = Finish::Length,
        "refusal" => return Err(Fault::Filtered),
        _ => {}
    }
    Ok(())
}

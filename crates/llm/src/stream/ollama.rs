//! Reads the lines of Ollama's own chat API.

use coppice_protocol::{Finish, Usage};
use serde_json::Value;

use super::{draft::Draft, items, text};
use crate::fault::Fault;

/// Returns whether the reply is complete.
pub(super) fn line(line: &Value, draft: &mut Draft) -> Result<bool, Fault> {
    let message = &line["message"];
    draft.thought(text(&message["thinking"]));
    draft.text(text(&message["content"]));
    // A call arrives whole.
    for call in items(&message["tool_calls"]) {
        let (name, arguments) = (text(&call["function"]["name"]), &call["function"]["arguments"]);
        if name.is_empty() {
            return Err(Fault::Garbled("a tool call without a name, so none was run"));
        }
        let block = draft.open_call(text(&call["id"]), name);
        if !arguments.is_null() {
            draft.extend_arguments(block, &arguments.to_string());
        }
    }
    if line["done"] != true {
        return Ok(false);
    }
    let count = |name: &str| line[name].as_u64().unwrap_or(0).min(u32::MAX.into());
    draft.usage =
        Usage { input: count("prompt_eval_count"), output: count("eval_count"), ..Usage::default() };
    if line["done_reason"] == "length" {
        draft.finish = Finish::Length;
    } else if draft.blocks.is_empty() {
        return Err(Fault::Garbled("an empty reply"));
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use coppice_protocol::{Block, ToolCall};

    use super::*;
    use crate::stream::{Decoder, Delta};

    const LINES: &str = r#"{"message":{"content":"","thinking":"想"},"done":false}
{"message":{"content":"好","tool_calls":[{"id":"a","function":{"name":"read","arguments":{"n":1}}}]},"done":false}
{"message":{"content":""},"done":true,"done_reason":"stop","prompt_eval_count":9,"eval_count":4}
"#;

    fn decode(bytes: &[u8]) -> Result<(Vec<Block>, Finish, Usage), Fault> {
        let mut ignore = |_: Delta<'_>| {};
        let mut decoder = Decoder::for_ollama(&mut ignore);
        bytes.chunks(1).try_for_each(|byte| decoder.feed(byte))?;
        decoder.end()?;
        Ok(decoder.into_draft().into_parts(true))
    }

    #[test]
    fn ollama_lines_make_a_reply_only_with_the_last() {
        let (blocks, finish, usage) = decode(LINES.as_bytes()).unwrap();
        let call = ToolCall { id: "a".into(), name: "read".into(), arguments: r#"{"n":1}"#.into() };
        let thought = Block::Thought { text: "想".into(), signature: None };
        assert_eq!(blocks, [thought, Block::Text { text: "好".into() }, Block::ToolCall(call)]);
        assert_eq!((finish, usage.input, usage.output), (Finish::Complete, 9, 4));
        assert_eq!(decode(&LINES.as_bytes()[..LINES.len() - 5]).unwrap_err(), Fault::Cut);
        assert!(matches!(decode(br#"{"error":"out of memory"}"#), Err(Fault::Reported { .. })));
    }
}

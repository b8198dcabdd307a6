use coppice_protocol::{Block, Finish, ToolCall, Usage, WireFormat};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

#[derive(Debug, PartialEq)]
struct Decoded {
    outcome: Result<Finish, Fault>,
    blocks: Vec<Block>,
    usage: Usage,
}

/// Also checks that the deltas add up to the blocks.
fn decode<'a>(format: WireFormat, chunks: impl IntoIterator<Item = &'a [u8]>) -> Decoded {
    let mut streamed = std::collections::BTreeMap::<usize, String>::new();
    let mut on_delta = |delta: Delta<'_>| {
        if let Delta::Text { block, text } | Delta::Thought { block, text } = delta {
            assert!(!text.is_empty());
            streamed.entry(block).or_default().push_str(text);
        }
    };
    let mut decoder = Decoder::new(format, &mut on_delta);
    let outcome = chunks.into_iter().try_for_each(|chunk| decoder.feed(chunk)).and_then(|()| decoder.end());
    let (blocks, finish, usage) = decoder.into_draft().into_parts(outcome.is_ok());
    for (index, so_far) in streamed.iter().filter(|_| outcome.is_ok()) {
        assert!(
            matches!(&blocks[*index], Block::Text { text } | Block::Thought { text, .. } if text == so_far)
        );
    }
    Decoded { outcome: outcome.map(|()| finish), blocks, usage }
}

fn frames(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta}]})
}

fn openai(events: impl IntoIterator<Item = Value>) -> Decoded {
    decode(WireFormat::OpenAi, [(frames(events) + "data: [DONE]\n\n").as_bytes()])
}

fn said(text: &str) -> Block {
    Block::Text { text: text.into() }
}

fn thought(text: &str, signature: Option<&str>) -> Block {
    Block::Thought { text: text.into(), signature: signature.map(Into::into) }
}

fn call(id: &str, name: &str, arguments: &str) -> Block {
    Block::ToolCall(ToolCall { id: id.into(), name: name.into(), arguments: arguments.into() })
}

const ARGUMENTS: &str = r#"{"path":"树🌳.txt"}"#;

/// A stream, and what it holds.
type Sample = (String, Vec<Block>, Usage);

fn openai_sample() -> Sample {
    let usage = json!({
        "prompt_tokens": 100, "prompt_cache_hit_tokens": 64, "completion_tokens": 20,
        "completion_tokens_details": {"reasoning_tokens": 7},
    });
    let events = [
        delta(json!({"role": "assistant", "content": null, "reasoning_content": ""})),
        delta(json!({"reasoning_content": "想一想🤔"})),
        delta(json!({"content": "你好"})),
        delta(json!({"content": " 👋🏽"})),
        delta(json!({"tool_calls": [fragment((Some(0), "a", "read", r#"{"path":"树"#))]})),
        delta(json!({"tool_calls": [fragment((Some(0), "", "", r#"🌳.txt"}"#))]})),
        json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
        json!({"choices": [], "usage": usage}),
    ];
    let stream = format!(": keep-alive\n\n\ndata:\n\ndata\nx-new: 1\n\n{}data: [DONE]\n\n", frames(events));
    let blocks = vec![thought("想一想🤔", None), said("你好 👋🏽"), call("a", "read", ARGUMENTS)];
    (stream, blocks, Usage { input: 100, cached: 64, cache_written: 0, output: 20, reasoning: 7 })
}

fn anthropic_sample() -> Sample {
    let signed = |signature| json!({"type": "signature_delta", "signature": signature});
    let input = |piece| json!({"type": "input_json_delta", "partial_json": piece});
    let content = [
        (
            json!({"type": "thinking"}),
            vec![json!({"type": "thinking_delta", "thinking": "想🤔"}), signed("s1")],
        ),
        (json!({"type": "redacted_thinking", "data": "sealed"}), vec![]),
        (json!({"type": "thinking", "thinking": ""}), vec![signed("s2")]),
        (json!({"type": "text", "text": ""}), vec![]),
        (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": "你好 👋🏽"})]),
        (
            json!({"type": "tool_use", "id": "a", "name": "read", "input": {}}),
            vec![input(r#"{"path":"树"#), input(r#"🌳.txt"}"#)],
        ),
        (json!({"type": "tool_use", "id": "b", "name": "list", "input": {}}), vec![input("")]),
    ];
    let usage = json!({"input_tokens": 6, "cache_read_input_tokens": 64, "cache_creation_input_tokens": 30});
    let mut events =
        vec![json!({"type": "message_start", "message": {"usage": usage}}), json!({"type": "ping"})];
    for (index, (block, deltas)) in content.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.extend(
            deltas.iter().map(|d| json!({"type": "content_block_delta", "index": index, "delta": d})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {}, "usage": {"output_tokens": 20}}));
    events.push(json!({"type": "message_stop"}));
    let blocks = vec![
        thought("想🤔", Some("s1")),
        Block::SealedThought { data: "sealed".into() },
        thought("", Some("s2")),
        said("你好 👋🏽"),
        call("a", "read", ARGUMENTS),
        call("b", "list", "{}"),
    ];
    (frames(events), blocks, Usage { input: 100, cached: 64, cache_written: 30, output: 20, reasoning: 0 })
}

fn responses_sample() -> Sample {
    let item =
        |stage: &str, item: &Value| json!({"type": format!("response.output_item.{stage}"), "item": item});
    let read = json!({"type": "function_call", "call_id": "a", "name": "read", "arguments": ARGUMENTS});
    let usage =
        json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 64}, "output_tokens": 20});
    let events = [
        item("added", &json!({"type": "message"})),
        json!({"type": "response.output_text.delta", "delta": "你好 "}),
        json!({"type": "response.output_text.delta", "delta": "👋🏽"}),
        item("added", &read),
        item("done", &read),
        json!({"type": "response.completed", "response": {"status": "completed", "usage": usage}}),
    ];
    let usage = Usage { input: 100, cached: 64, output: 20, ..Usage::default() };
    let stream = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    (stream, vec![said("你好 👋🏽"), call("a", "read", ARGUMENTS)], usage)
}

fn samples() -> [(WireFormat, Sample); 3] {
    [
        (WireFormat::OpenAi, openai_sample()),
        (WireFormat::Responses, responses_sample()),
        (WireFormat::Anthropic, anthropic_sample()),
    ]
}

#[test]
fn a_stream_split_at_any_byte_gives_the_same_reply() {
    for (format, (stream, blocks, usage)) in samples() {
        let expected = Decoded { outcome: Ok(Finish::Complete), blocks, usage };
        for newline in ["\n", "\r\n"] {
            let bytes = stream.replace('\n', newline).into_bytes();
            for offset in 0..=bytes.len() {
                assert_eq!(decode(format, [&bytes[..offset], &bytes[offset..]]), expected, "at {offset}");
            }
            assert_eq!(decode(format, bytes.chunks(1)), expected);
        }
    }
}

#[test]
fn a_stream_cut_at_any_byte_fails_and_yields_no_call() {
    for (format, (stream, blocks, _)) in samples() {
        let stream = stream.trim_end().as_bytes();
        for length in 0..stream.len() {
            let cut = decode(format, [&stream[..length]]);
            assert_eq!(cut.outcome, Err(Fault::Cut), "at {length}");
            assert!(!cut.blocks.iter().any(|block| matches!(block, Block::ToolCall(_))));
        }
        assert!(decode(format, [&stream[..stream.len() - 1]]).blocks.contains(&said("你好 👋🏽")));
        assert_eq!(decode(format, [stream]).blocks, blocks, "the last blank line is optional");
    }
}

type Piece<'a> = (Option<u64>, &'a str, &'a str, &'a str);

fn fragment((index, id, name, arguments): Piece) -> Value {
    json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}})
}

/// The calls as `name arguments`, which must be the same in one chunk as in many.
fn assemble(pieces: &[Piece]) -> Result<Vec<String>, Fault> {
    let fragments: Vec<_> = pieces.iter().copied().map(fragment).collect();
    let apart = openai(fragments.iter().map(|fragment| delta(json!({"tool_calls": [fragment]}))));
    let together = openai([delta(json!({"tool_calls": fragments}))]);
    let [apart, together] = [apart, together].map(|decoded| {
        let mut ids = std::collections::HashSet::new();
        let describe = |block| match block {
            Block::ToolCall(call) if !call.id.is_empty() && ids.insert(call.id.clone()) => {
                format!("{} {}", call.name, call.arguments)
            }
            other => panic!("not a call with an id of its own: {other:?}"),
        };
        let calls = decoded.blocks.into_iter().map(describe).collect::<Vec<_>>();
        decoded.outcome.map(|_| calls)
    });
    assert_eq!(apart, together);
    apart
}

#[test]
fn calls_are_assembled_whatever_the_server_does_with_index_and_id() {
    let (zero, one) = (Some(0), Some(1));
    let indexes = [
        [zero, zero, zero, one, one, one],
        [None; 6],
        [zero; 6],
        [0, 1, 2, 3, 4, 5].map(Some),
        [zero, zero, one, one, one, Some(2)],
        [zero, zero, zero, zero, one, one],
        [zero, None, None, one, None, None],
    ];
    let ids =
        [["a", "", "", "b", "", ""], [""; 6], ["a", "a", "a", "b", "b", "b"], ["a", "b", "c", "d", "e", "f"]];
    let arguments = ["", r#"{"p":"}"#, r#"1"}"#, "", r#"{"p":"#, "{}}"];
    let names = ["read", "", "", "read", "", ""];
    let expected = Ok(vec![r#"read {"p":"}1"}"#.to_owned(), r#"read {"p":{}}"#.to_owned()]);
    for index in indexes {
        for id in ids {
            let pieces: Vec<_> = (0..6).map(|at| (index[at], id[at], names[at], arguments[at])).collect();
            assert_eq!(assemble(&pieces), expected, "{pieces:?}");
        }
    }
}

#[test]
fn repeats_and_interleaving_give_each_call_once() {
    let (zero, one) = (Some(0), Some(1));
    let cases: &[(&[Piece], &[&str])] = &[
        (
            &[(zero, "a", "x", "{"), (one, "b", "y", "["), (zero, "", "", "}"), (one, "", "", "]")],
            &["x {}", "y []"],
        ),
        (&[(zero, "a", "x", "{"), (zero, "a", "x", "}"), (zero, "a", "x", "")], &["x {}"]),
        (&[(zero, "", "x", "{"), (zero, "", "x", "}"), (zero, "", "x", "")], &["x {}"]),
        (&[(zero, "a", "x", "{"), (zero, "", "", "}"), (zero, "a", "x", "{}")], &["x {}"]),
        (&[(zero, "a", "x", "[1]"), (one, "a", "x", "[2]")], &["x [1]", "x [2]"]),
        (&[(zero, "", "x", "[1]"), (zero, "", "x", "[2]")], &["x [1]", "x [2]"]),
        (&[(zero, "a", "", ""), (zero, "", "x", ""), (zero, "", "", "[]")], &["x []"]),
        (&[(zero, "a", "re", ""), (zero, "", "ad", "[]")], &["read []"]),
        (&[(zero, "a", "x", ""), (one, "b", "y", "[]")], &["x {}", "y []"]),
    ];
    for (pieces, expected) in cases {
        assert_eq!(assemble(pieces).unwrap(), *expected, "{pieces:?}");
    }
}

#[test]
fn an_ambiguous_or_nameless_call_is_an_error() {
    let (zero, one) = (Some(0), Some(1));
    let cases: &[&[Piece]] = &[
        &[(None, "a", "x", "{"), (None, "b", "y", "{"), (None, "", "", "}")],
        &[(zero, "a", "x", ""), (zero, "b", "y", ""), (zero, "", "", "{}")],
        &[(zero, "a", "x", "{}"), (one, "b", "y", r#"{"p":""#), (zero, "", "", "}")],
        &[(zero, "a", "", "{}")],
    ];
    for pieces in cases {
        assert!(matches!(assemble(pieces), Err(Fault::Garbled(_))), "{pieces:?}");
    }
}

#[test]
fn reasoning_and_usage_are_read_in_each_dialect() {
    let detail = |fields: Value| delta(json!({"reasoning": fields["text"], "reasoning_details": [fields]}));
    let cache = json!({"cached_tokens": 5, "cache_write_tokens": 3});
    let router = openai([
        detail(json!({"type": "reasoning.text", "index": 0, "text": "a"})),
        detail(json!({"type": "reasoning.text", "index": 0, "text": "b"})),
        detail(json!({"type": "reasoning.text", "index": 0, "signature": "s"})),
        delta(json!({"content": "\n"})),
        delta(json!({"content": "hi"})),
        json!({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": cache}}),
    ]);
    let data = json!([{"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}]).to_string();
    assert_eq!(router.blocks, [thought("ab", None), said("\nhi"), Block::SealedThought { data }]);
    assert_eq!(router.usage, Usage { input: 9, cached: 5, cache_written: 3, output: 2, reasoning: 0 });
    assert_eq!(
        openai([delta(json!({"reasoning": "a", "reasoning_content": "a"}))]).blocks,
        [thought("a", None)]
    );
}

#[test]
fn a_reply_that_was_not_streamed_is_accepted() {
    let calls = [fragment((None, "a", "read", ARGUMENTS))];
    let completion = json!({"choices": [{"message": {"content": "hi", "tool_calls": calls}}]});
    let message = json!({"type": "message", "content": [
        {"type": "text", "text": "hi"}, {"type": "tool_use", "id": "a", "name": "read", "input": {"path": "树🌳.txt"}},
    ]});
    for (format, body) in [(WireFormat::OpenAi, completion), (WireFormat::Anthropic, message)] {
        let decoded = decode(format, [format!("\n\n{body:#}").as_bytes()]);
        assert_eq!(decoded.outcome, Ok(Finish::Complete));
        assert_eq!(decoded.blocks, [said("hi"), call("a", "read", ARGUMENTS)]);
    }
}

#[test]
fn an_endless_line_or_reply_stops_at_the_limit() {
    let line = vec![b'x'; 1 << 20];
    let event = frames([delta(json!({"content": "x".repeat(1 << 20)}))]);
    for chunk in [&line[..], event.as_bytes()] {
        let outcome = decode(WireFormat::OpenAi, std::iter::repeat(chunk)).outcome;
        assert_eq!(outcome, Err(Fault::TooLarge(MAX_REPLY_BYTES)));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn interleaved_calls_keep_their_own_arguments(
        values in prop::collection::vec(r#"[a-c{}\[\]"\\ 树🌳]{0,12}"#, 1..4),
        turns in prop::collection::vec((0..3_usize, 1..6_usize), 0..30),
    ) {
        let arguments: Vec<_> = values.iter().map(|value| json!({"v": value}).to_string()).collect();
        let mut rests: Vec<&str> = arguments.iter().map(String::as_str).collect();
        let mut pieces: Vec<Piece> = (0..rests.len()).map(|at| (Some(at as u64), ["a", "b", "c"][at], "x", "")).collect();
        for (turn, length) in turns.into_iter().chain((0..3).map(|turn| (turn, 999))) {
            let at = turn % rests.len();
            let (piece, rest) = rests[at].split_at(rests[at].ceil_char_boundary(length));
            pieces.push((Some(at as u64), "", "", piece));
            rests[at] = rest;
        }
        prop_assert_eq!(assemble(&pieces), Ok(arguments.iter().map(|json| format!("x {json}")).collect()));
    }

    #[test]
    fn a_damaged_stream_decodes_the_same_however_it_is_split(
        sample in 0..2_usize,
        swaps in prop::collection::vec(any::<(usize, usize)>(), 0..6),
        damage in prop::collection::vec(any::<(usize, u8)>(), 0..3),
        size in 1..200_usize,
    ) {
        let (format, (stream, ..)) = &samples()[sample];
        let mut events: Vec<_> = stream.split_inclusive("\n\n").collect();
        let count = events.len();
        swaps.iter().for_each(|(a, b)| events.swap(a % count, b % count));
        let mut bytes = events.concat().into_bytes();
        damage.iter().for_each(|&(at, byte)| bytes[at % stream.len()] = byte);
        let [whole, split] = [decode(*format, [&bytes[..]]), decode(*format, bytes.chunks(size))].map(|mut decoded| {
            for block in &mut decoded.blocks {
                if let Block::ToolCall(call) = block {
                    call.id.clear();
                }
            }
            decoded
        });
        prop_assert_eq!(whole, split);
    }
}

#[test]
fn a_mutated_stream_that_fails_runs_no_call() {
    for (format, (stream, ..)) in samples() {
        coppice_testkit::fuzz_bytes(&[&stream], |bytes| {
            let Decoded { outcome, blocks, .. } = decode(format, bytes.chunks(61));
            let is_sound = |call: &ToolCall| outcome.is_ok() && !call.id.is_empty() && !call.name.is_empty();
            assert!(blocks.iter().all(|block| !matches!(block, Block::ToolCall(call) if !is_sound(call))));
        });
    }
}

use std::time::Duration;

use coppice_llm::Delta;
use coppice_protocol::{Finish, ToolCall};
use coppice_testkit::Say;
use proptest::{
    prelude::*,
    test_runner::{RngSeed, TestRunner},
};
use serde_json::json;

use super::*;

#[tokio::test]
async fn a_tool_call_and_its_result_go_round() {
    for format in FORMATS {
        let mut chat = Chat::new(format);
        chat.model.demand_key(KEY);
        let say = Say::think("Let me think").and_text("Reading 文件").and_call("read", json!({"path": "a"}));
        chat.model.push(say.paced(Duration::ZERO));
        let mut streamed = vec![String::new(); 3];
        let mut on_delta = |delta: Delta<'_>| {
            let (Delta::Text { block, text }
            | Delta::Thought { block, text }
            | Delta::Call { block, name: text }) = delta;
            streamed[block] += text;
        };
        let first = chat.client.stream(&chat.prompt, &CancellationToken::new(), &mut on_delta).await.unwrap();
        assert_eq!(streamed, ["Let me think", "Reading 文件", "read"]);
        let (_, call) = first.calls().next().unwrap();
        assert_eq!(call.arguments, r#"{"path":"a"}"#);

        // As after a restart.
        chat.prompt.push_reply(&serde_json::from_value(json!(first)).unwrap());
        chat.prompt.push_tool_result(&call.id, &"long ".repeat(50_000), false);
        let second = chat.answer(Say::text("Done")).await.unwrap();
        assert_eq!((second.text().as_str(), second.finish), ("Done", Finish::Complete));
        assert!(second.usage.cached > 0 && second.usage.input > 60_000 && second.usage.output > 0);
        let request = chat.model.last_request();
        assert_eq!(request.headers["content-length"], request.size.to_string());
        assert_eq!(request.tool_results()[0].len(), 250_000);
        assert!(request.body.to_string().contains("Let me think"));
    }
}

#[tokio::test]
async fn connections_are_used_again() {
    let chat = Chat::new(WireFormat::OpenAi);
    for _ in 0..20 {
        chat.answer(Say::text("Hi").paced(Duration::ZERO)).await.unwrap();
    }
    let peers: std::collections::HashSet<_> =
        chat.model.requests().iter().map(|request| request.peer).collect();
    assert!(peers.len() < 10, "{} connections", peers.len());
}

#[tokio::test]
async fn the_closing_event_ends_the_reply_though_the_connection_stays_open() {
    let stream = "data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\ndata: [DONE]\n\n";
    let reply = Chat::new(WireFormat::OpenAi).answer(Say::raw([stream]).stall()).await.unwrap();
    assert_eq!(reply.blocks, [said("Hi")]);
}

#[tokio::test]
async fn broken_arguments_are_kept_as_they_came_and_the_next_request_is_valid() {
    let broken = r#"{"path":"a","content":"half a str"#;
    for format in FORMATS {
        for (reason, finish) in
            [("length", Finish::Length), ("stop", Finish::Complete), ("tool_calls", Finish::Complete)]
        {
            let mut chat = Chat::new(format);
            let reply = chat.answer(Say::raw_call("write", broken).finish(reason)).await.unwrap();
            let (_, call) = reply.calls().next().unwrap();
            assert_eq!((call.arguments.as_str(), reply.finish), (broken, finish));
            chat.prompt.push_reply(&reply);
            chat.prompt.push_tool_result(&call.id, "Not JSON", true);
            chat.answer(Say::text("Sorry")).await.unwrap();
            assert!(!chat.model.last_request().body.to_string().contains("half a str"));
        }
    }
}

fn with_blocks(blocks: Vec<Block>) -> Reply {
    let (finish, usage) = (Finish::Complete, Default::default());
    Reply { model: choice(), blocks, finish, usage, first_token_ms: 0, duration_ms: 0 }
}

fn call(id: &str, arguments: &str) -> Block {
    Block::ToolCall(ToolCall { id: id.into(), name: "read".into(), arguments: arguments.into() })
}

#[tokio::test]
async fn calls_without_results_are_marked_interrupted() {
    for format in FORMATS {
        let mut chat = Chat::new(format);
        chat.prompt.push_reply(&with_blocks(["a", "b", "c"].map(|id| call(id, "{}")).into()));
        chat.prompt.push_user("Wait");
        chat.prompt.push_tool_result("a", "", false);
        chat.answer(Say::text("Fine")).await.unwrap();
        let request = chat.model.last_request();
        let interrupted: Vec<_> =
            request.tool_results().iter().map(|text| text.contains("interrupted")).collect();
        assert_eq!(interrupted, [false, true, true]);
        assert!(request.last_text().ends_with("Wait"));
    }
}

#[derive(Debug, Clone)]
enum Push {
    User(String),
    Reply(Vec<Block>),
    Result(String, String),
}

#[test]
fn any_history_gives_a_valid_request() {
    let (text, id) = ("[ a\"\\n\\\\树]{0,3}", "[ab:]");
    let block = prop_oneof![
        text.prop_map(|text| Block::Text { text }),
        (text, prop::option::of("s")).prop_map(|(text, signature)| Block::Thought { text, signature }),
        text.prop_map(|data| Block::SealedThought { data }),
        (id, r#"\{("a":1)?\}?|\[\]|"#).prop_map(|(id, arguments)| call(&id, &arguments)),
    ];
    let push = prop_oneof![
        text.prop_map(Push::User),
        prop::collection::vec(block, 0..4).prop_map(Push::Reply),
        (id, text).prop_map(|(id, text)| Push::Result(id, text)),
    ];
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (model, client) = (ScriptedModel::start(), Client::default());
    model.respond_with(|_| Say::text("Valid"));
    let config = ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(push, 0..10), |pushes| {
        for format in FORMATS {
            let mut prompt = greeting(&endpoint(format, model.base_url()));
            for push in &pushes {
                match push {
                    Push::User(text) => prompt.push_user(text),
                    Push::Reply(blocks) => prompt.push_reply(&with_blocks(blocks.clone())),
                    Push::Result(id, text) => prompt.push_tool_result(id, text, false),
                }
            }
            runtime.block_on(client.stream(&prompt, &CancellationToken::new(), &mut |_| {})).unwrap();
        }
        Ok(())
    });
    outcome.unwrap();
}

use coppice_protocol::{Effort, ErrorCode, ToolSpec};
use coppice_testkit::Say;
use serde_json::{Value, json};

use super::*;

fn events(events: &[Value]) -> Say {
    Say::raw(events.iter().map(|event| format!("data: {event}\n\n")))
}

#[tokio::test]
async fn reasoning_goes_back_sealed_and_in_place_and_only_to_its_own_model() {
    let mut chat = Chat::new(WireFormat::Responses);
    let reply = chat.answer(Say::think("Hm").and_text("Reading").and_call("read", json!({}))).await.unwrap();
    let before = chat.model.last_request();
    let tell = |prompt: &mut Prompt| {
        prompt.push_reply(&reply);
        prompt.push_tool_result("call_1_2", "text", false);
    };
    tell(&mut chat.prompt);
    chat.answer(Say::text("Done")).await.unwrap();
    let after = chat.model.last_request();
    assert_eq!((&after.body["store"], after.body.get("previous_response_id")), (&json!(false), None));
    assert!(after.messages().starts_with(before.messages()));
    let ids: Vec<_> = after.messages().iter().filter_map(|item| item["id"].as_str()).collect();
    assert_eq!(ids, ["rs_1_0", "msg_1_1", "fc_1_2"]);
    assert_eq!(after.messages()[1]["encrypted_content"], "sealed_rs_1_0");

    let other = ModelChoice { model: "other".into(), ..choice() };
    chat.prompt = Prompt::new(&endpoint(WireFormat::Responses, chat.model.base_url()), &other, "", &[]);
    tell(&mut chat.prompt);
    chat.answer(Say::text("Done")).await.unwrap();
    assert!(chat.model.last_request().messages().iter().all(|item| item.get("id").is_none()));
}

#[tokio::test]
async fn a_response_that_is_not_streamed_works_and_its_phase_is_kept() {
    let mut chat = Chat::new(WireFormat::Responses);
    let message = json!({"type": "message", "id": "m", "phase": "commentary", "content": [{"type": "output_text", "text": "Hi"}]});
    let usage = json!({"input_tokens": 9, "input_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 2}, "output_tokens": 3});
    let whole = json!({"object": "response", "status": "completed", "error": null, "output": [message], "usage": usage});
    let reply = chat.answer(Say::status(200, whole)).await.unwrap();
    assert_eq!((reply.text().as_str(), reply.usage.cached, reply.usage.cache_written), ("Hi", 4, 2));
    chat.prompt.push_reply(&reply);
    chat.answer(Say::text("Done")).await.unwrap();
    assert_eq!(chat.model.last_request().messages()[1]["phase"], "commentary");
}

#[tokio::test]
async fn failures_inside_the_stream_are_told_apart() {
    let chat = Chat::new(WireFormat::Responses);
    for (name, code, is_retried) in [
        ("server_error", ErrorCode::Server, true),
        ("rate_limit_exceeded", ErrorCode::RateLimit, true),
        ("context_length_exceeded", ErrorCode::ContextWindow, false),
        ("insufficient_quota", ErrorCode::Quota, false),
        ("invalid_prompt", ErrorCode::Rejected, false),
    ] {
        let error = json!({"code": name, "message": "Why"});
        // The response repeats the request, whose words must not pass for the error's.
        let response =
            json!({"status": "failed", "error": error, "instructions": "Mind the context window."});
        let failed = json!({"type": "response.failed", "response": response});
        for event in [failed, json!({"type": "error", "code": name, "message": "Why"})] {
            let failure = chat.answer(events(&[event])).await.unwrap_err();
            assert_eq!((failure.error.code, failure.max_retries > 0), (code, is_retried), "{name}");
            assert!(failure.error.message.ends_with(": Why"), "{}", failure.error);
        }
    }
    let call = json!({"type": "function_call", "call_id": "a", "name": "bash"});
    let unfinished = [
        json!({"type": "response.output_item.added", "item": call}),
        json!({"type": "response.completed", "response": {"status": "completed", "output": []}}),
    ];
    assert_eq!(chat.answer(events(&unfinished)).await.unwrap_err().partial, []);
}

#[tokio::test]
async fn each_model_gets_an_effort_that_it_has_and_tools_that_are_not_strict() {
    let mut chat = Chat::new(WireFormat::Responses);
    let tools = [ToolSpec { name: "read".into(), description: String::new(), parameters: json!({}) }];
    for (name, effort, sent) in [
        ("gpt-6-sol", Effort::Max, json!("max")),
        ("gpt-5.5", Effort::Max, json!("xhigh")),
        ("o3", Effort::Off, json!("low")),
        ("gpt-5-mini", Effort::Off, json!("minimal")),
        ("gpt-4.1", Effort::High, Value::Null),
    ] {
        let model = ModelChoice { model: name.into(), effort: Some(effort), ..choice() };
        chat.prompt =
            Prompt::new(&endpoint(WireFormat::Responses, chat.model.base_url()), &model, "", &tools);
        chat.prompt.push_user("Hi");
        chat.answer(Say::text("Hi")).await.unwrap();
        let body = chat.model.last_request().body;
        assert_eq!((&body["reasoning"]["effort"], &body["tools"][0]["strict"]), (&sent, &json!(false)));
    }
}

use coppice_protocol::{Effort, Finish, Usage};
use serde_json::json;

use super::*;

fn choice(provider: &str, model: &str, effort: Option<Effort>) -> ModelChoice {
    ModelChoice { provider: provider.into(), model: model.into(), effort }
}

/// A preset's endpoint, or else the provider's name as a host. Nothing here is sent.
fn prompt(model: &ModelChoice) -> Prompt {
    let preset = crate::presets().into_iter().find(|preset| preset.id == model.provider);
    let custom = (WireFormat::OpenAi, format!("https://{}/v1", model.provider));
    let (format, base_url) = preset.map_or(custom, |preset| (preset.format, preset.base_url));
    // Responses has its own tests. These are for OpenAI's other format.
    let format = if format == WireFormat::Responses { WireFormat::OpenAi } else { format };
    let tool =
        ToolSpec { name: "read".into(), description: "Reads.".into(), parameters: json!({"type": "object"}) };
    Prompt::new(&Endpoint { name: "Test".into(), format, base_url, key: None }, model, "Be brief.", &[tool])
}

fn reply(model: &ModelChoice, blocks: Vec<Block>) -> Reply {
    let (finish, usage) = (Finish::Complete, Usage::default());
    Reply { model: model.clone(), blocks, finish, usage, first_token_ms: 0, duration_ms: 0 }
}

fn call(id: &str) -> Block {
    Block::ToolCall(ToolCall { id: id.into(), name: "read".into(), arguments: "{}".into() })
}

fn body(prompt: &Prompt) -> Value {
    serde_json::from_slice(&prompt.body().concat()).unwrap()
}

/// The request of `reader` after one step by `writer`.
fn after_step(reader: &ModelChoice, writer: &ModelChoice, blocks: Vec<Block>) -> Value {
    let mut prompt = prompt(reader);
    prompt.push_user("Go");
    prompt.push_reply(&reply(writer, blocks));
    prompt.push_tool_result("a", "Done", false);
    body(&prompt)
}

#[test]
fn reasoning_goes_back_to_all_but_the_servers_that_reject_it() {
    let thought = Block::Thought { text: " 想\n".into(), signature: None };
    for (provider, field) in [
        ("deepseek", Some("reasoning_content")),
        ("gateway.test", Some("reasoning_content")),
        ("notopenai.com", Some("reasoning_content")),
        ("ollama.com", Some("reasoning")),
        ("openai", None),
        ("api.groq.com", None),
    ] {
        let model = choice(provider, "any", None);
        for (blocks, text) in [(vec![thought.clone(), call("a")], " 想\n"), (vec![call("a")], "")] {
            let message = &after_step(&model, &model, blocks)["messages"][2];
            for name in ["reasoning_content", "reasoning"] {
                assert_eq!(
                    message[name].as_str(),
                    (field == Some(name)).then_some(text),
                    "{provider} {name}"
                );
            }
        }
    }
}

#[test]
fn signed_and_sealed_thoughts_go_only_to_the_model_that_wrote_them() {
    let writer = choice("anthropic", "claude-opus-5-5", None);
    let blocks = vec![
        Block::Thought { text: "secret".into(), signature: Some("s".into()) },
        Block::Text { text: "Hm".into() },
        Block::SealedThought { data: "secret too".into() },
        call("a"),
    ];
    let own =
        after_step(&ModelChoice { effort: Some(Effort::Max), ..writer.clone() }, &writer, blocks.clone());
    let expected = json!([
        {"type": "thinking", "thinking": "secret", "signature": "s"},
        {"type": "text", "text": "Hm"},
        {"type": "redacted_thinking", "data": "secret too"},
        {"type": "tool_use", "id": "a", "name": "read", "input": {}},
    ]);
    assert_eq!(own["messages"][1]["content"], expected);
    for other in [choice("anthropic", "claude-sonnet-5-5", None), choice("deepseek", "deepseek-flash", None)]
    {
        let request = after_step(&other, &writer, blocks.clone()).to_string();
        assert!(!request.contains("secret") && request.contains("Hm"), "{request}");
    }
}

#[test]
fn openrouter_gets_its_reasoning_details_back() {
    let model = choice("openrouter", "google/gemini", None);
    let details = json!([{"type": "reasoning.encrypted", "data": "x"}]);
    let request =
        after_step(&model, &model, vec![call("a"), Block::SealedThought { data: details.to_string() }]);
    assert_eq!(request["messages"][2]["reasoning_details"], details);
}

#[test]
fn effort_and_limits_are_put_in_each_servers_terms() {
    use Effort::*;
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    let mut bound = adaptive.clone();
    bound["block_binding"] = json!({"prefix_mismatch_behavior": "drop_block"});
    let (on, off) = (json!({"type": "enabled"}), json!({"type": "disabled"}));
    let cases = [
        (
            "deepseek",
            "deepseek-flash",
            Some(Max),
            json!({"thinking": on, "reasoning_effort": "max", "max_tokens": 128_000}),
        ),
        ("gateway.test", "DeepSeek-V4", Some(Off), json!({"thinking": off})),
        ("gateway.test", "any", None, json!({})),
        ("openai", "gpt-5-2025-08-07", Some(Low), json!({"reasoning_effort": "low"})),
        ("openai", "gpt-4o", None, json!({})),
        ("openai", "gpt-6-sol", Some(High), json!({"reasoning_effort": "none"})),
        ("openrouter", "x/y", Some(Max), json!({"reasoning": {"effort": "max"}})),
        ("openrouter", "anthropic/y", None, json!({"cache_control": {"type": "ephemeral"}})),
        ("llama-cpp", "any", Some(Off), json!({"chat_template_kwargs": {"enable_thinking": false}})),
        ("anthropic", "claude-opus-4-7", None, json!({"max_tokens": 64_000, "thinking": adaptive})),
        ("anthropic", "claude-opus-4-7", Some(Off), json!({"max_tokens": 64_000, "thinking": off})),
        (
            "anthropic",
            "claude-opus-5-5",
            Some(Off),
            json!({"max_tokens": 64_000, "thinking": bound, "output_config": {"effort": "low"}}),
        ),
        (
            "anthropic",
            "claude-opus-4-20250514",
            Some(High),
            json!({"max_tokens": 32_000, "thinking": {"type": "enabled", "budget_tokens": 8_000}}),
        ),
    ];
    for (provider, model, effort, expected) in cases {
        let prompt = prompt(&choice(provider, model, effort));
        let mut settings = body(&prompt);
        assert_eq!(prompt.beta.is_some(), settings["thinking"] == bound);
        for common in ["model", "stream", "stream_options", "messages", "system", "tools"] {
            settings.as_object_mut().unwrap().remove(common);
        }
        assert_eq!(settings, expected, "{provider} {model}");
    }
}

#[test]
fn ids_from_another_provider_are_made_valid_and_unique() {
    let mut prompt = prompt(&choice("anthropic", "claude-opus-5-5", None));
    prompt.push_user("Go");
    for id in ["call_1", "call_1", "functions.read:0", "call_2"] {
        prompt.push_reply(&reply(&choice("other", "other", None), vec![call(id)]));
        prompt.push_tool_result(id, "Done", false);
    }
    let request = body(&prompt);
    let mut ids = HashSet::new();
    for step in request["messages"].as_array().unwrap()[1..].chunks(2) {
        let id = step[0]["content"][0]["id"].as_str().unwrap();
        assert!(id.starts_with("call_") && ids.insert(id));
        assert_eq!(step[1]["content"][0]["tool_use_id"], id);
    }
    assert_eq!(ids.len(), 4);
}

#[test]
fn requests_share_their_bytes_and_move_the_cache_marks() {
    let model = choice("anthropic", "claude-opus-5-5", None);
    let mut prompt = prompt(&model);
    prompt.push_user("Go");
    let mut starts = HashSet::new();
    for step in 0..12 {
        let id = format!("id{step}");
        prompt.push_reply(&reply(&model, vec![call(&id)]));
        prompt.push_tool_result(&id, &"x".repeat(40_000), false);
        let chunks = prompt.body();
        starts.extend((step > 0).then(|| chunks[0].as_ptr()));
        let request = body(&prompt);
        let messages = request["messages"].as_array().unwrap();
        let marked =
            (0..messages.len()).filter(|&at| messages[at]["content"][0]["cache_control"].is_object());
        assert_eq!(marked.collect::<Vec<_>>(), [2 * step, 2 * step + 2]);
    }
    assert_eq!(starts.len(), 1);
}

#[test]
fn ollama_is_asked_for_a_window_and_to_drop_nothing() {
    let model = choice("ollama", "qwen3", Some(Effort::Off));
    let prompt = prompt(&model);
    let window = crate::built_in_facts(Some(&prompt.endpoint), &model).context_window;
    let mut prompt = prompt.within(window);
    prompt.push_user("Go");
    prompt.push_reply(&reply(&model, vec![call("a")]));
    prompt.push_tool_result("a", "Done", false);
    let sent = body(&prompt);
    assert_eq!(sent["options"], json!({"num_ctx": 32_768}));
    assert_eq!([&sent["truncate"], &sent["shift"], &sent["think"]], [&json!(false); 3]);
    assert_eq!(sent["messages"][2]["tool_calls"][0]["function"], json!({"name": "read", "arguments": {}}));
    assert_eq!(sent["messages"][3]["tool_name"], "read");
}

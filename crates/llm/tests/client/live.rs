//! Against real servers: llama.cpp, which speaks all three formats, and Ollama. `docs/testing.md` says how.

use coppice_protocol::{ErrorCode, ToolSpec};
use serde_json::json;

use super::*;

#[tokio::test]
#[ignore = "needs llama-server at LLAMA_URL, started with --api-key sk-very-secret"]
async fn llama_cpp_calls_a_tool_and_reads_its_result() {
    let (client, running) = (Client::default(), CancellationToken::new());
    let parameters =
        json!({"type": "object", "properties": {"file_path": {"type": "string"}}, "required": ["file_path"]});
    let tools = [ToolSpec { name: "read".into(), description: "Reads a file.".into(), parameters }];
    for format in FORMATS {
        let endpoint = endpoint(format, std::env::var("LLAMA_URL").unwrap());
        let wrong = Endpoint { key: Some("sk-wrong-key".into()), ..endpoint.clone() };
        assert_eq!(client.list_models(&wrong).await.unwrap_err().code, ErrorCode::Auth);
        let model =
            ModelChoice { model: client.list_models(&endpoint).await.unwrap().remove(0).id, ..choice() };

        let mut prompt = Prompt::new(&endpoint, &model, "Be brief.", &tools);
        prompt.push_user("Read the file README.md");
        let first = client.stream(&prompt, &running, &mut |_| {}).await.unwrap();
        println!("{first:?}");
        let (_, call) = first.calls().next().unwrap();
        assert!(call.name == "read" && call.arguments.contains("README.md"));

        prompt.push_reply(&first);
        prompt.push_tool_result(&call.id, "The shop sells apples.", false);
        let second = client.stream(&prompt, &running, &mut |_| {}).await.unwrap();
        println!("{second:?}");
        assert!(!second.text().is_empty() && second.usage.input > 0 && second.usage.output > 0);

        prompt.push_user(&"far too long ".repeat(50_000));
        let failure = client.stream(&prompt, &running, &mut |_| {}).await.unwrap_err();
        assert_eq!(failure.error.code, ErrorCode::ContextWindow, "{}", failure.error);
    }
}

#[tokio::test]
#[ignore = "needs Ollama at OLLAMA_URL, with a model"]
async fn ollama_refuses_what_does_not_fit_the_window_that_it_was_asked_for() {
    let (client, running) = (Client::default(), CancellationToken::new());
    let endpoint = endpoint(WireFormat::OpenAi, std::env::var("OLLAMA_URL").unwrap());
    let endpoint = Endpoint { name: "Ollama".into(), ..endpoint };
    let model = ModelChoice { model: client.list_models(&endpoint).await.unwrap().remove(0).id, ..choice() };
    let ask = async |window| {
        let mut prompt = Prompt::capped(&endpoint, &model, "Be brief.", &[], Some(8)).within(Some(window));
        prompt.push_user(&("The shop sells apples. ".repeat(250) + "What does the shop sell?"));
        client.stream(&prompt, &running, &mut |_| {}).await
    };
    let failure = ask(1024).await.unwrap_err();
    assert_eq!(failure.error.code, ErrorCode::ContextWindow, "{}", failure.error);
    assert!(ask(2048).await.unwrap().usage.input > 1200);
}

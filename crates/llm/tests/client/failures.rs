use std::time::{Duration, SystemTime};

use coppice_llm::{MAX_RETRIES, retry_wait};
use coppice_protocol::ErrorCode::{self, *};
use coppice_testkit::{Gate, Say};
use serde_json::json;

use super::*;

const SOME_TEXT: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"Half\"}}]}\n\n";

fn retries(failure: &Failure) -> u32 {
    (0..).find(|&so_far| retry_wait(failure, so_far).is_none()).unwrap()
}

fn refusal(status: u16, message: &str) -> Say {
    Say::status(status, json!({"error": {"message": message}}))
}

#[tokio::test]
async fn each_failure_names_the_provider_the_cause_and_the_next_step() {
    let page = format!("<html><title>Bad gateway</title>{}</html>", "<p>noise</p>".repeat(20_000));
    let cases: [(Say, ErrorCode, u32, &str); 17] = [
        (refusal(401, &format!("Wrong key {KEY}")), Auth, 0, "Wrong key [key]"),
        (refusal(402, "Insufficient Balance"), Quota, 0, "Insufficient Balance"),
        (Say::status(429, json!({"error": {"code": "insufficient_quota"}})), Quota, 0, "quota is spent"),
        (refusal(400, "Your credit balance is too low"), Quota, 0, "too low"),
        (refusal(429, "Slow\n\u{1b} down"), RateLimit, 5, "Slow down"),
        (refusal(400, "This model's maximum context length is 8 tokens"), ContextWindow, 0, "8 tokens"),
        (refusal(400, "prompt is too long: 9 > 8"), ContextWindow, 0, "9 > 8"),
        (refusal(400, &format!("{}{KEY}", "长".repeat(395)).repeat(9)), Rejected, 0, "[key]…"),
        (refusal(404, "No model x"), Rejected, 0, "No model x"),
        (refusal(529, "Overloaded"), Server, 5, "HTTP 529"),
        (Say::status(502, &page), Server, 5, "Bad gateway"),
        (Say::status(200, &page), Server, 0, "does not answer like a model API"),
        (Say::status(200, json!({"error": {"code": 429, "message": "Busy"}})), RateLimit, 5, "Busy"),
        (Say::raw(["data: {oops\n\n"]), Server, 5, "not JSON"),
        (Say::text(" "), Server, 5, "empty reply"),
        (Say::text("No").finish("content_filter"), Rejected, 0, "content filter"),
        (Say::text("No").finish("insufficient_system_resource"), Server, 5, "capacity"),
    ];
    let chat = Chat::new(WireFormat::OpenAi);
    for (say, code, expected_retries, cause) in cases {
        let failure = chat.answer(say).await.unwrap_err();
        let message = &failure.error.message;
        assert_eq!((failure.error.code, retries(&failure)), (code, expected_retries), "{message}");
        assert!(message.starts_with("Acme ") && message.contains(cause), "{message}");
        assert!(message.chars().count() < 550 && !message.contains("sk-v") && failure.error.hint.is_some());
    }
}

#[tokio::test]
async fn a_cut_stream_keeps_its_text_and_drops_its_calls() {
    for format in FORMATS {
        let say = Say::text("Half").and_call("bash", json!({"command": "ls"})).cut();
        let failure = Chat::new(format).answer(say).await.unwrap_err();
        assert_eq!((failure.error.code, retries(&failure)), (StreamCut, MAX_RETRIES));
        assert_eq!(failure.partial, [said("Half")]);
    }
}

#[tokio::test]
async fn an_error_event_keeps_the_text_before_it_and_a_retry_sends_the_same_request() {
    let chat = Chat::new(WireFormat::OpenAi);
    let error =
        "event: error\ndata: {\"error\":{\"type\":\"overloaded_error\",\"message\":\"Overloaded\"}}\n\n";
    let failure = chat.answer(Say::raw([[SOME_TEXT, error, "data: [DONE]\n\n"].concat()])).await.unwrap_err();
    assert_eq!((failure.error.code, &failure.partial[..]), (Server, &[said("Half")][..]));
    assert_eq!(chat.answer(Say::text("Whole")).await.unwrap().blocks, [said("Whole")]);
    let requests = chat.model.requests();
    assert_eq!(requests[0].body, requests[1].body);
}

#[tokio::test]
async fn silence_is_a_retryable_timeout() {
    let mut chat = Chat::new(WireFormat::OpenAi);
    chat.client = Client::default().with_silence_timeout(Duration::from_millis(100));
    for say in [Say::text("Half").stall(), Say::text("Never").after(Gate::new())] {
        let failure = chat.answer(say).await.unwrap_err();
        assert_eq!((failure.error.code, retries(&failure)), (Timeout, MAX_RETRIES));
    }
}

#[tokio::test]
async fn keep_alives_count_as_activity() {
    let mut chat = Chat::new(WireFormat::OpenAi);
    chat.client = Client::default().with_silence_timeout(Duration::from_secs(2));
    let noise = [": keep-alive\n\n", "\n", "data:\n\n", "event: ping\ndata: {\"type\":\"ping\"}\n\n"];
    let chunks = noise.into_iter().cycle().take(44).chain([SOME_TEXT, "data: [DONE]\n\n"]);
    let reply = chat.answer(Say::raw(chunks).paced(Duration::from_millis(50))).await.unwrap();
    assert_eq!(reply.blocks, [said("Half")]);
}

#[tokio::test(flavor = "multi_thread")]
async fn stop_works_before_and_during_the_answer() {
    let chat = Chat::new(WireFormat::OpenAi);
    chat.model.push(Say::text("Never").after(Gate::new()));
    let stop = CancellationToken::new();
    let stopper = async {
        while chat.model.requests().is_empty() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        stop.cancel();
    };
    let mut ignore = |_: coppice_llm::Delta<'_>| {};
    let (outcome, ()) = tokio::join!(chat.client.stream(&chat.prompt, &stop, &mut ignore), stopper);
    assert_eq!(outcome.unwrap_err().error.code, Cancelled);

    chat.model.push(Say::text("Half").stall());
    let stop = CancellationToken::new();
    let failure = chat.client.stream(&chat.prompt, &stop, &mut |_| stop.cancel()).await.unwrap_err();
    assert_eq!((failure.error.code, retries(&failure)), (Cancelled, 0));
    assert_eq!(failure.partial, [said("Half")]);
}

#[tokio::test]
async fn short_waits_are_honoured_and_long_ones_reported() {
    let chat = Chat::new(WireFormat::OpenAi);
    let limited =
        async |wait: &str| chat.answer(refusal(429, "Slow").header("retry-after", wait)).await.unwrap_err();
    let seconds = limited("7").await;
    assert_eq!((retry_wait(&seconds, 0), retries(&seconds)), (Some(Duration::from_secs(7)), MAX_RETRIES));
    let date = limited(&httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(50))).await;
    assert!((11..=50).contains(&retry_wait(&date, 0).unwrap().as_secs()));
    let days = limited("259200").await;
    assert_eq!(retries(&days), 0);
    assert!(days.error.hint.unwrap().contains("3 days"));
    for useless in ["", "soon", "-1", "NaN"] {
        let failure = limited(useless).await;
        let waits: Vec<_> =
            (0..MAX_RETRIES).map(|so_far| retry_wait(&failure, so_far).unwrap().as_millis()).collect();
        assert!(waits.is_sorted() && (400..=500).contains(&waits[0]) && (8_000..=10_000).contains(&waits[4]));
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (chat, elsewhere) = (Chat::new(WireFormat::Anthropic), ScriptedModel::start());
    let redirect = Say::status(307, "").header("location", elsewhere.base_url() + "/messages");
    let failure = chat.answer(redirect).await.unwrap_err();
    assert_eq!(failure.error.code, Config);
    assert!(failure.error.message.contains(&elsewhere.base_url()) && elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_dead_endpoint_is_given_up_soon() {
    // Bound and not listening, so that nothing else can be at this port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let mut chat = Chat::new(WireFormat::OpenAi);
    chat.prompt =
        greeting(&endpoint(WireFormat::OpenAi, format!("http://me:hunter2@{address}/v1?key=hunter2")));
    let failure = chat.next().await.unwrap_err();
    assert_eq!((failure.error.code, retries(&failure)), (Network, 2));
    let message = failure.error.message;
    assert!(message.contains(&format!("http://{address}/v1")) && !message.contains("hunter2"), "{message}");
}

//! A request as the scripted model saw it, and the rules that real servers hold it to.

use std::{collections::BTreeMap, net::SocketAddr, time::Instant};

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Received {
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// Of the body, in bytes.
    pub size: usize,
    /// Requests on one connection have the same peer.
    pub peer: SocketAddr,
    /// When its last byte arrived.
    pub at: Instant,
    /// When the answer was ready to send, before any gate or pacing.
    pub answered_at: Instant,
}

impl Received {
    /// As sent. In the OpenAI format the first is the system prompt.
    pub fn messages(&self) -> &[Value] {
        items(self.body.get("input").unwrap_or(&self.body["messages"]))
    }

    /// The content of the last message.
    pub fn last_text(&self) -> String {
        self.messages().last().map(content).unwrap_or_default()
    }

    /// The system prompt and the content of every message, without thoughts and tool arguments.
    pub fn text(&self) -> String {
        let system = self.body.get("system").or(self.body.get("instructions")).map(content);
        system.into_iter().chain(self.messages().iter().map(content)).collect::<Vec<_>>().join("\n")
    }

    /// The text of every tool result, oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        self.messages().iter().flat_map(results).map(|(_, result)| content(result)).collect()
    }

    /// The names of the tools on offer.
    pub fn tools(&self) -> Vec<String> {
        let names =
            items(&self.body["tools"]).iter().map(|tool| &tool.get("function").unwrap_or(tool)["name"]);
        names.filter_map(Value::as_str).map(str::to_owned).collect()
    }

    /// The Base64 of every image, oldest first.
    pub fn images(&self) -> Vec<String> {
        self.messages().iter().flat_map(images).collect()
    }

    pub(super) fn asks_for_title(&self) -> bool {
        self.body.get("tools").is_none() && self.text().starts_with("You name conversations.")
    }

    fn is_anthropic(&self) -> bool {
        self.path.ends_with("/messages")
    }

    /// Why a real server would answer 400.
    pub(super) fn check(&self) -> Result<(), String> {
        if self.messages().is_empty() {
            return Err("the body is not JSON with at least one message".into());
        }
        if self.path.ends_with("/responses") {
            return super::responses::check(self.messages());
        }
        let mut unanswered: Vec<&Value> = Vec::new();
        for (index, message) in self.messages().iter().enumerate() {
            let refuse = |why: &str| Err(format!("messages.{index}: {why}"));
            for (id, _) in results(message) {
                let Some(position) = unanswered.iter().position(|call| *call == id) else {
                    return refuse("a tool result answers no open tool call");
                };
                unanswered.remove(position);
            }
            if message["role"] == "tool" {
                continue;
            }
            if !unanswered.is_empty() {
                return refuse("a tool call is not followed by its result");
            }
            let calls = items(&message["tool_calls"]);
            if !calls.is_empty() && !message["reasoning_content"].is_string() {
                return refuse("`reasoning_content` must be passed back with tool calls");
            }
            if self.is_anthropic() && has_blank_content(message) {
                return refuse("content must not be empty");
            }
            unanswered.extend(calls.iter().chain(blocks(message, "tool_use")).map(|call| &call["id"]));
        }
        if unanswered.is_empty() { Ok(()) } else { Err("the last tool call has no result".into()) }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn blocks<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&message["content"]).iter().filter(move |block| block["type"] == kind)
}

/// The tool results in a message of any format, each with the id of its call.
fn results(message: &Value) -> impl Iterator<Item = (&Value, &Value)> {
    let whole = message
        .get("tool_call_id")
        .or(message.get("output").and(message.get("call_id")))
        .map(|id| (id, message));
    whole.into_iter().chain(blocks(message, "tool_result").map(|block| (&block["tool_use_id"], block)))
}

fn images(message: &Value) -> Vec<String> {
    let parts = items(&message["content"]).iter().chain(items(&message["output"]));
    let data = |part: &Value| {
        let url = part["image_url"]["url"].as_str().or(part["image_url"].as_str());
        url.and_then(|url| Some(url.split_once(";base64,")?.1))
            .or(part["source"]["data"].as_str())
            .map(String::from)
    };
    parts.flat_map(|part| data(part).into_iter().chain(images(part))).collect()
}

fn has_blank_content(message: &Value) -> bool {
    message["content"].as_array().is_some_and(Vec::is_empty)
        || blocks(message, "text").any(|block| content(block).trim().is_empty())
}

fn content(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            parts.iter().map(content).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
        }
        _ => value
            .get("text")
            .or(value.get("content"))
            .or(value.get("output"))
            .map(content)
            .unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_real_servers_refuse_is_refused() {
        let accepts = |path: &str, messages: &[&Value]| {
            let (body, at) = (json!({"messages": messages}), Instant::now());
            let (headers, peer) = (BTreeMap::new(), ([127, 0, 0, 1], 0).into());
            Received { path: path.into(), headers, body, size: 0, peer, at, answered_at: at }.check().is_ok()
        };
        let user = json!({"role": "user", "content": "Hi"});
        let openai = [
            json!({"role": "assistant", "reasoning_content": "", "tool_calls": [{"id": "a"}]}),
            json!({"role": "tool", "tool_call_id": "a"}),
        ];
        let anthropic = [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a"}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}),
        ];
        for (path, [call, result]) in [("/chat/completions", &openai), ("/messages", &anthropic)] {
            assert!(accepts(path, &[&user, call, result, &user]));
            for unpaired in [&[call][..], &[result], &[call, &user, result], &[call, result, result]] {
                assert!(!accepts(path, unpaired), "{unpaired:?}");
            }
        }
        let thoughtless = json!({"role": "assistant", "tool_calls": [{"id": "a"}]});
        assert!(!accepts("/chat/completions", &[&thoughtless, &openai[1]]));
        assert!(!accepts(
            "/messages",
            &[&json!({"role": "user", "content": [{"type": "text", "text": " "}]})]
        ));
    }
}

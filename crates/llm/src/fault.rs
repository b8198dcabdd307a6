//! What can go wrong with a provider, and how each case is put to the user.

use std::time::Duration;

use coppice_protocol::{Error, ErrorCode, Usage};
use serde_json::Value;

use crate::{Endpoint, Failure, MAX_RETRIES, failure::LONGEST_WAIT};

const MAX_QUOTE_CHARS: usize = 400;
/// Few, since someone with a wrong address is waiting.
const CONNECT_RETRIES: u32 = 2;
const CHECK_ADDRESS: &str = "Check the provider's base URL. It usually ends in /v1.";
const TRY_AGAIN: &str = "Send the message again, or choose another model.";
const QUOTA_SIGNS: &[&str] = &[
    "insufficient_quota",
    "insufficient balance",
    "insufficient credits",
    "credit balance",
    "billing_error",
    "exceeded your current quota",
    "usage limits",
];
const CONTEXT_SIGNS: &[&str] = &[
    "context length",
    "context_length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
];

/// Some servers take an image for a malformed message, and say only that the content must be a string.
const IMAGE_SIGNS: &[&str] = &["image", "vision", "multimodal", "multi-modal", "must be a string"];

#[derive(Debug, PartialEq)]
pub(crate) enum Fault {
    BadAddress,
    BadKey,
    Cancelled,
    Unreachable(String),
    /// The connection broke before any answer.
    Dropped(String),
    Silent(Duration),
    Redirected(String),
    /// The provider's own error. One that arrives inside a 200 may have no status.
    Reported {
        status: Option<u16>,
        body: String,
        retry_after: Option<Duration>,
    },
    /// A 200 whose body is something else, such as a web page.
    NotAnApi(String),
    Garbled(&'static str),
    Cut,
    Filtered,
    TooLarge(usize),
}

impl Fault {
    pub fn from_transport(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        if error.is_connect() || error.is_builder() { Self::Unreachable(cause) } else { Self::Dropped(cause) }
    }

    /// An error that arrived as an event or as the body of a 200.
    pub fn from_event(event: &Value) -> Self {
        let error = event.get("error").unwrap_or(event);
        let by_type = match error["type"].as_str() {
            Some("invalid_request_error") => Some(400),
            Some("authentication_error") => Some(401),
            Some("permission_error") => Some(403),
            Some("not_found_error") => Some(404),
            Some("rate_limit_error") => Some(429),
            _ => None,
        };
        let by_code = match error["code"].as_str() {
            Some("rate_limit_exceeded") => Some(429),
            Some(code) if ["invalid_", "image", "policy"].iter().any(|word| code.contains(word)) => {
                by_type.or(Some(400))
            }
            _ => error["code"].as_u64().filter(|code| (400..600).contains(code)).map(|code| code as u16),
        };
        Self::Reported { status: by_code.or(by_type), body: event.to_string(), retry_after: None }
    }

    /// Whether the provider says that it cannot take a request's images.
    pub fn blames_images(&self) -> bool {
        let Self::Reported { status: Some(400 | 404 | 415 | 422 | 500 | 501), body, .. } = self else {
            return false;
        };
        let lower = body.to_lowercase();
        let shows = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        shows(IMAGE_SIGNS) && !shows(CONTEXT_SIGNS)
    }

    /// For a fault that [blames images](Self::blames_images). The next attempt leaves them out.
    pub fn explain_images(self, endpoint: &Endpoint, model: &str) -> Failure {
        let said =
            if let Self::Reported { body, .. } = &self { quote(body, endpoint) } else { String::new() };
        let message = format!("{} refuses the images for {model}, so they are left out{said}", endpoint.name);
        let error = Error::new(ErrorCode::Rejected, message).with_hint("Choose a model that can see images.");
        Failure { retry_after: Some(Duration::ZERO), ..failure(error, MAX_RETRIES) }
    }

    pub fn explain(self, endpoint: &Endpoint) -> Failure {
        use ErrorCode::*;
        let address = endpoint.address();
        let quoted = |text: &str| quote(text, endpoint);
        let (code, max_retries, what, hint) = match self {
            Self::Reported { status, body, retry_after } => {
                return Failure { retry_after, ..explain_report(endpoint, status, &body, retry_after) };
            }
            Self::Cancelled => return failure(Error::new(Cancelled, "Stopped."), 0),
            Self::BadAddress => {
                (Config, 0, "has a base URL that is not an http:// or https:// address".into(), CHECK_ADDRESS)
            }
            Self::BadKey => {
                (Auth, 0, "has an API key with characters that no key has".into(), "Paste the key again.")
            }
            Self::Unreachable(cause) => (
                Network,
                CONNECT_RETRIES,
                format!("cannot be reached at {address}{}", quoted(&cause)),
                "Check the base URL and your connection. If the server is your own, start it.",
            ),
            Self::Dropped(cause) => {
                let what = format!("dropped the connection at {address}{}", quoted(&cause));
                (Network, MAX_RETRIES, what, "Check your connection, then send the message again.")
            }
            Self::Silent(time) => {
                (Timeout, MAX_RETRIES, format!("sent nothing for {}", span(time)), TRY_AGAIN)
            }
            Self::Redirected(target) => (
                Config,
                0,
                format!("redirects {address} elsewhere{}", quoted(&target)),
                "Your key is never sent after a redirect. If you trust that address, make it the base URL.",
            ),
            Self::NotAnApi(body) => (
                Server,
                0,
                format!("does not answer like a model API at {address}{}", quoted(&body)),
                CHECK_ADDRESS,
            ),
            Self::Garbled(what) => (Server, MAX_RETRIES, format!("sent {what}"), TRY_AGAIN),
            Self::Cut => {
                (StreamCut, MAX_RETRIES, "broke off before the reply was complete".into(), TRY_AGAIN)
            }
            Self::Filtered => (
                Rejected,
                0,
                "stopped the reply with its content filter".into(),
                "Reword the message, or choose another model.",
            ),
            Self::TooLarge(limit) => {
                let what = format!("sent more than the limit of {} MiB", limit >> 20);
                (TooLarge, 0, what, "Ask for less at a time, or choose another model.")
            }
        };
        failure(Error::new(code, format!("{} {what}", endpoint.name)).with_hint(hint), max_retries)
    }
}

fn explain_report(endpoint: &Endpoint, status: Option<u16>, body: &str, wait: Option<Duration>) -> Failure {
    use ErrorCode::*;
    let lower = body.to_lowercase();
    let shows = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
    let (code, what, hint) = match status.unwrap_or(500) {
        status if status == 402 || shows(QUOTA_SIGNS) => (
            Quota,
            "says that the balance or quota is spent",
            "Add credit to the account, or choose another provider.",
        ),
        401 | 403 if endpoint.exposed_key().is_none() => {
            (Auth, "needs an API key", "Add the key in Settings, or set its environment variable.")
        }
        401 => (Auth, "rejected the API key", "Check the key in Settings, or its environment variable."),
        403 => (Auth, "denied access", "Check that the API key may use this model."),
        429 => (RateLimit, "is limiting the rate of requests", "Wait a little, then send the message again."),
        status if status == 413 || shows(CONTEXT_SIGNS) => (
            ContextWindow,
            "says that the conversation does not fit the model's context window",
            "Rewind, start a new session, or choose a model with a larger window.",
        ),
        404 | 405 => (
            Rejected,
            "has no such model or path",
            "Check the model's name and the provider's base URL, which usually ends in /v1.",
        ),
        408 | 504 => (Timeout, "timed out", TRY_AGAIN),
        500.. => (Server, "had a server error", TRY_AGAIN),
        _ => {
            (Rejected, "rejected the request", "Check the model's name and effort, or choose another model.")
        }
    };
    let max_retries = if matches!(code, RateLimit | Timeout | Server) { MAX_RETRIES } else { 0 };
    let hint = match wait.filter(|wait| *wait > LONGEST_WAIT && max_retries > 0) {
        Some(wait) => format!("It asks for a wait of {}. Try then, or choose another provider.", span(wait)),
        None => hint.into(),
    };
    let status = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let message = format!("{} {what}{status}{}", endpoint.name, quote(body, endpoint));
    failure(Error::new(code, message).with_hint(hint), max_retries)
}

fn failure(error: Error, max_retries: u32) -> Failure {
    Failure { error, partial: Vec::new(), usage: Usage::default(), retry_after: None, max_retries }
}

/// The gist of a server's text after a colon: one short line, without the key. Empty if it has none.
fn quote(body: &str, endpoint: &Endpoint) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    // OpenRouter keeps the upstream provider's words under `metadata`.
    let places =
        ["/error/metadata/raw", "/error/message", "/0/error/message", "/error", "/message", "/detail"];
    let gist = match places.iter().find_map(|place| json.pointer(place)?.as_str()) {
        Some(message) => message,
        None if body.trim_start().starts_with('<') => page_title(body).unwrap_or("a web page"),
        None => body,
    };
    let gist = endpoint.exposed_key().map_or(gist.into(), |key| hide(key, gist));
    let words = gist.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_QUOTE_CHARS) {
        _ if line.is_empty() => line,
        Some((end, _)) => format!(": {}…", &line[..end]),
        None => format!(": {line}"),
    }
}

/// A placeholder key such as `x` is hidden only as a whole word, or no message would be legible.
fn hide(key: &str, text: &str) -> String {
    if key.len() >= 8 || !key.chars().all(char::is_alphanumeric) {
        return text.replace(key, "[key]");
    }
    let is_break = |c: char| !c.is_alphanumeric();
    let hide_word = |word: &str| {
        if word.trim_end_matches(is_break) == key { word.replace(key, "[key]") } else { word.into() }
    };
    text.split_inclusive(is_break).map(hide_word).collect()
}

fn page_title(page: &str) -> Option<&str> {
    Some(page.split_once("<title>")?.1.split_once("</title>")?.0)
}

fn span(time: Duration) -> String {
    match time.as_secs() {
        0..2 => format!("{} ms", time.as_millis()),
        seconds @ 2..120 => format!("{seconds} seconds"),
        seconds @ 120..7_200 => format!("{} minutes", seconds / 60),
        seconds @ 7_200..172_800 => format!("{} hours", seconds / 3_600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

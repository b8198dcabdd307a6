//! Who is asking. Reaching loopback proves nothing: the agent's commands can, and so can any web page.
//!
//! Neither secret is a cookie, which a browser would also send to every other port of the machine.

use axum::{
    extract::Request,
    http::{HeaderMap, HeaderValue, header, uri::Authority},
    middleware::Next,
    response::Response,
};
use coppice_protocol::{Caller, Error, ErrorCode, Result};

/// Both live in this process's memory, and end with it.
pub struct Keys {
    /// It is printed, so it may well end up in a file or a variable that the agent can read.
    pub token: String,
    /// Only a link's code gets it.
    pub person: String,
}

pub fn secret() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

impl Keys {
    pub fn new() -> Self {
        Self { token: secret(), person: secret() }
    }

    pub fn caller(&self, headers: &HeaderMap) -> Result<Caller> {
        let given = text(headers, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        match given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key.trim()) {
            Some(key) if is_same(key, &self.person) => Ok(Caller::Person),
            Some(key) if is_same(key, &self.token) => Ok(Caller::Program),
            _ => Err(Error::new(ErrorCode::Auth, "The token is missing or wrong.").with_hint(
                "Send `Authorization: Bearer TOKEN`, with the token that `coppice serve` printed.",
            )),
        }
    }
}

/// In a time that does not tell how much of it was right.
fn is_same(given: &str, key: &str) -> bool {
    given.len() == key.len() && given.bytes().zip(key.bytes()).fold(0, |differ, (a, b)| differ | (a ^ b)) == 0
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Any port will do, since a tunnel has one of its own. Another site's name that resolves to this
/// machine fails the first check, and a page on another port the second.
fn check(headers: &HeaderMap) -> Result<()> {
    let host = text(headers, header::HOST).unwrap_or_default();
    let is_loopback = host.parse::<Authority>().is_ok_and(|authority| {
        !host.contains('@')
            && ["127.0.0.1", "localhost", "[::1]"]
                .iter()
                .any(|name| authority.host().eq_ignore_ascii_case(name))
    });
    if !is_loopback {
        return Err(Error::new(ErrorCode::Forbidden, "Coppice answers only as 127.0.0.1 or localhost.")
            .with_hint("From another machine, use an SSH tunnel."));
    }
    match headers.get(header::ORIGIN) {
        Some(origin) if !origin.as_bytes().eq_ignore_ascii_case(format!("http://{host}").as_bytes()) => {
            Err(Error::new(ErrorCode::Forbidden, "Pages of other origins may not call Coppice."))
        }
        _ => Ok(()),
    }
}

pub async fn check_origin(request: Request, next: Next) -> Response {
    let mut response = match check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) => super::respond(Err(error)),
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    response
}

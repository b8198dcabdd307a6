//! One request, within limits of size and time.

use std::time::Duration;

use coppice_protocol::{Error, ErrorCode, Result};
use reqwest::{Response, Url};

pub const PATIENCE: Duration = Duration::from_secs(30);
const MAX_BYTES: usize = 10 * 1024 * 1024;

/// With no scheme, `https` is meant.
pub fn parse_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
    let url = url.map_err(|cause| Error::invalid(format!("The URL is not valid: {cause}.")))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        _ => Err(Error::invalid("The URL must start with http:// or https://.")),
    }
}

pub fn failure(error: reqwest::Error) -> Error {
    let host = error.url().and_then(Url::host_str).unwrap_or("The server");
    if error.is_timeout() {
        return Error::new(
            ErrorCode::Timeout,
            format!("{host} did not answer within {} s.", PATIENCE.as_secs()),
        );
    }
    let causes = std::iter::successors(std::error::Error::source(&error), |cause| cause.source());
    let cause = causes.last().map_or_else(|| "the request failed".into(), ToString::to_string);
    Error::new(ErrorCode::Network, format!("{host} cannot be reached: {cause}."))
}

pub async fn body(mut response: Response) -> Result<Vec<u8>> {
    let too_large = || Error::new(ErrorCode::TooLarge, "The page is larger than 10 MiB.");
    if response.content_length().is_some_and(|length| length > MAX_BYTES as u64) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failure)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_BYTES {
            return Err(too_large());
        }
    }
    Ok(bytes)
}

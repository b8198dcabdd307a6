//! The page's files. They hold no secret, so they need no token. A release build embeds them, and a
//! debug build reads `dist/debug` as it runs.

use std::{
    path::{Component, Path},
    sync::LazyLock,
};

use axum::{
    http::{HeaderMap, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use coppice_protocol::{Error, PANEL_PAGE, PANEL_POLICY};

/// By path, compressed with gzip.
const PACKED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));
const ON_DISK: Option<&str> = if cfg!(debug_assertions) {
    Some(concat!(env!("CARGO_MANIFEST_DIR"), "/../../dist/debug"))
} else {
    None
};
const INDEX: &str = "index.html";

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    style-src-attr 'unsafe-inline'; img-src 'self' data:; font-src 'self'; connect-src 'self'; \
    frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The packed files cannot change while the process runs.
static VERSION: LazyLock<String> = LazyLock::new(|| format!("\"{}\"", super::access::secret()));

fn packed(name: &str) -> Option<&'static [u8]> {
    PACKED.iter().find(|(path, _)| *path == name).map(|(_, bytes)| *bytes)
}

pub fn has_page() -> bool {
    packed(INDEX).is_some() || ON_DISK.is_some_and(|folder| Path::new(folder).join(INDEX).exists())
}

pub async fn file(method: Method, uri: Uri, headers: HeaderMap) -> Response {
    let name = Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or(INDEX);
    if matches!(method, Method::GET | Method::HEAD)
        && let Some(content) = content(name, &headers).await
    {
        let headers = [
            (header::CONTENT_TYPE, media_type(name)),
            (header::CONTENT_SECURITY_POLICY, if uri.path() == PANEL_PAGE { PANEL_POLICY } else { POLICY }),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        return (headers, content).into_response();
    }
    if name == INDEX && !has_page() {
        let text = "This build of Coppice has no page, only the API under /api.\n\
            Install a package, or build it with `npm run build`.\n";
        return (StatusCode::NOT_FOUND, text).into_response();
    }
    super::respond(
        Err(Error::not_found("There is no such route.").with_hint("/api/openapi.json lists them.")),
    )
}

async fn content(name: &str, headers: &HeaderMap) -> Option<Response> {
    if let Some(bytes) = packed(name) {
        if headers.get(header::IF_NONE_MATCH).is_some_and(|known| *known == *VERSION) {
            return Some(StatusCode::NOT_MODIFIED.into_response());
        }
        return Some(
            ([(header::CONTENT_ENCODING, "gzip"), (header::ETAG, VERSION.as_str())], bytes).into_response(),
        );
    }
    let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let folder = ON_DISK.filter(|_| is_inside)?;
    Some(tokio::fs::read(Path::new(folder).join(name)).await.ok()?.into_response())
}

fn media_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("woff2") => "font/woff2",
        _ => "text/plain; charset=utf-8",
    }
}

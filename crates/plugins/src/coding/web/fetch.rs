//! `web_fetch`.

use std::{net::SocketAddr, sync::LazyLock};

use async_trait::async_trait;
use coppice_agent::{Access, Call, Intent, Output, Places, Tool, blocking};
use coppice_protocol::{ApprovalReason, Error, ErrorCode, Result, ToolStatus};
use htmd::options::{NestingDepthLimit, Options};
use regex::Regex;
use reqwest::{
    Response, Url,
    header::{ACCEPT, CONTENT_TYPE, LOCATION},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{address::is_public, http};

const MAX_REDIRECTS: usize = 10;
/// The converter recurses, so deeper elements are left out.
const MAX_DEPTH: usize = 100;
const NOT_CONTENT: [&str; 7] = ["script", "style", "noscript", "template", "svg", "iframe", "canvas"];

pub struct Fetch;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    url: String,
}

#[async_trait]
impl Tool for Fetch {
    type Arguments = Arguments;
    const NAME: &str = "web_fetch";
    const DESCRIPTION: &str = "Fetches a web page and gives its text as Markdown.";
    const CONCURRENT: bool = true;

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        let url = http::parse_url(&arguments.url)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::invalid("The URL must not hold a user name or a password."));
        }
        Ok(Intent::new(url.to_string(), Access::Fetch(url.into())))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let mut url = http::parse_url(&arguments.url)?;
        let mut approved = None;
        for _ in 0..=MAX_REDIRECTS {
            let addresses = super::unless_stopped(call, resolve(&url)).await?;
            let is_private = addresses.iter().any(|address| !is_public(address.ip()));
            if is_private && approved != Some(url.origin()) {
                call.approve(ApprovalReason::PrivateAddress, url.to_string()).await?;
                approved = Some(url.origin());
            }
            let response = super::unless_stopped(call, get(&url, &addresses, is_private)).await?;
            let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            let Some(location) = location else { return super::unless_stopped(call, read(response)).await };
            let next = url.join(&String::from_utf8_lossy(location.as_bytes()));
            let next = http::parse_url(
                next.map_err(|_| Error::invalid("The page redirects to no valid URL."))?.as_str(),
            )?;
            // Rules and hooks have seen only the host that the model named.
            if next.host_str() != url.host_str() {
                return Ok(Output::done(format!("{url} redirects to another host. Fetch {next} to follow.")));
            }
            url = next;
        }
        Err(Error::new(ErrorCode::Network, format!("The page redirects more than {MAX_REDIRECTS} times.")))
    }
}

async fn resolve(url: &Url) -> Result<Vec<SocketAddr>> {
    let url = url.clone();
    let unknown = |url: &Url| {
        Error::new(
            ErrorCode::Network,
            format!("The host {} is not known.", url.host_str().unwrap_or_default()),
        )
    };
    blocking(move || {
        url.socket_addrs(|| None).ok().filter(|found| !found.is_empty()).ok_or_else(|| unknown(&url))
    })
    .await
}

/// Connects to the addresses that were checked, whatever the name would resolve to by now.
async fn get(url: &Url, addresses: &[SocketAddr], is_private: bool) -> Result<Response> {
    let client = coppice_llm::Client::builder_for(url).timeout(http::PATIENCE);
    let client = client.resolve_to_addrs(url.host_str().unwrap_or_default(), addresses);
    let client = if is_private { client.no_proxy() } else { client }.build().map_err(http::failure)?;
    let request = client.get(url.clone()).header(ACCEPT, "text/markdown, text/html;q=0.9, */*;q=0.5");
    request.send().await.map_err(http::failure)
}

async fn read(response: Response) -> Result<Output> {
    let (url, status) = (response.url().clone(), response.status());
    let header = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let header = header.unwrap_or("text/plain").to_lowercase();
    let kind = header.split(';').next().unwrap_or_default().trim().to_owned();
    let is_text = kind.starts_with("text/")
        || ["json", "xml", "javascript", "yaml", "toml"].iter().any(|it| kind.ends_with(it));
    if !is_text && status.is_success() {
        return Err(
            Error::invalid(format!("The page is {kind}, not text.")).with_hint("Download it with a command.")
        );
    }
    let bytes = http::body(response).await?;
    let text = blocking(move || {
        let label =
            header.split("charset=").nth(1).and_then(|rest| rest.split(';').next()).unwrap_or_default();
        let encoding = encoding_rs::Encoding::for_label(label.trim_matches(['"', ' ']).as_bytes());
        let encoding = encoding.or_else(|| declared_encoding(&bytes));
        let text = encoding.unwrap_or(encoding_rs::UTF_8).decode(&bytes).0;
        Ok(coppice_render::plain(&if kind.contains("html") { markdown(&text)? } else { text.into() }))
    });
    let text = text.await?;
    Ok(match text.trim() {
        text if !status.is_success() => Output::new(
            ToolStatus::Failed,
            format!("{url} answered {status}.\n\n{}", crate::clip(text, 2000)),
        ),
        "" => Output::done(format!("{url} has no text. It may need a browser.")),
        text => Output::done(format!("From {url}:\n\n{text}")),
    })
}

/// What a page that is not UTF-8 says of itself, in a `<meta>` or an XML declaration.
fn declared_encoding(page: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)<(?:meta[^>]*charset|\?xml[^>]*encoding)\s*=\s*["']?([\w-]+)"#)
            .expect("a valid pattern")
    });
    str::from_utf8(page).err()?;
    let start = String::from_utf8_lossy(&page[..page.len().min(4096)]);
    let label = DECLARATION.captures(&start)?.get(1)?.as_str();
    // A declaration that can be read as ASCII is wrong if it says UTF-16.
    encoding_rs::Encoding::for_label(label.as_bytes()).map(encoding_rs::Encoding::output_encoding)
}

pub fn markdown(html: &str) -> Result<String> {
    static INLINE_DATA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\]\(<?data:[^)]*\)").expect("a valid pattern"));
    let options = Options {
        nesting_depth_limit: NestingDepthLimit::Omit(MAX_DEPTH),
        pad_table_cells: false,
        ..Options::default()
    };
    let converter = htmd::HtmlToMarkdown::builder().options(options).skip_tags(NOT_CONTENT.into()).build();
    Ok(INLINE_DATA.replace_all(&converter.convert(html).map_err(Error::internal)?, "]()").into())
}

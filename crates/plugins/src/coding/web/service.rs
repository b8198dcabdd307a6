//! The search service that the person set up, and its API.

use std::path::PathBuf;

use coppice_agent::{Agent, read_text, replace_text};
use coppice_protocol::{Error, ErrorCode, Result, SearchService, SearchServiceDraft, Secret, WebHit};
use coppice_store::excerpt;
use reqwest::{StatusCode, header::ACCEPT};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{fetch::markdown, http};

const HITS: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Service {
    pub service: SearchService,
    pub url: String,
    key: Secret,
}

/// With the other keys, where no tool can read it.
pub fn path(agent: &Agent) -> PathBuf {
    agent.data_folder().join("web-search.json")
}

impl Service {
    pub fn load(agent: &Agent) -> Result<Option<Self>> {
        let path = path(agent);
        let parse = |text: String| {
            serde_json::from_str(&text).map_err(|cause| {
                Error::new(ErrorCode::Config, crate::setup::problem(&path, cause.line(), "this is not valid"))
                    .with_hint("Set the search service up again.")
            })
        };
        read_text(&path)?.map(parse).transpose()
    }

    pub fn save(agent: &Agent, draft: Option<SearchServiceDraft>) -> Result<()> {
        let path = path(agent);
        match draft {
            Some(draft) => replace_text(&path, &json!(Self::of(agent, draft)?).to_string()),
            None if path.exists() => {
                std::fs::remove_file(&path).map_err(|cause| Error::io("delete", &path, cause))
            }
            None => Ok(()),
        }
    }

    pub fn of(agent: &Agent, SearchServiceDraft { service, url, key }: SearchServiceDraft) -> Result<Self> {
        let url = Some(url.trim()).filter(|url| !url.is_empty()).or(service.usual_url());
        let url =
            http::parse_url(url.ok_or_else(|| Error::invalid("Give the address of your SearXNG server."))?)?;
        let url = url.as_str().trim_end_matches('/').trim_end_matches("/search").to_owned();
        // A key is never sent to an address that it was not set for.
        let saved =
            Self::load(agent).ok().flatten().filter(|saved| saved.service == service && saved.url == url);
        let key = match (key.0.trim(), saved) {
            _ if service == SearchService::Searxng => String::new(),
            ("", Some(saved)) => saved.key.0,
            ("", None) => return Err(Error::invalid(format!("{} needs a key.", service.name()))),
            (key, _) if key.bytes().all(|byte| byte.is_ascii_graphic()) => key.into(),
            _ => {
                return Err(
                    Error::invalid("The key holds a character that no key has.").with_hint("Copy it again.")
                );
            }
        };
        Ok(Self { service, url, key: Secret(key) })
    }

    pub async fn search(&self, query: &str) -> Result<Vec<WebHit>> {
        let route = if self.service == SearchService::Brave { "res/v1/web/search" } else { "search" };
        let mut url = http::parse_url(&format!("{}/{route}", self.url))?;
        let client =
            coppice_llm::Client::builder_for(&url).timeout(http::PATIENCE).build().map_err(http::failure)?;
        let (request, list, snippet) = match self.service {
            SearchService::Brave => {
                url.query_pairs_mut().append_pair("q", query).append_pair("count", &HITS.to_string());
                (client.get(url).header("X-Subscription-Token", &self.key.0), "/web/results", "description")
            }
            SearchService::Tavily => {
                let body = json!({ "query": query, "max_results": HITS });
                (client.post(url).bearer_auth(&self.key.0).json(&body), "/results", "content")
            }
            SearchService::Searxng => {
                url.query_pairs_mut().append_pair("q", query).append_pair("format", "json");
                (client.get(url), "/results", "content")
            }
        };
        let response = request.header(ACCEPT, "application/json").send().await.map_err(http::failure)?;
        if !response.status().is_success() {
            return Err(self.refusal(response.status()));
        }
        let answer: Value = serde_json::from_slice(&http::body(response).await?).map_err(|_| {
            Error::new(ErrorCode::Server, format!("{} did not answer with JSON.", self.service.name()))
                .with_hint("Check its address.")
        })?;
        let hit = |found: &Value| {
            let url = found["url"]
                .as_str()
                .filter(|url| url.starts_with("http://") || url.starts_with("https://"))?;
            Some(WebHit {
                title: self.words(&found["title"], 200),
                url: excerpt(url, 2000),
                snippet: self.words(&found[snippet], 500),
            })
        };
        Ok(answer
            .pointer(list)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(hit)
            .take(HITS)
            .collect())
    }

    fn words(&self, value: &Value, limit: usize) -> String {
        let mut text = value.as_str().unwrap_or_default().to_owned();
        if self.service == SearchService::Brave {
            // Its texts are HTML, with the matches marked.
            let unmarked = text.replace("<strong>", "").replace("</strong>", "");
            text = markdown(&unmarked).map_or(unmarked, |text| text.replace('\\', ""));
        }
        excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "), limit)
    }

    /// The body is left out, since it may repeat the key.
    fn refusal(&self, status: StatusCode) -> Error {
        let (code, hint) = match (self.service, status.as_u16()) {
            (SearchService::Searxng, 403) => {
                (ErrorCode::Config, "Add json to search.formats in its settings.yml.")
            }
            (_, 401 | 403) | (SearchService::Brave, 422) => (ErrorCode::Auth, "Check the key."),
            (_, 429) => (ErrorCode::RateLimit, "Wait a moment, or check your plan."),
            (_, 500..) => (ErrorCode::Server, "Try again later."),
            _ => (ErrorCode::Rejected, "Check its address and your plan."),
        };
        Error::new(code, format!("{} answered {status}.", self.service.name())).with_hint(hint)
    }
}

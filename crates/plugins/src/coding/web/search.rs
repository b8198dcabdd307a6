//! `web_search`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{ApprovalReason, Error, ErrorCode, Result, ToolStatus, WebHit};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::service::Service;

const MAX_QUERIES: usize = 4;
const MAX_QUERY_CHARS: usize = 400;

pub struct Search {
    pub is_set_up: Arc<AtomicBool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// One to four.
    #[serde(default)]
    queries: Vec<String>,
    /// What models that know other agents send.
    #[schemars(skip)]
    query: Option<String>,
}

impl Arguments {
    fn all(&self) -> Vec<&str> {
        self.queries.iter().chain(&self.query).map(|query| query.trim()).filter(|it| !it.is_empty()).collect()
    }
}

#[async_trait]
impl Tool for Search {
    type Arguments = Arguments;
    const NAME: &str = "web_search";
    const DESCRIPTION: &str = "Searches the web, and gives titles, addresses and snippets.";
    const CONCURRENT: bool = true;

    fn offered(&self, _: &Conversation) -> bool {
        self.is_set_up.load(Ordering::Relaxed)
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        let queries = arguments.all();
        if !(1..=MAX_QUERIES).contains(&queries.len())
            || queries.iter().any(|it| it.chars().count() > MAX_QUERY_CHARS)
        {
            return Err(Error::invalid("Give one to four queries of at most 400 characters."));
        }
        Intent::about(queries.join(" · "))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let service = Service::load(call.agent)?.ok_or_else(|| {
            Error::new(ErrorCode::Config, "No search service is set up.")
                .with_hint("The user can add one in Settings, or with `coppice web use`.")
        })?;
        if !call.config.network {
            call.approve(ApprovalReason::Network, format!("{}\n{}", service.url, arguments.all().join("\n")))
                .await?;
        }
        let (mut sections, mut all, mut status) = (Vec::new(), Vec::<WebHit>::new(), ToolStatus::Failed);
        // One after the other, since small plans allow one request at a time.
        for query in arguments.all() {
            let text = match super::unless_stopped(call, service.search(query)).await {
                Ok(mut hits) => {
                    status = ToolStatus::Done;
                    hits.retain(|hit| all.iter().all(|known| known.url != hit.url));
                    let lines: Vec<_> = hits
                        .iter()
                        .map(|it| format!("- {}\n  {}\n  {}", it.title, it.url, it.snippet))
                        .collect();
                    all.extend(hits);
                    if lines.is_empty() { "Nothing new was found.".into() } else { lines.join("\n") }
                }
                Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
                Err(error) => format!("Error: {error}"),
            };
            sections.push(format!("## {query}\n{text}"));
        }
        Ok(Output { data: json!(all), ..Output::new(status, sections.join("\n\n")) })
    }
}

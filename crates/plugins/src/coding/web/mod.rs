//! Searching the web and fetching pages.

mod address;
mod fetch;
mod http;
mod search;
mod service;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, Call, Moment, Plugin, PluginRequest, StepContext};
use coppice_protocol::{
    Caller, Check, Context, Error, ErrorCode, Result, SearchServiceView, WebRequest, route,
};
use serde_json::Value;

use self::service::Service;

#[derive(Default)]
pub struct Web {
    /// As of the last start of a turn.
    can_search: Arc<AtomicBool>,
}

async fn unless_stopped<T>(call: &Call<'_>, work: impl Future<Output = Result<T>>) -> Result<T> {
    let stopped = || Err(Error::new(ErrorCode::Cancelled, "the user stopped the request."));
    call.cancel.run_until_cancelled(work).await.unwrap_or_else(stopped)
}

#[async_trait]
impl Plugin for Web {
    fn about(&self) -> About {
        About {
            id: "web",
            name: "Web",
            summary: "Lets the agent fetch pages, and search through a service that you set up.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(fetch::Fetch), Arc::new(search::Search { is_set_up: self.can_search.clone() })]
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if step.moment == Moment::TurnStart {
            self.can_search.store(service::path(step.agent).exists(), Ordering::Relaxed);
        }
        Ok(Vec::new())
    }

    async fn checks(&self, agent: &Arc<Agent>, _: Option<&Path>) -> Vec<Check> {
        match Service::load(agent) {
            Ok(service) => {
                service.map(|it| Check::of("web search", it.service.name(), Vec::new())).into_iter().collect()
            }
            Err(error) => vec![Check::of("web search", "", vec![error.to_string()])],
        }
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, WebRequest {
            GetSearchService(_) => Service::load(agent)?.map(|it| SearchServiceView { service: it.service, url: it.url }),
            SetSearchService(call) => Service::save(agent, call.0)?,
            TrySearchService(call) => Service::of(agent, call.0)?.search("coppice").await?,
        }}
    }
}

//! Tokens and cost. A rewind takes nothing out: the requests were made.

mod report;

use std::{collections::HashSet, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, GetSpent, KnownModel, ModelChoice, Result, UsageRequest, route,
};
use serde_json::Value;

pub struct Ledger;

#[async_trait]
impl Plugin for Ledger {
    fn about(&self) -> About {
        About {
            id: "usage",
            name: "Usage",
            summary: "Shows tokens, cache hits and cost by turn, session and day.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("usage", "", "Show what this session has cost")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let spent =
            report::spent(command.agent, GetSpent::Session(command.session.summary.id.clone())).await?;
        let text = match spent.cache_percent() {
            None => "This session has used no tokens yet.".into(),
            Some(percent) => format!(
                "This session: {} tokens in ({percent}% cached), {} out. Cost: {}.",
                spent.usage.input,
                spent.usage.output,
                spent.money().unwrap_or_else(|| "unknown, since the model has no prices".into()),
            ),
        };
        Ok(CommandOutcome::Notice { text })
    }

    async fn answer(&self, agent: &Arc<Agent>, _: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, UsageRequest {
            GetSpent(call) => report::spent(agent, call).await?,
            GetUsage(call) => report::usage(agent, call).await?,
            ListModels(_) => models(agent).await?,
        }}
    }
}

async fn models(agent: &Agent) -> Result<Vec<KnownModel>> {
    let (config, used) = (agent.config()?, agent.store.models_used().await?);
    let listed = config.providers.iter().flat_map(|(provider, _, models)| {
        models.iter().map(|model| ModelChoice {
            provider: provider.clone(),
            model: model.clone(),
            effort: None,
        })
    });
    let mut seen = HashSet::new();
    let all = used.into_iter().chain(listed);
    let known = all.filter(|choice| seen.insert(choice.key())).map(|choice| KnownModel {
        facts: config.facts(&choice),
        entry: config.models.get(&choice.key()).copied().unwrap_or_default(),
        choice,
    });
    Ok(known.collect())
}

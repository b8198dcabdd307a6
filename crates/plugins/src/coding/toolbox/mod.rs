//! `toolbox`: the model's way to the tools that are not worth their tokens in every request.

mod shelf;

use std::{any::Any, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, AnyTool, Call, Conversation, Intent, Output, Places, Plugin};
use coppice_protocol::{Error, LoadedTools, Result, ToolSpec};
use coppice_store::Session;
use serde::Deserialize;
use serde_json::{Value, json};

use self::shelf::{Shelf, names_in};

const NAME: &str = "toolbox";

pub struct Toolbox;

#[async_trait]
impl Plugin for Toolbox {
    fn about(&self) -> About {
        About {
            id: NAME,
            name: "Toolbox",
            summary: "Lets the agent find and load rare tools, so that they cost nothing until they are needed.",
        }
    }

    async fn found_tools(&self, agent: &Arc<Agent>, _: &Session) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(Browse(agent.clone()))]
    }

    fn found_tool_names(&self) -> Vec<String> {
        vec![NAME.into()]
    }
}

/// Its description names the enabled features, so it is made at run time.
struct Browse(Arc<Agent>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    query: Option<String>,
    load: Option<Vec<String>>,
}

#[async_trait]
impl AnyTool for Browse {
    fn name(&self) -> &str {
        NAME
    }

    fn spec(&self) -> ToolSpec {
        let plugins = self.0.enabled_plugins();
        let groups = plugins.iter().filter(|plugin| !plugin.tools().is_empty()).map(|it| it.about().id);
        let description = format!(
            "Finds and loads tools that are not in your list yet. Look here before you say that you lack one. \
             With no arguments, lists them. Groups: {}, and each MCP server.",
            groups.collect::<Vec<_>>().join(", ")
        );
        let parameters = json!({ "type": "object", "properties": {
            "query": { "type": "string", "description": "Keywords to search for." },
            "load": { "type": "array", "items": { "type": "string" }, "description": "Tools or groups to add to your list." },
        }});
        ToolSpec { name: NAME.into(), description, parameters }
    }

    fn concurrent(&self) -> bool {
        true
    }

    fn is_offered(&self, _: &Conversation) -> bool {
        true
    }

    fn prepare(&self, arguments: Value, _: &Places) -> Result<(Intent, Box<dyn Any + Send>)> {
        let arguments: Arguments = serde_json::from_value(arguments)
            .map_err(|cause| Error::invalid(format!("Invalid arguments for {NAME}: {cause}.")))?;
        let words = arguments.load.iter().flatten().chain(&arguments.query).map(String::as_str);
        Ok((Intent::about(words.collect::<Vec<_>>().join(", "))?, Box::new(arguments)))
    }

    async fn execute(&self, arguments: Box<dyn Any + Send>, call: &Call<'_>) -> Result<Output> {
        let Arguments { query, load } =
            *arguments.downcast().map_err(|_| Error::internal("Arguments of another tool."))?;
        let (query, load) = (query.unwrap_or_default(), load.unwrap_or_default());
        let named: Vec<_> = load.iter().map(String::as_str).chain(names_in(&query)).collect();
        let shelf = Shelf::of(call, &named).await;
        let mut parts = Vec::new();
        if !load.is_empty() {
            let names = shelf.pick(&load)?;
            parts.push(format!("In your list now: {}.", names.join(", ")));
            let add = |loaded: &mut LoadedTools| {
                loaded.0.extend(names);
                Ok(())
            };
            call.agent.change_state(&call.session.summary.id, add).await?;
        }
        if !query.trim().is_empty() {
            parts.push(shelf.search(&query));
        } else if load.is_empty() {
            parts.push(shelf.list());
        }
        Ok(Output::done(parts.join("\n\n")))
    }
}

//! A preset's other names for tools. They cost no tokens: a call finds one when it names no known tool.

use std::{any::Any, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{Agent, AnyTool, Call, Conversation, Intent, Output, Places, blocking};
use coppice_protocol::{Result, ToolSpec};
use coppice_store::Session;
use serde_json::Value;

use crate::{
    engine::Seat,
    preset::{Alias, library},
};

struct Aliased {
    name: String,
    alias: Alias,
    tool: Arc<dyn AnyTool>,
}

/// A member has its own preset's aliases, and any other session those of every preset.
pub(crate) async fn by_alias(agent: &Arc<Agent>, session: &Session, name: &str) -> Option<Arc<dyn AnyTool>> {
    let mut seat: Seat = agent.store.state(&session.summary.id).await.ok()?;
    let (config, wanted) = (agent.config_folder().to_owned(), name.to_owned());
    let alias = match seat.run.is_empty() {
        true => {
            blocking(move || Ok(library::all(&config).find_map(|(_, mut it)| it.aliases.remove(&wanted))))
                .await
                .ok()??
        }
        false => seat.aliases.remove(name)?,
    };
    for plugin in agent.enabled_plugins() {
        let found = plugin.found_tools(agent, session).await;
        if let Some(tool) = plugin.tools().into_iter().chain(found).find(|tool| tool.name() == alias.tool) {
            return Some(Arc::new(Aliased { name: name.into(), alias, tool }));
        }
    }
    None
}

#[async_trait]
impl AnyTool for Aliased {
    fn name(&self) -> &str {
        &self.name
    }

    fn spec(&self) -> ToolSpec {
        let mut description = format!("Another name for {}", self.alias.tool);
        if !self.alias.with.is_empty() {
            description += &format!(" with {}", Value::Object(self.alias.with.clone()));
        }
        ToolSpec { name: self.name.clone(), description, ..self.tool.spec() }
    }

    fn stands_for(&self) -> Option<&str> {
        Some(&self.alias.tool)
    }

    fn concurrent(&self) -> bool {
        self.tool.concurrent()
    }

    fn is_offered(&self, _: &Conversation) -> bool {
        false
    }

    fn prepare(&self, arguments: Value, places: &Places) -> Result<(Intent, Box<dyn Any + Send>)> {
        let Value::Object(given) = arguments else { return self.tool.prepare(arguments, places) };
        let renamed = given
            .into_iter()
            .map(|(name, value)| (self.alias.rename.get(&name).cloned().unwrap_or(name), value));
        self.tool.prepare(Value::Object(renamed.chain(self.alias.with.clone()).collect()), places)
    }

    async fn execute(&self, arguments: Box<dyn Any + Send>, call: &Call<'_>) -> Result<Output> {
        self.tool.execute(arguments, call).await
    }
}

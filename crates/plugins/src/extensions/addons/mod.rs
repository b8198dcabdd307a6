//! Other people's plugins. Their servers are run by `mcp`, and their commands and skills by `skills`.

mod manifest;
mod offer;
mod panel;
mod shelf;

use std::{path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest, blocking};
use coppice_protocol::{
    ADDONS_PLUGIN, Addon, AddonNews, AddonRequest, Caller, Check, CommandInfo, CommandOutcome, Error, Result,
    route,
};
use parking_lot::Mutex;
use serde_json::Value;

pub(crate) use self::shelf::enabled;
use self::{offer::Offer, shelf::Shelf};

const WATCH_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Addons {
    /// The last one that was shown to the person.
    offer: Mutex<Option<Offer>>,
}

async fn list(agent: &Agent) -> Result<Vec<Addon>> {
    let shelf = Shelf::of(agent);
    blocking(move || Ok(shelf.list())).await
}

async fn announce(agent: &Arc<Agent>) {
    crate::mcp::follow_files(agent).await;
    agent.publish(&AddonNews);
}

/// A window follows what `coppice plugin` does, at the cost of one `stat` a second.
async fn watch(agent: std::sync::Weak<Agent>, shelf: Shelf) {
    let mut known = shelf.changed_at();
    loop {
        tokio::time::sleep(WATCH_EVERY).await;
        let (Some(agent), now) = (agent.upgrade(), shelf.changed_at()) else { return };
        if std::mem::replace(&mut known, now) != now {
            announce(&agent).await;
        }
    }
}

#[async_trait]
impl Plugin for Addons {
    fn about(&self) -> About {
        About {
            id: ADDONS_PLUGIN,
            name: "Installed plugins",
            summary: "Runs the plugins that you install from a folder or a git URL.",
        }
    }

    async fn start(&self, agent: &Arc<Agent>) -> Result<()> {
        if agent.has_window() {
            tokio::spawn(watch(Arc::downgrade(agent), Shelf::of(agent)));
        }
        Ok(())
    }

    async fn finish(&self, _: &Arc<Agent>) {
        self.offer.lock().take();
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("plugins", "", "Show the panels of the installed plugins")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let line = |it: &Addon| {
            format!("{} {}{}", it.name, it.version, if it.enabled { "" } else { " (switched off)" })
        };
        let lines: Vec<_> = list(command.agent).await?.iter().map(line).collect();
        let text = match lines.is_empty() {
            true => "No plugin is installed. Add one with `coppice plugin add FOLDER`.".into(),
            false => lines.join("\n"),
        };
        Ok(CommandOutcome::Panel { panel: ADDONS_PLUGIN.into(), focus: None, text })
    }

    async fn checks(&self, agent: &Arc<Agent>, _: Option<&Path>) -> Vec<Check> {
        let addons = list(agent).await.unwrap_or_default();
        let fine = format!("{} installed", addons.len());
        vec![Check::of("plugins", fine, addons.into_iter().flat_map(|addon| addon.problems).collect())]
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, AddonRequest {
            ListAddons(_) => list(agent).await?,
            OfferAddon(call) => {
                let (offer, shown) = Offer::fetch(Shelf::of(agent), call).await?;
                *self.offer.lock() = Some(offer);
                shown
            },
            AnswerAddonOffer(call) => {
                let offer = self.offer.lock().take_if(|offer| offer.id == call.id);
                if call.install {
                    let gone = || Error::not_found("That plugin is no longer on offer.").with_hint("Look at it again.");
                    let offer = offer.ok_or_else(gone)?;
                    Shelf::of(agent).edit(move |shelf| offer.install(shelf)).await?;
                    announce(agent).await;
                }
            },
            ChangeAddon(call) => {
                Shelf::of(agent).edit(move |shelf| shelf.change(&call.name, call.change)).await?;
                announce(agent).await;
            },
            GetAddonPanel(call) => panel::page(agent, call).await?,
            AskFromPanel(call) => panel::answer(agent, call).await?,
        }}
    }
}

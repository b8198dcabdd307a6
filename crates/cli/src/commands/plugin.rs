//! `plugin`.

use std::process::ExitCode;

use clap::Subcommand;
use coppice_protocol::{
    Addon, AddonChange, AnswerAddonOffer, ChangeAddon, Error, ListAddons, OfferAddon, PanelGrant, Result,
};
use serde_json::json;

use crate::{client::Client, terminal};

#[derive(Subcommand)]
pub enum PluginCommand {
    /// Show what a plugin asks for, and install or update it
    Add {
        /// Its folder, or the URL of its git repository
        source: String,
        /// Read its files where they are instead of copying them, while you write it
        #[arg(long)]
        link: bool,
        /// Install it; without this, only show it (a terminal asks)
        #[arg(long, short)]
        yes: bool,
    },
    /// List the installed plugins, and what each may do
    List,
    /// Switch a plugin on
    Enable { name: String },
    /// Switch a plugin off, and keep it
    Disable { name: String },
    /// Remove a plugin
    Remove { name: String },
}

pub async fn run(client: &Client, command: PluginCommand) -> Result<ExitCode> {
    let (name, change, done) = match command {
        PluginCommand::Add { source, link, yes } => {
            return add(client, OfferAddon { source, link }, yes).await;
        }
        PluginCommand::List => {
            let addons = client.call(ListAddons).await?;
            if addons.is_empty() && !client.json {
                terminal::note("No plugin is installed. Add one with `coppice plugin add FOLDER`.");
            }
            return client.answer(&addons, || addons.iter().map(describe).collect::<Vec<_>>().join("\n\n"));
        }
        PluginCommand::Enable { name } => (name, AddonChange::Enable(true), "switched on"),
        PluginCommand::Disable { name } => (name, AddonChange::Enable(false), "switched off"),
        PluginCommand::Remove { name } => (name, AddonChange::Remove, "removed"),
    };
    client.call(ChangeAddon { name: name.clone(), change }).await?;
    client.answer(&json!({ "name": name }), || format!("{name} is {done}."))
}

async fn add(client: &Client, request: OfferAddon, yes: bool) -> Result<ExitCode> {
    let offer = client.call(request).await?;
    terminal::note(&describe(&offer.addon));
    offer.replaces.iter().for_each(|source| terminal::note(&format!("  It replaces the one from {source}.")));
    let install = yes || client.interactive && terminal::confirm("Install it?").await;
    client.call(AnswerAddonOffer { id: offer.id, install }).await?;
    if !install {
        return Err(Error::invalid("Nothing was installed.").with_hint("Add --yes to install the plugin."));
    }
    client.answer(&offer.addon, || format!("{} is installed.", offer.addon.name))
}

fn describe(addon: &Addon) -> String {
    let state = if addon.enabled { "" } else { "  [switched off]" };
    let mut lines = vec![format!("{} {}{state}", addon.name, addon.version), addon.description.clone()];
    lines.push(format!("{} {}", if addon.linked { "Linked to" } else { "From" }, addon.source));
    lines.extend(
        addon
            .server
            .iter()
            .map(|server| format!("Runs an MCP server with your rights, outside the sandbox: {server}")),
    );
    for (names, what) in [(&addon.commands, "Commands"), (&addon.skills, "Skills"), (&addon.panels, "Panels")]
    {
        lines.extend((!names.is_empty()).then(|| format!("{what}: {}", names.join(", "))));
    }
    lines.extend(addon.grants.iter().map(|grant| {
        let what = match grant {
            PanelGrant::Session => "read the messages of the session on screen",
            PanelGrant::Timeline => "see which files changed, when and by whom, but not their content",
            PanelGrant::Compose => "put text in the composer, for you to send",
            PanelGrant::Links => "open links in your browser",
        };
        format!("Its panels may {what}.")
    }));
    lines.extend(addon.problems.iter().map(|problem| format!("Problem: {problem}")));
    lines.retain(|line| !line.is_empty());
    lines.join("\n  ")
}

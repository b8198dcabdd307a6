//! The tools of the Creator preset, with which the model writes a preset.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{AnyTool, Call, Conversation, Intent, Output, Places, Tool, blocking};
use coppice_protocol::{AgentPreset, ApprovalReason, Error, ErrorCode, PresetsChanged, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{KnownTools, files};
use crate::toml_file;

const MAX_BYTES: usize = 32 * 1024;

pub fn tools() -> Vec<Arc<dyn AnyTool>> {
    vec![Arc::new(Catalog), Arc::new(Save)]
}

/// In Creator, and in any copy of it.
fn is_wanted(conversation: &Conversation) -> bool {
    conversation.state::<AgentPreset>().tools.iter().flatten().any(|name| name.starts_with("preset_"))
}

/// By feature. Not `Call::tools`, which this session's own preset has narrowed.
async fn tool_names(call: &Call<'_>) -> Vec<(&'static str, Vec<String>)> {
    let mut groups = Vec::new();
    for plugin in call.agent.enabled_plugins() {
        let tools = plugin.tools().into_iter().chain(plugin.found_tools(call.agent, call.session).await);
        groups.push((plugin.about().name, tools.map(|tool| tool.name().to_owned()).collect::<Vec<_>>()));
    }
    groups.retain(|(_, names)| !names.is_empty());
    groups
}

#[derive(Deserialize, JsonSchema)]
struct Wanted {
    /// A preset to show in full instead.
    id: Option<String>,
}

struct Catalog;

#[async_trait]
impl Tool for Catalog {
    type Arguments = Wanted;
    const NAME: &str = "preset_catalog";
    const DESCRIPTION: &str = "List the agent presets, and the tools that a preset can name.";
    const CONCURRENT: bool = true;

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, arguments: &Wanted, _: &Places) -> Result<Intent> {
        Intent::about(arguments.id.clone().unwrap_or_default())
    }

    async fn run(&self, arguments: Wanted, call: &Call<'_>) -> Result<Output> {
        if let Some(id) = arguments.id.filter(|id| !id.is_empty()) {
            return files::text_of(super::find(call.agent, &id).await?).map(Output::done);
        }
        let all = super::list(call.agent).await?;
        let presets =
            all.built_in.iter().chain(&all.own).map(|it| format!("- {}: {}\n", it.id, it.description));
        let broken = all.broken.iter().map(|(id, error)| format!("- {id} is broken: {}\n", error.message));
        let tools = tool_names(call)
            .await
            .into_iter()
            .map(|(group, names)| format!("- {group}: {}\n", names.join(", ")));
        Ok(Output::done(format!(
            "Presets:\n{}\nTools:\n{}An MCP server's tools are mcp__SERVER__*.",
            presets.chain(broken).collect::<String>(),
            tools.collect::<String>()
        )))
    }
}

#[derive(Deserialize, JsonSchema)]
struct Draft {
    /// The file's name without .toml: lower-case letters, digits and hyphens.
    id: String,
    /// The whole file: name, description, tools and instructions.
    toml: String,
    /// Whether it may take the place of a preset with this id.
    replace: Option<bool>,
}

struct Save;

#[async_trait]
impl Tool for Save {
    type Arguments = Draft;
    const NAME: &str = "preset_save";
    const DESCRIPTION: &str = "Check an agent preset, and save it if the user approves.";

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, draft: &Draft, _: &Places) -> Result<Intent> {
        if draft.toml.len() > MAX_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "The preset is longer than 32 KiB."));
        }
        Intent::about(&draft.id)
    }

    async fn run(&self, Draft { id, toml, replace }: Draft, call: &Call<'_>) -> Result<Output> {
        let folder = files::folder(call.agent);
        let path = files::path_for(&folder, &id)?;
        files::check(&toml, &path, &KnownTools::of(call.agent))
            .map_err(|error| error.with_hint("Nothing was saved. Mend it, and call preset_save again."))?;
        let before = toml_file::read(&path)?;
        if before.is_empty() {
            call.approve(ApprovalReason::Lasting, format!("{}\n\n{}", path.display(), toml.trim_end()))
                .await?;
        } else if replace == Some(true) {
            let patch = similar::TextDiff::from_lines(&before, &toml).unified_diff().to_string();
            call.approve_patch(ApprovalReason::Lasting, path.display().to_string(), patch).await?;
        } else {
            return Err(Error::invalid(format!("There is already a preset \"{id}\"."))
                .with_hint("Choose another id, or set replace if the user wants it changed."));
        }
        blocking(move || match toml_file::read(&path)? == before {
            true => files::write(&folder, &path, &toml),
            false => Err(Error::new(
                ErrorCode::StalePreview,
                "The preset's file changed meanwhile, so it was not saved.",
            )),
        })
        .await?;
        call.agent.publish(&PresetsChanged);
        Ok(Output::done(format!(
            "Saved. It is in the picker of a new session, and `/preset {id}` chooses it."
        )))
    }
}

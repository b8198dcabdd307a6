//! `/key`: the client asks for the key in a masked field, so it never passes through a conversation.

use async_trait::async_trait;
use coppice_agent::{About, CommandContext, Plugin};
use coppice_protocol::{CommandInfo, CommandOutcome, ENVIRONMENT_PROVIDER, Error, KeyHolder, Result};

pub struct Key;

#[async_trait]
impl Plugin for Key {
    fn about(&self) -> About {
        About {
            id: "key",
            name: "Key command",
            summary: "Save a provider's key from the composer, in a masked field.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "key",
            "[PROVIDER | SERVER [VARIABLE]]",
            "Save a provider's or an MCP server's key without sending it to the chat",
        )])
    }

    /// Whatever was typed may be a key, so no error repeats it.
    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let config = command.agent.config()?;
        let mut providers: Vec<_> =
            coppice_llm::presets().into_iter().map(|preset| (preset.id, preset.name)).collect();
        for (id, endpoint, _) in &config.providers {
            if id != ENVIRONMENT_PROVIDER && !providers.iter().any(|(known, _)| known == id) {
                providers.push((id.clone(), endpoint.name.clone()));
            }
        }
        let current = config.choose(command.session.model.as_ref()).map(|model| model.provider);
        let wanted = Some(command.arguments)
            .filter(|typed| !typed.is_empty())
            .or(current.as_deref())
            .unwrap_or_default();
        let is_wanted = |(id, name): &&(String, String)| {
            id.eq_ignore_ascii_case(wanted) || name.eq_ignore_ascii_case(wanted)
        };
        if let Some((provider, name)) = providers.iter().find(is_wanted).cloned() {
            return Ok(ask(KeyHolder::Provider(provider), name));
        }
        let ids: Vec<_> = providers.iter().map(|(id, _)| id.as_str()).collect();
        if wanted.eq_ignore_ascii_case(ENVIRONMENT_PROVIDER) {
            return Err(Error::invalid(
                "Environment variables set this model up, so no key can be saved for it.",
            )
            .with_hint(format!(
                "Set COPPICE_API_KEY, or give /key one of these names: {}.",
                ids.join(", ")
            )));
        }
        let (server, slot) = command.arguments.split_once(' ').unwrap_or((command.arguments, ""));
        if let Some(slot) = crate::mcp::key_slot(command.agent, server, slot.trim()).await? {
            let name = format!("{server} ({slot})");
            return Ok(ask(KeyHolder::Server { server: server.into(), slot }, name));
        }
        Err(Error::invalid("/key takes a provider's or an MCP server's name. Nothing was saved or sent.")
            .with_hint(format!(
                "It then asks for the key in a masked field. The names are: {}.",
                ids.join(", ")
            )))
    }
}

fn ask(holder: KeyHolder, name: String) -> CommandOutcome {
    let text =
        format!("The key for {name} is typed in a masked field. Run this in a terminal or in the window.");
    CommandOutcome::AskKey { holder, name, text }
}

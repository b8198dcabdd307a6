//! Commands that set up a session: `/model`, `/permission`, `/rename` and `/help`.

use async_trait::async_trait;
use coppice_agent::{About, CommandContext, Config, Plugin};
use coppice_protocol::{
    CommandInfo, CommandOutcome, Effort, Error, ModelChoice, Permission, Picker, Result, SessionEdit,
};

pub struct SessionCommands;

#[async_trait]
impl Plugin for SessionCommands {
    fn about(&self) -> About {
        About {
            id: "session",
            name: "Session commands",
            summary: "Model, permission and title from the composer.",
        }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[
            ("model", "[MODEL] [off|low|high|max]", "Choose the model for this session"),
            ("permission", "[LEVEL]", "Choose what the agent may do without asking"),
            ("rename", "TITLE", "Give this session a title"),
            ("help", "", "List the commands"),
        ])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let CommandContext { agent, session, arguments, .. } = command;
        let (edit, text) = match (command.name, *arguments) {
            ("model", "") => {
                let text = models(&*agent.config()?)
                    .map(|(provider, model)| format!("{provider}/{model}"))
                    .collect::<Vec<_>>();
                return Ok(CommandOutcome::Pick { picker: Picker::Model, text: text.join("\n") });
            }
            ("model", wanted) => {
                let config = agent.config()?;
                let choice = parse_model(&config, config.choose(session.model.as_ref()), wanted)?;
                let text = format!("The model is now {}/{}.", choice.provider, choice.model);
                (SessionEdit::Model(choice), text)
            }
            ("permission", "") => {
                let marked = |level: Permission| {
                    format!("{} {}", if level == session.permission { '*' } else { ' ' }, level.name())
                };
                return Ok(CommandOutcome::Pick {
                    picker: Picker::Permission,
                    text: Permission::ALL.map(marked).join("\n"),
                });
            }
            ("permission", level) => {
                (SessionEdit::Permission(level.parse()?), format!("The permission is now {level}."))
            }
            ("rename", title) => {
                (SessionEdit::Title(title.into()), format!("The session is now called \"{title}\"."))
            }
            _ => {
                let plugins = agent.enabled_plugins();
                let mut commands: Vec<_> = plugins.iter().flat_map(|plugin| plugin.commands()).collect();
                for plugin in plugins {
                    commands.extend(plugin.found_commands(agent, session.summary.cwd.as_ref()).await);
                }
                let line = |info: &CommandInfo| {
                    format!("{}: {}", format!("/{} {}", info.name, info.usage).trim_end(), info.summary)
                };
                return Ok(CommandOutcome::Pick {
                    picker: Picker::Command,
                    text: commands.iter().map(line).collect::<Vec<_>>().join("\n"),
                });
            }
        };
        agent.edit_session(&session.summary.id, &edit).await?;
        Ok(CommandOutcome::Notice { text })
    }
}

fn models(config: &Config) -> impl Iterator<Item = (&str, &str)> {
    config
        .providers
        .iter()
        .flat_map(|(id, _, models)| models.iter().map(move |model| (id.as_str(), model.as_str())))
}

/// A listed model by its name, or any model as `PROVIDER/MODEL`.
pub fn parse_model(config: &Config, current: Option<ModelChoice>, wanted: &str) -> Result<ModelChoice> {
    let (name, effort) = wanted
        .split_once(char::is_whitespace)
        .map_or((wanted, None), |(name, rest)| (name, Some(rest.trim())));
    let effort = effort.map(|effort| {
        serde_json::from_value::<Effort>(effort.to_ascii_lowercase().into()).map_err(|_| {
            Error::invalid(format!("There is no effort \"{effort}\"."))
                .with_hint("Choose off, low, high or max.")
        })
    });
    if let Some((coppice_protocol::GUEST_PROVIDER, guest)) = name.split_once('/') {
        return crate::guests::choice(config, guest);
    }
    let is_current = |provider: &str| current.as_ref().is_some_and(|choice| choice.provider == provider);
    let listed = models(config)
        .filter(|(_, model)| model.eq_ignore_ascii_case(name))
        .min_by_key(|(provider, _)| !is_current(provider));
    let qualified =
        name.split_once('/').filter(|(provider, _)| config.providers.iter().any(|(id, ..)| id == provider));
    let (provider, model) = qualified.or(listed).ok_or_else(|| {
        Error::not_found(format!("No provider lists the model \"{name}\"."))
            .with_hint("/model lists them. Name any other as PROVIDER/MODEL.")
    })?;
    Ok(ModelChoice { provider: provider.into(), model: model.into(), effort: effort.transpose()? })
}

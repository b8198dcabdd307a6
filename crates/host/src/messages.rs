//! What the person types: a message for the model, or a slash command.

use coppice_agent::CommandContext;
use coppice_protocol::{CommandInfo, CommandOutcome, Error, Result, SendMessage, Sent, as_command};
use coppice_store::Mail;

use crate::Host;

impl Host {
    pub(crate) async fn send(&self, call: SendMessage) -> Result<Sent> {
        let agent = &self.agent;
        let Some((name, arguments)) = as_command(&call.text) else {
            return agent.send(&call.session, Mail::new(call.text, call.delivery)).await.map(Sent::Message);
        };
        let session = agent.store.session(&call.session).await?;
        let name = &name.to_ascii_lowercase();
        let arguments = &agent.config().unwrap_or_default().mask_keys(arguments.into());
        let plugins = agent.enabled_plugins();
        let has_it = |commands: Vec<CommandInfo>| commands.iter().any(|command| command.name == *name);
        let mut owner = plugins.iter().find(|plugin| has_it(plugin.commands()));
        for plugin in &plugins {
            if owner.is_none() && has_it(plugin.found_commands(agent, session.summary.cwd.as_ref()).await) {
                owner = Some(plugin);
            }
        }
        let owner = owner.ok_or_else(|| {
            Error::not_found(format!("There is no command /{name}."))
                .with_hint("/help lists them. To send this as a message, put it in quotes.")
        })?;
        Ok(match owner.run_command(&CommandContext { agent, session: &session, name, arguments }).await? {
            CommandOutcome::Turn { message } => Sent::Message(message),
            outcome => Sent::Command(outcome),
        })
    }
}

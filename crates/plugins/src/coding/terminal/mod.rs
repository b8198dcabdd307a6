//! Terminals for the person. No tool and no other program can reach them.

mod input;
mod screen;
mod shell;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use async_trait::async_trait;
use coppice_agent::{About, Agent, CommandContext, Plugin, PluginRequest, blocking};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Error, ErrorCode, OpenTerminal, Result, TerminalId, TerminalRequest,
    WorkspaceId, route,
};
use parking_lot::Mutex;
use serde_json::Value;

use self::shell::Shell;

const MAX_TERMINALS: usize = 32;

#[derive(Default)]
pub struct Terminals {
    open: Mutex<BTreeMap<TerminalId, (WorkspaceId, Arc<Shell>)>>,
    last_id: AtomicU32,
}

#[async_trait]
impl Plugin for Terminals {
    fn about(&self) -> About {
        About { id: "terminal", name: "Terminal", summary: "Your own shell, beside the chat." }
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("terminal", "", "Open a terminal beside the chat")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let text = format!(
            "The terminal is part of the window. This session works in {}.",
            command.session.summary.cwd
        );
        Ok(CommandOutcome::Panel { panel: "terminal".into(), focus: None, text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, TerminalRequest {
            ListTerminals(call) => {
                self.open.lock().iter().filter(|(_, (of, _))| *of == call.workspace).map(|(id, _)| *id).collect()
            },
            OpenTerminal(call) => self.start_shell(agent, call).await?,
            CloseTerminal(call) => self.open.lock().remove(&call.terminal).iter().for_each(|(_, shell)| shell.hang_up()),
            WriteTerminal(call) => self.shell(call.terminal)?.write(call.inputs)?,
            GetTerminalScreen(call) => self.shell(call.terminal)?.screen(call.known).await,
            GetTerminalText(call) => {
                let shell = self.shell(call.terminal)?;
                blocking(move || Ok(shell.text())).await?
            },
        }}
    }
}

impl Terminals {
    fn shell(&self, id: TerminalId) -> Result<Arc<Shell>> {
        let shell = self.open.lock().get(&id).map(|(_, shell)| shell.clone());
        shell.ok_or_else(|| Error::not_found("The terminal was closed."))
    }

    async fn start_shell(
        &self,
        agent: &Agent,
        OpenTerminal { workspace, size }: OpenTerminal,
    ) -> Result<TerminalId> {
        if self.open.lock().len() >= MAX_TERMINALS {
            return Err(
                Error::new(ErrorCode::TooLarge, "32 terminals are open.").with_hint("Close one first.")
            );
        }
        // Without the configuration, nobody knows which variables hold keys.
        let (folder, config) = (agent.store.workspace(&workspace).await?.path, agent.config()?);
        let shell = blocking(move || {
            Shell::start(folder.as_ref(), size, &crate::setup::variables::withheld(&config))
        })
        .await?;
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        self.open.lock().insert(id, (workspace, shell.clone()));
        agent.spawn(|closing| async move {
            closing.run_until_cancelled(shell.ended()).await;
            shell.hang_up();
        });
        Ok(id)
    }
}

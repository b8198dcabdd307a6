//! Guest agents: a session whose turns another program runs, over the Agent Client Protocol.

mod call;
mod entry;
mod process;
mod prompt;
mod record;
mod turn;

use std::{collections::VecDeque, path::Path, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, CommandContext, Config, GuestTurn, Halt, Plugin, PluginRequest, RewindPart,
};
use coppice_protocol::{
    Caller, Check, CommandInfo, CommandOutcome, Delivery, Error, Event, EventBody, GuestInfo, GuestRequest,
    ModelChoice, Result, SessionEdit, SessionId, route,
};
use coppice_sandbox::Policy;
use coppice_store::{Mail, Session};
use parking_lot::Mutex;
use serde_json::Value;

use self::{entry::Entry, process::Process, turn::Idle};

const ID: &str = "guests";
/// Each is a whole program. One that is ended takes up its session again at the next message.
const MAX_IDLE: usize = 4;

#[derive(Default)]
pub struct Guests {
    /// The most recent first.
    idle: Mutex<VecDeque<Idle>>,
}

/// The guest with this id, if it is there to be run.
pub(crate) fn choice(config: &Config, id: &str) -> Result<ModelChoice> {
    let entry = entry::find(config, id)?;
    entry.program().map(|_| ModelChoice::guest(&entry.id))
}

fn list(agent: &Agent) -> Result<Vec<GuestInfo>> {
    Ok(entry::all(&*agent.config()?)?.into_iter().map(Entry::info).collect())
}

fn guest_of(config: &Config, session: &Session) -> Option<ModelChoice> {
    config.choose(session.model.as_ref()).filter(ModelChoice::is_guest)
}

/// In an empty folder, and confined wherever a session's guest would be.
async fn check(agent: &Agent, id: &str) -> Result<String> {
    let (config, folder) = (agent.config()?, agent.scratch(ID));
    let entry = entry::find(&config, id)?;
    entry.program()?;
    coppice_db::create_private_dir(&folder)?;
    let hidden = [agent.private_folders(), coppice_sandbox::credential_paths()].concat();
    let policy = Policy { hidden, scratch: folder.clone(), network: true, ..Policy::default() };
    let policy = coppice_sandbox::probe().await.ok().map(|()| process::confine(policy, &entry, &config));
    let mut process = Process::start(&entry, &folder, policy.transpose()?.as_ref(), &config).await?;
    process.open_session(&folder).await?;
    let part = |name: &str| process.greeting["agentInfo"][name].as_str();
    let name = part("title").or(part("name")).unwrap_or(&entry.name);
    Ok(coppice_store::excerpt(&format!("{name} {}", part("version").unwrap_or_default()), 80))
}

impl Guests {
    fn take(&self, session: &SessionId) -> Option<Idle> {
        let mut all = self.idle.lock();
        all.iter().position(|idle| idle.session == *session).and_then(|at| all.remove(at))
    }

    fn keep(&self, idle: Idle) {
        let mut all = self.idle.lock();
        all.push_front(idle);
        if all.len() > MAX_IDLE {
            drop(all.pop_back().map(|oldest| tokio::spawn(oldest.process.end())));
        }
    }
}

#[async_trait]
impl Plugin for Guests {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Guest agents",
            summary: "Lets Claude Code, Codex or any other ACP agent run a session.",
        }
    }

    fn check_settings(&self, config: &Config) -> Result<()> {
        entry::all(config).map(drop)
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[("guest", "[NAME|/COMMAND]", "Have another agent run this session")])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        let CommandContext { agent, session, arguments, .. } = command;
        let (config, id) = (agent.config()?, &session.summary.id);
        if arguments.is_empty() {
            let text = list(agent)?.iter().map(GuestInfo::summary).collect::<Vec<_>>().join("\n");
            return Ok(CommandOutcome::Panel { panel: ID.into(), focus: None, text });
        }
        if arguments.starts_with('/') && guest_of(&config, session).is_some() {
            let message = agent.send(id, Mail::new(*arguments, Delivery::Queue)).await?;
            return Ok(CommandOutcome::Turn { message });
        }
        agent.edit_session(id, &SessionEdit::Model(choice(&config, arguments)?)).await?;
        let text = format!("{} now runs this session.", entry::find(&config, arguments)?.name);
        Ok(CommandOutcome::Notice { text })
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        caller.must_be_person()?;
        route! { request.parse()?, GuestRequest {
            ListGuests(_) => list(agent)?,
            CheckGuest(call) => check(agent, &call.id).await?,
        }}
    }

    async fn admit(&self, agent: &Arc<Agent>, session: &Session) -> Result<()> {
        let config = agent.config()?;
        match guest_of(&config, session) {
            // It would be bound by neither the tools nor the role that it was given.
            Some(_) if session.summary.parent_agent().is_some() => {
                Err(Error::invalid("A guest agent cannot work as a subagent.")
                    .with_hint("Choose a model with /model."))
            }
            Some(guest) => choice(&config, &guest.model).map(drop),
            None => Ok(()),
        }
    }

    async fn run_guest(&self, turn: &mut GuestTurn<'_>) -> Option<Result<()>> {
        Some(turn::run(self, turn).await)
    }

    async fn checks(&self, agent: &Arc<Agent>, _: Option<&Path>) -> Vec<Check> {
        let (guests, problems) =
            list(agent).map_or_else(|error| (Vec::new(), vec![error.message]), |it| (it, Vec::new()));
        let installed = guests.iter().filter(|guest| guest.installed).count();
        vec![Check::of(ID, format!("{installed} installed"), problems)]
    }

    async fn halt(&self, agent: &Arc<Agent>, session: &SessionId, cause: Halt) -> Result<()> {
        if let Some(idle) = self.take(session) {
            idle.process.end().await;
        }
        if cause == Halt::Delete {
            _ = tokio::fs::remove_file(turn::thread_path(agent, session)).await;
        }
        Ok(())
    }

    async fn rewind_part(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<RewindPart> {
        let config = agent.config().unwrap_or_default();
        let was_its = |guest: &ModelChoice| {
            withdrawn.iter().any(
                |it| matches!(&it.body, EventBody::User(message) if message.model.as_ref() == Some(guest)),
            )
        };
        let note = guest_of(&config, session).filter(was_its).map(|guest| {
            let name = entry::find(&config, &guest.model).map_or(guest.model, |entry| entry.name);
            format!("{name} cannot cut its own history. Once messages are taken back, it starts afresh from the kept transcript.")
        });
        Ok(RewindPart { notes: note.into_iter().collect(), ..RewindPart::default() })
    }

    async fn finish(&self, _: &Arc<Agent>) {
        let all = std::mem::take(&mut *self.idle.lock());
        futures_util::future::join_all(all.into_iter().map(|idle| idle.process.end())).await;
    }
}

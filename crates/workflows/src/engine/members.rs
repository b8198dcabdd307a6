//! A member is a child session with a role.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, atomic::AtomicU64},
};

use coppice_agent::Agent;
use coppice_db::new_id;
use coppice_protocol::{
    AgentPreset, Error, ErrorCode, LoadedTools, MAIL_FROM_PERSON, MAIL_TO_ALL, ModelChoice, OriginKind,
    Result, SessionId, SessionState, WorkspaceId,
};
use coppice_store::{NewSession, Session};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::{sync::Notify, time::Instant};

use super::{HOST, Run, journal::Entry};
use crate::preset::{Alias, Role, Scope};

const MAX_MEMBERS: usize = 1000;

/// A member, as it is hired. The first call with its id settles the rest.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Who {
    /// The same id is the same session, with all that it remembers.
    pub member: String,
    pub role: String,
    /// As `/model` takes it. Empty for the role's.
    pub model: String,
    /// A canonical folder to work in, in place of the run's workspace.
    pub folder: Option<PathBuf>,
    /// Those of the role's tools that it has. Empty for all of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// Follows the role's prompt, so that it outlasts a summary.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub charge: String,
}

impl Who {
    pub fn new(role: &str, member: impl Into<String>) -> Self {
        Self { member: member.into(), role: role.into(), ..Self::default() }
    }
}

/// A name in `tools` may end in a wildcard.
pub(crate) fn has_tool(tools: &[String], tool: &str) -> bool {
    tools.iter().any(|own| own.strip_suffix('*').map_or(own == tool, |start| tool.starts_with(start)))
}

/// What binds a member. It is stored in the member's session, so it holds whoever sends it a message.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seat {
    /// Empty in a session that is no member.
    pub run: String,
    pub member: String,
    pub role: String,
    pub prompt: String,
    pub tools: Vec<String>,
    pub writes: Vec<String>,
    pub aliases: BTreeMap<String, Alias>,
}

impl SessionState for Seat {
    const KEY: &'static str = "workflow-seat";
}

/// A member of a run that this process drives.
pub(crate) struct Seated {
    pub run: Arc<Run>,
    pub member: String,
    /// It takes one step at a time.
    pub turn: tokio::sync::Mutex<()>,
    pub turn_ended: Notify,
    pub last_heard: Mutex<Instant>,
    /// Of the turn under way, which the journal does not have yet.
    pub tokens: AtomicU64,
}

impl Run {
    /// For a tool: the run that the session is a member of, and who it is there.
    pub async fn of_member(agent: &Arc<Agent>, session: &Session) -> Result<(Arc<Self>, Who)> {
        let seat: Seat = agent.store.state(&session.summary.id).await?;
        let outsider = || Error::new(ErrorCode::Forbidden, "Only a member of a workflow run can do that.");
        if seat.run.is_empty() {
            return Err(outsider());
        }
        let run = Self::open(agent, &seat.run).await?;
        // A fork inherits the seat, but is not the member.
        let is_it = |member: &&super::state::Member| member.session == session.summary.id && !member.fired;
        let who = run.state().member(&seat.member).filter(is_it).map(|member| member.who.clone());
        Ok((run, who.ok_or_else(outsider)?))
    }

    /// For a hook that sees every session: the run that this one is a member of. Any other costs nothing.
    pub async fn seating(agent: &Arc<Agent>, session: &Session) -> Option<Arc<Self>> {
        session.states.contains_key(Seat::KEY).then_some(())?;
        Self::of_member(agent, session).await.ok().map(|(run, _)| run)
    }

    pub(crate) fn role(&self, name: &str) -> Result<&Role> {
        self.preset
            .roles
            .get(name)
            .ok_or_else(|| Error::not_found(format!("The preset has no role \"{name}\".")))
    }

    /// Does nothing for an id that has been hired before, even one that was fired since.
    pub async fn hire(&self, who: &Who) -> Result<()> {
        self.role(&who.role)?;
        if ["", HOST, MAIL_FROM_PERSON, MAIL_TO_ALL].contains(&who.member.as_str()) {
            return Err(Error::invalid(format!("A member cannot be called \"{}\".", who.member)));
        }
        let hired = self.write_if(|state| match state.member(&who.member) {
            Some(_) => Ok(None),
            None if state.members.len() >= MAX_MEMBERS => {
                Err(Error::new(ErrorCode::TooLarge, format!("A run has {MAX_MEMBERS} members at most.")))
            }
            None => Ok(Some(Entry::Hired { who: who.clone(), session: new_id() })),
        });
        hired.await.map(drop)
    }

    /// Hires as many as the role's `count` says, and answers with all who now have that role.
    pub async fn staff(&self, role: &str) -> Result<Vec<Who>> {
        match Scope::of(self).number(&self.role(role)?.count, 1)? {
            1 => self.hire(&Who::new(role, role)).await?,
            count => {
                for number in 1..=count {
                    self.hire(&Who::new(role, format!("{role}-{number}"))).await?;
                }
            }
        }
        Ok(self.members().into_iter().filter(|who| who.role == role).collect())
    }

    /// Those who have not been fired, in the order of their hiring.
    pub fn members(&self) -> Vec<Who> {
        self.state().members.iter().filter(|member| !member.fired).map(|member| member.who.clone()).collect()
    }

    /// Whether the id is taken, now or for good.
    pub fn was_hired(&self, member: &str) -> bool {
        self.state().member(member).is_some()
    }

    /// Ends its turn, frees its tasks and drops its mail.
    pub async fn fire(&self, member: &str) -> Result<()> {
        let session = self.state().member(member).map(|member| member.session.clone());
        let session =
            session.ok_or_else(|| Error::not_found(format!("The run has no member \"{member}\".")))?;
        let is_there = |state: &super::state::State| state.member(member).is_some_and(|member| !member.fired);
        self.write_if(|state| Ok(is_there(state).then(|| Entry::Fired(member.into())))).await?;
        self.stop_member(&session).await;
        Ok(())
    }

    pub(super) async fn stop_member(&self, session: &SessionId) {
        if self.agent.is_at_work(session).await.unwrap_or(false)
            && let Err(error) = self.agent.stop(session).await
        {
            tracing::warn!(%error, "a member did not stop");
        }
    }

    /// The member's own route, or its turn among the role's, or else the session's.
    pub(super) fn route(&self, who: &Who, session: &Session) -> Result<Option<ModelChoice>> {
        let models = Scope::of(self).strings(&self.role(&who.role)?.model);
        let place = {
            let state = self.state();
            let peers = state.members.iter().filter(|member| member.who.role == who.role);
            peers.take_while(|member| member.who.member != who.member).count()
        };
        let of_role = place.checked_rem(models.len()).map(|at| &models[at]);
        let config = self.agent.config()?;
        let inherited = config.choose(session.model.as_ref());
        match Some(&who.model).filter(|own| !own.is_empty()).or(of_role) {
            // Not `NotFound`, which a ballot takes for a member who has left.
            Some(wanted) => coppice_plugins::parse_model(&config, inherited, wanted)
                .map(Some)
                .map_err(|error| Error { code: ErrorCode::Config, ..error }),
            None => Ok(inherited),
        }
    }

    /// The role's prompt for the parameters as they are now.
    pub(super) fn role_prompt(&self, who: &Who) -> String {
        let text = self.preset_file(&format!("roles/{}.md", who.role)).unwrap_or_default();
        let prompt = Scope::of(self).with("member", who.member.as_str().into()).text(text);
        format!("{}\n\n{}", prompt.trim(), who.charge).trim().to_owned()
    }

    /// All that the member's role allows, before its own list narrows them.
    pub(crate) fn role_tools(&self, who: &Who) -> Result<Vec<String>> {
        let tools = &self.role(&who.role)?.tools;
        Ok(Scope::of(self).with("member", who.member.as_str().into()).strings(tools))
    }

    /// A workspace for a folder of the run's own, which the sidebar does not list.
    pub(super) async fn side_workspace(&self, folder: &std::path::Path) -> Result<WorkspaceId> {
        let (store, path) = (&self.agent.store, folder.to_string_lossy());
        if let Some(known) = store.find_workspace(&path).await? {
            return Ok(known.id);
        }
        let id = store.open_workspace(&path).await?.id;
        store.close_workspace(&id).await.map(|()| id)
    }

    async fn create_member(&self, who: &Who, id: &SessionId) -> Result<()> {
        let parent = self.session().await?;
        if parent.head.as_str().is_empty() {
            let blank = NewSession::blank(self.workspace().clone(), parent.model.clone(), parent.permission);
            let own =
                NewSession { id: parent.summary.id.clone(), title: parent.summary.title.clone(), ..blank };
            // Another member may have made it meanwhile.
            if let Err(error) = self.agent.create_session(&own).await {
                self.agent.store.session(&own.id).await.map_err(|_| error)?;
            }
        }
        let workspace = match &who.folder {
            Some(folder) => self.side_workspace(folder).await?,
            None => self.workspace().clone(),
        };
        let (title, model) = (who.member.clone(), self.route(who, &parent)?);
        let child = NewSession::child_of(&parent, OriginKind::Subagent);
        self.agent.create_session(&NewSession { id: id.clone(), workspace, title, model, ..child }).await?;
        // The session's own choice of tools would keep a member from its role's. The agent cannot lift it so.
        let preset: AgentPreset = self.agent.store.state(&parent.summary.id).await?;
        if self.is_by_person() && preset.tools.is_some() {
            self.agent.set_state(id, AgentPreset { tools: None, ..preset }).await?;
        }
        Ok(())
    }

    pub(super) fn seated(self: &Arc<Self>, member: &str, session: &SessionId) -> Arc<Seated> {
        let new = || Seated {
            run: self.clone(),
            member: member.into(),
            turn: Default::default(),
            turn_ended: Notify::new(),
            last_heard: Mutex::new(Instant::now()),
            tokens: 0.into(),
        };
        self.registry.seats.lock().entry(session.clone()).or_insert_with(|| Arc::new(new())).clone()
    }

    /// Makes the member's session if it has none, and brings its role up to date.
    pub(super) async fn prepare_member(&self, who: &Who, session: &SessionId) -> Result<()> {
        match self.agent.store.controls(session).await {
            Err(error) if error.code == ErrorCode::NotFound => self.create_member(who, session).await?,
            known => _ = known?,
        }
        let role = self.role(&who.role)?;
        let mut tools = self.role_tools(who)?;
        if !who.tools.is_empty() {
            tools = who.tools.iter().filter(|tool| has_tool(&tools, tool)).cloned().collect();
        }
        let seat = {
            let scope = Scope::of(self).with("member", who.member.as_str().into());
            Seat {
                run: self.id.clone(),
                member: who.member.clone(),
                role: who.role.clone(),
                prompt: self.role_prompt(who),
                tools,
                writes: scope.strings(&role.writes),
                aliases: self.preset.aliases.clone(),
            }
        };
        if self.agent.store.state::<Seat>(session).await? != seat {
            // A role's tools are on offer from its first request, the rare ones too.
            let named = seat.tools.iter().filter(|name| !name.ends_with('*')).cloned();
            self.agent.set_state(session, LoadedTools(named.collect())).await?;
            self.agent.set_state(session, seat).await?;
        }
        Ok(())
    }
}

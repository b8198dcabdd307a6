//! What an agent's hooks report, as turns and steps.

use std::sync::Arc;

use coppice_agent::{Agent, Config, Signal};
use coppice_protocol::{
    EventId, HookMoment, HookReport, HookedCall, Permission, ReportHook, Result, SessionId, ToolCall,
    ToolCard, ToolResult, ToolStatus, TurnStatus, row_key,
};
use coppice_store::{NewSession, excerpt};
use coppice_workspace::{Reach, Step, Workspace};

use super::mirror::{Mirror, derived_id};

const TITLE_CHARS: usize = 60;
const LABEL_CHARS: usize = 80;
const SUBJECT_CHARS: usize = 200;
const NO_PROMPT: &str = "(No prompt was reported.)";

struct Recorder<'a> {
    agent: &'a Arc<Agent>,
    config: Arc<Config>,
    workspace: Arc<Workspace>,
    session: NewSession,
    name: &'static str,
    model: String,
}

pub async fn record(agent: &Arc<Agent>, call: ReportHook) -> Result<Option<SessionId>> {
    let HookReport { agent: hooked, conversation, model, moment } = call.report;
    let id: SessionId = derived_id(&[hooked.id(), call.workspace.as_str(), &conversation]);
    if matches!(moment, HookMoment::End { .. }) && agent.store.session(&id).await.is_err() {
        return Ok(None);
    }
    // A broken configuration must not cost the checkpoints.
    let (config, name) = (agent.config().unwrap_or_default(), hooked.name());
    let title = match &moment {
        HookMoment::Prompt(text) => {
            format!("{name}: {}", excerpt(&config.mask_keys(text.clone()), TITLE_CHARS))
        }
        _ => name.into(),
    };
    let workspace = agent.workspace(&call.workspace).await?;
    // The permission is for Coppice's own agent, should the person go on here. A hook widens nothing.
    let session =
        NewSession { id: id.clone(), title, ..NewSession::blank(call.workspace, None, Permission::ReadOnly) };
    let recorder = Recorder { agent, config, workspace, session, name, model: model.unwrap_or(name.into()) };
    match moment {
        HookMoment::Prompt(text) => recorder.prompt(text, &conversation).await,
        HookMoment::Before(call) => recorder.before(call).await,
        HookMoment::After { call, status, output } => recorder.after(call, status, output).await,
        HookMoment::End { completed, reply } => recorder.end(completed, reply).await,
    }?;
    Ok(Some(id))
}

impl Recorder<'_> {
    async fn mirror(&self) -> Result<Mirror> {
        Mirror::open(self.agent, &self.session, self.name, &self.model).await
    }

    /// With the message that the agent's steps now answer.
    async fn in_turn(&self) -> Result<(Mirror, EventId)> {
        let mut mirror = self.mirror().await?;
        let message = match mirror.open_turn().await? {
            Some(message) => message,
            None => mirror.begin_turn(NO_PROMPT.into()).await?,
        };
        Ok((mirror, message))
    }

    /// Names both the call's step and the reply that holds it.
    fn id_of(&self, call: &HookedCall) -> EventId {
        derived_id(&[self.session.id.as_str(), &call.id])
    }

    async fn prompt(&self, text: String, conversation: &str) -> Result<()> {
        let mut mirror = self.mirror().await?;
        mirror.end_turn(TurnStatus::Interrupted, String::new()).await?;
        mirror.begin_turn(self.config.mask_keys(text)).await?;
        mirror.scribe.close().await?;
        self.agent.store.note_recording(conversation, &self.session.id).await?;
        if self.agent.has_window() {
            self.scan_later();
        }
        Ok(())
    }

    async fn before(&self, call: HookedCall) -> Result<()> {
        let (mirror, message) = self.in_turn().await?;
        let places = self.agent.places(&mirror.scribe.session.summary)?;
        mirror.scribe.close().await?;
        let reach = match call.path.as_deref().map(|path| places.resolve(path)).transpose()? {
            // Nobody agreed to Coppice keeping, or taking back, what lies outside the folder.
            Some(path) if !path.starts_with(&places.workspace) => return Ok(()),
            Some(path) => Reach::Path(path),
            None => Reach::Anything,
        };
        let id = self.id_of(&call);
        let what = excerpt(&self.config.mask_keys(call.command.unwrap_or(call.subject)), LABEL_CHARS);
        let label = format!("{}: {} {what}", self.name, call.tool).trim_end().into();
        let step = Step { session: self.session.id.clone(), message, row: row_key(&id, 0), label, reach };
        self.agent.workspace_for(&self.session.workspace, &step).await?.begin_detached(id.0, step).await
    }

    async fn after(&self, call: HookedCall, status: ToolStatus, output: String) -> Result<()> {
        let id = self.id_of(&call);
        let (changes, duration_ms) = self.workspace.finish_detached(id.0.clone()).await?;
        self.agent.signal(Signal::Files(self.session.workspace.clone()));
        // Hooks that are installed in two places report each call twice.
        let is_logged = async || self.agent.store.event(&id).await.is_ok();
        if is_logged().await {
            return Ok(());
        }
        let (mut mirror, _) = self.in_turn().await?;
        if !is_logged().await {
            let mask = |text| self.config.mask_keys(text);
            let card = ToolCard {
                tool: call.tool.clone(),
                subject: excerpt(&mask(call.subject), SUBJECT_CHARS),
                input: call.command.map(mask),
                status,
                exit_code: None,
                changes,
                duration_ms,
                images: Vec::new(),
                data: Default::default(),
            };
            let (call_id, row) = (id.to_string(), row_key(&id, 0));
            let made = ToolCall { id: call_id.clone(), name: call.tool, arguments: mask(call.arguments) };
            let result = ToolResult { call_id, text: mask(output), card, row, seen: Vec::new() };
            mirror.add_call(id.clone(), made, result).await?;
        }
        mirror.scribe.close().await
    }

    async fn end(&self, completed: bool, reply: String) -> Result<()> {
        let status = if completed { TurnStatus::Completed } else { TurnStatus::Interrupted };
        let mut mirror = self.mirror().await?;
        let ended = mirror.end_turn(status, self.config.mask_keys(reply)).await?;
        mirror.scribe.close().await?;
        // A scan also keeps the store within its budget.
        match (ended && completed, self.agent.has_window()) {
            (false, _) => {}
            (true, true) => self.scan_later(),
            (true, false) => self.workspace.scan().await?,
        }
        Ok(())
    }

    /// Correctness must not rest on the watcher alone. A failure shows at the next step.
    fn scan_later(&self) {
        let (agent, workspace, id) =
            (self.agent.clone(), self.workspace.clone(), self.session.workspace.clone());
        tokio::spawn(async move { workspace.scan().await.map(|()| agent.signal(Signal::Files(id))) });
    }
}

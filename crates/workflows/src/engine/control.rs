//! Starting, pausing, resuming and ending a run, from any process.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use coppice_agent::{Agent, Call, blocking};
use coppice_db::{new_id, now};
use coppice_protocol::{
    Error, ErrorCode, EventId, MAIL_FROM_PERSON, Permission, Result, RunAction, RunBudget, RunStatus,
    RunStepStatus, RunSummary, SessionEdit, StartWorkflow,
};
use coppice_store::excerpt;
use serde_json::{Map, Value};
use tokio::time::{sleep, timeout};

use super::{
    Run,
    journal::{Entry, Start},
    run::{crash_if_asked, registry},
    state::State,
};
use crate::{
    Draft,
    parts::PARTS,
    preset::{library, params},
};

const STOP_PATIENCE: Duration = Duration::from_secs(30);
pub(super) const CLOSED: &str = "Coppice was closed.";
const POLL: Duration = Duration::from_millis(10);

impl Run {
    /// Starts one in the background, for a person.
    pub async fn start(agent: &Arc<Agent>, request: StartWorkflow) -> Result<Arc<Self>> {
        Box::pin(Self::create(agent, request, None)).await
    }

    /// Starts one for a tool call. The members' changes count as that turn's, and the session is told of the end.
    pub async fn start_for(call: &Call<'_>, preset: &str, params: Value) -> Result<Arc<Self>> {
        let session = &call.session.summary;
        if session.parent_agent().is_some() {
            return Err(Error::invalid("That cannot be done in a subagent.")
                .with_hint("Leave it to the parent session."));
        }
        // As in plan mode, which the members would not be bound by.
        if call.permission == Permission::ReadOnly && call.session.permission != Permission::ReadOnly {
            return Err(Error::new(
                ErrorCode::Forbidden,
                "A run cannot be started while the session may only read.",
            ));
        }
        let request = StartWorkflow::new(preset, session.workspace.clone(), Some(session.id.clone()), params);
        Box::pin(Self::create(call.agent, request, Some(call.step.message.clone()))).await
    }

    async fn create(
        agent: &Arc<Agent>,
        request: StartWorkflow,
        message: Option<EventId>,
    ) -> Result<Arc<Self>> {
        registry(agent)?;
        let (config, wanted) = (agent.config_folder().to_owned(), request.preset.clone());
        let (preset_id, preset) = blocking(move || library::load(&config, &wanted)).await?;
        let mut params = params::settle(&preset.params, &Value::Null, &request.params)?;
        let (workspace, permission) = match &request.session {
            Some(id) => agent.store.session(id).await.map(|it| (it.summary.workspace, it.permission))?,
            None => (request.workspace, request.permission),
        };
        let (id, time): (String, _) = (new_id(), now());
        let summary = RunSummary {
            title: excerpt(&preset.title(&id, &params), 120),
            id,
            preset: preset_id,
            session: request.session.unwrap_or_else(new_id),
            workspace,
            status: RunStatus::Planning,
            started_at: time,
            updated_at: time,
        };
        let cwd = agent.store.workspace(&summary.workspace).await?.path;
        for action in preset.steps.iter().filter_map(|step| PARTS.action(&step.action).ok()) {
            action
                .starting(
                    agent,
                    &mut Draft { summary: &summary, params: &mut params, preset: &preset, cwd: &cwd },
                )
                .await?;
        }
        // The window removes a new session that a command has left blank, which would cancel the run.
        if agent.store.session(&summary.session).await.is_ok_and(|it| it.summary.title.is_empty()) {
            agent.edit_session(&summary.session, &SessionEdit::Title(summary.title.clone())).await?;
        }
        let start = Start {
            cwd,
            summary,
            permission,
            message,
            files: preset.files.clone(),
            params,
            budget: preset.budget_with(request.budget),
        };
        let (state, body) = (State::new(&start), serde_json::to_string(&start).map_err(Error::internal)?);
        let run = Self::adopt(agent, preset, start, state)?;
        let lock = run.claim().await?.ok_or_else(|| Error::internal("A new run is locked."))?;
        agent.store.create_run(&run.start.summary, &body).await?;
        crash_if_asked(1);
        run.attended.fetch_or(request.attended, Relaxed);
        run.tell_chat().await;
        run.launch(lock);
        run.publish();
        Ok(run)
    }

    /// Only a run that is active changes.
    pub(super) async fn set_status(&self, status: RunStatus, reason: Option<Error>) -> Result<()> {
        self.write_if(|state| Ok(state.status.is_active().then(|| Entry::Status(status, reason.clone()))))
            .await
            .map(drop)
    }

    /// Its driver stops a moment later: see [`Run::halted`].
    pub async fn pause(&self, reason: Option<Error>) -> Result<()> {
        self.set_status(RunStatus::Paused, reason).await
    }

    pub(super) async fn pause_for_budget(&self, what: &str) -> Result<()> {
        let spent = Error::new(ErrorCode::TooLarge, format!("The run has spent its budget of {what}."));
        self.pause(Some(spent.with_hint("Resume it to allow as much again."))).await
    }

    /// The number of steps is checked as each begins.
    pub(super) fn exceeded(&self) -> Option<&'static str> {
        let (spent, budget) = (self.spent().0, self.state().budget);
        (spent.tokens >= budget.tokens)
            .then_some("tokens")
            .or((spent.minutes >= budget.minutes).then_some("time"))
    }

    /// Waits until no process drives a run that has been paused or cancelled.
    pub async fn halted(&self) -> Result<()> {
        let released = async {
            while self.is_driven() && !self.status().is_active() {
                sleep(POLL).await;
            }
        };
        let stuck = |_| Error::new(ErrorCode::Busy, "The process that drives the run has not stopped it.");
        timeout(STOP_PATIENCE, released).await.map_err(stuck)
    }

    /// Waits until the run has stopped, or only waits for the person.
    pub async fn wait(&self) -> Result<RunStatus> {
        while self.is_working() {
            sleep(POLL * 2).await;
            self.refresh().await?;
        }
        self.refresh().await?;
        Ok(self.summary().status)
    }

    pub fn is_driven_here(&self) -> bool {
        self.driven.load(Relaxed)
    }

    /// Makes a complete run a paused one, whose resume enters this step again. The steps within keep their results.
    pub async fn reopen(&self, step: &str) -> Result<()> {
        let reason = Error::new(ErrorCode::Cancelled, "It has new work.").with_hint("Resume it to go on.");
        for entry in [Entry::Forgot(vec![step.into()]), Entry::Status(RunStatus::Paused, Some(reason))] {
            self.write_if(|state| Ok((state.status == RunStatus::Complete).then(|| entry.clone()))).await?;
        }
        Ok(())
    }

    /// Drives an active run, unless some process does.
    pub(crate) async fn go_on(self: &Arc<Self>) -> Result<()> {
        let Some(lock) = self.claim().await? else { return Ok(()) };
        self.refresh().await?;
        if self.status().is_active() {
            // The time since its last driver left is not work.
            self.write(Entry::Status(RunStatus::Running, None)).await?;
            self.launch(lock);
        }
        Ok(())
    }

    /// Runs `step` again, or with an empty key whatever made the run fail.
    async fn restart(self: &Arc<Self>, step: Option<&str>) -> Result<()> {
        if self.status() == RunStatus::Aborted {
            return Err(Error::invalid("The run was cancelled.").with_hint("Start a new one."));
        }
        self.halted().await?;
        if let Some(step) = step {
            self.write_if(|state| {
                Ok(Some(state.to_retry(step)).filter(|keys| !keys.is_empty()).map(Entry::Forgot))
            })
            .await?;
        }
        let (spent, first) = (self.spent().0, self.start.budget);
        let more = |spent: u64, limit: u64, first: u64| {
            if spent >= limit { spent.saturating_add(first) } else { limit }
        };
        let granted = self.write_if(|state| {
            let budget = RunBudget {
                tokens: more(spent.tokens, state.budget.tokens, first.tokens),
                minutes: more(spent.minutes, state.budget.minutes, first.minutes),
                steps: more(spent.steps, state.budget.steps, first.steps),
            };
            Ok((budget != state.budget).then_some(Entry::Budget(budget)))
        });
        granted.await?;
        self.write_running().await?;
        self.go_on().await
    }

    pub(crate) async fn write_running(&self) -> Result<()> {
        let is_stopped = |state: &State| !state.status.is_active() && state.status != RunStatus::Aborted;
        self.write_if(|state| Ok(is_stopped(state).then_some(Entry::Status(RunStatus::Running, None))))
            .await
            .map(drop)
    }

    /// Whether it was the end of its process that paused it.
    pub(crate) fn was_closed(&self) -> bool {
        self.state().reason.as_ref().is_some_and(|reason| reason.message == CLOSED)
    }

    /// By its whole key, or by the end of one.
    fn find_step(&self, wanted: &str) -> Result<String> {
        let (state, ending) = (self.state(), format!("/{wanted}"));
        let begun = || {
            state.steps.iter().filter(|(_, step)| step.status != RunStepStatus::Pending).map(|(key, _)| key)
        };
        let near: Vec<_> = begun().filter(|key| key.ends_with(&ending)).collect();
        match (begun().find(|key| *key == wanted), &near[..]) {
            (Some(key), _) | (None, &[key]) => Ok(key.clone()),
            _ => Err(Error::not_found(format!("No single step that has begun is called \"{wanted}\"."))
                .with_hint("`coppice workflow status RUN --steps` lists their keys.")),
        }
    }

    async fn set_params(&self, given: &Map<String, Value>) -> Result<()> {
        let changed = self.write_if(|state| {
            let params = params::settle(&self.preset.params, &state.params, given)?;
            match self.preset.folder(&self.id, &params) == self.folder() {
                true => Ok(Some(Entry::Params(params))),
                false => Err(Error::invalid("A parameter that names the run's folder cannot be changed.")),
            }
        });
        changed.await.map(drop)
    }

    /// Does what a person asks. No tool may pass a model's words to this.
    pub async fn act(self: &Arc<Self>, action: RunAction, attended: bool) -> Result<()> {
        self.attended.fetch_or(attended, Relaxed);
        Box::pin(self.carry_out(action)).await
    }

    async fn carry_out(self: &Arc<Self>, action: RunAction) -> Result<()> {
        let status = self.status();
        match action {
            RunAction::Pause | RunAction::Cancel | RunAction::Message { .. } | RunAction::Answer { .. }
                if matches!(status, RunStatus::Complete | RunStatus::Aborted) =>
            {
                Err(Error::invalid("The run has ended."))
            }
            RunAction::Pause => {
                if status.is_active() && !self.is_driven() {
                    self.write(Entry::Status(RunStatus::Running, None)).await?;
                }
                self.pause(None).await?;
                self.halted().await
            }
            RunAction::Cancel => {
                self.write(Entry::Status(RunStatus::Aborted, None)).await?;
                self.halted().await
            }
            RunAction::Resume if status == RunStatus::Complete && !self.lapse().await? => Ok(()),
            RunAction::Resume => self.restart((status == RunStatus::Failed).then_some("")).await,
            RunAction::Retry { step } => self.restart(Some(&self.find_step(step.trim())?)).await,
            RunAction::Answer { gate, choice, note } => {
                self.answer(gate.trim(), &choice, &note).await?;
                self.go_on().await
            }
            RunAction::Message { to, text } => self.send(MAIL_FROM_PERSON, &to, &text).await.map(drop),
            RunAction::Set { params } => self.set_params(&params).await,
            RunAction::Delete => {
                let busy = || Error::new(ErrorCode::Busy, "The run is active.").with_hint("Cancel it first.");
                let _lock = self.claim().await?.filter(|_| status != RunStatus::Waiting).ok_or_else(busy)?;
                for action in self.preset.steps.iter().filter_map(|step| PARTS.action(&step.action).ok()) {
                    action.deleting(self).await?;
                }
                self.agent.store.delete_run(&self.id).await?;
                _ = tokio::fs::remove_dir_all(self.private_folder()).await;
                self.publish();
                Ok(())
            }
        }
    }
}

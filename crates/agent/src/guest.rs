//! A turn that another program runs, with a model and tools of its own.
//!
//! Such a program does not wait for a checkpoint before it writes. So one step stays open for the
//! whole turn, and each call that it reports gets a step within that. What no call accounts for is
//! logged as unclear: it may as well be the person's.

use std::sync::Arc;

use coppice_protocol::{
    ApprovalReason, Changes, Error, ErrorCode, EventBody, EventId, ModelChoice, Permission, Result,
    Timestamp, ToolCall, row_key,
};
use coppice_workspace::{OpenStep, Reach, Step};
use tokio_util::sync::CancellationToken;

use crate::{
    CallView, Config, Intent, Moment, Signal, StepContext,
    approval::Ask,
    gate,
    run::Log,
    turn::{Turn, stopped},
};

pub struct GuestTurn<'a> {
    turn: Turn<'a>,
    whole: OpenStep,
    /// For the calls that may be writing now.
    part: Option<OpenStep>,
}

fn step(turn: &Turn<'_>, row: String, label: String, reach: Reach) -> Step {
    Step { session: turn.run.session.clone(), message: turn.message.clone(), row, label, reach }
}

pub(crate) async fn converse(turn: Turn<'_>) -> Result<()> {
    let (agent, plugins) = (turn.log.agent.clone(), turn.log.plugins.clone());
    let id = turn.log.session.summary.workspace.clone();
    turn.log.session.permission = turn.log.capped(turn.log.session.permission).await?;
    let label = format!("{}, between its calls", turn.model.choice.model);
    let whole = step(&turn, row_key(&turn.message, 0), label, Reach::Background);
    let workspace = agent.workspace_for(&id, &whole).await?;
    // In a task, so that Stop need not wait for a first checkpoint.
    let opening = tokio::spawn(async move {
        workspace.scan().await?;
        workspace.begin_step(whole).await
    });
    let whole = turn.run.cancel.run_until_cancelled(opening).await.ok_or_else(stopped)?;
    let mut guest = GuestTurn { whole: whole.map_err(Error::internal)??, turn, part: None };
    let mut outcome = None;
    for plugin in &plugins {
        if outcome.is_none() {
            outcome = plugin.run_guest(&mut guest).await;
        }
    }
    drop(guest.part);
    let finished = guest.whole.finish().await.map(drop);
    agent.signal(Signal::Files(id));
    let switched_off = || {
        Err(Error::new(ErrorCode::NoModel, "Guest agents are switched off.")
            .with_hint("Switch them on in Settings, or choose a model with /model."))
    };
    outcome.unwrap_or_else(switched_off).and(finished)
}

impl GuestTurn<'_> {
    pub fn view(&self) -> StepContext<'_> {
        let Log { agent, session, conversation, .. } = &*self.turn.log;
        StepContext { agent, session, moment: Moment::TurnStart, places: &self.turn.places, conversation }
    }

    pub fn guest(&self) -> &ModelChoice {
        &self.turn.model.choice
    }

    pub fn config(&self) -> &Arc<Config> {
        &self.turn.config
    }

    /// Fires on Stop.
    pub fn cancel(&self) -> &CancellationToken {
        &self.turn.run.cancel
    }

    /// Logs what these plugins have to say. The others speak of tools that a guest lacks.
    pub async fn brief(&mut self, plugins: &[&str]) -> Result<()> {
        let mut contexts = Vec::new();
        for plugin in &self.turn.log.plugins {
            if plugins.contains(&plugin.about().id) {
                contexts.extend(plugin.context(&self.view()).await?);
            }
        }
        self.turn.log.append_contexts(contexts).await?;
        self.turn.log.take_states().await
    }

    pub async fn append(&mut self, id: EventId, body: EventBody) -> Result<()> {
        self.turn.log.append_as(id, body).await.map(drop)
    }

    /// Logs the session's changed states. Not between a call and its result.
    pub async fn take_states(&mut self) -> Result<()> {
        self.turn.log.take_states().await
    }

    /// Makes what changes from about `since` on the guest's own, unless an earlier call has.
    pub async fn begin_writing(&mut self, row: String, label: String, since: Timestamp) -> Result<()> {
        if self.part.is_none() {
            let step = step(&self.turn, row, label, Reach::Anything);
            self.part = Some(self.whole.begin_within(step, since).await?);
        }
        Ok(())
    }

    /// Logs those changes as the call's in this row.
    pub async fn end_writing(&mut self, row: String, label: String) -> Result<Option<Changes>> {
        let Some(part) = self.part.take() else { return Ok(None) };
        let changes = part.finish_as(step(&self.turn, row, label, Reach::Anything)).await?;
        if changes.is_some() {
            self.turn.log.agent.signal(Signal::Files(self.turn.log.session.summary.workspace.clone()));
        }
        Ok(changes)
    }

    /// Logs what has changed so far. For a moment at which the guest is known to wait.
    pub async fn checkpoint(&self) -> Result<()> {
        self.whole.catch_up().await
    }

    /// Asks the person whether the guest may start although nothing can confine it.
    pub async fn approve_unconfined(&self, command: String) -> Result<()> {
        let ask = Ask::new(ApprovalReason::NoSandbox, command);
        self.turn.log.agent.ask(self.turn.run, "bash", ask).await
    }

    /// Holds a call that the guest asks about against the guards, the rules and the person. The
    /// question is withdrawn when `gone` fires.
    pub async fn permit(&self, call: &ToolCall, intent: &Intent, gone: &CancellationToken) -> Result<()> {
        let Turn { log, run, places, .. } = &self.turn;
        let Log { agent, session, conversation, .. } = &**log;
        let (access, cancel) = (&intent.access, &run.cancel);
        let view = CallView { agent, session, places, conversation, call, access, cancel };
        let permission: Permission = log.capped(agent.store.controls(&run.session).await?.permission).await?;
        if let Some(passed) =
            gone.run_until_cancelled(gate::pass(&self.turn, &view, intent, permission)).await
        {
            return passed.map(drop);
        }
        run.question.lock().take();
        agent.store.set_waiting(&run.session, false).await?;
        Err(stopped())
    }
}

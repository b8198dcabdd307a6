//! One turn: a message, then replies and tool calls until the model is done.

use std::sync::Arc;

use coppice_db::{new_id, now};
use coppice_llm::Delta;
use coppice_protocol::{
    Changes, Error, ErrorCode, Event, EventBody, EventId, Finish, Reply, Result, ToolStatus, TurnEnd,
    TurnStatus,
};
use coppice_workspace::Selection;

use crate::{
    AnyTool, Config, DeltaKind, Model, Moment, Places, Signal, StepContext, briefing, calls,
    run::{Log, Run},
};

/// A model that gets nothing right this many times in a row is spending money for nothing.
const MAX_FRUITLESS_STEPS: u32 = 25;
/// Each one shrinks the request, most often by half or more.
const MAX_OVERFLOWS: u32 = 12;
const CHANGES_SHOWN: u32 = 50;

pub(crate) struct Turn<'a> {
    pub log: &'a mut Log,
    pub run: &'a Run,
    pub config: Arc<Config>,
    pub places: Arc<Places>,
    pub tools: Vec<Arc<dyn AnyTool>>,
    /// The user message that the steps now answer.
    pub message: EventId,
    pub model: Model,
}

/// Runs a turn for the next message in the inbox; `None` when there is none.
pub(crate) async fn next(log: &mut Log, run: &Run) -> Result<Option<TurnStatus>> {
    let agent = log.agent.clone();
    log.session = agent.store.session(&run.session).await?;
    log.plugins = agent.enabled_plugins();
    let config = agent.config();
    let choice = config.as_ref().ok().and_then(|config| config.choose(log.session.model.as_ref()));
    let delivered =
        agent.store.deliver(&run.session, log.conversation.head(), false, choice, &log.session.totals);
    let Some(message) = delivered.await? else { return Ok(None) };
    let message = log.adopt(message).await;
    let message = log.answering(&message.id);

    let outcome = async {
        let config = config?;
        let model = config.model(log.session.model.as_ref())?;
        let places = agent.places(&log.session.summary)?;
        agent.admit(&log.session).await?;
        if model.choice.is_guest() {
            let turn = Turn { log, run, config, places, tools: Vec::new(), message, model };
            return crate::guest::converse(turn).await;
        }
        // Not tracked: only a write waits for it, and a process that never writes may end before it does.
        tokio::spawn(agent.scan(&log.session.summary.workspace));
        Turn { log, run, config, places, tools: Vec::new(), message, model }.converse().await
    };
    let (status, error) = match outcome.await {
        Ok(()) => (TurnStatus::Completed, None),
        Err(error) if error.code == ErrorCode::Cancelled => (TurnStatus::Interrupted, None),
        Err(error) => (TurnStatus::Failed, Some(error)),
    };
    end(log, status, error, now()).await?;
    Ok(Some(status))
}

/// Closes the last turn, leaving one result for each call.
pub(crate) async fn end(log: &mut Log, status: TurnStatus, error: Option<Error>, time: i64) -> Result<()> {
    let agent = log.agent.clone();
    calls::close_unanswered(log).await?;
    if agent.store.controls(log.id()).await?.states {
        log.take_states().await?;
    }
    if status != TurnStatus::Completed {
        agent.store.park(log.id()).await?;
    }
    let events = log.conversation.last_turn();
    let duration_ms = events.first().map_or(0, |first| (time - first.time).max(0) as u64);
    let cards = || {
        events.iter().filter_map(|event| match &event.body {
            EventBody::ToolResult(result) => Some(&result.card),
            _ => None,
        })
    };
    let ran_commands = cards().any(|card| card.exit_code.is_some());
    let by_guest =
        log.conversation.opening().and_then(|it| it.model.as_ref()).is_some_and(|it| it.is_guest());
    let may_have_changed =
        by_guest || cards().any(|card| card.changes.is_some() || card.status == ToolStatus::Interrupted);
    let changes = if may_have_changed { net_changes(log).await } else { None };
    let totals = log.turn_totals();
    log.append(EventBody::TurnEnd(TurnEnd { status, error, totals, duration_ms, changes })).await?;
    if ran_commands {
        // What a command did must not rest on the watcher alone.
        agent.tasks.spawn(agent.scan(&log.session.summary.workspace));
    }
    Ok(())
}

async fn net_changes(log: &Log) -> Option<Changes> {
    let messages =
        log.conversation.last_turn().iter().filter(|event| matches!(event.body, EventBody::User(_)));
    let steps = Selection::Applied(messages.map(|event| event.id.clone()).collect());
    let workspace = log.agent.workspace(&log.session.summary.workspace).await.ok()?;
    workspace.changes(steps, 0, CHANGES_SHOWN).await.ok().filter(|changes| changes.total > 0)
}

pub(crate) fn stopped() -> Error {
    Error::new(ErrorCode::Cancelled, "Stopped.")
}

impl Turn<'_> {
    async fn converse(mut self) -> Result<()> {
        let mut moment = Moment::TurnStart;
        let mut fruitless = 0;
        let mut answered = false;
        loop {
            if self.run.cancel.is_cancelled() && !answered {
                return Err(stopped());
            }
            let controls = self.log.agent.store.controls(&self.run.session).await?;
            if controls.states {
                self.log.take_states().await?;
            }
            let steered = controls.steering && self.take_steering().await?;
            if answered && !steered && !self.is_held_open().await? {
                return Ok(());
            }
            self.log.session.permission = self.log.capped(controls.permission).await?;
            self.log.reshape(&self.model, false, &self.run.cancel).await?;
            self.brief(moment).await?;
            moment = Moment::Step;

            let event = self.request().await?;
            let EventBody::Assistant(reply) = &event.body else { unreachable!("a request logs a reply") };
            answered = reply.calls().next().is_none();
            if answered && reply.finish == Finish::Length {
                return Err(Error::output_limit());
            }
            let effect = calls::run_all(&mut self, &event.id, reply).await?;
            if effect.ends_turn {
                return Ok(());
            }
            fruitless = if answered || effect.fruitful { 0 } else { fruitless + 1 };
            if fruitless == MAX_FRUITLESS_STEPS {
                let message = format!("Every tool call failed in {MAX_FRUITLESS_STEPS} replies in a row.");
                return Err(Error::new(ErrorCode::Rejected, message)
                    .with_hint("Give guidance, or try another model."));
            }
        }
    }

    /// Whether a plugin has more for a model that has answered.
    async fn is_held_open(&mut self) -> Result<bool> {
        let Log { agent, session, conversation, plugins } = &*self.log;
        let step = StepContext { agent, session, moment: Moment::Step, places: &self.places, conversation };
        let mut contexts = Vec::new();
        for plugin in plugins {
            let more = self.run.cancel.run_until_cancelled(plugin.before_end(&step)).await;
            contexts.extend(more.transpose()?.unwrap_or_default());
        }
        let held = !contexts.is_empty() && !self.run.cancel.is_cancelled();
        self.log.append_contexts(contexts).await?;
        Ok(held)
    }

    async fn take_steering(&mut self) -> Result<bool> {
        let mut steered = false;
        loop {
            let (log, model) = (&mut *self.log, Some(self.model.choice.clone()));
            let delivered =
                log.agent.store.deliver(log.id(), log.conversation.head(), true, model, &log.session.totals);
            let Some(message) = delivered.await? else { return Ok(steered) };
            let message = log.adopt(message).await;
            (self.message, steered) = (log.answering(&message.id), true);
        }
    }

    /// Logs whatever the model should know before the next request.
    async fn brief(&mut self, moment: Moment) -> Result<()> {
        let log = &mut *self.log;
        let permission = log.session.permission;
        let surroundings =
            briefing::surroundings(&log.conversation, &self.places, permission, self.config.network);
        if let Some(context) = surroundings {
            log.append(EventBody::Context(context)).await?;
        }
        log.gather_context(moment, &self.places).await?;
        self.tools = log.tools().await;
        // Last, since a plugin's context may be what puts its tools on offer.
        if let Some(header) = briefing::header(&log.conversation, &self.tools, moment == Moment::TurnStart) {
            log.append(header).await?;
        }
        Ok(())
    }

    /// Gets one reply and logs it, trying again after a failure that may pass.
    async fn request(&mut self) -> Result<Arc<Event>> {
        if self.model.choice.is_scripted() {
            return crate::scripted::reply(self, self.model.choice.clone()).await;
        }
        let agent = self.log.agent.clone();
        let (mut retries, mut overflows) = (0, 0);
        loop {
            let id: EventId = new_id();
            let started = std::time::Instant::now();
            let mut on_delta = |delta: Delta<'_>| {
                let (session, event) = (self.run.session.clone(), id.clone());
                agent.signal(match delta {
                    Delta::Text { block, text } => {
                        Signal::Delta { session, event, block, kind: DeltaKind::Text, text: text.into() }
                    }
                    Delta::Thought { block, text } => {
                        Signal::Delta { session, event, block, kind: DeltaKind::Thought, text: text.into() }
                    }
                    Delta::Call { block, name } => Signal::Call {
                        session,
                        event,
                        block,
                        card: calls::blank_card(name),
                        output: String::new(),
                    },
                });
            };
            let prompt = self.log.conversation.prompt(&self.model);
            let failure = match agent.client.stream(prompt, &self.run.cancel, &mut on_delta).await {
                Ok(reply) => return self.log.append_as(id, EventBody::Assistant(reply)).await,
                Err(failure) => *failure,
            };
            if failure.error.code == ErrorCode::ContextWindow
                && failure.partial.is_empty()
                && overflows < MAX_OVERFLOWS
                && self.log.reshape(&self.model, true, &self.run.cancel).await?
            {
                overflows += 1;
                self.brief(Moment::Step).await?;
                continue;
            }
            let Some(wait) = coppice_llm::retry_wait(&failure, retries) else {
                if !failure.partial.is_empty() {
                    let reply = Reply {
                        model: self.model.choice.clone(),
                        blocks: failure.partial,
                        finish: Finish::Incomplete,
                        usage: failure.usage,
                        first_token_ms: 0,
                        duration_ms: started.elapsed().as_millis() as u64,
                    };
                    self.log.append_as(id, EventBody::Assistant(reply)).await?;
                }
                return Err(failure.error);
            };
            retries += 1;
            let wait_ms = wait.as_millis() as u64;
            let retry = EventBody::Retry {
                attempt: retries,
                of: failure.max_retries,
                error: failure.error,
                wait_ms,
                partial: failure.partial,
            };
            self.log.append(retry).await?;
            self.run.cancel.run_until_cancelled(tokio::time::sleep(wait)).await.ok_or_else(stopped)?;
        }
    }
}

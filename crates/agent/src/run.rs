//! Running a session: one turn after another until its inbox is empty.

use std::{sync::Arc, time::Duration};

use coppice_db::{FileLock, new_id};
use coppice_protocol::{
    Context, Error, ErrorCode, Event, EventBody, EventId, Result, SessionId, Totals, TurnStatus,
};
use coppice_store::Session;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{Agent, Conversation, Moment, Places, Plugin, Signal, StepContext, approval::Question, turn};

const RECENT_CONVERSATIONS: usize = 8;
const CATCH_UP_EVENTS: u32 = 32;
const STOP_PATIENCE: Duration = Duration::from_secs(15);

/// What the rest of the process can do to a running session.
pub(crate) struct Run {
    pub session: SessionId,
    pub cancel: CancellationToken,
    pub question: Mutex<Option<Question>>,
    pub asking: tokio::sync::Mutex<()>,
    pub standby: coppice_sandbox::Standby,
    ended: CancellationToken,
}

/// The one writer of a session's events. Its maker holds the session's lock.
pub(crate) struct Log {
    pub agent: Arc<Agent>,
    pub session: Session,
    pub conversation: Conversation,
    pub plugins: Vec<Arc<dyn Plugin>>,
}

impl Log {
    pub async fn open(agent: &Arc<Agent>, id: &SessionId) -> Result<Self> {
        let session = agent.store.session(id).await?;
        let kept = match agent.take_recent(&session.head) {
            Some(kept) => Some(kept),
            None => agent.catch_up(&session.head).await?,
        };
        let conversation = match kept {
            Some(kept) => kept,
            None => Conversation::new(agent.store.path(&session.head, None, u32::MAX).await?),
        };
        Ok(Self { agent: agent.clone(), session, conversation, plugins: agent.enabled_plugins() })
    }

    pub fn id(&self) -> &SessionId {
        &self.session.summary.id
    }

    pub async fn append(&mut self, body: EventBody) -> Result<Arc<Event>> {
        self.append_as(new_id(), body).await
    }

    pub async fn append_as(&mut self, id: EventId, body: EventBody) -> Result<Arc<Event>> {
        let event =
            self.agent.store.append(self.id(), self.conversation.head(), id, body, &self.session.totals);
        Ok(self.adopt(event.await?).await)
    }

    /// Takes in an event that is now stored at the head.
    pub async fn adopt(&mut self, event: Event) -> Arc<Event> {
        let event = Arc::new(event);
        self.session.totals.add(&event.body);
        self.conversation.push(event.clone());
        self.agent.signal(Signal::Logged(event.clone()));
        for plugin in &self.plugins {
            plugin.react(&self.agent, &event).await;
        }
        event
    }

    /// Logs what the plugins have to say.
    pub async fn gather_context(&mut self, moment: Moment, places: &Arc<Places>) -> Result<()> {
        let Self { agent, session, conversation, plugins } = &*self;
        let mut contexts = Vec::new();
        for plugin in plugins {
            contexts
                .extend(plugin.context(&StepContext { agent, session, moment, places, conversation }).await?);
        }
        self.append_contexts(contexts).await
    }

    /// Of the reminders among them, only the one of the highest priority is logged.
    pub async fn append_contexts(&mut self, mut contexts: Vec<Context>) -> Result<()> {
        self.agent.rank(&mut contexts);
        for mut context in contexts {
            context.text = self.agent.config()?.mask_keys(context.text);
            self.append(EventBody::Context(context)).await?;
        }
        Ok(())
    }

    /// Every tool that a call may name now.
    pub async fn tools(&self) -> Vec<Arc<dyn crate::AnyTool>> {
        let mut tools = Vec::new();
        for plugin in &self.plugins {
            tools.extend(plugin.tools());
            tools.extend(plugin.found_tools(&self.agent, &self.session).await);
        }
        self.plugins.iter().for_each(|plugin| plugin.withhold(&self.conversation, &mut tools));
        tools
    }

    pub fn turn_totals(&self) -> Totals {
        let mut totals = Totals::default();
        self.conversation.last_turn().iter().for_each(|event| totals.add(&event.body));
        totals
    }

    pub fn close(self) {
        let mut recent = self.agent.recent.lock();
        recent.push_front(self.conversation);
        recent.truncate(RECENT_CONVERSATIONS);
    }
}

impl Agent {
    fn take_recent(&self, head: &EventId) -> Option<Conversation> {
        let mut recent = self.recent.lock();
        recent.iter().position(|kept| kept.head() == head).and_then(|index| recent.remove(index))
    }

    /// A recent conversation that is only a few events behind `head`, brought up to it.
    async fn catch_up(&self, head: &EventId) -> Result<Option<Conversation>> {
        if self.recent.lock().is_empty() {
            return Ok(None);
        }
        let mut tail = self.store.path(head, None, CATCH_UP_EVENTS).await?;
        let found =
            tail.iter().enumerate().rev().find_map(|(at, event)| Some((at, self.take_recent(&event.id)?)));
        Ok(found.map(|(at, mut kept)| {
            tail.drain(at + 1..).for_each(|event| kept.push(Arc::new(event)));
            kept
        }))
    }

    pub(crate) fn run(&self, session: &SessionId) -> Option<Arc<Run>> {
        self.runs.lock().get(session).cloned()
    }

    /// Runs the session if it has mail and nobody holds it. Whoever lets go of a session calls
    /// this, so a message that arrives just then is not left lying.
    pub async fn wake(self: &Arc<Self>, session: &SessionId) -> Result<()> {
        loop {
            let controls = self.store.controls(session).await?;
            let runs = controls.mail && !self.closing.is_cancelled();
            if !runs && !controls.states {
                return Ok(());
            }
            let Some(lock) = self.claim(session).await? else { return Ok(()) };
            if controls.states {
                let found = self.store.session(session).await?;
                self.store.deliver_states(session, &found.head, &found.totals).await?;
                self.signal(Signal::Changed(session.clone()));
            }
            if runs {
                self.start(session, lock);
                return Ok(());
            }
        }
    }

    /// Lets plugins add context to an idle session, without a turn. A running one gets it at its next step.
    pub async fn refresh(self: &Arc<Self>, session: &SessionId) -> Result<()> {
        let Some(lock) = self.claim_unless_running(session).await? else { return Ok(()) };
        let mut log = Log::open(self, session).await?;
        log.gather_context(Moment::Idle, &self.places(&log.session.summary)?).await?;
        log.close();
        drop(lock);
        self.wake(session).await
    }

    /// Waits until no session runs in this process, and nothing that might start one.
    pub async fn settled(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub(crate) fn begin_run(&self, session: &SessionId) -> Arc<Run> {
        let run = Arc::new(Run {
            session: session.clone(),
            cancel: self.closing.child_token(),
            question: Mutex::default(),
            asking: tokio::sync::Mutex::default(),
            standby: Default::default(),
            ended: CancellationToken::new(),
        });
        self.runs.lock().insert(session.clone(), run.clone());
        run
    }

    pub(crate) fn end_run(&self, run: &Run, lock: Option<FileLock>, failure: Option<Error>) {
        self.runs.lock().remove(&run.session);
        self.signal(Signal::Stopped { session: run.session.clone(), failure });
        drop(lock);
        run.ended.cancel();
    }

    pub(crate) fn start(self: &Arc<Self>, session: &SessionId, lock: FileLock) {
        let (agent, run) = (self.clone(), self.begin_run(session));
        self.tasks.spawn(async move {
            // In a task of its own, so that a panic in it still releases the session.
            let outcome = tokio::spawn(drain(agent.clone(), run.clone())).await;
            let outcome = outcome.unwrap_or_else(|panic| Err(Error::internal(panic)));
            agent.failures.lock().extend(outcome.clone().err().map(|error| (run.session.clone(), error)));
            agent.end_run(&run, Some(lock), outcome.clone().err());
            if outcome.is_ok()
                && let Err(error) = agent.wake(&run.session).await
            {
                tracing::debug!(%error, "the inbox could not be checked");
            }
        });
    }

    /// Ends the session's turn, in whichever process it runs, and parks its queue.
    pub async fn stop(self: &Arc<Self>, session: &SessionId) -> Result<()> {
        let parked = self.store.park(session).await;
        // Even when the store fails, as on a full disk.
        let run = self.run(session).inspect(|run| run.cancel.cancel());
        let halted = self.halt(session, crate::Halt::Stop).await;
        if let Some(run) = run {
            run.ended.cancelled().await;
        }
        parked.and(halted)?;
        self.signal(Signal::Changed(session.clone()));
        let released = async {
            while self.claim(session).await?.is_none() && self.run(session).is_none() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            self.wake(session).await
        };
        tokio::time::timeout(STOP_PATIENCE, released).await.unwrap_or_else(|_| {
            Err(Error::new(
                ErrorCode::Busy,
                "Another Coppice process runs this session and has not stopped it.",
            ))
        })
    }

    /// Acts on what other processes did: a request to stop, or their death in the middle of a turn.
    pub async fn tend(self: &Arc<Self>) -> Result<()> {
        for session in self.store.unfinished_sessions().await? {
            match self.run(&session.summary.id) {
                Some(run) if session.stop_requested => run.cancel.cancel(),
                Some(_) => {}
                None => self.recover_if_abandoned(&session.summary.id).await,
            }
        }
        Ok(())
    }
}

/// An error is one that kept the turn's end from being logged.
async fn drain(agent: Arc<Agent>, run: Arc<Run>) -> Result<()> {
    let mut log = Log::open(&agent, &run.session).await?;
    agent.signal(Signal::Started { session: run.session.clone(), head: log.conversation.head().clone() });
    while !run.cancel.is_cancelled() && turn::next(&mut log, &run).await? == Some(TurnStatus::Completed) {}
    let idle = async { log.gather_context(Moment::Idle, &agent.places(&log.session.summary)?).await };
    if let Err(error) = idle.await {
        tracing::debug!(%error, "context waits for the next turn");
    }
    log.close();
    Ok(())
}

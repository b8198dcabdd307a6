//! Driving a run: its preset from the top, beside a watch on the journal, the budget and the process.

use std::{
    collections::HashSet,
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use coppice_db::FileLock;
use coppice_protocol::{
    Delivery, Error, ErrorCode, Result, RunStatus, Source, WORKFLOWS_PLUGIN, parent_step,
};
use coppice_store::Mail;
use futures_util::{FutureExt, future::join_all};
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{
    Run, Step,
    control::CLOSED,
    journal::Entry,
    state::{State, StepState},
};
use crate::{parts::PARTS, schedule};

const TICK: Duration = Duration::from_millis(50);
const IDLE_TICK: Duration = Duration::from_millis(200);
const TICKS_PER_NEWS: u32 = 3;

enum Stop {
    Ended(Result<Value>),
    /// Steps were forgotten.
    StartOver,
    /// The journal says so, or nobody is there to answer its gates.
    Rest,
    Closing,
}

impl Run {
    fn try_lock(&self) -> Result<Option<FileLock>> {
        FileLock::try_acquire(&self.agent.lock_path(&format!("run-{}", self.id)))
    }

    /// By any process.
    pub(super) fn is_driven(&self) -> bool {
        self.driven.load(Relaxed) || self.try_lock().is_ok_and(|lock| lock.is_none())
    }

    /// `None` if another drives the run. It tries thrice, since [`Run::is_driven`] holds the lock for a moment.
    pub(super) async fn claim(&self) -> Result<Option<FileLock>> {
        for _ in 0..3 {
            match self.try_lock()? {
                None if !self.driven.load(Relaxed) => sleep(Duration::from_millis(5)).await,
                lock => return Ok(lock),
            }
        }
        Ok(None)
    }

    pub(super) fn launch(self: &Arc<Self>, lock: FileLock) {
        self.driven.store(true, Relaxed);
        self.idle.store(false, Relaxed);
        let run = self.clone();
        self.agent.spawn(|closing| async move {
            let mut lock = Some(lock);
            while let Some(held) = lock.take() {
                run.driven.store(true, Relaxed);
                let seen = run.drive_to_rest(&closing).await;
                drop(held);
                // Whoever answered or resumed meanwhile found the lock taken, and left the run to this driver.
                let is_wanted =
                    |state: &State| state.status.is_active() && seen.is_some_and(|seen| state.number > seen);
                run.driven.store(false, Relaxed);
                if run.refresh().await.is_ok() && is_wanted(&run.state()) && !closing.is_cancelled() {
                    lock = run.try_lock().ok().flatten();
                }
            }
            run.publish();
        });
    }

    /// Answers with the number of the last entry that it acted on, unless the journal failed it.
    async fn drive_to_rest(self: &Arc<Self>, closing: &CancellationToken) -> Option<u64> {
        let outcome = AssertUnwindSafe(self.drive(closing)).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(Error::internal("The workflow engine panicked.")));
        if let Err(error) = &outcome {
            tracing::warn!(%error, "a run could not go on");
            _ = self.set_status(RunStatus::Failed, Some(error.clone())).await;
        }
        self.stop_members(false).await;
        self.registry.seats.lock().retain(|_, seated| seated.run.id != self.id);
        self.notes.lock().clear();
        for action in &PARTS.actions {
            action.stopped(self).await;
        }
        if let Err(error) = self.report().await {
            tracing::warn!(%error, "a run's report did not reach its session");
        }
        outcome.ok()
    }

    async fn drive(self: &Arc<Self>, closing: &CancellationToken) -> Result<u64> {
        // Closes the turns of members whose process died.
        self.agent.tend().await?;
        self.refresh().await?;
        self.lapse().await?;
        loop {
            let (epoch, root) = (self.state().epoch, Step::root(self.clone()));
            let stop = tokio::select! {
                biased;
                stop = self.watch(epoch, closing) => stop?,
                result = schedule::run_preset(&root) => Stop::Ended(result),
            };
            let seen = self.state().number;
            // A write that was dropped half way may have landed.
            self.refresh().await?;
            match stop {
                Stop::StartOver => self.stop_members(true).await,
                Stop::Ended(Ok(_)) if self.lapse().await? => {}
                Stop::Ended(result) => {
                    let end = result
                        .map_or_else(|error| Entry::Status(RunStatus::Failed, Some(error)), Entry::Completed);
                    let is_current = |state: &State| state.status.is_active() && state.epoch == epoch;
                    self.write_if(|state| Ok(is_current(state).then(|| end.clone()))).await?;
                    if !self.status().is_active() {
                        return Ok(seen);
                    }
                }
                Stop::Closing if !self.state().only_waits() => {
                    self.pause(Some(Error::new(ErrorCode::Cancelled, CLOSED))).await?;
                    return Ok(seen);
                }
                Stop::Closing | Stop::Rest => return Ok(seen),
            }
        }
    }

    async fn watch(&self, epoch: u64, closing: &CancellationToken) -> Result<Stop> {
        let (mut changes, mut due) = (self.changes(), Instant::now() + TICK);
        let (mut answers, mut at_last_tick, mut ticks) = (self.state().answers, 0, 0);
        loop {
            let (status, now_epoch, number, now_answers) = {
                let state = self.state();
                (state.status, state.epoch, state.number, state.answers)
            };
            if !status.is_active() {
                return Ok(Stop::Rest);
            }
            if now_epoch != epoch {
                return Ok(Stop::StartOver);
            }
            // The person may have edited what an earlier gate passed.
            if std::mem::replace(&mut answers, now_answers) != now_answers && self.lapse().await? {
                continue;
            }
            tokio::select! {
                biased;
                () = closing.cancelled() => return Ok(Stop::Closing),
                () = sleep_until(due) => {}
                _ = changes.changed() => continue,
            }
            self.refresh().await?;
            if let Some(what) = self.exceeded() {
                self.pause_for_budget(what).await?;
            }
            // For a whole tick, since between two steps it can look the same.
            let is_idle =
                std::mem::replace(&mut at_last_tick, number) == self.state().number && self.only_asks();
            if is_idle && !self.idle.load(Relaxed) {
                self.strand().await?;
            }
            let is_idle = is_idle && self.state().only_waits();
            if is_idle && !self.attended.load(Relaxed) {
                return Ok(Stop::Rest);
            }
            ticks += 1;
            if self.idle.swap(is_idle, Relaxed) != is_idle || !is_idle && ticks % TICKS_PER_NEWS == 0 {
                self.publish();
            }
            due = Instant::now() + if is_idle { IDLE_TICK } else { TICK };
        }
    }

    /// Whether every step under way is a question to the person, or has one within it and nothing else.
    fn only_asks(&self) -> bool {
        let live = self.live.lock();
        let around: HashSet<_> = live.keys().map(|key| parent_step(key)).collect();
        !live.is_empty()
            && live.iter().all(|(key, is_question)| *is_question || around.contains(key.as_str()))
    }

    /// Lets other processes see that too, when a reopened gate now comes before steps that had begun.
    async fn strand(&self) -> Result<()> {
        let live = self.live.lock().clone();
        let stranded = self.write_if(|state| {
            let is_left = |step: &&StepState| step.is_open() && !live.contains_key(&step.plan.key);
            let keys: Vec<_> =
                state.steps.values().filter(is_left).map(|step| step.plan.key.clone()).collect();
            Ok((!keys.is_empty()).then_some(Entry::Stranded(keys)))
        });
        stranded.await.map(drop)
    }

    /// With `keep_busy`, those whose step is still running go on.
    async fn stop_members(&self, keep_busy: bool) {
        let sessions: Vec<_> = {
            let (state, seats) = (self.state(), self.registry.seats.lock());
            let is_busy = |id: &String| {
                state.steps.values().any(|it| it.is_open() && it.plan.member.as_ref() == Some(id))
            };
            let seated = state.members.iter().filter(|member| seats.contains_key(&member.session));
            seated.filter(|it| !(keep_busy && is_busy(&it.who.member))).map(|it| it.session.clone()).collect()
        };
        let mut stopping = Vec::new();
        for session in &sessions {
            stopping.push(self.stop_member(session));
        }
        join_all(stopping).await;
    }

    /// Tells the run's session how it ended. If the agent started it, that begins a turn.
    async fn report(&self) -> Result<()> {
        let (status, number) = {
            let state = self.state();
            (state.status, state.number)
        };
        if !matches!(status, RunStatus::Complete | RunStatus::Failed) {
            return Ok(());
        }
        let Some(message) = &self.start.message else {
            self.tell_chat().await;
            return Ok(());
        };
        let (store, session) = (&self.agent.store, &self.start.summary.session);
        // After a rewind past its start, the conversation knows nothing of it.
        if !store
            .user_messages(&store.session(session).await?.head)
            .await?
            .iter()
            .any(|event| event.id == *message)
        {
            return Ok(());
        }
        let label = self.preset.name.clone();
        let source =
            Some(Source { plugin: WORKFLOWS_PLUGIN.into(), label, session: None, data: Value::Null });
        let mail = Mail::new(self.describe(), Delivery::Steer);
        self.agent
            .send(session, Mail { id: format!("{}-{number}", self.id).into(), source, ..mail })
            .await
            .map(drop)
    }
}

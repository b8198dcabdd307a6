//! A step records its intent before it acts and its result after, so a resume does no work twice.

use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use coppice_protocol::{Error, ErrorCode, Result, RunStepKind, RunStepStatus};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Question, Run,
    journal::{Entry, Plan, Receipt},
};

/// The most that run side by side within one step.
pub(crate) const MAX_CONCURRENCY: usize = 64;

/// Names a step among its siblings. A string is a name with no title of its own.
#[derive(Clone, Default)]
pub struct Name {
    pub key: String,
    pub title: String,
    /// The keys of the siblings that it depends on. The graph draws them, and a retry follows them.
    pub after: Vec<String>,
    /// By default, that of the call that it is given to.
    pub kind: Option<RunStepKind>,
}

impl Name {
    pub fn new(key: impl Into<String>, title: impl Into<String>) -> Self {
        Self { key: key.into(), title: title.into(), ..Self::default() }
    }

    #[must_use]
    pub fn after(self, after: Vec<String>) -> Self {
        Self { after, ..self }
    }

    #[must_use]
    pub fn kind(self, kind: RunStepKind) -> Self {
        Self { kind: Some(kind), ..self }
    }
}

impl From<String> for Name {
    fn from(key: String) -> Self {
        Self::new(key, "")
    }
}

impl From<&str> for Name {
    fn from(key: &str) -> Self {
        Self::new(key, "")
    }
}

/// A step that is running. Its calls make steps within it.
#[derive(Clone)]
pub struct Step {
    pub run: Arc<Run>,
    key: Arc<str>,
    pub(super) attempt: u32,
    pub(super) receipt: Arc<Mutex<Receipt>>,
    _live: Option<Arc<Live>>,
}

/// Tells the driver that a step is under way, until it is dropped.
pub(super) struct Live(Arc<Run>, String);

impl Live {
    pub fn new(run: &Arc<Run>, key: &str, is_question: bool) -> Self {
        run.live.lock().insert(key.into(), is_question);
        Self(run.clone(), key.into())
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.0.live.lock().remove(&self.1);
    }
}

pub(crate) enum Entered {
    /// The journal has its result.
    Known(Result<Value>),
    Fresh(Step),
}

pub(super) fn typed<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(Error::internal)
}

impl Step {
    pub(super) fn root(run: Arc<Run>) -> Self {
        Self { run, key: "".into(), attempt: 0, receipt: Arc::default(), _live: None }
    }

    /// Its whole key.
    pub fn key(&self) -> &str {
        &self.key
    }

    fn key_of(&self, own: &str) -> String {
        let own = own.replace('/', "%2F");
        if self.key.is_empty() { own } else { format!("{}/{own}", self.key) }
    }

    pub(crate) fn plan(&self, name: Name, kind: RunStepKind) -> Plan {
        Plan {
            key: self.key_of(&name.key),
            after: name.after.iter().map(|key| self.key_of(key)).collect(),
            title: if name.title.is_empty() { name.key } else { name.title },
            kind: name.kind.unwrap_or(kind),
            member: None,
            has_effect: false,
        }
    }

    /// `None` if the journal has not heard of that step within this one.
    pub fn status_of(&self, key: &str) -> Option<RunStepStatus> {
        self.run.state().steps.get(&self.key_of(key)).map(|step| step.status)
    }

    /// A line under its title in the panel, such as "120 of 300 cues". It is not stored.
    pub fn show(&self, note: impl Into<String>) {
        self.run.notes.lock().insert(self.key.to_string(), note.into());
    }

    /// Draws steps in the graph before they begin.
    pub async fn announce(&self, names: Vec<Name>) -> Result<()> {
        let plans: Vec<_> = names.into_iter().map(|name| self.plan(name, RunStepKind::Tool)).collect();
        self.run
            .write_if(|state| {
                let new: Vec<_> =
                    plans.iter().filter(|plan| !state.steps.contains_key(&plan.key)).cloned().collect();
                Ok((!new.is_empty()).then_some(Entry::Planned(new)))
            })
            .await
            .map(drop)
    }

    /// Records that a step is passed over. False if it has already begun.
    pub async fn skip(&self, name: impl Into<Name>) -> Result<bool> {
        let plan = self.plan(name.into(), RunStepKind::Tool);
        let status = |state: &super::state::State| {
            state.steps.get(&plan.key).map(|step| step.status).unwrap_or_default()
        };
        self.run
            .write_if(|state| {
                Ok((status(state) == RunStepStatus::Pending).then(|| Entry::Skipped(plan.clone())))
            })
            .await?;
        Ok(status(&self.run.state()) == RunStepStatus::Skipped)
    }

    /// Never returns once the run has stopped or its budget is spent, since the driver then drops it.
    pub(crate) async fn enter(&self, plan: Plan) -> Result<Entered> {
        let known = self
            .run
            .state()
            .steps
            .get(&plan.key)
            .map(|it| (it.result.clone(), it.status, it.attempt, it.starts));
        let (result, status, attempt, starts) = known.unwrap_or_default();
        if let Some(result) = result {
            return Ok(Entered::Known(result));
        }
        let _live = Some(Arc::new(Live::new(&self.run, &plan.key, false)));
        let step = Self {
            run: self.run.clone(),
            key: plan.key.as_str().into(),
            attempt,
            receipt: Arc::default(),
            _live,
        };
        if plan.has_effect && starts > 0 && !step.may_repeat(&plan.title, starts).await? {
            return Ok(Entered::Known(step.leave(Ok(Value::Null)).await));
        }
        if status != RunStepStatus::Running || plan.has_effect {
            let began = self.run.write_if(|state| {
                let has_budget = state.steps_begun < state.budget.steps && state.tokens < state.budget.tokens;
                let may_begin = state.status.is_active() && has_budget;
                Ok(may_begin.then(|| Entry::Began(plan.clone())))
            });
            if began.await?.is_none() {
                self.run.pause_for_budget(self.run.exceeded().unwrap_or("steps")).await?;
                return pending().await;
            }
        }
        Ok(Entered::Fresh(step))
    }

    async fn may_repeat(&self, title: &str, starts: u32) -> Result<bool> {
        let text = "This step was interrupted. It may have done its work already, and repeating it could do that twice.";
        let question =
            Question::new(format!("Interrupted: {title}"), text).choices(&["repeat", "skip", "stop"]);
        Ok(self.ask_person(format!("interrupted-{starts}"), question).await?.choice == "repeat")
    }

    pub(crate) async fn leave(&self, result: Result<Value>) -> Result<Value> {
        self.run.notes.lock().remove(&*self.key);
        // The end of the process is no failure of the step's.
        if result.as_ref().is_err_and(|error| error.code == ErrorCode::Cancelled) {
            self.run.pause(Some(Error::new(ErrorCode::Cancelled, "A step was stopped."))).await?;
            return pending().await;
        }
        let ended = self.run.write_if(|state| {
            let is_current =
                state.steps.get(&*self.key).is_some_and(|it| it.attempt == self.attempt && it.is_open());
            let receipt = self.receipt.lock().clone();
            Ok(is_current.then(|| Entry::Ended {
                key: self.key.to_string(),
                result: result.clone(),
                receipt,
            }))
        });
        match ended.await? {
            Some(_) => result,
            // A retry has forgotten it, so the driver is starting over.
            None => pending().await,
        }
    }

    pub(crate) async fn perform<T, F>(&self, plan: Plan, work: impl FnOnce(Step) -> F) -> Result<Value>
    where
        T: Serialize,
        F: Future<Output = Result<T>>,
    {
        match self.enter(plan).await? {
            Entered::Known(result) => result,
            Entered::Fresh(step) => {
                let result = work(step.clone())
                    .await
                    .and_then(|value| serde_json::to_value(value).map_err(Error::internal));
                step.leave(result).await
            }
        }
    }

    /// Does `work`, unless the journal has its result or its error. Interrupted work runs again.
    pub async fn once<T, F>(&self, name: impl Into<Name>, work: impl FnOnce(Step) -> F) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
        F: Future<Output = Result<T>>,
    {
        typed(self.perform(self.plan(name.into(), RunStepKind::Tool), work).await?)
    }

    /// As [`Step::once`], for work that is not safe to repeat. If it is interrupted the person decides,
    /// and `None` means that they skipped it. A rewind lists it as irreversible.
    pub async fn effect<T, F>(&self, name: impl Into<Name>, work: impl FnOnce(Step) -> F) -> Result<Option<T>>
    where
        T: Serialize + DeserializeOwned,
        F: Future<Output = Result<T>>,
    {
        let plan = Plan { has_effect: true, ..self.plan(name.into(), RunStepKind::Tool) };
        // In a list, so that a result of null is not taken for a skip.
        let wrapped = self.perform(plan, |step| async { Ok([work(step).await?]) }).await?;
        Ok(typed::<Option<[T; 1]>>(wrapped)?.map(|[value]| value))
    }

    /// Does `work` for each index below `count`, that many at once, and answers in their order.
    pub async fn each<T, F>(count: usize, concurrency: usize, work: impl Fn(usize) -> F) -> Vec<T>
    where
        F: Future<Output = T>,
    {
        let next = AtomicUsize::new(0);
        let worker = || async {
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= count {
                    return done;
                }
                done.push((index, work(index).await));
            }
        };
        let workers: Vec<_> =
            (0..concurrency.clamp(1, MAX_CONCURRENCY).min(count)).map(|_| worker()).collect();
        let mut done: Vec<_> = join_all(workers).await.into_iter().flatten().collect();
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, value)| value).collect()
    }
}

//! What a journal adds up to.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use coppice_protocol::{
    BoardStatus, BoardTask, Error, ErrorCode, GateOutcome, Result, RunArtifact, RunBudget, RunGate, RunMail,
    RunStatus, RunStepKind, RunStepStatus as Status, SessionId, Timestamp, parent_step,
};
use serde_json::{Value, json};

use super::{
    Who,
    journal::{Entry, Plan, Receipt, Start},
};

pub(crate) struct StepState {
    pub plan: Plan,
    pub order: usize,
    pub status: Status,
    pub attempt: u32,
    /// How often this attempt has begun.
    pub starts: u32,
    pub began_at: Timestamp,
    /// How much mail the run had by then.
    pub mail_before: usize,
    pub duration_ms: u64,
    pub result: Option<Result<Value>>,
    pub receipt: Receipt,
}

impl StepState {
    pub fn is_open(&self) -> bool {
        matches!(self.status, Status::Running | Status::Waiting)
    }
}

pub(crate) struct Member {
    pub who: Who,
    pub session: SessionId,
    pub fired: bool,
    pub turns: u64,
    pub tokens: u64,
    /// The ids of the mail that it has not had.
    pub unread: Vec<u64>,
    /// The chain of the last mail that it had in this turn.
    pub heard: Vec<String>,
}

#[derive(Default)]
pub(crate) struct State {
    /// Of the last entry.
    pub number: u64,
    pub updated_at: Timestamp,
    pub status: RunStatus,
    pub reason: Option<Error>,
    pub result: Value,
    pub params: Arc<Value>,
    pub budget: RunBudget,
    pub tokens: u64,
    pub dollars: f64,
    pub steps_begun: u64,
    pub working_ms: u64,
    /// The time up to which `working_ms` is counted.
    pub counted_to: Timestamp,
    /// Rises when steps are forgotten, so that the driver starts over.
    pub epoch: u64,
    pub answers: u64,
    pub steps: BTreeMap<String, StepState>,
    /// The open ones, each with the choice that fails it.
    pub gates: Vec<(RunGate, Option<String>)>,
    /// By series and file, the gate that passed last and the hash that it saw.
    pub bindings: BTreeMap<(String, String), (String, String)>,
    pub members: Vec<Member>,
    pub tasks: Vec<BoardTask>,
    /// Each with its chain.
    pub mail: Vec<(RunMail, Vec<String>)>,
    pub artifacts: Vec<RunArtifact>,
    /// By kind, in the order in which they were first put.
    pub records: BTreeMap<String, Vec<(String, Value)>>,
}

/// The rounds of one gate differ only in their numbers.
fn series(key: &str) -> String {
    key.replace(|character: char| character.is_ascii_digit(), "")
}

impl State {
    pub fn new(start: &Start) -> Self {
        let (params, time) = (Arc::new(start.params.clone()), start.summary.started_at);
        Self {
            number: 1,
            updated_at: time,
            counted_to: time,
            params,
            budget: start.budget,
            ..Self::default()
        }
    }

    pub fn member(&self, id: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.who.member == id)
    }

    fn member_mut(&mut self, id: &str) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| member.who.member == id)
    }

    /// At any depth. Every step is within the empty key.
    pub fn within(&self, key: &str) -> impl Iterator<Item = &StepState> {
        let prefix = if key.is_empty() { String::new() } else { format!("{key}/") };
        let from = self.steps.range(prefix.clone()..);
        from.take_while(move |(key, _)| key.starts_with(&prefix)).map(|(_, step)| step)
    }

    /// Whether nothing is left to do but wait for the person.
    pub fn only_waits(&self) -> bool {
        let open = || self.steps.values().filter(|step| step.is_open());
        !self.gates.is_empty() && {
            let around: BTreeSet<_> = open().map(|step| parent_step(&step.plan.key)).collect();
            open().all(|step| step.status == Status::Waiting || around.contains(step.plan.key.as_str()))
        }
    }

    /// Stored beside each entry, so that a list of runs reads no journal.
    pub fn status_after(&self, entry: &Entry) -> RunStatus {
        let status = match entry {
            Entry::Status(status, _) => *status,
            Entry::Completed(_) => RunStatus::Complete,
            _ => self.status,
        };
        let stays_open = |key: &String| match entry {
            Entry::Answered { key: answered, .. } => key != answered,
            Entry::Forgot(keys) | Entry::Stranded(keys) => !keys.contains(key),
            Entry::Ended { key: ended, .. } => {
                !key.strip_prefix(ended).is_some_and(|rest| rest.starts_with('/'))
            }
            _ => true,
        };
        let waits =
            matches!(entry, Entry::Asked { .. }) || self.gates.iter().any(|(gate, _)| stays_open(&gate.key));
        match status {
            _ if !status.is_active() => status,
            _ if waits => RunStatus::Waiting,
            RunStatus::Planning if !matches!(entry, Entry::Began(_)) => status,
            _ => RunStatus::Running,
        }
    }

    fn step(&mut self, plan: &Plan, status: Status, time: Timestamp) -> &mut StepState {
        let (order, mail_before) = (self.steps.len(), self.mail.len());
        let step = self.steps.entry(plan.key.clone()).or_insert_with(|| StepState {
            plan: plan.clone(),
            order,
            status,
            attempt: 0,
            starts: 0,
            began_at: time,
            mail_before,
            duration_ms: 0,
            result: None,
            receipt: Receipt::default(),
        });
        (step.plan, step.status, step.began_at, step.mail_before) = (plan.clone(), status, time, mail_before);
        step
    }

    /// Closes what is still open within a step that has ended.
    fn abandon(&mut self, key: &str) {
        let open: Vec<_> = self.within(key).filter(|it| it.is_open()).map(|it| it.plan.key.clone()).collect();

        self.interrupt(&open);
    }

    fn interrupt(&mut self, keys: &[String]) {
        self.gates.retain(|(gate, _)| !keys.contains(&gate.key));
        for key in keys {
            self.steps.entry(key.clone()).and_modify(|step| step.status = Status::Interrupted);
        }
    }

    fn end(&mut self, key: &str, result: Result<Value>, receipt: Receipt, time: Timestamp) {
        self.abandon(key);
        self.tokens += receipt.tokens;
        self.dollars += receipt.dollars;
        for (path, hash) in &receipt.inputs {
            let place = (series(key), path.clone());
            match receipt.outcome {
                Some(GateOutcome::Pass) => self.bindings.insert(place, (key.to_owned(), hash.clone())),
                _ => self.bindings.remove(&place),
            };
        }
        let Some(step) = self.steps.get_mut(key) else { return };
        let (member, tokens) = (step.plan.member.clone(), receipt.tokens);
        step.status = if result.is_ok() { Status::Done } else { Status::Failed };
        step.duration_ms = (time - step.began_at).max(0) as u64;
        (step.result, step.receipt) = (Some(result), receipt);
        if let Some(member) = member.and_then(|id| self.member_mut(&id)) {
            member.turns += 1;
            member.tokens += tokens;
            member.heard.clear();
        }
    }

    /// The time between a crash and its resume is nobody's work, so only the driver's entries count.
    fn count_time(&mut self, entry: &Entry, time: Timestamp) {
        let counts = match entry {
            Entry::Began(_) | Entry::Ended { .. } | Entry::Asked { .. } | Entry::Completed(_) => true,
            Entry::Status(status, _) => matches!(status, RunStatus::Paused | RunStatus::Failed),
            Entry::Answered { .. } if self.status == RunStatus::Waiting => false,
            _ => return,
        };
        if counts && self.status == RunStatus::Running {
            self.working_ms += (time - self.counted_to).max(0) as u64;
        }
        self.counted_to = time;
    }

    pub fn apply(&mut self, entry: &Entry, time: Timestamp) {
        self.count_time(entry, time);
        (self.status, self.number, self.updated_at) = (self.status_after(entry), self.number + 1, time);
        match entry {
            Entry::Status(status, reason) => {
                self.reason.clone_from(reason);
                if *status == RunStatus::Aborted {
                    self.abandon("");
                }
            }
            Entry::Completed(result) => {
                self.result = result.clone();
                self.abandon("");
            }
            Entry::Params(params) => self.params = Arc::new(params.clone()),
            Entry::Budget(budget) => self.budget = *budget,
            Entry::Planned(plans) => plans.iter().for_each(|plan| _ = self.step(plan, Status::Pending, time)),
            Entry::Began(plan) => {
                self.steps_begun += 1;
                self.step(plan, Status::Running, time).starts += 1;
            }
            Entry::Skipped(plan) => self.step(plan, Status::Skipped, time).result = Some(Ok(Value::Null)),
            Entry::Ended { key, result, receipt } => self.end(key, result.clone(), receipt.clone(), time),
            Entry::Asked { plan, gate, refusal } => {
                self.step(plan, Status::Waiting, time);
                self.gates.push((gate.clone(), refusal.clone()));
            }
            Entry::Answered { key, answer, inputs } => {
                let Some(at) = self.gates.iter().position(|(gate, _)| gate.key == *key) else { return };
                let (gate, refusal) = self.gates.remove(at);
                let outcome = (gate.choices.first() == Some(&answer.choice)).then_some(GateOutcome::Pass);
                let result = match refusal {
                    Some(refusal) if refusal == answer.choice => Err(Error::new(
                        ErrorCode::Rejected,
                        format!("You stopped the run at \"{}\".", gate.title),
                    )),
                    _ => Ok(json!(answer)),
                };
                self.answers += 1;
                self.end(
                    key,
                    result,
                    Receipt { outcome, inputs: inputs.clone(), ..Receipt::default() },
                    time,
                );
            }
            Entry::Forgot(keys) => self.forget(keys),
            Entry::Stranded(keys) => self.interrupt(keys),
            Entry::Hired { who, session } => self.members.push(Member {
                who: who.clone(),
                session: session.clone(),
                fired: false,
                turns: 0,
                tokens: 0,
                unread: Vec::new(),
                heard: Vec::new(),
            }),
            Entry::Fired(id) => self.fire(id),
            Entry::Task(task) => match self.tasks.iter_mut().find(|known| known.id == task.id) {
                Some(known) => *known = task.clone(),
                None => self.tasks.push(task.clone()),
            },
            Entry::Mail { mail, chain } => {
                let recipients =
                    self.members.iter_mut().filter(|member| mail.to.contains(&member.who.member));
                recipients.for_each(|member| member.unread.push(mail.id));
                self.mail.push((mail.clone(), chain.clone()));
            }
            Entry::Acknowledged { member, upto } => {
                let chain =
                    self.mail.iter().rfind(|(mail, _)| mail.id == *upto).map(|(_, chain)| chain.clone());
                if let Some(member) = self.member_mut(member) {
                    member.unread.retain(|id| id > upto);
                    member.heard = chain.unwrap_or_default();
                }
            }
            Entry::Artifact(artifact) => self.artifacts.push(artifact.clone()),
            Entry::Record { kind, id, value } => {
                let records = self.records.entry(kind.clone()).or_default();
                match records.iter_mut().find(|record| record.0 == *id) {
                    Some(record) => record.1 = value.clone(),
                    None => records.push((id.clone(), value.clone())),
                }
            }
        }
    }

    fn forget(&mut self, keys: &[String]) {
        self.epoch += 1;
        self.gates.retain(|(gate, _)| !keys.contains(&gate.key));
        self.bindings.retain(|_, (gate, _)| !keys.contains(gate));
        for key in keys {
            let Some(step) = self.steps.get_mut(key) else { continue };
            (step.status, step.result, step.starts) = (Status::Pending, None, 0);
            (step.attempt, step.receipt) = (step.attempt + 1, Receipt::default());
        }
    }

    fn fire(&mut self, id: &str) {
        if let Some(member) = self.member_mut(id) {
            (member.fired, member.unread) = (true, Vec::new());
        }
        let is_held = |task: &&mut BoardTask| {
            task.status == BoardStatus::InProgress && task.owner.as_deref() == Some(id)
        };
        for task in self.tasks.iter_mut().filter(is_held) {
            (task.status, task.owner, task.lease_until) = (BoardStatus::Pending, None, None);
            task.revision += 1;
        }
    }

    /// The steps that wait for this one or for a step around it, directly or not.
    fn dependents(&self, key: &str) -> Vec<&StepState> {
        let mut reached: BTreeSet<&str> = around(key).chain([key]).collect();
        let mut found = Vec::new();
        loop {
            let waits = |step: &&StepState| {
                !reached.contains(step.plan.key.as_str())
                    && step.plan.after.iter().any(|it| reached.contains(it.as_str()))
            };
            let next: Vec<_> = self.steps.values().filter(waits).collect();
            if next.is_empty() {
                return found;
            }
            reached.extend(next.iter().map(|step| step.plan.key.as_str()));
            found.extend(next);
        }
    }

    /// `keys`, and the steps around them that have ended, without those that never began.
    fn with_ended_around<'a>(&self, keys: BTreeSet<&'a str>) -> Vec<String> {
        let step = |key: &str| self.steps.get(key);
        let outer =
            keys.iter().flat_map(|key| around(key)).filter(|key| step(key).is_some_and(|it| !it.is_open()));
        let all: BTreeSet<&'a str> = outer.chain(keys.iter().copied()).collect();
        all.into_iter()
            .filter(|key| step(key).is_some_and(|it| it.status != Status::Pending))
            .map(String::from)
            .collect()
    }

    /// What to forget in order to run a step again. Within one that failed, only what made it fail goes.
    pub fn to_retry(&self, key: &str) -> Vec<String> {
        let has_failed = |key: &str| self.steps.get(key).is_some_and(|step| step.status == Status::Failed);
        let is_partial = key.is_empty() || has_failed(key);
        let is_cause = |inner: &&str| {
            has_failed(inner) && around(inner).take_while(|outer| *outer != key).all(has_failed)
        };
        let inner = self.within(key).map(|step| step.plan.key.as_str());
        let mut keys: BTreeSet<&str> = inner.filter(|inner| !is_partial || is_cause(inner)).collect();
        let causes: Vec<&str> =
            if is_partial { keys.iter().copied().chain([key]).collect() } else { vec![key] };
        for dependent in causes.iter().flat_map(|cause| self.dependents(cause)) {
            keys.insert(&dependent.plan.key);
            keys.extend(self.within(&dependent.plan.key).map(|step| step.plan.key.as_str()));
        }
        keys.insert(key);
        self.with_ended_around(keys)
    }

    /// What to forget when a gate lapses: the gate, and the later steps that cost no model call to repeat.
    pub fn to_reopen(&self, gate: &str) -> Vec<String> {
        let is_free = |step: &&StepState| {
            step.plan.kind == RunStepKind::Tool && !step.plan.has_effect && step.status == Status::Done
        };
        let later = self.dependents(gate).into_iter().filter(is_free).map(|step| step.plan.key.as_str());
        self.with_ended_around(later.chain([gate]).collect())
    }
}

/// The keys of the steps around this one, the nearest first.
fn around(key: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent_step(key)), |key| Some(parent_step(key)))
        .take_while(|key| !key.is_empty())
}

//! A run as the panel, the command line and the agent see it.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use coppice_agent::Agent;
use coppice_db::{FileLock, now};
use coppice_protocol::{
    Error, ErrorCode, ListRuns, Result, RunBudget, RunDetail, RunGate, RunMail, RunMember, RunStatus,
    RunStep, RunStepStatus, RunSummary,
};

use super::{Run, state::StepState};
use crate::preset::plain;

const SHOWN_STEPS: usize = 2000;
const SHOWN_MAIL: usize = 200;
const TOLD_BYTES: usize = 16 * 1024;

/// A run whose process died says that it is running, and is not.
fn shown(status: RunStatus, is_driven: impl FnOnce() -> bool) -> RunStatus {
    if matches!(status, RunStatus::Planning | RunStatus::Running) && !is_driven() {
        RunStatus::Paused
    } else {
        status
    }
}

pub async fn list(agent: &Arc<Agent>, filter: &ListRuns) -> Result<Vec<RunSummary>> {
    let mut runs = agent.store.runs(filter).await?;
    for run in &mut runs {
        let lock = || FileLock::try_acquire(&agent.lock_path(&format!("run-{}", run.id)));
        run.status = shown(run.status, || lock().is_ok_and(|lock| lock.is_none()));
    }
    Ok(runs)
}

impl Run {
    pub fn summary(&self) -> RunSummary {
        let (status, updated_at) = {
            let state = self.state();
            (state.status, state.updated_at)
        };
        RunSummary { status: shown(status, || self.is_driven()), updated_at, ..self.start.summary.clone() }
    }

    /// With the time that it has worked, in milliseconds.
    pub(super) fn spent(&self) -> (RunBudget, u64) {
        let seats = self.registry.seats.lock();
        let unbooked: u64 =
            seats.values().filter(|it| it.run.id == self.id).map(|it| it.tokens.load(Relaxed)).sum();
        drop(seats);
        let is_driven = self.is_driven();
        let state = self.state();
        let uncounted =
            if is_driven && state.status == RunStatus::Running { now() - state.counted_to } else { 0 };
        let working_ms = state.working_ms + uncounted.max(0) as u64;
        (
            RunBudget {
                tokens: state.tokens + unbooked,
                minutes: working_ms / 60_000,
                steps: state.steps_begun,
            },
            working_ms,
        )
    }

    pub(super) fn is_working(&self) -> bool {
        match self.driven.load(Relaxed) {
            true => !self.idle.load(Relaxed),
            false => self.is_driven() && !self.state().only_waits(),
        }
    }

    fn step_view(&self, step: &StepState, is_live: bool) -> RunStep {
        let status = match step.status {
            RunStepStatus::Running if !is_live => RunStepStatus::Interrupted,
            status => status,
        };
        let note = match &step.result {
            Some(Err(error)) => error.to_string(),
            _ => self.notes.lock().get(&step.plan.key).cloned().unwrap_or_default(),
        };
        RunStep {
            key: step.plan.key.clone(),
            title: step.plan.title.clone(),
            kind: step.plan.kind,
            after: step.plan.after.clone(),
            status,
            outcome: step.receipt.outcome,
            member: step.plan.member.clone(),
            note,
            tokens: step.receipt.tokens,
            duration_ms: step.duration_ms,
        }
    }

    pub fn detail(&self) -> RunDetail {
        // First: once it is false, the rest is final.
        let working = self.is_working();
        let (summary, (spent, working_ms)) = (self.summary(), self.spent());
        let state = self.state();
        let is_live = summary.status.is_active();
        let mut steps: Vec<_> = state.steps.values().collect();
        if steps.len() > SHOWN_STEPS {
            // What is unfinished first, then the outer steps.
            steps.sort_by_cached_key(|it| {
                (it.key_depth() * usize::from(it.status == RunStepStatus::Done), it.order)
            });
            steps.truncate(SHOWN_STEPS);
        }
        steps.sort_by_key(|step| step.order);
        let mut steps: Vec<_> = steps.into_iter().map(|step| self.step_view(step, is_live)).collect();
        let holds_gate = |key: &str| {
            let is_within =
                |step: &&StepState| step.is_open() && state.within(&step.plan.key).all(|it| !it.is_open());
            let mut leaves = state.within(key).filter(is_within).peekable();
            leaves.peek().is_some() && leaves.all(|leaf| leaf.status == RunStepStatus::Waiting)
        };
        for step in
            steps.iter_mut().filter(|step| step.status == RunStepStatus::Running && !state.gates.is_empty())
        {
            if holds_gate(&step.key) {
                step.status = RunStepStatus::Waiting;
            }
        }
        let members = state.members.iter().map(|member| {
            let id = &member.who.member;
            let at =
                steps.iter().find(|it| it.status == RunStepStatus::Running && it.member.as_ref() == Some(id));
            RunMember {
                id: id.clone(),
                role: member.who.role.clone(),
                session: member.session.clone(),
                model: member.who.model.clone(),
                doing: at.map(|step| step.title.clone()),
                fired: member.fired,
                turns: member.turns,
                tokens: member.tokens,
            }
        });
        let mail = state.mail.iter().skip(state.mail.len().saturating_sub(SHOWN_MAIL)).map(|(mail, _)| {
            let lacks =
                |id: &&String| state.member(id).is_some_and(|member| member.unread.contains(&mail.id));
            RunMail { unread: mail.to.iter().filter(lacks).cloned().collect(), ..mail.clone() }
        });
        let interrupted = || Error::new(ErrorCode::Cancelled, "Its process ended before it did.");
        RunDetail {
            reason: if summary.status == state.status { state.reason.clone() } else { Some(interrupted()) },
            summary,
            working,
            revision: state.number,
            params: Arc::unwrap_or_clone(state.params.clone()),
            declared_params: self.preset.params.clone(),
            result: state.result.clone(),
            budget: state.budget,
            spent,
            working_ms,
            dollars: state.dollars,
            gates: state.gates.iter().map(|(gate, _)| RunGate::clone(gate)).collect(),
            members: members.collect(),
            tasks: state
                .tasks
                .iter()
                .filter(|it| it.status != coppice_protocol::BoardStatus::Deleted)
                .cloned()
                .collect(),
            mail: mail.collect(),
            artifacts: state.artifacts.clone(),
            steps,
        }
    }

    /// For a model.
    pub fn describe(&self) -> String {
        let run = self.detail();
        let mut lines =
            vec![format!("The run {} ({}) is {}.", self.id, run.summary.title, run.summary.status.name())];
        lines.extend(run.reason.iter().map(Error::to_string));
        lines.extend(
            run.gates.iter().map(|gate| format!("Only the user can answer the gate \"{}\".", gate.title)),
        );
        let outer = run.steps.iter().filter(|step| step.key.matches('/').count() < 2).take(60);
        lines.extend(outer.map(|step| {
            let outcome = step.outcome.map(|outcome| format!(", {outcome:?}")).unwrap_or_default();
            format!("- {}: {:?}{outcome}", step.key, step.status)
        }));
        lines.extend(run.artifacts.iter().take(60).map(|artifact| format!("Artifact: {}", artifact.path)));
        lines.extend(
            (run.summary.status == RunStatus::Complete).then(|| format!("Result: {}", plain(&run.result))),
        );
        let mut text = lines.join("\n");
        text.truncate(text.floor_char_boundary(TOLD_BYTES));
        text
    }
}

impl StepState {
    fn key_depth(&self) -> usize {
        1 + self.plan.key.matches('/').count()
    }
}

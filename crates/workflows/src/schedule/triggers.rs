//! Triggers: steps that run beside the others, by the clock, by the count of artifacts, or on a stall.

use std::{future::pending, time::Duration};

use coppice_protocol::{Error, Result, RunStepKind, RunStepStatus};
use futures_util::future::try_join_all;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::graph;
use crate::{
    Name, Run, Step,
    preset::{Scope, Trigger},
};

/// Neither a model nor a check is at work, and nobody waits for the person.
fn is_quiet(run: &Run) -> bool {
    let state = run.state();
    let is_work = |kind| matches!(kind, RunStepKind::Agent | RunStepKind::SideCall | RunStepKind::Gate);
    state.gates.is_empty() && !state.steps.values().any(|step| step.is_open() && is_work(step.plan.kind))
}

/// Returns when the trigger is to fire for the `round`th time. A zero switches it off.
async fn due(run: &Run, trigger: &Trigger, round: usize, scope: &Scope<'_>) -> Result<()> {
    let number = |field: &Value| scope.number(field, 0);
    let seconds = |count: usize| Duration::from_secs(count as u64);
    match (
        number(&trigger.every_seconds)?,
        number(&trigger.every_artifacts)?,
        number(&trigger.stall_seconds)?,
    ) {
        (0, 0, 0) => pending().await,
        (0, 0, silence) => {
            let mut changes = run.changes();
            while timeout(seconds(silence), changes.changed()).await.is_ok() || !is_quiet(run) {}
        }
        (0, count, _) => {
            run.until(|state| (state.artifacts.len() >= count.saturating_mul(round)).then_some(())).await
        }
        (period, ..) => sleep(seconds(period)).await,
    }
    Ok(())
}

async fn keep(root: &Step, at: usize, scope: &Scope<'_>) -> Result<()> {
    let trigger = &root.run.preset.triggers[at];
    let id = if trigger.id.is_empty() { format!("trigger{}", at + 1) } else { trigger.id.clone() };
    for round in 1.. {
        let key = format!("{id}#{round}");
        match root.status_of(&key) {
            Some(RunStepStatus::Done) => continue,
            Some(_) => {}
            None => due(&root.run, trigger, round, scope).await?,
        }
        let scope = scope.inner(&[]).with("round", round.into());
        let plan = root.plan(Name::new(key, format!("{id} ({round})")), RunStepKind::Group);
        root.perform(plan, |step| async move { graph(&step, &trigger.steps, &scope).await }).await?;
    }
    Ok(())
}

/// Returns only if one fails.
pub(super) async fn watch(root: &Step, scope: &Scope<'_>) -> Error {
    let all: Vec<_> = (0..root.run.preset.triggers.len()).map(|at| keep(root, at, scope)).collect();
    match try_join_all(all).await {
        Err(error) => error,
        Ok(_) => pending().await,
    }
}

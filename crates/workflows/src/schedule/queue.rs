//! The `queue` scheduler: the board's ready tasks by rank, or in the order that a planner gives.

use std::{
    collections::{HashSet, VecDeque},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use coppice_protocol::{BoardStatus, BoardTask, Error, ErrorCode, Result, RunStepKind, RunStepStatus};
use serde_json::{Value, json};
use tokio::sync::{Mutex, watch};

use crate::{Ask, Name, Ranking, Step, TaskChange, Who, engine::HOST};

/// After so many plans that could not be used, the ranking alone decides.
const MAX_PLANNER_FAILURES: usize = 3;

pub struct Queue<'a> {
    pub concurrency: usize,
    pub ranking: Ranking,
    pub planner: Option<Who>,
    /// How many tasks one plan may order.
    pub horizon: usize,
    /// Once it holds, no further task is taken.
    pub until: &'a (dyn Fn() -> bool + Sync),
}

pub(crate) fn by_priority(task: &BoardTask) -> Option<f64> {
    (task.priority >= 0).then_some(task.priority as f64)
}

#[derive(Default)]
struct Picking {
    /// The keys of the steps that this process has taken up.
    taken: HashSet<String>,
    order: VecDeque<String>,
    plans: usize,
    failures: usize,
}

fn key_of(task: &BoardTask) -> String {
    if task.claims > 1 { format!("{}-{}", task.id, task.claims) } else { task.id.clone() }
}

fn ranked(step: &Step, ranking: Ranking) -> Vec<BoardTask> {
    let mut ready: Vec<_> =
        step.run.ready_tasks().into_iter().filter_map(|task| Some((ranking(&task)?, task))).collect();
    ready.sort_by(|a, b| a.0.total_cmp(&b.0));
    ready.into_iter().map(|(_, task)| task).collect()
}

impl Picking {
    /// A resume is given the earlier plans again, and passes over what they have been used for.
    async fn plan(&mut self, step: &Step, planner: &Who, horizon: usize, ready: &[BoardTask]) -> Result<()> {
        self.plans += 1;
        let ids: Vec<_> = ready.iter().map(|task| task.id.as_str()).collect();
        let order =
            json!({ "type": "array", "minItems": 1, "maxItems": horizon.max(1), "items": { "enum": ids } });
        let lines: Vec<_> = ready
            .iter()
            .map(|task| format!("- {} (priority {}): {}", task.id, task.priority, task.subject))
            .collect();
        let prompt =
            format!("These tasks are ready:\n{}\n\nChoose which to do next, in order.", lines.join("\n"));
        let ask = Ask::new(planner.clone(), prompt)
            .schema(json!({ "type": "object", "required": ["order"], "properties": { "order": order } }));
        match step.ask(Name::new(format!("plan-{}", self.plans), "Plan"), ask).await {
            Ok(mut plan) => self.order = serde_json::from_value(plan["order"].take()).unwrap_or_default(),
            Err(Error { code: ErrorCode::Rejected | ErrorCode::Timeout, .. }) => self.failures += 1,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    async fn next(&mut self, step: &Step, queue: &Queue<'_>) -> Result<Option<BoardTask>> {
        let is_left = |task: &BoardTask| {
            let is_unfinished =
                step.status_of(&key_of(task)).is_some_and(|status| status != RunStepStatus::Done);
            let is_held = task.status == BoardStatus::InProgress && task.owner.as_deref() == Some(HOST);
            (is_held || is_unfinished) && !self.taken.contains(&key_of(task))
        };
        // What an earlier driver left, or a retry has forgotten.
        let mut next = step.run.tasks().into_iter().find(is_left);
        while next.is_none() && !(queue.until)() {
            let ready = ranked(step, queue.ranking);
            self.order.retain(|id| ready.iter().any(|task| task.id == *id));
            let planner = queue.planner.as_ref().filter(|_| self.failures < MAX_PLANNER_FAILURES);
            if let Some(planner) = planner.filter(|_| self.order.is_empty() && ready.len() > 1) {
                self.plan(step, planner, queue.horizon, &ready).await?;
                continue;
            }
            let Some(id) = self.order.pop_front().or_else(|| Some(ready.first()?.id.clone())) else { break };
            next = match step.run.change_task(HOST, &id, None, TaskChange::Claim).await {
                // A member was quicker.
                Err(Error { code: ErrorCode::Rejected | ErrorCode::NotFound, .. }) => None,
                claimed => Some(claimed?),
            };
        }
        self.taken.extend(next.as_ref().map(key_of));
        Ok(next)
    }
}

impl Step {
    /// Claims ready tasks, does `work` for each in a step of its own and completes it, until none is ready or
    /// under way. The work may add tasks, or release its own. Answers with the number of completed tasks.
    pub async fn queue<F>(&self, queue: &Queue<'_>, work: impl Fn(Step, BoardTask) -> F) -> Result<usize>
    where
        F: Future<Output = Result<Value>>,
    {
        let (picking, busy, freed) =
            (&Mutex::new(Picking::default()), &AtomicUsize::new(0), &watch::Sender::new(()));
        let work = &work;
        let worker = |_| async move {
            let (mut changes, mut frees, mut outcome) = (self.run.changes(), freed.subscribe(), Ok(()));
            loop {
                let mut picking = picking.lock().await;
                let was_busy = busy.load(Relaxed) > 0;
                let next = picking.next(self, queue).await?;
                busy.fetch_add(usize::from(next.is_some()), Relaxed);
                drop(picking);
                match next {
                    Some(task) => {
                        let plan = self.plan(Name::new(key_of(&task), &task.subject), RunStepKind::Group);
                        let done = self.perform(plan, |step| work(step, task.clone())).await;
                        outcome = outcome.and(
                            async {
                                done.map(drop)?;
                                self.complete(&task).await
                            }
                            .await,
                        );
                        busy.fetch_sub(1, Relaxed);
                        freed.send_replace(());
                    }
                    None if !was_busy => return outcome,
                    None => tokio::select! { _ = changes.changed() => {}, _ = frees.changed() => {} },
                }
            }
        };
        let workers = queue.concurrency.clamp(1, crate::engine::MAX_CONCURRENCY);
        Step::each(workers, workers, worker).await.into_iter().collect::<Result<()>>()?;
        Ok(self.run.tasks().iter().filter(|task| task.status == BoardStatus::Completed).count())
    }

    /// Unless the work has released it, or given it to another.
    async fn complete(&self, claimed: &BoardTask) -> Result<()> {
        let is_held = |task: BoardTask| {
            task.status == BoardStatus::InProgress
                && task.owner.as_deref() == Some(HOST)
                && task.claims == claimed.claims
        };
        if self.run.task(&claimed.id).is_ok_and(is_held) {
            self.run.change_task(HOST, &claimed.id, None, TaskChange::Complete).await?;
        }
        Ok(())
    }
}

//! Finding the step that broke a command, in a scratch copy of the workspace.

mod copy;
mod search;

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{About, Agent, Plugin, PluginRequest};
use coppice_db::FileLock;
use coppice_protocol::{
    Author, BisectOutcome, BisectRequest, Bisection, Caller, CheckpointId, Error, ErrorCode, Result,
    StartBisect, TimelineFilter, Trial, WorkspaceId, route,
};
use copy::Copy;
use parking_lot::Mutex;
use search::{Next, Search};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Bisect(Mutex<HashMap<WorkspaceId, Arc<Job>>>);

struct Job {
    agent: Arc<Agent>,
    state: Mutex<Bisection>,
    cancel: CancellationToken,
}

#[async_trait]
impl Plugin for Bisect {
    fn about(&self) -> About {
        About {
            id: "bisect",
            name: "Bisect",
            summary: "Finds the step that broke a command such as your tests.",
        }
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        let job = |workspace| self.0.lock().get(&workspace).cloned();
        route! { request.parse()?, BisectRequest {
            StartBisect(call) => {
                caller.must_be_person()?;
                self.start(agent, call).await?
            },
            GetBisect(call) => job(call.workspace).map(|job| job.state.lock().clone()),
            CancelBisect(call) => job(call.workspace).iter().for_each(|job| job.cancel.cancel()),
        }}
    }
}

impl Bisect {
    async fn start(&self, agent: &Arc<Agent>, call: StartBisect) -> Result<Bisection> {
        let StartBisect { workspace, command, good } = call;
        if command.trim().is_empty() {
            return Err(Error::invalid("Give a command that fails now, such as `cargo test`."));
        }
        // The command runs code that an agent wrote, next to the real dependency folders.
        coppice_sandbox::probe().await?;
        let name = format!("bisect-{}", agent.store.workspace(&workspace).await?.id);
        let lock = FileLock::try_acquire(&agent.lock_path(&name))?;
        let lock = lock
            .ok_or_else(|| Error::new(ErrorCode::Busy, "A bisection is already running in this folder."))?;
        let state = Bisection {
            workspace: workspace.clone(),
            command,
            trials: Vec::new(),
            suspects: 0,
            outcome: None,
        };
        agent.spawn(|cancel| {
            let job = Arc::new(Job { agent: agent.clone(), state: Mutex::new(state.clone()), cancel });
            self.0.lock().insert(workspace, job.clone());
            async move {
                let outcome = job.run(&name, good).await.unwrap_or_else(|error| match error.code {
                    ErrorCode::Cancelled => BisectOutcome::Cancelled,
                    _ => BisectOutcome::Failed { error },
                });
                copy::remove(job.agent.scratch(&name)).await;
                drop(lock);
                job.update(|state| {
                    state.trials.retain(|trial| trial.verdict.is_some());
                    state.outcome = Some(outcome);
                });
            }
        });
        Ok(state)
    }
}

impl Job {
    fn update(&self, change: impl FnOnce(&mut Bisection)) {
        let mut state = self.state.lock();
        change(&mut state);
        self.agent.publish(&*state);
    }

    async fn run(&self, name: &str, good: Option<CheckpointId>) -> Result<BisectOutcome> {
        let Bisection { workspace: id, command, .. } = self.state.lock().clone();
        let workspace = self.agent.workspace(&id).await?;
        workspace.scan().await?;
        let mut nodes = workspace.timeline(&TimelineFilter::default(), Some(0), u32::MAX).await?.nodes;
        if let Some(good) = good {
            let start = nodes.iter().position(|node| node.checkpoint == good);
            nodes.drain(
                ..start.ok_or_else(|| Error::not_found(format!("There is no checkpoint \"{good}\".")))?,
            );
        }
        // A snapshot or an approval has the files of the node before it, and what was taken back breaks nothing now.
        let mut first = true;
        nodes.retain(|node| {
            std::mem::take(&mut first) || node.files() > node.undone || node.author == Author::Pruned
        });
        let newest = nodes.last().ok_or_else(|| Error::not_found("This folder has no checkpoints yet."))?;
        let mut copy =
            Copy::make(&self.agent, &workspace, &newest.checkpoint, self.agent.scratch(name)).await?;
        let mut search = Search::new(nodes.len());
        let mut culprit = None;
        let culprit = loop {
            let index = match (search.next(), culprit) {
                (Next::Try(index), _) => index,
                // It may pass again after a later rewind, which the strides stepped over.
                (Next::Found(index), _)
                    if let Some(later) =
                        search.untried_after(index).rfind(|at| nodes[*at].restore.is_some()) =>
                {
                    later
                }
                (Next::Found(index), _) => {
                    // A redo only brings steps back. If the command failed with them before, one of them did it.
                    let last = workspace.brought_back(&nodes[index].checkpoint).await?;
                    match nodes[..index].iter().rposition(|node| Some(&node.checkpoint) == last.as_ref()) {
                        Some(last) => search.end_at(last),
                        None => break index,
                    }
                    culprit = Some(index);
                    continue;
                }
                (_, Some(redo)) => break redo,
                (Next::PassesNow, _) => return Ok(BisectOutcome::PassesNow),
                (Next::NeverPassed, _) => return Ok(BisectOutcome::NeverPassed),
                (Next::Undecided(range), _) => {
                    let message = format!(
                        "The command could not tell (exit code 125) between {} and {}.",
                        nodes[*range.start()].checkpoint,
                        nodes[*range.end()].checkpoint
                    );
                    return Err(Error::invalid(message));
                }
            };
            let node = &nodes[index];
            let mut trial = Trial {
                checkpoint: node.checkpoint.clone(),
                label: node.label.clone(),
                verdict: None,
                output: String::new(),
                duration_ms: 0,
            };
            self.update(|state| {
                state.suspects = search.suspects() as u32;
                state.trials.push(trial.clone());
            });
            let started = std::time::Instant::now();
            let (verdict, output) = copy.try_at(&node.checkpoint, &command, &self.cancel).await?;
            (trial.verdict, trial.output, trial.duration_ms) =
                (Some(verdict), output, started.elapsed().as_millis() as u64);
            search.record(index, verdict);
            self.update(|state| state.trials.last_mut().into_iter().for_each(|last| *last = trial.clone()));
        };
        let cause = self.agent.causes(&nodes[culprit..=culprit], None).await?.pop();
        Ok(BisectOutcome::Found { node: Box::new(nodes.swap_remove(culprit)), cause })
    }
}

//! Swarms: lanes in worktrees, a merge queue with real checks, and an audit. See `docs/workflows/swarm.md`.

mod grading;
mod lane;
mod plan;
mod trees;

use async_trait::async_trait;
use coppice_protocol::{Error, GateFinding, Result};
pub use grading::Settings;
use serde_json::{Value, json};

pub(crate) use self::{
    grading::{AssignCheck, require_grade},
    plan::{WavePlan, commands_in},
};
use self::{lane::Swarm, trees::Trees};
use crate::{Action, Name, Parts, Question, Step, arguments};

pub fn register(parts: &mut Parts) {
    parts
        .actions
        .extend([Phase::Plan, Phase::Lanes, Phase::Deliver].map(|phase| Box::new(phase) as Box<dyn Action>));
}

enum Phase {
    Plan,
    Lanes,
    Deliver,
}

#[async_trait]
impl Action for Phase {
    fn name(&self) -> &'static str {
        match self {
            Self::Plan => "swarm.plan",
            Self::Lanes => "swarm.lanes",
            Self::Deliver => "swarm.deliver",
        }
    }

    async fn run(&self, step: &Step, mut with: Value) -> Result<Value> {
        // Before the planner is paid, since a folder that is no repository ends the run.
        let trees = Trees::open(&step.run).await?;
        match self {
            Self::Plan => plan::make(step).await.map(|lanes| json!(lanes)),
            Self::Lanes => {
                let lanes = plan::complete(arguments(with["lanes"].take())?).map_err(Error::invalid)?;
                Swarm::new(step, trees, lanes).work(step).await
            }
            Self::Deliver => deliver(step, &trees, with["lanes"].take()).await,
        }
    }
}

/// `lanes` says of each whether it was `merged` or `waived`. A waived lane keeps its worktree.
async fn deliver(step: &Step, trees: &Trees, lanes: Value) -> Result<Value> {
    let mut applies = step.run.params()["apply"] != false;
    for round in 1.. {
        if !applies {
            break;
        }
        let name = Name::new(format!("apply-{round}"), "Apply");
        let findings: Vec<GateFinding> = step.once(name, |_| trees.apply()).await?;
        let question = match findings.first().map(|first| first.code.as_str()) {
            None => break,
            Some("GATE_RULE") => Question::new(
                "A rule covers files of the result",
                "Nothing was applied. Change the rule and retry, or have the result left on a git branch.",
            ),
            Some(_) => Question::new(
                "The result conflicts with your files",
                "You changed the same lines as the swarm, so nothing was applied. Take your change back and retry, \
                 or have the result left on a git branch.",
            ),
        };
        let question = Question { findings, ..question }.choices(&["retry", "branch", "stop"]);
        applies = step.ask_person(format!("conflict-{round}"), question).await?.choice == "retry";
    }
    let branch = if applies { None } else { Some(trees.branch().await?) };
    let mut kept = Vec::new();
    for (lane, fate) in lanes.as_object().into_iter().flatten() {
        for name in [lane.clone(), lane::fixer_of(lane)] {
            match fate == lane::MERGED {
                true => trees.remove(&name).await?,
                false => kept.extend(Some(trees.folder(&name)).filter(|folder| folder.exists())),
            }
        }
    }
    Ok(json!({ "lanes": lanes, "applied": applies, "branch": branch, "worktrees": kept }))
}

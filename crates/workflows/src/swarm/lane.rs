//! The life of a lane: work, the gate, rework, and at last the person.

mod audit;
mod gates;

use coppice_protocol::{BoardTask, ErrorCode, GateOutcome, Result, RunStepKind};
use coppice_store::excerpt;
use futures_util::future::join_all;
use serde_json::{Map, Value, json};
use tokio::sync::{Mutex, Semaphore, SetOnce};

use super::{
    plan::{Lane, Layer},
    trees::Trees,
};
use crate::{Ask, Name, Question, Step, TaskChange, Verdict, Who, engine::HOST, preset::plain};

pub const MERGED: &str = "merged";
const WAIVED: &str = "waived";

pub struct Swarm {
    trees: Trees,
    lanes: Vec<Lane>,
    goal: String,
    check: String,
    reworks: u64,
    slots: Semaphore,
    /// Lanes are merged and checked one at a time, so each is judged with all that came before it.
    merging: Mutex<()>,
}

/// The member who mends what an audit finds. No lane's id has a `+`.
pub fn fixer_of(audit: &str) -> String {
    format!("{audit}+fix")
}

/// Names the steps of a lane, each after the one before.
#[derive(Default)]
struct Chain {
    round: usize,
    last: Vec<String>,
}

impl Chain {
    fn next(&mut self, key: &str, title: &str) -> Name {
        let key = format!("{key}-{}", self.round);
        Name::new(&key, title).after(std::mem::replace(&mut self.last, vec![key.clone()]))
    }
}

/// A failure within a lane is that lane's, and the person decides about it.
fn or_error(verdict: Result<Verdict>) -> Result<Verdict> {
    verdict.or_else(
        |error| if error.code == ErrorCode::Storage { Err(error) } else { Ok(Verdict::error(&error)) },
    )
}

impl Swarm {
    pub fn new(step: &Step, trees: Trees, lanes: Vec<Lane>) -> Self {
        let params = step.run.params();
        Self {
            trees,
            lanes,
            goal: plain(&params["goal"]),
            check: plain(&params["check"]),
            reworks: params["reworks"].as_u64().unwrap_or(2),
            slots: Semaphore::new(params["concurrency"].as_u64().unwrap_or(5).clamp(1, 64) as usize),
            merging: Mutex::new(()),
        }
    }

    fn who(&self, step: &Step, lane: &Lane) -> Who {
        Who { folder: Some(self.trees.folder(&lane.id)), ..lane.who(&step.run) }
    }

    /// Answers with the fate of each lane.
    pub async fn work(&self, step: &Step) -> Result<Value> {
        let name =
            |lane: &Lane| Name::from(lane.id.as_str()).after(lane.deps.clone()).kind(RunStepKind::Group);
        step.announce(self.lanes.iter().map(name).collect()).await?;
        for lane in &self.lanes {
            step.run.hire(&self.who(step, lane)).await?;
            let (id, subject, description) = (lane.id.clone(), excerpt(&lane.cmd, 120), lane.cmd.clone());
            let (blocked_by, write_scopes) = (lane.deps.clone(), lane.writes.clone());
            step.run
                .add_task(BoardTask {
                    id,
                    subject,
                    description,
                    blocked_by,
                    write_scopes,
                    ..Default::default()
                })
                .await?;
        }
        let fates: Vec<SetOnce<Result<String>>> = self.lanes.iter().map(|_| SetOnce::new()).collect();
        let mut running = Vec::new();
        for (lane, own) in self.lanes.iter().zip(&fates) {
            let (name, fates) = (name(lane), &fates);
            running.push(async move { _ = own.set(self.after_its_deps(step, name, lane, fates).await) });
        }
        join_all(running).await;
        let fates = self
            .lanes
            .iter()
            .zip(fates)
            .filter_map(|(lane, fate)| Some((lane.id.clone(), fate.into_inner()?)));
        fates.map(|(id, fate)| Ok((id, fate?.into()))).collect::<Result<Map<_, _>>>().map(Value::Object)
    }

    async fn after_its_deps(
        &self,
        step: &Step,
        name: Name,
        lane: &Lane,
        fates: &[SetOnce<Result<String>>],
    ) -> Result<String> {
        let mut lacking = Vec::new();
        for (other, fate) in self.lanes.iter().zip(fates) {
            if lane.deps.contains(&other.id) && fate.wait().await.clone()? != MERGED {
                lacking
                    .push(Verdict::finding("GATE_DEPENDENCY", format!("The lane {} was waived.", other.id)));
            }
        }
        let work = step.once(name, |step| async move {
            // An audit looks at whatever was merged.
            let is_skipped = !lacking.is_empty() && lane.layer != Layer::Audit && {
                let question =
                    Question::new(format!("Lane {}", lane.id), "It depends on work that was not merged.");
                let question = Question { findings: lacking, ..question }.choices(&["run", "waive", "stop"]);
                step.ask_person(Name::new("dependency", "Your decision"), question).await?.choice == "waive"
            };
            let is_merged = match lane.layer {
                _ if is_skipped => false,
                Layer::Audit => Box::pin(self.audit(&step, lane)).await?,
                Layer::Plan | Layer::Exec => Box::pin(self.build(&step, lane)).await?,
            };
            step.mark(if is_merged { GateOutcome::Pass } else { GateOutcome::Waived });
            // The board only mirrors the lanes.
            _ = step
                .run
                .change_task(
                    HOST,
                    &lane.id,
                    None,
                    if is_merged { TaskChange::Complete } else { TaskChange::Delete },
                )
                .await;
            Ok(if is_merged { MERGED } else { WAIVED }.to_owned())
        });
        work.await
    }

    async fn open(&self, step: &Step, name: Name, lane: &Lane) -> Result<()> {
        let opened = step.once(name, |step| async move {
            self.trees.check_out(&lane.id).await?;
            _ = step.run.change_task(HOST, &lane.id, None, TaskChange::Reassign(lane.id.clone())).await;
            Ok(())
        });
        opened.await
    }

    /// What to tell the member if the lane is to go on, and `None` if the person waives it.
    async fn settle(
        &self,
        step: &Step,
        chain: &mut Chain,
        lane: &Lane,
        verdict: &Verdict,
        reworks: &mut u64,
    ) -> Result<Option<String>> {
        if verdict.outcome == GateOutcome::Fail && *reworks < self.reworks {
            *reworks += 1;
            return Ok(Some(verdict.listed()));
        }
        let question = Question::about(format!("Lane {}", lane.id), verdict);
        let answer = step.ask_person(chain.next("decision", "Your decision"), question).await?;
        let note =
            if answer.note.is_empty() { String::new() } else { format!("\nThe user adds: {}", answer.note) };
        Ok((answer.choice == "retry").then(|| verdict.listed() + &note))
    }

    fn brief(&self, lane: &Lane) -> String {
        let checks = Vec::from_iter(self.checks(lane).map(String::from));
        let lists = [
            ("Read first", &lane.consume),
            ("You must create or change", &lane.produce),
            ("You may change only", &lane.writes),
            ("These commands must pass", &checks),
        ];
        let lists = lists.iter().filter(|(_, items)| !items.is_empty());
        let lists: String =
            lists.map(|(title, items)| format!("\n\n{title}:\n{}", plain(&json!(items)))).collect();
        let contract = if lane.layer == Layer::Plan {
            "\n\nA spec.md needs the sections Acceptance and Constraints."
        } else {
            ""
        };
        format!(
            "The goal of the whole job:\n{}\n\nYour lane is {}. Its task:\n{}{lists}{contract}",
            self.goal, lane.id, lane.cmd
        )
    }

    fn checks<'a>(&'a self, lane: &'a Lane) -> impl Iterator<Item = &'a str> {
        let own = Some(lane.check.as_str()).filter(|own| *own != self.check);
        own.into_iter().chain([self.check.as_str()]).filter(|command| !command.trim().is_empty())
    }

    /// True if its work was merged.
    async fn build(&self, step: &Step, lane: &Lane) -> Result<bool> {
        let (mut chain, mut reworks, mut is_open, mut prompt) =
            (Chain::default(), 0, false, self.brief(lane));
        loop {
            chain.round += 1;
            let attempt = async {
                let _slot = self.slots.acquire().await;
                if !is_open {
                    if !lane.consume.is_empty() {
                        let entry = step
                            .check(chain.next("entry", "Entry gate"), &[], |_| self.entry_gate(lane))
                            .await?;
                        if !entry.passed() {
                            // No rework of this lane's could bring the files.
                            return Ok(Verdict { outcome: GateOutcome::Error, ..entry });
                        }
                    }
                    self.open(step, chain.next("open", "Worktree"), lane).await?;
                    is_open = true;
                }
                step.ask(chain.next("work", "Work"), Ask::new(self.who(step, lane), &prompt)).await?;
                let subject = format!("{}: {}", lane.id, excerpt(&lane.cmd, 60));
                let snapshot: String = step
                    .once(chain.next("snapshot", "Snapshot"), |_| self.trees.snapshot(&lane.id, &subject))
                    .await?;
                let gate = chain.next("gate", "Merge gate");
                step.check(gate, &[], |step| async move { self.merge_gate(&step, lane, &snapshot).await })
                    .await
            };
            let verdict = or_error(attempt.await)?;
            if verdict.passed() {
                return Ok(true);
            }
            let Some(findings) = self.settle(step, &mut chain, lane, &verdict, &mut reworks).await? else {
                return Ok(false);
            };
            prompt =
                format!("{}\n\nYour work was not accepted. Put this right:\n{findings}", self.brief(lane));
        }
    }
}

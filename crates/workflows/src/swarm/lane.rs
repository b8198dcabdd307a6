//! The life of a lane: work, the gate, rework, and at last the person.

use std::time::Duration;

use coppice_protocol::{BoardTask, Error, ErrorCode, GateFinding, GateOutcome, Result, RunStepKind};
use coppice_store::excerpt;
use futures_util::future::join_all;
use serde_json::{Map, Value, json};
use tokio::sync::{Mutex, Semaphore, SetOnce};

use super::{
    plan::{Lane, Layer, upstream},
    trees::Trees,
};
use crate::{
    Ask, Name, Question, Step, TaskChange, Verdict, Who, engine::HOST, preset::plain, schedule::check_file,
    tools::is_within,
};

pub const MERGED: &str = "merged";
const WAIVED: &str = "waived";
/// Stands in a lane's folder for the conflicts that leave no markers, until the worker deletes it.
const UNRESOLVED: &str = "UNRESOLVED-CONFLICTS.txt";
const CHECK_PATIENCE: Duration = Duration::from_secs(30 * 60);
const SPEC_HEADINGS: [&str; 2] = ["Acceptance|验收", "Constraint|约束"];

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

fn unresolved() -> GateFinding {
    Verdict::finding(
        "GATE_MERGE_CONFLICT",
        format!("Resolve the conflicts that {UNRESOLVED} lists, then delete it."),
    )
}

fn finding(code: &str, text: String) -> Verdict {
    Verdict::of(vec![Verdict::finding(code, text)])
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

    async fn entry_gate(&self, lane: &Lane) -> Result<Verdict> {
        let mut findings = Vec::new();
        for path in &lane.consume {
            if !self.trees.has_file(path).await? {
                findings.push(Verdict::finding("GATE_ENTRY_MISSING", format!("{path} does not exist.")));
            }
        }
        Ok(Verdict::of(findings))
    }

    /// What can be told from the lane's files alone. `is_first` is false when a merged lane is retried.
    async fn exit_findings(&self, lane: &Lane, snapshot: &str, is_first: bool) -> Result<Vec<GateFinding>> {
        let (changed, mut findings) = (self.trees.changed(snapshot, &[]).await?, Vec::new());
        for path in &lane.produce {
            let (file, is_plan) = (self.trees.folder(&lane.id).join(path), lane.layer == Layer::Plan);
            let headings = if is_plan && file.ends_with("spec.md") {
                SPEC_HEADINGS.map(String::from).into()
            } else {
                Vec::new()
            };
            let faults = check_file(
                &file,
                path,
                &headings,
                path.ends_with(".json").then_some(&Value::Null).filter(|_| is_plan),
            );
            if faults.is_empty() && (file.is_symlink() || is_first && !changed.contains(path)) {
                let text = format!("{path} is a link, is ignored by git, or was not changed by this lane.");
                findings.push(Verdict::finding("GATE_EXIT_MISSING", text));
            }
            findings.extend(faults);
        }
        if is_first && changed.is_empty() && findings.is_empty() {
            findings.push(Verdict::finding("GATE_EXIT_EMPTY", "The lane changed no file."));
        }
        let is_foreign = |path: &&String| {
            !lane.writes.is_empty() && !is_within(&lane.writes, path) && !lane.produce.contains(path)
        };
        let foreign = changed.iter().filter(is_foreign).take(20);
        findings.extend(
            foreign
                .map(|path| Verdict::finding("GATE_SCOPE", format!("{path} is not this lane's to change."))),
        );
        let marked = self.trees.changed(snapshot, &["-G^<<<<<<< "]).await?.into_iter();
        findings.extend(marked.map(|path| {
            Verdict::finding("GATE_MERGE_CONFLICT", format!("{path} still has conflict markers."))
        }));
        findings.extend(self.trees.folder(&lane.id).join(UNRESOLVED).exists().then(unresolved));
        Ok(findings)
    }

    /// Leaves the merged files in the lane's worktree, so that a worker sees what the checks saw.
    async fn merge_gate(&self, step: &Step, lane: &Lane, snapshot: &str) -> Result<Verdict> {
        let (trees, run) = (&self.trees, &step.run);
        let _merging = self.merging.lock().await;
        if trees.has_accepted(snapshot).await? {
            return Ok(Verdict::of(Vec::new()));
        }
        // A crash in a later part of this gate leaves other files there.
        let findings = step
            .once("files", |_| self.exit_findings(lane, snapshot, run.record(MERGED, &lane.id).is_none()))
            .await?;
        let mut verdict = Verdict::of(findings);
        if !verdict.passed() {
            return Ok(verdict);
        }
        let tip = trees.tip();
        let merged = trees.merge(&tip, snapshot).await?;
        let commit =
            trees.record(&format!("Merge the lane {}", lane.id), &merged.tree, &[&tip, snapshot]).await?;
        trees.show(&lane.id, &commit, &tip).await?;
        if !merged.conflicts.is_empty() {
            let unmarked = trees.unmarked(&lane.id, &merged.conflicts);
            let marked: Vec<_> =
                merged.conflicts.iter().filter(|it| !unmarked.contains(it)).cloned().collect();
            let mut findings = Vec::new();
            if !marked.is_empty() {
                let text = format!(
                    "Another lane changed the same lines. Both versions are now in: {}",
                    marked.join(", ")
                );
                findings.push(Verdict::finding("GATE_MERGE_CONFLICT", text));
            }
            if !unmarked.is_empty() {
                let text = format!(
                    "Another lane changed or deleted these files too. `git show {tip}:PATH` gives its version, \
                     and `git show {snapshot}:PATH` yours.\n\n{}\n",
                    unmarked.join("\n")
                );
                let list = trees.folder(&lane.id).join(UNRESOLVED);
                crate::engine::replace(&list, text.as_bytes())
                    .map_err(|cause| Error::io("write", &list, cause))?;
                findings.push(unresolved());
            }
            return Ok(Verdict::of(findings));
        }
        let (folder, checks) = (trees.folder(&lane.id), Vec::from_iter(self.checks(lane)));
        for command in &checks {
            step.show(*command);
            if let Some(fault) = run.command(command, Some(&folder), CHECK_PATIENCE).await?.fault(command) {
                verdict = finding("GATE_COMMAND", fault);
                break;
            }
        }
        if verdict.passed() {
            trees.advance(&commit).await?;
            run.put(MERGED, &lane.id, true.into()).await?;
        } else {
            // What the check wrote is not the lane's work.
            trees.show(&lane.id, &commit, &tip).await?;
        }
        Ok(verdict)
    }

    async fn judge(&self, step: &Step, chain: &mut Chain, lane: &Lane) -> Result<(Verdict, bool)> {
        let _slot = self.slots.acquire().await;
        self.open(step, chain.next("open", "Worktree"), lane).await?;
        let audited = upstream(&self.lanes, lane).into_iter().filter(|other| other.layer != Layer::Audit);
        let is_merged = |other: &&Lane| step.run.record(MERGED, &other.id).is_some();
        let tasks: String =
            audited.filter(is_merged).map(|other| format!("\n- {}: {}", other.id, other.cmd)).collect();
        let (goal, start, id, task) = (&self.goal, self.trees.start(), &lane.id, &lane.cmd);
        let prompt = format!(
            "The goal of the whole job:\n{goal}\n\nYour lane is {id}. Its task:\n{task}\n\nThe merged tasks to audit:{tasks}\n\n\
             Your folder holds the merged work. `git diff {start}` shows all of it."
        );
        let findings = json!({ "type": "array", "items": { "type": "string" } });
        let properties = json!({ "pass": { "type": "boolean" }, "findings": findings, "needHuman": { "type": "boolean" } });
        let schema = json!({ "type": "object", "required": ["pass", "findings"], "properties": properties });
        let validate = |reply: &Value| match reply["pass"] == false && reply["findings"] == json!([]) {
            true => Err("a failure needs findings".to_owned()),
            false => Ok(()),
        };
        let reply = step
            .ask(
                chain.next("audit", "Audit"),
                Ask::new(self.who(step, lane), prompt).schema(schema).validate(&validate),
            )
            .await?;
        let findings = reply["findings"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|text| Verdict::finding("GATE_AUDIT", plain(text)));
        let outcome = if reply["pass"] == true { GateOutcome::Pass } else { GateOutcome::Fail };
        Ok((Verdict { outcome, ..Verdict::of(findings.collect()) }, reply["needHuman"] == true))
    }

    /// The auditor is a member of its own that cannot write. What it finds goes to yet another.
    async fn audit(&self, step: &Step, lane: &Lane) -> Result<bool> {
        let (mut chain, mut reworks) = (Chain::default(), 0);
        loop {
            chain.round += 1;
            let judged = self.judge(step, &mut chain, lane).await;
            let needs_person = judged.as_ref().is_ok_and(|(_, needs_person)| *needs_person);
            let mut verdict = or_error(judged.map(|(verdict, _)| verdict))?;
            let findings = if needs_person {
                let question =
                    Question::new(format!("Lane {}", lane.id), "The auditor asks for your decision.");
                let question = Question { findings: verdict.findings.clone(), ..question };
                let answer = step.ask_person(chain.next("review", "Your review"), question).await?;
                if answer.choice == "approve" {
                    return Ok(verdict.passed());
                }
                verdict.outcome = GateOutcome::Fail;
                Some(format!("{}\nThe user adds: {}", verdict.listed(), answer.note))
            } else if verdict.passed() {
                return Ok(true);
            } else {
                self.settle(step, &mut chain, lane, &verdict, &mut reworks).await?
            };
            let Some(findings) = findings else { return Ok(false) };
            if verdict.outcome == GateOutcome::Fail {
                let cmd = format!("Mend what an audit of the merged work found:\n{findings}");
                let fix = &Lane { id: fixer_of(&lane.id), cmd, ..Lane::default() };
                let name = chain.next("fix", "Rework").kind(RunStepKind::Group);
                step.once(name, |step| async move { Box::pin(self.build(&step, fix)).await }).await?;
            }
        }
    }
}

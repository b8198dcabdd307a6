//! An audit of the merged work, and the mending of what it finds.

use coppice_protocol::{GateOutcome, Result, RunStepKind};
use serde_json::{Value, json};

use super::{Chain, MERGED, Swarm, fixer_of, or_error};
use crate::{
    Ask, Question, Step, Verdict,
    preset::plain,
    swarm::plan::{Lane, Layer, upstream},
};

impl Swarm {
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
    pub(super) async fn audit(&self, step: &Step, lane: &Lane) -> Result<bool> {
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

//! What a lane needs before it starts, and before its work is merged.

use std::time::Duration;

use coppice_protocol::{Error, GateFinding, Result};
use serde_json::Value;

use super::{MERGED, Swarm};
use crate::{
    Step, Verdict,
    schedule::check_file,
    swarm::plan::{Lane, Layer},
    tools::is_within,
};

/// Stands in a lane's folder for the conflicts that leave no markers, until the worker deletes it.
const UNRESOLVED: &str = "UNRESOLVED-CONFLICTS.txt";
const CHECK_PATIENCE: Duration = Duration::from_secs(30 * 60);
const SPEC_HEADINGS: [&str; 2] = ["Acceptance|验收", "Constraint|约束"];

fn unresolved() -> GateFinding {
    Verdict::finding(
        "GATE_MERGE_CONFLICT",
        format!("Resolve the conflicts that {UNRESOLVED} lists, then delete it."),
    )
}

fn finding(code: &str, text: String) -> Verdict {
    Verdict::of(vec![Verdict::finding(code, text)])
}

impl Swarm {
    pub(super) async fn entry_gate(&self, lane: &Lane) -> Result<Verdict> {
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
    pub(super) async fn merge_gate(&self, step: &Step, lane: &Lane, snapshot: &str) -> Result<Verdict> {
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
}

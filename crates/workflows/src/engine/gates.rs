//! Checks and questions to the person. A pass holds only while the files that it judged stay the same.

use std::path::Path;

use coppice_agent::blocking;
use coppice_protocol::{
    Error, ErrorCode, GateFinding, GateOutcome, Result, RunGate, RunStepKind, RunStepStatus,
};
use serde::{Deserialize, Serialize};

use super::{
    Name, Run, Step,
    journal::Entry,
    step::{Live, typed},
};

/// Choosing it makes the question's step fail.
const STOP: &str = "stop";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub outcome: GateOutcome,
    /// A pass may have some too, as remarks.
    #[serde(default)]
    pub findings: Vec<GateFinding>,
    /// Files that it read, beyond those that its gate names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
}

impl Verdict {
    /// Passes exactly when there are no findings.
    pub fn of(findings: Vec<GateFinding>) -> Self {
        let outcome = if findings.is_empty() { GateOutcome::Pass } else { GateOutcome::Fail };
        Self { outcome, findings, inputs: Vec::new() }
    }

    pub fn error(error: &Error) -> Self {
        Self { outcome: GateOutcome::Error, ..Self::of(vec![Self::finding("", error.to_string())]) }
    }

    pub fn finding(code: &str, text: impl Into<String>) -> GateFinding {
        GateFinding { code: code.into(), text: text.into() }
    }

    pub fn passed(&self) -> bool {
        self.outcome == GateOutcome::Pass
    }

    /// The findings as a list for a prompt.
    pub fn listed(&self) -> String {
        let line = |it: &GateFinding| match it.code.as_str() {
            "" => format!("- {}", it.text),
            code => format!("- [{code}] {}", it.text),
        };
        self.findings.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Clone)]
pub struct Question {
    pub title: String,
    /// Markdown.
    pub text: String,
    pub findings: Vec<GateFinding>,
    /// An approval lapses when one of them changes.
    pub files: Vec<String>,
    /// The first one approves. `stop` makes the step fail, and a resume then asks again.
    pub choices: Vec<String>,
}

impl Question {
    /// With the choices `approve` and `reject`.
    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Self {
        let question = Self {
            title: title.into(),
            text: text.into(),
            findings: Vec::new(),
            files: Vec::new(),
            choices: Vec::new(),
        };
        question.choices(&["approve", "reject"])
    }

    /// What to do about a check that has not passed: `retry`, `waive` or `stop`.
    pub fn about(title: impl Into<String>, verdict: &Verdict) -> Self {
        let text = match verdict.outcome {
            GateOutcome::Error => "The check could not be made.",
            _ => "The check did not pass.",
        };
        Self { findings: verdict.findings.clone(), ..Self::new(title, text) }
            .choices(&["retry", "waive", STOP])
    }

    #[must_use]
    pub fn choices(self, choices: &[&str]) -> Self {
        Self { choices: choices.iter().map(|choice| (*choice).into()).collect(), ..self }
    }

    #[must_use]
    pub fn files(self, files: Vec<String>) -> Self {
        Self { files, ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub choice: String,
    pub note: String,
}

/// Empty for what cannot be read.
fn hash(path: &Path) -> String {
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
    bytes.map(coppice_agent::digest).unwrap_or_default()
}

impl Run {
    async fn hashes(&self, files: Vec<String>) -> Result<Vec<(String, String)>> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let cwd = self.cwd().to_owned();
        blocking(move || Ok(files.into_iter().map(|file| (file.clone(), hash(&cwd.join(file)))).collect()))
            .await
    }

    /// Reopens the gates whose files have changed since they passed. True if there were any.
    pub(crate) async fn lapse(&self) -> Result<bool> {
        let bindings = self.state().bindings.clone();
        let present = self.hashes(bindings.keys().map(|(_, file)| file.clone()).collect()).await?;
        let is_stale = |((_, seen), (_, present)): &(&(String, String), &(String, String))| seen != present;
        let lapsed: Vec<_> =
            bindings.values().zip(&present).filter(is_stale).map(|(bound, _)| bound.0.clone()).collect();
        let forgot = self.write_if(|state| {
            let mut keys: Vec<_> = lapsed.iter().flat_map(|gate| state.to_reopen(gate)).collect();
            keys.sort();
            keys.dedup();
            Ok((!keys.is_empty()).then_some(Entry::Forgot(keys)))
        });
        Ok(forgot.await?.is_some())
    }

    /// Only the person's own request leads here.
    pub(crate) async fn answer(&self, gate: &str, choice: &str, note: &str) -> Result<()> {
        let open: Vec<_> = self.state().gates.iter().map(|(gate, _)| gate.clone()).collect();
        let exact = open.iter().find(|it| it.key == gate);
        let near: Vec<_> =
            open.iter().filter(|it| gate.is_empty() || it.key.split('/').any(|part| part == gate)).collect();
        let not_waiting = || Error::not_found("That gate is not waiting for an answer.");
        let found = match (exact, &near[..]) {
            (Some(found), _) | (None, &[found]) => found,
            (None, []) => return Err(not_waiting()),
            (None, several) => {
                let keys = several.iter().map(|it| it.key.as_str()).collect::<Vec<_>>().join(", ");
                return Err(
                    Error::invalid("Several gates are waiting.").with_hint(format!("Choose one of: {keys}."))
                );
            }
        };
        let choice =
            found.choices.iter().find(|it| it.eq_ignore_ascii_case(choice.trim())).ok_or_else(|| {
                Error::invalid(format!("\"{choice}\" is not an answer to this gate."))
                    .with_hint(format!("Choose one of: {}.", found.choices.join(", ")))
            })?;
        let answer = Answer { choice: choice.clone(), note: note.trim().into() };
        let entry = Entry::Answered {
            key: found.key.clone(),
            answer,
            inputs: self.hashes(found.files.clone()).await?,
        };
        let is_open = |state: &super::state::State| state.gates.iter().any(|(gate, _)| gate.key == found.key);
        self.write_if(|state| if is_open(state) { Ok(Some(entry.clone())) } else { Err(not_waiting()) })
            .await
            .map(drop)
    }
}

impl Step {
    /// Puts a question in the gate inbox and waits. No model and no tool can answer it.
    pub async fn ask_person(&self, name: impl Into<Name>, question: Question) -> Result<Answer> {
        let Question { title, text, findings, files, choices } = question;
        let mut name: Name = name.into();
        if name.title.is_empty() {
            name.title.clone_from(&title);
        }
        let plan = self.plan(name, RunStepKind::Human);
        let refusal = choices.iter().find(|choice| choice.eq_ignore_ascii_case(STOP)).cloned();
        let gate =
            RunGate { key: plan.key.clone(), title, text, html: String::new(), findings, files, choices };
        let asked = self.run.write_if(|state| {
            let status = state.steps.get(&plan.key).map(|step| step.status).unwrap_or_default();
            let is_new = matches!(status, RunStepStatus::Pending | RunStepStatus::Interrupted)
                && !state.status.is_over();
            Ok(is_new.then(|| Entry::Asked {
                plan: plan.clone(),
                gate: gate.clone(),
                refusal: refusal.clone(),
            }))
        });
        asked.await?;
        let _live = Live::new(&self.run, &plan.key, true);
        typed(self.run.until(|state| state.steps.get(&plan.key)?.result.clone()).await?)
    }

    /// An error of `work` becomes a verdict that does not pass. A pass lapses when one of `files` changes,
    /// unless a later round, whose key differs only in its digits, has judged that file since.
    pub async fn check<F>(
        &self,
        name: impl Into<Name>,
        files: &[String],
        work: impl FnOnce(Step) -> F,
    ) -> Result<Verdict>
    where
        F: Future<Output = Result<Verdict>>,
    {
        let checked = self.perform(self.plan(name.into(), RunStepKind::Gate), |step| async move {
            let inputs = step.run.hashes(files.to_vec()).await?;
            let verdict = work(step.clone()).await;
            step.bind(inputs, verdict).await
        });
        typed(checked.await?)
    }

    async fn bind(&self, mut inputs: Vec<(String, String)>, verdict: Result<Verdict>) -> Result<Verdict> {
        let verdict = match verdict {
            Err(error) if error.code != ErrorCode::Cancelled => Verdict::error(&error),
            verdict => verdict?,
        };
        inputs.extend(self.run.hashes(verdict.inputs.clone()).await?);
        self.receipt.lock().inputs = inputs;
        self.mark(verdict.outcome);
        Ok(verdict)
    }

    /// Shows in the graph how this step came out.
    pub fn mark(&self, outcome: GateOutcome) {
        self.receipt.lock().outcome = Some(outcome);
    }
}

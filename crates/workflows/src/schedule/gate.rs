//! A `gate` step: its checks, a bounded loop of rework, and then the person.

use std::{path::Path, time::Duration};

use coppice_agent::{Access, read_text};
use coppice_protocol::{Error, GateFinding, GateOutcome, Result, RunStepKind};
use serde_json::{Value, json};

use super::{arguments, graph, vet};
use crate::{
    Answer, Name, Question, Step, Verdict, mismatch,
    parts::PARTS,
    preset::{Scope, StepSpec},
};

const DEFAULT_REWORKS: usize = 2;
const COMMAND_PATIENCE: Duration = Duration::from_secs(30 * 60);

/// Whether a Markdown heading holds one of the words that `|` separates, and has text under it.
fn has_section(text: &str, wanted: &str) -> bool {
    let level = |line: &str| Some(line.len() - line.trim_start_matches('#').len()).filter(|level| *level > 0);
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.windows(2).any(|pair| {
        let is_named =
            wanted.split('|').any(|word| pair[0].to_lowercase().contains(&word.trim().to_lowercase()));
        level(pair[0]).is_some_and(|own| is_named && level(pair[1]).is_none_or(|next| next > own))
    })
}

/// What keeps a file from counting as delivered. A folder never does, nor does blank text. `shown` names it.
pub(crate) fn check_file(
    file: &Path,
    shown: &str,
    headings: &[String],
    schema: Option<&Value>,
) -> Vec<GateFinding> {
    let found = |code, text: String| vec![Verdict::finding(code, text)];
    let size = match file.metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Ok(_) => return found("GATE_EXIT_MISSING", format!("{shown} is a folder, not a file.")),
        Err(_) => return found("GATE_EXIT_MISSING", format!("{shown} does not exist.")),
    };
    let text = read_text(file).map(Option::unwrap_or_default);
    if size == 0 || text.as_ref().is_ok_and(|text| text.trim().is_empty()) {
        return found("GATE_EXIT_MISSING", format!("{shown} is empty."));
    }
    let text = match text {
        _ if headings.is_empty() && schema.is_none() => return Vec::new(),
        Ok(text) => text,
        Err(error) => return found("GATE_CONTRACT", error.message),
    };
    let lacking = headings.iter().filter(|heading| !has_section(&text, heading));
    let lacking = lacking.map(|heading| {
        format!("{shown} has no section \"{}\".", heading.split('|').next().unwrap_or_default())
    });
    let misfit = schema.and_then(|schema| match serde_json::from_str(&text) {
        Ok(value) => mismatch(schema, &value),
        Err(cause) => Some(cause.to_string()),
    });
    let misfit = misfit.map(|cause| format!("{shown} is not the JSON that is wanted: {cause}."));
    lacking.chain(misfit).map(|text| Verdict::finding("GATE_CONTRACT", text)).collect()
}

/// The cheap checks first. The first that does not pass decides.
async fn examine(step: &Step, spec: &StepSpec, files: &[String], scope: &Scope<'_>) -> Result<Verdict> {
    let (mut findings, headings) = (Vec::new(), scope.strings(&spec.headings));
    for file in files {
        let path = step.run.resolve(file).await?;
        step.run.obey_rules(Access::Read(path.clone())).await?;
        findings.extend(check_file(&path, file, &headings, spec.schema.as_ref()));
    }
    if !spec.that.is_empty() && !scope.holds(&spec.that) {
        findings.push(Verdict::finding("GATE_CONDITION", format!("This does not hold: {}", spec.that)));
    }
    if findings.is_empty() && !spec.command.is_empty() {
        let command = scope.command(&spec.command);
        if command.trim().is_empty() {
            return Err(Error::invalid("The gate's command is empty."));
        }
        vet::command(step, &spec.command, &command, scope).await?;
        let fault = step.run.command(&command, None, COMMAND_PATIENCE).await?.fault(&command);
        findings.extend(fault.map(|text| Verdict::finding("GATE_COMMAND", text)));
    }
    if findings.is_empty() && !spec.check.is_empty() {
        let with = arguments(spec, scope);
        vet::command_in(step, spec, &with, scope).await?;
        let answer = PARTS.action(&spec.check)?.run(step, with).await?;
        return serde_json::from_value(answer)
            .map_err(|_| Error::invalid(format!("\"{}\" is not a checker.", spec.check)));
    }
    Ok(Verdict::of(findings))
}

fn conclude(step: &Step, verdict: &Verdict, answer: Option<Answer>, round: usize) -> Value {
    step.mark(verdict.outcome);
    let (choice, note) = answer.map(|answer| (answer.choice, answer.note)).unzip();
    json!({
        "passed": verdict.passed(), "outcome": verdict.outcome, "findings": verdict.findings,
        "choice": choice, "note": note, "rounds": round,
    })
}

pub(super) async fn pass(step: &Step, spec: &StepSpec, scope: &Scope<'_>) -> Result<Value> {
    let (files, allowed) = (scope.strings(&spec.files), scope.number(&spec.rounds, DEFAULT_REWORKS)?);
    let title =
        Some(scope.text(&spec.title)).filter(|title| !title.is_empty()).unwrap_or_else(|| spec.id.clone());
    let has_checks =
        !files.is_empty() || [&spec.that, &spec.command, &spec.check].iter().any(|it| !it.is_empty());
    let (mut before, mut round, mut reworks) = (Vec::new(), 0, 0);
    loop {
        round += 1;
        let mut next = |key: &str, title: &str| {
            let key = format!("{key}-{round}");
            Name::new(&key, title).after(std::mem::replace(&mut before, vec![key.clone()]))
        };
        let (files, mut verdict, mut answer) = (&files, Verdict::of(Vec::new()), None);
        if has_checks {
            let name = next("check", "Check");
            verdict = step
                .check(name, files, |step| async move { examine(&step, spec, files, scope).await })
                .await?;
        }
        let may_rework = verdict.outcome == GateOutcome::Fail && !spec.rework.is_empty() && reworks < allowed;
        reworks += usize::from(may_rework);
        if !verdict.passed() && !may_rework && !spec.advisory {
            let decision = step
                .ask_person(
                    next("decision", "Your decision"),
                    Question::about(&title, &verdict).files(files.clone()),
                )
                .await?;
            if decision.choice == "waive" {
                verdict.outcome = GateOutcome::Waived;
            }
            answer = Some(decision);
        }
        let mut is_through =
            verdict.passed() || verdict.outcome == GateOutcome::Waived || spec.advisory && !may_rework;
        if is_through && !spec.human.is_empty() {
            let mut question = Question::new(&title, scope.text(&spec.human)).files(files.clone());
            question.findings.clone_from(&verdict.findings);
            match (spec.choices.is_empty(), spec.rework.is_empty()) {
                (false, _) => question.choices.clone_from(&spec.choices),
                (true, true) => question = question.choices(&["approve", "stop"]),
                (true, false) => {}
            }
            let review = step.ask_person(next("review", "Your review"), question).await?;
            is_through = !review.choice.eq_ignore_ascii_case("reject");
            answer = Some(review);
        }
        if is_through {
            return Ok(conclude(step, &verdict, answer, round));
        }
        // An error is the checker's, and nothing that a rework could mend.
        if !spec.rework.is_empty() && verdict.outcome != GateOutcome::Error {
            let note = answer.map(|answer| answer.note).unwrap_or_default();
            let scope = scope
                .inner(&[])
                .with("round", round.into())
                .with("findings", verdict.listed().into())
                .with("note", note.into());
            let plan = step.plan(next("rework", "Rework"), RunStepKind::Group);
            step.perform(plan, |step| async move { graph(&step, &spec.rework, &scope).await }).await?;
        }
    }
}

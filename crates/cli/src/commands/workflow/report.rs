//! Presets and runs as text.

use std::collections::HashMap;

use coppice_protocol::{
    GateOutcome, RunDetail, RunGate, RunStatus, RunStep, RunStepStatus, RunSummary, WorkflowParam,
    WorkflowPreset, dollars,
};
use serde_json::{Value, json};

use crate::terminal;

pub fn value(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| if value.is_null() { String::new() } else { format!("{value:#}") }, String::from)
}

/// For a person to read: `--json` has the exact form.
fn outline(whole: &Value) -> String {
    let lines: Vec<_> = match whole {
        Value::Array(items) => {
            items.iter().map(|item| format!("- {}", outline(item).replace('\n', "\n  "))).collect()
        }
        Value::Object(fields) => (fields.iter().map(|(name, field)| (name, field, outline(field))))
            .filter(|(.., text)| !text.is_empty())
            .map(|(name, field, text)| match field.is_object() || field.is_array() || text.contains('\n') {
                true => format!("{name}:\n  {}", text.replace('\n', "\n  ")),
                false => format!("{name}: {text}"),
            })
            .collect(),
        plain => return value(plain),
    };
    lines.join("\n")
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> Option<String> {
    Some(lines.map(|line| format!("\n  {line}")).collect::<String>())
        .filter(|body| !body.is_empty())
        .map(|body| format!("{title}:{body}"))
}

fn joined<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

pub fn line(run: &RunSummary) -> String {
    format!(
        "{}  {:<8}  {}  {}: {}",
        run.id,
        run.status.name(),
        coppice_host::local_minute(run.started_at),
        run.preset,
        run.title
    )
}

pub fn catalogue(presets: &[WorkflowPreset], runs: &[RunSummary]) -> String {
    let preset = |it: &WorkflowPreset| {
        format!(
            "{:<12}  {}",
            it.id,
            it.error.as_ref().map_or_else(|| it.description.clone(), |error| format!("! {}", error.message))
        )
    };
    joined([section("Presets", presets.iter().map(preset)), section("Runs", runs.iter().map(line))])
}

pub fn preset(preset: &WorkflowPreset) -> String {
    let param = |it: &WorkflowParam| {
        let kind = if it.choices.is_empty() { value(&json!(it.kind)) } else { it.choices.join("|") };
        let default = match &it.default {
            Value::Null if it.required => " (required)".into(),
            Value::Null => String::new(),
            default => format!(" (default {default})"),
        };
        let about = [&it.label, &it.help].map(|text| text.trim_end_matches('.')).join(". ");
        format!("{:<28}  {}{default}", format!("{}={kind}", it.name), about.trim_matches(['.', ' ']))
    };
    let heading = format!("{}: {}", preset.name, preset.description);
    joined([Some(heading), section("Parameters", preset.params.iter().map(param)), preset.folder.clone()])
}

fn word(step: &RunStep) -> String {
    match step.outcome {
        Some(GateOutcome::Pass) | None => value(&json!(step.status)),
        Some(outcome) => value(&json!(outcome)),
    }
}

fn step_line(step: &RunStep) -> String {
    format!("{:<11}  {}  {}", word(step), step.key, step.note.lines().next().unwrap_or_default())
        .trim_end()
        .into()
}

pub fn gate(gate: &RunGate) -> String {
    let findings =
        gate.findings.iter().map(|it| format!("\n- {}", format!("{} {}", it.code, it.text).trim()));
    let files = gate.files.iter().map(|file| format!("\nFile: {file}"));
    format!("{} ({})\n{}{}", gate.title, gate.key, gate.text, findings.chain(files).collect::<String>())
}

fn gates(run: &RunDetail) -> Option<String> {
    let with_command = |it: &RunGate| {
        let which = if run.gates.len() > 1 { format!(" --gate '{}'", it.key) } else { String::new() };
        format!(
            "{}\nAnswer with: coppice workflow answer {} {}{which}",
            gate(it),
            run.summary.id,
            it.choices.join("|")
        )
    };
    Some(run.gates.iter().map(with_command).collect::<Vec<_>>().join("\n\n"))
}

fn cost(run: &RunDetail) -> String {
    let (spent, budget) = (run.spent, run.budget);
    let money = if run.dollars > 0.0 { format!(", {}", dollars(run.dollars)) } else { String::new() };
    format!(
        "Spent {} of {} tokens, {} of {} steps, {} of {} minutes{money}",
        spent.tokens, budget.tokens, spent.steps, budget.steps, spent.minutes, budget.minutes
    )
}

fn artifacts(run: &RunDetail) -> Option<String> {
    section("Artifacts", run.artifacts.iter().map(|artifact| artifact.path.clone()))
}

pub fn ending(run: &RunDetail) -> String {
    let next = match run.summary.status {
        RunStatus::Complete => Some(outline(&run.result)),
        RunStatus::Paused | RunStatus::Failed => {
            Some(format!("Go on with: coppice workflow resume {}", run.summary.id))
        }
        _ => None,
    };
    joined([Some(format!("{}\n{}", line(&run.summary), cost(run))), artifacts(run), gates(run), next])
}

pub fn status(run: &RunDetail, all_steps: bool) -> String {
    let order: HashMap<_, _> = run.steps.iter().map(|step| step.key.as_str()).zip(0..).collect();
    let mut steps: Vec<_> =
        run.steps.iter().filter(|step| all_steps || step.key.matches('/').count() < 2).collect();
    // Each step before those within it.
    steps.sort_by_cached_key(|step| {
        let ends = step.key.match_indices('/').map(|(at, _)| at).chain([step.key.len()]);
        ends.map(|end| order.get(&step.key[..end]).copied()).collect::<Vec<Option<usize>>>()
    });
    let members = run.members.iter().map(|it| {
        let doing = if it.fired { "fired" } else { it.doing.as_deref().unwrap_or("idle") };
        format!("{} ({}): {doing}, {}", it.id, it.role, terminal::count(it.turns, "turn"))
    });
    let tasks =
        run.tasks.iter().map(|it| format!("{:<11}  {}  {}", value(&json!(it.status)), it.id, it.subject));
    let mail = run.mail.iter().skip(run.mail.len().saturating_sub(10));
    let mail = mail.map(|it| {
        format!("{} to {}: {}", it.from, it.to.join(", "), it.text.lines().next().unwrap_or_default())
    });
    joined([
        Some(format!("{}\n{}", line(&run.summary), cost(run))),
        run.reason.as_ref().map(ToString::to_string),
        section("Steps", steps.into_iter().map(step_line)),
        section("Members", members),
        section("Board", tasks),
        section("Mail", mail),
        artifacts(run),
        gates(run),
    ])
}

/// By key, how each step was last shown.
#[derive(Default)]
pub struct Seen(HashMap<String, RunStepStatus>);

impl Seen {
    pub fn of(run: &RunDetail) -> Self {
        Self(run.steps.iter().map(|step| (step.key.clone(), step.status)).collect())
    }

    /// A line for each outer step that has ended since, and for each failure.
    pub fn news(&mut self, run: &RunDetail) -> Vec<String> {
        let mut lines = Vec::new();
        for step in run.steps.iter().filter(|step| self.0.get(&step.key) != Some(&step.status)) {
            let (depth, has_failed) =
                (step.key.matches('/').count(), step.outcome.is_some_and(|it| it != GateOutcome::Pass));
            let is_told = match step.status {
                RunStepStatus::Running => depth == 0,
                RunStepStatus::Done => depth < 2 || has_failed,
                status => status == RunStepStatus::Failed,
            };
            lines.extend(is_told.then(|| format!("· {}", step_line(step))));
        }
        *self = Self::of(run);
        lines
    }
}

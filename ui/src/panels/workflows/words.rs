//! The names and marks of statuses, kinds and choices.

use coppice_protocol::{GateOutcome, RunStatus, RunStep, RunStepKind as Kind, RunStepStatus as Status};

use crate::prelude::*;

pub fn badge(tone: &str, text: String) -> AnyView {
    view! { <span class=format!("badge {tone}")>{text}</span> }.into_any()
}

pub fn mark(tone: &str, symbol: Option<Icon>) -> AnyView {
    view! { <span class=format!("runs-mark {tone}")>{symbol.map_or_else(spinner, icon)}</span> }.into_any()
}

/// Its tone, its icon (a spinner if none) and its name.
type Look = (&'static str, Option<Icon>, String);

fn of_run(status: RunStatus) -> Look {
    match status {
        RunStatus::Planning => ("good", None, t!("runs-planning")),
        RunStatus::Running => ("good", None, t!("runs-running")),
        RunStatus::Waiting => ("warn", Some(lu::LuHand), t!("runs-waiting")),
        RunStatus::Paused => ("", Some(lu::LuCirclePause), t!("runs-paused")),
        RunStatus::Complete => ("good", Some(lu::LuCircleCheck), t!("runs-complete")),
        RunStatus::Failed => ("bad", Some(lu::LuCircleX), t!("runs-failed")),
        RunStatus::Aborted => ("", Some(lu::LuBan), t!("runs-aborted")),
    }
}

pub fn run_mark(status: RunStatus) -> AnyView {
    let (tone, symbol, _) = of_run(status);
    mark(tone, symbol)
}

pub fn run_badge(status: RunStatus) -> AnyView {
    let (tone, _, text) = of_run(status);
    badge(tone, text)
}

pub fn of_step(step: &RunStep) -> Look {
    match (step.status, step.outcome) {
        (_, Some(GateOutcome::Pass)) => ("good", Some(lu::LuCircleCheck), t!("runs-passed")),
        (_, Some(GateOutcome::Fail)) => ("bad", Some(lu::LuCircleX), t!("runs-not-passed")),
        (_, Some(GateOutcome::Error)) => ("bad", Some(lu::LuCircleAlert), t!("runs-not-checked")),
        (_, Some(GateOutcome::Waived)) => ("warn", Some(lu::LuCircleMinus), t!("runs-waived")),
        (Status::Pending, _) => ("", Some(lu::LuCircleDashed), t!("runs-pending")),
        (Status::Running, _) => of_run(RunStatus::Running),
        (Status::Waiting, _) => of_run(RunStatus::Waiting),
        (Status::Interrupted, _) => ("", Some(lu::LuCirclePause), t!("interrupted")),
        (Status::Done, _) => ("good", Some(lu::LuCircleCheck), t!("runs-done")),
        (Status::Failed, _) => of_run(RunStatus::Failed),
        (Status::Skipped, _) => ("", Some(lu::LuCircleMinus), t!("runs-skipped")),
    }
}

/// `None` where the title says it all.
pub fn kind(kind: Kind) -> Option<String> {
    Some(match kind {
        Kind::Agent => t!("runs-kind-agent"),
        Kind::SideCall => t!("runs-kind-side-call"),
        Kind::Map => t!("runs-kind-map"),
        Kind::Loop => t!("runs-kind-loop"),
        Kind::Ballot => t!("runs-kind-ballot"),
        Kind::Meeting => t!("runs-kind-meeting"),
        Kind::Gate => t!("runs-kind-gate"),
        Kind::Queue => t!("runs-kind-queue"),
        Kind::Residents => t!("runs-kind-residents"),
        Kind::Tool | Kind::Human | Kind::Group => return None,
    })
}

/// A preset's own choices are shown as it names them.
pub fn choice(choice: &str) -> String {
    match choice {
        "approve" => t!("runs-approve"),
        "reject" => t!("runs-reject"),
        "retry" => t!("runs-retry"),
        "waive" => t!("runs-waive"),
        "stop" => t!("runs-stop"),
        "repeat" => t!("runs-repeat"),
        "skip" => t!("runs-skip"),
        "run" => t!("runs-run-anyway"),
        "branch" => t!("runs-to-branch"),
        own => translated(&capitalised(own)),
    }
}

/// A name such as `max_rounds` as a label.
pub fn capitalised(name: &str) -> String {
    let mut characters = name.chars().map(|character| if character == '_' { ' ' } else { character });
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

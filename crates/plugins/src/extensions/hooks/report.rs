//! The hooks and their recent runs, for the person.

use std::path::Path;

use coppice_agent::Agent;
use coppice_protocol::{Check, HookInfo, HookList, HookOutcome, HookRun};
use coppice_store::excerpt;

use super::{
    file::{Hooks, personal_path},
    journal,
};

pub async fn list(agent: &Agent, folder: Option<&Path>) -> HookList {
    let Hooks { all, problems, claude_code } = Hooks::load(agent, folder, true).await;
    HookList {
        hooks: all.into_iter().map(|hook| hook.info).collect(),
        problems,
        runs: journal::recent(agent, folder),
        path: personal_path(agent).display().to_string(),
        claude_code,
    }
}

fn hook_line(hook: &HookInfo) -> String {
    let waiting = if hook.waiting { " (waits for `coppice trust`)" } else { "" };
    format!("{}: {}{waiting}", format!("{} {}", hook.event, hook.matcher).trim_end(), hook.command)
}

fn run_line(run: &HookRun) -> String {
    let outcome = match run.outcome {
        HookOutcome::Passed => "passed",
        HookOutcome::Blocked => "blocked",
        HookOutcome::Asked => "asked",
        HookOutcome::Failed => "failed",
        HookOutcome::TimedOut => "timed out",
    };
    let output = excerpt(&run.output.replace('\n', " "), 160);
    format!("{} {outcome}: {}. {output}", run.event, excerpt(&run.command, 60)).trim_end().into()
}

pub fn summary(list: HookList) -> String {
    let mut lines: Vec<_> = list.hooks.iter().map(hook_line).chain(list.problems).collect();
    if lines.is_empty() {
        lines.push(format!("There are no hooks. Put yours in {}.", list.path));
    }
    if !list.runs.is_empty() {
        lines.push("\nRecent runs, newest first:".into());
        lines.extend(list.runs.iter().take(10).map(run_line));
    }
    lines.join("\n")
}

pub fn check(HookList { hooks, mut problems, runs, .. }: HookList) -> Check {
    for hook in &hooks {
        let last = runs.iter().find(|run| (run.event, &run.command) == (hook.event, &hook.command));
        let failed = last.filter(|run| matches!(run.outcome, HookOutcome::Failed | HookOutcome::TimedOut));
        let trouble = if hook.waiting { Some(hook_line(hook)) } else { failed.map(run_line) };
        problems.extend(trouble.map(|trouble| crate::setup::problem(hook.path.as_ref(), hook.line, trouble)));
    }
    Check::of(super::ID, format!("{} set up", hooks.len()), problems)
}

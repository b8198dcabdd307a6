//! Runbooks: what makes one valid, and where they are kept. A rewind leaves them alone.

use coppice_agent::Agent;
use coppice_plugins::Cron;
use coppice_protocol::{
    Error, ErrorCode, PatrolAction, PatrolChange, PatrolNews, PatrolReport, PatrolStatus, PatrolStep,
    PatrolTest, PatrolView, RecordAuthor, Result, Runbook, WorkspaceId,
};
use coppice_store::records::RecordKey;
use regex::RegexBuilder;
use reqwest::Url;
use serde_json::json;

use super::browser::KEYS;

const KIND: &str = "patrol";
pub const REPORTS: &str = "patrol-report";
/// By run.
pub const REMARKS: &str = "patrol-remarks";
const MAX_STEPS: usize = 200;
const MAX_TIMEOUT_MS: u64 = 120_000;

pub fn origin_of(url: &str) -> Result<String> {
    let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
    let parsed = Url::parse(url.trim()).ok().filter(is_plain);
    let wrong = || Error::invalid("An address starts with http:// or https://, and holds no password.");
    parsed.map(|url| url.origin().ascii_serialization()).ok_or_else(wrong)
}

pub fn key(name: &str) -> Result<(&'static str, u8, &'static str)> {
    KEYS.into_iter().find(|key| key.0.eq_ignore_ascii_case(name)).ok_or_else(|| {
        Error::invalid(format!("There is no key \"{name}\"."))
            .with_hint(format!("Choose one of: {}.", KEYS.map(|key| key.0).join(", ")))
    })
}

/// Runs of white space count as one space.
pub fn holds(test: &PatrolTest, text: &str) -> Result<bool> {
    let flat = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let pattern = match test.mode.as_str() {
        "" | "contains" | "not-contains" => regex::escape(&flat(&test.value)),
        "equals" => format!("^{}$", regex::escape(&flat(&test.value))),
        "matches" => test.value.clone(),
        other => {
            return Err(Error::invalid(format!("There is no mode \"{other}\"."))
                .with_hint("Choose one of: contains, not-contains, equals, matches."));
        }
    };
    let pattern = RegexBuilder::new(&pattern).case_insensitive(!test.case_sensitive).build();
    let pattern =
        pattern.map_err(|_| Error::invalid(format!("\"{}\" is not a regular expression.", test.value)))?;
    Ok(pattern.is_match(&flat(text)) != (test.mode == "not-contains"))
}

pub fn complaint(PatrolTest { mode, value, .. }: &PatrolTest) -> String {
    match mode.as_str() {
        "not-contains" => format!("The page still shows \"{value}\"."),
        _ => format!("The page does not show \"{value}\"."),
    }
}

fn is_id(id: &str) -> bool {
    (1..=64).contains(&id.len())
        && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}

pub fn check_step(origins: &[String], earlier: &[PatrolStep], step: &PatrolStep) -> Result<()> {
    use PatrolAction::{Click, Count, Navigate, Press};
    step.expect.iter().chain(&step.when).try_for_each(|test| holds(test, "").map(drop))?;
    if step.action == Press {
        key(&step.value)?;
    }
    let is_read = |test: &PatrolTest| earlier.iter().any(|it| it.id == test.step && it.action.reads());
    let fault = match step.action {
        _ if !is_id(&step.id) || earlier.iter().any(|it| it.id == step.id) => {
            "A step needs an id of its own."
        }
        _ if step.timeout_ms.is_some_and(|ms| ms > MAX_TIMEOUT_MS) => "A step may wait 120,000 ms at most.",
        _ if !step.when.iter().all(is_read) => "A condition must name an earlier step that reads or counts.",
        Navigate if !origins.contains(&origin_of(&step.value)?) => {
            "The address is outside the patrol's origins."
        }
        action if step.selector.is_empty() && (action.types() || matches!(action, Click | Count)) => {
            "The step needs a selector."
        }
        Click if step.expect.as_ref().is_none_or(|test| test.value.is_empty()) => {
            "A click needs an expectation."
        }
        _ if earlier.len() == MAX_STEPS => "A patrol may have 200 steps.",
        _ => return Ok(()),
    };
    Err(Error::invalid(fault))
}

pub fn next_id(steps: &[PatrolStep]) -> String {
    let numbers = steps.iter().filter_map(|step| step.id.strip_prefix("step-")?.parse::<u32>().ok());
    format!("step-{:03}", numbers.max().unwrap_or(0).saturating_add(1))
}

/// Names the step that an error is about by its place, which `at` counts from 0.
pub fn at_step(at: usize) -> impl Fn(Error) -> Error {
    move |error| Error { message: format!("Step {}: {}", at + 1, error.message), ..error }
}

pub fn opening(url: String) -> PatrolStep {
    PatrolStep {
        name: "Open the site".into(),
        action: PatrolAction::Navigate,
        value: url,
        ..PatrolStep::default()
    }
}

/// Fills in what a person may leave out, and refuses what could not run.
pub fn settle(runbook: &mut Runbook) -> Result<()> {
    if !is_id(&runbook.id) {
        return Err(Error::invalid("A patrol's id has up to 64 small letters, digits, - and _."));
    }
    let first =
        runbook.steps.first().filter(|step| step.action == PatrolAction::Navigate && step.when.is_none());
    let first = first.ok_or_else(|| Error::invalid("A patrol starts by opening an address."))?;
    let origins = runbook.origins.iter().chain([&first.value]).map(|url| origin_of(url));
    runbook.origins = origins.collect::<Result<std::collections::BTreeSet<_>>>()?.into_iter().collect();
    if runbook.name.is_empty() {
        runbook.name.clone_from(&runbook.id);
    }
    for at in 0..runbook.steps.len() {
        if runbook.steps[at].id.is_empty() {
            runbook.steps[at].id = next_id(&runbook.steps);
        }
        check_step(&runbook.origins, &runbook.steps[..at], &runbook.steps[at]).map_err(at_step(at))?;
    }
    if runbook.schedule.is_empty() { Ok(()) } else { Cron::parse(&runbook.schedule).map(drop) }
}

/// Of all that decides what its browser does.
pub fn fingerprint(runbook: &Runbook) -> String {
    crate::digest(&json!([runbook.origins, runbook.keeps_session, runbook.steps]).to_string())
}

pub fn describe(runbook: &Runbook) -> String {
    let steps = runbook.steps.iter().map(|step| format!("\n{}", step.summary()));
    format!("{} ({}){}", runbook.name, runbook.origins.join(", "), steps.collect::<String>())
}

/// The runbooks of a workspace.
#[derive(Clone, Copy)]
pub struct Shelf<'a> {
    pub agent: &'a Agent,
    pub workspace: &'a WorkspaceId,
}

impl<'a> Shelf<'a> {
    pub fn key(self, kind: &'a str, id: &'a str) -> RecordKey<'a> {
        RecordKey { kind, scope: self.workspace.as_str(), id }
    }

    /// For the browser that teaches it, and that runs it if it keeps its session.
    pub fn browser_folder(self, id: &str) -> std::path::PathBuf {
        self.agent.data_folder().join("patrols").join(format!("{}-{id}", self.workspace.as_str()))
    }

    pub async fn all(self) -> Result<Vec<Runbook>> {
        let records = self.agent.store.records::<Option<Runbook>>(KIND, self.workspace.as_str()).await?;
        Ok(records.into_iter().filter_map(|record| record.value).collect())
    }

    pub async fn get(self, id: &str) -> Result<Runbook> {
        self.agent.store.record_value::<Option<Runbook>>(self.key(KIND, id)).await?.ok_or_else(|| unknown(id))
    }

    pub async fn reports(self, id: &str, limit: u32) -> Result<Vec<PatrolReport>> {
        let history = self.agent.store.record_history(self.key(REPORTS, id), u32::MAX, limit).await?;
        // A deletion is a version with no report.
        let mut reports: Vec<PatrolReport> = history.into_iter().map_while(|record| record.value).collect();
        for report in &mut reports {
            report.remarks = self.agent.store.record_value(self.key(REMARKS, &report.run)).await?;
        }
        Ok(reports)
    }

    pub async fn view(self, runbook: Runbook) -> Result<PatrolView> {
        let (last, fingerprint) = (self.reports(&runbook.id, 1).await?.pop(), fingerprint(&runbook));
        // A click that was skipped after an interruption has not been shown to work.
        let is_clean = |last: &PatrolReport| {
            last.failure().is_none()
                && last.steps.iter().zip(&runbook.steps).all(|(outcome, step)| {
                    outcome.healed.is_none()
                        && (outcome.status == PatrolStatus::Passed || step.when.is_some())
                })
        };
        let proven = last.as_ref().is_some_and(|last| last.runbook == fingerprint && is_clean(last));
        Ok(PatrolView { runbook, fingerprint, proven, last })
    }

    async fn write(
        self,
        id: &str,
        change: &(dyn Fn(&mut Option<Runbook>) -> Result<()> + Sync),
    ) -> Result<()> {
        self.agent.store.change_record(self.key(KIND, id), &RecordAuthor::OTHER, change).await?;
        self.agent.publish(&PatrolNews);
        Ok(())
    }

    /// As a draft.
    pub async fn add(self, mut runbook: Runbook, replace: bool) -> Result<Runbook> {
        runbook.ready = false;
        settle(&mut runbook)?;
        let put = |kept: &mut Option<Runbook>| match kept.replace(runbook.clone()) {
            Some(_) if !replace => Err(taken(&runbook.id)),
            _ => Ok(()),
        };
        self.write(&runbook.id, &put).await?;
        Ok(runbook)
    }

    /// A change to what it does makes it a draft again.
    pub async fn edit(self, id: &str, change: &(dyn Fn(&mut Runbook) -> Result<()> + Sync)) -> Result<()> {
        let edit = |kept: &mut Option<Runbook>| {
            let runbook = kept.as_mut().ok_or_else(|| unknown(id))?;
            let before = fingerprint(runbook);
            change(runbook).and_then(|()| settle(runbook))?;
            runbook.ready &= fingerprint(runbook) == before;
            Ok(())
        };
        self.write(id, &edit).await
    }

    /// A confirmation and a schedule must come from a person.
    pub async fn change(self, id: &str, change: &PatrolChange) -> Result<()> {
        let proven =
            self.view(self.get(id).await?).await.map(|view| view.proven.then_some(view.fingerprint))?;
        if *change == PatrolChange::Delete {
            _ = tokio::fs::remove_dir_all(self.browser_folder(id)).await;
            super::replay::forget(self, id).await?;
            return self.write(id, &|kept| kept.take().map(drop).ok_or_else(|| unknown(id))).await;
        }
        let edit = |runbook: &mut Runbook| {
            let place = |runbook: &Runbook, id: &str| {
                let found = runbook.steps.iter().position(|step| step.id == id);
                found.ok_or_else(|| Error::not_found(format!("The patrol has no step {id}.")))
            };
            match change {
                PatrolChange::Confirm(seen)
                    if proven.as_ref() == Some(seen) && fingerprint(runbook) == *seen =>
                {
                    runbook.ready = true;
                }
                PatrolChange::Confirm(_) => {
                    return Err(Error::new(
                        ErrorCode::StalePreview,
                        "These steps have not had a clean replay.",
                    )
                    .with_hint("Run the patrol, and confirm it once it passes."));
                }
                PatrolChange::Schedule(line) => runbook.schedule = line.trim().into(),
                PatrolChange::Selector { step, selector } => {
                    let at = place(runbook, step)?;
                    runbook.steps[at].selector.clone_from(selector);
                }
                PatrolChange::Move { step, to } => {
                    let at = place(runbook, step)?;
                    let step = runbook.steps.remove(at);
                    if let Some(to) = to {
                        let at = (*to as usize).saturating_sub(1).min(runbook.steps.len());
                        runbook.steps.insert(at, step);
                    }
                }
                PatrolChange::Delete => {}
            }
            Ok(())
        };
        self.edit(id, &edit).await
    }
}

pub fn taken(id: &str) -> Error {
    Error::new(ErrorCode::Taken, format!("There is a patrol named {id} already."))
}

fn unknown(id: &str) -> Error {
    Error::not_found(format!("This folder has no patrol named {id}."))
        .with_hint("`coppice patrol list` names them.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mutated_runbook_that_is_accepted_needs_no_more_settling() {
        let sample = r#"{"id": "a", "schedule": "*/15 8-9 1,2 * 7", "steps": [{"action": "navigate", "value": "https://é.test:81/"},
    {"id": "step-7", "action": "click", "selector": "b", "expect": {"mode": "matches", "value": "^树+"}}]}"#;
        coppice_testkit::fuzz(&[sample], |text| {
            let Ok(mut runbook) = serde_json::from_str::<Runbook>(text) else { return };
            if settle(&mut runbook).is_ok() {
                let settled = runbook.clone();
                assert_eq!((settle(&mut runbook), runbook), (Ok(()), settled));
            }
        });
    }
}

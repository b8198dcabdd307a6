//! A runbook as a run: each of its steps is a step of the journal, and a checkpoint is a human gate.

use std::{collections::BTreeMap, path::PathBuf};

use async_trait::async_trait;
use coppice_agent::{read_text, replace_text};
use coppice_protocol::{
    Error, PatrolAction, PatrolNews, PatrolOutcome, PatrolReport, PatrolStatus, PatrolStep, Permission,
    RecordAuthor, Result, RunStatus, RunStepStatus, Runbook,
};
use coppice_store::excerpt;
use serde_json::{Value, json};

use super::{
    ID, UNTRUSTED,
    browser::{Browser, PROFILE, Seen},
    runbook::{self, REMARKS, REPORTS, Shelf},
};
use crate::{Action, Name, Question, Run, Step, arguments, consent::quoted};

/// By step, what the last run that passed had read.
type Baseline = BTreeMap<String, String>;
const BASELINES: &str = "patrol-baseline";
const MAX_CHANGES: usize = 20;
const MAX_REMARKS_CHARS: usize = 4000;
const REPORT_BYTES: usize = 30_000;

fn shelf(run: &Run) -> Shelf<'_> {
    Shelf { agent: &run.agent, workspace: run.workspace() }
}

pub fn picture_path(run: &Run, step: &str) -> PathBuf {
    run.private_folder().join(format!("{step}.png"))
}

async fn keep(shelf: Shelf<'_>, kind: &str, id: &str, value: Value) -> Result<()> {
    let put = |kept: &mut Value| {
        kept.clone_from(&value);
        Ok(())
    };
    shelf.agent.store.change_record(shelf.key(kind, id), &RecordAuthor::OTHER, put).await
}

/// So that a new patrol of the same name starts with no past.
pub async fn forget(shelf: Shelf<'_>, id: &str) -> Result<()> {
    keep(shelf, REPORTS, id, Value::Null).await?;
    keep(shelf, BASELINES, id, json!({})).await
}

/// Copies the runbook into the journal, so that no edit reaches a run that has begun.
pub struct Load;

#[async_trait]
impl Action for Load {
    fn name(&self) -> &'static str {
        "patrol.load"
    }

    async fn run(&self, step: &Step, with: Value) -> Result<Value> {
        let (shelf, id) = (shelf(&step.run), with.as_str().unwrap_or_default());
        let baseline: Baseline = shelf.agent.store.record_value(shelf.key(BASELINES, id)).await?;
        Ok(json!([shelf.get(id).await?, baseline]))
    }
}

struct Player<'a> {
    step: &'a Step,
    runbook: &'a Runbook,
    /// It starts at the first step that the journal has no result for.
    browser: Option<Browser>,
    done: Vec<PatrolStep>,
}

impl Player<'_> {
    async fn browser(&mut self) -> Result<&Browser> {
        let run = &self.step.run;
        let folder = match self.runbook.keeps_session {
            true => shelf(run).browser_folder(&self.runbook.id),
            false => run.private_folder().join("browser"),
        };
        let browser = match self.browser.take().filter(Browser::is_open) {
            Some(browser) => browser,
            None => Browser::open(&run.agent, self.runbook, &folder, &self.done).await?,
        };
        Ok(self.browser.insert(browser))
    }

    /// Also takes a picture of a failure.
    async fn perform(&mut self, step: &PatrolStep) -> Result<Seen> {
        let run = self.step.run.clone();
        let browser = self.browser().await?;
        let (seen, path) = (browser.perform(step).await, picture_path(&run, &step.id));
        _ = std::fs::remove_file(&path);
        if seen.is_ok() && step.action != PatrolAction::Screenshot {
            return seen;
        }
        let save = async {
            coppice_db::create_private_dir(&run.private_folder())?;
            std::fs::write(&path, browser.screenshot().await?)
                .map_err(|cause| Error::io("write", &path, cause))?;
            run.artifact(&path, step.title()).await
        };
        let saved = save.await;
        seen.and_then(|seen| saved.map(|()| seen))
    }

    /// `None` if the person skipped it after an interruption.
    async fn journaled(&mut self, name: Name, step: PatrolStep) -> Result<Option<Seen>> {
        let journal = self.step;
        let seen = match step.action.acts() {
            true => journal.effect(name, |_| self.perform(&step)).await?,
            false => Some(journal.once(name, |_| self.perform(&step)).await?),
        };
        self.done.push(step);
        Ok(seen)
    }

    async fn play(&mut self, name: Name, step: &PatrolStep) -> Result<Option<Seen>> {
        if step.action != PatrolAction::Checkpoint {
            return self.journaled(name, step.clone()).await;
        }
        let is_new = self.step.status_of(&step.id).is_none_or(|status| status == RunStepStatus::Pending);
        // The person may need its window.
        if is_new
            || self.step.status_of(&step.id) == Some(RunStepStatus::Waiting)
                && self.step.run.agent.has_window()
        {
            self.browser().await?;
        }
        let advice = match step.selector.is_empty() {
            true => "Do it in the patrol's browser window, if it needs one.",
            false => "Your note is typed into the page.",
        };
        let question = Question::new(step.title(), format!("{advice}\n\n{}", quoted(&step.value)));
        let note = self.step.ask_person(name, question.choices(&["continue", "stop"])).await?.note;
        if step.selector.is_empty() && step.expect.is_none() {
            return Ok(Some(Seen::default()));
        }
        let action =
            if step.selector.is_empty() || note.is_empty() { PatrolAction::Wait } else { PatrolAction::Type };
        let selector = if action == PatrolAction::Type { step.selector.clone() } else { String::new() };
        let name = Name::new(format!("{}.after", step.id), "Go on").after(vec![step.id.clone()]);
        self.journaled(name, PatrolStep { action, selector, value: note, ..step.clone() }).await
    }
}

fn changes(before: &str, now: &str) -> Vec<String> {
    let only_in = |sign, one: &str, other: &str| -> Vec<String> {
        let lines =
            one.lines().filter(|line| !line.trim().is_empty() && !other.lines().any(|it| it == *line));
        lines.take(MAX_CHANGES / 2).map(|line| format!("{sign} {}", excerpt(line, 200))).collect()
    };
    [only_in('-', before, now), only_in('+', now, before)].concat()
}

/// With all that its steps read.
pub fn report_of(run: &Run) -> Result<PatrolReport> {
    let text = read_text(&run.private_folder().join("report.json"))?;
    let report = text.and_then(|text| serde_json::from_str(&text).ok());
    report.ok_or_else(|| Error::not_found("That run has no patrol's report."))
}

async fn write_report(run: &Run, id: &str, report: &PatrolReport) -> Result<()> {
    let text = quoted(&coppice_agent::both_ends(&report.summary(), REPORT_BYTES));
    for (name, text) in
        [("report.md", format!("# {id}\n\n{text}")), ("report.json", format!("{:#}\n", json!(report)))]
    {
        let path = run.private_folder().join(name);
        replace_text(&path, &text)?;
        run.artifact(path, name).await?;
    }
    Ok(())
}

/// Puts the agent's summary in the run's report, in place of any before.
pub async fn remark(run: &Run, remarks: &str) -> Result<()> {
    if !(1..=MAX_REMARKS_CHARS).contains(&remarks.chars().count()) {
        return Err(Error::invalid("A patrol's summary has from 1 to 4,000 characters."));
    }
    let report = PatrolReport { remarks: run.agent.config()?.mask_keys(remarks.into()), ..report_of(run)? };
    write_report(run, &crate::preset::plain(&run.params()["id"]), &report).await?;
    keep(shelf(run), REMARKS, &run.id, json!(report.remarks)).await?;
    run.agent.publish(&PatrolNews);
    Ok(())
}

async fn publish(run: &Run, id: &str, mut report: PatrolReport) -> Result<()> {
    write_report(run, id, &report).await?;
    // Those on an earlier try of this run no longer fit.
    keep(shelf(run), REMARKS, &run.id, json!("")).await?;
    if report.failure().is_none() {
        let read = report.steps.iter().filter(|it| !it.text.is_empty()).map(|it| (&it.step, &it.text));
        keep(shelf(run), BASELINES, id, json!(read.collect::<BTreeMap<_, _>>())).await?;
    }
    report.steps.iter_mut().for_each(|step| step.text = excerpt(&step.text, 200));
    keep(shelf(run), REPORTS, id, json!(report)).await?;
    run.agent.publish(&PatrolNews);
    Ok(())
}

pub struct Replay;

#[async_trait]
impl Action for Replay {
    fn name(&self) -> &'static str {
        "patrol.replay"
    }

    async fn run(&self, journal: &Step, with: Value) -> Result<Value> {
        let ((runbook, baseline), run): ((Runbook, Baseline), _) = (arguments(with)?, &journal.run);
        let is_limited =
            !run.agent.config()?.network || run.session().await?.permission == Permission::ReadOnly;
        if !runbook.ready || is_limited {
            journal.consent("Replay these steps in a browser?", &runbook::describe(&runbook)).await?;
        }
        super::end_lesson(&run.agent).await;
        let name = |(at, step): (usize, &PatrolStep)| {
            Name::new(&step.id, step.title())
                .after(Vec::from_iter(runbook.steps[..at].last().map(|it| it.id.clone())))
        };
        let names: Vec<_> = runbook.steps.iter().enumerate().map(name).collect();
        journal.announce(names.clone()).await?;
        let mut player = Player { step: journal, runbook: &runbook, browser: None, done: Vec::new() };
        let (mut steps, mut failure) = (Vec::<PatrolOutcome>::new(), None);
        for (step, name) in runbook.steps.iter().zip(names) {
            let mut outcome =
                PatrolOutcome { step: step.id.clone(), name: step.title().into(), ..Default::default() };
            let read = |id: &str| steps.iter().find(|it| it.step == id).map_or("", |it| it.text.as_str());
            let is_wanted =
                step.when.as_ref().map_or(Ok(true), |test| runbook::holds(test, read(&test.step)))?;
            let played = match &failure {
                Some(_) => Ok(None),
                None if !is_wanted => journal.skip(name).await.map(|_| None),
                None => player.play(name, step).await,
            };
            match played {
                Ok(None) => {}
                Ok(Some(Seen { text, healed, .. })) => {
                    outcome.changes =
                        baseline.get(&step.id).map(|before| changes(before, &text)).unwrap_or_default();
                    (outcome.status, outcome.text, outcome.healed) = (PatrolStatus::Passed, text, healed);
                }
                Err(error) => {
                    (outcome.status, outcome.error) = (PatrolStatus::Failed, error.to_string());
                    failure = Some(Error::invalid(format!("{}: {error}", step.title())));
                }
            }
            steps.push(PatrolOutcome { picture: picture_path(run, &step.id).exists(), ..outcome });
        }
        if let Some(browser) = player.browser {
            browser.close().await;
        }
        let (time, fingerprint) = (run.summary().started_at, runbook::fingerprint(&runbook));
        let report =
            PatrolReport { run: run.id.clone(), time, runbook: fingerprint, steps, remarks: String::new() };
        let summary = format!("{UNTRUSTED}\n{}", report.summary());
        publish(run, &runbook.id, report).await?;
        failure.map_or(Ok(summary.into()), Err)
    }

    /// A failed run keeps its cookies, since it can be resumed.
    async fn stopped(&self, run: &Run) {
        if run.status().is_over() && run.result("runbook").is_some() && run.preset_id().starts_with(ID) {
            let folder = run.private_folder().join("browser");
            _ = tokio::fs::remove_dir_all(if run.status() == RunStatus::Failed {
                folder.join(PROFILE)
            } else {
                folder
            })
            .await;
        }
    }
}

//! Browser patrols: a check of a site that is taught once and replayed without a model.

use serde::{Deserialize, Serialize};

use crate::{News, Secret, Timestamp, WorkspaceId, request::requests};

requests! { PatrolRequest for "patrol" {
    ListPatrols -> PatrolList,
    AddPatrol -> AddedPatrol,
    ExportPatrol -> String,
    ChangePatrol -> (),
    ListPatrolReports -> Vec<PatrolReport>,
    GetPatrolPicture -> String,
    SetPatrolCredential -> (),
}}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runbook {
    pub id: String,
    pub name: String,
    pub description: String,
    /// In words, for people. Only the steps' expectations are checked.
    pub expected_result: String,
    /// The only ones that its browser may open.
    pub origins: Vec<String>,
    /// Its browser keeps its cookies from one run to the next.
    pub keeps_session: bool,
    pub steps: Vec<PatrolStep>,
    /// A person confirmed it after a clean replay. Any edit makes it a draft again.
    pub ready: bool,
    /// A cron line, or empty.
    pub schedule: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PatrolStep {
    pub id: String,
    pub name: String,
    pub action: PatrolAction,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub selector: String,
    /// The address, text, key, credential's name, distance or question.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<PatrolTest>,
    /// It is skipped unless this holds of what an earlier step read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<PatrolTest>,
    /// How its element looked, for when the selector stops matching.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<PatrolLocator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
}

impl PatrolStep {
    pub fn title(&self) -> &str {
        if self.name.is_empty() { &self.id } else { &self.name }
    }

    /// All that it does, for a person to judge.
    pub fn summary(&self) -> String {
        let test = |word: &str, test: &Option<PatrolTest>| {
            test.as_ref()
                .map(|it| format!("{word} {} {} \"{}\"", it.step, it.mode, it.value))
                .unwrap_or_default()
        };
        let Self { id, name, action, selector, value, .. } = self;
        let (expect, when) = (test("until", &self.expect), test("if", &self.when));
        let line = format!("{id} {name}: {action:?} {selector} {value} {expect} {when}");
        line.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PatrolAction {
    Navigate,
    Snapshot,
    #[default]
    ReadPage,
    Count,
    Click,
    Press,
    Scroll,
    Wait,
    Screenshot,
    Type,
    TypeCredential,
    Checkpoint,
}

impl PatrolAction {
    /// It may change something on the site, so it never repeats unasked.
    pub fn acts(self) -> bool {
        matches!(self, Self::Click | Self::Press)
    }

    pub fn types(self) -> bool {
        matches!(self, Self::Type | Self::TypeCredential)
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::ReadPage | Self::Count | Self::Snapshot)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PatrolTest {
    /// Of a condition, the step whose text it tests.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub step: String,
    /// `contains` (the default), `not-contains`, `equals` or `matches`.
    pub mode: String,
    pub value: String,
    pub case_sensitive: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PatrolLocator {
    pub text: String,
    pub role: String,
    pub tag: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PatrolReport {
    pub run: String,
    pub time: Timestamp,
    /// The fingerprint of the runbook that ran.
    pub runbook: String,
    pub steps: Vec<PatrolOutcome>,
    /// What the agent made of it afterwards. It has no bearing on whether the run passed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub remarks: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PatrolOutcome {
    pub step: String,
    pub name: String,
    pub status: PatrolStatus,
    pub error: String,
    /// What it read. A page wrote this.
    pub text: String,
    /// The selector that it needed in place of its own.
    pub healed: Option<String>,
    pub picture: bool,
    /// Lines that came (`+`) or went (`-`) since the last run that passed.
    pub changes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PatrolStatus {
    Passed,
    Failed,
    #[default]
    Skipped,
}

impl PatrolReport {
    pub fn failure(&self) -> Option<&PatrolOutcome> {
        self.steps.iter().find(|step| step.status == PatrolStatus::Failed)
    }

    /// Without what the steps read.
    pub fn summary(&self) -> String {
        let mut lines = vec![if self.failure().is_some() { "Failed." } else { "Passed." }.to_owned()];
        for PatrolOutcome { step, name, status, error, healed, changes, .. } in &self.steps {
            lines.push(format!("- {step} {name}: {status:?}. {error}").trim_end().into());
            lines.extend(healed.iter().map(|selector| format!("    Its element is now {selector}")));
            lines.extend(changes.iter().map(|change| format!("    {change}")));
        }
        lines.extend((!self.remarks.is_empty()).then(|| format!("The agent's summary: {}", self.remarks)));
        lines.join("\n")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListPatrols {
    pub workspace: WorkspaceId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PatrolList {
    pub patrols: Vec<PatrolView>,
    /// Names and origins.
    pub credentials: Vec<(String, String)>,
}

impl PatrolList {
    pub fn summary(&self) -> String {
        let mut lines: Vec<_> = self.patrols.iter().map(PatrolView::summary).collect();
        lines.extend(self.patrols.is_empty().then(|| "This folder has no patrols.".into()));
        lines
            .extend(self.credentials.iter().map(|(name, origin)| format!("Credential {name}, for {origin}")));
        lines.join("\n")
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PatrolView {
    pub runbook: Runbook,
    pub fingerprint: String,
    /// Its last run was of these very steps, and passed with no healing.
    pub proven: bool,
    pub last: Option<PatrolReport>,
}

impl PatrolView {
    pub fn summary(&self) -> String {
        let Runbook { id, name, ready, steps, schedule, .. } = &self.runbook;
        let state = if *ready { "ready" } else { "draft" };
        let last = self.last.as_ref().map_or("never run", |last| match last.failure() {
            Some(_) => "last run failed",
            None => "last run passed",
        });
        format!("{id}  {name}: {state}, {} steps, {last}  {schedule}", steps.len()).trim_end().into()
    }
}

/// From a runbook file or an `inspection.json`, as a draft.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddPatrol {
    pub workspace: WorkspaceId,
    pub path: String,
    pub replace: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AddedPatrol {
    pub runbook: Runbook,
    /// What was changed or left out, and what the person has yet to do.
    pub notes: Vec<String>,
}

/// Answers with the text of an `inspection.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportPatrol {
    pub workspace: WorkspaceId,
    pub id: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ChangePatrol {
    pub workspace: WorkspaceId,
    pub id: String,
    pub change: PatrolChange,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PatrolChange {
    /// With the fingerprint of what the person saw.
    Confirm(String),
    Schedule(String),
    Selector {
        step: String,
        selector: String,
    },
    /// To a position from 1, or with `None` out of the runbook.
    Move {
        step: String,
        to: Option<u32>,
    },
    Delete,
}

/// Newest first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListPatrolReports {
    pub workspace: WorkspaceId,
    pub id: String,
}

/// Answers with a `data:` URL.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetPatrolPicture {
    pub run: String,
    pub step: String,
}

/// `None` forgets it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SetPatrolCredential {
    pub name: String,
    pub origin: String,
    pub secret: Option<Secret>,
}

/// A runbook, a report or a credential has changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PatrolNews;

impl News for PatrolNews {
    const PLUGIN: &'static str = "patrol";
}

//! An inspection as a runbook.

use std::collections::BTreeMap;

use coppice_protocol::{Error, PatrolAction, PatrolLocator, PatrolStep, PatrolTest, Result, Runbook};
use serde::{Deserialize, de::IgnoredAny};

use super::{ALL_THE_WAY, CREDENTIAL, SOME, TOOLS};
use crate::patrol::runbook::{at_step, check_step, next_id, opening, origin_of};

/// They have no bearing on a replay. Any other stray key may be a misspelt check, and is reported.
const UNUSED: [&str; 7] = ["status", "artifacts", "artifact", "notes", "reason", "recordedAt", "sensitive"];
const PAUSE_MS: u64 = 10_000;
const SCROLL_PIXELS: u32 = 600;

type Stray = BTreeMap<String, IgnoredAny>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Inspection {
    schema_version: String,
    id: String,
    name: Option<String>,
    description: Option<String>,
    expected_result: Option<String>,
    target: Target,
    auth: Option<Auth>,
    schedule: Option<Schedule>,
    steps: Vec<Step>,
    metadata: Option<Metadata>,
    #[serde(flatten)]
    stray: Stray,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Target {
    Browser { url: String },
}

#[derive(Deserialize)]
struct Auth {
    mode: AuthMode,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum AuthMode {
    None,
    ExistingSession,
    ManualCheckpoint,
    SecretRef,
}

#[derive(Deserialize)]
struct Schedule {
    enabled: bool,
    cron: Option<String>,
}

#[derive(Deserialize)]
struct Metadata {
    /// Coppice's own.
    origins: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Step {
    id: String,
    kind: String,
    name: String,
    tool: String,
    prompt: String,
    arguments: Arguments,
    expectation: Option<Test>,
    when: Option<Test>,
    locator: Option<PatrolLocator>,
    #[serde(flatten)]
    stray: Stray,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Arguments {
    selector: String,
    url: String,
    text: String,
    key: String,
    credential_ref: String,
    direction: String,
    condition: String,
    amount: Option<u32>,
    timeout_ms: Option<u64>,
    clear: Option<bool>,
    visible_only: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Test {
    source_step_id: Option<String>,
    mode: Option<String>,
    value: String,
    case_sensitive: Option<bool>,
}

fn cannot(what: &str) -> Error {
    Error::invalid(format!("A patrol cannot do this: {what}."))
}

impl Test {
    /// There a count is tested as the words `3 element(s)`, and here as the number.
    fn translated(&self, is_of_count: bool) -> Result<PatrolTest> {
        let mode = self.mode.as_deref().unwrap_or("contains");
        let before = self.value.rsplit_once(" element").filter(|_| is_of_count).map(|(before, _)| before);
        let (mode, value) =
            match (mode, before.and_then(|it| it.rsplit([' ', ':']).next()?.parse::<u64>().ok())) {
                ("contains", Some(count)) => ("equals", count.to_string()),
                ("not-contains", Some(0)) => ("matches", SOME.into()),
                (_, None) if !is_of_count || self.value.trim().parse::<u64>().is_ok() => {
                    (mode, self.value.clone())
                }
                _ => return Err(cannot(&format!("browser_count, {mode} \"{}\"", self.value))),
            };
        let (step, case_sensitive) = (self.source_step_id.clone(), self.case_sensitive == Some(true));
        Ok(PatrolTest { step: step.unwrap_or_default(), mode: mode.into(), value, case_sensitive })
    }
}

impl Step {
    fn action(&self) -> Result<PatrolAction> {
        match self.kind.as_str() {
            "checkpoint" => Ok(PatrolAction::Checkpoint),
            "tool" => {
                let known = TOOLS.iter().find(|(tool, _)| *tool == self.tool);
                known.map(|known| known.1).ok_or_else(|| cannot(&format!("tool = \"{}\"", self.tool)))
            }
            other => Err(Error::invalid(format!("A step's kind is tool or checkpoint, not \"{other}\"."))),
        }
    }

    fn value(&self, action: PatrolAction) -> Result<String> {
        let Arguments { url, text, key, credential_ref, direction, amount, .. } = &self.arguments;
        let misplaced = || {
            Error::invalid(format!(
                "A credential is typed by browser_type_credential, as {CREDENTIAL}NAME}}."
            ))
        };
        let pixels = i64::from(amount.unwrap_or(SCROLL_PIXELS));
        Ok(match action {
            PatrolAction::Navigate => url.trim().into(),
            PatrolAction::Press => key.clone(),
            PatrolAction::Checkpoint => self.prompt.clone(),
            PatrolAction::Type if text.contains(CREDENTIAL) => return Err(misplaced()),
            PatrolAction::Type => text.clone(),
            PatrolAction::TypeCredential => {
                let name = credential_ref.trim().strip_prefix(CREDENTIAL).and_then(|it| it.strip_suffix('}'));
                name.ok_or_else(misplaced)?.into()
            }
            PatrolAction::Scroll => match direction.as_str() {
                "down" => pixels.to_string(),
                "up" => (-pixels).to_string(),
                "bottom" => ALL_THE_WAY.to_string(),
                "top" => (-ALL_THE_WAY).to_string(),
                other => return Err(cannot(&format!("browser_scroll, direction = {other}"))),
            },
            _ => String::new(),
        })
    }

    fn translated(&self, all: &[Self]) -> Result<PatrolStep> {
        let (action, arguments) = (self.action()?, &self.arguments);
        for (name, value) in [("clear", arguments.clear), ("visibleOnly", arguments.visible_only)] {
            if value == Some(false) {
                return Err(cannot(&format!("{}, {name} = false", self.tool)));
            }
        }
        let is_count = |step: &Self| step.action() == Ok(PatrolAction::Count);
        let tests_count =
            |when: &Test| all.iter().any(|it| Some(&it.id) == when.source_step_id.as_ref() && is_count(it));
        let mut step = PatrolStep {
            id: self.id.clone(),
            name: self.name.clone(),
            action,
            selector: arguments.selector.clone(),
            value: self.value(action)?,
            expect: self.expectation.as_ref().map(|test| test.translated(is_count(self))).transpose()?,
            when: self.when.as_ref().map(|test| test.translated(tests_count(test))).transpose()?,
            locator: self.locator.clone(),
            timeout_ms: arguments.timeout_ms,
        };
        match (action, arguments.condition.as_str()) {
            (PatrolAction::Wait, _) if step.selector.is_empty() => {
                _ = step.timeout_ms.get_or_insert(PAUSE_MS)
            }
            (PatrolAction::Wait, "gone") if step.expect.is_none() => {
                let none = PatrolTest { mode: "equals".into(), value: "0".into(), ..PatrolTest::default() };
                (step.action, step.expect) = (PatrolAction::Count, Some(none));
            }
            (_, "" | "visible") => {}
            (_, other) => return Err(cannot(&format!("{}, condition = {other}", self.tool))),
        }
        Ok(step)
    }
}

fn reported(stray: &Stray) -> impl Iterator<Item = String> {
    let unknown = stray.keys().filter(|key| !UNUSED.contains(&key.as_str()));
    unknown.map(|key| format!("\"{key}\" is not known, and was left out."))
}

/// A click that expects nothing takes the check of the page that follows it.
fn borrowed_check(later: &[PatrolStep]) -> Option<PatrolTest> {
    let on_page = later.iter().take_while(|it| !it.action.acts() && it.action != PatrolAction::Navigate);
    let is_check = |step: &&PatrolStep| step.action == PatrolAction::ReadPage && step.when.is_none();
    let check = on_page.take_while(|it| it.action != PatrolAction::Checkpoint).find(is_check)?;
    check.expect.clone().filter(|test| test.mode == "contains")
}

/// With notes on what was changed or left out. `json` has no comments.
pub fn read(file: &str, json: &str) -> Result<(Runbook, Vec<String>)> {
    let inspection: Inspection = serde_json::from_str(json)
        .map_err(|cause| Error::invalid(format!("{file} is not an inspection: {cause}.")))?;
    let Inspection { schema_version: version, target: Target::Browser { url }, steps: given, .. } =
        inspection;
    if !["0.1", "0.2"].contains(&version.as_str()) {
        return Err(Error::invalid(format!(
            "{file} has schemaVersion {version}, and only 0.1 and 0.2 are read."
        )));
    }
    let mut origins = vec![origin_of(&url)?];
    origins.extend(inspection.metadata.and_then(|it| it.origins).unwrap_or_default());
    let mut notes: Vec<_> = reported(&inspection.stray).collect();
    let steps = given.iter().enumerate().map(|(at, step)| step.translated(&given).map_err(at_step(at)));
    let mut steps = steps.collect::<Result<Vec<_>>>()?;
    // Here, so that a mistake is named by its place in the file.
    for (at, given) in given.iter().enumerate() {
        let mut own: Vec<_> = reported(&given.stray).collect();
        if steps[at].id.is_empty() {
            steps[at].id = next_id(&steps);
        }
        match steps[at].action {
            PatrolAction::Navigate => origins.push(origin_of(&steps[at].value).map_err(at_step(at))?),
            PatrolAction::Click if steps[at].expect.is_none() => {
                steps[at].expect = borrowed_check(&steps[at + 1..]);
                own.push("The click expected nothing, so it takes the check that follows it.".into());
            }
            PatrolAction::Scroll if !steps[at].selector.is_empty() => {
                own.push("Its element is brought into view, and not scrolled within.".into());
            }
            _ => {}
        }
        check_step(&origins, &steps[..at], &steps[at]).map_err(at_step(at))?;
        notes.extend(own.into_iter().map(|note| at_step(at)(Error::invalid(note)).message));
    }
    if steps.first().is_none_or(|first| first.action != PatrolAction::Navigate || first.when.is_some()) {
        steps.insert(0, opening(url));
    }
    let runbook = Runbook {
        id: inspection.id.trim().to_lowercase().replace('.', "-"),
        name: inspection.name.unwrap_or_default(),
        description: inspection.description.unwrap_or_default(),
        expected_result: inspection.expected_result.unwrap_or_default(),
        origins,
        keeps_session: matches!(inspection.auth, Some(Auth { mode: AuthMode::ExistingSession })),
        steps,
        ready: false,
        schedule: inspection.schedule.filter(|it| it.enabled).and_then(|it| it.cron).unwrap_or_default(),
    };
    Ok((runbook, notes))
}

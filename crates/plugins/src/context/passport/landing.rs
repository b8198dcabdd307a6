//! Taking in a pack. A handoff becomes a new passport, and a receipt joins the one that it answers.

use std::path::{Path, PathBuf};

use coppice_agent::blocking;
use coppice_protocol::{Error, LandPack, PackReport, Passport, RecordAuthor, Result};
use serde_json::{Value, json};

use super::{
    bag::{self, Pack},
    conformance::{content_rules, elements, sealed},
    fields::{self, MACHINE},
    ledger::Ledger,
    packing::{check_token, describe},
};
use crate::notes;

pub struct Arrival {
    pub path: PathBuf,
    /// The passport that a receipt is expected to answer.
    pub into: Option<String>,
    /// A folder that does not exist yet, or is empty.
    pub files_out: Option<PathBuf>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn facts(envelope: &Value) -> Vec<Value> {
    sealed(elements(&envelope["passport"]["facts"]), text(&envelope["origin"]["machine"]))
}

fn to_answer(ask: &Value) -> Value {
    json!(format!(
        "Answer ask {}: {} (answered when: {})",
        text(&ask["id"]),
        text(&ask["what"]),
        text(&ask["accept"])
    ))
}

fn is_open(ask: &&Value) -> bool {
    ask.is_object() && ask["status"] != "answered" && ask["status"] != "dropped"
}

/// What must be proven or answered comes before the sender's own steps.
fn handed_over(envelope: &Value) -> Passport {
    let mut passport = Passport(envelope["passport"].as_object().cloned().unwrap_or_default());
    let (facts, asks, checks) =
        (facts(envelope), elements(&envelope["asks"]), elements(&envelope["landing_checks"]));
    let required = checks.iter().filter(|check| check["required"] != false).map(|check| {
        let how = Some(text(&check["how"])).filter(|how| !how.is_empty()).map(|how| format!(" ({how})"));
        json!(format!("Landing check: {}{}", text(&check["check"]), how.unwrap_or_default()))
    });
    let unproven = facts.iter().filter(|fact| fact["needs_reverify"] == true).count();
    let recheck = (unproven > 0)
        .then(|| json!(format!("Check again on this machine the facts that need it ({unproven}).")));
    let steps = required
        .chain(recheck)
        .chain(asks.iter().filter(is_open).map(to_answer))
        .chain(passport.list("next_steps").to_vec());
    passport.0.extend(fields::of([
        ("next_steps", steps.collect()),
        ("facts", facts.into()),
        ("asks", asks.into()),
        ("landing_checks", checks.into()),
        ("lineage", envelope["lineage"].clone()),
        ("machine_id", json!(*MACHINE)),
    ]));
    passport
}

/// Takes answers, new facts and questions back, and never the task itself. Answers with warnings.
fn take_receipt(passport: &mut Passport, envelope: &Value, from: &str) -> Vec<String> {
    let (mut asks, mut steps, mut warnings) = (passport.list("asks").to_vec(), Vec::new(), Vec::new());
    for ask in elements(&envelope["asks"]).iter().filter(|ask| ask.is_object()) {
        match asks.iter_mut().find(|held| held.is_object() && held["id"] == ask["id"]) {
            Some(held)
                if ask["status"] == "answered"
                    && !ask["answer"].is_null()
                    && held["answer"] != ask["answer"] =>
            {
                if !held["answer"].is_null() {
                    warnings.push(format!("The answer to {} replaces {}.", text(&ask["id"]), held["answer"]));
                }
                (held["answer"], held["status"]) = (ask["answer"].clone(), json!("answered"));
                (held["answered_by"], held["answered_at"]) = (json!(from), json!(notes::timestamp()));
            }
            Some(_) => {}
            None => {
                steps.extend(is_open(&ask).then(|| to_answer(ask)));
                asks.push(ask.clone());
            }
        }
    }
    let own = passport.list("facts");
    let new =
        facts(envelope).into_iter().filter(|fact| own.iter().all(|held| held["claim"] != fact["claim"]));
    let facts = own.iter().cloned().chain(new).collect();
    steps.extend_from_slice(passport.list("next_steps"));
    passport.0.extend(fields::of([("asks", asks.into()), ("facts", facts), ("next_steps", steps.into())]));
    warnings
}

/// A preview without an `author`.
pub async fn land(
    ledger: &Ledger<'_>,
    arrival: Arrival,
    author: Option<&RecordAuthor>,
    token: Option<&str>,
) -> Result<PackReport> {
    let Arrival { path, into, files_out } = arrival;
    let (pack, digest) = blocking(move || {
        let bytes = notes::read_bytes(&path, bag::MAX_BYTES)?;
        let pack = Pack::read(&bytes)?;
        Ok((Pack { files: bag::with_safe_names(pack.files)?, ..pack }, notes::digest(bytes)))
    })
    .await?;
    let folder = files_out.filter(|_| !pack.files.is_empty());
    if let Some(folder) =
        folder.as_ref().filter(|it| it.exists() && !it.read_dir().is_ok_and(|mut it| it.next().is_none()))
    {
        return Err(Error::invalid(format!("{} is not an empty folder.", folder.display()))
            .with_hint("A pack's files go into a new one."));
    }
    let mut report = describe(&pack, handed_over(&pack.envelope), folder.as_deref().unwrap_or(Path::new("")));
    report.token = digest;
    report.warnings = content_rules(&pack)
        .iter()
        .filter(|rule| !rule.1)
        .map(|(rule, _)| format!("It fails the rule that {rule}."))
        .collect();
    let root = text(&pack.envelope["lineage"]["root_id"]);
    match into {
        Some(_) if !report.receipt => {
            return Err(Error::invalid("This pack is a handoff, which always becomes a new passport."));
        }
        Some(into) if into != root => {
            return Err(Error::invalid(format!("This receipt answers {root}, not {into}.")));
        }
        _ => {}
    }
    let mut lock = None;
    if report.receipt {
        if let Some(author) = author {
            lock = Some(ledger.lock(root, author).await?);
        }
        report.passport = ledger.read(root).await?;
        report.warnings.extend(take_receipt(&mut report.passport, &pack.envelope, &report.from));
    }
    let Some(author) = author else { return Ok(report) };
    check_token(token, &report)?;
    if !pack.files.is_empty() {
        let folder = folder.ok_or_else(|| {
            Error::invalid("The pack carries files.").with_hint("Name a new folder for them in `files_out`.")
        })?;
        let landed = pack.files.iter().map(|(name, _)| json!(folder.join(name).display().to_string()));
        let artifacts = report.passport.list("artifacts").iter().cloned().chain(landed).collect();
        report.passport.0.insert("artifacts".into(), artifacts);
        blocking(move || {
            pack.files.iter().try_for_each(|(name, bytes)| notes::create(&folder.join(name), bytes))
        })
        .await?;
    }
    let passport = match &lock {
        Some(lock) => ledger.commit(lock, report.passport, author).await?,
        None => ledger.adopt(report.passport.0, author).await?,
    };
    Ok(PackReport { applied: true, passport, ..report })
}

pub async fn for_person(
    ledger: &Ledger<'_>,
    LandPack { workspace, path, token }: LandPack,
) -> Result<PackReport> {
    let root = PathBuf::from(ledger.agent.store.workspace(&workspace).await?.path);
    let names = (1..).map(|number| {
        root.join(if number == 1 { "taskpack-files".into() } else { format!("taskpack-files-{number}") })
    });
    let files_out = names.into_iter().find(|folder| folder.symlink_metadata().is_err());
    let arrival = Arrival { path: notes::resolve(&root, &path)?, into: None, files_out };
    land(ledger, arrival, token.as_ref().map(|_| &RecordAuthor::PERSON), token.as_deref()).await
}

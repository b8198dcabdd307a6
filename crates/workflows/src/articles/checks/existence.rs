//! E1 to E10, I1 and I2: that the records exist, and agree with the text and the files.

use std::collections::BTreeSet;

use super::{Subject, form::trust};
use crate::articles::{
    dossier::{DELIVERY, DRAFT, MANIFEST, OUTLINE, REVIEW, digest},
    evidence::locations,
    records::{Item, Kind, Severity},
};

fn unless(holds: bool, fault: &str) -> Vec<String> {
    if holds { Vec::new() } else { vec![fault.into()] }
}

const NO_AUDIT: &str = "There is no audit.";

pub fn closure(Subject { article, .. }: &Subject) -> Vec<String> {
    let listed: BTreeSet<_> = article.entries().into_iter().map(|(id, _)| id).collect();
    let unlisted = article.cited.difference(&listed).map(|id| format!("{id} is cited but not listed."));
    unlisted
        .chain(listed.difference(&article.cited).map(|id| format!("{id} is listed but not cited.")))
        .collect()
}

pub fn hashes(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let (stored, fresh) = (dossier.file(MANIFEST), dossier.manifest());
    let changed =
        fresh.lines().filter(|line| !stored.contains(line)).filter_map(|line| line.split_once("  "));
    changed.map(|(_, path)| format!("{path} does not match its hash.")).collect()
}

pub fn same_trust(Subject { dossier, article, .. }: &Subject) -> Vec<String> {
    let fault = |(id, entry): (&str, &str)| {
        let grade = format!("{:?}", dossier.card(id)?.grade);
        (trust(entry)? != grade).then(|| format!("The card {id} has the trust level {grade}."))
    };
    article.entries().into_iter().filter_map(fault).collect()
}

pub fn audit_closed(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let Some((audit, _)) = &dossier.audit else { return vec![NO_AUDIT.into()] };
    let open = audit.items.iter().filter(|item| item.severity.is_some_and(|it| it < Severity::P2));
    open.map(|item| format!("{}: {}", item.id, item.note)).collect()
}

pub fn gate_records(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let missing =
        ["brief", "outline", "insight"].into_iter().filter(|gate| !dossier.approved.contains_key(*gate));
    missing.map(|gate| format!("The author has not passed this checkpoint: {gate}")).collect()
}

pub fn review_arithmetic(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let Some(review) = &dossier.review else { return vec!["There is no peer review.".into()] };
    let adds_up = review.is_in_range() && dossier.file(REVIEW).contains(&dossier.review_total(review));
    unless(adds_up, "The review's total is not the sum of six scores from 1 to 5.")
}

pub fn delivery_fields(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let fields = dossier.delivery.as_ref().map(|it| [&it.summary, &it.limits, &it.to_confirm]);
    let is_whole = fields.is_some_and(|fields| fields.iter().all(|text| !text.trim().is_empty()));
    let is_whole = is_whole && !dossier.file(DELIVERY).trim().is_empty();
    unless(is_whole, "The delivery notes need a summary, the limits and what to confirm.")
}

/// The heads, such as C1 to C7, of which no item says anything.
pub fn uncovered(items: &[Item], letter: char, numbers: std::ops::RangeInclusive<u8>) -> Vec<String> {
    let is_covered = |id: &String| items.iter().any(|item| item.id == *id && !item.note.trim().is_empty());
    let missing = numbers.map(|number| format!("{letter}{number}")).filter(|id| !is_covered(id));
    missing.map(|id| format!("{id} was not examined.")).collect()
}

pub fn critique_covered(Subject { dossier, .. }: &Subject) -> Vec<String> {
    uncovered(dossier.critique.as_ref().map_or(&[], |critique| &critique.attacks), 'C', 1..=7)
}

pub fn audit_covered(Subject { dossier, .. }: &Subject) -> Vec<String> {
    uncovered(dossier.audit.as_ref().map_or(&[], |(audit, _)| &audit.items), 'G', 0..=14)
}

pub fn outline_digest(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let is_approved = dossier.approved.get("outline") == Some(&digest(dossier.file(OUTLINE)));
    unless(is_approved, "The outline is not the one that the author approved.")
}

pub fn evidence_complete(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let fault = |kind: Kind| {
        let (count, least, folder) =
            (dossier.cards_of(kind).count(), dossier.least[kind as usize], kind.folder());
        match dossier.notes.contains_key(&kind) {
            false => Some(format!("No search was made for: {folder}")),
            true => {
                (count < least).then(|| format!("Only {count} of {least} cards were found for: {folder}"))
            }
        }
    };
    let lone = dossier.cards_of(Kind::Case).filter(|card| locations(card) < 2);
    let lone = lone.map(|card| format!("The case {} has one source.", card.id));
    Kind::ALL.into_iter().filter_map(fault).chain(lone).collect()
}

pub fn judged_sound(Subject { dossier, .. }: &Subject) -> Vec<String> {
    match &dossier.audit {
        None => vec![NO_AUDIT.into()],
        Some((_, read)) if *read != digest(dossier.file(DRAFT)) => {
            vec!["The draft changed after its audit.".into()]
        }
        Some((audit, _)) => unless(audit.sound, "The auditor finds that the conclusion does not follow."),
    }
}

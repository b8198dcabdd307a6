//! The M gate: 23 mechanical checks. A record that is missing fails its check.

mod existence;
mod form;

use coppice_protocol::ArticleCheck;

pub use self::{
    existence::uncovered,
    form::{figure_fault, kinds},
};
use super::{
    dossier::{DRAFT, Dossier, digest},
    records::Severity::{self, P0, P1, P2},
    style::Phrases,
    text::{Article, DISCLOSURE},
};

pub struct Subject<'a> {
    dossier: &'a Dossier,
    article: Article<'a>,
    /// The body, with the end sections that are the writer's own, such as an appendix.
    prose: String,
    /// The same in lower case.
    lower: String,
    phrases: &'a Phrases,
}

/// The first point at which a check has all that it needs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    Search,
    Draft,
    Audit,
    Final,
}

/// Gives a sentence for each fault.
type Check = fn(&Subject) -> Vec<String>;

const CHECKS: [(&str, Stage, Severity, Check); 23] = [
    ("F1", Stage::Draft, P0, form::marks),
    ("F2", Stage::Draft, P0, form::end_sections),
    ("F3", Stage::Draft, P0, form::placeholders),
    ("F4", Stage::Draft, P1, form::role_names),
    ("F5", Stage::Draft, P1, form::process_talk),
    ("F6", Stage::Draft, P1, form::trust_levels),
    ("F7", Stage::Draft, P1, form::end_headings),
    ("F8", Stage::Draft, P1, form::evidence_per_claim),
    ("F9", Stage::Final, P1, form::figures),
    ("F10", Stage::Search, P2, form::indexes),
    ("F11", Stage::Draft, P0, form::cards_were_read),
    ("E1", Stage::Draft, P0, existence::closure),
    ("E2", Stage::Final, P0, existence::hashes),
    ("E3", Stage::Draft, P1, existence::same_trust),
    ("E4", Stage::Audit, P0, existence::audit_closed),
    ("E5", Stage::Audit, P0, existence::gate_records),
    ("E6", Stage::Final, P1, existence::review_arithmetic),
    ("E7", Stage::Final, P1, existence::delivery_fields),
    ("E8", Stage::Audit, P1, existence::critique_covered),
    ("E9", Stage::Audit, P1, existence::audit_covered),
    ("E10", Stage::Draft, P0, existence::outline_digest),
    ("I1", Stage::Search, P1, existence::evidence_complete),
    ("I2", Stage::Audit, P0, existence::judged_sound),
];

/// The checks that are due by `stage`, on the whole text of an article.
pub fn check(dossier: &Dossier, text: &str, phrases: &Phrases, stage: Stage) -> Vec<ArticleCheck> {
    let article = Article::parse(text);
    let own = article.end.iter().filter(|section| section.known.is_none_or(|it| it > DISCLOSURE));
    let prose = own.fold(article.body.to_owned(), |prose, section| prose + "\n" + section.text);
    let subject = Subject { dossier, lower: prose.to_lowercase(), prose, article, phrases };
    let draft = digest(dossier.file(DRAFT));
    let result = |(id, due, severity, check): (&str, Stage, Severity, Check)| {
        let faults = (due <= stage).then(|| check(&subject));
        let waiver = dossier.waivers.get(id).filter(|(_, of)| due == Stage::Search || *of == draft);
        let waived = waiver.is_some_and(|(waived, _)| Some(waived) == faults.as_ref());
        ArticleCheck { id: id.into(), severity: severity as u8, faults, waived }
    };
    CHECKS.map(result).into()
}

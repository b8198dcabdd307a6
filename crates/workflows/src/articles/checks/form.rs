//! F1 to F11: the form of the text.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use super::Subject;
use crate::articles::{
    dossier::{Dossier, OUTLINE, figure_path, index_path, source_path},
    records::{Figure, Kind},
    text::{Article, DISCLOSURE, END_HEADINGS, occurrences, pattern},
};

pub fn marks(Subject { dossier, article, .. }: &Subject) -> Vec<String> {
    let malformed = article.malformed.iter().map(|mark| format!("{mark} is not written like [L01]."));
    let unknown = article.cited.iter().filter(|id| dossier.card(id).is_none());
    let none = article.cited.is_empty().then(|| "The text cites nothing.".into());
    malformed.chain(unknown.map(|id| format!("There is no card {id}."))).chain(none).collect()
}

pub fn end_sections(Subject { dossier, article, .. }: &Subject) -> Vec<String> {
    let lists = article.cited.iter().filter_map(|id| Kind::of(id)).map(|kind| kind as usize);
    let is_missing =
        |index: &usize| !article.end.iter().any(|it| it.known == Some(*index) && !it.lines.is_empty());
    let missing: BTreeSet<_> = lists.chain([DISCLOSURE]).filter(is_missing).collect();
    let name = |index: usize| dossier.language.pick(END_HEADINGS[index].0, END_HEADINGS[index].1);
    missing.into_iter().map(|index| format!("The section \"{}\" is missing or empty.", name(index))).collect()
}

pub fn placeholders(subject: &Subject) -> Vec<String> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?-u:\b)(?:TODO|TBD|FIXME)(?-u:\b)|\[citation needed\]|[\[【（(]待(?:补|补充|核|核实|定)[\]】）)]",
            r"|\[[LDC][-_ ]?(?:[xX]+|\?+|new|tmp|temp|临时|新)[-_0-9]*\]",
        ))
    });
    let found = PLACEHOLDER.find_iter(&subject.prose);
    found.map(|it| format!("A placeholder is left: {}", it.as_str())).collect()
}

pub fn role_names(Subject { lower, phrases, .. }: &Subject) -> Vec<String> {
    let found = phrases.roles.iter().filter(|phrase| occurrences(lower, phrase) > 0);
    found.map(|phrase| format!("The text names a role: {phrase}")).collect()
}

pub fn process_talk(Subject { lower, phrases, .. }: &Subject) -> Vec<String> {
    let found = phrases.process.iter().filter(|phrase| occurrences(lower, phrase) > 0);
    found.map(|phrase| format!("The text talks of its own making: {phrase}")).collect()
}

/// That an entry of an end list gives.
pub fn trust(entry: &str) -> Option<&str> {
    static TRUST: LazyLock<Regex> = LazyLock::new(|| pattern(r"[(（](?:[Tt]rust|可信度)[:： ]*([ABC])[)）]"));
    Some(TRUST.captures_iter(entry).last()?.get(1)?.as_str())
}

pub fn trust_levels(subject: &Subject) -> Vec<String> {
    let bare = subject.article.entries().into_iter().filter(|(_, entry)| trust(entry).is_none());
    bare.map(|(id, _)| format!("The entry for {id} gives no trust level.")).collect()
}

pub fn end_headings(subject: &Subject) -> Vec<String> {
    let foreign = subject.article.end.iter().filter(|section| section.known.is_none());
    foreign.map(|section| format!("\"{}\" does not belong in the end matter.", section.heading)).collect()
}

/// How many of the three kinds of card there are among these.
pub fn kinds<'a>(ids: impl Iterator<Item = &'a str>) -> usize {
    ids.filter_map(Kind::of).collect::<BTreeSet<_>>().len()
}

/// The claims are read from the outline's file, since the author may have edited it.
pub fn evidence_per_claim(Subject { dossier, article, .. }: &Subject) -> Vec<String> {
    let sections = dossier.file(OUTLINE).split("\n## ");
    let claims: Vec<_> = sections.filter(|it| it.starts_with(|first: char| first.is_ascii_digit())).collect();
    let fault = |(claim, number): (&&str, usize)| {
        let cards = Article::parse(claim).cited;
        let is_thin = kinds(cards.intersection(&article.cited).copied()) < 2;
        let cards = Vec::from_iter(cards).join(", ");
        is_thin.then(|| format!("Claim {number} must cite two kinds of card from: {cards}"))
    };
    let none = claims.is_empty().then(|| "The outline has no claims.".into());
    claims.iter().zip(1..).filter_map(fault).chain(none).collect()
}

pub fn figure_fault(dossier: &Dossier, figure: &Figure) -> Option<&'static str> {
    let unit = |id: &str| dossier.card(id).filter(|card| card.value.is_some()).map(|card| &card.unit);
    let units: Option<BTreeSet<_>> = figure.bars.iter().map(|bar| unit(&bar.card)).collect();
    let is_sound = (2..=12).contains(&figure.bars.len()) && units.is_some_and(|units| units.len() == 1);
    (!is_sound).then_some("A figure needs two to twelve data cards in one unit.")
}

pub fn figures(Subject { dossier, article, .. }: &Subject) -> Vec<String> {
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"!\[[^\]\n]*\]\(([^)\n]*)\)"));
    let shown = IMAGE.captures_iter(article.body).map(|image| format!("final/{}", &image[1]));
    let in_order = shown.eq((1..=dossier.figures.len()).map(figure_path));
    let fault = |(figure, number)| {
        let path = figure_path(number);
        let differs = || dossier.file(&path) != dossier.chart(figure);
        let drawn = || differs().then(|| format!("{path} does not show the numbers of its cards."));
        figure_fault(dossier, figure).map(String::from).or_else(drawn)
    };
    let order =
        (!in_order).then(|| "The text must show each figure once, in order, and no other image.".into());
    dossier.figures.iter().zip(1..).filter_map(fault).chain(order).collect()
}

pub fn indexes(Subject { dossier, .. }: &Subject) -> Vec<String> {
    let is_wrong = |kind: &Kind| {
        let lines = dossier.file(&index_path(*kind)).lines();
        let listed = lines.filter_map(|line| Some(line.strip_prefix("## [")?.split_once(']')?.0));
        !listed.eq(dossier.cards_of(*kind).map(|card| card.id.as_str()))
    };
    Kind::ALL
        .into_iter()
        .filter(is_wrong)
        .map(|kind| format!("{} does not list its cards.", index_path(kind)))
        .collect()
}

pub fn cards_were_read(Subject { dossier, article, .. }: &Subject) -> Vec<String> {
    let cited = article.cited.iter().filter_map(|id| dossier.card(id));
    let unread = cited.filter(|card| {
        card.sources
            .iter()
            .any(|source| !dossier.file(&source_path(&source.location)).contains(&source.quote))
    });
    unread.map(|card| format!("The stored source of {} does not hold its quotation.", card.id)).collect()
}

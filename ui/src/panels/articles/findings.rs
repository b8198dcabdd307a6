//! The checks, the critique, the audit and the peer review.

use coppice_protocol::{ArticleCheck, ArticleRemark, ArticleView, JournalFit, PeerReview, ReviewBand};

use crate::{
    i18n,
    panels::workflows::{
        RunView,
        words::{badge, mark},
    },
    prelude::*,
};

fn named(id: &str) -> String {
    i18n::text_or(&format!("article-{}", id.to_lowercase()), id)
}

fn row(id: String, symbol: AnyView, label: Option<AnyView>, lines: Vec<String>) -> AnyView {
    let (name, lines) =
        (named(&id), lines.into_iter().map(|line| view! { <p>{translated(&line)}</p> }).collect_view());
    view! { <li>{symbol}<code>{id}</code><div><strong>{name}</strong>{lines}</div>{label}</li> }.into_any()
}

fn faulty(id: String, severity: u8, lines: Vec<String>) -> AnyView {
    let (tone, symbol) = if severity < 2 { ("bad", lu::LuCircleX) } else { ("warn", lu::LuCircleAlert) };
    row(id, mark(tone, Some(symbol)), Some(badge(tone, format!("P{severity}"))), lines)
}

fn passed(id: String, lines: Vec<String>) -> AnyView {
    let symbol = view! { <span class="runs-mark good" role="img" aria-label=t!("runs-passed")>{icon(lu::LuCircleCheck)}</span> };
    row(id, symbol.into_any(), None, lines)
}

fn check(ArticleCheck { id, severity, faults, waived }: ArticleCheck) -> AnyView {
    match faults {
        None => {
            row(id, mark("", Some(lu::LuCircleDashed)), Some(badge("", t!("article-not-due"))), Vec::new())
        }
        Some(faults) if faults.is_empty() => passed(id, faults),
        Some(faults) if waived => {
            row(id, mark("waived", Some(lu::LuHand)), Some(badge("waived", t!("runs-waived"))), faults)
        }
        Some(faults) => faulty(id, severity, faults),
    }
}

fn remark(ArticleRemark { id, note, severity }: ArticleRemark) -> AnyView {
    match severity {
        Some(severity) => faulty(id, severity, vec![note]),
        None => passed(id, vec![note]),
    }
}

/// What is wrong comes first, and the rest is folded away.
fn group(title: String, rows: Vec<(bool, AnyView)>) -> Option<AnyView> {
    let total = Some(rows.len()).filter(|total| *total > 0)?;
    let (wrong, rest): (Vec<_>, Vec<_>) = rows.into_iter().partition(|(is_wrong, _)| *is_wrong);
    let list = |rows: Vec<(bool, AnyView)>| view! { <ul>{rows.into_iter().map(|(_, row)| row).collect::<Vec<_>>()}</ul> };
    let (count, folded) =
        (t!("article-faults", count = wrong.len(), total = total), t!("article-rest", count = rest.len()));
    let rest =
        (!rest.is_empty()).then(|| view! { <details><summary>{folded}</summary>{list(rest)}</details> });
    Some(view! { <section class="article-group"><header><h4>{title}</h4><small>{count}</small></header>{list(wrong)}{rest}</section> }.into_any())
}

pub fn checks(_: RunView, article: Memo<ArticleView>) -> AnyView {
    let found = Memo::new(move |_| article.with(|it| (it.checks.clone(), it.remarks.clone())));
    let groups = move || {
        let (checks, remarks) = found.get();
        if checks.is_empty() {
            return empty(lu::LuListChecks, t!("article-no-findings"), t!("article-no-findings-text"));
        }
        let checks =
            checks.into_iter().map(|it| (it.faults.as_ref().is_some_and(|all| !all.is_empty()), check(it)));
        let under = |letter: char| {
            remarks
                .iter()
                .filter(|it| it.id.starts_with(letter))
                .map(|it| (it.severity.is_some(), remark(it.clone())))
                .collect()
        };
        (
            group(t!("article-checks"), checks.collect()),
            group(t!("article-audit"), under('G')),
            group(t!("article-critique"), under('C')),
        )
            .into_any()
    };
    groups.into_any()
}

pub fn review(_: RunView, article: Memo<ArticleView>) -> AnyView {
    let review = Memo::new(move |_| article.read().review.clone());
    let none = || empty(lu::LuScale, t!("article-no-review"), t!("article-no-review-text"));
    (move || review.get().map_or_else(none, scores)).into_any()
}

fn meter(name: String, figure: String, share: f64, note: Option<String>) -> AnyView {
    view! {
        <li>
            <strong>{name}</strong>
            <span class="runs-meter" aria-hidden="true"><i style:width=format!("{:.0}%", 100.0 * share) /></span>
            <span>{figure}</span>
            {note.map(|note| view! { <p>{note}</p> })}
        </li>
    }
    .into_any()
}

fn scores(PeerReview { scores, total, band, journals }: PeerReview) -> AnyView {
    let band = match band {
        ReviewBand::Accept => badge("good", t!("article-accept")),
        ReviewBand::Minor => badge("good", t!("article-minor")),
        ReviewBand::Major => badge("warn", t!("article-major")),
        ReviewBand::Reject => badge("bad", t!("article-reject")),
    };
    let score = |(id, score, reason): (String, u8, String)| {
        meter(named(&id), format!("{score} / 5"), f64::from(score) / 5.0, Some(reason))
    };
    let journal = |JournalFit { name, fit }| meter(name, format!("{:.0}%", 100.0 * fit), fit, None);
    let journals = (!journals.is_empty()).then(|| {
        view! {
            <section class="article-scores">
                <header><h4>{t!("article-journals")}</h4></header>
                <ul>{journals.into_iter().map(journal).collect::<Vec<_>>()}</ul>
                <small>{t!("article-journals-text")}</small>
            </section>
        }
    });
    view! {
        <section class="article-scores">
            <header><h4>{format!("{total} / 30")}</h4>{band}<small>{t!("article-advisory")}</small></header>
            <ul>{scores.into_iter().map(score).collect::<Vec<_>>()}</ul>
        </section>
        {journals}
    }
    .into_any()
}

//! What the panel reads, and the export.

use std::io::{Cursor, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use coppice_protocol::{
    ArticlePage, ArticleRemark, ArticleView, ArtifactContent, Error, EvidenceCard, PeerReview, Result,
};
use coppice_render::{markdown, prose_diff};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{
    checks::Stage,
    desk::{Desk, verdict},
    dossier::{ARTICLE, BRIEF, DELIVERY, DRAFT, Dossier, MANIFEST, OUTLINE},
    records::{Card, Item},
    review::{Journals, band},
    text::Article,
};

/// How far the work has come, going by what it has made.
fn stage(dossier: &Dossier) -> Option<Stage> {
    let reached = [
        (Stage::Final, !dossier.file(MANIFEST).is_empty() || dossier.delivery.is_some()),
        (Stage::Audit, dossier.audit.is_some()),
        (Stage::Draft, !dossier.file(DRAFT).is_empty()),
        (Stage::Search, dossier.notes.len() == 3),
    ];
    reached.into_iter().find(|(_, is_reached)| *is_reached).map(|(stage, _)| stage)
}

fn evidence(card: &Card, article: &Article) -> EvidenceCard {
    let year = card.year.map(|year| year.to_string()).unwrap_or_default();
    let origin: Vec<_> =
        [&card.authors, &card.venue, &year].into_iter().filter(|it| !it.is_empty()).cloned().collect();
    EvidenceCard {
        id: card.id.clone(),
        title: card.title.clone(),
        origin: origin.join(" · "),
        finding: card.finding.clone(),
        grade: format!("{:?}", card.grade),
        cited: article.cited.contains(card.id.as_str()),
        quotes: card.sources.iter().map(|source| (source.location.clone(), source.quote.clone())).collect(),
    }
}

pub async fn view(desk: Desk<'_>) -> Result<ArticleView> {
    let (dossier, journals) = (desk.dossier().await?, desk.table::<Journals>("journals.toml")?);
    let present = |page, file| (!dossier.file(file).is_empty()).then_some(page);
    let mut pages = Vec::from_iter(present(ArticlePage::Brief, BRIEF));
    pages.extend(present(ArticlePage::Outline, OUTLINE));
    pages.extend((1..=desk.drafts().len()).map(ArticlePage::Draft));
    pages.extend(
        present(ArticlePage::Final, ARTICLE).into_iter().chain(present(ArticlePage::Delivery, DELIVERY)),
    );
    let attacks = dossier.critique.iter().flat_map(|critique| &critique.attacks);
    let remark = |item: &Item| ArticleRemark {
        id: item.id.clone(),
        note: item.note.clone(),
        severity: item.severity.map(|severity| severity as u8),
    };
    let draft = Article::parse(dossier.file(DRAFT));
    Ok(ArticleView {
        pages,
        cards: dossier.cards.iter().map(|card| evidence(card, &draft)).collect(),
        checks: stage(&dossier).map(|stage| desk.check(&dossier, stage)).transpose()?.unwrap_or_default(),
        remarks: attacks
            .chain(dossier.audit.iter().flat_map(|(audit, _)| &audit.items))
            .map(remark)
            .collect(),
        review: dossier.review.as_ref().map(|review| PeerReview {
            scores: review.scores().map(|(name, it)| (name.into(), it.score, it.reason.clone())).into(),
            total: review.total(),
            band: band(review.total()),
            journals: journals.best(review, dossier.language),
        }),
    })
}

pub async fn read(desk: Desk<'_>, page: ArticlePage) -> Result<Vec<ArtifactContent>> {
    let drafts = desk.drafts();
    let draft = |number: usize| {
        drafts
            .get(number.wrapping_sub(1))
            .ok_or_else(|| Error::not_found(format!("There is no draft {number}.")))
    };
    let text = match page {
        ArticlePage::Changes(number) => {
            return Ok(vec![ArtifactContent::Html(prose_diff(
                draft(number.wrapping_sub(1))?,
                draft(number)?,
            ))]);
        }
        ArticlePage::Draft(number) => draft(number)?.clone(),
        ArticlePage::Brief => desk.read(BRIEF).await?,
        ArticlePage::Outline => desk.read(OUTLINE).await?,
        ArticlePage::Final => desk.read(ARTICLE).await?,
        ArticlePage::Delivery => desk.read(DELIVERY).await?,
    };
    let (dossier, mut parts, mut stretch) = (desk.records(), Vec::new(), String::new());
    for line in text.split_inclusive('\n') {
        let number = line.trim_end().strip_suffix(".svg)").and_then(|line| line.rsplit_once("](figure-"));
        match number
            .and_then(|(_, number)| dossier.figures.get(number.parse::<usize>().ok()?.checked_sub(1)?))
        {
            None => stretch += line,
            Some(figure) => {
                let image =
                    format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(dossier.chart(figure)));
                parts.extend([
                    ArtifactContent::Html(markdown(&std::mem::take(&mut stretch))),
                    ArtifactContent::Image(image),
                ]);
            }
        }
    }
    parts.push(ArtifactContent::Html(markdown(&stretch)));
    Ok(parts)
}

/// Only an article whose checks pass now, or were waived.
pub async fn export(desk: Desk<'_>) -> Result<String> {
    let dossier = desk.dossier().await?;
    if dossier.file(ARTICLE).is_empty() {
        return Err(Error::invalid("The article is not finished yet."));
    }
    let verdict = verdict(&desk.check(&dossier, Stage::Final)?);
    if !verdict.passed() {
        return Err(Error::invalid(format!("The article does not pass its checks.\n{}", verdict.listed()))
            .with_hint("Resume the run, so that your edits are checked and approved."));
    }
    let pack = || {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for path in dossier.bundle() {
            zip.start_file(&path, SimpleFileOptions::default())?;
            zip.write_all(dossier.file(&path).as_bytes())?;
        }
        zip.start_file(MANIFEST, SimpleFileOptions::default())?;
        zip.write_all(dossier.manifest().as_bytes())?;
        zip.finish()
    };
    let (bytes, path) = (pack().map_err(Error::internal)?.into_inner(), desk.path("article.zip"));
    desk.0.write_file(&path, bytes).await.map(|()| path)
}

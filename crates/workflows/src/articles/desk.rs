//! An article's place in a run: its records in the journal, and its files in the workspace.

use std::collections::BTreeMap;

use coppice_agent::{blocking, read_text};
use coppice_protocol::{ArticleCheck, Error, ErrorCode, GateFinding, Result};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    checks::{Stage, check},
    dossier::*,
    records::{Card, Kind, Language},
    style::Phrases,
};
use crate::{Run, Verdict};

/// The kinds of record. `SINGLE` has one of each name, such as the brief.
pub const SINGLE: &str = "article";
pub const CARDS: &str = "article-cards";
pub const NOTES: &str = "article-notes";
pub const DRAFTS: &str = "article-drafts";
pub const APPROVALS: &str = "article-approvals";
pub const WAIVERS: &str = "article-waivers";

#[derive(Clone, Copy)]
pub struct Desk<'a>(pub &'a Run);

pub fn plain_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The checks that hold the article back.
pub fn verdict(checks: &[ArticleCheck]) -> Verdict {
    let findings = |check: &ArticleCheck| -> Vec<GateFinding> {
        let code = format!("P{} {}", check.severity, check.id);
        check.faults.iter().flatten().map(|fault| Verdict::finding(&code, fault)).collect()
    };
    Verdict::of(checks.iter().filter(|check| check.blocks()).flat_map(findings).collect())
}

impl Desk<'_> {
    /// From the workspace.
    pub fn path(self, file: &str) -> String {
        format!("{}/{file}", self.0.folder())
    }

    pub fn language(self) -> Language {
        if self.0.params()["language"] == "zh" { Language::Zh } else { Language::En }
    }

    pub fn uses_web(self) -> bool {
        self.0.params()["web"] == true
    }

    pub fn single<T: DeserializeOwned>(self, name: &str) -> Option<T> {
        serde_json::from_value(self.0.record(SINGLE, name)?).ok()
    }

    pub fn all<T: DeserializeOwned>(self, kind: &str) -> Vec<(String, T)> {
        let typed = |(id, value)| Some((id, serde_json::from_value(value).ok()?));
        self.0.records(kind).into_iter().filter_map(typed).collect()
    }

    pub fn keep(self, name: &str, value: &impl Serialize) -> impl Future<Output = Result<()>> {
        self.0.put(SINGLE, name, json!(value))
    }

    /// Each text that the draft has had, oldest first.
    pub fn drafts(self) -> Vec<String> {
        self.all(DRAFTS).into_iter().map(|(_, text)| text).collect()
    }

    /// A data file of the preset.
    pub fn table<T: DeserializeOwned>(self, name: &str) -> Result<T> {
        toml::from_str(self.0.preset_file(name).unwrap_or_default().trim_start_matches('\u{feff}')).map_err(
            |cause| {
                Error::new(ErrorCode::Config, format!("The preset's {name} is not valid: {cause}"))
                    .with_hint("Mend it, and start a new run.")
            },
        )
    }

    pub fn phrases(self) -> Result<Phrases> {
        self.table("phrases.toml")
    }

    /// Empty if it is missing.
    pub async fn read(self, file: &str) -> Result<String> {
        Ok(self.read_all(vec![file.into()]).await?.remove(file).unwrap_or_default())
    }

    async fn read_all(self, files: Vec<String>) -> Result<BTreeMap<String, String>> {
        let folder = self.0.resolve(&self.0.folder()).await?;
        blocking(move || {
            let mut texts = BTreeMap::new();
            for file in files {
                // A link could put one of the person's secrets in a prompt or an export.
                let Some(path) = folder.join(&file).canonicalize().ok().filter(|it| it.starts_with(&folder))
                else {
                    continue;
                };
                texts.extend(read_text(&path)?.map(|text| (file, plain_lines(&text))));
            }
            Ok(texts)
        })
        .await
    }

    pub async fn write(self, file: &str, text: &str) -> Result<()> {
        if self.read(file).await.is_ok_and(|old| old == text) {
            return Ok(());
        }
        self.0.write_file(&self.path(file), text).await
    }

    /// The records, and none of the files.
    pub fn records(self) -> Dossier {
        let params = self.0.params();
        let least = |name: &str| params[name].as_u64().unwrap_or_default() as usize;
        let mut cards: Vec<Card> =
            self.all::<Vec<Card>>(CARDS).into_iter().flat_map(|(_, cards)| cards).collect();
        cards.sort_by_key(|card| Kind::of(&card.id));
        let notes = self.all::<String>(NOTES).into_iter();
        Dossier {
            brief: self.single("brief"),
            cards,
            notes: notes.filter_map(|(letter, notes)| Some((Kind::of(&letter)?, notes))).collect(),
            critique: self.single("critique"),
            audit: self.single("audit"),
            figures: self.single("figures").unwrap_or_default(),
            review: self.single("review"),
            delivery: self.single("delivery"),
            approved: self.all(APPROVALS).into_iter().collect(),
            waivers: self.all(WAIVERS).into_iter().collect(),
            ..Dossier::new(self.language(), [least("least_literature"), least("least_data"), 0])
        }
    }

    pub async fn dossier(self) -> Result<Dossier> {
        let dossier = self.records();
        let files = dossier.bundle().into_iter().chain([BRIEF, OUTLINE, DRAFT, MANIFEST].map(String::from));
        Ok(Dossier { files: self.read_all(files.collect()).await?, ..dossier })
    }

    /// On the final article at the last stage, and before it on the draft as it would be assembled.
    pub fn check(self, dossier: &Dossier, stage: Stage) -> Result<Vec<ArticleCheck>> {
        let text = match stage {
            Stage::Final => dossier.file(ARTICLE).into(),
            _ => dossier.assemble(dossier.file(DRAFT)),
        };
        Ok(check(dossier, &text, &self.phrases()?, stage))
    }

    pub async fn verdict(self, stage: Stage) -> Result<Verdict> {
        Ok(verdict(&self.check(&self.dossier().await?, stage)?))
    }

    /// Lets the faults stand that the person was shown, and no others.
    pub async fn waive(self, verdict: &Verdict) -> Result<()> {
        let mut faults = BTreeMap::<&str, Vec<&str>>::new();
        for finding in &verdict.findings {
            faults
                .entry(finding.code.rsplit(' ').next().unwrap_or_default())
                .or_default()
                .push(&finding.text);
        }
        let draft = digest(&self.read(DRAFT).await?);
        for (check, faults) in faults {
            self.0.put(WAIVERS, check, json!([faults, draft])).await?;
        }
        Ok(())
    }

    /// What a draft has to follow: the brief and the outline as they are now.
    pub async fn basis(self) -> Result<Value> {
        Ok(digest(&(self.read(BRIEF).await? + &self.read(OUTLINE).await?)).into())
    }

    /// Whether the last audit read this draft, and the draft follows this brief and outline.
    pub async fn is_audited(self) -> Result<bool> {
        let read = self.records().audit.map(|(_, read)| read);
        Ok(read == Some(digest(&self.read(DRAFT).await?))
            && self.single("basis") == Some(self.basis().await?))
    }
}

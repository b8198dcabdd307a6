//! All that is known of an article: its records, and its files as they are now.

use std::collections::BTreeMap;

pub use coppice_agent::digest as sha256;

use super::records::{Audit, Brief, Card, Critique, Delivery, Figure, Kind, Language, Review};

pub const BRIEF: &str = "brief.md";
pub const OUTLINE: &str = "analysis/outline.md";
pub const CRITIQUE: &str = "analysis/critique.md";
pub const DRAFT: &str = "drafts/draft.md";
pub const AUDIT: &str = "audits/audit.md";
pub const REVIEW: &str = "audits/review.md";
pub const ARTICLE: &str = "final/article.md";
pub const DELIVERY: &str = "final/delivery.md";
pub const MANIFEST: &str = "final/SHA256SUMS";

#[derive(Clone)]
pub struct Dossier {
    pub language: Language,
    /// The fewest cards of each kind.
    pub least: [usize; 3],
    pub brief: Option<Brief>,
    pub cards: Vec<Card>,
    /// Of each scout that has reported.
    pub notes: BTreeMap<Kind, String>,
    pub critique: Option<Critique>,
    /// With the digest of the draft that it read.
    pub audit: Option<(Audit, String)>,
    pub figures: Vec<Figure>,
    pub review: Option<Review>,
    pub delivery: Option<Delivery>,
    /// By gate, the digest of what the person approved.
    pub approved: BTreeMap<String, String>,
    /// By check, the faults that the person let stand, and the digest of the draft that had them.
    pub waivers: BTreeMap<String, (Vec<String>, String)>,
    /// With plain line endings, by their path in the project's folder.
    pub files: BTreeMap<String, String>,
}

/// Blank lines at either end are no edit.
pub fn digest(text: &str) -> String {
    sha256(text.trim())
}

pub fn index_path(kind: Kind) -> String {
    format!("{}/cards.md", kind.folder())
}

pub fn source_path(location: &str) -> String {
    format!("sources/{}.txt", &sha256(location)[..12])
}

pub fn figure_path(number: usize) -> String {
    format!("final/figure-{number}.svg")
}

impl Dossier {
    pub fn new(language: Language, least: [usize; 3]) -> Self {
        Self {
            language,
            least,
            brief: None,
            cards: Vec::new(),
            notes: BTreeMap::new(),
            critique: None,
            audit: None,
            figures: Vec::new(),
            review: None,
            delivery: None,
            approved: BTreeMap::new(),
            waivers: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    /// Empty if it is missing.
    pub fn file(&self, path: &str) -> &str {
        self.files.get(path).map_or("", String::as_str)
    }

    pub fn card(&self, id: &str) -> Option<&Card> {
        self.cards.iter().find(|card| card.id == id)
    }

    pub fn cards_of(&self, kind: Kind) -> impl Iterator<Item = &Card> {
        self.cards.iter().filter(move |card| Kind::of(&card.id) == Some(kind))
    }

    /// What is handed over, and hashed in the manifest.
    pub fn bundle(&self) -> Vec<String> {
        let sources = self.cards.iter().flat_map(|card| &card.sources).map(|it| source_path(&it.location));
        let mut paths: Vec<_> = [ARTICLE, DELIVERY, AUDIT, REVIEW].map(String::from).into();
        paths.extend(Kind::ALL.map(index_path).into_iter().chain(sources));
        paths.extend((1..=self.figures.len()).map(figure_path));
        paths.sort();
        paths.dedup();
        paths
    }

    /// As `sha256sum` writes and checks it.
    pub fn manifest(&self) -> String {
        self.bundle().iter().map(|path| format!("{}  {path}\n", sha256(self.file(path)))).collect()
    }
}

//! What the roles hand in. The doc comments become the schemas of their replies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    En,
    Zh,
}

impl Language {
    pub fn pick<T>(self, english: T, chinese: T) -> T {
        if self == Self::En { english } else { chinese }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    pub title: String,
    /// The one question that the article answers.
    pub question: String,
    pub audience: String,
    pub genre: String,
    /// In words for English, in characters for Chinese.
    pub length: usize,
    pub citation_style: CitationStyle,
    /// What the article must cover.
    pub points: Vec<String>,
    /// Names and facts of the request that must not go into a search.
    #[serde(default)]
    pub keep_private: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub enum CitationStyle {
    #[serde(rename = "apa")]
    Apa,
    #[serde(rename = "gb-t-7714")]
    Gb7714,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Literature,
    Data,
    Case,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Literature, Self::Data, Self::Case];

    pub fn letter(self) -> char {
        ['L', 'D', 'C'][self as usize]
    }

    /// Also the name of its scout's role.
    pub fn folder(self) -> &'static str {
        ["literature", "data", "cases"][self as usize]
    }

    pub fn of(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| id.starts_with(kind.letter()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Grade {
    A,
    B,
    C,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Card {
    #[serde(default)]
    #[schemars(skip)]
    pub id: String,
    /// Of the source.
    pub title: String,
    /// People or a body, as the source names them.
    pub authors: String,
    /// Leave it out if the source gives none.
    pub year: Option<i16>,
    /// The journal, series or site.
    #[serde(default)]
    pub venue: String,
    /// What it shows, in a sentence or two.
    pub finding: String,
    pub grade: Grade,
    /// Of a data card: the number, as its quotation has it.
    pub value: Option<f64>,
    #[serde(default)]
    pub unit: String,
    /// One, or two independent ones for a case.
    pub sources: Vec<Source>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// An address that you fetched, or the path of a file in the workspace.
    pub location: String,
    /// The source's own words, in one piece.
    pub quote: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Haul {
    /// New cards only. None is a valid result.
    pub cards: Vec<Card>,
    /// Where you looked, what others have written on the question, and what you could not find.
    pub notes: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Outline {
    pub thesis: String,
    /// The few terms that the argument turns on, defined, and how they relate.
    pub model: String,
    /// In the order of the article.
    pub claims: Vec<Claim>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub claim: String,
    /// Ids of cards, of at least two kinds.
    pub cards: Vec<String>,
    /// The strongest objection, and the answer to it.
    pub objection: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Critique {
    /// One for each of C1 to C7.
    pub attacks: Vec<Item>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub id: String,
    /// What you examined and found.
    pub note: String,
    /// Leave it out if nothing is wrong.
    pub severity: Option<Severity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Severity {
    P0,
    P1,
    P2,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    /// At least one for each of G0 to G13, and one for each further fault.
    pub items: Vec<Item>,
    /// The cards that you compared with their sources.
    pub checked: Vec<String>,
    /// Those of them that misrepresent their source.
    #[serde(default)]
    pub false_cards: Vec<String>,
    /// Whether a particular person seems to be speaking.
    pub personal_voice: bool,
    /// Whether the conclusion follows from the evidence, all things considered.
    pub sound: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Figures {
    /// None is a valid result.
    pub figures: Vec<Figure>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Figure {
    pub title: String,
    /// Two to twelve, all in one unit.
    pub bars: Vec<Bar>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Bar {
    pub label: String,
    /// A data card that the draft cites.
    pub card: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub originality: Score,
    pub method: Score,
    pub evidence: Score,
    pub structure: Score,
    pub writing: Score,
    pub citations: Score,
    /// One to three, from the list that you were given.
    pub fields: Vec<String>,
    /// From the list that you were given.
    pub style: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    /// From 1 to 5.
    pub score: u8,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// What the article argues, in three sentences.
    pub summary: String,
    /// Where its evidence is thin, and what was left unresolved.
    pub limits: String,
    /// What the author should confirm before publishing.
    pub to_confirm: String,
}

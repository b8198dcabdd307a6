//! The article pipeline: what its panel reads.

use serde::{Deserialize, Serialize};

use crate::{ArtifactContent, request::requests};

requests! { ArticleRequest for "articles" {
    GetArticle -> ArticleView,
    ReadArticle -> Vec<ArtifactContent>,
    ExportArticle -> String,
}}

/// Makes the checks afresh, on the files as they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetArticle {
    pub run: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ArticleView {
    /// Those that exist, in the order of their making.
    pub pages: Vec<ArticlePage>,
    pub cards: Vec<EvidenceCard>,
    pub checks: Vec<ArticleCheck>,
    /// The critique's, then the last audit's.
    pub remarks: Vec<ArticleRemark>,
    pub review: Option<PeerReview>,
}

impl ArticleView {
    /// For a terminal: a count of the checks, then each fault.
    pub fn report(&self) -> String {
        let due = || self.checks.iter().filter_map(|check| Some((check, check.faults.as_ref()?)));
        let passed = due().filter(|(_, faults)| faults.is_empty()).count();
        let (cards, waiting) = (self.cards.len(), self.checks.len() - due().count());
        let mut text = format!("{cards} cards. {passed} checks pass, and {waiting} are not due yet.");
        for (check, faults) in due() {
            let waived = if check.waived { " (waived)" } else { "" };
            text.extend(
                faults.iter().map(|fault| format!("\nP{} {}{waived}: {fault}", check.severity, check.id)),
            );
        }
        text.extend(self.review.as_ref().map(|review| format!("\nPeer review: {} of 30.", review.total)));
        text
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ArticlePage {
    Brief,
    Outline,
    /// From 1.
    Draft(usize),
    /// From the draft before it to this one.
    Changes(usize),
    Final,
    Delivery,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EvidenceCard {
    pub id: String,
    pub title: String,
    /// Authors, venue and year.
    pub origin: String,
    pub finding: String,
    pub grade: String,
    pub cited: bool,
    /// Each a location, and the words that were found there.
    pub quotes: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArticleCheck {
    pub id: String,
    /// Of its faults: 0 and 1 hold the article back, 2 is advice.
    pub severity: u8,
    /// `None` while it is not due, which is no pass.
    pub faults: Option<Vec<String>>,
    /// The person has let these very faults stand.
    pub waived: bool,
}

impl ArticleCheck {
    pub fn blocks(&self) -> bool {
        self.severity < 2 && !self.waived && self.faults.as_ref().is_some_and(|faults| !faults.is_empty())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArticleRemark {
    /// C1 to C7, or G0 to G14.
    pub id: String,
    pub note: String,
    /// `None` if nothing is wrong.
    pub severity: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PeerReview {
    /// Each a criterion, a score from 1 to 5 and its reason.
    pub scores: Vec<(String, u8, String)>,
    pub total: u32,
    pub band: ReviewBand,
    pub journals: Vec<JournalFit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReviewBand {
    Accept,
    Minor,
    Major,
    Reject,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JournalFit {
    pub name: String,
    /// From 0 to 1.
    pub fit: f64,
}

/// Answers with stretches of text and the figures between them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadArticle {
    pub run: String,
    pub page: ArticlePage,
}

/// Writes a zip of the article and its evidence, and answers with its path from the workspace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExportArticle {
    pub run: String,
}

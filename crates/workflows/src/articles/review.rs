//! The arithmetic of the peer review, and the journals that fit.

use std::collections::BTreeSet;

use coppice_protocol::{JournalFit, ReviewBand};
use serde::Deserialize;

use super::records::{Language, Review, Score};

/// From the preset's `journals.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Journals {
    journals: Vec<Journal>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Journal {
    name: String,
    language: Language,
    fields: Vec<String>,
    styles: Vec<String>,
}

impl Review {
    pub fn scores(&self) -> [(&'static str, &Score); 6] {
        [
            ("originality", &self.originality),
            ("method", &self.method),
            ("evidence", &self.evidence),
            ("structure", &self.structure),
            ("writing", &self.writing),
            ("citations", &self.citations),
        ]
    }

    pub fn is_in_range(&self) -> bool {
        self.scores().iter().all(|(_, it)| (1..=5).contains(&it.score))
    }

    pub fn total(&self) -> u32 {
        self.scores().iter().map(|(_, it)| u32::from(it.score)).sum()
    }
}

pub fn band(total: u32) -> ReviewBand {
    match total {
        26.. => ReviewBand::Accept,
        21..=25 => ReviewBand::Minor,
        16..=20 => ReviewBand::Major,
        _ => ReviewBand::Reject,
    }
}

impl Journals {
    /// The fields and the styles that a reviewer chooses from.
    pub fn vocabulary(&self) -> [BTreeSet<&str>; 2] {
        let lists: [fn(&Journal) -> &Vec<String>; 2] = [|it| &it.fields, |it| &it.styles];
        lists.map(|list| self.journals.iter().flat_map(list).map(String::as_str).collect())
    }

    /// At most three, in the article's language and with a field of its own.
    pub fn best(&self, review: &Review, language: Language) -> Vec<JournalFit> {
        let score = ((f64::from(review.total()) - 16.0) / 14.0).clamp(0.0, 1.0);
        let fit = |journal: &Journal| {
            let shared = review.fields.iter().filter(|field| journal.fields.contains(field)).count();
            let topic = shared as f64 / review.fields.len() as f64;
            let style = f64::from(u8::from(journal.styles.contains(&review.style)));
            let fit = 0.5 * topic + 0.3 * style + 0.2 * score;
            (shared > 0 && journal.language == language)
                .then(|| JournalFit { name: journal.name.clone(), fit })
        };
        let mut fits: Vec<_> = self.journals.iter().filter_map(fit).collect();
        fits.sort_by(|a, b| b.fit.total_cmp(&a.fit));
        fits.truncate(3);
        fits
    }
}

//! BM25 over words and single CJK characters.

const K1: f32 = 1.2;
const B: f32 = 0.75;
const MAX_QUERY_TERMS: usize = 64;

/// The searchable form of a text. A scan of these is quick enough that no shared index has to be
/// kept in step with the files.
#[derive(Debug, Clone)]
pub struct Note {
    /// The hash of each word, sorted, with repeats.
    terms: Box<[u64]>,
}

fn is_cjk(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// FNV-1a over each word in lower case.
fn terms(text: &str, found: &mut Vec<u64>) {
    let mix = |word: Option<u64>, character: char| {
        Some((word.unwrap_or(0xcbf2_9ce4_8422_2325) ^ u64::from(character)).wrapping_mul(0x0100_0000_01b3))
    };
    let mut word = None;
    for character in text.chars() {
        if character.is_ascii_alphanumeric() {
            word = mix(word, character.to_ascii_lowercase());
        } else if is_cjk(character) {
            found.extend(word.take().into_iter().chain(mix(None, character)));
        } else if character.is_alphanumeric() {
            word = character.to_lowercase().fold(word, mix);
        } else {
            found.extend(word.take());
        }
    }
    found.extend(word);
}

impl Note {
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut found = Vec::with_capacity(64);
        texts.into_iter().for_each(|text| terms(text, &mut found));
        found.sort_unstable();
        Self { terms: found.into() }
    }

    fn count(&self, term: u64) -> usize {
        let from = self.terms.partition_point(|other| *other < term);
        self.terms[from..].iter().take_while(|other| **other == term).count()
    }

    /// From 0 to 1: how many of their words the two have in common.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared: usize = self.terms.chunk_by(u64::eq).map(|run| run.len().min(other.count(run[0]))).sum();
        2.0 * shared as f32 / (self.terms.len() + other.terms.len()).max(1) as f32
    }
}

/// The positions and scores of the best matches among notes with a weight each. Of equals, the earlier wins.
pub fn search(notes: &[(&Note, f32)], query: &str, limit: usize) -> Vec<(usize, f32)> {
    let mut wanted = Vec::new();
    terms(query, &mut wanted);
    wanted.truncate(MAX_QUERY_TERMS);
    wanted.sort_unstable();
    wanted.dedup();
    let total = notes.len() as f32;
    let average = notes.iter().map(|(note, _)| note.terms.len()).sum::<usize>() as f32 / total;
    let mut scores = vec![0.0; notes.len()];
    for term in wanted {
        let counts = notes.iter().map(|(note, _)| note.count(term)).enumerate();
        let holders: Vec<_> = counts.filter(|(_, count)| *count > 0).collect();
        let rarity = ((total - holders.len() as f32 + 0.5) / (holders.len() as f32 + 0.5)).ln_1p();
        for (at, count) in holders {
            let ((note, weight), count) = (notes[at], count as f32);
            let length = 1.0 - B + B * note.terms.len() as f32 / average;
            scores[at] += weight * rarity * count * (K1 + 1.0) / (count + K1 * length);
        }
    }
    let mut hits: Vec<_> = scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect();
    hits.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    hits.truncate(limit);
    hits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_follow_the_formula() {
        let notes = ["red fox", "Red red dog runs", "数据库迁移"].map(|text| Note::new([text]));
        let notes: Vec<_> = notes.iter().map(|note| (note, 1.0)).collect();
        let hits = search(&notes, "RED", 5);
        // ln(1 + 1.5 / 2.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 4 / (11 / 3)))
        assert_eq!((hits.len(), hits[0].0), (2, 1));
        assert!((hits[0].1 - 0.6301).abs() < 1e-3, "{hits:?}");
        assert_eq!(search(&notes, "迁移", 5)[0].0, 2);
        assert_eq!(search(&notes, " ?! ", 5), []);
    }
}

//! Cutting a file into requests, between sentences.

use std::ops::Range;

use super::{checks::words, document::Cue};

pub const DEFAULT_CHARS: usize = 3500;
/// With more, models lose count.
const MAX_CUES: usize = 60;
/// Captions made by machine have no full stops.
const MAX_SENTENCE_CUES: usize = 12;
const PAUSE_MS: u64 = 3000;
const TITLES: [&str; 7] = ["mr.", "mrs.", "ms.", "dr.", "st.", "prof.", "vs."];

fn ends_sentence(cue: &Cue, next: &Cue) -> bool {
    let words = words(&cue.text);
    let end = words.trim_end_matches(['"', '\'', '”', '’', '»', '」', '』', ' ']);
    let goes_on = end.ends_with("..") || TITLES.contains(&end.rsplit(' ').next().unwrap_or_default());
    let stops = end.ends_with(['.', '!', '?', '。', '！', '？', '؟', '।', ']', ')', '）', '♪']) && !goes_on;
    stops || end.is_empty() || next.start > cue.end + PAUSE_MS
}

pub fn sentences(cues: &[Cue]) -> Vec<Range<usize>> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for end in 1..=cues.len() {
        if end - start == MAX_SENTENCE_CUES
            || cues.get(end).is_none_or(|next| ends_sentence(&cues[end - 1], next))
        {
            sentences.push(std::mem::replace(&mut start, end)..end);
        }
    }
    sentences
}

/// Runs of whole sentences. Only a sentence that is longer by itself passes `max_chars`.
pub fn chunks<'a>(cues: &[Cue], sentences: &'a [Range<usize>], max_chars: usize) -> Vec<&'a [Range<usize>]> {
    let (mut chunks, mut first, mut chars) = (Vec::new(), 0, 0);
    for (at, sentence) in sentences.iter().enumerate() {
        let own: usize = cues[sentence.clone()].iter().map(|cue| cue.text.chars().count()).sum();
        if at > first && (chars + own > max_chars || sentence.end - sentences[first].start > MAX_CUES) {
            chunks.push(&sentences[first..at]);
            (first, chars) = (at, 0);
        }
        chars += own;
    }
    chunks.push(&sentences[first..]);
    chunks
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn cues(texts: &[impl AsRef<str>]) -> Vec<Cue> {
        texts.iter().map(|text| Cue { text: text.as_ref().into(), ..Cue::default() }).collect()
    }

    #[test]
    fn a_sentence_runs_over_cues() {
        let cues = cues(&["I met Dr.", "Lin, who...", "<i>said \"no.\"</i>", "[wind]", "走吧。", "And"]);
        assert_eq!(sentences(&cues), [0..3, 3..4, 4..5, 5..6]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn chunks_hold_each_cue_once_and_keep_their_limit(
            texts in prop::collection::vec("[a文 ]{0,20}[.,]", 1..100),
            limit in 1..400usize,
        ) {
            let cues = cues(&texts);
            let sentences = sentences(&cues);
            let chunks = chunks(&cues, &sentences, limit);
            prop_assert!(chunks.concat().into_iter().flatten().eq(0..cues.len()));
            for chunk in chunks.iter().filter(|chunk| chunk.len() > 1) {
                let chars = chunk.iter().cloned().flatten().map(|at| texts[at].chars().count());
                prop_assert!(chars.sum::<usize>() <= limit);
            }
        }
    }
}

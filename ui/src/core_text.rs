//! What the core wrote for the person, in their language.
//!
//! The core speaks English, since the command line and the model read it too. The `.txt` files
//! of `locales/zh` pair each of its texts with a translation.

use std::sync::LazyLock;

use crate::i18n::{self, Locale};

/// A longer line is a program's output, not a sentence of ours.
const LONGEST: usize = 2000;

struct Phrase {
    /// The English around each `{}`.
    parts: Vec<&'static str>,
    /// With `{0}`, `{1}` and so on.
    translation: &'static str,
}

static CHINESE: LazyLock<Vec<Phrase>> =
    LazyLock::new(|| read(include_str!(concat!(env!("OUT_DIR"), "/zh.txt"))));

/// A text that the catalogue lacks stays as it is.
pub fn translated(text: &str) -> String {
    if i18n::locale() == Locale::En {
        return text.to_owned();
    }
    text.split('\n').map(|line| translate(&CHINESE, line)).collect::<Vec<_>>().join("\n")
}

/// The phrases with the most words of their own come first, as the likeliest to be meant.
fn read(catalogue: &'static str) -> Vec<Phrase> {
    let lines: Vec<_> = catalogue.lines().filter(|line| !line.is_empty()).collect();
    let phrase =
        |pair: &[&'static str]| Phrase { parts: pair[0].split("{}").collect(), translation: pair[1] };
    let mut phrases: Vec<_> = lines.chunks_exact(2).map(phrase).collect();
    phrases
        .sort_by_key(|phrase| std::cmp::Reverse(phrase.parts.iter().map(|part| part.len()).sum::<usize>()));
    phrases
}

fn translate(phrases: &[Phrase], line: &str) -> String {
    let mut candidates = phrases.iter().filter(|_| line.len() <= LONGEST);
    let Some((phrase, values)) = candidates.find_map(|phrase| Some((phrase, phrase.values(line)?))) else {
        return line.to_owned();
    };
    let mut pieces = phrase.translation.split('{');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let filled = piece
            .split_once('}')
            .and_then(|(at, rest)| Some((*values.get(at.parse::<usize>().ok()?)?, rest)));
        text +=
            &filled.map_or_else(|| format!("{{{piece}"), |(value, rest)| translate(phrases, value) + rest);
    }
    text
}

impl Phrase {
    /// What stands for each `{}`, if the line is this phrase.
    fn values<'a>(&self, line: &'a str) -> Option<Vec<&'a str>> {
        let (first, later) = self.parts.split_first()?;
        let mut rest = line.strip_prefix(*first)?;
        let Some((last, middle)) = later.split_last() else { return rest.is_empty().then(Vec::new) };
        rest = rest.strip_suffix(*last)?;
        let mut values = Vec::new();
        for part in middle {
            let (value, after) = rest.split_once(*part)?;
            values.push(value);
            rest = after;
        }
        values.push(rest);
        let fits = |value: &&str| value.len() < line.len() && !(value.contains(' ') && self.is_one_word());
        values.iter().all(fits).then_some(values)
    }

    /// Such as `Round {}`, with which a person's own sentence may begin too.
    fn is_one_word(&self) -> bool {
        let own = self.parts.concat();
        !own.trim().contains([' ', ':'])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_place_and_are_translated_in_turn() {
        let phrases = read("Cannot {} {}: {}.\n无法{0} {1}：{2}。\n\nread\n读取\n");
        assert_eq!(translate(&phrases, "Cannot read {1}.txt: gone."), "无法读取 {1}.txt：gone。");
        assert_eq!(translate(&phrases, "Something else."), "Something else.");
    }

    #[test]
    fn one_word_does_not_claim_a_sentence() {
        let phrases = read("Round {}\n第 {0} 轮\n");
        assert_eq!(translate(&phrases, "Round 2"), "第 2 轮");
        assert_eq!(translate(&phrases, "Round half to even"), "Round half to even");
    }

    #[test]
    fn every_translation_has_each_value_of_its_phrase() {
        for Phrase { parts, translation } in CHINESE.iter() {
            assert!(!translation.is_ascii(), "{parts:?} is paired with {translation}");
            let lacks = (0..parts.len() - 1).find(|at| !translation.contains(&format!("{{{at}}}")));
            assert_eq!(lacks, None, "{translation}");
        }
    }
}

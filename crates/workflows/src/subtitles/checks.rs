//! What can be told of a translation without understanding it.

use coppice_protocol::SubtitleFault;

use super::{document::TAG, glossary::Term, translate::Line};

const MAX_WIDE_CHARS: usize = 160;
const MAX_WORDS: usize = 40;
/// In a second. A Chinese, Japanese or Korean character counts twice.
const MAX_CHARS: u64 = 25;

pub fn is_wide(c: char) -> bool {
    matches!(c, '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Without tags, on one line, in lower case.
pub fn words(text: &str) -> String {
    TAG.replace_all(text, "").split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Music notes and figures are the same in every language.
pub fn needs_translating(text: &str) -> bool {
    TAG.split(text).any(|part| part.contains(char::is_alphabetic))
}

/// Too long to be a name or an "OK".
pub fn is_phrase(text: &str) -> bool {
    let words = words(text);
    words.split(' ').filter(|word| word.contains(char::is_alphabetic)).count() >= 4
        || words.matches(is_wide).count() >= 6
        || words.matches(is_unspaced).count() >= 12
}

/// Thai, Lao, Burmese and Khmer.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

/// Three different words that are no name, as in "I love you" but not in "No, no, no".
pub fn is_short_sentence(text: &str) -> bool {
    let text = TAG.replace_all(text, "");
    let all = text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphabetic()));
    let all: Vec<_> = all.filter(|word| !word.is_empty()).collect();
    let different: std::collections::HashSet<_> = all.iter().map(|word| word.to_lowercase()).collect();
    // A name may have a small word in its middle, as "Leonardo da Vinci" does.
    different.len() >= 3 && all.last().is_some_and(|word| word.starts_with(char::is_lowercase))
}

/// Latin, Greek, Cyrillic or another.
fn script(letter: char) -> u8 {
    match letter {
        '\0'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' => 0,
        '\u{370}'..='\u{3ff}' => 1,
        '\u{400}'..='\u{52f}' => 2,
        _ => 3,
    }
}

/// Several words, one in lower case and in a script that most of `translations` is not in, as "Thank you" amid Chinese.
pub fn is_foreign_phrase(text: &str, translations: &str) -> bool {
    let (text, translations) = (TAG.replace_all(text, ""), words(translations));
    let all = text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphabetic()));
    let all: Vec<_> = all.filter(|word| !word.is_empty()).collect();
    let scripts: Vec<_> = translations.chars().filter(|c| c.is_alphabetic()).map(script).collect();
    let is_foreign = |c: char| scripts.iter().filter(|it| **it == script(c)).count() * 2 < scripts.len();
    all.len() >= 2
        && all.iter().any(|word| word.chars().all(char::is_lowercase) && word.chars().any(is_foreign))
}

pub fn reads_the_same(one: &str, other: &str) -> bool {
    words(one).matches(char::is_alphanumeric).eq(words(other).matches(char::is_alphanumeric))
}

fn tags(text: &str) -> Vec<&str> {
    let mut tags: Vec<_> = TAG.find_iter(text).map(|tag| tag.as_str()).collect();
    tags.sort_unstable();
    tags
}

/// Each cue's faults that a second try might mend. A term may move to another cue of its sentence.
pub fn sentence_faults(sentence: &[Line], terms: &[Term]) -> Vec<Vec<SubtitleFault>> {
    let whole: Vec<_> = sentence.iter().filter_map(|line| line.translation.as_deref()).collect();
    let judge = |line: &Line| {
        let Some(text) = &line.translation else { return vec![SubtitleFault::Untranslated] };
        let source = if terms.is_empty() { String::new() } else { words(&line.text) };
        let lacks =
            |term: &Term| term.occurs_in(&source) && !words(&whole.join(" ")).contains(&words(&term.target));
        let faults = [
            (SubtitleFault::Tags, tags(&line.text) != tags(text)),
            (SubtitleFault::Term, terms.iter().any(lacks)),
        ];
        faults.into_iter().filter_map(|(fault, is_found)| is_found.then_some(fault)).collect()
    };
    sentence.iter().map(judge).collect()
}

pub fn repeats(line: &Line, before: &Line) -> bool {
    line.translation == before.translation
        && line.translation.as_deref().is_some_and(is_phrase)
        && !reads_the_same(&line.text, &before.text)
}

pub fn reading_fault(text: &str, milliseconds: u64) -> Option<SubtitleFault> {
    let words = words(text);
    let wide = words.matches(is_wide).count();
    if wide > MAX_WIDE_CHARS || words.split(' ').count() > MAX_WORDS {
        return Some(SubtitleFault::TooLong);
    }
    ((words.chars().count() + wide) as u64 * 1000 > MAX_CHARS * milliseconds)
        .then_some(SubtitleFault::TooFast)
}

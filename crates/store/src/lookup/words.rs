//! Text as the words of the index, and a search as an FTS5 expression.
//!
//! Chinese, Japanese and Korean have no spaces to split at. Each of their characters becomes a word
//! together with the next, so any stretch of them is a phrase, and a single one is a prefix.

use coppice_protocol::MarkedText;

const SNIPPET_CHARS: usize = 160;
/// Shown before the first match. Short, so that a narrow list still shows the match.
const LEAD_CHARS: usize = 16;
/// Two of these in a row are also indexed as one word, or a phrase of them would read half the index.
const COMMONEST: [&str; 48] = [
    "a", "all", "an", "and", "are", "as", "at", "be", "but", "by", "can", "do", "for", "from", "has", "have",
    "i", "if", "in", "is", "it", "let", "me", "my", "no", "not", "now", "of", "on", "or", "s", "so", "t",
    "that", "the", "then", "there", "this", "to", "was", "we", "what", "when", "which", "will", "with",
    "you", "your",
];
/// A letter to FTS5, and part of no word here.
const JOINER: char = '\u{e000}';

fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Only letters and digits get into a word, so none can act as FTS5's syntax.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut characters = text.char_indices().peekable();
    while let Some((start, first)) = characters.next() {
        if !first.is_alphanumeric() {
            continue;
        }
        let continues =
            |(_, next): &(usize, char)| next.is_alphanumeric() && is_unspaced(*next) == is_unspaced(first);
        let (at, last) = match is_unspaced(first) {
            true => characters.peek().copied().filter(continues),
            false => std::iter::from_fn(|| characters.next_if(continues)).last(),
        }
        .unwrap_or((start, first));
        words.push(&text[start..at + last.len_utf8()]);
    }
    words
}

fn is_common(word: &&str) -> bool {
    COMMONEST.iter().any(|common| common.eq_ignore_ascii_case(word))
}

/// Each two neighbours as one word.
fn paired(words: &[&str]) -> String {
    words
        .windows(2)
        .map(|pair| format!("{JOINER}{}{JOINER}{}", pair[0], pair[1]))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The words in order, the tails of those in camel case, so that `discount` finds `applyDiscount`,
/// and the pairs of common ones.
pub fn indexed(text: &str) -> String {
    let mut words = words(text);
    // The joiner alone keeps a phrase from reaching into the next run.
    let runs = words.split(|word| !is_common(word)).filter(|run| run.len() > 1);
    let pairs: Vec<_> = runs.map(|run| format!("{} {JOINER}", paired(run))).collect();
    for index in 0..words.len() {
        let word = words[index];
        let humps = word.as_bytes().windows(2).enumerate();
        let humps = humps.filter(|(_, pair)| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        // A long run of them is encoded data.
        words.extend(humps.take(6).map(|(at, _)| &word[at + 1..word.floor_char_boundary(at + 64)]));
    }
    words.extend(pairs.iter().map(String::as_str));
    words.join(" ")
}

pub struct Query {
    pub whole_words: String,
    /// The last word may still be half typed.
    pub last_as_prefix: String,
    /// In lower case. The longest is first, as the one most worth showing.
    needles: Vec<Vec<char>>,
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

impl Query {
    /// Terms are parted by spaces, or held together by double quotes. `None` if there is no word.
    pub fn parse(text: &str) -> Option<Self> {
        let terms = text.split(['"', '“', '”']).enumerate().flat_map(|(index, part)| match index % 2 {
            0 => part.split_whitespace().collect(),
            _ => vec![part],
        });
        let terms: Vec<_> = terms.filter(|term| term.contains(char::is_alphanumeric)).collect();
        let is_open = text.ends_with(|last: char| last.is_alphanumeric() && !is_unspaced(last));
        let written = |(term, number): (&&str, usize)| match words(term) {
            run if run.len() > 1 && run.iter().all(is_common) && !(is_open && number == terms.len()) => {
                format!("\"{}\"", paired(&run))
            }
            _ => phrase(term),
        };
        let whole_words = terms.iter().zip(1..).map(written).collect::<Vec<_>>().join(" AND ");
        let last_as_prefix = format!("{whole_words}{}", if is_open { "*" } else { "" });
        let parts = terms.iter().flat_map(|term| term.split(|character: char| !character.is_alphanumeric()));
        let needles = terms.iter().copied().chain(parts).filter(|needle| !needle.is_empty());
        let mut needles: Vec<Vec<_>> = needles.map(|needle| needle.chars().map(lower).collect()).collect();
        needles.sort_by_key(|needle| std::cmp::Reverse(needle.len()));
        (!terms.is_empty()).then_some(Self { whole_words, last_as_prefix, needles })
    }

    /// One line around the first match.
    pub fn snippet(&self, text: &str) -> MarkedText {
        let text: Vec<char> = text.split_whitespace().flat_map(|word| word.chars().chain([' '])).collect();
        let text = &text[..text.len().saturating_sub(1)];
        let is_at = |needle: &[char], at: usize| {
            let in_word =
                |pair: &[char]| pair.iter().all(char::is_ascii_alphanumeric) && !pair[1].is_uppercase();
            text[at..].iter().take(needle.len()).copied().map(lower).eq(needle.iter().copied())
                && (at == 0 || !in_word(&text[at - 1..=at]))
        };
        let first = self.needles.iter().find_map(|needle| (0..text.len()).find(|at| is_at(needle, *at)));
        let first = first.unwrap_or(0);
        let start = first.saturating_sub(LEAD_CHARS).min(text.len().saturating_sub(2 * LEAD_CHARS));
        let start = (start..first).find(|at| *at == 0 || text[at - 1] == ' ').unwrap_or(start);
        let end = text.len().min(start + SNIPPET_CHARS);
        let mut marked_until = 0;
        let shown = (start..end).map(|at| {
            let matches = self.needles.iter().filter(|needle| is_at(needle, at));
            marked_until = matches.map(|needle| at + needle.len()).fold(marked_until, usize::max);
            (text[at], at < marked_until)
        });
        let ellipsis = |is_cut: bool| is_cut.then_some(('…', false));
        ellipsis(start > 0).into_iter().chain(shown).chain(ellipsis(end < text.len())).collect()
    }
}

fn phrase(term: &str) -> String {
    let mut words = words(term);
    // In the index, a last unspaced character may have the next one joined to it.
    let is_open = words.last().is_some_and(|last| last.starts_with(is_unspaced));
    let is_covered = is_open && matches!(words[..], [.., pair, last] if pair != last && pair.ends_with(last));
    if is_covered {
        words.pop();
    }
    format!("\"{}\"{}", words.join(" "), if is_open && !is_covered { "*" } else { "" })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn unspaced_text_becomes_pairs_and_camel_case_gets_tails() {
        assert_eq!(indexed("用SQL数据库, applyDiscount()"), "用 SQL 数据 据库 库 applyDiscount Discount");
        let expression = |text| Query::parse(text).unwrap().last_as_prefix;
        assert_eq!(expression("库 数据 cart.js"), r#""库"* AND "数据" AND "cart js"*"#);
        assert_eq!(expression(r#"NOT "a OR b""#), r#""NOT" AND "a OR b""#);
        assert_eq!(expression(r#""in the"#), r#""in the"*"#);
    }

    #[test]
    fn a_phrase_of_the_commonest_words_is_a_phrase_of_their_pairs() {
        let shown = |text: String| text.replace(JOINER, "+");
        assert_eq!(shown(indexed("to be x be it")), "to be x be it +to+be + +be+it +");
        assert_eq!(shown(Query::parse(r#""to be it""#).unwrap().whole_words), r#""+to+be +be+it""#);
    }

    #[test]
    fn a_snippet_marks_matches_at_the_starts_of_words() {
        let snippet = Query::parse("art").unwrap().snippet("The cart of\n modernArt");
        assert_eq!(snippet.0, [("The cart of modern".into(), false), ("Art".into(), true)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn no_search_leaves_its_quotes(text in "[a-cA-C数据库İ \"*():^-]{0,16}", message in "\\PC{0,200}") {
            indexed(&message);
            if let Some(query) = Query::parse(&text) {
                let outside: String = query.last_as_prefix.split('"').step_by(2).collect();
                prop_assert_eq!(outside.replace(" AND ", "").replace('*', ""), "");
                prop_assert!(query.snippet(&message).to_string().chars().count() <= SNIPPET_CHARS + 2);
            }
        }
    }

    #[test]
    fn a_mutated_search_finds_a_snippet_of_bounded_length() {
        let sample = "\"in the\" 数据库 applyDiscount İx cart.js";
        coppice_testkit::fuzz(&[sample], |text| {
            if let Some(query) = Query::parse(&text[..text.floor_char_boundary(1000)]) {
                assert!(!indexed(text).contains('"'));
                assert!(query.snippet(text).to_string().chars().count() <= SNIPPET_CHARS + 2);
            }
        });
    }
}

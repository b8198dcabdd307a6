//! A card stands only if its quotation is in its source.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use super::{
    records::{Card, Grade, Kind},
    text::pattern,
};

/// In letters and digits. Less would be found anywhere.
const SHORTEST_QUOTE: usize = 12;
const LONGEST_QUOTE: usize = 1_500;

/// The source's own words for `quote`, which may differ from them in case, spacing and punctuation.
pub fn locate<'a>(source: &'a str, quote: &str) -> Option<&'a str> {
    let letters = |text: &str| {
        let (mut folded, mut offsets) = (String::new(), Vec::new());
        for (offset, letter) in text.char_indices().filter(|(_, it)| it.is_alphanumeric()) {
            folded.extend(letter.to_lowercase());
            offsets.resize(folded.len(), offset);
        }
        (folded, offsets)
    };
    let ((wanted, _), (folded, offsets)) = (letters(quote), letters(source));
    let at = folded.find(&wanted).filter(|_| !wanted.is_empty())?;
    let (start, last) = (offsets[at], offsets[at + wanted.len() - 1]);
    // Whole words and numbers, so that "2 degrees" cannot be cut from "1.2 degrees".
    let joins = |it: char| narrow(it).is_ascii_alphanumeric() || ".,%-−–－$€£¥".contains(narrow(it));
    let start = source[..start].trim_end_matches(joins).len();
    let end = source.len() - source[source.ceil_char_boundary(last + 1)..].trim_start_matches(joins).len();
    Some(&source[start..end])
}

/// A full-width digit or point as the ASCII one.
fn narrow(character: char) -> char {
    match character {
        '０'..='９' | '．' => char::from((u32::from(character) - 0xfee0) as u8),
        _ => character,
    }
}

fn holds_number(text: &str, value: f64) -> bool {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"));
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[0-9]+(?:[.,][0-9]+|[ \u{a0}\u{202f}'’][0-9]{3}(?-u:\b))*(?:[eE][+-]?[0-9]+)?")
    });
    let text = &text.chars().map(narrow).collect::<String>();
    let english = NUMBER.find_iter(text).map(|number| (number, number.as_str().replace(',', "")));
    let local = LOCAL.find_iter(text).map(|number| (number, with_decimal_point(number.as_str())));
    english.chain(local).any(|(number, digits)| {
        digits.parse() == Ok(value.abs())
            && (value == 0.0 || ends_in_minus(&text[..number.start()]) == (value < 0.0))
    })
}

/// "1 234,5" as "1234.5". A comma before three digits stays, since it may part thousands.
fn with_decimal_point(number: &str) -> String {
    let number = number.replace(|it: char| it.is_whitespace() || "'’".contains(it), "");
    match number.rsplit_once(',') {
        Some((whole, fraction)) if fraction.len() != 3 => format!("{}.{fraction}", whole.replace('.', "")),
        _ => number,
    }
}

/// The dash of "10-20" or of "COVID-19" is none.
fn ends_in_minus(before: &str) -> bool {
    let joins = |it: char| it.is_ascii_alphanumeric() || "%％°℃年月日万亿-".contains(it);
    match before.trim_end_matches(['$', '€', '£', '¥']).strip_suffix(['-', '−', '–', '－']) {
        Some(rest) => !rest.ends_with(joins),
        None => ["minus", "Minus", "零下", "负"].iter().any(|word| before.trim_end().ends_with(word)),
    }
}

/// Puts the sources' own words in the card, or says why it cannot stand. `texts` are those of its sources.
pub fn verify(card: &mut Card, kind: Kind, texts: &[Option<&str>]) -> Result<(), String> {
    for text in [&mut card.title, &mut card.authors, &mut card.venue, &mut card.finding, &mut card.unit] {
        *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    if [&card.title, &card.authors, &card.finding].iter().any(|text| text.is_empty()) {
        return Err("It needs a title, authors and a finding.".into());
    }
    if locations(card) < if kind == Kind::Case { 2 } else { 1 } {
        return Err("It needs a source, and a case needs two different ones.".into());
    }
    for (source, text) in card.sources.iter_mut().zip(texts) {
        let location = &source.location;
        let text =
            text.ok_or_else(|| format!("{location} was not fetched, nor is it a text file of the user's."))?;
        let length = source.quote.chars().filter(|it| it.is_alphanumeric()).count();
        if !(SHORTEST_QUOTE..=LONGEST_QUOTE).contains(&length) {
            return Err(format!("A quotation needs {SHORTEST_QUOTE} to {LONGEST_QUOTE} letters."));
        }
        let found = locate(text, &source.quote);
        source.quote = found.ok_or_else(|| format!("The quotation is not in {location}."))?.into();
    }
    if kind == Kind::Case && texts.iter().all(|text| *text == texts[0]) {
        return Err("Its sources are one text under two names, and a case needs two different ones.".into());
    }
    match card.value {
        None if kind == Kind::Data => Err("A data card needs a value.".into()),
        Some(value) if !card.sources.iter().any(|source| holds_number(&source.quote, value)) => {
            Err(format!("The value {value} is not in the quotation."))
        }
        _ => Ok(()),
    }
}

pub fn locations(card: &Card) -> usize {
    card.sources.iter().map(|source| &source.location).collect::<BTreeSet<_>>().len()
}

pub fn repeats(card: &Card, earlier: &Card) -> bool {
    card.value == earlier.value
        && card.sources.first().map(|it| &it.quote) == earlier.sources.first().map(|it| &it.quote)
}

/// The cards that the auditor must compare with their sources: all of grade C, half of B and a tenth of A.
pub fn sample<'a>(cards: &[&'a Card]) -> Vec<&'a str> {
    let of_grade = |(grade, every)| cards.iter().filter(move |card| card.grade == grade).step_by(every);
    let grades = [(Grade::C, 1), (Grade::B, 2), (Grade::A, 10)];
    grades.into_iter().flat_map(of_grade).map(|card| card.id.as_str()).collect()
}

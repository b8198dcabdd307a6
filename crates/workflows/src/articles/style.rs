//! G14: eight habits of machine-written prose. The end matter is exempt, so the disclosure stays.

use serde::Deserialize;

use super::text::{Article, is_han, occurrences};

/// From the preset's `phrases.toml`. Each list holds both languages.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phrases {
    pub stock: Vec<String>,
    pub buzzwords: Vec<String>,
    pub slogans: Vec<String>,
    pub roles: Vec<String>,
    pub process: Vec<String>,
}

/// How many revisions that many habits call for.
pub fn revisions(habits: usize) -> usize {
    match habits {
        0..=2 => 0,
        3..=4 => 1,
        _ => 2,
    }
}

/// A sentence for each habit that the body has.
pub fn habits(article: &Article, phrases: &Phrases, has_voice: bool) -> Vec<String> {
    let paragraphs: Vec<_> = article.paragraphs().collect();
    let prose = paragraphs.join("\n");
    let (lower, length) = (prose.to_lowercase(), article.length());
    let counted = |list: &[String], least: usize| {
        let counts = list.iter().map(|phrase| (phrase.as_str(), occurrences(&lower, phrase)));
        let (found, counts): (Vec<_>, Vec<_>) = counts.filter(|(_, count)| *count >= least).unzip();
        (found.join(", "), counts.into_iter().sum::<usize>())
    };
    let (stock, buzzwords, slogans) =
        (counted(&phrases.stock, 3), counted(&phrases.buzzwords, 1), counted(&phrases.slogans, 1));
    // Items of a list may well open alike.
    let openings: Vec<_> =
        paragraphs.iter().map(|it| opening(it, 2).filter(|_| !it.starts_with("- "))).collect();
    let dashes = prose.replace("——", "—").matches('—').count();
    let triples = prose.split(['.', '!', '?', '。', '！', '？', '\n']).filter(|it| is_triple(it)).count();
    let selves = prose.replace("我国", "").replace("自我", "").matches('我').count()
        + prose.split(|it: char| !it.is_alphanumeric()).filter(|word| *word == "I").count();
    [
        (stock.1 > 0).then(|| format!("Stock phrases, three times or more: {}", stock.0)),
        three_alike(&openings).map(|opening| format!("Three paragraphs in a row open with: {opening}")),
        (buzzwords.1 >= 5).then(|| format!("Buzzwords: {}", buzzwords.0)),
        (dashes * 100 > length * 3).then(|| format!("Too many dashes: {dashes}")),
        (triples >= 3).then(|| format!("Sentences of three parallel clauses: {triples}")),
        (selves * 100 > length).then(|| format!("Too much of the first person: {selves}")),
        (!has_voice).then(|| "The auditor hears no personal voice.".into()),
        (slogans.1 >= 3).then(|| format!("Slogans: {}", slogans.0)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Its first two Han characters, or its first few words.
fn opening(text: &str, words: usize) -> Option<String> {
    let text = text.trim_start_matches(|it: char| !it.is_alphabetic());
    let opening = match is_han(text.chars().next()?) {
        true => text.chars().take(2).collect(),
        false => text.split_whitespace().take(words).collect::<Vec<_>>().join(" "),
    };
    Some(opening.to_lowercase())
}

fn three_alike(openings: &[Option<String>]) -> Option<&String> {
    openings.windows(3).find_map(|run| run[0].as_ref().filter(|_| run[0] == run[1] && run[1] == run[2]))
}

fn is_triple(sentence: &str) -> bool {
    let clauses = sentence.split([',', ';', '，', '；']).map(|it| it.trim_start().trim_start_matches("and "));
    three_alike(&clauses.map(|clause| opening(clause, 2)).collect::<Vec<_>>()).is_some()
}

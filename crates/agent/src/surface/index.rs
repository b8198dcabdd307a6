//! The keyword index: names that outlive the messages in which they stood, whatever a summary drops.

use std::{collections::HashMap, sync::LazyLock};

use coppice_protocol::{EventBody, KeywordIndex};
use regex::Regex;
use serde_json::Value;

use super::Shown;
use crate::secret_files::LEFT_OUT;

/// More are kept than the model is shown, so that a name can climb over several summaries.
const KEPT: usize = 96;
const LONGEST: usize = 160;
/// What the user and the model name counts for more than what a tool happens to print.
const SPOKEN: u32 = 4;
const COMMON: &str = "about above after again already always another because before being below between cannot \
    class const could description error every false first found function import lines might never other print \
    public return right should since still string their there these thing think those through under until using \
    value where which while would write";
/// Chinese has no spaces, so its terms are what stands between these particles.
const PARTICLES: &str = "的了是在和与及或把被给对从到我你他她它们这那就也都而请要不有个吗呢吧将并再又很让";

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[A-Za-z]:\\)?[A-Za-z0-9_@~./\\-]*[A-Za-z0-9_]|[\u{4E00}-\u{9FFF}]{2,}")
        .expect("the pattern is valid")
});

#[derive(Default)]
struct Tally {
    paths: HashMap<String, u32>,
    /// With the number of sightings.
    terms: HashMap<String, (u32, u32)>,
    versions: HashMap<String, u32>,
}

/// The index of these blocks, merged with those of the summaries among them.
pub(super) fn merged(blocks: &[Shown]) -> KeywordIndex {
    let mut tally = Tally::default();
    for block in blocks.iter().map(Shown::without_secret_files) {
        match &block.event.body {
            EventBody::User(message) => tally.scan(&message.text, SPOKEN),
            EventBody::ToolResult(result) => tally.scan(&result.text, 1),
            EventBody::Assistant(reply) => {
                tally.scan(&reply.text(), SPOKEN);
                let arguments = block.calls().filter_map(|call| serde_json::from_str(&call.arguments).ok());
                arguments.for_each(|value| tally.scan_values(&value));
            }
            body => body.compaction().into_iter().for_each(|summary| tally.inherit(&summary.index)),
        }
    }
    let terms =
        tally.terms.into_iter().filter(|(_, (_, seen))| *seen >= 2).map(|(term, (weight, _))| (term, weight));
    KeywordIndex { paths: heaviest(tally.paths), terms: heaviest(terms), versions: heaviest(tally.versions) }
}

fn heaviest(entries: impl IntoIterator<Item = (String, u32)>) -> Vec<(String, u32)> {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    entries.truncate(KEPT);
    entries
}

impl Tally {
    /// An old name need not qualify again, but fades, so that new ones can pass it.
    fn inherit(&mut self, index: &KeywordIndex) {
        let faded = |weight: u32| (weight * 3 / 4).max(1);
        for (tally, entries) in [(&mut self.paths, &index.paths), (&mut self.versions, &index.versions)] {
            entries
                .iter()
                .for_each(|(name, weight)| *tally.entry(name.clone()).or_default() += faded(*weight));
        }
        index.terms.iter().for_each(|(term, weight)| self.term(term, faded(*weight), 2));
    }

    fn term(&mut self, term: &str, weight: u32, seen: u32) {
        let entry = self.terms.entry(term.into()).or_default();
        *entry = (entry.0 + weight, entry.1 + seen);
    }

    fn scan_values(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.scan(text, SPOKEN),
            Value::Array(items) => items.iter().for_each(|item| self.scan_values(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.scan_values(field)),
            _ => {}
        }
    }

    fn scan(&mut self, text: &str, weight: u32) {
        for word in text.split(LEFT_OUT).flat_map(|part| WORD.find_iter(part)).map(|found| found.as_str()) {
            if !word.is_ascii() {
                let pieces = word.split(|character| PARTICLES.contains(character));
                pieces
                    .filter(|piece| (2..=8).contains(&piece.chars().count()))
                    .for_each(|piece| self.term(piece, weight, 1));
            } else if word.len() < 4 || word.len() > LONGEST {
            } else if is_version(word) {
                *self.versions.entry(word.into()).or_default() += weight;
            } else if is_path(word) {
                *self.paths.entry(word.into()).or_default() += weight;
            } else {
                for term in word.split(['.', '-', '/', '\\', '@', '~']).filter(|term| is_term(term)) {
                    let is_code = term.bytes().skip(1).any(|byte| !byte.is_ascii_lowercase());
                    self.term(term, if is_code { 4 * weight } else { weight }, 1);
                }
            }
        }
    }
}

fn is_version(word: &str) -> bool {
    let numbers = word.trim_start_matches('v').split('-').next().unwrap_or_default().split('.');
    let least = if word.starts_with('v') { 2 } else { 3 };
    (least..=3).contains(&numbers.clone().count())
        && numbers.clone().all(|number| number.parse::<u32>().is_ok())
}

/// Alone, `a.b` is more often a field than a file, so a bare name needs a well-known ending.
fn is_path(word: &str) -> bool {
    const ENDINGS: &str = "c cc cpp cs css go h html java js json jsx kt lock md php py rb rs sh sql swift toml ts tsx txt vue xml yaml yml";
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let ending =
        name.rsplit_once('.').map(|(_, ending)| ending).filter(|it| it.starts_with(char::is_alphabetic));
    match word.matches(['/', '\\']).count() {
        _ if word.starts_with("//") => false,
        0 => ending.is_some_and(|ending| ENDINGS.split(' ').any(|known| known == ending)),
        1 => ending.is_some(),
        _ => word.contains(char::is_alphabetic),
    }
}

fn is_term(word: &str) -> bool {
    static SET: LazyLock<std::collections::HashSet<&str>> = LazyLock::new(|| COMMON.split(' ').collect());
    word.len() >= 5
        && !word.starts_with(|first: char| first.is_ascii_digit())
        && !SET.contains(&*word.to_lowercase())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use coppice_protocol::{Event, SummaryAuthor, UserMessage};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::{Summary, Surface};

    fn log(surface: &mut Surface, body: EventBody) {
        let event =
            Event { id: coppice_db::new_id(), parent: None, seq: 0, session: "s".into(), time: 0, body };
        surface.apply(0, &Arc::new(event));
    }

    /// Adds a message, and covers everything with a summary that says nothing.
    fn forget(surface: &mut Surface, text: String) -> KeywordIndex {
        let text = text + &" a".repeat(2000);
        let message = UserMessage { text, ..UserMessage::default() };
        log(surface, EventBody::User(message));
        let span = surface.span(0..surface.blocks().len()).unwrap();
        let reshape = surface.replace(&span, Summary::notes("-", SummaryAuthor::Person)).unwrap();
        log(surface, EventBody::Reshape(reshape));
        surface.blocks()[0].event.body.compaction().unwrap().index.clone()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::with_cases(24) })]

        #[test]
        fn planted_names_outlive_twenty_empty_summaries(
            cycles in prop::collection::vec(("[a-z]{1,8}/[a-z_]{1,8}\\.rs", "[a-z]{3,8}_[a-z]{2,8}", "[ ,;:()`'\"\n，。]{1,3}"), 20),
        ) {
            let (mut surface, mut index) = (Surface::default(), KeywordIndex::default());
            for (path, term, gap) in &cycles {
                index = forget(&mut surface, format!("{gap}{path}{gap}{term}{gap}{term}{gap}"));
            }
            for (path, term, _) in &cycles {
                prop_assert!(index.paths.iter().any(|it| it.0 == *path), "{}", path);
                prop_assert!(index.terms.iter().any(|it| it.0 == *term), "{}", term);
            }
        }

        #[test]
        fn any_text_gives_a_bounded_index_of_its_own_words(
            texts in prop::collection::vec(r"([a-cA-C0-9_./\\@~-]{1,12}|[连接池的é ]| ){0,400}", 1..4),
        ) {
            let mut surface = Surface::default();
            let index = texts.iter().fold(KeywordIndex::default(), |_, text| forget(&mut surface, text.clone()));
            for entries in [&index.paths, &index.terms, &index.versions] {
                prop_assert!(entries.len() <= KEPT && entries.is_sorted_by(|a, b| a.1 >= b.1));
                prop_assert!(entries.iter().all(|(name, _)| texts.iter().any(|text| text.contains(name))));
            }
            let shown = index.shown().map(|(_, names)| names.join(", ")).concat();
            prop_assert!(shown.chars().count() <= 1200);
        }
    }

    #[test]
    fn paths_versions_and_terms_of_either_language_are_told_apart() {
        let mut tally = Tally::default();
        tally.scan(
            r"See src/db/pool.rs, ./a.py and C:\x\y.cs; and/or 3/4 at v1.2 or 10.0.3. self.max_idle should",
            1,
        );
        tally.scan("请把连接池的超时调大。", 1);
        let names = |entries| heaviest(entries).into_iter().map(|(name, _)| name).collect::<Vec<_>>();
        assert_eq!(names(tally.paths), ["./a.py", r"C:\x\y.cs", "src/db/pool.rs"]);
        assert_eq!(names(tally.versions), ["10.0.3", "v1.2"]);
        let terms = tally.terms.into_iter().map(|(term, (weight, _))| (term, weight)).collect();
        assert_eq!(names(terms), ["max_idle", "超时调大", "连接池"]);
    }
}

//! An article's text, taken apart: the body, its citation marks and the end matter.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

/// In English and Chinese. The first three list the cards of each kind, and the fourth is the disclosure.
pub const END_HEADINGS: [(&str, &str); 7] = [
    ("References", "参考文献"),
    ("Data sources", "数据来源"),
    ("Case sources", "案例来源"),
    ("Use of AI", "AI 使用声明"),
    ("Acknowledgements", "致谢"),
    ("Appendix", "附录"),
    ("Notes", "注释"),
];
pub const DISCLOSURE: usize = 3;

/// Also what was meant as a mark, such as `【L1】`.
static MARK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\[【] ?((?:[LDCldc][ -]?[0-9]+[,，、; ]*)+)[\]】]"));

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub struct Article<'a> {
    /// Without the end matter.
    pub body: &'a str,
    pub end: Vec<Section<'a>>,
    pub cited: BTreeSet<&'a str>,
    pub malformed: Vec<&'a str>,
}

pub struct Section<'a> {
    pub heading: &'a str,
    /// Its place in [`END_HEADINGS`].
    pub known: Option<usize>,
    /// Without the blank ones.
    pub lines: Vec<&'a str>,
    /// As it was written, without its heading.
    pub text: &'a str,
}

impl<'a> Article<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (mut body_length, mut end) = (0, Vec::<Section>::new());
        let (mut read, mut opened) = (0, 0);
        let foreign_end = end_of_foreign_headings(text);
        for whole in text.split_inclusive('\n') {
            read += whole.len();
            let line = whole.trim();
            let section = heading(line).map(|heading| {
                opened = read;
                Section { heading, known: known(heading), lines: Vec::new(), text: "" }
            });
            match (section, end.last_mut()) {
                (Some(section), None) if ends_body(section.known, &text[read..], read < foreign_end) => {
                    end.push(section)
                }
                (_, None) => body_length += whole.len(),
                (Some(section), Some(_)) => end.push(section),
                (None, Some(last)) => {
                    last.lines.extend(Some(line).filter(|line| !line.is_empty()));
                    last.text = &text[opened..read];
                }
            }
        }
        end.iter_mut().for_each(|section| section.text = section.text.trim());
        let body = &text[..body_length];
        let (mut cited, mut malformed) = (BTreeSet::new(), Vec::new());
        let prose = end.iter().filter(|it| it.known > Some(DISCLOSURE)).map(|it| it.text).chain([body]);
        for mark in prose.flat_map(|text| MARK.find_iter(text)).map(|mark| mark.as_str()) {
            match ids(mark) {
                Some(ids) => cited.extend(ids),
                None => malformed.push(mark),
            }
        }
        Self { body, end, cited, malformed }
    }

    /// The body's lines of prose.
    pub fn paragraphs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let is_prose = |line: &&str| !line.is_empty() && !line.starts_with(['#', '|', '!']);
        self.body.lines().map(str::trim).filter(is_prose)
    }

    /// Words, each Han character counting as one, without the citation marks.
    pub fn length(&self) -> usize {
        let count = |paragraph| {
            let text = MARK.replace_all(paragraph, "");
            let words = text.split(|it: char| it.is_whitespace() || is_han(it));
            han(&text) + words.filter(|word| word.contains(char::is_alphanumeric)).count()
        };
        self.paragraphs().map(count).sum()
    }

    /// The lines of the end lists, each with the card that it stands for.
    pub fn entries(&self) -> Vec<(&'a str, &'a str)> {
        let lists = self.end.iter().filter(|section| section.known.is_some_and(|it| it < DISCLOSURE));
        let entry = |line: &&'a str| Some((*ids(MARK.find(line)?.as_str())?.first()?, *line));
        lists.flat_map(|section| &section.lines).filter_map(entry).collect()
    }

    /// Paragraphs that give a quantity and cite nothing.
    pub fn unsourced_numbers(&self) -> Vec<&'a str> {
        static QUANTITY: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"[0-9] ?(?:%|％|per ?cent|[mb]illion|万|亿|倍)|[0-9],[0-9]{3}"));
        self.paragraphs().filter(|text| QUANTITY.is_match(text) && !MARK.is_match(text)).collect()
    }
}

/// Where the last heading ends that the end matter cannot have.
fn end_of_foreign_headings(text: &str) -> usize {
    let is_foreign = |line: &&str| heading(line.trim()).is_some_and(|heading| known(heading).is_none());
    text.len()
        - text.split_inclusive('\n').rev().take_while(|line| !is_foreign(line)).map(str::len).sum::<usize>()
}

/// Whether a heading begins the end matter. A body may have its own section on its data, or on the use of AI.
fn ends_body(place: Option<usize>, rest: &str, foreign_follows: bool) -> bool {
    let mut lines = rest.lines().map(str::trim).filter(|line| !line.is_empty());
    match place {
        Some(0) => true,
        Some(1..DISCLOSURE) => {
            lines.next().is_none_or(|line| line.trim_start_matches(['-', '*', ' ']).starts_with('['))
        }
        Some(DISCLOSURE) => !foreign_follows,
        _ => false,
    }
}

/// Of a well-formed mark: `[L01]` or `[L01, D02]`.
fn ids(mark: &str) -> Option<Vec<&str>> {
    let is_id = |id: &&str| {
        id.len() >= 3 && id.starts_with(['L', 'D', 'C']) && id[1..].bytes().all(|byte| byte.is_ascii_digit())
    };
    let inside = mark.strip_prefix('[')?.strip_suffix(']')?;
    inside.split([',', '，', '、', ';']).map(|id| Some(id.trim()).filter(is_id)).collect()
}

pub fn heading(line: &str) -> Option<&str> {
    line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ').map(str::trim)
}

fn known(heading: &str) -> Option<usize> {
    let folded = |text: &str| text.replace(|it: char| !it.is_alphabetic(), "").to_lowercase();
    let heading = folded(heading);
    END_HEADINGS
        .iter()
        .position(|(english, chinese)| heading == folded(english) || heading == folded(chinese))
}

pub fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}

fn han(text: &str) -> usize {
    text.chars().filter(|it| is_han(*it)).count()
}

/// How often a phrase stands in a text that is already in lower case. A Latin one must be whole words.
pub fn occurrences(text: &str, phrase: &str) -> usize {
    let phrase = phrase.trim().to_lowercase();
    let is_letter = |it: char| it.is_ascii_alphanumeric();
    let is_whole = |(at, _): &(usize, &str)| {
        let joins_before = phrase.starts_with(is_letter) && text[..*at].ends_with(is_letter);
        let joins_after = phrase.ends_with(is_letter) && text[at + phrase.len()..].starts_with(is_letter);
        !(joins_before || joins_after || phrase.is_empty())
    };
    text.match_indices(&phrase).filter(is_whole).count()
}

//! SRT and WebVTT: one reader for both, and a writer that gives back the same times.

use std::{fmt::Write, path::Path, sync::LazyLock};

use coppice_protocol::{Error, ErrorCode, Result};
use regex::{Captures, Regex};

const MAX_BYTES: u64 = 16 << 20;
const MAX_CUES: usize = 20_000;
/// Of the paragraphs before the first cue, so many are named.
const MAX_LEFT_OUT: usize = 20;

/// Styling, which is no part of the words: `<i>`, `<v Ann>`, `<00:01.000>`, `{\an8}`.
pub static TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"</?[A-Za-z][^<>\n]*>|<[0-9:.]+>|\{\\[^{}\n]*\}"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Srt,
    Vtt,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "srt" => Some(Self::Srt),
            "vtt" => Some(Self::Vtt),
            _ => None,
        }
    }

    pub fn extension(self) -> &'static str {
        if self == Self::Srt { "srt" } else { "vtt" }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cue {
    /// WebVTT's name for it. SRT's numbers are given afresh.
    pub id: String,
    /// In milliseconds.
    pub start: u64,
    pub end: u64,
    /// What follows the times on their line.
    pub settings: String,
    pub text: String,
    /// WebVTT's comments and styles that follow it.
    pub after: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub format: Format,
    /// Whatever stands before the first cue of a WebVTT file.
    pub header: String,
    pub cues: Vec<Cue>,
    /// Faults that lose no cue.
    pub warnings: Vec<String>,
}

/// UTF-8, unless the file has a byte-order mark or `encoding` names another.
pub fn read(path: &Path, shown: &str, encoding: &str) -> Result<Document> {
    let unreadable = |cause: &dyn std::fmt::Display| Error::io("read", shown.as_ref(), cause);
    let metadata = path.metadata().map_err(|cause| unreadable(&cause))?;
    if !metadata.is_file() {
        return Err(unreadable(&"it is not a file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, format!("{shown} is larger than 16 MiB.")));
    }
    let label = if encoding.is_empty() { "utf-8" } else { encoding };
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes())
        .ok_or_else(|| Error::invalid(format!("There is no encoding named {label}.")))?;
    let bytes = std::fs::read(path).map_err(|cause| unreadable(&cause))?;
    let (text, encoding, is_garbled) = encoding.decode(&bytes);
    if is_garbled || text.contains('\0') {
        return Err(Error::invalid(format!("{shown} is not {} text.", encoding.name()))
            .with_hint("Name its encoding, such as gbk, big5, shift_jis or windows-1252 (--encoding)."));
    }
    let mut document =
        parse(&text).map_err(|error| Error { message: format!("{shown}, {}", error.message), ..error })?;
    document.warnings.iter_mut().for_each(|warning| *warning = format!("{shown}, {warning}"));
    Ok(document)
}

/// `None` for a line of text.
fn timing(line: &str, number: usize) -> Result<Option<Cue>> {
    const TIME: &str = r"(?:([0-9]{1,4}):)?([0-5]?[0-9]):([0-5]?[0-9])(?:[,.]([0-9]{3}))?";
    static TIMING: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^{TIME}\s*-{{1,3}}\s?>\s*{TIME}(\s.*)?$")));
    static ATTEMPT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^\S*[0-9][:：]\S*[0-9]\s*[-–—]+\s?>|-->\s*[0-9]+:[0-9]|^[0-9]+:[0-9]+:[0-9]+[,.][0-9]{3}")
    });
    if !line.contains([':', '：']) {
        return Ok(None);
    }
    let Some(found) = TIMING.captures(line) else {
        let wrong = || {
            Error::invalid(format!(
                "line {number}: the times cannot be read: {}",
                coppice_store::excerpt(line, 80)
            ))
            .with_hint("Write them as 00:01:02,500 --> 00:01:04,000, with three digits of milliseconds.")
        };
        return if ATTEMPT.is_match(line) { Err(wrong()) } else { Ok(None) };
    };
    let part = |at| found.get(at).and_then(|it| it.as_str().parse::<u64>().ok()).unwrap_or(0);
    let time = |at| ((part(at) * 60 + part(at + 1)) * 60 + part(at + 2)) * 1000 + part(at + 3);
    let settings = found.get(9).map_or("", |it| it.as_str().trim()).into();
    Ok(Some(Cue { start: time(1), end: time(5), settings, ..Cue::default() }))
}

fn is_vtt_block(line: &str) -> bool {
    matches!(line, "STYLE" | "REGION") || matches!(line.split_whitespace().next(), Some("NOTE" | "WEBVTT"))
}

/// Takes the next cue's number or name off the end of the lines before its times. `counted` is the
/// previous cue's number, which tells a number from a last line of text such as "1984".
fn take_id<'a>(lines: &mut Vec<&'a str>, format: Format, counted: Option<u64>) -> &'a str {
    let Some(at) = lines.iter().rposition(|line| !line.is_empty()) else { return "" };
    let (stands_apart, is_adjacent) = (at > 0 && lines[at - 1].is_empty(), at + 1 == lines.len());
    let is_id = match lines[at].parse::<u64>() {
        Ok(_) if is_adjacent => stands_apart || counted.is_some(),
        Ok(number) => stands_apart && number.checked_sub(1) == Some(counted.unwrap_or(0)),
        Err(_) => format == Format::Vtt && stands_apart && is_adjacent && !is_vtt_block(lines[at]),
    };
    if is_id { lines.split_off(at)[0] } else { "" }
}

pub fn parse(text: &str) -> Result<Document> {
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}');
    let lines: Vec<_> = text.lines().map(|line| line.trim_matches(is_padding)).collect();
    let first = lines.iter().find(|line| !line.is_empty());
    let is_vtt = first.and_then(|line| line.get(..6)).is_some_and(|it| it.eq_ignore_ascii_case("WEBVTT"));
    let format = if is_vtt { Format::Vtt } else { Format::Srt };
    let mut document = Document { format, header: String::new(), cues: Vec::new(), warnings: Vec::new() };
    let (mut since, mut counted) = (vec![""], None);
    for (number, line) in (1..).zip(lines) {
        let Some(mut cue) = timing(line, number)? else {
            since.push(line);
            continue;
        };
        let id = take_id(&mut since, format, counted.or(document.cues.is_empty().then_some(0)));
        counted = id.parse().ok();
        cue.id = if is_vtt { id.into() } else { String::new() };
        document.close(&std::mem::take(&mut since));
        if cue.end < cue.start {
            document.warnings.push(format!("line {number}: the cue ends before it starts."));
        }
        if document.cues.len() == MAX_CUES {
            let message = format!("line {number}: a file may have {MAX_CUES} cues.");
            return Err(Error::new(ErrorCode::TooLarge, message).with_hint("Split it."));
        }
        document.cues.push(cue);
    }
    if document.cues.is_empty() {
        return Err(Error::invalid("which should be SRT or WebVTT, has no cues.")
            .with_hint("A cue starts with a line such as 00:00:01,000 --> 00:00:02,500."));
    }
    document.close(&since);
    Ok(document)
}

pub fn time(milliseconds: u64, format: Format) -> String {
    let (seconds, mark) = (milliseconds / 1000, if format == Format::Srt { ',' } else { '.' });
    format!(
        "{:02}:{:02}:{:02}{mark}{:03}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        milliseconds % 1000
    )
}

/// Text that can stand in a cue: a blank line, an arrow or a line of times would start another.
pub fn tidy(text: &str) -> String {
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let lines = lines.map(|line| line.replace(|c: char| c.is_control() && c != '\t', "").replace("-->", "→"));
    let defused = |line: String| if timing(&line, 0) == Ok(None) { line } else { line.replace(':', "∶") };
    lines.map(defused).collect::<Vec<_>>().join("\n")
}

/// Keeps the styling that both formats have.
fn converted(text: &str, to: Format) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{}|&[a-z]+;|[&<>]", TAG.as_str())));
    let part = |found: &Captures<'_>| match (found[0].to_lowercase().as_str(), to) {
        (tag @ ("<i>" | "</i>" | "<b>" | "</b>" | "<u>" | "</u>"), _) => tag.to_owned(),
        ("&", Format::Vtt) => "&amp;".into(),
        ("<", Format::Vtt) => "&lt;".into(),
        (">", Format::Vtt) => "&gt;".into(),
        ("&amp;", Format::Srt) => "&".into(),
        ("&lt;", Format::Srt) => "<".into(),
        ("&gt;", Format::Srt) => ">".into(),
        ("&nbsp;", Format::Srt) => "\u{a0}".into(),
        (other, _) if TAG.is_match(other) => String::new(),
        _ => found[0].into(),
    };
    tidy(&PART.replace_all(text, part))
}

impl Document {
    /// Gives the lines since the last times to their cue.
    fn close(&mut self, lines: &[&str]) {
        let is_vtt = self.format == Format::Vtt;
        for (at, block) in lines.split(|line| line.is_empty()).enumerate().filter(|(_, it)| !it.is_empty()) {
            let (text, separator) = match self.cues.last_mut() {
                None if is_vtt => (&mut self.header, "\n\n"),
                None if self.warnings.len() == MAX_LEFT_OUT => return,
                None => {
                    let start = coppice_store::excerpt(block[0], 40);
                    self.warnings.push(format!("before the first cue: \"{start}\" is left out."));
                    continue;
                }
                Some(cue) if is_vtt && at > 0 && is_vtt_block(block[0]) => (&mut cue.after, "\n\n"),
                Some(cue) => (&mut cue.text, "\n"),
            };
            *text += if text.is_empty() { "" } else { separator };
            *text += &block.join("\n");
        }
    }

    pub fn write(&self, format: Format) -> String {
        let (is_same, mut out) = (format == self.format, String::new());
        if format == Format::Vtt {
            _ = write!(out, "WEBVTT{}\n\n", self.header.get(6..).unwrap_or_default());
        }
        for (number, cue) in (1..).zip(&self.cues) {
            if format == Format::Srt {
                _ = writeln!(out, "{number}");
            } else if !cue.id.is_empty() {
                _ = writeln!(out, "{}", cue.id);
            }
            _ = write!(out, "{} --> {}", time(cue.start, format), time(cue.end, format));
            let text = if is_same { cue.text.clone() } else { converted(&cue.text, format) };
            let parts = [(" ", &cue.settings, is_same), ("\n", &text, true), ("\n\n", &cue.after, is_same)];
            for (before, part, _) in parts.iter().filter(|(_, part, is_kept)| *is_kept && !part.is_empty()) {
                _ = write!(out, "{before}{part}");
            }
            out += "\n\n";
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn cues(text: &str) -> Vec<(u64, u64, String)> {
        parse(text).unwrap().cues.into_iter().map(|cue| (cue.start, cue.end, cue.text)).collect()
    }

    #[test]
    fn untidy_files_give_the_cues_of_a_clean_one() {
        let clean = "1\n00:00:01,000 --> 00:00:02,500\nIt was\n1984\n\n2\n01:00:03,000 --> 01:00:04,000\n7\n";
        assert_eq!(cues(clean), [(1000, 2500, "It was\n1984".into()), (3_603_000, 3_604_000, "7".into())]);
        for untidy in [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', "\n\n"),
            clean.replace('\n', " \t\n"),
            clean.replace("\n\n", "\n"),
            clean.replace("\n\n2\n", "\n\n")[2..].into(),
            clean.replace("\n2\n", "\n\u{feff}90\n"),
            clean.replace(',', ".").replace(" --> ", "->"),
            format!("A title\n\n{clean}\n\n"),
            format!("webvtt\n{}", clean.replace("00:00:", "00:")),
        ] {
            assert_eq!(cues(&untidy), cues(clean), "{untidy:?}");
        }
    }

    #[test]
    fn wrong_times_are_named_by_their_line() {
        for times in ["00:00:01,5 --> 00:00:02,000", "00:00:61,000 --> 00:00:62,000", "00:00:01,000 -->"] {
            let error =
                parse(&format!("1\n00:00:00,000 --> 00:00:01,000\nHi\n\n2\n{times}\nHo")).unwrap_err();
            assert!(error.message.starts_with("line 6: "), "{error}");
        }
    }

    #[test]
    fn webvtt_keeps_its_extras_and_sheds_them_for_srt() {
        let text = "WEBVTT - Pilot\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n\
            00:00:01.000 --> 00:00:02.000 align:start\n<v Ann><i>Salt</i> &amp; pepper\n\nNOTE check this\n\n";
        let document = parse(text).unwrap();
        assert_eq!(document.write(Format::Vtt), text);
        assert_eq!(document.write(Format::Srt), "1\n00:00:01,000 --> 00:00:02,000\n<i>Salt</i> & pepper\n\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn what_is_written_reads_back_the_same(
            written in prop::collection::vec((0..400_000_000u64, 0..400_000_000u64, "[a1 2\n文>-]{0,12}"), 1..8),
            is_vtt: bool,
        ) {
            let format = if is_vtt { Format::Vtt } else { Format::Srt };
            let written: Vec<_> = written.into_iter().map(|(start, end, text)| (start, end, tidy(&text))).collect();
            let cue = |(start, end, text)| Cue { start, end, text, ..Cue::default() };
            let all = written.iter().cloned().map(cue).collect();
            let document = Document { format, header: String::new(), cues: all, warnings: Vec::new() };
            prop_assert_eq!(cues(&document.write(format)), written);
        }

        #[test]
        fn no_text_makes_it_panic(text in "(WEBVTT|NOTE|1|é|\n|\r|00:01.000 --> 00:02.000|-->|:| ){0,30}") {
            _ = parse(&text).map(|document| (document.write(Format::Srt), document.write(Format::Vtt)));
        }
    }

    #[test]
    fn mutated_subtitles_keep_their_times_when_they_are_written() {
        let samples = [
            "1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>树</i> é\r\n1984\r\n\r\n2\r\n01:00:03,000 --> 01:00:04,000\r\n{\\an8}7\r\n",
            "WEBVTT é\n\nSTYLE\n::cue {}\n\nintro\n00:01.000 --> 00:02.000 align:start\n<v Ann>树 &amp; b\n\nNOTE c\n",
        ];
        let times =
            |document: &Document| Vec::from_iter(document.cues.iter().map(|cue| (cue.start, cue.end)));
        coppice_testkit::fuzz(&samples, |text| {
            let Ok(document) = parse(text) else { return };
            for format in [Format::Srt, Format::Vtt] {
                assert_eq!(times(&parse(&document.write(format)).unwrap()), times(&document));
            }
        });
    }
}

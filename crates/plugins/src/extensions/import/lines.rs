//! A log as JSON values, one line in memory at a time.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
    sync::{Arc, LazyLock},
};

use coppice_agent::Config;
use coppice_protocol::{Error, ErrorCode, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;
use serde_json::Value;

const MAX_LOG_BYTES: u64 = 2 << 30;
/// Few logs unpack to more than this many times their size.
const USUAL_RATIO: u64 = 16;
const MAX_LINE_BYTES: u64 = 64 << 20;
const BUFFER_BYTES: usize = 128 * 1024;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub struct Lines {
    reader: BufReader<Box<dyn Read>>,
    file: Option<Arc<File>>,
    line: Vec<u8>,
    number: u64,
    pub bytes_read: u64,
    /// The first line that is not JSON, and how many there are.
    unreadable: Option<(u64, u64)>,
    is_cut: bool,
    /// Its keys are masked in every line.
    pub config: Arc<Config>,
}

struct Unpacked {
    text: Box<dyn Read>,
    file: Arc<File>,
    is_packed: bool,
}

fn unpacked(path: &Path) -> Result<Unpacked> {
    let open = || -> io::Result<Unpacked> {
        let file = Arc::new(File::open(path)?);
        let mut bytes = BufReader::new(file.clone());
        let is_packed = bytes.fill_buf()?.starts_with(&ZSTD_MAGIC);
        let text: Box<dyn Read> =
            if is_packed { Box::new(zstd::Decoder::with_buffer(bytes)?) } else { Box::new(bytes) };
        Ok(Unpacked { text, file, is_packed })
    };
    open().map_err(|cause| Error::new(ErrorCode::Io, format!("It cannot be read: {cause}.")))
}

/// Unpacking alone is many times faster than importing, so a log is measured as soon as it could
/// be too large: if its file is large, or unpacks unusually far.
pub struct SizeLimit<'a> {
    unmeasured: Option<&'a Path>,
}

impl<'a> SizeLimit<'a> {
    pub fn of(path: &'a Path) -> Result<Self> {
        let mut limit = Self { unmeasured: Some(path) };
        if file_bytes(path) > MAX_LOG_BYTES / USUAL_RATIO {
            limit.measure()?;
        }
        Ok(limit)
    }

    pub fn check(&mut self, lines: &Lines) -> Result<()> {
        if lines.bytes_read > lines.position() * USUAL_RATIO { self.measure() } else { Ok(()) }
    }

    fn measure(&mut self) -> Result<()> {
        let Some(path) = self.unmeasured.take() else { return Ok(()) };
        let (Unpacked { mut text, is_packed, .. }, mut buffer) = (unpacked(path)?, vec![0; BUFFER_BYTES]);
        let mut size = if is_packed { 0 } else { file_bytes(path) };
        while is_packed
            && size <= MAX_LOG_BYTES
            && let Ok(length @ 1..) = text.read(&mut buffer)
        {
            size += length as u64;
        }
        match size > MAX_LOG_BYTES {
            true => Err(Error::new(ErrorCode::TooLarge, "It holds more than 2 GiB of text.")),
            false => Ok(()),
        }
    }
}

fn file_bytes(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        let Unpacked { text, file, .. } = unpacked(path)?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text);
        Ok(Self { file: Some(file), ..Self::of(Box::new(text)) })
    }

    /// How much of the file has been read, in its own bytes.
    pub fn position(&self) -> u64 {
        self.file.as_deref().and_then(|mut file| file.stream_position().ok()).unwrap_or(0)
    }

    fn of(text: Box<dyn Read>) -> Self {
        let reader = BufReader::with_capacity(BUFFER_BYTES, text);
        Self {
            reader,
            file: None,
            line: Vec::new(),
            number: 0,
            bytes_read: 0,
            unreadable: None,
            is_cut: false,
            config: Arc::default(),
        }
    }

    /// The next object. A line that opens with one of the `skipped` types is not even parsed, and
    /// a blank one is `null`.
    pub fn next(&mut self, skipped: &[&str]) -> Result<Option<Value>> {
        self.line.clear();
        if !self.is_cut {
            let mut line = (&mut self.reader).take(MAX_LINE_BYTES + 1);
            self.is_cut = line.read_until(b'\n', &mut self.line).is_err();
        }
        if self.line.is_empty() {
            return Ok(None);
        }
        self.number += 1;
        self.bytes_read += self.line.len() as u64;
        if self.line.len() as u64 > MAX_LINE_BYTES {
            return Err(Error::new(
                ErrorCode::TooLarge,
                format!("Line {} is longer than 64 MiB.", self.number),
            ));
        }
        let kind = self.line.strip_prefix(br#"{"type":""#).unwrap_or_default();
        if self.line.trim_ascii().is_empty() || skipped.iter().any(|start| kind.starts_with(start.as_bytes()))
        {
            return Ok(Some(Value::Null));
        }
        let value = parse(&self.line, &self.config);
        if value.is_none() {
            self.unreadable.get_or_insert((self.number, 0)).1 += 1;
        }
        Ok(Some(value.unwrap_or_default()))
    }

    /// What was lost, once all is read.
    pub fn damage(&self) -> Option<String> {
        match self.unreadable {
            _ if self.is_cut => Some(format!("It is cut short or damaged after line {}.", self.number)),
            Some((line, 1)) => Some(format!("Line {line} cannot be read, and was left out.")),
            Some((line, count)) => {
                Some(format!("{count} lines cannot be read, and were left out. The first is line {line}."))
            }
            None => None,
        }
    }
}

/// JavaScript writes half of a surrogate pair where it has cut a text inside an emoji.
fn parse(line: &[u8], config: &Config) -> Option<Value> {
    static HALF: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}").expect("a valid pattern"));
    let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
    let text = config.mask_keys(text.into_owned());
    let value =
        serde_json::from_str(&text).or_else(|_| serde_json::from_str(&HALF.replace_all(&text, "\u{fffd}")));
    value.ok().filter(Value::is_object)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn half_an_emoji_does_not_cost_its_line() {
        assert_eq!(
            parse(br#"{"text":"cut \ud83d"}"#, &Config::default()),
            Some(json!({ "text": "cut \u{fffd}" }))
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_log_that_is_cut_anywhere_keeps_its_whole_lines(
            texts in prop::collection::vec("\\PC{0,12}", 1..8),
            cut in 0usize..200,
        ) {
            let log: String = texts.iter().map(|text| format!("{}\r\n", json!({ "text": text }))).collect();
            let kept = log.as_bytes()[..cut.min(log.len())].to_vec();
            let whole = kept.iter().filter(|byte| **byte == b'\n').count();
            let mut lines = Lines::of(Box::new(io::Cursor::new(kept)));
            for text in &texts[..whole] {
                prop_assert_eq!(lines.next(&[]).unwrap(), Some(json!({ "text": text })));
            }
        }
    }
}

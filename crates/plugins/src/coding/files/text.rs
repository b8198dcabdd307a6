//! Changing text while leaving a file's other bytes as they are.
//!
//! The model sees `\n` for every line ending and never a byte-order mark, so it writes neither.

use std::ops::Range;

use coppice_agent::Config;
use coppice_protocol::{Error, ErrorCode, Result};
use memchr::memmem;

const BOM: &[u8] = b"\xEF\xBB\xBF";

pub struct Replaced {
    pub bytes: Vec<u8>,
    pub count: usize,
    /// Of the first replacement, from 1.
    pub line: usize,
}

pub fn replace(file: &[u8], old: &str, new: &str, all: bool) -> Result<Replaced> {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    if old.is_empty() {
        return Err(Error::invalid("old_string is empty.").with_hint("Use write to create a file."));
    }
    if old == new {
        return Err(Error::invalid("old_string and new_string are the same."));
    }
    let (plain, dropped) = without_carriage_returns(file);
    let finder = memmem::Finder::new(&old);
    let starts: Vec<_> = finder.find_iter(&plain).collect();
    let line_of = |start: usize| 1 + memchr::memchr_iter(b'\n', &plain[..start]).count();
    let Some(&first) = starts.first() else {
        check_encoding(file, &old)?;
        return Err(Error::not_found("old_string was not found in the file.").with_hint(
            "It must match exactly, with its indentation and without line numbers. Read the file again.",
        ));
    };
    if !all && let Some(second) = finder.find(&plain[first + 1..]) {
        let (count, lines) = (starts.len().max(2), (line_of(first), line_of(first + 1 + second)));
        return Err(Error::invalid(format!(
            "old_string occurs {count} times, first on lines {} and {}.",
            lines.0, lines.1
        ))
        .with_hint("Include more of the surrounding text, or set replace_all."));
    }
    check_encoding(file, &new)?;
    let growth = starts.len().saturating_mul(new.len().saturating_sub(old.len()));
    if file.len().saturating_add(growth) as u64 > super::disk::MAX_FILE_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, "The file would be larger than 256 MiB."));
    }
    // In GBK and Shift JIS, the second byte of a character can look like ASCII.
    if str::from_utf8(file).is_err()
        && starts.iter().any(|&start| start > 0 && !plain[start - 1].is_ascii() && old.as_bytes()[0] >= b'@')
    {
        return Err(not_utf8());
    }

    // Only the part that differs is rewritten, so the lines around it keep their own endings.
    let (within_old, within_new) = differing(old.as_bytes(), new.as_bytes());
    let in_file = |offset: usize| offset + dropped.partition_point(|&newline| newline < offset);
    let mut bytes = Vec::with_capacity(file.len() + new.len());
    let (mut copied, last_newline) = (0, memchr::memrchr(b'\n', &plain));
    let mut line_ends = memchr::memchr_iter(b'\n', &plain).peekable();
    for start in &starts {
        let (from, to) = (start + within_old.start, start + within_old.end);
        bytes.extend_from_slice(&file[copied..in_file(from)]);
        while line_ends.next_if(|end| *end < from).is_some() {}
        let newline = line_ends.peek().copied().or(last_newline);
        let crlf = newline.is_some_and(|newline| dropped.binary_search(&newline).is_ok());
        extend_with_ending(&mut bytes, &new.as_bytes()[within_new.clone()], crlf);
        copied = in_file(to);
    }
    bytes.extend_from_slice(&file[copied..]);
    Ok(Replaced { bytes, count: starts.len(), line: line_of(first + within_old.start) })
}

/// New content for a file, with the byte-order mark and the line endings that it had.
pub fn rewrite(file: &[u8], content: &str) -> Result<Vec<u8>> {
    if content.contains(char::REPLACEMENT_CHARACTER) && str::from_utf8(file).is_err() {
        return Err(not_utf8());
    }
    let count = |ending: &str| memmem::find_iter(file, ending).count();
    let crlf = 2 * count("\r\n") > count("\n") && !content.contains('\r');
    let mut bytes =
        if file.starts_with(BOM) && !content.as_bytes().starts_with(BOM) { BOM.to_vec() } else { Vec::new() };
    extend_with_ending(&mut bytes, content.as_bytes(), crlf);
    Ok(bytes)
}

/// A key is masked in what the model reads; writing that back would destroy the key.
pub fn refuse_masked_key(file: &[u8], new: &str) -> Result<()> {
    if Config::has_mask(new) && !Config::has_mask(&String::from_utf8_lossy(file)) {
        return Err(Error::invalid("The text holds the mask that stands for a key, so nothing was written.")
            .with_hint("Use edit, and leave the line with the key alone."));
    }
    Ok(())
}

/// ASCII means the same in UTF-8 and in the legacy encodings; nothing else can be assumed to.
fn check_encoding(file: &[u8], text: &str) -> Result<()> {
    let utf16 =
        encoding_rs::Encoding::for_bom(file).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8);
    if utf16 || (!text.is_ascii() && str::from_utf8(file).is_err()) { Err(not_utf8()) } else { Ok(()) }
}

fn not_utf8() -> Error {
    Error::invalid("The file is not UTF-8, and this change could damage its characters.")
        .with_hint("Edit only ASCII text in it, or convert it with iconv.")
}

/// The bytes with each `\r\n` as `\n`, and the offsets of those `\n` in the result.
fn without_carriage_returns(file: &[u8]) -> (Vec<u8>, Vec<usize>) {
    let (mut plain, mut dropped, mut copied) = (Vec::with_capacity(file.len()), Vec::new(), 0);
    for position in memmem::find_iter(file, "\r\n") {
        plain.extend_from_slice(&file[copied..position]);
        dropped.push(plain.len());
        copied = position + 1;
    }
    plain.extend_from_slice(&file[copied..]);
    (plain, dropped)
}

/// The ranges that remain without the common start and end.
fn differing(old: &[u8], new: &[u8]) -> (Range<usize>, Range<usize>) {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    (start..old.len() - end, start..new.len() - end)
}

fn extend_with_ending(bytes: &mut Vec<u8>, text: &[u8], crlf: bool) {
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\n").filter(|_| crlf) {
            Some(body) => bytes.extend([body, b"\r\n"].concat()),
            None => bytes.extend_from_slice(line),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn edit(file: &[u8], old: &str, new: &str) -> Result<Vec<u8>> {
        replace(file, old, new, false).map(|replaced| replaced.bytes)
    }

    #[test]
    fn other_lines_keep_their_endings() {
        assert_eq!(edit(b"a\r\nb\nc\r\nd", "a\nb\nc\n", "a\nB\nc\n").unwrap(), b"a\r\nB\nc\r\nd");
        assert_eq!(
            edit(b"\xEF\xBB\xBFa\r\nb\r\n", "a\n", "a\nnew\n").unwrap(),
            b"\xEF\xBB\xBFa\r\nnew\r\nb\r\n"
        );
        assert_eq!(edit(b"a\r\nb", "b", "b\nc").unwrap(), b"a\r\nb\r\nc");
    }

    #[test]
    fn a_legacy_encoding_is_kept_or_the_edit_refused() {
        let gbk = b"// \xD6\xD0\x81a\nlet a = 1;\n";
        assert_eq!(edit(gbk, "= 1", "= 2").unwrap(), b"// \xD6\xD0\x81a\nlet a = 2;\n");
        assert!(edit(gbk, "= 1", "= 二").unwrap_err().message.contains("not UTF-8"));
        assert!(edit(gbk, "a\nlet", "b\nlet").unwrap_err().message.contains("not UTF-8"));
        assert!(edit(b"\xFF\xFEa\0", "a", "b").unwrap_err().message.contains("not UTF-8"));
        assert!(rewrite(gbk, "// \u{FFFD}\n").is_err());
    }

    #[test]
    fn many_matches_on_one_line_are_replaced_unless_the_result_is_too_large() {
        let file = "a,".repeat(100_000);
        assert_eq!(replace(file.as_bytes(), "a", "b", true).unwrap().bytes, "b,".repeat(100_000).as_bytes());
        assert!(
            replace(file.as_bytes(), "a", &file, true).is_err_and(|error| error.code == ErrorCode::TooLarge)
        );
    }

    #[test]
    fn overlapping_matches_are_ambiguous() {
        assert!(edit(b"x\nx\nx\n", "x\nx\n", "y\n").unwrap_err().message.contains("lines 1 and 2"));
    }

    #[test]
    fn a_rewrite_keeps_the_mark_and_the_endings() {
        assert_eq!(rewrite(b"\xEF\xBB\xBFold\r\n", "a\nb\n").unwrap(), b"\xEF\xBB\xBFa\r\nb\r\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn replacing_agrees_with_the_standard_library(
            text in "[ab中\n]{0,24}", old in "[ab中\n]{1,3}", new in "[ac丫\n]{0,3}", crlf: bool,
        ) {
            let saved = |text: &str| if crlf { text.replace('\n', "\r\n") } else { text.to_owned() };
            let text = text + "\n";
            match replace(saved(&text).as_bytes(), &old, &new, true) {
                Ok(replaced) => prop_assert_eq!(replaced.bytes, saved(&text.replace(&old, &new)).into_bytes()),
                Err(_) => prop_assert!(old == new || !text.contains(&old)),
            }
        }
    }
}

//! A file's bytes, by line.

use std::borrow::Cow;

use coppice_protocol::LineEnding;

/// Longer lines are clipped.
const SHOWN_BYTES: usize = 4_000;
/// How much of a clipped line is shown before the place of interest.
const LEAD_BYTES: usize = 40;

pub(crate) struct Lines<'a> {
    bytes: Cow<'a, [u8]>,
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let bytes = bytes.into();
        let mut ends: Vec<_> = memchr::memchr_iter(b'\n', &bytes).map(|newline| newline + 1).collect();
        if bytes.last().is_some_and(|&last| last != b'\n') {
            ends.push(bytes.len());
        }
        Self { bytes, ends }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// With its ending. Empty past the last line.
    pub fn raw(&self, index: usize) -> &[u8] {
        let Some(&end) = self.ends.get(index) else { return &[] };
        &self.bytes[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..end]
    }

    pub fn split(&self, index: usize) -> (&[u8], LineEnding) {
        match self.raw(index) {
            [content @ .., b'\r', b'\n'] => (content, LineEnding::Crlf),
            [content @ .., b'\n'] => (content, LineEnding::Lf),
            content => (content, LineEnding::None),
        }
    }

    pub fn content(&self, index: usize) -> &[u8] {
        self.split(index).0
    }

    /// The line as text. A long one is clipped around the byte at `focus`.
    pub fn shown(&self, index: usize, focus: usize) -> Cow<'_, str> {
        let line = self.content(index);
        if !is_long(line) {
            return String::from_utf8_lossy(line);
        }
        let starts_char = |&at: &usize| line.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
        let boundary = |at: usize| (at..at + 4).find(starts_char).unwrap_or(at).min(line.len());
        let start = boundary(focus.saturating_sub(LEAD_BYTES));
        let end = boundary(start + SHOWN_BYTES);
        let ellipsis = |clipped| if clipped { "…" } else { "" };
        let text = String::from_utf8_lossy(&line[start..end]);
        [ellipsis(start > 0), &text, ellipsis(end < line.len())].concat().into()
    }
}

pub(crate) fn is_long(line: &[u8]) -> bool {
    line.len() > SHOWN_BYTES
}

pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    const STRIDE: usize = 256;
    let strides = a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE)).take_while(|(a, b)| a == b).count();
    let done = strides * STRIDE;
    done + a[done..].iter().zip(&b[done..]).take_while(|(a, b)| a == b).count()
}

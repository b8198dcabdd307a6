//! Which words of a line changed.

use std::{ops::Range, time::Instant};

use super::{Change, compare};
use crate::lines::{Lines, common_prefix};

/// In a larger change, lines are paired by position alone.
const MAX_SEARCHED_LINES: usize = 48;
/// Lines with a smaller share in common count as unrelated, and get no marks.
const MIN_SHARED: f64 = 0.35;

pub(super) type Marks = Vec<Range<usize>>;

/// For each line on the shorter side of a change, the line on the other that it most likely
/// corresponds to, as `(old, new)`. `None` where position decides.
pub(super) fn partners(change: &Change, old: &Lines, new: &Lines) -> Option<Vec<(usize, usize)>> {
    let (removed, added) = (change.old.len(), change.new.len());
    if removed == added || removed.max(added) > MAX_SEARCHED_LINES {
        return None;
    }
    let pair = |short: usize, long: usize| match removed < added {
        true => (change.old.start + short, change.new.start + long),
        false => (change.old.start + long, change.new.start + short),
    };
    let mut next = 0;
    let best = |short: usize| {
        // Reversed, so that the first of equals wins.
        let candidates = (next..=short + removed.abs_diff(added)).rev();
        let long = candidates.max_by_key(|&long| {
            let (before, after) = pair(short, long);
            likeness(old.content(before).trim_ascii(), new.content(after).trim_ascii())
        })?;
        next = long + 1;
        Some(pair(short, long))
    };
    (0..removed.min(added)).map(best).collect()
}

fn likeness(a: &[u8], b: &[u8]) -> usize {
    common_prefix(a, b) + a.iter().rev().zip(b.iter().rev()).take(200).take_while(|(a, b)| a == b).count()
}

/// The changed parts of each line. Past the deadline they get coarser.
pub(super) fn marks(old: &str, new: &str, deadline: Instant) -> (Marks, Marks) {
    let (old_words, new_words) = (words(old), words(new));
    let changes = compare(&old_words, &new_words, deadline);
    let old_marks = byte_ranges(old, &old_words, changes.iter().map(|change| &change.old));
    let new_marks = byte_ranges(new, &new_words, changes.iter().map(|change| &change.new));
    let marked =
        |text: &str, marks: &Marks| marks.iter().map(|mark| text[mark.clone()].trim().len()).sum::<usize>();
    let total = old.trim().len() + new.trim().len();
    let changed = marked(old, &old_marks) + marked(new, &new_marks);
    if changed as f64 > total as f64 * (1.0 - MIN_SHARED) {
        Default::default()
    } else {
        (old_marks, new_marks)
    }
}

/// Runs of letters and of spaces. Any other character, and each of a script without spaces, stands alone.
fn words(text: &str) -> Vec<&str> {
    let is_letter = |c: char| c == '_' || c.is_alphanumeric() && c < '\u{2e80}';
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let joins = |c: char| is_letter(first) && is_letter(c) || first.is_whitespace() && c.is_whitespace();
        let length = rest.find(|c| !joins(c)).unwrap_or(rest.len()).max(first.len_utf8());
        words.push(&rest[..length]);
        rest = &rest[length..];
    }
    words
}

fn byte_ranges<'a>(text: &str, words: &[&str], changed: impl Iterator<Item = &'a Range<usize>>) -> Marks {
    let mut offsets = vec![0];
    for word in words {
        offsets.push(offsets[offsets.len() - 1] + word.len());
    }
    let mut marks = Marks::new();
    for range in changed.filter(|range| !range.is_empty()) {
        let (start, end) = (offsets[range.start], offsets[range.end]);
        match marks.last_mut() {
            Some(last) if text[last.end..start].trim().is_empty() => last.end = end,
            _ => marks.push(start..end),
        }
    }
    marks
}

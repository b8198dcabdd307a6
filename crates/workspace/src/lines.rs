//! Line diffs and three-way merges, on bytes.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

/// Git's rule: text has no NUL in its first 8,000 bytes.
pub fn is_text(bytes: &[u8]) -> bool {
    memchr::memchr(0, &bytes[..bytes.len().min(8000)]).is_none()
}

/// The diff behind every line count, hunk and merge. A line ends after `\n`, and includes it.
pub fn line_ops(before: &[u8], after: &[u8]) -> Vec<DiffOp> {
    ops(&split(before), &split(after))
}

pub(crate) fn split(bytes: &[u8]) -> Vec<&[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes).map(|at| at + 1).chain([bytes.len()]);
    ends.map(|end| &bytes[std::mem::replace(&mut start, end)..end]).filter(|line| !line.is_empty()).collect()
}

fn ops(before: &[&[u8]], after: &[&[u8]]) -> Vec<DiffOp> {
    similar::capture_diff_slices(Algorithm::Histogram, before, after)
}

/// A run of changed lines.
pub(crate) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub(crate) fn hunks(before: &[&[u8]], after: &[&[u8]]) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut old, mut new) = (0, 0);
    for op in ops(before, after) {
        let start = (old, new);
        (old, new) = (old + op.old_range().len(), new + op.new_range().len());
        match hunks.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            Some(last) if (last.old.end, last.new.end) == start => (last.old.end, last.new.end) = (old, new),
            _ => hunks.push(Hunk { old: start.0..old, new: start.1..new }),
        }
    }
    hunks
}

/// Lines added and removed.
pub(crate) fn count(before: &[u8], after: &[u8]) -> (u64, u64) {
    hunks(&split(before), &split(after)).iter().fold((0, 0), |(added, removed), hunk| {
        (added + hunk.new.len() as u64, removed + hunk.old.len() as u64)
    })
}

/// `after` with one run of changed lines as it was in `before`.
pub(crate) fn without_hunk(before: &[u8], after: &[u8], index: usize) -> Option<Vec<u8>> {
    let (before, after) = (split(before), split(after));
    let Hunk { old, new } = hunks(&before, &after).into_iter().nth(index)?;
    Some([&after[..new.start], &before[old], &after[new.end..]].concat().concat())
}

/// Applies both sides' edits to `base`. `None` if they touch the same line or insert at the same
/// place. Unlike in git, edits to neighbouring lines merge.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    let base = split(base);
    let sides = [split(ours), split(theirs)];
    let mut edits: Vec<(Range<usize>, &[&[u8]])> = Vec::new();
    for side in &sides {
        edits.extend(hunks(&base, side).into_iter().map(|hunk| (hunk.old, &side[hunk.new])));
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    edits.dedup();
    if edits.windows(2).any(|pair| pair[1].0.start < pair[0].0.end || pair[0].0 == pair[1].0) {
        return None;
    }
    let mut merged: Vec<&[u8]> = Vec::new();
    let mut at = 0;
    for (range, lines) in edits {
        merged.extend(base[at..range.start].iter().chain(lines));
        at = range.end;
    }
    merged.extend(&base[at..]);
    // A last line without an ending must not run into one that the other side appended.
    merged.iter().rev().skip(1).all(|line| line.ends_with(b"\n")).then(|| merged.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(base: &str, ours: &str, theirs: &str) -> Option<String> {
        let one_way = merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes());
        assert_eq!(one_way, merge(base.as_bytes(), theirs.as_bytes(), ours.as_bytes()));
        one_way.map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn edits_to_neighbouring_lines_merge() {
        assert_eq!(merged("a\nb\n", "A\nb\n", "a\nB\n").unwrap(), "A\nB\n");
        assert_eq!(merged("a\nb\n", "a\n", "a\nb\nc\n").unwrap(), "a\nc\n");
        assert_eq!(merged("a\nb\n", "a\nB\n", "a\nx\nb\n").unwrap(), "a\nx\nB\n");
    }

    #[test]
    fn the_same_edit_on_both_sides_is_made_once() {
        assert_eq!(merged("a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n").unwrap(), "A\nb\nC\n");
    }

    #[test]
    fn edits_to_one_place_conflict() {
        assert_eq!(merged("a\n", "b\n", "c\n"), None);
        assert_eq!(merged("a\n", "a\nb\n", "a\nc\n"), None);
        assert_eq!(merged("a\nb\nc\n", "c\n", "a\nx\nb\nc\n"), None);
    }

    #[test]
    fn lines_are_never_joined() {
        assert_eq!(merged("a\n", "a", "a\nb\n"), None);
    }
}

//! Line diffs and three-way merges, on bytes.

use std::{collections::HashMap, ops::Range};

use similar::{Algorithm, DiffOp, DiffTag};

/// Histogram's time grows with the square of the number of hunks: six seconds for every third line
/// of 50,000. Longer spans are first cut at lines that cannot be mistaken.
const HISTOGRAM_LINES: usize = 3000;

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

/// How many lines are the same at the start, and how many more at the end.
fn common_ends(before: &[&[u8]], after: &[&[u8]]) -> (usize, usize) {
    let same = |(old, new): &(&&[u8], &&[u8])| old == new;
    let start = before.iter().zip(after).take_while(same).count();
    (start, before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(same).count())
}

fn ops(before: &[&[u8]], after: &[&[u8]]) -> Vec<DiffOp> {
    let (start, end) = common_ends(before, after);
    if before.len() + after.len() - 2 * (start + end) <= HISTOGRAM_LINES {
        return similar::capture_diff_slices(Algorithm::Histogram, before, after);
    }
    let mut ops = Vec::new();
    let mut push = |op: DiffOp| match (ops.last_mut(), op) {
        (Some(DiffOp::Equal { len, .. }), DiffOp::Equal { len: more, .. }) => *len += more,
        _ => ops.push(op),
    };
    let (mut old, mut new) = (0, 0);
    for (old_end, new_end) in anchors(before, after).into_iter().chain([(before.len(), after.len())]) {
        match (old_end - old) + (new_end - new) {
            0 => Vec::new(),
            // By far the commonest span, and setting up a diff costs more than all the rest.
            2 if old_end == old + 1 && before[old] != after[new] => {
                vec![DiffOp::Replace { old_index: old, old_len: 1, new_index: new, new_len: 1 }]
            }
            1..=HISTOGRAM_LINES => {
                similar::capture_diff(Algorithm::Histogram, before, old..old_end, after, new..new_end)
            }
            _ => similar::capture_diff(Algorithm::Myers, before, old..old_end, after, new..new_end),
        }
        .into_iter()
        .for_each(&mut push);
        if old_end < before.len() {
            push(DiffOp::Equal { old_index: old_end, new_index: new_end, len: 1 });
        }
        (old, new) = (old_end + 1, new_end + 1);
    }
    ops
}

/// The longest sequence of lines that occur once on each side and in the same order, by position.
fn anchors(before: &[&[u8]], after: &[&[u8]]) -> Vec<(usize, usize)> {
    // For each line and side: how often it occurs, and where it last does.
    let mut seen: HashMap<&[u8], [(usize, usize); 2]> = HashMap::with_capacity(before.len());
    for (side, lines) in [before, after].into_iter().enumerate() {
        for (at, line) in lines.iter().enumerate() {
            let place = &mut seen.entry(line).or_default()[side];
            *place = (place.0 + 1, at);
        }
    }
    let unique = seen.into_values().filter(|[old, new]| (old.0, new.0) == (1, 1));
    let mut pairs: Vec<(usize, usize)> = unique.map(|[old, new]| (old.1, new.1)).collect();
    pairs.sort_unstable();

    // Patience sorting: `tails[n]` is the pair that ends the best sequence of length n + 1.
    let (mut tails, mut previous) = (Vec::<usize>::new(), Vec::new());
    for (index, (_, new)) in pairs.iter().enumerate() {
        let length = tails.partition_point(|tail| pairs[*tail].1 < *new);
        previous.push(tails[..length].last().copied());
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let backwards = std::iter::successors(tails.last().copied(), |index| previous[*index]);
    let mut anchors: Vec<_> = backwards.map(|index| pairs[index]).collect();
    anchors.reverse();
    anchors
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
    let (before, after) = (split(before), split(after));
    let (start, end) = common_ends(&before, &after);
    hunks(&before[start..before.len() - end], &after[start..after.len() - end])
        .iter()
        .fold((0, 0), |(added, removed), hunk| {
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
    edits.sort_by_key(|(range, lines)| (range.start, range.end, std::cmp::Reverse(lines.len())));
    // One side may have made the other's edit, and added lines beside it.
    edits.dedup_by(|(range, lines), (kept_range, kept)| {
        let is_part = !lines.is_empty() && (kept.starts_with(lines) || kept.ends_with(lines));
        range == kept_range && (lines == kept || is_part)
    });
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
        assert_eq!(merged("a\n", "A\n", "A\nb\n").unwrap(), "A\nb\n");
    }

    #[test]
    fn edits_to_one_place_conflict() {
        assert_eq!(merged("a\n", "b\n", "c\n"), None);
        assert_eq!(merged("a\n", "", "c\n"), None);
        assert_eq!(merged("a\n", "a\nb\n", "a\nc\n"), None);
        assert_eq!(merged("a\nb\nc\n", "c\n", "a\nx\nb\nc\n"), None);
    }

    #[test]
    fn the_ops_of_a_long_diff_tile_both_sides() {
        let text =
            |line: fn(usize) -> usize| (0..4000).map(|at| format!("{}\n", line(at))).collect::<String>();
        let before = text(|at| if at % 7 == 0 { 0 } else { at });
        for after in
            [text(|at| if at % 3 == 0 { at + 9000 } else { at }), text(|at| at * 37 % 4000), text(|_| 0)]
        {
            let (old, new) = (split(before.as_bytes()), split(after.as_bytes()));
            let (mut rebuilt, mut at) = (Vec::<&[u8]>::new(), 0);
            for op in ops(&old, &new) {
                assert_eq!((op.old_range().start, op.new_range().start), (at, rebuilt.len()));
                rebuilt.extend(if op.tag() == DiffTag::Equal {
                    &old[op.old_range()]
                } else {
                    &new[op.new_range()]
                });
                at = op.old_range().end;
            }
            assert_eq!((at, rebuilt), (old.len(), new));
        }
        let every_third = text(|at| if at % 3 == 0 { at + 9000 } else { at });
        assert_eq!(count(text(|at| at).as_bytes(), every_third.as_bytes()), (1334, 1334));
    }

    #[test]
    fn lines_are_never_joined() {
        assert_eq!(merged("a\n", "a", "a\nb\n"), None);
    }
}

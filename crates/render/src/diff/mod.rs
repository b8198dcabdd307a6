//! Diffs: as rows for the window, and as patches for git.

mod layout;
mod opaque;
mod patch;
mod prose;
mod text;
mod words;

use std::{ops::Range, time::Instant};

pub use opaque::opaque_diff;
pub use patch::{unified_hunks, unified_patch};
pub use prose::prose_diff;
use similar::{
    DiffOp, DiffTag,
    algorithms::{Capture, Compact, Replace, myers},
};
pub use text::TextDiff;

/// Unchanged lines shown on each side of a change.
const CONTEXT: usize = 3;

/// Adjacent removed and added lines, counted from 0.
#[derive(Clone)]
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

/// `similar`'s shorter call would compile all of its algorithms, nearly a megabyte.
fn compare(old: &[&str], new: &[&str], deadline: Instant) -> Vec<Change> {
    let mut ops = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut ops, old, 0..old.len(), new, 0..new.len(), Some(deadline));
    changes(&ops.into_inner().into_inner().into_ops())
}

fn changes(ops: &[DiffOp]) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    let (mut old, mut new) = (0, 0);
    for op in ops {
        let change = Change { old: old..old + op.old_range().len(), new: new..new + op.new_range().len() };
        (old, new) = (change.old.end, change.new.end);
        match changes.last_mut() {
            _ if op.tag() == DiffTag::Equal || change.old.is_empty() && change.new.is_empty() => {}
            Some(last) if last.old.end == change.old.start => (last.old.end, last.new.end) = (old, new),
            _ => changes.push(change),
        }
    }
    changes
}

//! Which lines fall on a page of a diff. Nothing here reads their text.

use std::{collections::HashSet, ops::Range};

use coppice_protocol::DiffView;

use super::{CONTEXT, Change};

const MAX_PAGE_ROWS: u32 = 1_000;

pub(super) enum Slot {
    /// Its id is its first old line.
    Gap {
        old: usize,
        lines: usize,
    },
    Same {
        old: usize,
        new: usize,
    },
    Changed {
        change: usize,
        old: Option<usize>,
        new: Option<usize>,
    },
}

pub(super) struct Layout {
    pub slots: Vec<Slot>,
    pub total: usize,
    pub hunks: Vec<u32>,
    page: Range<usize>,
}

impl Layout {
    pub fn new(changes: &[Change], old_lines: usize, view: &DiffView) -> Self {
        let start = view.offset as usize;
        let page = start..start + view.limit.min(MAX_PAGE_ROWS) as usize;
        let mut layout = Self { slots: Vec::new(), total: 0, hunks: Vec::new(), page };
        let unfolded: HashSet<_> = view.unfolded.iter().map(|&id| id as usize).collect();
        let (mut old, mut new) = (0, 0);
        for (index, change) in changes.iter().enumerate() {
            let after_change = if index == 0 { 0 } else { CONTEXT };
            layout.unchanged(old..change.old.start, new, (after_change, CONTEXT), &unfolded);
            layout.changed(index, change, view.split);
            (old, new) = (change.old.end, change.new.end);
        }
        layout.unchanged(old..old_lines, new, (if changes.is_empty() { 0 } else { CONTEXT }, 0), &unfolded);
        layout
    }

    fn unchanged(
        &mut self,
        old: Range<usize>,
        new: usize,
        (head, foot): (usize, usize),
        unfolded: &HashSet<usize>,
    ) {
        let same = |row: usize| Slot::Same { old: old.start + row, new: new + row };
        let hidden = old.len().saturating_sub(head + foot);
        // Folding a single line would save no row.
        if hidden < 2 || unfolded.contains(&(old.start + head)) {
            return self.rows(old.len(), same);
        }
        self.rows(head, same);
        self.rows(1, |_| Slot::Gap { old: old.start + head, lines: hidden });
        self.rows(foot, |row| same(head + hidden + row));
    }

    fn changed(&mut self, change: usize, Change { old, new }: &Change, split: bool) {
        self.hunks.push(self.total as u32);
        let added_from = if split { 0 } else { old.len() };
        self.rows(old.len().max(added_from + new.len()), |row| Slot::Changed {
            change,
            old: old.clone().nth(row),
            new: row.checked_sub(added_from).and_then(|row| new.clone().nth(row)),
        });
    }

    /// Counts the rows, and makes only those on the page.
    fn rows(&mut self, count: usize, slot: impl Fn(usize) -> Slot) {
        let first = self.total;
        self.total += count;
        let visible = self.page.start.max(first)..self.page.end.min(self.total);
        self.slots.extend(visible.map(|row| slot(row - first)));
    }
}

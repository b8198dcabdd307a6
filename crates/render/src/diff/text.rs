//! A text diff, rendered a page at a time.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use coppice_protocol::{Diff, DiffLine, DiffRow, DiffView, LineEnding};
use similar::DiffOp;

use super::{
    Change, changes,
    layout::{Layout, Slot},
    words::{self, Marks},
};
use crate::{
    highlight::{Syntax, highlight},
    html::{Spans, code_line},
    lines::{Lines, common_prefix, is_long},
};

/// For finding the changed words of a whole page.
const MARKING_TIME: Duration = Duration::from_millis(100);

pub struct TextDiff {
    syntax: Syntax,
    /// Indexed by [`OLD`] and [`NEW`].
    sides: [Lines<'static>; 2],
    changes: Vec<Change>,
}

const OLD: usize = 0;
const NEW: usize = 1;

impl TextDiff {
    /// `ops` are over lines split inclusively at `\n`.
    pub fn new(path: &str, before: Vec<u8>, after: Vec<u8>, ops: Vec<DiffOp>) -> Self {
        let sides = [Lines::new(before), Lines::new(after)];
        let syntax = Syntax::of_file(path, &sides[if sides[NEW].len() > 0 { NEW } else { OLD }]);
        Self { syntax, sides, changes: changes(&ops) }
    }

    pub fn page(&self, view: &DiffView) -> Diff {
        let Layout { slots, total, hunks, .. } = Layout::new(&self.changes, self.sides[OLD].len(), view);
        let shown = |slot: &Slot| match *slot {
            Slot::Gap { .. } => [None, None],
            Slot::Same { new, .. } => [None, Some(new)],
            Slot::Changed { old, new, .. } => [old, new],
        };
        let spans = [OLD, NEW].map(|side| {
            let wanted: Vec<_> = slots.iter().filter_map(|slot| shown(slot)[side]).collect();
            highlight(self.syntax, &self.sides[side], &wanted)
        });
        let mut page =
            Page { diff: self, spans, partners: HashMap::new(), deadline: Instant::now() + MARKING_TIME };
        Diff::Text { rows: slots.iter().map(|slot| page.row(slot)).collect(), total: total as u32, hunks }
    }
}

struct Page<'a> {
    diff: &'a TextDiff,
    spans: [HashMap<usize, Spans>; 2],
    /// By change.
    partners: HashMap<usize, Option<Vec<(usize, usize)>>>,
    deadline: Instant,
}

impl Page<'_> {
    fn row(&mut self, slot: &Slot) -> DiffRow {
        match *slot {
            Slot::Gap { old, lines } => DiffRow::Gap { id: old as u32, lines: lines as u32 },
            Slot::Same { old, new } => {
                let line = self.line(NEW, new, &self.diff.sides[NEW].shown(new, 0), &Marks::new(), None);
                DiffRow::Same { old: old as u32 + 1, line }
            }
            Slot::Changed { change, old, new } => DiffRow::Changed {
                removed: old.map(|index| self.changed_line(change, OLD, index)),
                added: new.map(|index| self.changed_line(change, NEW, index)),
            },
        }
    }

    fn changed_line(&mut self, change: usize, side: usize, index: usize) -> DiffLine {
        let [before, after] = &self.diff.sides;
        let Some((old, new)) = self.pair(change, side, index) else {
            let lines = &self.diff.sides[side];
            let ending = Some(lines.split(index).1).filter(|ending| *ending == LineEnding::None);
            return self.line(side, index, &lines.shown(index, 0), &Marks::new(), ending);
        };
        let endings = [before.split(old).1, after.split(new).1];
        let (old_content, new_content) = (before.content(old), after.content(new));
        let clipped = is_long(old_content) || is_long(new_content);
        let focus = if clipped { common_prefix(old_content, new_content) } else { 0 };
        let texts = [before.shown(old, focus), after.shown(new, focus)];
        let marks: [Marks; 2] = words::marks(&texts[OLD], &texts[NEW], self.deadline).into();
        self.line(
            side,
            index,
            &texts[side],
            &marks[side],
            (endings[OLD] != endings[NEW]).then_some(endings[side]),
        )
    }

    /// The old and new line of the pair that a changed line belongs to.
    fn pair(&mut self, change: usize, side: usize, index: usize) -> Option<(usize, usize)> {
        let lines = &self.diff.changes[change];
        let [before, after] = &self.diff.sides;
        match self.partners.entry(change).or_insert_with(|| words::partners(lines, before, after)) {
            Some(pairs) => pairs.iter().copied().find(|&(old, new)| [old, new][side] == index),
            None => {
                let position = index - [&lines.old, &lines.new][side].start;
                lines.old.clone().nth(position).zip(lines.new.clone().nth(position))
            }
        }
    }

    fn line(
        &self,
        side: usize,
        index: usize,
        text: &str,
        marks: &Marks,
        ending: Option<LineEnding>,
    ) -> DiffLine {
        // A clipped line has no spans, as it is too long to highlight.
        let mut html = String::new();
        code_line(&mut html, text, &self.spans[side][&index], marks);
        DiffLine { number: index as u32 + 1, html, ending }
    }
}

//! The block in `AGENTS.md` that tells other agents of the memory files. Coppice itself needs none.

use std::ops::Range;

use coppice_protocol::{Error, Result};

use super::folder::{Folder, markdown_within};
use crate::notes::{self, Document};

const FILE: &str = "AGENTS.md";
const START: &str = "<!-- coppice-memory:start -->";
const END: &str = "<!-- coppice-memory:end -->";
const TEXT: &str = "## Project memory

Before you start, read `memory/PROJECT.md`, `memory/DECISIONS.md` and the top of `memory/SESSIONS.md`.
When you have changed something, keep `PROJECT.md` true and add a dated entry at the top of the two logs.";

/// From the first marker to the end of the second. Nothing outside the two is ever changed.
fn block(document: &Document) -> Result<Option<Range<usize>>> {
    let all = |marker| document.0.match_indices(marker).map(|(at, _)| at).collect::<Vec<_>>();
    match (&all(START)[..], &all(END)[..]) {
        ([], []) => Ok(None),
        ([start], [end]) if start < end => Ok(Some(*start..end + END.len())),
        _ => Err(Error::invalid(format!("The memory block's markers in {FILE} do not pair up."))
            .with_hint(format!("Leave one {START} and one {END}, or neither."))),
    }
}

pub fn is_there(folder: &Folder) -> bool {
    let document = markdown_within(&folder.root, FILE).and_then(|path| notes::read(&path));
    document.ok().flatten().is_some_and(|document| document.0.contains(START))
}

pub fn set(folder: &Folder, on: bool) -> Result<()> {
    let whole = format!("{START}\n{TEXT}\n{END}");
    notes::edit(&markdown_within(&folder.root, FILE)?, |document| {
        let line_end = document.localised("\n");
        match (block(document)?, on) {
            (Some(range), true) => document.0.replace_range(range, &document.localised(&whole)),
            // One line end on each side, which a removal takes away again.
            (None, true) => {
                let lead = if document.0.is_empty() { "" } else { "\n" };
                document.0 += &document.localised(&format!("{lead}{whole}\n"));
            }
            (Some(range), false) => {
                let (before, after) = (&document.0[..range.start], &document.0[range.end..]);
                let after = after.strip_prefix(&line_end).unwrap_or(after);
                let shorter = before
                    .strip_suffix(&line_end)
                    .filter(|shorter| after.is_empty() || shorter.ends_with('\n'));
                document.0 = [shorter.unwrap_or(before), after].concat();
            }
            (None, false) => {}
        }
        Ok(())
    })
}

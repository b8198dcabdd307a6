//! Which changes bring an earlier line back as it was left.

use std::collections::{HashMap, HashSet};

use coppice_protocol::{Author, EventId, NodeDeed, Result};

use super::goal::{Mark, Wishes};
use crate::store::{Store, log::NODES_OF_MESSAGES, to_json, values};

/// A step's node, and one of its paths.
type Touch = (i64, String);

impl Wishes {
    /// Makes again what these messages' steps had changed.
    pub(super) fn redo(&mut self, store: &Store, messages: &[EventId]) -> Result<()> {
        let mut undone = store.changes_of_messages(messages, true)?;
        let undoers = undoers(store, messages)?;
        // What the person rolled back was gone from the line before they left it.
        undone.retain(|logged| {
            let undoer = undoers.get(&(logged.node, logged.path.clone()));
            logged.change.matters() && undoer.is_none_or(|undoer| !undoer.is_rollback)
        });
        let redone: HashSet<Touch> = undone.iter().map(|logged| (logged.node, logged.path.clone())).collect();
        let restores: HashSet<i64> = undoers.values().map(|undoer| undoer.node).collect();
        let restores = Vec::from_iter(restores);
        let sql = "SELECT restore, node, path FROM marks WHERE restore IN (SELECT value FROM json_each(?))";
        let marks = store.rows::<(i64, i64, String)>(sql, values![to_json(&restores)?])?;
        let is_wider = |(restore, node, path): &(i64, i64, String)| {
            let touch = (*node, path.clone());
            !redone.contains(&touch) || undoers.get(&touch).is_none_or(|undoer| undoer.node != *restore)
        };
        let wider: HashSet<Touch> = marks.into_iter().filter(is_wider).map(|it| (it.0, it.2)).collect();
        let written = store.changes_of_nodes(&restores)?;
        let mut written: HashMap<Touch, _> =
            written.into_iter().map(|logged| ((logged.node, logged.path), logged.change)).collect();

        for logged in undone {
            let restore = undoers.get(&(logged.node, logged.path.clone()));
            // The reverse of what the restore wrote keeps what the person had made of the steps' work.
            let change = match restore.map(|undoer| (undoer.node, logged.path.clone())) {
                Some(restore) if !wider.contains(&restore) => {
                    written.remove(&restore).map(|it| it.reversed())
                }
                _ => Some(logged.change),
            };
            let wish = self.paths.entry(logged.path).or_default();
            change.into_iter().for_each(|change| wish.then(change));
            wish.marks.push(Mark { node: logged.node, undone: false });
        }
        Ok(())
    }
}

struct Undoer {
    node: i64,
    is_rollback: bool,
}

/// The restore that last undid each change of these messages, unless it was pruned.
fn undoers(store: &Store, messages: &[EventId]) -> Result<HashMap<Touch, Undoer>> {
    let sql = format!(
        "SELECT node, path, max(marks.restore), label FROM marks JOIN nodes ON seq = marks.restore
         WHERE undone AND node IN ({NODES_OF_MESSAGES}) GROUP BY node, path"
    );
    let undoer = |(step, path, node, label): (i64, String, i64, String)| {
        let is_rollback = NodeDeed::read(Author::Restore, &label).is_some_and(|deed| deed.is_rollback());
        ((step, path), Undoer { node, is_rollback })
    };
    Ok(store.rows(&sql, values![to_json(&messages)?])?.into_iter().map(undoer).collect())
}

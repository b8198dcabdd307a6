//! Which changes bring an earlier line back as it was left.

use std::collections::{HashMap, HashSet};

use coppice_protocol::{EventId, RestoreId, Result, Timestamp};

use super::goal::{Mark, Wishes};
use crate::{
    store::{
        Store,
        log::{Logged, NODES_OF_MESSAGES},
        to_json, values,
    },
    tracker::Tracker,
};

/// A step's node, and one of its paths.
type Touch = (i64, String);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Resumption {
    /// The messages of the present line, from where the two part.
    pub present: Vec<EventId>,
    /// Those of the line to bring back.
    pub earlier: Vec<EventId>,
    /// The rest of the session's, since a rewind of only the chat or only the files parts the two.
    pub others: Vec<EventId>,
    pub left_by: Option<RestoreId>,
    /// Serves where `left_by` touched no file.
    pub left_at: Timestamp,
}

impl Tracker {
    pub(super) fn resume_wishes(&mut self, resumption: &Resumption) -> Result<Wishes> {
        let Resumption { present, earlier, others, .. } = resumption;
        let steps = self.steps_of(present, None)?;
        self.steps_of(earlier, None)?;
        let messages = [&present[..], earlier, others].concat();
        let left = leaving_node(&self.store, resumption)?;
        let undone_then = last_undoers(&self.store, &messages, left)?;
        let was_applied = |logged: &Logged| {
            logged.node < left && !undone_then.contains_key(&(logged.node, logged.path.clone()))
        };
        let mut applied = self.store.changes_of_messages(&messages, false)?;
        applied.retain(|logged| !was_applied(logged));
        let mut undone = self.store.changes_of_messages(&messages, true)?;
        undone.retain(|logged| logged.change.matters() && was_applied(logged));
        let mut wishes = self.reverting(applied, present, &steps)?;
        wishes.redo(&self.store, undone, &last_undoers(&self.store, &messages, i64::MAX)?)?;
        Ok(wishes)
    }
}

/// The first node that was logged after the line was left.
fn leaving_node(store: &Store, resumption: &Resumption) -> Result<i64> {
    if let Some(node) = resumption.left_by.as_ref().map(|id| store.seq_of_restore(id)).transpose()?.flatten()
    {
        return Ok(node);
    }
    let sql = "SELECT coalesce((SELECT seq FROM nodes WHERE time <= ? ORDER BY seq DESC LIMIT 1), 0) + 1";
    store.number(sql, values![resumption.left_at])
}

/// Of the changes of these messages that were undone just before `node`, the restore that did it.
fn last_undoers(store: &Store, messages: &[EventId], node: i64) -> Result<HashMap<Touch, i64>> {
    let sql = format!(
        "SELECT node, path, max(restore), undone FROM marks
         WHERE restore < ?2 AND node IN ({NODES_OF_MESSAGES}) GROUP BY node, path"
    );
    let marks = store.rows::<(i64, String, i64, bool)>(&sql, values![to_json(&messages)?, node])?;
    Ok(marks
        .into_iter()
        .filter_map(|(step, path, restore, undone)| undone.then_some(((step, path), restore)))
        .collect())
}

impl Wishes {
    /// Makes the `undone` changes again.
    fn redo(&mut self, store: &Store, undone: Vec<Logged>, undoers: &HashMap<Touch, i64>) -> Result<()> {
        let redone: HashSet<Touch> = undone.iter().map(|logged| (logged.node, logged.path.clone())).collect();
        let restores: HashSet<i64> = redone.iter().filter_map(|touch| undoers.get(touch).copied()).collect();
        let restores = Vec::from_iter(restores);
        let sql = "SELECT restore, node, path FROM marks WHERE restore IN (SELECT value FROM json_each(?))";
        let marks = store.rows::<(i64, i64, String)>(sql, values![to_json(&restores)?])?;
        let is_wider = |(restore, node, path): &(i64, i64, String)| {
            let touch = (*node, path.clone());
            !redone.contains(&touch) || undoers.get(&touch) != Some(restore)
        };
        let wider: HashSet<Touch> = marks.into_iter().filter(is_wider).map(|it| (it.0, it.2)).collect();
        let written = store.changes_of_nodes(&restores)?;
        let mut written: HashMap<Touch, _> =
            written.into_iter().map(|logged| ((logged.node, logged.path), logged.change)).collect();

        for logged in undone {
            let restore = undoers.get(&(logged.node, logged.path.clone()));
            // The reverse of what the restore wrote keeps what the person had made of the steps' work.
            let change = match restore.map(|restore| (*restore, logged.path.clone())) {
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

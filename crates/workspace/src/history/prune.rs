//! Keeping the store within its budget.
//!
//! The budget is for history: contents that the present tree does not hold. Past it, the steps of
//! the oldest turns merge into one node a turn, and then the oldest nodes go. Every node that is
//! left still names an exact state.

use std::collections::HashSet;

use coppice_protocol::{Author, PruneReport, Result};

use crate::{
    state::{ChangeMap, Id},
    store::{
        Batch, is_disk_full,
        log::{self, NewNode},
        values,
    },
    tracker::Tracker,
};

/// A restore can be reversed for at least this long.
const KEPT_RESTORE_MILLIS: i64 = 30 * 24 * 60 * 60 * 1000;

struct Node {
    seq: i64,
    pinned: bool,
    /// The user message, if the node is one step's and no restore has touched it.
    turn: Option<(String, String)>,
}

impl Tracker {
    pub fn prune_if_due(&mut self) -> Result<()> {
        let size = self.store.size()?;
        if size > self.options.max_store_bytes {
            // What could not be pruned last time cannot be now either.
            let last = self.store.number("SELECT pruned_bytes FROM summary", values![])? as u64;
            if size > last + self.options.max_store_bytes / 8 {
                self.prune()?;
            }
        }
        Ok(())
    }

    /// Prunes, and gives the freed space back to the disk.
    pub fn gc(&mut self) -> Result<PruneReport> {
        self.shrink(Self::prune)
    }

    /// Drops all history. The present tree becomes the first checkpoint.
    pub fn clear(&mut self) -> Result<PruneReport> {
        self.shrink(|tracker| {
            if tracker.saved == 0 {
                return Ok(());
            }
            let mut batch = Batch::default();
            batch.push(
                "DELETE FROM nodes; DELETE FROM changes; DELETE FROM marks; UPDATE summary SET review = NULL;
                 UPDATE steps SET node = NULL, status = 'pruned' WHERE node NOT NULL",
                values![],
            );
            tracker.append(&mut batch, NewNode::new(Author::Baseline, "First checkpoint"), &ChangeMap::new());
            tracker.must_save = true;
            tracker.publish(batch)?;
            tracker.sweep().map(drop)
        })
    }

    /// After a full disk: drops the contents of the checkpoint that was never published.
    pub fn reclaim(&mut self) -> Result<()> {
        let _ = self.store.empty_log();
        self.sound = false;
        // An unfinished restore needs contents that only its journal names.
        if !self.catch_up(false)? {
            self.sound = true;
            self.sweep()?;
        }
        self.store.compact()
    }

    fn shrink(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<PruneReport> {
        let bytes_before = self.store.bytes_on_disk();
        let _ = self.store.empty_log();
        match self.settle() {
            // Pruning may be what makes room for that step.
            Err(error) if is_disk_full(&error) => self.reclaim()?,
            settled => settled?,
        }
        let count = |tracker: &Self| tracker.store.number("SELECT count(*) FROM nodes", values![]);
        let nodes = count(self)?;
        work(self)?;
        self.store.compact()?;
        let checkpoints = (nodes - count(self)?) as u64;
        Ok(PruneReport { checkpoints, bytes_before, bytes_after: self.store.bytes_on_disk() })
    }

    fn prune(&mut self) -> Result<()> {
        // Other processes can then catch up from the saved tree, whatever happens to older nodes.
        self.must_save = self.saved != 0;
        self.publish(Batch::default())?;
        let (budget, mut history) = (self.options.max_store_bytes, self.sweep()?);
        for fold in [Self::merge_turns, Self::drop_nodes] {
            let nodes = if history > budget { self.prunable_nodes()? } else { Vec::new() };
            // A quarter more each time, oldest first, until there is some room to grow.
            for quarters in 1..=4 {
                if nodes.is_empty() || history <= budget / 4 * 3 {
                    break;
                }
                let mut batch = Batch::default();
                let last = nodes[(nodes.len() * quarters).div_ceil(4) - 1].seq;
                let mut oldest = self.prunable_nodes()?;
                oldest.retain(|node| node.seq <= last);
                fold(self, &mut batch, &oldest)?;
                self.store.commit(batch)?;
                history = self.sweep()?;
            }
        }
        self.store.execute("UPDATE summary SET pruned_bytes = ?", values![self.store.size()? as i64])
    }

    /// All nodes before the newest one, and before the newest turn.
    fn prunable_nodes(&self) -> Result<Vec<Node>> {
        let sql = "SELECT seq, author = 'manual' OR seq = ? OR restore NOT NULL AND time > ?, turns.session, message
             FROM nodes LEFT JOIN (SELECT node, session, message FROM steps GROUP BY node) AS turns
                 ON node = seq AND author = 'agent' AND seq NOT IN (SELECT node FROM marks)
                 AND NOT EXISTS (SELECT * FROM changes WHERE changes.node = seq AND undone)
             WHERE seq < ? AND seq < coalesce((SELECT min(node) FROM steps
                 WHERE message = (SELECT message FROM steps ORDER BY node DESC LIMIT 1)), seq + 1)
             ORDER BY seq";
        let reviewed = self.approved_baseline()?.map_or(0, |baseline| baseline.seq);
        let rows: Vec<(i64, bool, Option<String>, Option<String>)> =
            self.store.rows(sql, values![reviewed, coppice_db::now() - KEPT_RESTORE_MILLIS, self.head])?;
        Ok(rows
            .into_iter()
            .map(|(seq, pinned, session, message)| Node { seq, pinned, turn: session.zip(message) })
            .collect())
    }

    /// The steps of a turn become one node, which can still be rewound.
    fn merge_turns(&self, batch: &mut Batch, nodes: &[Node]) -> Result<()> {
        for run in nodes.chunk_by(|a, b| a.turn.is_some() && a.turn == b.turn) {
            if let [first, .., last] = run {
                self.fold_into_last(batch, first.seq, last.seq, true)?;
                // A new id, since the old one named a single step.
                let (id, label) = (coppice_db::new_id::<String>(), "Steps of one turn");
                batch
                    .push("UPDATE nodes SET id = ?, label = ? WHERE seq = ?", values![&*id, label, last.seq]);
                let sql = "UPDATE steps SET node = ?, id = ? WHERE message = ? AND node BETWEEN ? AND ?";
                let message = last.turn.as_ref().map(|(_, message)| &**message);
                batch.push(sql, values![last.seq, id, message, first.seq, last.seq]);
            }
        }
        Ok(())
    }

    /// The oldest nodes become the baseline. Those between two pinned nodes become one, of their net effect.
    fn drop_nodes(&self, batch: &mut Batch, nodes: &[Node]) -> Result<()> {
        for (index, run) in nodes.chunk_by(|a, b| !a.pinned && !b.pinned).enumerate() {
            let (Some(first), Some(last)) = (run.first(), run.last().filter(|last| !last.pinned)) else {
                continue;
            };
            self.fold_into_last(batch, first.seq, last.seq, index > 0)?;
            let (author, label) = match index {
                0 => (Author::Baseline, "Oldest checkpoint"),
                _ => (Author::Pruned, "Pruned checkpoints"),
            };
            let range = || values![first.seq, last.seq];
            batch.push(
                "UPDATE nodes SET id = iif(author = ?, id, ?), author = ?, label = ?, session = NULL, restore = NULL,
                     reverses = NULL WHERE seq = ?",
                values![author.name(), coppice_db::new_id::<String>(), author.name(), label, last.seq],
            );
            batch.push("UPDATE steps SET node = NULL, status = 'pruned' WHERE node BETWEEN ? AND ?", range());
            batch.push("DELETE FROM marks WHERE restore BETWEEN ? AND ?", range());
            batch.push("DELETE FROM marks WHERE node BETWEEN ? AND ?", range());
        }
        Ok(())
    }

    fn fold_into_last(&self, batch: &mut Batch, first: i64, last: i64, keep_changes: bool) -> Result<()> {
        batch.push("DELETE FROM changes WHERE node BETWEEN ? AND ?", values![first, last]);
        batch.push("DELETE FROM nodes WHERE seq >= ? AND seq < ?", values![first, last]);
        if keep_changes {
            let mut net = super::changes::between(&self.store, first - 1, last)?;
            net.retain(|_, change| change.before != change.after);
            log::add_changes(batch, last, &net);
        }
        Ok(())
    }

    /// Deletes the contents that nothing names. Returns the bytes that only history needs.
    fn sweep(&mut self) -> Result<u64> {
        self.review_at_head = None;
        let (live, mut needed) = (self.live_contents()?, self.past_contents()?);
        needed.extend(&live);
        let rows: Vec<(Vec<u8>, Option<Vec<u8>>, i64)> =
            self.store.rows("SELECT id, base, length(data) FROM objects", values![])?;
        let objects = rows.iter().filter_map(|(id, base, size)| {
            Some((Id::from_slice(id)?, base.as_deref().and_then(Id::from_slice), *size as u64))
        });
        let objects: Vec<(Id, Option<Id>, u64)> = objects.collect();
        let bases = |of: &HashSet<Id>| -> HashSet<Id> {
            objects.iter().filter(|(id, ..)| of.contains(id)).filter_map(|(_, base, _)| *base).collect()
        };
        let live_bases = bases(&live);
        needed.extend(bases(&needed));

        let (mut batch, mut history) = (Batch::default(), 0);
        for (id, _, size) in &objects {
            if !needed.remove(id) {
                batch.push("DELETE FROM objects WHERE id = ?", values![*id]);
            } else if !live.contains(id) && !live_bases.contains(id) {
                history += size;
            }
        }
        self.store.commit(batch)?;
        if needed.is_empty() {
            self.store.borrowed.release();
        }
        Ok(history)
    }
}

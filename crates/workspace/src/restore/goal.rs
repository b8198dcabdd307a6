//! Reads the log to say what a goal asks of each path. Nothing here looks at the workspace's files.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use coppice_protocol::{
    CheckpointId, Error, EventId, RestoreId, RestoreWarning, Result, Uncovered, UncoveredReason,
};
use serde::{Deserialize, Serialize};

use super::Goal;
use crate::{
    lines,
    state::{Change, State},
    store::{Store, log::Logged, to_json, values},
    tracker::Tracker,
};

const LISTED_UNCOVERED: usize = 12;
const LISTED_LONG_COMMANDS: usize = 3;
/// Long enough for the person to have saved a file meanwhile.
const LONG_COMMAND_MILLIS: i64 = 2000;

/// Sets whether one node's change to a path is undone.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub node: i64,
    pub undone: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// Keeps what others changed.
    Merge,
    /// Only if nobody changed the path.
    Exact,
    Overwrite,
}

#[derive(Default)]
pub(super) struct Wish {
    /// The changes to make, in order.
    pub changes: Vec<Change>,
    pub marks: Vec<Mark>,
    pub unclear: bool,
}

impl Wish {
    pub fn then(&mut self, change: Change) {
        // With nobody's edit between them, two changes are one.
        match self.changes.last_mut() {
            Some(last) if last.after == change.before => last.after = change.after,
            _ => self.changes.push(change),
        }
    }
}

pub(super) struct Wishes {
    pub method: Method,
    pub paths: BTreeMap<String, Wish>,
    /// Paths that are out of reach, to be listed as skipped.
    pub leftovers: BTreeSet<String>,
    pub warnings: Vec<RestoreWarning>,
}

impl Wishes {
    pub fn new(method: Method) -> Self {
        Self { method, paths: BTreeMap::new(), leftovers: BTreeSet::new(), warnings: Vec::new() }
    }

    fn undo(&mut self, logged: Logged) -> &mut Wish {
        let wish = self.paths.entry(logged.path).or_default();
        wish.then(logged.change.reversed());
        wish.marks.push(Mark { node: logged.node, undone: true });
        wish
    }

    /// Sets back the marks that the restores from `first` to `last` flipped on older nodes.
    fn unmark(&mut self, store: &Store, first: i64, last: i64) -> Result<()> {
        let sql = "SELECT node, path, undone, min(restore) FROM marks
             WHERE restore BETWEEN ?1 AND ?2 AND node < ?1 GROUP BY node, path ORDER BY node";
        for (node, path, undone) in store.rows::<(i64, String, bool)>(sql, values![first, last])? {
            self.paths.entry(path).or_default().marks.push(Mark { node, undone: !undone });
        }
        Ok(())
    }
}

/// A step's node, label, kind, HEAD and status.
pub(super) type StepRow = (Option<i64>, String, String, Option<String>, String);

impl Tracker {
    pub(super) fn wishes(&mut self, goal: &Goal) -> Result<Wishes> {
        match goal {
            Goal::Steps { undo } => self.steps_wishes(undo, None),
            Goal::StepsAfter { undo, checkpoint } => {
                self.steps_wishes(undo, Some(self.store.seq_of(checkpoint)?))
            }
            Goal::Resume(resumption) => self.resume_wishes(resumption),
            Goal::Merge { files, .. } => self.incoming_wishes(files),
            Goal::Reverse(restore) => self.reverse_wishes(restore),
            Goal::Checkpoint(checkpoint) => self.checkpoint_wishes(checkpoint),
            Goal::OneStep { checkpoint, hunk: None } => self.one_step_wishes(checkpoint),
            Goal::OneStep { checkpoint, hunk: Some((path, index)) } => {
                self.hunk_wishes(checkpoint, path, *index)
            }
        }
    }

    /// Fails if any of them was pruned.
    pub(super) fn steps_of(&self, messages: &[EventId], after: Option<i64>) -> Result<Vec<StepRow>> {
        let sql = "SELECT node, label, kind, head, status FROM steps
             WHERE message IN (SELECT value FROM json_each(?1)) AND (?2 IS NULL OR node > ?2) ORDER BY rowid";
        let steps: Vec<StepRow> = self.store.rows(sql, values![to_json(&messages)?, after])?;
        if steps.iter().any(|(.., status)| status == "pruned") {
            return Err(Error::checkpoints_gone("The checkpoints of that message have been pruned."));
        }
        Ok(steps)
    }

    fn steps_wishes(&mut self, undo: &[EventId], after: Option<i64>) -> Result<Wishes> {
        let steps = self.steps_of(undo, after)?;
        let mut applied = self.store.changes_of_messages(undo, false)?;
        applied.retain(|logged| after.is_none_or(|after| logged.node > after));
        self.reverting(applied, undo, &steps)
    }

    /// Reverts `applied`, with the warnings that the `steps` of the `undo` messages call for.
    pub(super) fn reverting(
        &mut self,
        mut applied: Vec<Logged>,
        undo: &[EventId],
        steps: &[StepRow],
    ) -> Result<Wishes> {
        // Steps that overlapped leave no doubt if all of them are being taken back.
        let sql = "SELECT node FROM steps WHERE node IN (SELECT seq FROM nodes WHERE seq >= ? AND author = 'unclear')
             AND (kind = 'background' OR message NOT IN (SELECT value FROM json_each(?)))";
        let oldest = applied.first().map(|logged| logged.node);
        let unclear: HashSet<(i64,)> =
            self.store.rows(sql, values![oldest, to_json(&undo)?])?.into_iter().collect();

        let mut wishes = Wishes::new(Method::Merge);
        wishes.leftovers = self.leftovers(&applied)?;
        applied.retain(|logged| logged.change.matters());
        let nodes: HashSet<i64> = applied.iter().map(|logged| logged.node).collect();
        for logged in applied.into_iter().rev() {
            let is_unclear = unclear.contains(&(logged.node,));
            wishes.undo(logged).unclear |= is_unclear;
        }

        wishes.warnings.extend(steps.first().and_then(|(_, _, _, head, _)| self.head_moved(head.clone())));
        for (node, label, _, _, status) in steps {
            if status == "killed" && node.is_some_and(|node| nodes.contains(&node)) {
                wishes.warnings.push(RestoreWarning::KilledStep { label: label.clone() });
            }
        }
        wishes.warnings.extend(self.long_commands(undo, &nodes)?);
        if steps.iter().any(|(_, _, kind, ..)| kind != "file") {
            let mut uncovered: Vec<Uncovered> = self.uncovered();
            uncovered.retain(|entry| entry.reason != UncoveredReason::Reserved);
            uncovered.sort_by_key(|entry| entry.path.matches('/').count());
            uncovered.truncate(LISTED_UNCOVERED);
            wishes.warnings.push(RestoreWarning::CommandsRan { uncovered });
        }
        Ok(wishes)
    }

    /// The longest of these messages' commands that have a part in `nodes`.
    fn long_commands(&self, messages: &[EventId], nodes: &HashSet<i64>) -> Result<Vec<RestoreWarning>> {
        // Steps that pruning has merged share an id.
        let sql = "SELECT label FROM steps
             WHERE message IN (SELECT value FROM json_each(?)) AND kind = 'command' GROUP BY id, chat_row
             HAVING max(millis) > ? AND max(node IN (SELECT value FROM json_each(?)))
             ORDER BY max(millis) DESC, id";
        let labels: Vec<(String,)> =
            self.store.rows(sql, values![to_json(&messages)?, LONG_COMMAND_MILLIS, to_json(nodes)?])?;
        let longest = labels.into_iter().take(LISTED_LONG_COMMANDS);
        Ok(longest.map(|(label,)| RestoreWarning::LongCommand { label }).collect())
    }

    fn reverse_wishes(&self, restore: &RestoreId) -> Result<Wishes> {
        let Some(seq) = self.store.seq_of_restore(restore)? else {
            return Err(Error::not_found(
                "That restore is not in this workspace's log; it may have been pruned.",
            ));
        };
        let mut wishes = Wishes::new(Method::Exact);
        for logged in self.store.changes_of_nodes(&[seq])? {
            wishes.undo(logged);
        }
        wishes.unmark(&self.store, seq, seq)?;
        Ok(wishes)
    }

    fn checkpoint_wishes(&mut self, checkpoint: &CheckpointId) -> Result<Wishes> {
        let seq = self.store.seq_of(checkpoint)?;
        let mut wishes = Wishes::new(Method::Overwrite);
        let since = self.store.changes_after(seq)?;
        wishes.leftovers = self.leftovers(&since)?;
        for Logged { node, path, change, .. } in since {
            let wish = wishes.paths.entry(path).or_default();
            wish.changes =
                vec![Change { before: change.after, ..*wish.changes.first().unwrap_or(&change.reversed()) }];
            wish.marks.push(Mark { node, undone: true });
        }
        wishes.unmark(&self.store, seq + 1, i64::MAX)?;
        wishes.paths.retain(|path, _| !crate::paths::is_outside(path));
        let head = self.store.head_at(seq)?;
        wishes.warnings.extend(self.head_moved(head));
        Ok(wishes)
    }

    fn one_step_wishes(&self, checkpoint: &CheckpointId) -> Result<Wishes> {
        let nodes = self.store.nodes_of(checkpoint)?;
        let mut wishes = Wishes::new(Method::Merge);
        let changes = self.store.changes_of_nodes(&nodes)?;
        wishes.leftovers = self.leftovers(&changes)?;
        let sql = "SELECT DISTINCT message FROM steps WHERE node IN (SELECT value FROM json_each(?))";
        let messages: Vec<(String,)> = self.store.rows(sql, values![to_json(&nodes)?])?;
        let messages: Vec<EventId> = messages.into_iter().map(|(message,)| message.into()).collect();
        let applied = changes.iter().filter(|logged| logged.change.matters() && !logged.undone);
        wishes.warnings = self.long_commands(&messages, &applied.map(|logged| logged.node).collect())?;
        // Whoever chooses an unclear node itself means it. Its step as a whole is another matter.
        let sql =
            "SELECT node FROM steps WHERE kind = 'background' AND node IN (SELECT value FROM json_each(?))
             AND id IN (SELECT id FROM steps WHERE kind = 'command' AND id = ?)";
        let unclear: Vec<(i64,)> = self.store.rows(sql, values![to_json(&nodes)?, checkpoint.as_str()])?;
        for logged in changes.into_iter().rev() {
            if logged.change.matters() && !logged.undone {
                let is_unclear = unclear.contains(&(logged.node,));
                wishes.undo(logged).unclear |= is_unclear;
            }
        }
        if let [node] = nodes[..] {
            wishes.unmark(&self.store, node, node)?;
        }
        Ok(wishes)
    }

    fn hunk_wishes(&self, checkpoint: &CheckpointId, path: &str, index: u32) -> Result<Wishes> {
        let missing = || Error::not_found(format!("Checkpoint {checkpoint} has no such change to {path}."));
        let logged = self.store.changes_of_nodes(&self.store.nodes_of(checkpoint)?)?;
        let marks: Vec<Mark> = logged
            .iter()
            .filter(|it| it.path == path)
            .map(|it| Mark { node: it.node, undone: true })
            .collect();
        let net = crate::store::log::net(logged);
        let mut change = *net.get(path).ok_or_else(missing)?;
        if change.before == State::Absent {
            // The diff of a renamed file is against its old self.
            let renamed = crate::history::changes::renames(&self.store, &net)?;
            change.before = renamed.get(path).map_or(change.before, |from| net[*from].before);
        }
        let reverted = match (change.before, change.after) {
            (State::File { id: before, .. }, State::File { id: after, mode }) => {
                let (old, new) = (self.store.content(before)?, self.store.content(after)?);
                let bytes = lines::without_hunk(&old, &new, index as usize).ok_or_else(missing)?;
                State::File { id: self.store.put(bytes, Some(after))?, mode }
            }
            (before, _) if index == 0 => before,
            _ => return Err(missing()),
        };
        let wish = Wish {
            changes: vec![Change { before: change.after, after: reverted }],
            marks: if reverted == net[path].before { marks } else { Vec::new() },
            unclear: false,
        };
        Ok(Wishes { paths: [(path.to_owned(), wish)].into(), ..Wishes::new(Method::Merge) })
    }

    fn head_moved(&mut self, then: Option<String>) -> Option<RestoreWarning> {
        let name = |head: &str| {
            if head.is_empty() { "no commit".to_owned() } else { head.chars().take(7).collect() }
        };
        let (then, now) = (then?, self.git_head()?);
        (then != now).then(|| RestoreWarning::HeadMoved { from: name(&then), to: name(&now) })
    }
}

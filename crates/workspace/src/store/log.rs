//! Nodes and their changes.

use coppice_protocol::{Author, CheckpointId, Error, EventId, RestoreId, Result};

use super::{Batch, Store, Value, to_json, values};
use crate::state::{self, Change, ChangeMap, State};

/// The nodes of the steps of the messages in a JSON array.
pub(crate) const NODES_OF_MESSAGES: &str =
    "SELECT node FROM steps WHERE message IN (SELECT value FROM json_each(?1))";

pub(crate) struct NewNode {
    pub id: CheckpointId,
    pub author: Author,
    pub label: String,
    pub session: Option<String>,
    pub restore: Option<String>,
    pub reverses: Option<String>,
}

impl NewNode {
    pub fn new(author: Author, label: impl Into<String>) -> Self {
        let id = coppice_db::new_id();
        Self { id, author, label: label.into(), session: None, restore: None, reverses: None }
    }

    pub fn add_to(self, batch: &mut Batch, seq: i64, head: Option<String>, changes: &ChangeMap) {
        let Self { id, author, label, session, restore, reverses } = self;
        let row =
            values![seq, id.0, coppice_db::now(), author.name(), label, session, head, restore, reverses];
        batch.insert("INSERT INTO nodes", row);
        add_changes(batch, seq, changes);
    }
}

pub(crate) fn add_changes(batch: &mut Batch, seq: i64, changes: &ChangeMap) {
    for (path, change) in changes {
        let row = values![seq, &**path, change.before, change.after, state::is_shown(changes, path, *change)];
        batch.insert("INSERT INTO changes (node, path, before, after, shown)", row);
    }
}

pub(crate) struct Logged {
    pub node: i64,
    pub path: String,
    pub change: Change,
    pub undone: bool,
}

pub(crate) fn net(changes: Vec<Logged>) -> ChangeMap {
    state::fold(changes.into_iter().map(|logged| (logged.path, logged.change)))
}

pub(crate) fn unknown_checkpoint(id: &str) -> Error {
    Error::not_found(format!("There is no checkpoint \"{id}\" in this workspace; it may have been pruned."))
        .with_hint("`coppice timeline` lists the checkpoints.")
}

impl Store {
    /// The changes that meet an SQL condition, oldest first and then by path.
    pub fn changes_where(&self, condition: &str, values: Vec<Value>) -> Result<Vec<Logged>> {
        let sql =
            format!("SELECT node, path, before, after, undone FROM changes WHERE {condition} ORDER BY 1, 2");
        let decode = |(node, path, before, after, undone): (i64, String, Vec<u8>, Vec<u8>, bool)| {
            let change = Change { before: State::decode(&before)?, after: State::decode(&after)? };
            Ok(Logged { node, path, change, undone })
        };
        self.rows(&sql, values)?.into_iter().map(decode).collect()
    }

    pub fn changes_after(&self, seq: i64) -> Result<Vec<Logged>> {
        self.changes_where("node > ?", values![seq])
    }

    /// The changes of these messages' steps that are undone, or those that are not.
    pub fn changes_of_messages(&self, messages: &[EventId], undone: bool) -> Result<Vec<Logged>> {
        let condition = format!("node IN ({NODES_OF_MESSAGES}) AND undone = ?2");
        self.changes_where(&condition, values![to_json(&messages)?, undone])
    }

    pub fn changes_of_nodes(&self, nodes: &[i64]) -> Result<Vec<Logged>> {
        self.changes_where("node IN (SELECT value FROM json_each(?))", values![to_json(&nodes)?])
    }

    /// The node with this id. A step that ran beside others can have several, which its own id names.
    pub fn nodes_of(&self, id: &CheckpointId) -> Result<Vec<i64>> {
        for sql in [
            "SELECT seq FROM nodes WHERE id = ?",
            "SELECT node FROM steps WHERE id = ? AND node NOT NULL ORDER BY node",
        ] {
            let nodes: Vec<(i64,)> = self.rows(sql, values![id.as_str()])?;
            if !nodes.is_empty() {
                return Ok(nodes.into_iter().map(|(seq,)| seq).collect());
            }
        }
        Err(unknown_checkpoint(id.as_str()))
    }

    /// The place in the log of the state that a checkpoint leaves.
    pub fn seq_of(&self, id: &CheckpointId) -> Result<i64> {
        Ok(self.nodes_of(id)?.pop().unwrap_or_default())
    }

    /// Git's HEAD when a node was logged: empty before the first commit, `None` without git.
    pub fn head_at(&self, seq: i64) -> Result<Option<String>> {
        Ok(self.row("SELECT head FROM nodes WHERE seq = ?", values![seq])?.and_then(|(head,)| head))
    }

    pub fn checkpoint_of_restore(&self, id: &RestoreId) -> Result<Option<CheckpointId>> {
        let sql = "SELECT id FROM nodes WHERE restore = ? ORDER BY seq DESC LIMIT 1";
        Ok(self.row::<(String,)>(sql, values![id.as_str()])?.map(|(id,)| id.into()))
    }

    pub fn seq_of_restore(&self, id: &RestoreId) -> Result<Option<i64>> {
        let sql = "SELECT seq FROM nodes WHERE restore = ? ORDER BY seq DESC LIMIT 1";
        Ok(self.row(sql, values![id.as_str()])?.map(|(seq,)| seq))
    }
}

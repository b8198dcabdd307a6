//! Events that happened elsewhere. They keep their times, and cost nothing here.
//!
//! They are stored in batches that nothing reaches, and a session's head moves onto them last, so
//! an import that is killed shows no half of a session.

use std::{collections::HashMap, ops::Range};

use coppice_db::{Database, OrStorageError};
use coppice_protocol::{
    Error, EventBody, EventId, Line, ModelChoice, Origin, Permission, Result, SessionId, StateVersions,
    Timestamp, Totals,
};
use serde::{Deserialize, Serialize};

use crate::{Store, excerpt, from_json, to_json};

/// Events whose parents are stored, or come before them.
#[derive(Default)]
pub struct Batch {
    events: Vec<Stub>,
    /// Their JSON, end to end.
    bodies: Vec<u8>,
}

struct Stub {
    id: EventId,
    parent: Option<EventId>,
    time: Timestamp,
    is_user: bool,
    state: Option<String>,
    body: Range<usize>,
}

impl Batch {
    /// `json` is `body`'s.
    pub fn push(
        &mut self,
        id: EventId,
        parent: Option<EventId>,
        time: Timestamp,
        body: &EventBody,
        json: &[u8],
    ) {
        let start = self.bodies.len();
        self.bodies.extend_from_slice(json);
        let state = if let EventBody::State { key, .. } = body { Some(key.clone()) } else { None };
        let is_user = matches!(body, EventBody::User(_));
        self.events.push(Stub { id, parent, time, is_user, state, body: start..self.bodies.len() });
    }

    /// A step of another session may have to wait for a batch.
    pub fn is_full(&self) -> bool {
        self.bodies.len() > 2 << 20 || self.events.len() >= 4000
    }
}

/// What the batches of one session have done so far.
#[derive(Default)]
pub struct Written {
    seqs: Vec<Range<i64>>,
    /// The last event that another session had logged already, and that session.
    pub shared: Option<(i64, SessionId)>,
}

impl Written {
    pub fn is_empty(&self) -> bool {
        self.seqs.is_empty()
    }
}

/// A session apart from its events. It is also the first line of an export.
#[derive(Serialize, Deserialize)]
pub struct Portable {
    pub id: SessionId,
    pub title: String,
    pub cwd: String,
    pub head: EventId,
    pub updated_at: Timestamp,
    pub origin: Option<Origin>,
    pub model: Option<ModelChoice>,
    pub archived: bool,
    pub pinned: bool,
    pub totals: Totals,
    pub lines: Vec<Line>,
}

/// An earlier import of a log.
#[derive(sqlx::FromRow)]
pub struct Earlier {
    pub session: String,
    pub entries: i64,
    pub stamp: String,
    /// The conversation has neither gone on nor been rewound here.
    pub untouched: bool,
}

pub struct Adoption<'a> {
    pub source: &'a SessionId,
    pub session: &'a Portable,
    pub permission: Permission,
    pub written: &'a Written,
    pub entries: i64,
    pub stamp: &'a str,
}

#[derive(Clone)]
struct Place {
    seq: i64,
    tree: String,
    states: String,
    /// Of an event that was stored before this batch.
    session: Option<String>,
}

impl Store {
    pub async fn earlier_import(&self, source: &SessionId) -> Result<Option<Earlier>> {
        let query =
            "SELECT s.id AS session, coalesce(i.entries, 0) AS entries, coalesce(i.stamp, '') AS stamp,
                 s.head IS i.head AS untouched
             FROM sessions s LEFT JOIN imports i ON i.source = ?1
             WHERE s.id = coalesce((SELECT session FROM imports WHERE source = ?1), ?1)";
        let query = sqlx::query_as(query).bind(source.as_str());
        query.fetch_optional(&mut *self.db.writer().await).await.or_storage()
    }

    /// Stores those events of the batch that are not stored yet.
    pub async fn import_batch(&self, session: &SessionId, batch: Batch, written: &mut Written) -> Result<()> {
        let mut named: Vec<&EventId> = Vec::new();
        for event in &batch.events {
            let last = named.last().copied();
            named.extend(event.parent.as_ref().filter(|parent| Some(*parent) != last));
            named.push(&event.id);
        }
        let named = to_json(&named)?;
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let query = "SELECT e.id, e.seq, e.tree, e.states, e.session
             FROM json_each(?) j CROSS JOIN events e ON e.id = j.value";
        let query = sqlx::query_as::<_, (String, i64, String, String, String)>(query).bind(named);
        let mut places = HashMap::new();
        for (id, seq, tree, states, session) in query.fetch_all(&mut *tx).await.or_storage()? {
            places.insert(EventId(id), Place { seq, tree, states, session: Some(session) });
        }
        let query = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0) + 1";
        let first: i64 = sqlx::query_scalar(query).fetch_one(&mut *tx).await.or_storage()?;

        let mut rows = Vec::new();
        for Stub { id, parent, time, is_user, state, body } in batch.events {
            if let Some(known) = places.get(&id) {
                if let Some(other) = known.session.as_ref().filter(|other| **other != session.0) {
                    written.shared = Some((known.seq, other.as_str().into()));
                }
                continue;
            }
            let (parent, tree, mut states) = match parent.map(|parent| places.get(&parent).ok_or(parent)) {
                None => (None, session.0.clone(), "{}".to_owned()),
                Some(Ok(parent)) => (Some(parent.seq), parent.tree.clone(), parent.states.clone()),
                Some(Err(parent)) => return Err(Error::invalid(format!("The event {parent} is missing."))),
            };
            let seq = first + rows.len() as i64;
            if let Some(key) = state {
                let mut versions: StateVersions = from_json(&states, "states")?;
                versions.insert(key, seq);
                states = to_json(&versions)?;
            }
            rows.push(to_json(&(
                seq,
                &id,
                parent,
                &tree,
                time,
                is_user,
                &states,
                body.start + 1,
                body.len(),
            ))?);
            places.insert(id, Place { seq, tree, states, session: None });
        }
        if rows.is_empty() {
            return Ok(());
        }
        // One statement, since each costs a trip to SQLite's thread.
        let insert = "INSERT INTO events (seq, id, parent, tree, session, time, is_user, states, body)
             SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, ?1, value ->> 4, value ->> 5, value ->> 6,
                 CAST(substr(?2, value ->> 7, value ->> 8) AS TEXT)
             FROM json_each(?3)";
        let insert = sqlx::query(insert).bind(session.as_str()).bind(batch.bodies);
        insert.bind(format!("[{}]", rows.join(","))).execute(&mut *tx).await.or_storage()?;
        tx.commit().await.or_storage()?;
        written.seqs.push(first..first + rows.len() as i64);
        Ok(())
    }

    /// Takes back batches that no session adopted.
    pub async fn discard_import(&self, written: Written) -> Result<()> {
        for seqs in written.seqs.into_iter().rev() {
            let query = sqlx::query("DELETE FROM events WHERE seq >= ? AND seq < ?").bind(seqs.start);
            query.bind(seqs.end).execute(&mut *self.db.writer().await).await.or_storage()?;
        }
        Ok(())
    }

    /// Makes the session, or moves its head. The caller holds the session's lock.
    pub async fn adopt_import(&self, adoption: Adoption<'_>) -> Result<()> {
        let Adoption { source, session, permission, written, entries, stamp } = adoption;
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let is_whole =
            "SELECT NOT EXISTS (SELECT 1 FROM json_each(?) j WHERE j.value NOT IN (SELECT id FROM events))";
        let mut ends = vec![&session.head];
        for line in &session.lines {
            ends.extend([&line.base, &line.tip]);
        }
        let is_whole = sqlx::query_scalar::<_, bool>(is_whole).bind(to_json(&ends)?);
        if !is_whole.fetch_one(&mut *tx).await.or_storage()? {
            return Err(Error::invalid("It ends before the session does."));
        }
        sqlx::query(
            "INSERT OR IGNORE INTO workspaces (id, path, used_at) SELECT ?1, ?2, ?3
                 WHERE NOT EXISTS (SELECT 1 FROM sessions WHERE id = ?4);
             INSERT INTO sessions (id, workspace, tree, head, forked_from, origin, born_at_seq, title, model,
                 permission, totals, archived, pinned, updated_at)
             SELECT ?4, coalesce((SELECT id FROM workspaces WHERE path = ?2), ''), tree, seq, ?6, ?7,
                 coalesce(?8, seq), ?9, ?10, ?11, ?12, ?13, ?14, ?3
             FROM events WHERE id = ?5
             ON CONFLICT (id) DO UPDATE SET tree = excluded.tree, head = excluded.head, totals = excluded.totals,
                 updated_at = excluded.updated_at, revision = revision + 1",
        )
        .bind(coppice_db::new_id::<String>())
        .bind(&session.cwd)
        .bind(session.updated_at)
        .bind(session.id.as_str())
        .bind(session.head.as_str())
        .bind(written.shared.as_ref().map(|shared| shared.1.as_str()))
        .bind(session.origin.as_ref().map(to_json).transpose()?)
        .bind(written.shared.as_ref().map(|shared| shared.0))
        .bind(excerpt(&session.title, 200))
        .bind(session.model.as_ref().map(to_json).transpose()?)
        .bind(permission.name())
        .bind(to_json(&session.totals)?)
        .bind(session.archived)
        .bind(session.pinned)
        .execute(&mut *tx)
        .await
        .or_storage()?;
        // Apart, since sqlx stops binding once several statements have skipped parameters.
        sqlx::query(
            "INSERT OR REPLACE INTO imports SELECT ?2, id, head, ?3, ?4 FROM sessions WHERE id = ?1;
             INSERT OR IGNORE INTO lines (session, tip, base, text, messages, left_at)
             SELECT ?1, value ->> 'tip', value ->> 'base', value ->> 'text', value ->> 'messages', value ->> 'left_at'
             FROM json_each(?5)",
        )
        .bind(session.id.as_str())
        .bind(source.as_str())
        .bind(entries)
        .bind(stamp)
        .bind(to_json(&session.lines)?)
        .execute(&mut *tx)
        .await
        .or_storage()?;
        tx.commit().await.or_storage()
    }

    /// For an imported session whose own folder is missing. That leaves the list with its last session.
    pub async fn move_import(&self, session: &SessionId, folder: &str) -> Result<()> {
        let workspace = self.open_workspace(folder).await?.id;
        let query = sqlx::query(
            "UPDATE workspaces SET closed = 1 WHERE id != ?1 AND id = (SELECT workspace FROM sessions WHERE id = ?2)
                 AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.workspace = workspaces.id AND s.id != ?2);
             UPDATE sessions SET workspace = ?1, revision = revision + 1 WHERE id = ?2",
        );
        let query = query.bind(workspace.0).bind(session.as_str());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}

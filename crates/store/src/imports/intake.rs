//! One transaction of an import, which may hold a part of a log or many logs.

use std::collections::HashMap;

use coppice_db::{Database, OrStorageError, Transaction};
use coppice_protocol::{Error, EventId, Result, SessionId, StateVersions};
use sqlx::SqliteConnection;
use tokio::sync::MutexGuard;

use super::{Adoption, Batch, Earlier, Stub, Written};
use crate::{Store, excerpt, from_json, images::note_images, to_json};

/// The store's writing connection. Its holder must call nothing else of the store's.
pub struct Writer<'a>(MutexGuard<'a, SqliteConnection>);

/// A call that fails for any cause but the database's has changed nothing.
pub struct Intake<'a> {
    tx: Transaction<'a>,
    next_seq: i64,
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
    pub async fn import_writer(&self) -> Writer<'_> {
        Writer(self.db.writer().await)
    }
}

impl Writer<'_> {
    pub async fn begin(&mut self) -> Result<Intake<'_>> {
        let mut tx = Database::begin(&mut self.0).await?;
        let query = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0) + 1";
        let next_seq = sqlx::query_scalar(query).fetch_one(&mut *tx).await.or_storage()?;
        Ok(Intake { tx, next_seq })
    }
}

impl Intake<'_> {
    pub async fn earlier(&mut self, source: &SessionId) -> Result<Option<Earlier>> {
        let query =
            "SELECT s.id AS session, coalesce(i.entries, 0) AS entries, coalesce(i.stamp, '') AS stamp,
                 s.head IS i.head AS untouched
             FROM sessions s LEFT JOIN imports i ON i.source = ?1
             WHERE s.id = coalesce((SELECT session FROM imports WHERE source = ?1), ?1)";
        let query = sqlx::query_as(query).bind(source.as_str());
        query.fetch_optional(&mut *self.tx).await.or_storage()
    }

    /// Stores those events of the batch that are not stored yet.
    pub async fn add(&mut self, session: &SessionId, batch: Batch, written: &mut Written) -> Result<()> {
        let mut named: Vec<&EventId> = Vec::new();
        for event in &batch.events {
            let last = named.last().copied();
            named.extend(event.parent.as_ref().filter(|parent| Some(*parent) != last));
            named.push(&event.id);
        }
        let named = to_json(&named)?;
        let query = "SELECT e.id, e.seq, e.tree, e.states, e.session
             FROM json_each(?) j CROSS JOIN events e ON e.id = j.value";
        let query = sqlx::query_as::<_, (String, i64, String, String, String)>(query).bind(named);
        let mut places = HashMap::new();
        for (id, seq, tree, states, session) in query.fetch_all(&mut *self.tx).await.or_storage()? {
            places.insert(EventId(id), Place { seq, tree, states, session: Some(session) });
        }

        let (first, mut rows, mut shown) = (self.next_seq, Vec::new(), Vec::new());
        for Stub { id, parent, time, is_user, state, images, body } in batch.events {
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
            shown.extend(images.into_iter().map(|image| (seq, image)));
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
        insert.bind(format!("[{}]", rows.join(","))).execute(&mut *self.tx).await.or_storage()?;
        self.next_seq += rows.len() as i64;
        written.seqs.push(first..self.next_seq);
        note_images(&mut self.tx, &shown).await
    }

    /// Makes the session, or moves its head. If it exists, the caller holds its lock until the commit.
    pub async fn adopt(&mut self, adoption: Adoption<'_>) -> Result<()> {
        let Adoption { source, session, permission, written, entries, stamp } = adoption;
        let is_whole =
            "SELECT NOT EXISTS (SELECT 1 FROM json_each(?) j WHERE j.value NOT IN (SELECT id FROM events))";
        let mut ends = vec![&session.head];
        for line in &session.lines {
            ends.extend([&line.base, &line.tip]);
        }
        let is_whole = sqlx::query_scalar::<_, bool>(is_whole).bind(to_json(&ends)?);
        if !is_whole.fetch_one(&mut *self.tx).await.or_storage()? {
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
        .execute(&mut *self.tx)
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
        .execute(&mut *self.tx)
        .await
        .or_storage()
        .map(drop)
    }

    pub async fn commit(self) -> Result<()> {
        self.tx.commit().await.or_storage()
    }
}

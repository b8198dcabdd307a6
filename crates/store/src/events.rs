//! Appending events, and reading paths of them.

use coppice_db::{Database, OrStorageError, now};
use coppice_protocol::{Error, Event, EventBody, EventId, Result, SessionId, Totals};
use sqlx::SqliteConnection;

use crate::{
    Store, excerpt, from_json,
    images::{image_ids, note_images},
    spending::{REPLY, book_in},
    to_json,
};

const TITLE_CHARS: usize = 60;

/// Reads events by the seqs that a common table expression named `chosen` yields.
macro_rules! select_chosen {
    ($chosen:literal) => {
        concat!(
            $chosen,
            " SELECT e.seq, e.id, p.id AS parent, e.session, e.time, e.body
             FROM chosen c CROSS JOIN events e ON e.seq = c.seq LEFT JOIN events p ON p.seq = e.parent"
        )
    };
}

#[derive(sqlx::FromRow)]
struct EventRow {
    seq: i64,
    id: String,
    parent: Option<String>,
    session: String,
    time: i64,
    body: String,
}

/// Oldest first.
fn decode(mut rows: Vec<EventRow>) -> Result<Vec<Event>> {
    rows.sort_unstable_by_key(|row| row.seq);
    let event = |row: EventRow| {
        Ok(Event {
            body: from_json(&row.body, format_args!("event {}", row.id))?,
            id: row.id.into(),
            parent: row.parent.map(EventId),
            seq: row.seq,
            session: row.session.into(),
            time: row.time,
        })
    };
    rows.into_iter().map(event).collect()
}

pub(crate) fn no_event(id: &EventId) -> Error {
    Error::not_found(format!("There is no message \"{id}\"."))
}

/// Adds an event under `parent`, which must be the session's head, and moves the head onto it.
pub(crate) async fn append_in(
    tx: &mut SqliteConnection,
    session: &SessionId,
    parent: &EventId,
    id: EventId,
    body: EventBody,
    totals: &Totals,
) -> Result<Event> {
    let (title, activity) = match &body {
        EventBody::User(message) => {
            let only_image = message.images.first().filter(|_| message.text.trim().is_empty());
            (
                Some(excerpt(only_image.map_or(&message.text, |image| &image.name), TITLE_CHARS)),
                Some("running"),
            )
        }
        EventBody::TurnEnd(_) => (None, Some("idle")),
        _ => (None, None),
    };
    let mut totals = *totals;
    totals.add(&body);
    let time = now();
    let done = sqlx::query(
        "INSERT INTO events (id, parent, tree, session, time, is_user, body, states)
         SELECT ?1, s.head, s.tree, s.id, ?4, ?5 IS NOT NULL, ?6, iif(?9 IS NULL, h.states, json_patch(h.states,
             json_object(?9, (SELECT seq + 1 FROM sqlite_sequence WHERE name = 'events'))))
         FROM sessions s JOIN events h ON h.seq = s.head
         WHERE s.id = ?2 AND h.id = ?3;
         UPDATE sessions SET head = (SELECT seq FROM events WHERE id = ?1), totals = ?7, updated_at = ?4,
             title_is_excerpt = title_is_excerpt OR title = '',
             title = iif(title = '', coalesce(?5, ''), title), activity = coalesce(?8, activity),
             archived = archived AND ?5 IS NULL, stop_requested = stop_requested AND ?8 IS NOT 'idle',
             revision = revision + 1
         WHERE id = ?2 AND changes() = 1",
    )
    .bind(id.as_str())
    .bind(session.as_str())
    .bind(parent.as_str())
    .bind(time)
    .bind(title)
    .bind(to_json(&body)?)
    .bind(to_json(&totals)?)
    .bind(activity)
    .bind(if let EventBody::State { key, .. } = &body { Some(key.as_str()) } else { None })
    .execute(&mut *tx)
    .await
    .or_storage()?;
    if done.rows_affected() == 0 {
        return Err(Error::internal(format!("The head of session {session} moved while it was running.")));
    }
    let (parent, seq) = (Some(parent.clone()), done.last_insert_rowid());
    let shown: Vec<_> = image_ids(&body).map(|image| (seq, image)).collect();
    note_images(tx, &shown).await?;
    Ok(Event { id, parent, seq, session: session.clone(), time, body })
}

impl Store {
    /// Logs an event after `head`. `totals` are the session's before it. The caller holds the session's lock.
    pub async fn append(
        &self,
        session: &SessionId,
        head: &EventId,
        id: EventId,
        body: EventBody,
        totals: &Totals,
    ) -> Result<Event> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let event = append_in(&mut tx, session, head, id, body, totals).await?;
        if let EventBody::Assistant(reply) = &event.body {
            book_in(&mut tx, event.time, Some(session), REPLY, &reply.model, reply.usage).await?;
        }
        tx.commit().await.or_storage()?;
        Ok(event)
    }

    /// The last `limit` events on the path from the root to `upto`, oldest first, without `after`
    /// and what precedes it.
    pub async fn path(&self, upto: &EventId, after: Option<&EventId>, limit: u32) -> Result<Vec<Event>> {
        let query = select_chosen!(
            "WITH RECURSIVE floor(seq) AS (SELECT coalesce((SELECT seq FROM events WHERE id = ?2), 0)),
             chosen(seq) AS (
                 SELECT e.seq FROM events e, floor f WHERE e.id = ?1 AND e.seq > f.seq
                 UNION ALL SELECT e.parent FROM chosen c JOIN events e USING (seq), floor f WHERE e.parent > f.seq
                 LIMIT ?3
             )"
        );
        let query = sqlx::query_as(query).bind(upto.as_str()).bind(after.map(EventId::as_str)).bind(limit);
        decode(query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?)
    }

    pub async fn event(&self, id: &EventId) -> Result<Event> {
        self.path(id, None, 1).await?.pop().ok_or_else(|| no_event(id))
    }

    /// Those of `ids` that exist, oldest first.
    pub async fn events(&self, ids: &[EventId]) -> Result<Vec<Event>> {
        let query = select_chosen!(
            "WITH chosen(seq) AS (SELECT e.seq FROM json_each(?) j JOIN events e ON e.id = j.value)"
        );
        let query = sqlx::query_as(query).bind(to_json(&ids)?);
        decode(query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?)
    }

    /// The user messages on the path to `head`, oldest first.
    pub async fn user_messages(&self, head: &EventId) -> Result<Vec<Event>> {
        let query = select_chosen!(
            "WITH RECURSIVE path(seq, parent, is_user) AS (
                 SELECT seq, parent, is_user FROM events WHERE id = ?
                 UNION ALL SELECT e.seq, e.parent, e.is_user FROM path p JOIN events e ON e.seq = p.parent
             ),
             chosen(seq) AS (SELECT seq FROM path WHERE is_user)"
        );
        let query = sqlx::query_as(query).bind(head.as_str());
        decode(query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?)
    }
}

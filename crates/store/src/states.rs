//! Values that follow a rewind. Each event knows the last value of every key, so a read walks no path.

use coppice_db::{Database, OrStorageError, new_id};
use coppice_protocol::{Event, EventBody, EventId, Result, SessionId, SessionState, Totals};
use serde_json::Value;
use sqlx::SqliteConnection;

use crate::{Store, events::append_in, from_json, sessions::touch, to_json};

async fn read(connection: &mut SqliteConnection, session: &SessionId, key: &str) -> Result<Option<String>> {
    let query = "SELECT coalesce(
         (SELECT value FROM pending_states WHERE session = ?1 AND key = ?2),
         (SELECT e.body -> 'value' FROM sessions s JOIN events h ON h.seq = s.head, json_each(h.states) j
          JOIN events e ON e.seq = j.value WHERE s.id = ?1 AND j.key = ?2))";
    sqlx::query_scalar(query).bind(session.as_str()).bind(key).fetch_one(connection).await.or_storage()
}

fn decode<S: SessionState>(json: Option<&str>) -> Result<S> {
    json.map_or_else(|| Ok(S::default()), |json| from_json(json, S::KEY))
}

impl Store {
    pub async fn state_value(&self, session: &SessionId, key: &str) -> Result<Option<Value>> {
        let json = read(&mut *self.db.writer().await, session, key).await?;
        json.map(|json| from_json(&json, key)).transpose()
    }

    pub async fn state<S: SessionState>(&self, session: &SessionId) -> Result<S> {
        decode(read(&mut *self.db.writer().await, session, S::KEY).await?.as_deref())
    }

    /// Reads, changes and queues a value in one transaction. Nothing is queued if it stays the same.
    pub async fn change_state<S: SessionState, T>(
        &self,
        session: &SessionId,
        change: impl FnOnce(&mut S) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let (before, answer, after) = {
            let mut state: S = decode(read(&mut tx, session, S::KEY).await?.as_deref())?;
            (to_json(&state)?, change(&mut state)?, to_json(&state)?)
        };
        if after != before {
            touch(&mut tx, session).await?;
            let query = "INSERT OR REPLACE INTO pending_states (session, key, value) VALUES (?, ?, ?)";
            let query = sqlx::query(query).bind(session.as_str()).bind(S::KEY).bind(after);
            query.execute(&mut *tx).await.or_storage()?;
        }
        tx.commit().await.or_storage()?;
        Ok(answer)
    }

    /// Moves the queued values into the conversation. The caller holds the session's lock.
    pub async fn deliver_states(
        &self,
        session: &SessionId,
        head: &EventId,
        totals: &Totals,
    ) -> Result<Vec<Event>> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let query = "DELETE FROM pending_states WHERE session = ? RETURNING key, value";
        let query = sqlx::query_as::<_, (String, String)>(query).bind(session.as_str());
        let mut events: Vec<Event> = Vec::new();
        for (key, value) in query.fetch_all(&mut *tx).await.or_storage()? {
            let body = EventBody::State { value: from_json(&value, &key)?, key };
            let parent = events.last().map_or(head, |last| &last.id);
            events.push(append_in(&mut tx, session, parent, new_id(), body, totals).await?);
        }
        tx.commit().await.or_storage()?;
        Ok(events)
    }
}

//! Sessions that mirror an agent which runs outside Coppice.

use coppice_db::{Database, OrStorageError};
use coppice_protocol::{EventBody, EventId, Result, SessionId};

use crate::{Session, Store, events::append_in};

impl Store {
    /// Logs all of `events` or none. The session stays idle, since no process runs it, and no cost
    /// is booked. The caller holds the session's lock.
    pub async fn append_idle(&self, session: &mut Session, events: Vec<(EventId, EventBody)>) -> Result<()> {
        let (id, mut head, mut totals) = (&session.summary.id, session.head.clone(), session.totals);
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        for (event, body) in events {
            let event = append_in(&mut tx, id, &head, event, body, &totals).await?;
            totals.add(&event.body);
            head = event.id;
        }
        let idle = sqlx::query("UPDATE sessions SET activity = 'idle' WHERE id = ?").bind(id.as_str());
        idle.execute(&mut *tx).await.or_storage()?;
        tx.commit().await.or_storage()?;
        (session.head, session.totals) = (head, totals);
        Ok(())
    }

    /// The last user message that the session logged, on any of its lines.
    pub async fn newest_message(&self, session: &SessionId) -> Result<Option<EventId>> {
        let query = "SELECT id FROM events WHERE session = ? AND is_user ORDER BY seq DESC LIMIT 1";
        let query = sqlx::query_scalar::<_, String>(query).bind(session.as_str());
        Ok(query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?.map(EventId))
    }
}

//! Messages that wait for a session, whichever process runs it.

use coppice_db::{Database, OrStorageError, new_id};
use coppice_protocol::{
    Delivery, Error, Event, EventBody, EventId, ModelChoice, Permission, QueueEdit, Queued, QueuedId, Result,
    SessionId, Totals, UserMessage,
};

use crate::{
    Store,
    events::append_in,
    sessions::{no_session, touch},
};

/// What the person may have changed since the last step.
#[derive(Debug, Clone, Copy)]
pub struct Controls {
    pub permission: Permission,
    /// A message waits for the next step.
    pub steering: bool,
    /// A message waits for the next step or the next turn.
    pub mail: bool,
}

impl Store {
    /// Answers with the id that the message will have as an event.
    pub async fn enqueue(&self, session: &SessionId, text: &str, delivery: Delivery) -> Result<EventId> {
        let id: EventId = new_id();
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        touch(&mut tx, session).await?;
        let query = sqlx::query("INSERT INTO inbox (id, session, text, steer) VALUES (?, ?, ?, ?)");
        let query =
            query.bind(id.as_str()).bind(session.as_str()).bind(text).bind(delivery == Delivery::Steer);
        query.execute(&mut *tx).await.or_storage()?;
        tx.commit().await.or_storage()?;
        Ok(id)
    }

    pub async fn queue(&self, session: &SessionId) -> Result<Vec<Queued>> {
        let query = "SELECT id, text, steer, parked FROM inbox WHERE session = ? ORDER BY seq";
        let query = sqlx::query_as::<_, (String, String, bool, bool)>(query).bind(session.as_str());
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        let queued = |(id, text, steer, parked): (String, _, _, _)| Queued {
            id: id.into(),
            text,
            delivery: if steer { Delivery::Steer } else { Delivery::Queue },
            parked,
        };
        Ok(rows.into_iter().map(queued).collect())
    }

    pub async fn edit_queued(&self, session: &SessionId, id: &QueuedId, edit: &QueueEdit) -> Result<()> {
        let (query, text) = match edit {
            QueueEdit::Text(text) => {
                ("UPDATE inbox SET text = ?3 WHERE session = ?1 AND id = ?2", text.as_str())
            }
            QueueEdit::Steer => ("UPDATE inbox SET steer = 1, parked = 0 WHERE session = ?1 AND id = ?2", ""),
            QueueEdit::Remove => ("DELETE FROM inbox WHERE session = ?1 AND id = ?2", ""),
        };
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        touch(&mut tx, session).await?;
        let query = sqlx::query(query).bind(session.as_str()).bind(id.as_str()).bind(text);
        if query.execute(&mut *tx).await.or_storage()?.rows_affected() == 0 {
            return Err(Error::not_found("That message has already left the queue."));
        }
        tx.commit().await.or_storage()
    }

    /// Keeps the waiting messages from starting a turn, and asks whoever runs the session to stop.
    pub async fn park(&self, session: &SessionId) -> Result<()> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let query = "UPDATE inbox SET parked = 1, steer = 0 WHERE session = ?1;
             UPDATE sessions SET stop_requested = activity != 'idle', revision = revision + 1 WHERE id = ?1";
        sqlx::query(query).bind(session.as_str()).execute(&mut *tx).await.or_storage()?;
        tx.commit().await.or_storage()
    }

    pub async fn controls(&self, session: &SessionId) -> Result<Controls> {
        let query = "SELECT permission, (SELECT max(steer) FROM inbox WHERE session = s.id AND NOT parked)
             FROM sessions s WHERE id = ?";
        let query = sqlx::query_as::<_, (String, Option<bool>)>(query).bind(session.as_str());
        let row = query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?;
        let (permission, steer) = row.ok_or_else(|| no_session(session))?;
        Ok(Controls { permission: permission.parse()?, steering: steer == Some(true), mail: steer.is_some() })
    }

    /// Moves the next message from the inbox into the conversation, in one transaction. With
    /// `steered`, it joins the running turn, and only a steering message will do.
    pub async fn deliver(
        &self,
        session: &SessionId,
        head: &EventId,
        steered: bool,
        model: Option<ModelChoice>,
        totals: &Totals,
    ) -> Result<Option<Event>> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let query = "DELETE FROM inbox WHERE seq = (
                 SELECT seq FROM inbox WHERE session = ? AND NOT parked AND steer >= ? ORDER BY steer DESC, seq LIMIT 1
             ) RETURNING id, text";
        let query = sqlx::query_as::<_, (String, String)>(query).bind(session.as_str()).bind(steered);
        let Some((id, text)) = query.fetch_all(&mut *tx).await.or_storage()?.pop() else { return Ok(None) };
        let body = EventBody::User(UserMessage { text, steered, model });
        let event = append_in(&mut tx, session, head, id.into(), body, totals).await?;
        tx.commit().await.or_storage()?;
        Ok(Some(event))
    }
}

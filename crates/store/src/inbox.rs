//! Messages that wait for a session, whichever process runs it.

use coppice_db::{Database, OrStorageError, new_id};
use coppice_protocol::{
    Delivery, Error, Event, EventBody, EventId, Image, ModelChoice, Permission, QueueEdit, Queued, QueuedId,
    Result, SessionId, Source, Totals, UserMessage,
};
use sqlx::SqliteConnection;

use crate::{
    Store,
    events::append_in,
    from_json,
    sessions::{no_session, touch},
    to_json,
};

/// What the person may have changed since the last step.
#[derive(Debug, Clone, Copy)]
pub struct Controls {
    pub permission: Permission,
    /// A message waits for the next step.
    pub steering: bool,
    /// A message waits for the next step or the next turn.
    pub mail: bool,
    /// A new value of a state waits to be logged.
    pub states: bool,
}

/// A message on its way to a session.
#[derive(Debug, Clone)]
pub struct Mail {
    /// Its id as an event too. Sending the same id again does nothing.
    pub id: EventId,
    pub text: String,
    pub delivery: Delivery,
    pub source: Option<Source>,
    pub images: Vec<Image>,
}

impl Mail {
    pub fn new(text: impl Into<String>, delivery: Delivery) -> Self {
        Self { id: new_id(), text: text.into(), delivery, source: None, images: Vec::new() }
    }
}

pub(crate) async fn enqueue_in(tx: &mut SqliteConnection, session: &SessionId, mail: &Mail) -> Result<()> {
    touch(tx, session).await?;
    let query = "INSERT OR IGNORE INTO inbox (id, session, text, steer, source, images)
         SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (SELECT 1 FROM events WHERE id = ?1)";
    let query = sqlx::query(query).bind(mail.id.as_str()).bind(session.as_str()).bind(&mail.text);
    let query =
        query.bind(mail.delivery == Delivery::Steer).bind(mail.source.as_ref().map(to_json).transpose()?);
    query.bind(to_json(&mail.images)?).execute(tx).await.or_storage().map(drop)
}

fn source(json: Option<String>) -> Result<Option<Source>> {
    json.map(|json| from_json(&json, "message")).transpose()
}

impl Store {
    pub async fn enqueue(&self, session: &SessionId, mail: &Mail) -> Result<()> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        enqueue_in(&mut tx, session, mail).await?;
        tx.commit().await.or_storage()
    }

    pub async fn queue(&self, session: &SessionId) -> Result<Vec<Queued>> {
        let query =
            "SELECT id, text, steer, parked, source, images FROM inbox WHERE session = ? ORDER BY seq";
        let query = sqlx::query_as::<_, (String, String, bool, bool, Option<String>, String)>(query)
            .bind(session.as_str());
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        let queued = |(id, text, steer, parked, sender, images): (_, _, _, _, _, String)| {
            let images = from_json(&images, "message")?;
            let delivery = if steer { Delivery::Steer } else { Delivery::Queue };
            Ok(Queued { id: QueuedId(id), text, delivery, parked, source: source(sender)?, images })
        };
        rows.into_iter().map(queued).collect()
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
        let query = "SELECT permission, (SELECT max(steer) FROM inbox WHERE session = s.id AND NOT parked),
                 EXISTS (SELECT 1 FROM pending_states WHERE session = s.id)
             FROM sessions s WHERE id = ?";
        let query = sqlx::query_as::<_, (String, Option<bool>, bool)>(query).bind(session.as_str());
        let row = query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?;
        let (permission, steer, states) = row.ok_or_else(|| no_session(session))?;
        Ok(Controls {
            permission: permission.parse()?,
            steering: steer == Some(true),
            mail: steer.is_some(),
            states,
        })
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
             ) RETURNING id, text, source, images";
        let query = sqlx::query_as::<_, (String, String, Option<String>, String)>(query)
            .bind(session.as_str())
            .bind(steered);
        let Some((id, text, sender, images)) = query.fetch_all(&mut *tx).await.or_storage()?.pop() else {
            return Ok(None);
        };
        let images = from_json(&images, "message")?;
        let body = EventBody::User(UserMessage { text, steered, model, source: source(sender)?, images });
        let event = append_in(&mut tx, session, head, id.into(), body, totals).await?;
        tx.commit().await.or_storage()?;
        Ok(Some(event))
    }
}

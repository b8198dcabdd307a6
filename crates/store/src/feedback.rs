//! The person's thumbs and notes.

use coppice_db::{OrStorageError, now};
use coppice_protocol::{Error, EventId, Feedback, Result, SessionId, Thumb};

use crate::Store;

pub struct NewFeedback<'a> {
    pub session: &'a SessionId,
    pub turn: Option<&'a EventId>,
    pub prompt: &'a str,
    pub thumb: Option<Thumb>,
    /// Goes below the one that the turn has.
    pub note: &'a str,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: i64,
    time: i64,
    session: String,
    title: String,
    turn: Option<String>,
    prompt: String,
    thumb: Option<String>,
    note: String,
}

impl From<Row> for Feedback {
    fn from(Row { id, time, session, title, turn, prompt, thumb, note }: Row) -> Self {
        let thumb = Thumb::ALL.into_iter().find(|known| Some(known.name()) == thumb.as_deref());
        Self { id, time, session: session.into(), title, turn: turn.map(Into::into), prompt, thumb, note }
    }
}

impl Store {
    /// A turn has one entry in each session, which goes once it holds neither a thumb nor a note.
    pub async fn put_feedback(&self, new: NewFeedback<'_>) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO feedback (session, turn, prompt, thumb, note, time) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (session, turn) DO UPDATE
             SET thumb = ?4, note = note || iif(note = '' OR ?5 = '', '', char(10)) || ?5, time = ?6;
             DELETE FROM feedback WHERE session = ?1 AND turn = ?2 AND thumb IS NULL AND note = ''",
        );
        let query = query.bind(new.session.as_str()).bind(new.turn.map(EventId::as_str)).bind(new.prompt);
        let query = query.bind(new.thumb.map(Thumb::name)).bind(new.note).bind(now());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// Newest first.
    pub async fn feedback(&self) -> Result<Vec<Feedback>> {
        let query = "SELECT f.*, s.title FROM feedback f JOIN sessions s ON s.id = f.session ORDER BY f.time DESC, f.id DESC";
        let rows =
            sqlx::query_as::<_, Row>(query).fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(rows.into_iter().map(Feedback::from).collect())
    }

    pub async fn delete_feedback(&self, id: i64) -> Result<()> {
        let query = sqlx::query("DELETE FROM feedback WHERE id = ?").bind(id);
        match query.execute(&mut *self.db.writer().await).await.or_storage()?.rows_affected() {
            0 => Err(Error::not_found(format!("There is no feedback with the number {id}."))),
            _ => Ok(()),
        }
    }
}

//! Moving a head: the conversation's half of a rewind or redo, and the lines that it leaves behind.

use coppice_db::{Database, OrStorageError, now};
use coppice_protocol::{
    EventBody, EventId, Line, ModelChoice, OriginKind, RestoreId, Result, SessionId, Timestamp,
};
use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;

use crate::{
    NewSession, Session, Store, excerpt, from_json,
    sessions::{create_in, no_session},
    to_json,
};

pub(crate) const LEFT_MARK: &str = "↩ ";

const LINE_TEXT_CHARS: usize = 120;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// Shared with the restore that is its other half.
    pub id: RestoreId,
    pub session: SessionId,
    /// `session` itself, or a fork to create at `to`.
    pub landing: SessionId,
    pub from: EventId,
    pub to: EventId,
    pub model_before: Option<ModelChoice>,
    /// `None` keeps the session's model.
    pub model_after: Option<ModelChoice>,
    /// The move that this one is the redo of.
    pub reverses: Option<RestoreId>,
    /// `None` when it concerns the conversation alone.
    pub files: Option<u32>,
    pub messages: u32,
}

impl Store {
    /// Journals a move, which has no effect until [`Store::commit_move`].
    pub async fn intend_move(&self, intent: &Move) -> Result<()> {
        sqlx::query(
            "INSERT INTO moves (id, session, landing, state, time, body) VALUES (?, ?, ?, 'pending', ?, ?)",
        )
        .bind(intent.id.as_str())
        .bind(intent.session.as_str())
        .bind(intent.landing.as_str())
        .bind(now())
        .bind(to_json(intent)?)
        .execute(&mut *self.db.writer().await)
        .await
        .or_storage()
        .map(drop)
    }

    pub async fn drop_move(&self, id: &RestoreId) -> Result<()> {
        let query = sqlx::query("DELETE FROM moves WHERE id = ? AND state = 'pending'").bind(id.as_str());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// For a restore that was reversed without its session.
    pub async fn retire_move(&self, id: &RestoreId) -> Result<Option<SessionId>> {
        let query = "UPDATE moves SET state = 'final' WHERE id = ?1 AND state = 'undoable';
             UPDATE sessions SET revision = revision + 1 WHERE id = (SELECT session FROM moves WHERE id = ?1) RETURNING id";
        let ids = sqlx::query_scalar(query).bind(id.as_str()).fetch_all(&mut *self.db.writer().await).await;
        Ok(ids.or_storage()?.pop().map(SessionId))
    }

    pub async fn pending_moves(&self) -> Result<Vec<Move>> {
        let query =
            sqlx::query_scalar::<_, String>("SELECT body FROM moves WHERE state = 'pending' ORDER BY seq");
        let bodies = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        bodies.iter().map(|body| from_json(body, "rewind")).collect()
    }

    /// The newest move from or into the session that has not been reversed.
    pub async fn last_undoable_move(&self, session: &SessionId) -> Result<Option<Move>> {
        let query = "SELECT body FROM moves WHERE (session = ?1 OR landing = ?1) AND state = 'undoable'
             ORDER BY seq DESC LIMIT 1";
        let query = sqlx::query_scalar::<_, String>(query).bind(session.as_str());
        let body = query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?;
        body.map(|body| from_json(&body, "rewind")).transpose()
    }

    /// The move that last left this event behind, and when. A redo only returns to how things were.
    pub async fn move_away_from(
        &self,
        session: &SessionId,
        tip: &EventId,
    ) -> Result<Option<(RestoreId, Timestamp)>> {
        let query = "SELECT id, time FROM moves WHERE session = ?1 AND landing = ?1 AND state != 'pending'
             AND body ->> 'from' = ?2 AND body ->> 'to' != ?2 AND body ->> 'reverses' IS NULL
             ORDER BY seq DESC LIMIT 1";
        let query = sqlx::query_as::<_, (String, i64)>(query).bind(session.as_str()).bind(tip.as_str());
        let found = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?.pop();
        Ok(found.map(|(id, time)| (RestoreId(id), time)))
    }

    /// Carries out a pending move; a second call does nothing. The caller holds the session's lock.
    pub async fn commit_move(&self, intent: &Move) -> Result<()> {
        let source = self.session(&intent.session).await?;
        let divergence = self.divergence(&intent.from, &intent.to).await?;
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let query = "UPDATE moves SET state = iif(?2 IS NULL, 'undoable', 'final') WHERE id = ?1 AND state = 'pending';
             UPDATE moves SET state = 'final' WHERE id = ?2 AND changes() = 1";
        let query =
            sqlx::query(query).bind(intent.id.as_str()).bind(intent.reverses.as_ref().map(RestoreId::as_str));
        if query.execute(&mut *tx).await.or_storage()?.rows_affected() == 0 {
            return Ok(());
        }
        if intent.landing != intent.session {
            fork(&mut tx, &source, intent).await?;
        } else if let Some(EventBody::User(first)) = divergence.left.first().map(|event| &event.body) {
            sqlx::query("INSERT OR REPLACE INTO lines VALUES (?, ?, ?, ?, ?, ?)")
                .bind(intent.session.as_str())
                .bind(intent.from.as_str())
                .bind(divergence.base.as_str())
                .bind(excerpt(&first.text, LINE_TEXT_CHARS))
                .bind(divergence.left.len() as i64)
                .bind(now())
                .execute(&mut *tx)
                .await
                .or_storage()?;
        }
        sqlx::query(
            "DELETE FROM lines WHERE session = ?1 AND tip = ?2;
             UPDATE sessions SET head = (SELECT seq FROM events WHERE id = ?2), model = coalesce(?3, model),
                 updated_at = ?4 WHERE id = ?1;
             UPDATE sessions SET revision = revision + 1 WHERE tree = (SELECT tree FROM sessions WHERE id = ?1)",
        )
        .bind(intent.landing.as_str())
        .bind(intent.to.as_str())
        .bind(intent.model_after.as_ref().map(to_json).transpose()?)
        .bind(now())
        .execute(&mut *tx)
        .await
        .or_storage()?;
        tx.commit().await.or_storage()
    }

    /// A session's title, and its head unless every message that it ever had is on its path.
    pub async fn title_and_moved_head(&self, session: &SessionId) -> Result<(String, Option<EventId>)> {
        let query = "SELECT s.title, iif(s.origin NOT NULL OR EXISTS (SELECT 1 FROM lines WHERE session = s.id), e.id, NULL)
             FROM sessions s JOIN events e ON e.seq = s.head WHERE s.id = ?";
        let query = sqlx::query_as::<_, (String, Option<String>)>(query).bind(session.as_str());
        let row = query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?.pop();
        let (title, head) = row.ok_or_else(|| no_session(session))?;
        Ok((title, head.map(EventId)))
    }

    /// Oldest first.
    pub async fn lines(&self, session: &SessionId) -> Result<Vec<Line>> {
        let query = "SELECT base, tip, text, messages, left_at FROM lines WHERE session = ? ORDER BY left_at";
        let query = sqlx::query_as::<_, (String, String, String, u32, i64)>(query).bind(session.as_str());
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        let line = |(base, tip, text, messages, left_at)| Line {
            base: EventId(base),
            tip: EventId(tip),
            text,
            messages,
            left_at,
        };
        Ok(rows.into_iter().map(line).collect())
    }
}

/// The source's title gets a mark, since the conversation goes on elsewhere.
async fn fork(tx: &mut SqliteConnection, source: &Session, intent: &Move) -> Result<()> {
    let title = source.summary.title.trim_start_matches(LEFT_MARK).to_owned();
    let rename =
        sqlx::query("UPDATE sessions SET title = ? WHERE id = ?").bind(format!("{LEFT_MARK}{title}"));
    rename.bind(intent.session.as_str()).execute(&mut *tx).await.or_storage()?;
    let inherits = Some((intent.session.clone(), intent.to.clone()));
    let fork = NewSession {
        id: intent.landing.clone(),
        title,
        inherits,
        ..NewSession::child_of(source, OriginKind::Fork)
    };
    create_in(tx, &fork).await
}

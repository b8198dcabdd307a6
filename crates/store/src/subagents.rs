//! What subagents and goals ask of the sessions.

use coppice_db::OrStorageError;
use coppice_protocol::{Result, SessionId, Timestamp};

use crate::{Session, Store};

impl Store {
    /// The session's own, oldest first.
    pub async fn subagents(&self, parent: &SessionId) -> Result<Vec<Session>> {
        let query =
            "SELECT id FROM sessions WHERE origin ->> 'kind' = 'subagent' AND origin ->> 'session' = ?
             ORDER BY rowid";
        let query = sqlx::query_scalar::<_, String>(query).bind(parent.as_str());
        let ids = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        let mut sessions = Vec::new();
        for id in ids {
            sessions.push(self.session(&id.into()).await?);
        }
        Ok(sessions)
    }

    /// Whether a rewind or a redo has moved its conversation since then.
    pub async fn moved_since(&self, session: &SessionId, time: Timestamp) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM moves WHERE session = ? AND time >= ?
             AND body ->> 'from' != body ->> 'to')";
        let query = sqlx::query_scalar(query).bind(session.as_str()).bind(time);
        query.fetch_one(&mut *self.db.writer().await).await.or_storage()
    }
}

//! What subagents and goals ask of the sessions.

use coppice_db::OrStorageError;
use coppice_protocol::{Result, SessionId, Timestamp, WorkspaceId};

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

    /// The workspace from which a subagent was sent to work in this one.
    pub async fn staffed_from(&self, workspace: &WorkspaceId) -> Result<Option<WorkspaceId>> {
        let query = "SELECT parent.workspace FROM sessions own JOIN sessions parent ON parent.id = own.origin ->> 'session'
             WHERE own.origin ->> 'kind' = 'subagent' AND own.workspace = ?1 AND parent.workspace != ?1 LIMIT 1";
        let query = sqlx::query_scalar::<_, String>(query).bind(workspace.as_str());
        Ok(query.fetch_all(&mut *self.db.writer().await).await.or_storage()?.pop().map(WorkspaceId))
    }

    /// Whether a rewind or a redo has moved its conversation since then.
    pub async fn moved_since(&self, session: &SessionId, time: Timestamp) -> Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM moves WHERE session = ? AND time >= ?
             AND body ->> 'from' != body ->> 'to')";
        let query = sqlx::query_scalar(query).bind(session.as_str()).bind(time);
        query.fetch_one(&mut *self.db.writer().await).await.or_storage()
    }
}

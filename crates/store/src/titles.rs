//! Titles that are only the start of a session's first message.

use coppice_db::OrStorageError;
use coppice_protocol::{Result, SessionId};

use crate::Store;

impl Store {
    pub async fn title_is_excerpt(&self, session: &SessionId) -> Result<bool> {
        let query =
            sqlx::query_scalar("SELECT title_is_excerpt FROM sessions WHERE id = ?").bind(session.as_str());
        Ok(query.fetch_optional(&mut *self.db.writer().await).await.or_storage()?.unwrap_or(false))
    }

    /// Does nothing to a title that anyone has given meanwhile.
    pub async fn replace_excerpt(&self, session: &SessionId, title: &str) -> Result<()> {
        let query = "UPDATE sessions SET title = ?, title_is_excerpt = 0, revision = revision + 1
             WHERE id = ? AND title_is_excerpt";
        let query = sqlx::query(query).bind(title).bind(session.as_str());
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}

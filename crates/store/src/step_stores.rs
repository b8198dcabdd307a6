//! Which checkpoint store took each message's steps.

use coppice_db::OrStorageError;
use coppice_protocol::{EventId, Result, WorkspaceId};

use crate::{Store, to_json};

impl Store {
    pub async fn note_step_store(
        &self,
        message: &EventId,
        workspace: &WorkspaceId,
        store: i64,
    ) -> Result<()> {
        let query = sqlx::query("INSERT OR IGNORE INTO step_stores VALUES (?, ?, ?)");
        let query = query.bind(message.as_str()).bind(workspace.as_str()).bind(store);
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// The identities of the stores that took these messages' steps in this workspace.
    pub async fn step_stores(&self, messages: &[&EventId], workspace: &WorkspaceId) -> Result<Vec<i64>> {
        let query = "SELECT DISTINCT store FROM step_stores
             WHERE message IN (SELECT value FROM json_each(?)) AND workspace = ?";
        let query = sqlx::query_scalar(query).bind(to_json(&messages)?).bind(workspace.as_str());
        query.fetch_all(&mut *self.db.writer().await).await.or_storage()
    }
}

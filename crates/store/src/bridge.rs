//! What the session bridge keeps beside the inbox.

use coppice_db::OrStorageError;
use coppice_protocol::{EventId, Result, SessionId};

use crate::Store;

impl Store {
    /// Counts one more message between sessions that the person's `message` led to. False, with
    /// nothing counted, once there are `limit`.
    pub async fn count_bridged(&self, message: &EventId, limit: u32) -> Result<bool> {
        let query = "INSERT INTO bridge_chains (message, sends) SELECT ?1, 1 WHERE ?2 > 0
             ON CONFLICT DO UPDATE SET sends = sends + 1 WHERE sends < ?2";
        let query = sqlx::query(query).bind(message.as_str()).bind(limit);
        Ok(query.execute(&mut *self.db.writer().await).await.or_storage()?.rows_affected() > 0)
    }

    /// Makes a plugin's parked messages due again, in their order.
    pub async fn unpark(&self, session: &SessionId, plugin: &str) -> Result<()> {
        let query = "UPDATE inbox SET parked = 0 WHERE session = ? AND parked AND source ->> 'plugin' = ?";
        let query = sqlx::query(query).bind(session.as_str()).bind(plugin);
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}

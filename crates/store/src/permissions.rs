//! The log of permission decisions.

use coppice_db::OrStorageError;
use coppice_protocol::{EventId, PermissionDecision, Result, SessionId};

use crate::{Store, from_json, to_json};

pub const KEPT_DECISIONS: u32 = 5000;

impl Store {
    pub async fn log_decision(&self, message: &EventId, decision: &PermissionDecision) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO permission_decisions (session, message, body) VALUES (?1, ?2, ?3);
             DELETE FROM permission_decisions WHERE seq <= last_insert_rowid() - ?4",
        );
        let query = query.bind(decision.session.as_str()).bind(message.as_str()).bind(to_json(decision)?);
        query.bind(KEPT_DECISIONS).execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }

    /// Newest first.
    pub async fn decisions(
        &self,
        session: Option<&SessionId>,
        message: Option<&EventId>,
        limit: u32,
    ) -> Result<Vec<PermissionDecision>> {
        let query = sqlx::query_scalar::<_, String>(
            "SELECT body FROM permission_decisions
             WHERE session = coalesce(?, session) AND message = coalesce(?, message) ORDER BY seq DESC LIMIT ?",
        );
        let query = query.bind(session.map(SessionId::as_str)).bind(message.map(EventId::as_str)).bind(limit);
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        rows.iter().map(|json| from_json(json, "decision")).collect()
    }
}

//! The memory autopilot's queue.

use coppice_db::OrStorageError;
use coppice_protocol::{Error, EventId, Result, SessionId, Timestamp, VaultEntry, WorkspaceId};

use crate::{Store, from_json, to_json};

#[derive(Debug, Clone)]
pub struct Extraction {
    pub session: SessionId,
    /// The last event that was read.
    pub read_to: EventId,
    pub due: Timestamp,
    /// Extracted, and not in the vault yet.
    pub found: Vec<VaultEntry>,
    pub failure: Option<Error>,
}

impl Store {
    /// Has the session's unread events read at `due`. A session that was never read starts after `start`.
    pub async fn queue_extraction(&self, session: &SessionId, start: &EventId, due: Timestamp) -> Result<()> {
        let query = "INSERT INTO extractions (session, read_to, due) VALUES (?1, ?2, ?3)
             ON CONFLICT DO UPDATE SET due = ?3";
        let query = sqlx::query(query).bind(session.as_str()).bind(start.as_str()).bind(due);
        self.write_noted(query).await.map(drop)
    }

    /// What waits in a workspace, soonest first.
    pub async fn extractions(&self, workspace: &WorkspaceId) -> Result<Vec<Extraction>> {
        let query =
            "SELECT session, read_to, due, found, failure FROM extractions JOIN sessions ON id = session
             WHERE workspace = ? AND due IS NOT NULL ORDER BY due";
        let query = sqlx::query_as::<_, (String, String, i64, String, Option<String>)>(query);
        let rows =
            query.bind(workspace.as_str()).fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        let mut waiting = Vec::new();
        for (session, read_to, due, found, failure) in rows {
            waiting.push(Extraction {
                session: session.into(),
                read_to: read_to.into(),
                due,
                found: from_json(&found, "extraction")?,
                failure: failure.map(|json| from_json(&json, "failure")).transpose()?,
            });
        }
        Ok(waiting)
    }

    /// Stores the cursor together with what was found before it. With `done`, the job leaves the
    /// queue unless it was queued again meanwhile.
    pub async fn save_extraction(&self, job: &Extraction, done: bool) -> Result<()> {
        let query = "UPDATE extractions SET read_to = ?2, found = ?3, failure = ?4, due = iif(?5 AND due = ?6, NULL, due)
             WHERE session = ?1";
        let query = sqlx::query(query)
            .bind(job.session.as_str())
            .bind(job.read_to.as_str())
            .bind(to_json(&job.found)?)
            .bind(job.failure.as_ref().map(to_json).transpose()?)
            .bind(done)
            .bind(job.due);
        self.write_noted(query).await.map(drop)
    }

    pub async fn forget_extractions(&self, workspace: &WorkspaceId) -> Result<()> {
        let query = "DELETE FROM extractions WHERE session IN (SELECT id FROM sessions WHERE workspace = ?)";
        let query = sqlx::query(query).bind(workspace.as_str());
        self.write_noted(query).await.map(drop)
    }
}

//! Workflow runs and their journals. The engine gives the entries their meaning.

use coppice_db::{Database, OrStorageError};
use coppice_protocol::{EventId, ListRuns, Result, RunStatus, RunSummary, SessionId, Timestamp, WorkspaceId};
use sqlx::SqliteConnection;

use crate::{Store, only_match};

/// One entry of a journal. Numbers start at 1.
pub struct RunEntry<'a> {
    pub run: &'a str,
    pub number: u64,
    pub time: Timestamp,
    pub status: RunStatus,
    pub body: &'a str,
}

type RunRow = (String, String, String, String, String, i64, i64, String);

async fn append_in(connection: &mut SqliteConnection, entry: &RunEntry<'_>) -> Result<bool> {
    let query = "INSERT OR IGNORE INTO run_journal (run, number, time, status, body) VALUES (?, ?, ?, ?, ?)";
    let query = sqlx::query(query).bind(entry.run).bind(entry.number as i64).bind(entry.time);
    let done = query.bind(entry.status.name()).bind(entry.body).execute(connection).await.or_storage()?;
    Ok(done.rows_affected() == 1)
}

impl Store {
    /// `body` is the first entry of its journal.
    pub async fn create_run(&self, run: &RunSummary, body: &str) -> Result<()> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let query =
            "INSERT INTO runs (id, workspace, session, preset, title, started_at) VALUES (?, ?, ?, ?, ?, ?)";
        let query = sqlx::query(query).bind(&run.id).bind(run.workspace.as_str()).bind(run.session.as_str());
        query.bind(&run.preset).bind(&run.title).bind(run.started_at).execute(&mut *tx).await.or_storage()?;
        let first = RunEntry { run: &run.id, number: 1, time: run.started_at, status: run.status, body };
        append_in(&mut tx, &first).await?;
        tx.commit().await.or_storage()
    }

    /// False if another writer has taken that number.
    pub async fn append_to_run(&self, entry: &RunEntry<'_>) -> Result<bool> {
        append_in(&mut *self.db.writer().await, entry).await
    }

    /// The time and the body of each entry after that number.
    pub async fn run_journal(&self, run: &str, after: u64) -> Result<Vec<(Timestamp, String)>> {
        let query = "SELECT time, body FROM run_journal WHERE run = ? AND number > ? ORDER BY number";
        let query = sqlx::query_as(query).bind(run).bind(after as i64);
        query.fetch_all(&mut *self.db.writer().await).await.or_storage()
    }

    pub async fn find_run(&self, prefix: &str) -> Result<String> {
        let query = "SELECT id FROM runs WHERE id >= lower(?1) AND id < lower(?1) || '~' LIMIT 2";
        let ids = sqlx::query_scalar(query).bind(prefix).fetch_all(&mut *self.db.writer().await).await;
        only_match("run", prefix, ids.or_storage()?)
            .map_err(|error| error.with_hint("`coppice workflow list` lists them."))
    }

    /// The id, session and title of the runs among `ids`.
    pub async fn run_titles(&self, ids: &[EventId]) -> Result<Vec<(String, String, String)>> {
        let query = "SELECT id, session, title FROM runs WHERE id IN (SELECT value FROM json_each(?))";
        sqlx::query_as(query)
            .bind(crate::to_json(&ids)?)
            .fetch_all(&mut *self.db.reader().await?)
            .await
            .or_storage()
    }

    pub async fn runs(&self, filter: &ListRuns) -> Result<Vec<RunSummary>> {
        let query = "SELECT r.id, r.workspace, r.session, r.preset, r.title, r.started_at, j.time, j.status
             FROM runs r JOIN run_journal j ON j.run = r.id
                 AND j.number = (SELECT max(number) FROM run_journal WHERE run = r.id)
             WHERE r.workspace = coalesce(?, r.workspace) AND r.session = coalesce(?, r.session)
                 AND r.preset = coalesce(?, r.preset) AND NOT (? AND j.status IN ('complete', 'failed', 'aborted'))
             ORDER BY r.rowid DESC LIMIT 200";
        let query = sqlx::query_as::<_, RunRow>(query)
            .bind(filter.workspace.as_ref().map(WorkspaceId::as_str))
            .bind(filter.session.as_ref().map(SessionId::as_str))
            .bind(filter.preset.as_deref())
            .bind(filter.unfinished);
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        let summary =
            |(id, workspace, session, preset, title, started_at, updated_at, status): RunRow| RunSummary {
                id,
                workspace: workspace.into(),
                session: session.into(),
                preset,
                title,
                started_at,
                updated_at,
                status: RunStatus::ALL
                    .into_iter()
                    .find(|known| known.name() == status)
                    .unwrap_or(RunStatus::Paused),
            };
        Ok(rows.into_iter().map(summary).collect())
    }

    pub async fn delete_run(&self, run: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM runs WHERE id = ?").bind(run);
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}

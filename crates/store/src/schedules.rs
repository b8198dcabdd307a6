//! Scheduled tasks.

use coppice_db::{Database, OrStorageError};
use coppice_protocol::{EventId, Result, ScheduledTask, Timestamp, ToolResult};
use sqlx::SqliteConnection;

use crate::{NewSession, Store, from_json, only_match, sessions::create_in, to_json};

const KIND: &str = "scheduled task";

/// Differs once any process has changed a task.
#[derive(Debug, Clone, Copy, Default, PartialEq, sqlx::FromRow)]
pub struct ScheduleStamp {
    pub count: u32,
    newest: Option<i64>,
    /// The earliest of any task. `None` when none is live.
    pub due_at: Option<Timestamp>,
}

async fn find(connection: &mut SqliteConnection, prefix: &str) -> Result<ScheduledTask> {
    let query = "SELECT id FROM schedules WHERE id >= lower(?1) AND id < lower(?1) || '~' LIMIT 2";
    let ids = sqlx::query_scalar(query).bind(prefix).fetch_all(&mut *connection).await.or_storage()?;
    let id: String =
        only_match(KIND, prefix, ids).map_err(|error| error.with_hint("`coppice schedule` lists them."))?;
    let query = sqlx::query_scalar::<_, String>("SELECT body FROM schedules WHERE id = ?").bind(id);
    from_json(&query.fetch_one(connection).await.or_storage()?, KIND)
}

async fn put(connection: &mut SqliteConnection, task: &ScheduledTask) -> Result<()> {
    let query = sqlx::query("INSERT OR REPLACE INTO schedules (id, due_at, body) VALUES (?, ?, ?)");
    let query = query.bind(&task.id).bind(task.due_at()).bind(to_json(task)?);
    query.execute(connection).await.or_storage().map(drop)
}

impl Store {
    pub async fn schedule_stamp(&self) -> Result<ScheduleStamp> {
        let query = "SELECT count(*) AS count, max(seq) AS newest, min(due_at) AS due_at FROM schedules";
        sqlx::query_as(query).fetch_one(&mut *self.db.writer().await).await.or_storage()
    }

    /// Oldest first.
    pub async fn schedules(&self) -> Result<Vec<ScheduledTask>> {
        let query =
            sqlx::query_scalar::<_, String>("SELECT body FROM schedules ORDER BY body ->> 'created_at', id");
        let rows = query.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        rows.iter().map(|json| from_json(json, KIND)).collect()
    }

    /// By the start of its id.
    pub async fn schedule(&self, prefix: &str) -> Result<ScheduledTask> {
        find(&mut *self.db.writer().await, prefix).await
    }

    pub async fn add_schedule(&self, task: &ScheduledTask) -> Result<()> {
        put(&mut *self.db.writer().await, task).await
    }

    /// Reads, changes and writes a task in one transaction, with the session that `change` answers
    /// with. So of several processes, only one claims a run.
    pub async fn change_schedule(
        &self,
        prefix: &str,
        change: impl FnOnce(&mut ScheduledTask) -> Result<Option<NewSession>> + Send,
    ) -> Result<ScheduledTask> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        let mut task = find(&mut tx, prefix).await?;
        if let Some(session) = change(&mut task)? {
            create_in(&mut tx, &session).await?;
        }
        put(&mut tx, &task).await?;
        tx.commit().await.or_storage()?;
        Ok(task)
    }

    /// The first call that was denied on the way to `head`, since the person last began a turn.
    pub async fn first_denial(&self, head: &EventId) -> Result<Option<ToolResult>> {
        let query = "WITH RECURSIVE walk(seq) AS (
                 SELECT seq FROM events WHERE id = ?
                 UNION ALL SELECT parent FROM walk JOIN events USING (seq)
                 WHERE NOT is_user OR body ->> 'source' NOT NULL OR body ->> 'steered'
             )
             SELECT body FROM walk JOIN events USING (seq) WHERE body ->> '$.card.status' = 'denied'
             ORDER BY seq LIMIT 1";
        let query = sqlx::query_scalar::<_, String>(query).bind(head.as_str());
        let body = query.fetch_optional(&mut *self.db.reader().await?).await.or_storage()?;
        body.map(|body| from_json(&body, "tool result")).transpose()
    }

    pub async fn delete_schedule(&self, prefix: &str) -> Result<()> {
        let id = self.schedule(prefix).await?.id;
        let query = sqlx::query("DELETE FROM schedules WHERE id = ?").bind(id);
        query.execute(&mut *self.db.writer().await).await.or_storage().map(drop)
    }
}

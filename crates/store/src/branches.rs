//! Branches, their journal, and races. None of it follows a rewind.

use coppice_db::{Database, OrStorageError};
use coppice_protocol::{
    Branch, BranchId, Error, EventId, Operation, OperationId, Race, RaceCheck, RaceId, Result, SessionId,
    Timestamp, WorkspaceId,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::SqliteConnection;

use crate::{
    Mail, NewSession, Store, from_json, inbox::enqueue_in, only_match, sessions::create_in, to_json,
};

const LISTED_OPERATIONS: u32 = 200;

/// An operation, with what it takes to finish it.
#[derive(Debug, Clone)]
pub struct JournalEntry {
    pub operation: Operation,
    pub plan: Value,
    /// The caller's own id for it, and what it asked.
    pub request: Option<(String, String)>,
}

/// What takes effect together with a journal entry.
#[derive(Default)]
pub struct BranchEffects {
    pub branches: Vec<Branch>,
    pub session: Option<NewSession>,
    /// For that session.
    pub mail: Option<Mail>,
}

async fn put_branch(tx: &mut SqliteConnection, branch: &Branch) -> Result<()> {
    let repository = std::path::Path::new(&branch.repository).file_name().unwrap_or_default();
    // The session's revision tells other processes.
    sqlx::query(
        "INSERT INTO branches VALUES (?1, ?2, ?3, ?4) ON CONFLICT (id) DO UPDATE SET body = excluded.body;
         UPDATE workspaces SET name = ?5, closed = closed OR ?6 WHERE id = ?2;
         UPDATE sessions SET revision = revision + 1 WHERE id = ?3",
    )
    .bind(branch.id.as_str())
    .bind(branch.own.workspace.as_str())
    .bind(branch.own.session.as_str())
    .bind(to_json(branch)?)
    .bind(format!("{} › {}", repository.display(), branch.name))
    .bind(branch.is_removed())
    .execute(tx)
    .await
    .or_storage()
    .map(drop)
}

async fn put_entry(tx: &mut SqliteConnection, entry: &JournalEntry) -> Result<()> {
    let (request, asked) = entry.request.clone().unzip();
    sqlx::query(
            "INSERT INTO branch_operations (id, request, asked, unfinished, body, plan) VALUES (?, ?, ?, ?, ?, ?)
             ON CONFLICT (id) DO UPDATE SET unfinished = excluded.unfinished, body = excluded.body, plan = excluded.plan",
        )
        .bind(entry.operation.id.as_str())
        .bind(request)
        .bind(asked)
        .bind(entry.operation.is_unfinished())
        .bind(to_json(&entry.operation)?)
        .bind(to_json(&entry.plan)?)
        .execute(tx)
        .await
        .or_storage().map(drop)
}

impl Store {
    /// One damaged row must not hide the others.
    async fn bodies<T: DeserializeOwned>(&self, query: &'static str, key: &str) -> Result<Vec<T>> {
        let rows = sqlx::query_scalar::<_, String>(query).bind(key);
        let rows = rows.fetch_all(&mut *self.db.writer().await).await.or_storage()?;
        Ok(rows.iter().filter_map(|json| serde_json::from_str(json).ok()).collect())
    }

    /// Oldest first.
    pub async fn branches(&self) -> Result<Vec<Branch>> {
        self.bodies("SELECT body FROM branches WHERE ? = '' ORDER BY rowid", "").await
    }

    pub async fn branch(&self, id: &BranchId) -> Result<Option<Branch>> {
        Ok(self.bodies("SELECT body FROM branches WHERE id = ?", id.as_str()).await?.pop())
    }

    pub async fn branch_in(&self, workspace: &WorkspaceId) -> Result<Option<Branch>> {
        Ok(self.bodies("SELECT body FROM branches WHERE workspace = ?", workspace.as_str()).await?.pop())
    }

    pub async fn branch_of(&self, session: &SessionId) -> Result<Option<Branch>> {
        Ok(self.bodies("SELECT body FROM branches WHERE session = ?", session.as_str()).await?.pop())
    }

    /// Writes the entry and its effects in one transaction.
    pub async fn journal(&self, entry: &JournalEntry, effects: &BranchEffects) -> Result<()> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        put_entry(&mut tx, entry).await?;
        if let Some(session) = &effects.session {
            create_in(&mut tx, session).await?;
            if let Some(mail) = &effects.mail {
                enqueue_in(&mut tx, &session.id, mail).await?;
            }
        }
        for branch in &effects.branches {
            put_branch(&mut tx, branch).await?;
        }
        tx.commit().await.or_storage()
    }

    /// Writes operations that belong together, and the race that they set up, in one transaction.
    pub async fn journal_all(&self, entries: &[JournalEntry], race: Option<&Race>) -> Result<()> {
        let mut connection = self.db.writer().await;
        let mut tx = Database::begin(&mut connection).await?;
        for entry in entries {
            put_entry(&mut tx, entry).await?;
        }
        if let Some(race) = race {
            let query = sqlx::query("INSERT INTO races VALUES (?, ?)").bind(race.id.as_str());
            query.bind(to_json(race)?).execute(&mut *tx).await.or_storage()?;
        }
        tx.commit().await.or_storage()
    }

    async fn entry(&self, query: &'static str, key: &str) -> Result<Option<JournalEntry>> {
        let row = sqlx::query_as::<_, (String, String, Option<String>, Option<String>)>(query).bind(key);
        let row = row.fetch_optional(&mut *self.db.writer().await).await.or_storage()?;
        let Some((body, plan, request, asked)) = row else { return Ok(None) };
        let (operation, plan) = (from_json(&body, "operation")?, from_json(&plan, "operation")?);
        Ok(Some(JournalEntry { operation, plan, request: request.zip(asked) }))
    }

    pub async fn journal_entry(&self, id: &OperationId) -> Result<JournalEntry> {
        let query = "SELECT body, plan, request, asked FROM branch_operations WHERE id = ?";
        let entry = self.entry(query, id.as_str()).await?;
        entry.ok_or_else(|| Error::not_found(format!("There is no operation \"{id}\".")))
    }

    pub async fn requested_entry(&self, request: &str) -> Result<Option<JournalEntry>> {
        self.entry("SELECT body, plan, request, asked FROM branch_operations WHERE request = ?", request)
            .await
    }

    /// Oldest first.
    pub async fn unfinished_operations(&self) -> Result<Vec<Operation>> {
        self.bodies("SELECT body FROM branch_operations WHERE unfinished AND ? = '' ORDER BY seq", "").await
    }

    /// The latest and every unfinished one, newest first.
    pub async fn operations(&self) -> Result<Vec<Operation>> {
        let query = "SELECT body FROM branch_operations
             WHERE unfinished OR seq > (SELECT max(seq) FROM branch_operations) - ? ORDER BY seq DESC";
        self.bodies(query, &LISTED_OPERATIONS.to_string()).await
    }

    /// Newest first, and of the latest ones only.
    pub async fn operations_since(&self, time: Timestamp) -> Result<Vec<Operation>> {
        let query = "SELECT body FROM (SELECT seq, body FROM branch_operations ORDER BY seq DESC LIMIT 200)
             WHERE body ->> 'time' >= CAST(? AS INTEGER) ORDER BY seq DESC";
        self.bodies(query, &time.to_string()).await
    }

    /// Oldest first.
    pub async fn races(&self) -> Result<Vec<Race>> {
        self.bodies("SELECT body FROM races WHERE ? = '' ORDER BY rowid", "").await
    }

    pub async fn race(&self, id: &RaceId) -> Result<Race> {
        let query = "SELECT body FROM races WHERE substr(id, 1, length(?1)) = ?1 LIMIT 2";
        let mut races: Vec<Race> = self.bodies(query, id.as_str()).await?;
        only_match("race", id.as_str(), races.iter().map(|race| &race.id).collect())?;
        Ok(races.remove(0))
    }

    async fn put(&self, query: &'static str, key: &str, body: String) -> Result<()> {
        sqlx::query(query)
            .bind(key)
            .bind(body)
            .execute(&mut *self.db.writer().await)
            .await
            .or_storage()
            .map(drop)
    }

    /// Forgets a race that never started, and its branches.
    pub async fn delete_race(&self, id: &RaceId) -> Result<()> {
        let query = "DELETE FROM races WHERE id = ?1;
             DELETE FROM branches WHERE body ->> 'race' = ?1 AND body ->> 'state' = ?2";
        self.put(query, id.as_str(), coppice_protocol::BranchState::Purged.name().into()).await
    }

    pub async fn race_check(&self, branch: &BranchId) -> Result<Option<RaceCheck>> {
        Ok(self.bodies("SELECT body FROM race_checks WHERE branch = ?", branch.as_str()).await?.pop())
    }

    pub async fn put_race_check(&self, branch: &BranchId, check: &RaceCheck) -> Result<()> {
        let query = "INSERT OR REPLACE INTO race_checks VALUES (?1, ?2);
             UPDATE sessions SET revision = revision + 1 WHERE id = (SELECT session FROM branches WHERE id = ?1)";
        self.put(query, branch.as_str(), to_json(check)?).await
    }

    async fn event_ids(&self, query: &'static str, head: &EventId, other: &str) -> Result<Vec<EventId>> {
        let ids = sqlx::query_scalar::<_, String>(query).bind(head.as_str()).bind(other);
        let ids = ids.fetch_all(&mut *self.db.reader().await?).await.or_storage()?;
        Ok(ids.into_iter().map(EventId).collect())
    }

    /// The last end of a turn on the path to `head`.
    pub async fn last_turn_end(&self, head: &EventId) -> Result<Option<EventId>> {
        let query = "WITH RECURSIVE path(id, parent, ends) AS (
                 SELECT id, parent, body ->> 'type' = ?2 FROM events WHERE id = ?1
                 UNION ALL SELECT e.id, e.parent, e.body ->> 'type' = ?2
                 FROM path p JOIN events e ON e.seq = p.parent WHERE NOT p.ends
             )
             SELECT id FROM path WHERE ends";
        Ok(self.event_ids(query, head, "turn-end").await?.pop())
    }

    /// The event in `head`'s tree whose id starts with `prefix`.
    pub async fn find_event(&self, head: &EventId, prefix: &str) -> Result<EventId> {
        let query = "SELECT id FROM events WHERE id >= lower(?2) AND id < lower(?2) || '~'
             AND +tree = (SELECT tree FROM events WHERE id = ?1) LIMIT 2";
        only_match("message", prefix, self.event_ids(query, head, prefix).await?)
    }

    /// The first end of a turn from `message` on, if `message` is on the path to `head`.
    pub async fn turn_end_from(&self, head: &EventId, message: &EventId) -> Result<Option<EventId>> {
        let query = "WITH RECURSIVE floor(seq) AS (SELECT seq FROM events WHERE id = ?2),
             path(seq) AS (
                 SELECT seq FROM events WHERE id = ?1
                 UNION ALL SELECT e.parent FROM path JOIN events e USING (seq), floor f WHERE e.parent >= f.seq
             )
             SELECT id FROM events WHERE seq IN path AND (SELECT seq FROM floor) IN path
             AND body ->> 'type' = 'turn-end' ORDER BY seq LIMIT 1";
        Ok(self.event_ids(query, head, message.as_str()).await?.pop())
    }
}

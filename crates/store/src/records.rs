//! Versioned records: JSON values that sessions share and a rewind leaves alone. Every version is kept.

mod extractions;

use std::sync::atomic::Ordering::Relaxed;

use coppice_db::{OrStorageError, now};
use coppice_protocol::{RecordAuthor, Result, SessionId, Timestamp};
pub use extractions::Extraction;
use serde::{Serialize, de::DeserializeOwned};

use crate::{Store, from_json, to_json};

#[derive(Debug, Clone, Copy)]
pub struct RecordKey<'a> {
    pub kind: &'a str,
    /// Usually a workspace's id.
    pub scope: &'a str,
    /// Empty where a scope has one record of the kind.
    pub id: &'a str,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record<T> {
    pub id: String,
    /// From 1.
    pub version: u32,
    pub value: T,
    pub author: RecordAuthor,
    pub time: Timestamp,
}

#[derive(Debug, PartialEq)]
pub enum Put<T> {
    Stored,
    /// Nothing was written, since this is the newest version.
    Conflict(Option<Record<T>>),
}

#[derive(sqlx::FromRow)]
struct Row {
    id: String,
    version: u32,
    role: String,
    session: Option<String>,
    message: Option<String>,
    time: i64,
    value: String,
}

fn decode<T: DeserializeOwned>(row: Row) -> Result<Record<T>> {
    let role = from_json(&row.role, "author")?;
    Ok(Record {
        value: from_json(&row.value, format_args!("record {}@{}", row.id, row.version))?,
        author: RecordAuthor {
            role,
            session: row.session.map(Into::into),
            message: row.message.map(Into::into),
        },
        id: row.id,
        version: row.version,
        time: row.time,
    })
}

impl Store {
    pub async fn record<T: DeserializeOwned>(&self, key: RecordKey<'_>) -> Result<Option<Record<T>>> {
        Ok(self.record_history(key, u32::MAX, 1).await?.pop())
    }

    /// The value of the newest version, or the default.
    pub async fn record_value<T: DeserializeOwned + Default>(&self, key: RecordKey<'_>) -> Result<T> {
        Ok(self.record(key).await?.map(|record| record.value).unwrap_or_default())
    }

    pub async fn record_at<T: DeserializeOwned>(
        &self,
        key: RecordKey<'_>,
        version: u32,
    ) -> Result<Option<T>> {
        let found = self.record_history(key, version, 1).await?.pop();
        Ok(found.filter(|record| record.version == version).map(|record| record.value))
    }

    /// Versions from `newest` down.
    pub async fn record_history<T: DeserializeOwned>(
        &self,
        key: RecordKey<'_>,
        newest: u32,
        limit: u32,
    ) -> Result<Vec<Record<T>>> {
        let query = "SELECT * FROM records WHERE kind = ? AND scope = ? AND id = ? AND version <= ?
             ORDER BY version DESC LIMIT ?";
        let query =
            sqlx::query_as(query).bind(key.kind).bind(key.scope).bind(key.id).bind(newest).bind(limit);
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?.into_iter().map(decode).collect()
    }

    /// Who wrote the versions since a time, newest first, without their values.
    pub async fn record_writes(&self, key: RecordKey<'_>, since: Timestamp) -> Result<Vec<Record<()>>> {
        let query = "SELECT id, version, role, session, message, time, 'null' AS value FROM records
             WHERE kind = ? AND scope = ? AND id = ? AND time >= ? ORDER BY version DESC";
        let query = sqlx::query_as(query).bind(key.kind).bind(key.scope).bind(key.id).bind(since);
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?.into_iter().map(decode).collect()
    }

    /// The newest version of each record of a kind in a scope.
    pub async fn records<T: DeserializeOwned>(&self, kind: &str, scope: &str) -> Result<Vec<Record<T>>> {
        // SQLite takes the other columns from the row that has the maximum.
        let query = "SELECT id, max(version) AS version, role, session, message, time, value FROM records
             WHERE kind = ? AND scope = ? GROUP BY id ORDER BY id";
        let query = sqlx::query_as(query).bind(kind).bind(scope);
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()?.into_iter().map(decode).collect()
    }

    /// The ids of the records of a kind that a session wrote, on any of its lines.
    pub async fn records_written_by(&self, kind: &str, session: &SessionId) -> Result<Vec<String>> {
        let query =
            "SELECT DISTINCT id FROM records INDEXED BY records_by_session WHERE session = ? AND kind = ?";
        let query = sqlx::query_scalar(query).bind(session.as_str()).bind(kind);
        query.fetch_all(&mut *self.db.reader().await?).await.or_storage()
    }

    /// Stores the version after `expected`, if that is the newest. 0 creates the record.
    pub async fn put_record<T: Serialize + DeserializeOwned>(
        &self,
        key: RecordKey<'_>,
        expected: u32,
        value: &T,
        author: &RecordAuthor,
    ) -> Result<Put<T>> {
        let query = "INSERT INTO records SELECT ?1, ?2, ?3, ?4 + 1, ?5, ?6, ?7, ?8, ?9 WHERE ?4 =
             (SELECT coalesce(max(version), 0) FROM records WHERE kind = ?1 AND scope = ?2 AND id = ?3)";
        Ok(match self.write_record(query, key, expected, to_json(value)?, author).await? {
            true => Put::Stored,
            false => Put::Conflict(self.record(key).await?),
        })
    }

    /// Applies `change` to the newest version, again if another writer came between. A change that
    /// changes nothing makes no version.
    pub async fn change_record<T: Serialize + DeserializeOwned + Default + Clone + PartialEq, A>(
        &self,
        key: RecordKey<'_>,
        author: &RecordAuthor,
        change: impl Fn(&mut T) -> Result<A>,
    ) -> Result<A> {
        let mut newest = self.record(key).await?;
        loop {
            let (version, before): (_, T) = newest.map(|it| (it.version, it.value)).unwrap_or_default();
            let mut value = before.clone();
            let answer = change(&mut value)?;
            if value == before {
                return Ok(answer);
            }
            match self.put_record(key, version, &value, author).await? {
                Put::Stored => return Ok(answer),
                Put::Conflict(current) => newest = current,
            }
        }
    }

    /// Keeps a copy of a version whose truth is elsewhere, such as in a file that other programs write.
    pub async fn mirror_record(
        &self,
        key: RecordKey<'_>,
        version: u32,
        value: &impl Serialize,
        author: &RecordAuthor,
    ) -> Result<()> {
        // A reader may have copied it first, without knowing its author.
        let query = "INSERT INTO records VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
             ON CONFLICT DO UPDATE SET value = ?9, role = ?5, session = ?6, message = ?7
             WHERE value != ?9 OR ?5 != '\"other\"'";
        self.write_record(query, key, version, to_json(value)?, author).await.map(drop)
    }

    async fn write_record(
        &self,
        query: &'static str,
        key: RecordKey<'_>,
        version: u32,
        value: String,
        author: &RecordAuthor,
    ) -> Result<bool> {
        let query = sqlx::query(query)
            .bind(key.kind)
            .bind(key.scope)
            .bind(key.id)
            .bind(version)
            .bind(to_json(&author.role)?)
            .bind(author.session.as_ref().map(|id| id.as_str()))
            .bind(author.message.as_ref().map(|id| id.as_str()))
            .bind(now())
            .bind(value);
        self.write_noted(query).await
    }

    /// Answers whether it changed a row.
    async fn write_noted(
        &self,
        query: sqlx::query::Query<'_, sqlx::Sqlite, <sqlx::Sqlite as sqlx::Database>::Arguments>,
    ) -> Result<bool> {
        let changed = query.execute(&mut *self.db.writer().await).await.or_storage()?.rows_affected() > 0;
        self.records_written.fetch_or(changed, Relaxed);
        Ok(changed)
    }

    /// Whether this process has written a record, or the autopilot's queue, since the last call.
    pub fn take_records_written(&self) -> bool {
        self.records_written.swap(false, Relaxed)
    }

    /// Differs once any process has added a version or changed the state of the autopilot's queue.
    pub async fn records_stamp(&self) -> Result<(i64, i64, i64)> {
        let query = "SELECT (SELECT coalesce(max(rowid), 0) FROM records), count(due), count(failure) FROM extractions";
        sqlx::query_as(query).fetch_one(&mut *self.db.reader().await?).await.or_storage()
    }
}

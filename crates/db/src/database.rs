//! One SQLite file in WAL mode, with one connection that writes and a few that read.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use coppice_protocol::{Error, ErrorCode, Result};
use futures_util::future::select_all;
use sqlx::{
    ConnectOptions, Connection, SqliteConnection,
    migrate::{MigrateError, Migrator},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::FileLock;

const READERS: usize = 3;

pub type Transaction<'a> = sqlx::Transaction<'a, sqlx::Sqlite>;

/// Commits survive the death of the process. After a power cut the file is sound, but may lack its
/// last commits unless [`Database::flush`] followed them.
pub struct Database {
    path: PathBuf,
    options: SqliteConnectOptions,
    writer: Mutex<SqliteConnection>,
    /// Each is opened when those before it are busy. A short command often needs none.
    readers: [Mutex<Option<SqliteConnection>>; READERS],
}

impl Database {
    /// Opens or creates the file and applies `migrator`. A file from a later version is left untouched.
    pub async fn open(path: &Path, migrator: &Migrator, page_size: u32) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(SqliteSynchronous::Normal)
            .foreign_keys(true)
            .busy_timeout(Duration::from_secs(30))
            .disable_statement_logging();
        // Switching to WAL and migrating both fail, rather than wait, when two processes race.
        let _lock = FileLock::acquire(&path.with_extension("migrating")).await?;
        if !path.exists() {
            crate::private_file().open(path).map_err(|cause| Error::io("create", path, cause))?;
        }
        let first = options.clone().page_size(page_size).journal_mode(SqliteJournalMode::Wal);
        let mut writer = first.connect().await.map_err(|cause| naming(path, storage_error(&cause)))?;
        migrate(&mut writer, migrator).await.map_err(|error| naming(path, error))?;
        Ok(Self { path: path.to_owned(), options, writer: Mutex::new(writer), readers: Default::default() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The write-ahead log.
    pub fn log_path(&self) -> PathBuf {
        let mut log = self.path.clone().into_os_string();
        log.push("-wal");
        log.into()
    }

    /// The connection for writes and short reads. Start a transaction on it with [`Database::begin`].
    pub async fn writer(&self) -> MutexGuard<'_, SqliteConnection> {
        self.writer.lock().await
    }

    /// A connection for reads that neither hold up a write nor wait for one to reach the disk.
    pub async fn reader(&self) -> Result<MappedMutexGuard<'_, SqliteConnection>> {
        let turns: Vec<_> = self.readers.iter().map(|reader| Box::pin(reader.lock())).collect();
        let mut free = select_all(turns).await.0;
        let connection = match free.take() {
            Some(connection) => connection,
            None => self.options.connect().await.or_storage()?,
        };
        Ok(MutexGuard::map(free, |slot| slot.insert(connection)))
    }

    /// Takes the write lock at once: a transaction that reads first could not wait for it later.
    pub async fn begin(connection: &mut SqliteConnection) -> Result<Transaction<'_>> {
        connection.begin_with("BEGIN IMMEDIATE").await.or_storage()
    }

    /// A number that changes when another process commits.
    pub async fn data_version(&self) -> Result<i64> {
        sqlx::query_scalar("PRAGMA data_version").fetch_one(&mut *self.writer().await).await.or_storage()
    }

    /// Puts every commit so far on the disk.
    pub async fn flush(&self) -> Result<()> {
        let log = self.log_path();
        // SQLite keeps no POSIX lock on the log file, so opening and closing it here drops none.
        let sync = move || std::fs::OpenOptions::new().write(true).open(log)?.sync_data();
        let synced = tokio::task::spawn_blocking(sync).await.map_err(Error::internal)?;
        synced.map_err(|cause| Error::io("flush", &self.path, cause))
    }

    /// What SQLite's own checks find wrong.
    pub async fn problems(&self) -> Result<Vec<String>> {
        let query = "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
             UNION ALL SELECT 'a row of ' || \"table\" || ' names a missing row of ' || parent
             FROM pragma_foreign_key_check LIMIT 20";
        sqlx::query_scalar(query).fetch_all(&mut *self.reader().await?).await.or_storage()
    }
}

async fn migrate(connection: &mut SqliteConnection, migrator: &Migrator) -> Result<()> {
    let newer = || {
        Error::new(ErrorCode::NewerVersion, "It was written by a newer version of Coppice.")
            .with_hint("Update Coppice to open it. Nothing was changed.")
    };
    let known = migrator.iter().map(|migration| migration.version).max().unwrap_or(0);
    let found: i64 =
        sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *connection).await.or_storage()?;
    if found > known {
        return Err(newer());
    }
    migrator.run_direct(None, connection, false).await.map_err(|cause| match cause {
        MigrateError::VersionMissing(_) => newer(),
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => storage_error(&cause),
        other => Error::new(ErrorCode::Damaged, other.to_string()),
    })?;
    if found < known {
        let stamp = sqlx::AssertSqlSafe(format!("PRAGMA user_version = {known}"));
        sqlx::query(stamp).execute(connection).await.or_storage()?;
    }
    Ok(())
}

fn naming(path: &Path, error: Error) -> Error {
    Error { message: format!("Cannot open {}. {}", path.display(), error.message), ..error }
}

fn storage_error(cause: &sqlx::Error) -> Error {
    const CORRUPT: i32 = 11;
    const FULL: i32 = 13;
    const NOT_A_DATABASE: i32 = 26;
    let sqlite = cause.as_database_error();
    let detail = sqlite.map_or_else(|| cause.to_string(), |error| error.message().to_owned());
    match sqlite.and_then(|error| error.code()?.parse::<i32>().ok()).map(|code| code & 0xff) {
        Some(CORRUPT | NOT_A_DATABASE) => {
            Error::new(ErrorCode::Damaged, format!("The database is damaged: {detail}.")).with_hint(
                "Restore it from a backup, or move it away to start afresh. Coppice never replaces it.",
            )
        }
        Some(FULL) => crate::disk_full(),
        _ => Error::new(ErrorCode::Storage, format!("The database failed: {detail}.")),
    }
}

pub trait OrStorageError<T> {
    fn or_storage(self) -> Result<T>;
}

impl<T> OrStorageError<T> for Result<T, sqlx::Error> {
    fn or_storage(self) -> Result<T> {
        self.map_err(|cause| storage_error(&cause))
    }
}

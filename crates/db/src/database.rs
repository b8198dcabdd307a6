//! One SQLite file in WAL mode, with one connection that writes and a few that read.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use coppice_protocol::{Error, Result};
use futures_util::future::select_all;
use sqlx::{
    ConnectOptions, Connection, SqliteConnection,
    migrate::Migrator,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::{
    FileLock, OrStorageError,
    failure::{cannot_open, damaged},
    upgrade::upgrade,
};

const READERS: usize = 3;
/// The write-ahead log starts over at this size. SQLite's 1,000 pages would outweigh a long session.
pub const LOG_BYTES: u32 = 2 << 20;
/// The extension of the lock that is held while the file is opened, upgraded or repaired.
pub(crate) const OPENING: &str = "migrating";
/// That of the lock which everyone who has it open shares. It exists once the file has been set up.
pub(crate) const USERS: &str = "users";

pub type Transaction<'a> = sqlx::Transaction<'a, sqlx::Sqlite>;

/// Commits survive the death of the process. After a power cut the file is sound, but may lack its
/// last commits unless [`Database::flush`] followed them.
pub struct Database {
    path: PathBuf,
    options: SqliteConnectOptions,
    writer: Arc<Mutex<SqliteConnection>>,
    /// Each is opened when those before it are busy. A short command often needs none.
    readers: [Mutex<Option<SqliteConnection>>; READERS],
    in_use: FileLock,
}

impl Database {
    /// Opens or creates the file and applies `migrator` after a backup. One from a later version is left untouched.
    pub async fn open(path: &Path, migrator: &Migrator, page_size: u32) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(SqliteSynchronous::Normal)
            .foreign_keys(true)
            .pragma("wal_autocheckpoint", (LOG_BYTES / page_size).to_string())
            .busy_timeout(Duration::from_secs(30))
            .disable_statement_logging();
        // Switching to WAL and migrating both fail, rather than wait, when two processes race.
        let _lock = FileLock::acquire(&path.with_extension(OPENING)).await?;
        if !path.exists() {
            let _ = std::fs::remove_file(path.with_extension(USERS));
            crate::private_file().open(path).map_err(|cause| Error::io("create", path, cause))?;
        }
        let first = options.clone().page_size(page_size).journal_mode(SqliteJournalMode::Wal);
        let connect = async {
            check_not_emptied(path)?;
            let mut writer = first.connect().await.or_storage()?;
            upgrade(&mut writer, path, migrator).await.map(|()| writer)
        };
        let writer = Arc::new(Mutex::new(connect.await.map_err(|error| cannot_open(path, error))?));
        let in_use = FileLock::share(&path.with_extension(USERS))?;
        Ok(Self { path: path.to_owned(), options, writer, readers: Default::default(), in_use })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the open file is no longer the one at its path.
    pub fn is_orphaned(&self) -> bool {
        // A process that finds the database missing makes this lock anew.
        self.path.try_exists().is_ok_and(|exists| !exists) || self.in_use.is_deleted()
    }

    /// The write-ahead log.
    pub fn log_path(&self) -> PathBuf {
        beside(&self.path, "-wal")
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
        let mut reader = self.reader().await?;
        problems(&mut reader).await
    }
}

static IS_ENDING: AtomicBool = AtomicBool::new(false);

/// For a process that is about to exit. Closing a database folds its log in and deletes it, which
/// the exit would wait for or cut short, and the next command would have to make again.
pub fn leave_databases_open() {
    IS_ENDING.store(true, Ordering::Relaxed);
}

impl Drop for Database {
    fn drop(&mut self) {
        if IS_ENDING.load(Ordering::Relaxed) {
            std::mem::forget(self.writer.clone());
        }
    }
}

pub(crate) async fn problems(connection: &mut SqliteConnection) -> Result<Vec<String>> {
    let query = "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'
         UNION ALL SELECT 'a row of ' || \"table\" || ' names a missing row of ' || parent
         FROM pragma_foreign_key_check LIMIT 20";
    sqlx::query_scalar(query).fetch_all(connection).await.or_storage()
}

/// SQLite would take an emptied file for a new one, and delete its log.
pub(crate) fn check_not_emptied(path: &Path) -> Result<()> {
    let is_emptied = path.metadata().is_ok_and(|file| file.len() == 0) && path.with_extension(USERS).exists();
    if is_emptied { Err(damaged("the file is empty")) } else { Ok(()) }
}

/// One of the files that SQLite keeps beside a database.
pub(crate) fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

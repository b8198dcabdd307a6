//! The workspace's SQLite file, behind blocking calls. Only the `async` ones may run on an async thread.

mod batch;
mod borrowed;
pub(crate) mod log;
mod objects;
mod repair;
mod space;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_db::{Database, OrStorageError};
use coppice_protocol::{Error, Result};
use sqlx::{AssertSqlSafe, FromRow, sqlite::SqliteRow};
use tokio::runtime::Handle;

pub(crate) use batch::{Batch, Value, values};
pub(crate) use borrowed::Borrowed;
pub(crate) use objects::{MAX_FILE_BYTES, Object, SMALL_FILE_BYTES};
pub use repair::repair;
pub(crate) use space::is_disk_full;

static MIGRATOR: sqlx::migrate::Migrator = sqlx::migrate!("../../migrations/workspace");
const DATABASE: &str = "checkpoints.db";
const PAGE_BYTES: u32 = 16 * 1024;

const LONG_LOG: &str = "PRAGMA wal_autocheckpoint = 2000; PRAGMA journal_size_limit = -1";
/// A short write-ahead log keeps the store small, and quick to open after an abrupt exit.
const TRIM_LOG: &str = "PRAGMA journal_size_limit = 2200000";

#[derive(Clone)]
pub(crate) struct Store {
    pub folder: PathBuf,
    pub borrowed: Arc<Borrowed>,
    database: Arc<Database>,
    runtime: Handle,
    recent: Arc<objects::Recent>,
    at_hand: Arc<objects::AtHand>,
    /// Otherwise it reads where it writes, since that connection has the newest pages at hand.
    reads_aside: bool,
}

pub(crate) trait Row: for<'r> FromRow<'r, SqliteRow> + Send + Unpin {}
impl<T: for<'r> FromRow<'r, SqliteRow> + Send + Unpin> Row for T {}

impl Store {
    /// Also says whether a restore is under way or was cut short.
    pub async fn open(folder: &Path) -> Result<(Self, bool)> {
        coppice_db::create_private_dir(folder)?;
        let database = Database::open(&folder.join(DATABASE), &MIGRATOR, PAGE_BYTES).await?;
        let query = AssertSqlSafe(format!("{TRIM_LOG}; SELECT count(*) FROM journal"));
        let answers = sqlx::query_scalar(query).fetch_all(&mut *database.writer().await).await;
        let answers: Vec<i64> = named(&database, answers)?;
        let store = Self {
            folder: folder.to_owned(),
            borrowed: Arc::new(Borrowed::new(folder.join("borrowed"))),
            database: Arc::new(database),
            runtime: Handle::current(),
            recent: Arc::default(),
            at_hand: Arc::default(),
            reads_aside: false,
        };
        Ok((store, answers.last() != Some(&0)))
    }

    /// The same store for those who browse it: their queries and a step never wait for each other.
    pub fn for_browsing(&self) -> Self {
        Self { reads_aside: true, ..self.clone() }
    }

    pub async fn fetch<T: Row>(&self, sql: &str, values: Vec<Value>) -> Result<Vec<T>> {
        let query = sqlx::query_as_with(AssertSqlSafe(sql), batch::arguments(values)?);
        if self.reads_aside {
            let mut connection = self.database.reader().await?;
            named(&self.database, query.fetch_all(&mut *connection).await)
        } else {
            let mut connection = self.database.writer().await;
            named(&self.database, query.fetch_all(&mut *connection).await)
        }
    }

    pub fn rows<T: Row>(&self, sql: &str, values: Vec<Value>) -> Result<Vec<T>> {
        self.runtime.block_on(self.fetch(sql, values))
    }

    pub fn row<T: Row>(&self, sql: &str, values: Vec<Value>) -> Result<Option<T>> {
        Ok(self.rows(sql, values)?.pop())
    }

    /// The answer to a query for one integer; 0 if there is none.
    pub fn number(&self, sql: &str, values: Vec<Value>) -> Result<i64> {
        Ok(self.row::<(Option<i64>,)>(sql, values)?.and_then(|(number,)| number).unwrap_or(0))
    }

    pub fn execute(&self, sql: &str, values: Vec<Value>) -> Result<()> {
        self.runtime.block_on(async {
            let query = sqlx::query_with(AssertSqlSafe(sql), batch::arguments(values)?);
            named(&self.database, query.execute(&mut *self.database.writer().await).await.map(drop))
        })
    }

    /// Runs all of `batch`, or none of it.
    pub fn commit(&self, batch: Batch) -> Result<()> {
        self.check_room(batch.bytes as u64)?;
        self.runtime.block_on(async {
            let mut connection = self.database.writer().await;
            for (sql, values) in batch.into_trips() {
                // Long statements are seldom the same twice, and take much room in the cache.
                let is_short = values.len() < 100;
                let query = sqlx::query_with(AssertSqlSafe(sql), batch::arguments(values)?);
                if let Err(cause) = query.persistent(is_short).execute(&mut *connection).await {
                    // This fails in turn when SQLite has already rolled back.
                    let _ = sqlx::query("ROLLBACK").execute(&mut *connection).await;
                    return named(&self.database, Err(cause));
                }
            }
            Ok(())
        })
    }

    /// Commits a long run of batches, waiting for the disk less often than one by one would.
    pub fn commit_all(&self, batches: impl IntoIterator<Item = Batch>) -> Result<()> {
        self.execute(LONG_LOG, values![])?;
        let committed = batches.into_iter().try_for_each(|batch| self.commit(batch));
        let short_log =
            format!("PRAGMA wal_autocheckpoint = {}; {TRIM_LOG}", coppice_db::LOG_BYTES / PAGE_BYTES);
        self.execute(&short_log, values![]).and(committed)
    }

    /// Puts every commit so far on the disk.
    pub fn flush(&self) -> Result<()> {
        self.runtime.block_on(self.database.flush())
    }

    pub async fn data_version(&self) -> Result<i64> {
        self.database.data_version().await
    }

    pub fn is_orphaned(&self) -> bool {
        self.database.is_orphaned()
    }

    pub fn problems(&self) -> Result<Vec<String>> {
        self.runtime.block_on(self.database.problems())
    }

    /// The bytes in use, without borrowed packs.
    pub fn size(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
             FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.number(sql, values![])? as u64)
    }
}

fn named<T>(database: &Database, outcome: sqlx::Result<T>) -> Result<T> {
    outcome.or_storage().map_err(|error| coppice_db::name_damage(database.path(), error))
}

pub(crate) fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

pub(crate) fn from_json<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| crate::state::garbled())
}

//! Rebuilding a damaged database from what can still be read. Only the person starts this, and a
//! copy of the damaged files is on the disk before anything else is written.

mod rows;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use coppice_protocol::{Error, ErrorCode, Repair, Result};
use sqlx::{
    ConnectOptions, Connection, SqliteConnection,
    migrate::Migrator,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};

use crate::{
    FileLock, OrStorageError,
    database::{self, OPENING, USERS, beside},
    failure::{cannot_open, disk_full, is_of_the_disk},
    upgrade,
};

/// A new database that holds the old one's readable rows, and is not in its place yet.
pub struct Salvage {
    /// Foreign keys are off.
    pub connection: SqliteConnection,
    /// The tables that lost rows.
    pub incomplete: Vec<String>,
    pub report: Repair,
    path: PathBuf,
    _locks: [FileLock; 2],
}

impl Salvage {
    /// `None` if the file is sound, both to SQLite and to `is_flawed`.
    pub async fn if_damaged(
        path: &Path,
        migrator: &Migrator,
        page_size: u32,
        is_flawed: impl AsyncFnOnce(&mut SqliteConnection) -> Result<bool>,
    ) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let opening = FileLock::acquire(&path.with_extension(OPENING)).await?;
        match is_damaged(path, migrator, is_flawed).await {
            Ok(false) => return Ok(None),
            Err(error) if error.code != ErrorCode::Damaged => return Err(cannot_open(path, error)),
            _ => {}
        }
        let alone = FileLock::try_acquire(&path.with_extension(USERS))?.ok_or_else(|| {
            Error::new(ErrorCode::Storage, format!("Another Coppice is using {}.", path.display()))
                .with_hint("Close its window or end its command, then repair again.")
        })?;
        let kept = keep(path)?;
        let report = Repair {
            database: path.display().to_string(),
            kept: kept.display().to_string(),
            notes: Vec::new(),
        };
        let connection = create(&draft(path), page_size).await?;
        let mut salvage =
            Self { connection, incomplete: Vec::new(), report, path: path.into(), _locks: [opening, alone] };
        salvage.fill(migrator, page_size).await?;
        Ok(Some(salvage))
    }

    async fn fill(&mut self, migrator: &Migrator, page_size: u32) -> Result<()> {
        // SQLite would delete the log of an empty file, and the log may hold everything.
        let is_empty = self.path.metadata().is_ok_and(|file| file.len() == 0);
        let mut version = if is_empty { None } else { attach(&mut self.connection, &self.path).await? };
        if version.is_none() {
            write_header(&self.path, page_size).map_err(|cause| Error::io("write", &self.path, cause))?;
            version = attach(&mut self.connection, &self.path).await?;
        }
        for backup in upgrade::backups(&self.path) {
            if version.is_none() {
                version = attach(&mut self.connection, &backup).await?;
                let note =
                    format!("None of it could be read, so it is back at the backup {}.", backup.display());
                self.report.notes.extend(version.map(|_| note));
            }
        }
        match version {
            Some(version) if version > upgrade::latest(migrator) => return Err(upgrade::newer()),
            Some(version) => {
                upgrade::migrate(&mut self.connection, migrator, version).await?;
                self.incomplete = rows::copy_all(&mut self.connection).await?;
                sqlx::query("DETACH old").execute(&mut self.connection).await.or_storage()?;
            }
            None => self.report.notes.push("None of it could be read, so it starts empty.".into()),
        }
        if !self.incomplete.is_empty() {
            self.report.notes.push(format!("These tables lost rows: {}.", self.incomplete.join(", ")));
        }
        upgrade::migrate(&mut self.connection, migrator, upgrade::latest(migrator)).await?;
        upgrade::stamp(&mut self.connection, migrator).await
    }

    /// Puts the new database in the place of the damaged one.
    pub async fn install(self) -> Result<Repair> {
        let Self { connection, path, report, _locks, .. } = self;
        connection.close().await.or_storage()?;
        let failed = |cause| Error::io("write", &path, cause);
        crate::private_file().open(draft(&path)).and_then(|file| file.sync_all()).map_err(failed)?;
        // The old log must never be replayed into the new file.
        for log in ["-wal", "-shm"].map(|suffix| beside(&path, suffix)).iter().filter(|log| log.exists()) {
            fs::remove_file(log).map_err(failed)?;
        }
        fs::rename(draft(&path), &path).map_err(failed)?;
        Ok(report)
    }
}

fn draft(path: &Path) -> PathBuf {
    path.with_extension("repairing")
}

async fn is_damaged(
    path: &Path,
    migrator: &Migrator,
    is_flawed: impl AsyncFnOnce(&mut SqliteConnection) -> Result<bool>,
) -> Result<bool> {
    database::check_not_emptied(path)?;
    // A connection that can write would move the log into the file as it closes.
    let options = SqliteConnectOptions::new().filename(path).read_only(true).disable_statement_logging();
    let mut connection = options.connect().await.or_storage()?;
    let verdict = async {
        let is_set_up = upgrade::version(&mut connection, migrator).await? > 0;
        Ok(!database::problems(&mut connection).await?.is_empty()
            || is_set_up && is_flawed(&mut connection).await?)
    };
    let verdict = verdict.await;
    connection.close().await.or_storage().and(verdict)
}

/// Copies the file and its log byte for byte, and answers with the file's copy.
fn keep(path: &Path) -> Result<PathBuf> {
    let folder = path.with_file_name("damaged");
    let copy = folder.join(format!("{}-{}.db", crate::stem(path), crate::now()));
    let files = ["", "-wal"].map(|suffix| (beside(path, suffix), beside(&copy, suffix)));
    let size: u64 = files.iter().filter_map(|(from, _)| from.metadata().ok()).map(|file| file.len()).sum();
    // Once for the copy, and once for the new database.
    if crate::free_bytes(path).is_some_and(|free| free < 2 * size) {
        let hint = format!("Free {} MiB and try again. Nothing was changed.", (2 * size).div_ceil(1 << 20));
        return Err(disk_full().with_hint(hint));
    }
    crate::create_private_dir(&folder)?;
    for (from, to) in files.iter().filter(|(from, _)| from.exists()) {
        let copied = fs::copy(from, to).and_then(|_| crate::private_file().open(to)?.sync_all());
        copied.map_err(|cause| Error::io("write", to, cause))?;
    }
    Ok(copy)
}

async fn create(path: &Path, page_size: u32) -> Result<SqliteConnection> {
    crate::private_file().truncate(true).open(path).map_err(|cause| Error::io("create", path, cause))?;
    let options = SqliteConnectOptions::new()
        .filename(path)
        .page_size(page_size)
        .journal_mode(SqliteJournalMode::Memory)
        .synchronous(SqliteSynchronous::Off)
        .foreign_keys(false)
        // With this, SQLite reads a file that is shorter than its header says.
        .pragma("writable_schema", "ON")
        .pragma("cell_size_check", "ON");
    options.disable_statement_logging().connect().await.or_storage()
}

/// Attaches `source` as `old` and answers with its version, unless nothing in it can be read.
async fn attach(connection: &mut SqliteConnection, source: &Path) -> Result<Option<i64>> {
    let attach = sqlx::query("ATTACH ? AS old").bind(source.to_string_lossy().into_owned());
    match attach.execute(&mut *connection).await {
        Err(cause) if is_of_the_disk(&cause) => return Err(cause).or_storage(),
        Err(_) => return Ok(None),
        Ok(_) => {}
    }
    let mut number = async |query: &'static str| {
        sqlx::query_scalar::<_, Option<i64>>(query).fetch_one(&mut *connection).await.ok().flatten()
    };
    if number("SELECT 1 FROM old.sqlite_schema LIMIT 1").await.is_some() {
        for query in ["SELECT max(version) FROM old._sqlx_migrations", "PRAGMA old.user_version"] {
            if let Some(version @ 1..) = number(query).await {
                return Ok(Some(version));
            }
        }
    }
    sqlx::query("DETACH old").execute(connection).await.or_storage().map(|_| None)
}

/// Without its first 100 bytes SQLite reads none of a file, and they say nothing that we do not know.
fn write_header(path: &Path, page_size: u32) -> io::Result<()> {
    let mut header = [0; 100];
    header[..16].copy_from_slice(b"SQLite format 3\0");
    header[16..18].copy_from_slice(&(page_size as u16).to_be_bytes());
    // WAL mode, no reserved bytes, and the fixed payload fractions.
    header[18..24].copy_from_slice(&[2, 2, 0, 64, 32, 32]);
    // The schema format, and UTF-8.
    (header[47], header[59]) = (4, 1);
    crate::private_file().open(path)?.write_all(&header)
}

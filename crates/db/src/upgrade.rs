//! Bringing a database to this version's schema, after a backup.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coppice_protocol::{Error, ErrorCode, Result};
use sqlx::{
    AssertSqlSafe, SqliteConnection,
    migrate::{MigrateError, Migrator},
};

use crate::{Database, OrStorageError, failure::storage_error};

const KEPT_BACKUPS: usize = 2;
/// Left beside a backup, for the migration itself.
const SPARE_BYTES: u64 = 1 << 20;

/// All the migrations land in one transaction, so a failure leaves a file that the earlier version opens.
pub(crate) async fn upgrade(
    connection: &mut SqliteConnection,
    path: &Path,
    migrator: &Migrator,
) -> Result<()> {
    let found = version(connection, migrator).await?;
    if found == latest(migrator) {
        return migrate(connection, migrator, found).await;
    }
    if found > 0 {
        back_up(connection, path, found).await?;
    }
    let mut tx = Database::begin(connection).await?;
    migrate(&mut tx, migrator, latest(migrator)).await?;
    stamp(&mut tx, migrator).await?;
    tx.commit().await.or_storage()
}

pub(crate) fn latest(migrator: &Migrator) -> i64 {
    migrator.iter().map(|migration| migration.version).max().unwrap_or(0)
}

pub(crate) fn newer() -> Error {
    Error::new(ErrorCode::NewerVersion, "It was written by a newer version of Coppice.")
        .with_hint("Update Coppice to open it. Nothing was changed.")
}

/// Refuses one that this version does not know.
pub(crate) async fn version(connection: &mut SqliteConnection, migrator: &Migrator) -> Result<i64> {
    let found: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(connection).await.or_storage()?;
    if found > latest(migrator) { Err(newer()) } else { Ok(found) }
}

pub(crate) async fn stamp(connection: &mut SqliteConnection, migrator: &Migrator) -> Result<()> {
    let stamp = AssertSqlSafe(format!("PRAGMA user_version = {}", latest(migrator)));
    sqlx::query(stamp).execute(connection).await.or_storage().map(drop)
}

pub(crate) async fn migrate(connection: &mut SqliteConnection, migrator: &Migrator, to: i64) -> Result<()> {
    migrator.run_direct(Some(to), connection, false).await.map_err(|cause| match cause {
        MigrateError::VersionMissing(_) => newer(),
        MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => storage_error(&cause),
        other => Error::new(ErrorCode::Damaged, other.to_string()),
    })
}

fn backup_folder(database: &Path) -> PathBuf {
    database.with_file_name("backups")
}

/// Newest first. Each is named after the version that it holds.
pub(crate) fn backups(database: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(backup_folder(database)).into_iter().flatten().flatten();
    let is_backup = |path: &PathBuf| {
        let version = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".db")?.rsplit_once('-'));
        version.is_some_and(|(_, version)| {
            version.parse::<u32>().is_ok_and(|it| *path == backup(database, it.into()))
        })
    };
    let mut found: Vec<_> = entries.map(|entry| entry.path()).filter(is_backup).collect();
    found.sort_by(|one, other| other.cmp(one));
    found
}

fn backup(database: &Path, version: i64) -> PathBuf {
    backup_folder(database).join(format!("{}-{version:04}.db", crate::stem(database)))
}

/// SQLite writes the copy, so it holds what is still in the write-ahead log, as of one moment.
async fn back_up(connection: &mut SqliteConnection, path: &Path, version: i64) -> Result<()> {
    let (folder, copy) = (backup_folder(path), backup(path, version));
    let partial = folder.join(crate::stem(path)).with_extension("partial");
    let _ = fs::remove_file(&partial);
    let used = "SELECT (page_count - freelist_count) * page_size
         FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    let used: i64 = sqlx::query_scalar(used).fetch_one(&mut *connection).await.or_storage()?;
    let needed = used as u64 + SPARE_BYTES;
    if crate::free_bytes(path).is_some_and(|free| free < needed) {
        let error =
            Error::new(ErrorCode::Storage, "There is no room for the backup that comes before an upgrade.");
        return Err(error.with_hint(format!(
            "Free {} MiB and try again. Nothing was changed.",
            needed.div_ceil(1 << 20)
        )));
    }
    crate::create_private_dir(&folder)?;
    let failed = |cause: std::io::Error| Error::io("write", &copy, cause);
    let file = crate::private_file().open(&partial).map_err(failed)?;
    let vacuum = sqlx::query("VACUUM INTO ?").bind(partial.to_string_lossy().into_owned());
    let written = vacuum.execute(connection).await.or_storage();
    let written =
        written.and_then(|_| file.sync_all().and_then(|()| fs::rename(&partial, &copy)).map_err(failed));
    written.inspect_err(|_| _ = fs::remove_file(&partial))?;
    let older = backups(path).into_iter().filter(|other| *other != copy);
    older.skip(KEPT_BACKUPS - 1).for_each(|old| _ = fs::remove_file(old));
    Ok(())
}

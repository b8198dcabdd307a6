//! The person's work outlives kills, bad disks, damaged files and upgrades.

pub mod damage;
#[cfg(target_os = "linux")]
mod disks;
mod fixture;
mod soak;
mod upgrades;

use std::path::{Path, PathBuf};

use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use crate::rig::Rig;

/// Runs statements on a database, and answers with the first column of their rows, which is text.
#[track_caller]
pub fn sql(database: &Path, statements: &str) -> Vec<String> {
    let rows = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut file = SqliteConnection::connect(database.to_str().unwrap()).await?;
        let rows = sqlx::query_scalar(AssertSqlSafe(statements)).fetch_all(&mut file).await;
        file.close().await.and(rows)
    });
    rows.expect(statements)
}

pub fn sessions_db(rig: &Rig) -> PathBuf {
    rig.home().join("sessions.db")
}

/// Of the only workspace.
pub fn checkpoints_db(rig: &Rig) -> PathBuf {
    rig.home().join("workspaces").read_dir().unwrap().next().unwrap().unwrap().path().join("checkpoints.db")
}

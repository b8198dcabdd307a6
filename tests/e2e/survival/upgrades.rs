//! A migration comes after a backup.

use std::path::Path;

use coppice_db::Database;
use coppice_protocol::Result;
use sqlx::migrate::Migrator;

use super::{checkpoints_db, sessions_db, sql};
use crate::rig::*;

/// Opens the file as a later version would, which has the migrations of this `kind` and `more`.
pub fn upgrade(file: &Path, kind: &str, more: &[&str]) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for ours in Path::new(env!("CARGO_MANIFEST_DIR")).join("../migrations").join(kind).read_dir().unwrap() {
        let ours = ours.unwrap();
        std::fs::copy(ours.path(), folder.path().join(ours.file_name())).unwrap();
    }
    for (number, statements) in more.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{}_later.sql", 9001 + number)), statements).unwrap();
    }
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        Database::open(file, &Migrator::new(folder.path()).await.unwrap(), 4096).await.map(drop)
    })
}

fn backups(file: &Path) -> Vec<std::path::PathBuf> {
    let entries = file.with_file_name("backups").read_dir().into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

#[test]
fn the_backup_holds_what_was_still_in_the_log_and_the_earlier_version_opens_it() {
    let rig = Rig::new();
    rig.write("a.txt", "mine\n");
    // While a process has them open, the newest commits are in the write-ahead logs alone.
    let window = rig.window();
    let session = window.new_session();
    rig.script([bash("echo theirs > a.txt")]);
    window.turn(&session, "Change it");
    let files = [(sessions_db(&rig), "sessions", "events"), (checkpoints_db(&rig), "workspace", "changes")];

    let earlier = Rig::new();
    for (file, kind, table) in &files {
        assert!(backups(file).is_empty() && file.with_extension("db-wal").metadata().unwrap().len() > 0);
        upgrade(file, kind, &[&format!("ALTER TABLE {table} RENAME TO renamed")]).unwrap();
        let place = earlier.home().join(file.strip_prefix(rig.home()).unwrap());
        std::fs::create_dir_all(place.parent().unwrap()).unwrap();
        std::fs::copy(&backups(file)[0], place).unwrap();
    }
    rig.coppice(&["sessions"]).failed_with("newer version of Coppice");
    earlier.coppice(&["doctor"]).succeeded();
    earlier.json(&["rewind", session.as_str(), "--to", "1", "--yes"]);
    assert_eq!(rig.read("a.txt"), "mine\n");
}

#[test]
fn a_failed_upgrade_changes_nothing_and_only_the_newest_backups_stay() {
    let rig = Rig::new();
    let (session, file) = (rig.start("First", []), sessions_db(&rig));
    let failure = upgrade(&file, "sessions", &["DELETE FROM sessions", "DROP TABLE missing"]).unwrap_err();
    assert!(failure.message.contains("sessions.db") && failure.message.contains("missing"), "{failure}");
    assert_eq!(rig.said(&session, "user"), ["First"]);

    let more = ["CREATE TABLE a (x)", "CREATE TABLE b (x)", "CREATE TABLE c (x)"];
    [1, 2, 3, 3].into_iter().for_each(|count| upgrade(&file, "sessions", &more[..count]).unwrap());
    let added = |file: &std::path::PathBuf| {
        sql(file, "SELECT name FROM sqlite_schema WHERE length(name) = 1").concat()
    };
    assert_eq!(backups(&file).iter().map(added).collect::<Vec<_>>(), ["a", "ab"]);
}

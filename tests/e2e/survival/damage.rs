//! A damaged database is named and left alone, and `repair` keeps a copy and saves the rest.

use std::{fs, os::unix::fs::FileExt, path::Path};

use super::{checkpoints_db, sessions_db, sql};
use crate::rig::*;

/// Four turns that each change a file, and are long enough to fill a page each.
pub fn work(rig: &Rig) -> String {
    rig.write("a.txt", "mine\n");
    let session = rig.start("Turn 0", []);
    for turn in 1..=3 {
        let step = write(&format!("{turn}.txt"), &format!("content-{turn} {}", "x".repeat(2500)));
        rig.go_on(&session, &format!("Turn {turn}"), [step]);
    }
    [sessions_db(rig), checkpoints_db(rig)].iter().for_each(|file| move_log_in(file));
    session
}

/// SQLite does so as the last connection closes.
fn move_log_in(file: &Path) {
    sql(file, "SELECT name FROM sqlite_schema");
}

pub fn overwrite(file: &Path, at: usize, length: usize) {
    fs::File::options().write(true).open(file).unwrap().write_all_at(&vec![0xA5; length], at as u64).unwrap();
}

fn overwrite_root_of(file: &Path, table: &str) {
    let query = format!(
        "SELECT '' || ((rootpage - 1) * page_size) FROM sqlite_schema, pragma_page_size WHERE name = '{table}'"
    );
    overwrite(file, sql(file, &query)[0].parse().unwrap(), 4096);
}

/// Answers with the notes on what was lost.
#[track_caller]
fn repair(rig: &Rig, file: &Path) -> String {
    let (bytes, doctor) = (fs::read(file).unwrap(), rig.coppice(&["doctor"]));
    assert!(doctor.code == 1 && doctor.out.contains("coppice repair"), "{doctor:?}");
    let repairs = rig.json(&["repair"]);
    assert_eq!((repairs.as_array().unwrap().len(), &repairs[0]["database"]), (1, &file.to_str().into()));
    assert!(fs::read(text_of(&repairs[0]["kept"])).unwrap() == bytes, "the copy differs");
    rig.coppice(&["doctor"]).succeeded();
    repairs[0]["notes"].to_string()
}

#[test]
fn a_store_without_its_header_is_refused_and_then_repaired_whole() {
    let rig = Rig::new();
    let session = work(&rig);
    let shown = rig.json(&["show", &session]);
    move_log_in(&sessions_db(&rig));
    overwrite(&sessions_db(&rig), 0, 100);
    let ran = rig.coppice(&["run", "Go"]).failed_with("sessions.db. The database is damaged");
    assert!(ran.err.contains("coppice repair"), "{ran:?}");
    assert_eq!(repair(&rig, &sessions_db(&rig)), "[]");
    assert_eq!(rig.json(&["show", &session]), shown);
    assert!(rig.coppice(&["search", "Turn"]).succeeded().out.contains("Turn 3"));
    assert_eq!(actions(&rig.json(&["rewind", &session, "--to", "4", "--yes"])), ["delete 3.txt"]);

    let _window = rig.window();
    assert_eq!(rig.coppice(&["repair"]).succeeded().out, "No database is damaged.\n");
    sql(&sessions_db(&rig), "UPDATE events SET body = '{' WHERE seq = 1");
    rig.coppice(&["repair"]).failed_with("Another Coppice is using");
}

#[test]
fn a_lost_page_costs_its_own_messages_and_the_session_goes_on() {
    let rig = Rig::new();
    let (session, file) = (work(&rig), sessions_db(&rig));
    let bytes = fs::read(&file).unwrap();
    for (page, bytes) in bytes.chunks(4096).enumerate() {
        if bytes.windows(9).any(|word| word == b"content-2") {
            overwrite(&file, page * 4096, 4096);
        }
    }
    rig.coppice(&["show", &session]).failed_with("sessions.db. The database is damaged");
    assert!(repair(&rig, &file).contains("lost rows: events"));
    // The scripted model refuses a call without its result, as real ones do.
    rig.go_on(&session, "Turn 4", []);
    let said = rig.said(&session, "user");
    assert!(
        ["Turn 0", "Turn 1", "Turn 3", "Turn 4"].iter().all(|it| said.contains(&(*it).into())),
        "{said:?}"
    );

    sql(&file, r#"UPDATE events SET body = '{' WHERE body LIKE '%Created 3.txt%'"#);
    assert!(repair(&rig, &file).contains("gap"));
    rig.go_on(&session, "Turn 5", []);
    let said = rig.said(&session, "user");

    overwrite_root_of(&file, "sessions");
    assert!(repair(&rig, &file).contains("lost rows: sessions"));
    assert_eq!((rig.only_session(), rig.said(&session, "user")), (session.clone(), said));
    rig.go_on(&session, "Turn 6", []);
}

#[test]
fn an_emptied_store_is_not_taken_for_a_new_one_and_falls_back_on_its_backup() {
    let rig = Rig::new();
    let (session, file) = (rig.start("Before the backup", []), sessions_db(&rig));
    fs::create_dir(rig.home().join("backups")).unwrap();
    sql(&file, &format!("VACUUM INTO '{}/backups/sessions-0001.db'", rig.home().display()));
    fs::write(&file, "").unwrap();
    rig.coppice(&["sessions"]).failed_with("the file is empty");
    assert!(repair(&rig, &file).contains("back at the backup"));
    assert_eq!(rig.said(&session, "user"), ["Before the backup"]);
}

#[test]
fn damaged_checkpoints_stop_writes_and_rewinds_until_they_are_repaired() {
    let rig = Rig::new();
    let (session, file) = (work(&rig), checkpoints_db(&rig));
    let before = rig.tree();
    overwrite(&file, 0, 100);
    rig.go_on(&session, "Turn 4", [write("a.txt", "unprotected")]);
    assert!(rig.results().last().unwrap().contains("checkpoints.db. The database is damaged"));
    rig.coppice(&["rewind", &session, "--to", "4", "--yes"]).failed_with("coppice repair");
    assert_eq!((repair(&rig, &file), rig.tree()), ("[]".into(), before));
    assert_eq!(actions(&rig.json(&["rewind", &session, "--to", "4", "--yes"])), ["delete 3.txt"]);

    overwrite_root_of(&file, "changes");
    let (before, rewind) = (rig.tree(), ["rewind", &session, "--to", "2", "--yes"]);
    rig.coppice(&rewind).failed_with("checkpoints.db. The database is damaged");
    assert!(repair(&rig, &file).contains("start afresh"));
    rig.coppice(&rewind).failed_with("Rewind the chat only");
    rig.go_on(&session, "Turn 5", [write("5.txt", "5")]);
    rig.json(&["rewind", &session, "--to", "latest", "--yes"]);
    assert_eq!(rig.tree(), before);
}

#[test]
fn a_rewind_over_checkpoints_that_were_deleted_is_refused() {
    let rig = Rig::new();
    let session = work(&rig);
    fs::remove_dir_all(checkpoints_db(&rig).parent().unwrap()).unwrap();
    let (before, rewind) = (rig.tree(), ["rewind", &session, "--to", "1", "--yes"]);
    rig.coppice(&rewind).failed_with("checkpoints of that message are missing");
    rig.go_on(&session, "Turn 4", [write("4.txt", "4")]);
    rig.coppice(&rewind).failed_with("checkpoints of that message are missing");
    assert_eq!(actions(&rig.json(&["rewind", &session, "--to", "latest", "--yes"])), ["delete 4.txt"]);
    rig.json(&["rewind", &session, "--to", "1", "--only", "chat", "--yes"]);
    assert_eq!(rig.tree(), before);
}

#[test]
fn so_is_one_over_a_subagents_steps_and_the_resume_of_an_earlier_line() {
    let rig = Rig::new();
    let parent = rig.start(
        "Split",
        [crate::subagents::subagent("a", false), write("a.txt", "a"), coppice_testkit::Say::text("Did.")],
    );
    let session = rig.start("Write", [write("b.txt", "b")]);
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    let shown = rig.coppice(&["show", &session]).succeeded().out;
    let line = shown.lines().find_map(|line| line.split_once("  earlier line")).unwrap().0;
    fs::remove_dir_all(checkpoints_db(&rig).parent().unwrap()).unwrap();
    rig.coppice(&["rewind", &parent, "--to", "1", "--yes"]).failed_with("are missing");
    rig.coppice(&["resume", &session, line, "--yes"]).failed_with("are missing");
    assert!(rig.exists("a.txt"));
}

#[test]
fn so_is_one_in_an_imported_session_and_in_a_fork_whose_parent_was_deleted() {
    let (rig, elsewhere) = (Rig::new(), Rig::new());
    let (imported, log) = (elsewhere.start("There", [write("a.txt", "a")]), rig.path().join("log.jsonl"));
    elsewhere.coppice(&["export", &imported, "-o", log.to_str().unwrap()]).succeeded();
    drop(elsewhere);
    rig.json(&["import", log.to_str().unwrap(), "--folder", rig.root().to_str().unwrap()]);
    assert_eq!(actions(&rig.json(&["rewind", &imported, "--to", "1"])), [""; 0]);
    rig.go_on(&imported, "Here", [write("b.txt", "b")]);

    let parent = rig.start("Write", [write("c.txt", "c")]);
    rig.go_on(&parent, "Talk", []);
    let fork = text_of(&rig.json(&["rewind", &parent, "--to", "2", "--fork", "--yes"])["session"]);
    rig.json(&["delete", &parent, "--yes"]);
    fs::remove_dir_all(checkpoints_db(&rig).parent().unwrap()).unwrap();
    for session in [&imported, &fork] {
        rig.coppice(&["rewind", session, "--to", "1", "--yes"]).failed_with("are missing");
    }
}

#[test]
fn a_store_that_is_deleted_under_the_window_is_begun_again() {
    let rig = Rig::new();
    let window = rig.window();
    let session = window.new_session();
    rig.script([write("a.txt", "a")]);
    window.turn(&session, "Before");
    fs::remove_dir_all(checkpoints_db(&rig).parent().unwrap()).unwrap();
    rig.script([write("b.txt", "b")]);
    window.turn(&session, "After");
    drop(window);

    rig.coppice(&["rewind", session.as_str(), "--to", "1", "--yes"]).failed_with("are missing");
    assert_eq!(actions(&rig.json(&["rewind", session.as_str(), "--to", "2", "--yes"])), ["delete b.txt"]);
}

#[test]
fn the_images_of_messages_are_still_in_use_after_a_repair() {
    let rig = Rig::new();
    let file = sessions_db(&rig);
    rig.start("Look", []);
    let images = r#"[{"id": "a.png", "name": "a", "width": 1, "height": 1, "bytes": 1}]"#;
    sql(
        &file,
        &format!("UPDATE events SET body = json_set(body, '$.images', json('{images}')) WHERE is_user"),
    );
    overwrite_root_of(&file, "event_images");
    assert!(repair(&rig, &file).contains("lost rows: event_images"));
    assert_eq!(sql(&file, "SELECT DISTINCT image FROM event_images"), ["a.png"]);
}

#[test]
fn the_recording_of_a_lost_session_does_not_keep_the_store_damaged() {
    let rig = Rig::new();
    let file = sessions_db(&rig);
    rig.start("Hello", []);
    sql(&file, "PRAGMA foreign_keys = OFF; INSERT INTO recordings VALUES ('lost', 'theirs', 0, 0)");
    repair(&rig, &file);
}

#[test]
fn events_after_a_repair_are_newer_than_every_session() {
    let rig = Rig::new();
    let file = sessions_db(&rig);
    let session = rig.start("Before", []);
    sql(&file, "UPDATE sessions SET born_at_seq = 1000");
    overwrite(&file, 0, 100);
    repair(&rig, &file);
    rig.go_on(&session, "After", []);
    assert_eq!(sql(&file, "SELECT body ->> 'text' FROM events WHERE is_user AND seq > 1000"), ["After"]);
}

#[test]
fn a_repair_that_fails_on_one_database_still_tells_of_the_others() {
    let rig = Rig::new();
    work(&rig);
    overwrite(&sessions_db(&rig), 0, 100);
    sql(&checkpoints_db(&rig), "PRAGMA user_version = 9999");
    let ran = rig.coppice(&["repair"]).failed_with("newer version");
    assert!(ran.err.contains("The damaged file is kept as"), "{ran:?}");
}

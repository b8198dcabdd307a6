//! Each failure names its cause, and the session stays usable.

use coppice_testkit::Say;
use serde_json::json;

use crate::{
    rig::*,
    survival::{checkpoints_db, sessions_db, sql},
};

#[test]
fn a_wrong_key_or_a_dead_endpoint_fails_the_turn_only() {
    let rig = Rig::new();
    rig.model.demand_key(KEY);
    let session = rig.start("First", []);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (name, value, cause) in [
        ("COPPICE_API_KEY", "sk-wrong-0123456789".into(), "key"),
        ("COPPICE_BASE_URL", format!("http://{closed}/v1"), &*closed.to_string()),
    ] {
        let ran = Ran::of(
            rig.command(&["run", "--json", "--session", &session, "Try"]).env(name, value).spawn().unwrap(),
        )
        .failed_with(cause);
        assert!(
            ran.json()["status"] == "failed" && ran.err.contains("hint:") && !ran.err.contains("sk-"),
            "{ran:?}"
        );
    }
    rig.go_on(&session, "Again", []);
    assert_eq!(rig.said(&session, "assistant"), ["Done.", "Done."]);
}

#[test]
fn a_cut_stream_is_retried_in_sight_without_repeating_text_or_tools() {
    let rig = Rig::new();
    let append = || Say::text("Appending.").and_call("bash", json!({ "command": "echo once >> log" }));
    rig.script([append().cut(), Say::status(429, "slow down").header("retry-after", 0), append()]);
    let ran = rig.coppice(&["run", "Go"]).succeeded();
    assert!(ran.err.contains("retry 1 of 5") && ran.err.contains("retry 2 of 5"), "{ran:?}");
    assert_eq!((ran.out.as_str(), rig.read("log").as_str()), ("Appending.\nDone.\n", "once\n"));
    assert_eq!(rig.model.last_request().text().matches("Appending.").count(), 1);
}

#[test]
fn a_session_outlives_garbage_and_silence_from_its_model() {
    let rig = Rig::new();
    let noise: Vec<u8> = (0..=255).cycle().take(100_000).collect();
    let session = rig.start("First", [Say::raw([&b"data: "[..], &noise[14..], &b"\n\n"[..]])]);
    rig.model.push(Say::status(200, "<html>Sign in to the network</html>"));
    rig.coppice(&["run", "--session", &session, "Second"]).failed_with("does not answer like a model API");

    rig.model.push(Say::text("Half").and_call("bash", json!({ "command": "touch ran" })).stall());
    let stalled = rig.spawn(&["run", "--json", "--session", &session, "Third"]);
    rig.model.wait_for_requests(4);
    rig.json(&["stop", &session]);
    assert_eq!(Ran::of(stalled).json()["status"], "interrupted");
    rig.go_on(&session, "Fourth", []);
    assert_eq!(rig.said(&session, "user"), ["First", "Second", "Third", "Fourth"]);
    assert!(rig.tree().is_empty());
}

#[test]
fn bad_calls_are_explained_to_the_model_and_do_not_run() {
    let rig = Rig::new();
    rig.start(
        "Go",
        [
            Say::raw_call("write", r#"{"file_path": "a.txt", "content": "half"#).finish("length"),
            Say::raw_call("write", r#"{"file_path": "a.txt", "content": "half"#),
            Say::call("write", json!({ "file_path": "a.txt" })),
            Say::call("write", json!({ "file_path": 7, "content": "" })),
            Say::call("teleport", json!({})),
        ],
    );
    let causes = [
        "hit the output limit",
        "not valid JSON",
        "missing field `content`",
        "file_path: invalid type",
        "Unknown tool \"teleport\"",
    ];
    for (result, cause) in rig.results().iter().zip(causes) {
        assert!(result.contains(cause), "{result}");
    }
    assert!(rig.tree().is_empty());
}

#[test]
fn a_model_that_only_fails_is_stopped() {
    let rig = Rig::new();
    rig.model.respond_with(|_| Say::call("teleport", json!({})));
    rig.coppice(&["run", "Go"]).failed_with("25 replies in a row");
}

#[test]
fn a_missing_folder_is_named_and_the_session_resumes_when_it_is_back() {
    let rig = Rig::new();
    let session = rig.start("First", [write("a.txt", "a")]);
    let moved = rig.path().join("moved");
    std::fs::rename(rig.root(), &moved).unwrap();
    let from_elsewhere =
        |arguments: &[&str]| Ran::of(rig.command(arguments).current_dir(rig.path()).spawn().unwrap());
    from_elsewhere(&["run", "--session", &session, "Go"]).failed_with("shop no longer exists");
    from_elsewhere(&["rewind", &session, "--to", "1", "--yes"]).failed_with("shop");
    assert!(from_elsewhere(&["show", &session]).succeeded().out.contains("First"));
    assert!(!rig.root().exists());

    std::fs::rename(moved, rig.root()).unwrap();
    rig.go_on(&session, "Second", []);
    assert_eq!(rig.said(&session, "user"), ["First", "Second"]);
}

#[test]
fn wrong_usage_exits_with_2_and_a_refusal_with_1() {
    let rig = Rig::new();
    for usage in [&["run"][..], &["run", "--permission", "all", "x"], &["rewind", "a"], &["no-such-command"]]
    {
        assert_eq!(rig.coppice(usage).code, 2, "{usage:?}");
    }
    rig.coppice(&["show", "zzz"]).failed_with("no session \"zzz\"");
    rig.coppice(&["run", " "]).failed_with("empty");
    rig.coppice(&["run", "/teleport"]).failed_with("no command /teleport");
    Ran::of(rig.command(&["run", "Go"]).env_remove("COPPICE_BASE_URL").spawn().unwrap())
        .failed_with("No model is set up");
    assert_eq!(rig.json(&["sessions"]), json!([]));
}

fn alter_store(rig: &Rig, statement: &str) {
    sql(&sessions_db(rig), statement);
}

#[test]
fn a_store_from_a_newer_version_is_refused_and_left_as_it_is() {
    let rig = Rig::new();
    let session = rig.start("First", []);
    alter_store(&rig, "PRAGMA user_version = 9999");
    let bytes = std::fs::read(rig.home().join("sessions.db")).unwrap();
    rig.coppice(&["run", "Go"]).failed_with("newer version of Coppice");
    rig.coppice(&["doctor"]).failed_with("newer version of Coppice");
    assert_eq!(std::fs::read(rig.home().join("sessions.db")).unwrap(), bytes);

    alter_store(&rig, "PRAGMA user_version = 1");
    assert_eq!(rig.said(&session, "user"), ["First"]);
}

#[test]
fn an_unknown_event_is_passed_over_and_a_damaged_one_is_found_by_doctor() {
    let rig = Rig::new();
    let session = rig.start("First", []);
    alter_store(
        &rig,
        r#"UPDATE events SET body = '{"type":"hologram","depth":3}' WHERE body LIKE '{"type":"context"%'"#,
    );
    rig.go_on(&session, "Second", []);
    rig.coppice(&["doctor"]).succeeded();

    alter_store(&rig, "UPDATE events SET body = '{' WHERE seq = 2");
    let ran = rig.coppice(&["doctor"]);
    assert!(ran.code == 1 && ran.out.contains("cannot be read"), "{ran:?}");

    std::fs::write(rig.home().join("sessions.db"), "not a database, but long enough to be mistaken for one")
        .unwrap();
    let _ = std::fs::remove_file(rig.home().join("sessions.db-wal"));
    rig.coppice(&["sessions"]).failed_with("sessions.db. The database is damaged");
}

#[test]
fn a_damaged_checkpoint_stops_a_rewind_with_nothing_changed() {
    let rig = Rig::new();
    rig.write("a.txt", "old\n");
    let session = rig.start("Go", [bash("echo new > a.txt; echo made > b.txt")]);
    let after = rig.tree();
    sql(
        &checkpoints_db(&rig),
        "UPDATE objects SET data = x'00' WHERE rowid = (SELECT min(rowid) FROM objects)",
    );

    rig.coppice(&["rewind", &session, "--to", "1", "--yes"])
        .failed_with("a.txt is damaged, so nothing was restored");
    assert_eq!((rig.tree(), rig.said(&session, "user").len()), (after, 1));
    assert_eq!(rig.coppice(&["doctor"]).code, 1);
}

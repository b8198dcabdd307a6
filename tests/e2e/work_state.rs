//! The work state that a folder's sessions share.

use coppice_protocol::{EditWorkState, ErrorCode, GetWorkState, OpenWorkspace, WorkEdit, WorkKind};
use coppice_testkit::Say;
use serde_json::json;

use crate::rig::{Ran, Rig, text_of};

/// What a slash command answers, in a session of its own.
#[track_caller]
pub fn command(rig: &Rig, line: &str) -> String {
    text_of(&rig.json(&["run", line])["text"])
}

fn record(action: &str, text: &str) -> Say {
    Say::call("work_state", json!({ "action": action, "text": text }))
}

#[test]
fn another_session_starts_from_the_newest_entries_and_hears_them_once() {
    let rig = Rig::new();
    rig.start("Unrelated", []);
    let unused = rig.model.last_request();
    let tools = unused.tools();
    assert!(
        !tools.iter().any(|tool| ["work_state", "memory", "passport"].iter().any(|ours| tool.contains(ours)))
    );
    assert!(
        ["work-state", "memory", "passport", "autopilot"]
            .iter()
            .all(|id| !unused.text().contains(&format!("source=\"{id}")))
    );

    let step = Say::call("work_state", json!({ "action": "next", "text": "Ship", "deadline": "2030-02-28" }));
    let bad =
        Say::call("work_state", json!({ "action": "next", "text": "Undatable", "deadline": "2030-02-30" }));
    let decisions = ["Oldest", "Middle", "Newest"].map(|text| record("decision", text));
    rig.start("Plan", [record("goal", "Faster search"), step, bad].into_iter().chain(decisions));
    assert!(rig.results()[2].contains("is not a date"));

    let session = rig.start("Go on", []);
    rig.go_on(&session, "And on", []);
    let sent = rig.model.last_request().text();
    assert_eq!(sent.matches("Faster search").count(), 1, "{sent}");
    assert!(
        sent.contains("[n1] Ship (by 2030-02-28)") && sent.contains("[d3] Newest; [d2] Middle; and 1 more"),
        "{sent}"
    );
    assert!(!sent.contains("Undatable") && rig.model.last_request().tools().contains(&"work_state".into()));

    command(&rig, "/checkpoint status DONE");
    rig.start("Something else", []);
    assert!(!rig.model.last_request().text().contains("Faster search"));
}

#[test]
fn ids_stay_and_a_clear_can_be_undone() {
    let rig = Rig::new();
    for line in ["goal Tidy up", "next One", "next Two", "next Three", "remove n1", "done 2"] {
        command(&rig, &format!("/checkpoint {line}"));
    }
    let shown = command(&rig, "/checkpoint show");
    assert!(shown.ends_with("- [x] n2: Two\n- [ ] n3: Three"), "{shown}");
    assert_eq!(
        command(&rig, "/checkpoint stats"),
        "Steps done: 1 of 2 (50%). Writes in the last seven days: 6."
    );
    rig.coppice(&["run", "/checkpoint done 1"]).failed_with("no entry \"n1\"");
    command(&rig, "/checkpoint clear");
    assert_eq!(command(&rig, "/checkpoint show"), "The work state is empty.");
    command(&rig, "/checkpoint undo");
    assert_eq!(command(&rig, "/checkpoint show"), shown);

    command(&rig, "/checkpoint passport");
    let passport = command(&rig, "/passport Tidy up");
    assert!(passport.contains("Done: Two") && passport.ends_with("Next steps:\n- Three"), "{passport}");
}

#[test]
fn racing_writers_lose_nothing_and_a_stale_rewording_is_refused() {
    let rig = Rig::new();
    command(&rig, "/checkpoint goal Race");
    let writers: Vec<_> =
        (0..8).map(|number| rig.spawn(&["run", &format!("/checkpoint next Step {number}")])).collect();
    writers.into_iter().for_each(|writer| drop(Ran::of(writer).succeeded()));
    let core = rig.window();
    let workspace = core.call(OpenWorkspace { path: rig.root().to_string_lossy().into() }).id;
    let view = core.call(GetWorkState { workspace: workspace.clone() });
    assert_eq!((view.version, view.state.of_kind(WorkKind::Next).count()), (9, 8));
    let edit = WorkEdit::Reword { id: "g1".into(), was: "Older".into(), text: "Mine".into() };
    assert_eq!(core.try_call(EditWorkState { workspace, edit }).unwrap_err().code, ErrorCode::StalePreview);
}

#[cfg(target_os = "linux")]
#[test]
fn folders_that_differ_only_by_case_are_apart() {
    let rig = Rig::new();
    let run = |folder: &str, line: &str| {
        std::fs::create_dir_all(rig.path().join(folder)).unwrap();
        Ran::of(rig.command(&["run", line]).current_dir(rig.path().join(folder)).spawn().unwrap())
            .succeeded()
            .out
    };
    run("App", "/checkpoint goal Upper");
    assert!(
        run("App", "/checkpoint show").contains("Upper") && !run("app", "/checkpoint show").contains("Upper")
    );
}

#[test]
fn todos_and_goals_are_captured_and_completed_todos_close_their_steps() {
    let rig = Rig::new();
    let todos = |first: &str, second: &str| {
        let todos = [
            json!({ "content": "Parse", "status": first }),
            json!({ "content": second, "status": "pending" }),
        ];
        Say::call("todo_write", json!({ "todos": todos }))
    };
    let session = rig.start("Work", [todos("in_progress", "Dropped later")]);
    command(&rig, "/checkpoint next Mine");
    rig.go_on(&session, "More", [todos("completed", "Print")]);
    let shown = command(&rig, "/checkpoint show");
    assert!(shown.ends_with("- [x] n1: Parse\n- [ ] n3: Mine\n- [ ] n4: Print"), "{shown}");
    command(&rig, "/checkpoint remove n4");
    rig.go_on(&session, "Again", []);
    assert!(!command(&rig, "/checkpoint show").contains("Print"));

    rig.model.respond_with(|_| Say::status(400, "{}"));
    rig.coppice(&["run", "--session", &session, "/goal Make it fast"]);
    assert!(command(&rig, "/checkpoint show").contains("g1: Make it fast"));
}

#[test]
fn a_rewind_keeps_entries_unless_asked_and_redo_brings_them_back() {
    let rig = Rig::new();
    let session = rig.start("First", [record("goal", "Old goal"), record("next", "Step")]);
    rig.go_on(
        &session,
        "Second",
        [record("goal", "New goal"), record("done", "n1"), record("decision", "Rash")],
    );
    command(&rig, "/checkpoint decision By hand");
    let before = command(&rig, "/checkpoint show");
    let preview = rig.json(&["rewind", &session, "--to", "2"]);
    assert_eq!(preview["options"][0]["items"], json!(["Step", "New goal", "Rash", "Old goal"]));

    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    assert_eq!(command(&rig, "/checkpoint show"), before);
    rig.json(&["redo", &session, "--yes"]);
    rig.json(&["run", "--session", &session, "--yes", "/rewind 2 --with work-state"]);
    let after = command(&rig, "/checkpoint show");
    assert!(
        ["Old goal", "[ ] n1", "By hand"].iter().all(|kept| after.contains(kept)) && !after.contains("Rash"),
        "{after}"
    );
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!(command(&rig, "/checkpoint show"), before);
}

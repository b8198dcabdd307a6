//! The todo list.

use coppice_testkit::Say;
use serde_json::json;

use crate::rig::*;

pub fn todo_write(todos: &[(&str, &str)]) -> Say {
    let todos: Vec<_> =
        todos.iter().map(|(content, status)| json!({ "content": content, "status": status })).collect();
    Say::call("todo_write", json!({ "todos": todos }))
}

/// What a slash command prints.
pub fn notice(rig: &Rig, session: &str, command: &str) -> String {
    text_of(&rig.json(&["run", "--session", session, command])["text"])
}

pub fn rewind(rig: &Rig, session: &str, message: &str) -> serde_json::Value {
    rig.json(&["rewind", session, "--to", message, "--yes"])
}

#[test]
fn the_list_is_replaced_whole_and_follows_rewind_and_redo() {
    let rig = Rig::new();
    let session = rig.start("Begin", [todo_write(&[("Read", "in_progress"), ("Fix", "pending")])]);
    rig.go_on(&session, "Go on", [todo_write(&[("Fix", "completed")]), todo_write(&[("Fix", "finished")])]);
    assert!(rig.results().last().unwrap().contains("unknown variant `finished`"));
    assert_eq!(notice(&rig, &session, "/todos"), "[x] Fix");
    rewind(&rig, &session, "2");
    assert_eq!(notice(&rig, &session, "/todos"), "[>] Read\n[ ] Fix");
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!(notice(&rig, &session, "/todos"), "[x] Fix");
}

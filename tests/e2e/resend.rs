//! `/edit` and `/retry`.

use serde_json::json;

use crate::rig::{Rig, actions, text_of, write};

#[test]
fn an_edit_that_changes_no_file_goes_at_once_and_leaves_the_old_line() {
    let rig = Rig::new();
    crate::images::draw(&rig, "a.png", (8, 8), 0);
    rig.script([]);
    let session = text_of(&rig.json(&["run", "--image", "a.png", "One"])["session"]);
    rig.go_on(&session, "Two", []);
    rig.go_on(&session, "/edit Two,\nbut better", []);
    assert_eq!(rig.said(&session, "user"), ["One", "Two,\nbut better"]);

    rig.go_on(&session, "/edit --to 1 Uno", []);
    assert_eq!(rig.said(&session, "user"), ["Uno"]);
    assert_eq!(rig.model.last_request().images().len(), 1);
    let lines = rig.window().detail(&session.as_str().into()).lines;
    assert!(lines.iter().any(|line| line.text == "One"), "{lines:?}");
}

#[test]
fn a_retry_that_would_change_files_is_previewed_and_then_goes_to_the_other_model() {
    let rig = Rig::new();
    let session = rig.start("Make it", [write("a.txt", "a\n")]);
    let retry = ["run", "--session", &session, "/retry environment/other low"];
    assert_eq!(actions(&rig.json(&retry)["restore"]), ["delete a.txt"]);
    assert!(rig.exists("a.txt") && rig.model.requests().len() == 2);

    rig.script([write("b.txt", "b\n")]);
    assert_eq!(rig.json(&[&retry[..], &["--yes"]].concat())["text"], "Done.");
    assert!(!rig.exists("a.txt") && rig.exists("b.txt"));
    let body = rig.model.last_request().body;
    assert_eq!((&body["model"], &body["reasoning_effort"]), (&json!("other"), &json!("low")));
    assert_eq!(rig.said(&session, "user"), ["Make it"]);
}

#[test]
fn what_could_not_be_sent_takes_nothing_back() {
    let rig = Rig::new();
    rig.coppice(&["run", "/retry"]).failed_with("no message of yours");
    crate::images::draw(&rig, "a.png", (8, 8), 0);
    rig.script([write("a.txt", "a\n")]);
    let session = text_of(&rig.json(&["run", "--image", "a.png", "Look"])["session"]);
    for (command, cause) in [
        ("/edit", "needs the new text"),
        ("/edit --to 9 Words", "no message"),
        ("/retry nowhere", "No provider lists"),
        ("/retry environment/deepseek-v4-pro", "cannot see images"),
    ] {
        rig.coppice(&["run", "--yes", "--session", &session, command]).failed_with(cause);
    }
    assert!(rig.exists("a.txt") && rig.said(&session, "assistant") == ["Done."]);
}

#[test]
fn a_turn_that_cannot_be_sent_again_does_not_cost_the_one_before_it() {
    let rig = Rig::new();
    let session = rig.start("Make it", []);
    rig.model.push(crate::plan::propose());
    rig.coppice(&["run", "--session", &session, "/plan Think it over"]);
    rig.go_on(&session, "/plan approve", []);
    rig.coppice(&["run", "--yes", "--session", &session, "/retry"]).failed_with("cannot be retried");
    assert_eq!(rig.said(&session, "user")[..2], ["Make it", "Think it over"]);
}

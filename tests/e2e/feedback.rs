//! Thumbs and notes.

use serde_json::json;

use crate::{rig::*, todos::notice};

#[test]
fn feedback_is_listed_never_reaches_the_model_and_goes_with_its_session() {
    let rig = Rig::new();
    rig.coppice(&["run", "/feedback --up"]).failed_with("no finished turn");
    let session = rig.start("First", []);
    rig.go_on(&session, "Second", []);
    for command in ["/feedback --down Too wordy", "/feedback --up", "/feedback Slow to start"] {
        notice(&rig, &session, command);
    }
    rig.coppice(&["run", "--session", &session, &format!("/feedback {}", "x".repeat(4001))])
        .failed_with("4,000");
    let all = rig.json(&["feedback"]);
    let facts = |it: &serde_json::Value| json!([it["thumb"], it["note"], it["prompt"]]);
    let listed: Vec<_> = all.as_array().unwrap().iter().map(facts).collect();
    assert_eq!(listed, [json!([null, "Slow to start", ""]), json!(["up", "Too wordy", "Second"])]);

    rig.go_on(&session, "Third", []);
    let sent = rig.model.last_request().text();
    assert!(!sent.contains("Too wordy") && !sent.contains("Slow to start"));

    let left = rig.coppice(&["feedback", "--delete", &all[0]["id"].to_string()]).succeeded().out;
    assert!(left.contains("Too wordy") && !left.contains("Slow to start"), "{left}");
    rig.coppice(&["feedback", "--delete", "99"]).failed_with("no feedback");
    rig.json(&["delete", &session, "--yes"]);
    assert_eq!(rig.json(&["feedback"]), json!([]));
}

#[test]
fn a_fork_has_its_own_feedback_and_notes_on_a_turn_add_up() {
    let rig = Rig::new();
    let parent = rig.start("First", []);
    notice(&rig, &parent, "/feedback --up Of the parent");
    rig.go_on(&parent, "Second", []);
    rig.json(&["rewind", &parent, "--to", "2", "--fork", "--yes"]);
    let sessions = rig.json(&["sessions"]);
    let fork =
        sessions.as_array().unwrap().iter().map(|it| text_of(&it["id"])).find(|id| *id != parent).unwrap();
    notice(&rig, &fork, "/feedback --down One");
    notice(&rig, &fork, "/feedback --down Two");
    rig.coppice(&["run", "--session", &fork, "/feedback --dwon bad"]).failed_with("no other option");
    let listed = || {
        let facts = |it: &serde_json::Value| json!([it["session"], it["thumb"], it["note"]]);
        rig.json(&["feedback"]).as_array().unwrap().iter().map(facts).collect::<Vec<_>>()
    };
    let own = json!([fork, "down", "One\nTwo"]);
    assert_eq!(listed(), [own.clone(), json!([parent, "up", "Of the parent"])]);
    rig.json(&["delete", &parent, "--yes"]);
    assert_eq!(listed(), [own]);
}

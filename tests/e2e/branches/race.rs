//! Races.

use coppice_testkit::Say;

use super::*;

/// The model `scripted-pro` writes the right answer, and any other a wrong one.
pub fn rivals(rig: &Rig) {
    rig.model.respond_with(|request| {
        match (request.tool_results().is_empty(), request.body["model"] == "scripted-pro") {
            (true, true) => write("answer.txt", "42\n"),
            (true, false) => write("answer.txt", "41\n"),
            (false, _) => Say::text("I wrote the answer to answer.txt."),
        }
    });
}

#[test]
fn the_winner_is_applied_and_the_others_are_discarded_recoverably() {
    let (rig, session) = repository();
    rivals(&rig);
    let options = ["--model", "scripted-pro", "-n", "3", "--check", "grep 42 answer.txt"];
    let standings = rig.json(&[&["branch", "race", &session, "Answer"], &options[..]].concat());
    let entrants = standings["entrants"].as_array().unwrap();
    let codes: Vec<_> = entrants.iter().map(|it| it["check"]["exit_code"].as_i64()).collect();
    assert_eq!(codes, [Some(0), Some(1), Some(1)], "{standings}");
    assert!(
        entrants
            .iter()
            .all(|it| it["changes"]["files"][0]["path"] == "answer.txt" && it["totals"]["steps"] == 2)
    );
    assert!(!rig.exists("answer.txt"));

    let id = |index: usize| text_of(&entrants[index]["branch"]["id"]);
    rig.json(&["branch", "pick", &id(0)]);
    assert_eq!((rig.read("answer.txt"), worktrees(&rig)), ("42\n".into(), 1));
    rig.json(&["branch", "restore", &id(1)]);
    assert_eq!(rig.read(format!(".branches/{}/answer.txt", id(1))), "41\n");
}

#[test]
fn a_message_is_run_again_from_the_files_before_it() {
    let (rig, session) = repository();
    rig.go_on(&session, "Answer", [write("first.txt", "try\n")]);
    let shown = rig.json(&["show", &session]);
    let asked =
        shown["messages"].as_array().unwrap().iter().find(|message| message["text"] == "Answer").unwrap();
    rivals(&rig);
    rig.json(&["branch", "race", &session, "--again", &text_of(&asked["id"])]);
    let made = Made::of(&rig.json(&["branch", "list"])[1]);
    assert_eq!(rig.said(&made.session, "user"), ["Hello", "Answer"]);
    assert_eq!(status(&rig, &made.folder), "?? answer.txt\n");
}

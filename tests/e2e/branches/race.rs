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
    let options = ["--model", "scripted-pro", "-n", "3", "--check", "echo ran > a.log; grep 42 answer.txt"];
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
    assert_eq!(actions(&rig.json(&["branch", "pick", &id(0)])), ["recover answer.txt", "skip a.log"]);
    assert_eq!((rig.read("answer.txt"), worktrees(&rig)), ("42\n".into(), 1));
    assert!(!rig.coppice(&["doctor"]).out.contains("no longer exists"));
    rig.go_on(&session, "Who won?", []);
    rig.go_on(&session, "Sure?", []);
    assert_eq!(rig.model.last_request().text().matches("was applied here, to: answer.txt").count(), 1);
    rig.json(&["branch", "restore", &id(1)]);
    assert_eq!(rig.read(format!(".branches/{}/answer.txt", id(1))), "41\n");

    rig.write(format!(".branches/{}/second.txt", id(1)), "second\n");
    rig.json(&["branch", "pick", &id(1)]);
    assert_eq!((rig.read("answer.txt"), rig.exists("second.txt")), ("41\n".into(), true));
    rig.json(&["branch", "restore", &id(0)]);
    rig.json(&["branch", "pick", &id(0)]);
    assert_eq!((rig.read("answer.txt"), rig.exists("second.txt")), ("42\n".into(), false));
}

#[test]
fn a_message_is_run_again_from_the_files_before_it() {
    let (rig, session) = repository();
    rig.go_on(&session, "Answer", [bash("echo try | tee first.txt answer.txt; sed -i.bak s/one/1/ a.txt")]);
    let shown = rig.json(&["show", &session]);
    let asked =
        shown["messages"].as_array().unwrap().iter().find(|message| message["text"] == "Answer").unwrap();
    rivals(&rig);
    rig.json(&["branch", "race", &session, "--again", &text_of(&asked["id"])]);
    let made = Made::of(&rig.json(&["branch", "list"])[1]);
    assert_eq!(rig.said(&made.session, "user"), ["Hello", "Answer"]);
    assert_eq!(status(&rig, &made.folder), "?? answer.txt\n");

    rig.write("a.txt", rig.read("a.txt").replace("seven", "7"));
    rig.write("answer.txt", "mine\n");
    let before = source_state(&rig);
    made.run(&rig, "pick").failed_with("conflicts in answer.txt.\nhint: Nothing was changed");
    assert_eq!(source_state(&rig), before);
    made.run(&rig, "pick --force").succeeded();
    assert_eq!(status(&rig, "."), " M a.txt\n?? answer.txt\n");
    assert_eq!((rig.read("a.txt"), rig.read("answer.txt")), (LINES.replace("seven", "7"), "41\n".into()));
    made.run(&rig, "apply --undo").succeeded();
    assert_eq!(source_state(&rig), before);
    rig.write("answer.txt", "try\n");
    made.run(&rig, "pick").succeeded();
    assert_eq!((rig.read("answer.txt"), rig.exists("first.txt")), ("41\n".into(), false));
}

#[test]
fn a_race_that_all_entrants_fail_says_why() {
    let (rig, session) = repository();
    rig.model.demand_key("another key");
    rig.coppice(&["branch", "race", &session, "Answer"]).failed_with("Every entrant failed. ");
}

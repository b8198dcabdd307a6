//! The agent in a branch, and its tools.

use coppice_testkit::Say;
use serde_json::json;

use super::*;

#[test]
fn a_path_into_the_main_checkout_is_refused_even_with_full_access() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &["--notes", "for people only"]);
    let (main, before) = (rig.root().join("a.txt").display().to_string(), source_state(&rig));
    rig.script([read(&main), write(&main, "clobbered"), bash("rm .git"), write("late.txt", "x")]);
    rig.json(&["run", "--session", &made.session, "--permission", "danger-full-access", "Go"]);
    let (results, told) = (rig.results(), rig.model.last_request().text());
    let own = format!("Use {} instead", made.file("a.txt").display());
    assert!(results[0].contains(&own) && results[1].contains(&own), "{results:?}");
    assert!(results[3].contains("no longer exists"), "{results:?}");
    assert_eq!(source_state(&rig), before);
    assert!(told.contains("a git worktree of your own") && !told.contains("for people only"));
}

#[test]
fn the_tools_are_offered_on_cue_repeat_safely_and_ask_before_a_merge() {
    let (rig, session) = repository();
    let offered =
        || rig.model.last_request().tools().iter().filter(|name| name.starts_with("branch_")).count();
    assert!(offered() == 1 && rig.model.last_request().tools().contains(&"branch_fork".into()));
    let fork = |name: &str| Say::call("branch_fork", json!({ "displayName": name, "requestId": "r" }));
    let on = |tool: &str| Say::call(tool, json!({ "directionId": "idea" }));
    let steps = [
        fork("idea"),
        fork("idea"),
        fork("other"),
        on("branch_status"),
        on("branch_merge"),
        Say::call("branch_tree", json!({})),
    ];
    rig.go_on(&session, "Make a branch", steps);
    let results = rig.results();
    assert_eq!(offered(), 9);
    let tree: Value = serde_json::from_str(&results[5]).unwrap();
    let counts = ["repositories", "worktrees", "branches", "sessions", "edges"]
        .map(|key| tree[key].as_array().unwrap().len());
    assert_eq!((counts, text_of(&tree["edges"][0]["parentSessionId"])), ([1, 2, 1, 2, 1], session.clone()));
    assert!(
        results[0].contains("succeeded") && results[0] == results[1] && results[2].contains("conflicts with"),
        "{results:?}"
    );
    assert!(
        results[3].contains("\"ahead\":0") && results[4].starts_with("Denied") && results[5].contains("idea"),
        "{results:?}"
    );
    let made = Made::of(&rig.json(&["branch", "list"])[0]);
    assert_eq!((worktrees(&rig), rig.said(&made.session, "user")), (1, vec!["Hello".to_owned()]));

    rig.write(made.file("new.txt"), "new\n");
    commit(&rig, &made.folder);
    rig.script([on("branch_merge"), on("branch_drop")]);
    rig.json(&["run", "--session", &session, "--permission", "danger-full-access", "Merge it"]);
    assert_eq!(offered(), 9);
    assert!(rig.exists("new.txt") && worktrees(&rig) == 0, "{:?}", rig.results());
    let report = rig.json(&["rewind", &session, "--to", "latest", "--yes"]).to_string();
    assert!(report.contains("takes back no commit") && rig.exists("new.txt"), "{report}");
}

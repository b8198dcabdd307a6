//! Finding the step that broke a command.

use crate::{checkpoints::node, rig::*};

#[test]
fn the_breaking_step_is_found_in_a_copy_that_reaches_the_dependencies() {
    let rig = Rig::new();
    rig.git(&["init"]);
    rig.write(".gitignore", "node_modules/\n");
    rig.write("node_modules/expected", "right\n");
    // A dependency that leads back into the workspace must lead into the copy.
    std::os::unix::fs::symlink(rig.root().join("answer"), rig.root().join("node_modules/linked")).unwrap();
    rig.write("answer", "right\n");
    let check = "touch built; echo x > node_modules/cache; cmp node_modules/linked node_modules/expected";
    let steps = [
        write("one", "1"),
        write("check.sh", check),
        write("two", "2"),
        bash("echo wrong > answer"),
        write("three", "3"),
        write("four", "4"),
    ];
    rig.start("Work", steps);
    let before = rig.tree();

    let found = rig.coppice(&["bisect", "--json", "--", "sh", "check.sh"]).succeeded().json();

    assert_eq!(
        (&found["checkpoint"], &found["prompt"]),
        (&node(&rig, "echo wrong")["checkpoint"], &"Work".into())
    );
    assert_eq!(rig.tree(), before);
    assert!(
        rig.home().join("scratch").read_dir().unwrap().all(|entry| !entry
            .unwrap()
            .file_name()
            .to_string_lossy()
            .starts_with("bisect"))
    );

    rig.json(&["rollback", &text_of(&found["checkpoint"]), "--step", "--yes"]);
    rig.coppice(&["bisect", "--", "sh", "check.sh"]).failed_with("passes now");
    rig.coppice(&["bisect", "--", "no-such-program"]).failed_with("command not found");
}

#[test]
fn neither_a_redo_nor_a_step_that_was_taken_back_gets_the_blame() {
    let rig = Rig::new();
    let culprit =
        || rig.coppice(&["bisect", "--json", "--", "test", "!", "-e", "bad"]).json()["prompt"].clone();
    let session = rig.start("Begin", [write("first", "")]);
    rig.go_on(&session, "Break it", [write("bad", "")]);
    rig.go_on(&session, "Go on", [write("good", "")]);
    let back = ["rewind", &session, "--to", "2", "--yes"];

    rig.json(&back);
    rig.write("mine", "");
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!(culprit(), "Break it");

    // With these, the strides step over the rewind, where alone the command passes.
    rig.json(&back);
    rig.go_on(&session, "Break it again", [write("bad", ""), write("a", ""), write("b", "")]);
    assert_eq!(culprit(), "Break it again");
}

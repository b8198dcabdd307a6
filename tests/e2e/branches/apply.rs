//! What an apply merges from, and what it leaves out.

use super::*;

fn change(rig: &Rig, folder: &str, from: &str, to: &str) {
    let path = format!("{folder}/a.txt");
    rig.write(&path, rig.read(&path).replace(from, to));
}

#[test]
fn carried_work_comes_home_to_a_parent_that_was_cleaned() {
    let (rig, session) = repository();
    rig.write("wip.txt", "wip\n");
    rig.write("src/b.txt", "carried\n");
    change(&rig, ".", "two", "2");
    let made = Made::from(&rig, &session, &["--carry"]);
    std::fs::remove_file(rig.root().join("wip.txt")).unwrap();
    rig.write("a.txt", LINES.replace("five", "5"));
    rig.write("src/b.txt", "rewritten\n");
    change(&rig, &made.folder, "seven", "7");
    made.run(&rig, "apply").succeeded();
    assert_eq!(rig.read("a.txt"), "one\n2\nthree\nfour\n5\nsix\n7\n");
    assert_eq!((rig.read("wip.txt"), rig.read("src/b.txt")), ("wip\n".into(), "rewritten\n".into()));
}

#[test]
fn a_branch_that_moved_up_brings_what_it_inherited() {
    let (rig, session) = repository();
    let outer = Made::from(&rig, &session, &[]);
    rig.write(outer.file("lib"), "lib\n");
    rig.write(outer.file("old.txt"), "theirs\n");
    commit(&rig, &outer.folder);
    let inner = Made::from(&rig, &outer.session, &[]);
    rig.write(inner.file("app"), "app\n");
    inner.run(&rig, "apply").succeeded();
    outer.run(&rig, "discard").succeeded();
    rig.write("old.txt", "ours\n");
    inner.run(&rig, "apply").failed_with("conflicts in old.txt.");
    assert!(rig.exists("lib") && rig.exists("app"));
    inner.run(&rig, "apply").failed_with("conflicts in old.txt.");
}

#[test]
fn a_second_apply_builds_on_the_first_unless_that_was_taken_back() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    change(&rig, &made.folder, "two", "2");
    made.run(&rig, "apply").succeeded();
    rig.json(&["rollback", "--undo", "--yes"]);
    change(&rig, ".", "five", "5");
    made.run(&rig, "apply").succeeded();
    change(&rig, ".", "seven", "7");
    change(&rig, &made.folder, "2", "II");
    for undo in [true, false] {
        assert_eq!(rig.read("a.txt"), "one\n2\nthree\nfour\n5\nsix\n7\n");
        made.run(&rig, "apply").succeeded();
        assert_eq!(rig.read("a.txt"), "one\nII\nthree\nfour\n5\nsix\n7\n");
        if undo {
            made.run(&rig, "apply --undo").succeeded();
        }
    }
}

#[test]
fn ignored_files_and_nested_repositories_are_listed_as_skipped() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    for path in [".env", "inner/x", "new.txt"] {
        rig.write(made.file(path), "x\n");
    }
    rig.git(&["-C", &format!("{}/inner", made.folder), "init", "-q"]);
    assert!(made.run(&rig, "apply --preview").out.contains("skip      .env"));
    assert_eq!(
        actions(&rig.json(&["branch", "apply", &made.id])),
        ["recover new.txt", "skip .env", "skip inner/"]
    );
}

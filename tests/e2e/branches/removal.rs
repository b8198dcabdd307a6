//! Removing a branch, and getting it back.

use std::{fs, os::unix::fs::symlink};

use super::*;

#[test]
fn a_discard_keeps_everything_and_follows_no_link() {
    let (rig, session) = repository();
    rig.write("node_modules/left/index.js", "left\n");
    let made = Made::from(&rig, &session, &[]);
    rig.write(made.file("done.txt"), "done\n");
    made.run(&rig, "remove").failed_with("uncommitted");
    commit(&rig, &made.folder);
    made.run(&rig, "remove").failed_with("unmerged commits");
    rig.write(made.file("a.txt"), "staged\n");
    rig.git(&["-C", &made.folder, "add", "a.txt"]);
    rig.git(&["-C", &made.folder, "update-index", "--assume-unchanged", "old.txt"]);
    let files = [("a.txt", "edited\n"), (".env", "SECRET=2\n"), ("old.txt", "unseen\n"), ("inner/x", "x\n")];
    files.iter().for_each(|(path, text)| rig.write(made.file(path), text));
    rig.git(&["-C", &format!("{}/inner", made.folder), "init", "-q"]);
    symlink(rig.root().join("node_modules"), made.file("node_modules")).unwrap();
    let (before, source) = (status(&rig, &made.folder), source_state(&rig));

    assert!(made.run(&rig, "discard --preview").succeeded().out.contains("ignored   .env"));
    made.run(&rig, "discard").succeeded();
    assert_eq!(
        (worktrees(&rig), rig.git(&["branch"]), rig.exists(&made.folder)),
        (0, "* main\n".into(), false)
    );
    assert_eq!(rig.git(&["show", &format!("refs/coppice/{}/removed:a.txt", made.id)]), "edited\n");
    rig.coppice(&["run", "--session", &made.session, "More"]).failed_with("was removed");
    assert_eq!(source_state(&rig), source);
    rig.git(&["reflog", "expire", "--expire=now", "--all"]);
    rig.git(&["gc", "-q", "--prune=now"]);

    made.run(&rig, "restore").succeeded();
    assert_eq!(status(&rig, &made.folder), before);
    files.iter().for_each(|(path, text)| assert_eq!(rig.read(made.file(path)), *text));
    assert_eq!(rig.git(&["-C", &made.folder, "show", ":a.txt"]), "staged\n");
    assert!(made.file("node_modules").is_symlink() && made.file("done.txt").exists());

    made.run(&rig, "discard").succeeded();
    assert!(made.run(&rig, "purge").succeeded().err.contains("Add --yes"));
    assert_eq!(made.state(&rig), "discarded");
    made.run(&rig, "purge --yes").succeeded();
    made.run(&rig, "restore").failed_with("has been deleted");
    assert_eq!(
        (rig.read("node_modules/left/index.js"), rig.git(&["for-each-ref", "refs/coppice"])),
        ("left\n".into(), String::new())
    );
}

#[test]
fn removal_is_measured_against_the_parent_and_children_move_up() {
    let (rig, session) = repository();
    let outer = Made::from(&rig, &session, &[]);
    let [inner, other] = [(); 2].map(|()| Made::from(&rig, &outer.session, &[]));
    assert_eq!(inner.file("").parent(), outer.file("").parent());
    for made in [&inner, &other] {
        rig.write(made.file(&made.id), "x\n");
        commit(&rig, &made.folder);
    }
    for (made, verb) in
        [(&inner, "merge"), (&inner, "remove"), (&outer, "merge"), (&outer, "remove"), (&other, "merge")]
    {
        made.run(&rig, verb).succeeded();
    }
    assert!(rig.exists(&inner.id) && rig.exists(&other.id));
    assert_eq!((worktrees(&rig), sessions(&rig)), (1, 4));
}

#[test]
fn a_worktree_deleted_by_hand_is_named_and_can_be_made_again_or_removed() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    for pruned in [false, true] {
        fs::remove_dir_all(&made.folder).unwrap();
        if pruned {
            rig.git(&["worktree", "prune"]);
        }
        assert_eq!(made.state(&rig), "missing");
        rig.coppice(&["run", "--session", &made.session, "More"]).failed_with("no longer exists");
        made.run(&rig, "merge").failed_with("no longer exists");
        made.run(&rig, "restore").succeeded();
        assert_eq!((rig.read(made.file("a.txt")), status(&rig, &made.folder)), (LINES.into(), String::new()));
    }
    fs::remove_dir_all(&made.folder).unwrap();
    made.run(&rig, "remove").succeeded();
    assert_eq!((worktrees(&rig), rig.git(&["branch"])), (0, "* main\n".into()));
}

#[test]
fn a_worktree_deleted_by_hand_gets_its_last_checkpoint_and_later_commits() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    rig.go_on(&made.session, "Work", [write("new.txt", "new\n"), bash("rm old.txt; echo B > src/b.txt")]);
    rig.write(made.file("a.txt"), "committed\n");
    rig.git(&["-C", &made.folder, "commit", "-qm", "by hand", "a.txt"]);
    let before = status(&rig, &made.folder);
    fs::remove_dir_all(&made.folder).unwrap();
    made.run(&rig, "restore").succeeded();
    assert_eq!(
        (status(&rig, &made.folder), rig.read(made.file("new.txt"))),
        (before.clone(), "new\n".into())
    );
    rig.script([bash(&format!("rm -rf '{}'", made.folder))]);
    rig.coppice(&["run", "--session", &made.session, "--permission", "danger-full-access", "Go"]);
    made.run(&rig, "restore").succeeded();
    assert_eq!(status(&rig, &made.folder), before);
}

#[test]
fn a_name_counts_only_in_its_own_repository() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &["--name", "the fix"]);
    rig.json(&["branch", "discard", "the fix"]);
    rig.git(&["init", "-q", "other"]);
    let elsewhere = |key: &str| {
        let mut command = rig.command(&["branch", "purge", "--yes", key]);
        Ran::of(command.current_dir(rig.root().join("other")).spawn().unwrap())
    };
    elsewhere("the fix").failed_with("only in its own repository");
    elsewhere(&made.id).succeeded();
}

#[test]
fn a_branch_of_a_submodule_is_discarded_and_restored() {
    let (rig, session) = repository();
    rig.git(&["init", "-q", "--separate-git-dir", rig.path().join("module").to_str().unwrap()]);
    rig.git(&["config", "core.worktree", rig.root().to_str().unwrap()]);
    let made = Made::from(&rig, &session, &[]);
    fs::write(made.file("work.txt"), "work").unwrap();
    made.run(&rig, "discard").succeeded();
    assert!(!made.file("work.txt").exists());
    made.run(&rig, "restore").succeeded();
    assert_eq!(fs::read_to_string(made.file("work.txt")).unwrap(), "work");
}

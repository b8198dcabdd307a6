//! `kill -9` in each phase of each operation, from a `git` on the PATH, and then recovery.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use super::*;

pub fn script(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{text}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Stands for the real call, in the `first` of a [`Kill`].
const GIT: &str = r#"git "$@""#;

/// Words of the git call at which Coppice dies, what happens first, and the phase that this is in.
type Kill = (&'static str, &'static str, &'static str);

#[track_caller]
pub fn kill(rig: &Rig, arguments: &[&str], (call, first, phase): Kill) {
    let (bin, path) = (rig.path().join("bin"), std::env::var("PATH").unwrap());
    let text = format!(
        "PATH='{path}'\ncase \"$*\" in *'{call}'*) {first}; kill -9 $PPID; exit 1;; esac\nexec {GIT}"
    );
    script(&bin.join("git"), &text);
    let ran =
        Ran::of(rig.command(arguments).env("PATH", format!("{}:{path}", bin.display())).spawn().unwrap());
    assert_eq!(ran.code, -1, "not killed at {call}: {ran:?}");
    let operation = &rig.json(&["branch", "operations"])[0];
    assert_eq!([&operation["state"], &operation["phase"]], ["recovery-required", phase], "{call}");
}

#[track_caller]
fn kill_and_recover(rig: &Rig, arguments: &[&str], at: Kill) {
    kill(rig, arguments, at);
    assert_eq!(rig.json(&["branch", "recover"])[0]["state"], "succeeded", "{at:?}");
}

#[test]
fn a_creation_is_finished_exactly_once() {
    let (rig, session) = repository();
    make_dirty(&rig);
    let before = source_state(&rig);
    let kills = [
        ("status", ":", "capture"),
        ("branch --no-track", GIT, "create-worktree"),
        ("worktree add", GIT, "create-worktree"),
        (
            "checkout --force",
            "echo on > a.txt; touch $(git rev-parse --git-dir)/index.lock",
            "create-worktree",
        ),
        ("checkout --force", GIT, "create-worktree"),
        ("update-index", ":", "carry"),
        ("update-index", GIT, "carry"),
        ("update-ref", GIT, "create-session"),
    ];
    for (earlier, at) in kills.into_iter().enumerate() {
        kill_and_recover(&rig, &["branch", "create", &session, "--carry"], at);
        let list = rig.json(&["branch", "list"]);
        let made = Made::of(&list[earlier]);
        let folders = fs::read_dir(rig.root().join(".branches")).unwrap().count();
        assert_eq!(
            [list.as_array().unwrap().len(), worktrees(&rig), sessions(&rig) - 1, folders],
            [earlier + 1; 4]
        );
        assert_eq!(
            (status(&rig, &made.folder), rig.read(made.file("a.txt"))),
            (status(&rig, "."), rig.read("a.txt"))
        );
        assert_eq!(source_state(&rig), before);
    }
}

#[test]
fn a_recovery_leaves_later_edits_alone_and_gives_up_on_a_worktree_that_is_gone() {
    let (rig, session) = repository();
    make_dirty(&rig);
    let create = ["branch", "create", &session, "--carry"];
    let folder =
        || rig.root().join(".branches").join(text_of(&rig.json(&["branch", "operations"])[0]["branch"]));
    kill(&rig, &create, ("checkout --force", GIT, "create-worktree"));
    rig.write(folder().join("a.txt"), "my edit\n");
    rig.coppice(&["branch", "recover"]).failed_with("a.txt was edited");
    assert_eq!(rig.read(folder().join("a.txt")), "my edit\n");
    fs::remove_dir_all(folder()).unwrap();
    rig.coppice(&["branch", "recover"]).failed_with("no longer exists");
    assert_eq!((worktrees(&rig), sessions(&rig), rig.exists(".branches")), (0, 1, false));
}

#[test]
fn a_merge_a_sync_and_a_commit_are_finished() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    let uncommitted = r#"git -c user.name=T -c user.email=t@example.com merge --no-commit -q "$(eval echo \${$#})"; git merge --quit"#;
    let merges = [
        ("status", ":", "plan"),
        ("merge --no-edit", ":", "write"),
        ("merge --no-edit", uncommitted, "write"),
        ("merge --no-edit", GIT, "write"),
    ];
    let commits = [
        ("status", ":", "plan"),
        ("commit --quiet", ":", "write"),
        ("commit --quiet", GIT, "write"),
        ("reset", GIT, "write"),
    ];
    for (round, (merge, committing)) in merges.into_iter().zip(commits).enumerate() {
        for verb in ["merge", "sync"] {
            let [ours, theirs] = ["ours", "theirs"].map(|side| format!("{side}-{verb}-{round}"));
            rig.write(&ours, "x\n");
            commit(&rig, ".");
            rig.write(made.file(&theirs), "x\n");
            kill_and_recover(&rig, &["branch", "commit", &made.id], committing);
            kill_and_recover(&rig, &["branch", verb, &made.id], merge);
            assert!(rig.exists(if verb == "merge" { theirs.into() } else { made.file(&ours) }));
            assert_eq!(status(&rig, ".") + &status(&rig, &made.folder), "");
        }
    }
}

#[test]
fn an_apply_lands_once() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    for at in [("status", ":", "plan"), ("write-tree", ":", "checkpoint"), ("update-ref", ":", "write")] {
        let before = rig.read("a.txt");
        rig.write(made.file("a.txt"), at.0);
        kill_and_recover(&rig, &["branch", "apply", &made.id], at);
        assert_eq!(rig.read("a.txt"), at.0);
        made.run(&rig, "apply --undo").succeeded();
        assert_eq!(rig.read("a.txt"), before);
    }
}

#[test]
fn a_discard_and_a_restore_lose_nothing() {
    let (rig, session) = repository();
    make_dirty(&rig);
    let made = Made::from(&rig, &session, &["--carry"]);
    rig.write(made.file(".env"), "SECRET=3\n");
    let discards = [
        ("update-ref", GIT, "save"),
        ("ls-files", ":", "move"),
        ("branch --delete", ":", "unregister"),
        ("branch --delete", GIT, "unregister"),
    ];
    let restores = [
        ("branch --no-track", ":", "move"),
        ("branch --no-track", GIT, "move"),
        ("checkout-index", ":", "move"),
        ("checkout-index", GIT, "move"),
    ];
    for (discard, restore) in discards.into_iter().zip(restores) {
        kill_and_recover(&rig, &["branch", "discard", &made.id], discard);
        assert_eq!((worktrees(&rig), rig.git(&["branch"])), (0, "* main\n".into()));
        kill_and_recover(&rig, &["branch", "restore", &made.id], restore);
        assert_eq!(
            (status(&rig, &made.folder), rig.read(made.file(".env"))),
            (status(&rig, "."), "SECRET=3\n".into())
        );
    }
    made.run(&rig, "discard").succeeded();
    kill_and_recover(&rig, &["branch", "purge", "--yes", &made.id], ("update-ref", ":", "write"));
}

#[test]
fn a_merge_that_conflicts_and_its_abort_are_finished() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    for folder in [".", &made.folder] {
        rig.write(format!("{folder}/a.txt"), folder);
        commit(&rig, folder);
    }
    for first in [":", GIT] {
        kill(&rig, &["branch", "merge", &made.id], ("merge --no-edit", first, "write"));
        made.run(&rig, "discard").failed_with("cut short");
        assert_eq!(rig.json(&["branch", "recover"])[0]["conflicts"][0], "a.txt");
        kill_and_recover(&rig, &["branch", "abort", &made.id], ("merge --abort", first, "write"));
        assert_eq!((status(&rig, "."), made.state(&rig)), (String::new(), "ready".into()));
    }
}

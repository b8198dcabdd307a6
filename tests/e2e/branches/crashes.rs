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
    assert_eq!(oldest_unfinished(rig), Some(["recovery-required".into(), phase.into()]), "{call}");
}

/// Its state and its phase.
fn oldest_unfinished(rig: &Rig) -> Option<[String; 2]> {
    let operations = rig.json(&["branch", "operations"]);
    let is_unfinished = |it: &&Value| it["state"] == "running" || it["state"] == "recovery-required";
    let operation = operations.as_array()?.iter().rfind(is_unfinished)?;
    Some([text_of(&operation["state"]), text_of(&operation["phase"])])
}

/// For a phase that runs no git. The caller sees to it that the command cannot get past it.
#[track_caller]
fn kill_when_in(rig: &Rig, command: &mut std::process::Command, phase: &str) {
    let mut child = command.spawn().unwrap();
    coppice_testkit::wait_until(phase, || oldest_unfinished(rig) == Some(["running".into(), phase.into()]));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(oldest_unfinished(rig), Some(["recovery-required".into(), phase.into()]));
}

/// Holds every workspace's lock, which a checkpoint needs.
#[track_caller]
fn kill_in_checkpoint(rig: &Rig, arguments: &[&str]) {
    let folders = fs::read_dir(rig.home().join("workspaces")).unwrap();
    let locks: Vec<_> =
        folders.map(|it| fs::File::create(it.unwrap().path().join("lock")).unwrap()).collect();
    locks.iter().for_each(|lock| lock.lock().unwrap());
    kill_when_in(rig, &mut rig.command(arguments), "checkpoint");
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
        ("ls-files -z -v", ":", "move"),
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

#[test]
fn a_creation_that_dies_in_its_plan_is_finished() {
    let (rig, session) = repository();
    make_dirty(&rig);
    let (before, exclude) = (source_state(&rig), rig.root().join(".git/info/exclude"));
    // Git reads the file before the operation begins, so it turns into a pipe only after git's last call.
    let (bin, path) = (rig.path().join("bin"), std::env::var("PATH").unwrap());
    let pipe = format!("rm -f '{0}'; mkfifo '{0}'", exclude.display());
    let text = format!(
        "PATH='{path}'\n{GIT}; code=$?\ncase \"$*\" in *refs/heads/coppice*) {pipe};; esac\nexit $code"
    );
    script(&bin.join("git"), &text);
    let mut create = rig.command(&["branch", "create", &session, "--carry"]);
    kill_when_in(&rig, create.env("PATH", format!("{}:{path}", bin.display())), "plan");
    fs::remove_file(&exclude).unwrap();

    let made = rig.json(&["branch", "recover"]);
    assert_eq!((&made[0]["state"], worktrees(&rig), sessions(&rig)), (&"succeeded".into(), 1, 2));
    assert_eq!(source_state(&rig), before);
}

#[test]
fn operations_that_die_in_their_checkpoint_are_finished() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    let recover = |verb: &str| {
        kill_in_checkpoint(&rig, &["branch", verb, &made.id]);
        text_of(&rig.json(&["branch", "recover"])[0]["state"])
    };
    let change = |folder: &str, file: &str, text: &str| {
        rig.write(format!("{folder}/{file}"), text);
        commit(&rig, folder);
    };
    change(".", "ours.txt", "x");
    assert_eq!((recover("sync"), rig.exists(made.file("ours.txt"))), ("succeeded".into(), true));
    change(&made.folder, "theirs.txt", "x");
    assert_eq!((recover("merge"), rig.exists("theirs.txt")), ("succeeded".into(), true));
    change(".", "a.txt", "ours");
    change(&made.folder, "a.txt", "theirs");
    assert_eq!([recover("merge"), recover("abort")], ["conflicted", "succeeded"]);
    assert_eq!((status(&rig, "."), rig.read("a.txt")), (String::new(), "ours".into()));
}

#[test]
fn a_check_and_the_undoing_of_an_apply_are_finished() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    kill_and_recover(&rig, &["branch", "check", &made.id], ("status", ":", "plan"));
    assert_eq!(made.state(&rig), "ready");
    rig.write(made.file("a.txt"), "applied\n");
    let before = source_state(&rig);
    for at in [("status", ":", "plan"), ("update-ref", ":", "write"), ("update-ref", GIT, "write")] {
        made.run(&rig, "apply").succeeded();
        assert_eq!(rig.read("a.txt"), "applied\n");
        kill_and_recover(&rig, &["branch", "apply", "--undo", &made.id], at);
        assert_eq!(source_state(&rig), before);
    }
}

#[test]
fn a_race_and_the_picking_of_its_winner_are_finished_whole() {
    let (rig, session) = repository();
    super::race::rivals(&rig);
    kill(&rig, &["branch", "race", &session, "Answer", "-n", "3"], ("worktree add", GIT, "create-worktree"));
    assert_eq!(rig.json(&["branch", "recover"]).as_array().unwrap().len(), 3);
    let winner = Made::of(&rig.json(&["branch", "list"])[1]);
    let standings = rig.json(&["branch", "standings", &winner.id]);
    let ends: Vec<_> = standings["entrants"].as_array().unwrap().iter().map(|it| &it["status"]).collect();
    assert_eq!(ends, ["completed"; 3]);
    assert_eq!((worktrees(&rig), sessions(&rig)), (3, 4));

    kill_and_recover(&rig, &["branch", "pick", &winner.id], ("update-ref", ":", "write"));
    assert_eq!((rig.read("answer.txt"), worktrees(&rig)), ("41\n".into(), 1));
}

#[test]
fn a_race_that_cannot_be_finished_keeps_the_entrants_that_it_has() {
    let (rig, session) = repository();
    super::race::rivals(&rig);
    let second_entrant =
        format!(r#"[ -e '{0}' ] || {{ touch '{0}'; exec {GIT}; }}"#, rig.path().join("first").display());
    kill(
        &rig,
        &["branch", "race", &session, "Answer", "-n", "3"],
        ("worktree add", second_entrant.leak(), "create-worktree"),
    );
    let first = Made::of(&rig.json(&["branch", "list"])[0]);
    rig.write(first.file("mine.txt"), "my work\n");
    rig.git(&["checkout", "-qb", "other"]);
    rig.coppice(&["branch", "recover"]).failed_with("no longer this repository's worktree");
    assert_eq!(rig.read(first.file("mine.txt")), "my work\n");
    assert_eq!(rig.said(&first.session, "user")[0], "Hello");
}

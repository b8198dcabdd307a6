//! Making a branch.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::*;

#[test]
fn uncommitted_files_are_carried_and_the_rest_is_named() {
    let (rig, session) = repository();
    make_dirty(&rig);
    let expected = status(&rig, ".");
    rig.write(".env", "SECRET=1\n");
    symlink("a.txt", rig.root().join("link")).unwrap();
    let before = source_state(&rig);

    let entry = rig.json(&["branch", "create", &session, "--name", "试验", "--carry"]);
    let made = Made::of(&entry);
    assert_eq!(status(&rig, &made.folder), expected);
    assert_eq!(rig.read(made.file("a.txt")), rig.read("a.txt"));
    assert_eq!(fs::read(made.file("笔记/图.bin")).unwrap(), [0, 159, 146, 150]);
    assert_eq!(
        entry["left_behind"],
        json!([{ "path": ".env", "reason": "ignored" }, { "path": "link", "reason": "link" }])
    );
    assert_eq!(source_state(&rig), before);
    assert!(!status(&rig, ".").contains(".branches"));
    assert_eq!(rig.said(&made.session, "user"), ["Hello"]);

    let plain = Made::from(&rig, &session, &["--blank", "--ignored"]);
    assert_eq!(
        (status(&rig, &plain.folder), rig.read(plain.file(".env"))),
        (String::new(), "SECRET=1\n".into())
    );
    assert!(rig.said(&plain.session, "user").is_empty());
}

#[test]
fn an_old_message_gets_the_files_and_the_commit_of_its_time() {
    let (rig, session) = repository();
    let first = rig.git(&["rev-parse", "HEAD"]);
    rig.write("mine.txt", "untracked\n");
    rig.go_on(&session, "Second", [write("new.txt", "then\n")]);
    let shown = rig.json(&["show", &session]);
    let reply = text_of(&shown["messages"].as_array().unwrap().last().unwrap()["id"]);
    rig.go_on(&session, "Third", [bash("echo now > new.txt; echo later > later.txt; rm old.txt mine.txt")]);
    commit(&rig, ".");

    let made = Made::from(&rig, &session, &["--from", &reply[..8], "--then"]);
    assert_eq!(rig.said(&made.session, "user"), ["Hello", "Second"]);
    assert_eq!(rig.git(&["-C", &made.folder, "rev-parse", "HEAD"]), first);
    assert_eq!(status(&rig, &made.folder), "?? mine.txt\n?? new.txt\n");
    assert_eq!((rig.read(made.file("new.txt")), rig.read("new.txt")), ("then\n".into(), "now\n".into()));
}

#[test]
fn a_branch_does_not_claim_to_have_the_files_of_inherited_messages() {
    let (rig, session) = repository();
    rig.go_on(&session, "Second", [write("new.txt", "then\n")]);
    let made = Made::from(&rig, &session, &["--carry"]);
    let shown = rig.json(&["show", &made.session]);
    let first = text_of(&shown["messages"][0]["id"]);
    rig.coppice(&["branch", "create", &made.session, "--from", &first, "--then"])
        .failed_with("older than this branch");
    let preview = rig.json(&["rewind", &made.session, "--to", "latest"]);
    assert!(preview["warnings"].to_string().contains("older than this branch"), "{preview}");
}

#[test]
fn a_message_is_named_as_for_a_rewind_and_a_base_as_for_git() {
    let (rig, session) = repository();
    let first = rig.git(&["rev-parse", "HEAD"]);
    rig.git(&["branch", "old"]);
    rig.go_on(&session, "Second", [write("new.txt", "new\n")]);
    commit(&rig, ".");
    let second = rig.git(&["rev-parse", "HEAD"]);
    for (from, base, messages, head) in
        [("1", "old", 1, &first), ("latest", "HEAD", 2, &second), ("2", "HEAD~", 2, &first)]
    {
        let made = Made::from(&rig, &session, &["--from", from, "--base", base]);
        assert_eq!(rig.said(&made.session, "user").len(), messages);
        assert_eq!(&rig.git(&["-C", &made.folder, "rev-parse", "HEAD"]), head);
    }
    for base in ["--all", "--default=HEAD", "^HEAD", "old..HEAD", "HEAD:new.txt", "nothing"] {
        rig.coppice(&["branch", "create", &session, &format!("--base={base}")])
            .failed_with("There is no commit");
    }
}

#[test]
fn a_git_branch_named_coppice_is_no_obstacle() {
    let (rig, session) = repository();
    rig.git(&["branch", "coppice"]);
    let made = Made::from(&rig, &session, &[]);
    assert_eq!(rig.git(&["-C", &made.folder, "branch", "--show-current"]), format!("coppice-{}\n", made.id));
}

#[test]
fn what_cannot_be_branched_says_why_and_leaves_nothing() {
    let rig = Rig::new();
    rig.write("a.txt", "a\n");
    let session = rig.start("Hello", []);
    let create = ["branch", "create", &session, "--carry"];
    rig.coppice(&create).failed_with("not in a git repository");
    rig.git(&["init", "-q"]);
    rig.coppice(&create).failed_with("no commit yet");
    commit(&rig, ".");
    Ran::of(rig.command(&create).env("PATH", rig.path().join("user")).spawn().unwrap())
        .failed_with("This needs git");
    rig.coppice(&[&create[..], &["--from", "nosuchmessage"]].concat()).failed_with("There is no message");
    rig.coppice(&[&create[..], &["--name", &"x".repeat(121)]].concat()).failed_with("1 to 120");
    for (path, words) in [(".git/index.lock", "index is locked"), (".branches", "in the way")] {
        rig.write(path, "");
        rig.coppice(&create).failed_with(words);
        fs::remove_file(rig.root().join(path)).unwrap();
    }
    // A filter that fails stops the checkout half way.
    rig.write(".git/info/attributes", "a.txt filter=broken\n");
    for (key, value) in [("smudge", "false"), ("clean", "cat"), ("required", "true")] {
        rig.git(&["config", &format!("filter.broken.{key}"), value]);
    }
    rig.coppice(&create).failed_with("filter");
    assert_eq!((worktrees(&rig), sessions(&rig), rig.git(&["branch"])), (0, 1, "* main\n".into()));
    assert!(!rig.exists(".branches"));

    let fork = rig.json(&["branch", "create", &session, "--chat-only"]);
    assert_eq!(rig.said(&text_of(&fork["session"]), "user"), ["Hello"]);
}

#[test]
fn a_workspace_that_is_a_subfolder_stays_one() {
    let (rig, _) = repository();
    rig.script([]);
    let ran =
        Ran::of(rig.command(&["run", "--json", "Hi"]).current_dir(rig.root().join("src")).spawn().unwrap());
    let made = Made::from(&rig, &text_of(&ran.json()["session"]), &[]);
    rig.go_on(&made.session, "Write", [write("c.txt", "c\n")]);
    assert_eq!(rig.read(made.file("src/c.txt")), "c\n");
    made.run(&rig, "apply").succeeded();
    assert_eq!(status(&rig, "."), "?? src/c.txt\n");
}

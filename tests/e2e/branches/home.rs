//! The ways home: merge, sync and apply.

use std::fs;

use coppice_protocol::{ActOnBranch, AskToResolve, BranchAction, BranchId, ErrorCode, PreviewBranchAction};

use super::*;

#[test]
fn a_merge_is_refused_until_both_sides_are_committed_and_can_be_rolled_back() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    rig.write(made.file("new.txt"), "new\n");
    made.run(&rig, "merge").failed_with("uncommitted files: new.txt");
    assert_eq!(rig.json(&["branch", "operations"])[0]["state"], "failed");
    made.run(&rig, "commit").succeeded();
    rig.write("theirs.txt", "theirs\n");
    made.run(&rig, "merge").failed_with("The parent has uncommitted files");
    made.run(&rig, "commit --parent").succeeded();
    rig.git(&["switch", "-qc", "other"]);
    made.run(&rig, "merge").failed_with("is on other, not on main");
    rig.git(&["switch", "-q", "main"]);

    assert!(made.run(&rig, "merge --preview").succeeded().out.contains("new.txt +1 -0"));
    assert_eq!(made.state(&rig), "ready");
    made.run(&rig, "merge").succeeded();
    assert_eq!(rig.json(&["branch", "list"])[0]["state"], "merged");
    made.run(&rig, "sync").succeeded();
    assert_eq!(made.state(&rig), "merged");
    assert_eq!((rig.read("new.txt"), rig.read(made.file("theirs.txt"))), ("new\n".into(), "theirs\n".into()));
    assert!(rig.coppice(&["blame", "new.txt"]).succeeded().out.contains("Merge "));
    let timeline = rig.json(&["timeline"]);
    let before =
        timeline.as_array().unwrap().iter().find(|node| text_of(&node["label"]).starts_with("before merge"));
    rig.json(&["rollback", &text_of(&before.unwrap()["checkpoint"]), "--yes"]);
    assert!(!rig.exists("new.txt"));

    rig.write(made.file("more.txt"), "more\n");
    commit(&rig, &made.folder);
    assert_eq!(made.state(&rig), "ready");
}

#[test]
fn a_conflict_is_predicted_and_can_be_aborted_or_settled() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    for (folder, text) in [(".", "ours\n"), (&made.folder, "theirs\n")] {
        rig.write(format!("{folder}/a.txt"), text);
        commit(&rig, folder);
    }
    assert!(made.run(&rig, "merge --preview").out.contains("conflict  a.txt"));
    made.run(&rig, "merge").failed_with("conflicts in a.txt");
    assert_eq!(made.state(&rig), "conflicted");
    made.run(&rig, "check").failed_with("unfinished merge");
    made.run(&rig, "discard").failed_with("unfinished merge");
    made.run(&rig, "abort").succeeded();
    assert_eq!((rig.read("a.txt"), made.state(&rig)), ("ours\n".into(), "ready".into()));

    made.run(&rig, "sync").failed_with("conflicts in a.txt");
    made.run(&rig, "commit").failed_with("conflicts in a.txt");
    rig.write(made.file("a.txt"), "both\n");
    commit(&rig, &made.folder);
    made.run(&rig, "merge").failed_with("branch check");
    made.run(&rig, "check").succeeded();
    made.run(&rig, "merge").succeeded();
    assert_eq!(rig.read("a.txt"), "both\n");
}

#[test]
fn an_apply_merges_into_a_dirty_parent_shows_conflicts_and_is_undone() {
    let (rig, session) = repository();
    rig.write("carried.txt", "carried\n");
    let made = Made::from(&rig, &session, &["--carry"]);
    rig.write(made.file("a.txt"), LINES.replace("one", "ONE"));
    commit(&rig, &made.folder);
    rig.write(made.file("carried.txt"), "carried on\n");
    rig.write(made.file("src/b.txt"), "theirs\n");
    rig.write(made.file("图/new.bin"), [0, 1, 2]);
    fs::remove_file(made.file("old.txt")).unwrap();
    rig.write("a.txt", LINES.replace("seven", "SEVEN"));
    rig.write("src/b.txt", "ours\n");
    let (before, head) = (source_state(&rig), rig.git(&["rev-parse", "HEAD"]));

    made.run(&rig, "apply").failed_with("conflicts in src/b.txt");
    assert_eq!(rig.read("a.txt"), LINES.replace("one", "ONE").replace("seven", "SEVEN"));
    assert_eq!((rig.read("carried.txt"), rig.read("src/b.txt")), ("carried on\n".into(), "ours\n".into()));
    assert!(rig.exists("图/new.bin") && !rig.exists("old.txt"));
    made.run(&rig, "apply --undo").succeeded();
    assert_eq!((source_state(&rig), rig.git(&["rev-parse", "HEAD"])), (before, head));

    made.run(&rig, "apply --force").succeeded();
    rig.write(made.file("src/b.txt"), "theirs again\n");
    made.run(&rig, "apply").succeeded();
    assert_eq!(rig.read("src/b.txt"), "theirs again\n");
    rig.json(&["rollback", "--undo", "--yes"]);
    assert_eq!(rig.read("src/b.txt"), "theirs\n");
}

#[test]
fn a_hook_that_refuses_leaves_everything_as_it_was() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    for folder in [".", &made.folder] {
        rig.write(format!("{folder}/{}.txt", folder.len()), "x\n");
        commit(&rig, folder);
    }
    for hook in ["pre-merge-commit", "pre-commit"] {
        super::crashes::script(&rig.root().join(".git/hooks").join(hook), "echo not today >&2; exit 1");
    }
    made.run(&rig, "merge").failed_with("not today");
    assert_eq!((status(&rig, "."), made.state(&rig)), (String::new(), "ready".into()));
    make_dirty(&rig);
    let before = source_state(&rig);
    made.run(&rig, "commit --parent").failed_with("not today");
    assert_eq!(source_state(&rig), before);
}

#[test]
fn a_held_lock_or_a_stale_preview_changes_nothing_and_the_agent_settles_a_conflict() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    let change = |folder: &str, text: &str| {
        rig.write(format!("{folder}/a.txt"), text);
        commit(&rig, folder);
    };
    change(&made.folder, "theirs\n");
    rig.write(".git/index.lock", "");
    made.run(&rig, "merge").failed_with("index is locked");
    fs::remove_file(rig.root().join(".git/index.lock")).unwrap();

    let (core, branch) = (rig.window(), BranchId::from(made.id.as_str()));
    let token = core.call(PreviewBranchAction { branch: branch.clone(), action: BranchAction::Merge }).token;
    change(".", "ours\n");
    let merge =
        |token| ActOnBranch { branch: branch.clone(), action: BranchAction::Merge, token, request: None };
    assert_eq!(core.try_call(merge(Some(token))).unwrap_err().code, ErrorCode::StalePreview);
    assert_eq!(core.call(merge(None)).conflicts, ["a.txt"]);
    rig.script([bash("echo both > a.txt")]);
    core.wait_until_idle(&core.call(AskToResolve { branch }));
    made.run(&rig, "commit --parent").succeeded();
    assert_eq!((rig.git(&["show", "HEAD:a.txt"]), made.state(&rig)), ("both\n".into(), "merged".into()));
    made.run(&rig, "remove").succeeded();
}

#[test]
fn a_binary_conflict_is_not_committed_until_someone_chooses() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    for folder in [".", &made.folder] {
        rig.write(format!("{folder}/logo.png"), format!("\0{folder}"));
        commit(&rig, folder);
    }
    made.run(&rig, "merge").failed_with("conflicts in logo.png");
    made.run(&rig, "commit --parent").failed_with("conflicts in logo.png");
    rig.git(&["add", "logo.png"]);
    made.run(&rig, "commit --parent").succeeded();
}

#[test]
fn a_merge_of_something_else_is_not_aborted() {
    let (rig, session) = repository();
    let made = Made::from(&rig, &session, &[]);
    rig.git(&["switch", "-qc", "mine"]);
    rig.write("mine.txt", "mine\n");
    commit(&rig, ".");
    rig.git(&["switch", "-q", "main"]);
    rig.git(&["merge", "-q", "--no-ff", "--no-commit", "mine"]);
    made.run(&rig, "abort").failed_with("no unfinished merge between");
    made.run(&rig, "apply").failed_with("merge of something else");
    made.run(&rig, "discard").succeeded();
    assert!(rig.exists(".git/MERGE_HEAD") && rig.exists("mine.txt"));
}

//! Snapshots, the timeline, diffs and rollbacks, which need no model; blame, review and the model's own tools.

use std::os::unix::fs::PermissionsExt;

use coppice_protocol::*;
use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::rig::*;

/// With no model set up.
fn alone(rig: &Rig, arguments: &[&str]) -> Ran {
    Ran::of(rig.command(arguments).env_remove("COPPICE_BASE_URL").spawn().unwrap())
}

fn snapshot(rig: &Rig, label: &str) -> String {
    text_of(&alone(rig, &["snapshot", "-m", label, "--json"]).succeeded().json()["checkpoint"])
}

pub fn node(rig: &Rig, label: &str) -> Value {
    let timeline = rig.json(&["timeline"]);
    timeline
        .as_array()
        .unwrap()
        .iter()
        .rfind(|node| text_of(&node["label"]).contains(label))
        .unwrap_or_else(|| panic!("{timeline}"))
        .clone()
}

#[test]
fn a_diff_between_snapshots_is_a_patch_that_git_applies() {
    let rig = Rig::new();
    rig.write("edited.txt", "a\r\nb\r\nc");
    rig.write("latin1.txt", b"caf\xE9\n");
    rig.write("gone.txt", "gone\n");
    rig.write("moved.txt", "the same text\n");
    rig.write("run.sh", "true\n");
    let (before, first) = (rig.tree(), snapshot(&rig, "first"));
    rig.write("edited.txt", "a\r\nB\r\nc");
    rig.write("latin1.txt", b"th\xE9\n");
    rig.write("中 文/new.bin", [0, 1, 2, 255]);
    std::fs::remove_file(rig.root().join("gone.txt")).unwrap();
    std::fs::rename(rig.root().join("moved.txt"), rig.root().join("arrived.txt")).unwrap();
    std::fs::set_permissions(rig.root().join("run.sh"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let after = rig.tree();

    let listed = alone(&rig, &["diff", &first[..6], "--json"]).succeeded().json();
    let statuses: Vec<_> =
        listed["files"].as_array().unwrap().iter().map(|file| text_of(&file["status"])).collect();
    assert_eq!(statuses, ["renamed", "modified", "deleted", "modified", "modified", "added"]);
    let patch = rig.command(&["diff", &first, &snapshot(&rig, "second")]).output().unwrap().stdout;
    std::fs::write(rig.path().join("patch"), patch).unwrap();

    assert_eq!(alone(&rig, &["rollback", &first, "--json"]).succeeded().json()["applied"], false);
    assert_eq!(rig.tree(), after);
    alone(&rig, &["rollback", &first, "--yes"]).succeeded();
    assert_eq!(rig.tree(), before);
    rig.git(&["apply", "../patch"]);
    assert_eq!(rig.tree(), after);
}

#[test]
fn a_rollback_takes_paths_or_one_step_and_can_be_undone() {
    let rig = Rig::new();
    rig.write("a.txt", "1\n2\n3\n");
    let start = snapshot(&rig, "start");
    let session = rig.start(
        "Go",
        [edit("a.txt", "1", "one"), write("b.txt", "b"), bash("sed -i.bak s/3/three/ a.txt; rm a.txt.bak")],
    );
    let after = rig.tree();
    let steps = rig.json(&["timeline", "--session", &session]);
    let listed: Vec<_> =
        steps.as_array().unwrap().iter().map(|node| (&node["session"], &node["files"])).collect();
    assert_eq!(
        listed,
        [
            (&json!(session), &json!(["a.txt"])),
            (&json!(session), &json!(["b.txt"])),
            (&json!(session), &json!(["a.txt"]))
        ]
    );

    assert_eq!(
        actions(&rig.json(&["rollback", &text_of(&steps[0]["checkpoint"]), "--step", "--yes"])),
        ["merge a.txt"]
    );
    assert_eq!(rig.read("a.txt"), "1\n2\nthree\n");
    assert_eq!(actions(&rig.json(&["rollback", &start, "./b.txt", "--yes"])), ["delete b.txt"]);
    rig.json(&["rollback", "--undo", "--yes"]);
    rig.json(&["rollback", "--undo", "--yes"]);
    assert_eq!(rig.tree(), after);
    rig.coppice(&["rollback", "--undo", "--yes"]).failed_with("no rollback to undo");
}

#[test]
fn an_unknown_checkpoint_or_a_path_outside_changes_nothing() {
    let rig = Rig::new();
    assert_eq!(rig.json(&["timeline"]), json!([]));
    rig.coppice(&["diff", "latest"]).failed_with("has no checkpoints");
    rig.write("a.txt", "a");
    let start = snapshot(&rig, "start");
    rig.write("a.txt", "b");
    rig.coppice(&["rollback", "zzz", "--yes"]).failed_with("zzz");
    rig.coppice(&["rollback", &start, "../home", "--yes"]).failed_with("outside");
    rig.coppice(&["blame", "../home/sessions.db"]).failed_with("outside");
    assert_eq!(rig.read("a.txt"), "b");
    rig.json(&["gc"]);
    rig.json(&["rollback", &start, "--yes"]);
    assert_eq!(rig.read("a.txt"), "a");
}

#[test]
fn blame_names_the_step_and_the_prompt_of_each_line() {
    let rig = Rig::new();
    rig.write("a.txt", "old\n");
    let session = rig.start("Add two", [bash("echo two >> a.txt")]);
    rig.write("a.txt", "mine\nold\ntwo\n");
    let lines = rig.json(&["blame", "a.txt"]);
    let writers: Vec<_> = lines
        .as_array()
        .unwrap()
        .iter()
        .map(|line| (&line["line"], &line["checkpoint"], &line["session"]))
        .collect();
    let step = node(&rig, "echo two");
    assert_eq!(
        writers,
        [
            (&json!(1), &Value::Null, &Value::Null),
            (&json!(2), &Value::Null, &Value::Null),
            (&json!(3), &step["checkpoint"], &json!(session))
        ]
    );
    let names_the_prompt =
        || rig.coppice(&["blame", "a.txt"]).out.contains("bash echo two >> a.txt  \"Add two\"");
    assert!(names_the_prompt());

    rig.go_on(&session, "More", []);
    rig.json(&["rewind", &session, "--to", "2", "--fork", "--yes"]);
    rig.json(&["delete", &session, "--yes"]);
    assert!(names_the_prompt(), "the fork still has the message");
}

#[test]
fn a_rewind_to_a_step_takes_back_only_the_sessions_own_changes() {
    let rig = Rig::new();
    rig.write("mine.txt", "old\n");
    let later = bash("echo 2 | tee a.txt both.txt; sed -i s/1/2/ long.txt; mkdir new; echo 2 > new/b.txt");
    let session = rig.start("Go", [bash("echo 1 | tee a.txt both.txt; seq 1 5 > long.txt"), later]);
    rig.write("long.txt", "2\n2\n3\n4\nmine\n");
    rig.start("Another", [write("other.txt", "other\n")]);
    for path in ["mine.txt", "both.txt", "new/mine.txt"] {
        rig.write(path, "edited\n");
    }
    let run = |command| rig.coppice(&["run", "--yes", "--json", "--session", &session, command]);

    let report = run("/rewind step 1 files").json()["restore"].clone();
    assert_eq!(actions(&report), ["delete new/b.txt", "merge long.txt", "restore a.txt", "skip both.txt"]);
    assert_eq!(rig.read("long.txt"), "1\n2\n3\n4\nmine\n");
    let contents =
        || ["a.txt", "both.txt", "mine.txt", "new/mine.txt", "other.txt"].map(|path| rig.read(path)).concat();
    assert_eq!(contents(), "1\nedited\nedited\nedited\nother\n");
    run("/rewind step 1 --force").succeeded();
    assert_eq!(contents(), "1\n1\nedited\nedited\nother\n");
    run("/rollback 1 --step").failed_with("--step takes a checkpoint");
}

#[test]
fn slash_commands_reach_a_step_inside_a_turn() {
    let rig = Rig::new();
    let session = rig.start("First", []);
    rig.go_on(&session, "Second", [write("a.txt", "a\n"), write("b.txt", "b\n")]);
    let run = |command: &str| rig.coppice(&["run", "--yes", "--session", &session, command]).succeeded().out;
    let first_step = text_of(&node(&rig, "write a.txt")["checkpoint"]);
    assert!(
        run("/diff").contains("write b.txt") && run(&format!("/diff {first_step} current")).contains("+b")
    );
    assert!(run("/snapshot list").contains("There are no snapshots yet"));
    run("/snapshot both files");
    assert!(
        run("/snapshot list").contains("both files")
            && run("/rewind status").contains("checkpoints of 2 files")
    );

    for command in ["/rewind step 2".to_owned(), format!("/rewind {first_step}")] {
        run(&command);
        assert_eq!(
            (rig.exists("a.txt"), rig.exists("b.txt"), rig.said(&session, "user").len()),
            (true, false, 1)
        );
        run("/rollback --undo");
        assert_eq!((rig.exists("b.txt"), rig.said(&session, "user").len()), (true, 2));
    }
    run(&format!("/rollback {first_step} --step"));
    assert_eq!(
        (rig.exists("a.txt"), rig.exists("b.txt"), rig.said(&session, "user").len()),
        (false, true, 2)
    );

    assert!(run("/rewind clear").contains("snapshots and review approvals"));
    assert!(run("/snapshot list").contains("both files"));
    rig.go_on(&session, "Third", [write("c.txt", "short-lived\n"), write("c.txt", "c\n")]);
    run("/rewind clear confirm");
    let (window, before) = (rig.window(), Some(coppice_workspace::content_id(b"short-lived\n")));
    let workspace = window.detail(&session.as_str().into()).summary.workspace;
    let pruned = window.try_call(GetDiff {
        workspace,
        path: "c.txt".into(),
        before,
        after: None,
        view: DiffView::default(),
    });
    assert!(pruned.unwrap_err().message.contains("was pruned"));
    rig.coppice(&["rollback", &first_step, "--yes"]).failed_with(&first_step);
}

#[test]
fn the_trace_rebuilds_a_diff_from_the_calls_alone() {
    let rig = Rig::new();
    rig.write("read.txt", "one\ntwo\n");
    rig.write("unread.txt", "x\ny\n");
    let session = rig.start(
        "Go",
        [
            read("read.txt"),
            edit("read.txt", "two", "2"),
            edit("unread.txt", "y", "Y"),
            write("new.txt", "n\n"),
            bash("true"),
        ],
    );
    std::fs::remove_dir_all(rig.home().join("workspaces")).unwrap();

    let text = rig.coppice(&["run", "--session", &session, "/diff --trace"]).succeeded().out;
    for expected in
        [" one\n-two\n+2\n", "-y\n+Y\n", "+n\n", "lacks the earlier text of unread.txt", "command \"true\""]
    {
        assert!(text.contains(expected), "{expected:?} in {text}");
    }
    let window = rig.window();
    let records = window.call(GetTrace { session: session.as_str().into(), after: None });
    let edit = records.iter().find(|record| record.name == "edit").unwrap();
    let replay =
        window.call(ReplayTrace { session: session.into(), from: Some(edit.seq - 1), to: Some(edit.seq) });
    assert_eq!((replay.changes.total, replay.notes), (1, Vec::new()));
    let detail = window.call(GetTraceDetail { event: edit.event.clone() });
    assert!(
        detail.arguments.contains(&("old_string".into(), "two".into())) && detail.tools[0].name == "edit"
    );
}

#[test]
fn a_review_covers_exactly_what_was_shown_and_its_comments_reach_the_agent() {
    let rig = Rig::new();
    let session = SessionId(rig.start("Go", [write("a.txt", "first\nsecond\n"), write("b.txt", "b\n")]));
    let window = rig.window();
    let workspace = window.detail(&session).summary.workspace;
    let queue = || {
        window
            .call(ListChanges {
                workspace: workspace.clone(),
                of: ChangeSet::Review { all: false },
                offset: 0,
                limit: 50,
            })
            .files
    };
    let shown = queue();
    rig.write("b.txt", "b\nlater\n");
    window.call(ApproveFiles { session: session.clone(), files: shown.clone() });
    assert_eq!(
        queue().iter().map(|file| (file.path.as_str(), file.added)).collect::<Vec<_>>(),
        [("b.txt", 1)]
    );

    rig.script([]);
    let comments =
        vec![LineComment { file: shown[0].clone(), line: 2, removed: false, text: "Rename this.".into() }];
    window.call(SendFeedback { session: session.clone(), text: "Nearly.".into(), comments, approved: false });
    window.wait_until_idle(&session);
    assert!(rig.model.last_request().text().contains("Nearly.\n\na.txt:2\n> second\nRename this."));

    let run = |command| rig.coppice(&["run", "--session", session.as_str(), command]);
    run("/review approve").failed_with("Run /review first");
    assert!(run("/review").succeeded().out.contains("+later"));
    rig.write("b.txt", "b\nlater\nunseen\n");
    rig.write("c.txt", "unseen\n");
    assert!(
        run("/review approve").succeeded().out.contains("Approved 1 file. Not listed, or changed since: 2.")
    );
    let listed = run("/review").succeeded().out;
    assert!(listed.matches("+unseen").count() == 2 && !listed.contains("+later"), "{listed}");
    rig.script([]);
    run("/review approve Ship it").succeeded();
    assert!(queue().is_empty() && rig.said(session.as_str(), "user")[2].ends_with("Ship it"));
}

#[test]
fn the_model_restores_only_with_approval_and_never_sees_a_secret_in_a_diff() {
    let rig = Rig::new();
    rig.write("a.txt", "old\n");
    rig.write(".env", "TOKEN=hunter2\n");
    let start = snapshot(&rig, "start");
    let session = rig.start("Go", [bash("echo new > a.txt; : > .env")]);
    assert!(!rig.model.last_request().tools().contains(&"rewind_list".to_owned()));
    let changed = rig.tree();
    let restore = |apply| Say::call("rewind_restore", json!({ "target": start, "apply": apply }));

    rig.go_on(
        &session,
        "Undo that",
        [
            Say::call("rewind_list", json!({})),
            Say::call("rewind_diff", json!({ "target": start })),
            restore(false),
            restore(true),
        ],
    );
    let results = rig.results();
    assert!(rig.model.last_request().tools().contains(&"rewind_list".to_owned()));
    assert!(
        results[1].contains(&start) && results[2].contains("+old") && !results[2].contains("hunter2"),
        "{results:#?}"
    );
    assert!(results[3].contains("restore a.txt") && results[4].contains("needs approval"), "{results:#?}");
    assert_eq!(rig.tree(), changed);

    let undo = || Say::call("rewind_undo", json!({ "apply": true }));
    rig.script([restore(true), read("a.txt"), undo(), read("a.txt"), undo()]);
    rig.json(&["run", "--session", &session, "--permission", "danger-full-access", "Do it"]);
    assert_eq!(
        (rig.results()[6].as_str(), rig.results()[8].as_str(), rig.read("a.txt").as_str()),
        ("1\told\n", "1\tnew\n", "old\n")
    );
    rig.json(&["rewind", &session, "--to", "latest", "--yes"]);
    assert_eq!(rig.tree(), changed);
}

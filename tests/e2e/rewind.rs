//! Taking conversation and files back, and bringing them back again.

use coppice_protocol::*;
use coppice_testkit::Say;

use crate::rig::*;

const POEM: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n";

/// Two turns: the first edits the poem's first line, the second its second line and more.
fn two_turns(rig: &Rig) -> String {
    rig.write("poem.txt", POEM);
    rig.write("old.txt", "old\n");
    let session = rig.start("First", [edit("poem.txt", "one", "ONE")]);
    rig.go_on(
        &session,
        "Second",
        [edit("poem.txt", "two", "TWO"), bash("rm old.txt; mkdir sub; echo new > sub/new.txt; false")],
    );
    session
}

#[test]
fn a_rewind_previews_then_takes_back_both_and_redo_reverses_it() {
    for in_git in [false, true] {
        let rig = Rig::new();
        if in_git {
            rig.git(&["init"]);
        }
        let session = two_turns(&rig);
        let (after, conversation) = (rig.tree(), rig.json(&["show", &session]));
        let messages = conversation["messages"].as_array().unwrap();
        let second = text_of(&messages.iter().find(|message| message["text"] == "Second").unwrap()["id"]);

        let preview = rig.json(&["rewind", &session, "--to", &second[..6]]);
        assert_eq!(actions(&preview), ["delete sub/new.txt", "recover old.txt", "restore poem.txt"]);
        assert_eq!((&preview["applied"], rig.tree()), (&false.into(), after.clone()));

        let report = rig.json(&["rewind", &session, "--to", &second, "--yes"]);
        assert_eq!(
            (&report["applied"], &report["session"], &report["draft"]),
            (&true.into(), &session.as_str().into(), &"Second".into())
        );
        assert_eq!((rig.read("poem.txt"), rig.read("old.txt")), (POEM.replace("one", "ONE"), "old\n".into()));
        assert!(!rig.exists("sub"));
        assert_eq!(rig.said(&session, "user"), ["First"]);

        rig.json(&["redo", &session, "--yes"]);
        assert_eq!((rig.tree(), rig.json(&["show", &session])), (after, conversation));
        rig.coppice(&["redo", &session, "--yes"]).failed_with("nothing to redo");
    }
}

#[test]
fn redo_repeats_through_earlier_rewinds() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    let after = rig.tree();
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert_eq!((rig.read("poem.txt"), rig.said(&session, "user").len()), (POEM.into(), 0));
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!(rig.said(&session, "user"), ["First"]);
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!((rig.tree(), rig.said(&session, "user").len()), (after, 2));
}

#[test]
fn the_persons_edits_stay_and_a_conflict_is_skipped_unless_forced() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    rig.write("poem.txt", rig.read("poem.txt").replace("eight", "mine"));
    rig.write("sub/new.txt", "mine\n");
    rig.write("extra.txt", "mine\n");

    let report = rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert_eq!(actions(&report), ["merge poem.txt", "recover old.txt", "skip sub/new.txt"]);
    assert_eq!(rig.read("poem.txt"), POEM.replace("eight", "mine"));
    assert_eq!((rig.read("sub/new.txt"), rig.read("extra.txt")), ("mine\n".into(), "mine\n".into()));

    rig.json(&["redo", &session, "--yes"]);
    rig.json(&["rewind", &session, "--to", "1", "--force", "--yes"]);
    assert!(!rig.exists("sub/new.txt"));
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!(rig.read("sub/new.txt"), "mine\n");
}

#[test]
fn another_sessions_work_in_the_same_file_stays() {
    let rig = Rig::new();
    let first = two_turns(&rig);
    let other = rig.start("Other", [edit("poem.txt", "seven", "SEVEN"), write("other.txt", "x")]);
    rig.json(&["rewind", &first, "--to", "1", "--yes"]);
    assert_eq!((rig.read("poem.txt"), rig.read("other.txt")), (POEM.replace("seven", "SEVEN"), "x".into()));
    assert_eq!(rig.said(&other, "user"), ["Other"]);
}

#[test]
fn after_a_rewind_the_model_sees_only_what_was_kept_and_redo_forks() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    rig.go_on(&session, "Instead", []);
    let sent = rig.model.last_request().text();
    assert!(sent.contains("First") && !sent.contains("Second") && !sent.contains("differ from"), "{sent}");

    let report = rig.json(&["redo", &session, "--yes"]);
    assert_eq!(report["warnings"], serde_json::json!([RestoreWarning::NewerMessagesStay.to_string()]));
    let fork = text_of(&report["session"]);
    assert_eq!(
        (rig.said(&session, "user"), rig.said(&fork, "user")),
        (vec!["First".into(), "Instead".into()], vec!["First".to_owned(), "Second".into()])
    );
    assert_eq!(rig.read("sub/new.txt"), "new\n");
}

#[test]
fn a_redo_in_a_fork_says_that_it_returns_to_the_source() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    let fork = text_of(&rig.json(&["rewind", &session, "--to", "2", "--fork", "--yes"])["session"]);
    let preview = rig.coppice(&["redo", &fork]).succeeded().out;
    assert!(preview.contains("will go on in \"↩ First\""), "{preview}");
    assert_eq!(text_of(&rig.json(&["redo", &fork, "--yes"])["session"]), session);
}

#[test]
fn one_half_can_go_back_alone_and_the_model_is_told_what_differs() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    let after = rig.tree();
    rig.json(&["rewind", &session, "--to", "2", "--only", "files", "--yes"]);
    assert_eq!((rig.said(&session, "user").len(), rig.exists("old.txt")), (2, true));
    rig.go_on(&session, "Third", []);
    assert!(rig.model.last_request().last_text().contains("- old.txt\n- poem.txt\n- sub/new.txt (gone)"));

    rig.json(&["redo", &session, "--yes"]);
    rig.json(&["rewind", &session, "--to", "2", "--only", "chat", "--yes"]);
    assert_eq!((rig.said(&session, "user").len(), rig.tree()), (1, after));

    // The changes of the earlier line are still applied, so an earlier rewind takes them back too.
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert_eq!((rig.read("poem.txt"), rig.exists("sub")), (POEM.into(), false));
}

#[test]
fn a_fork_leaves_the_source_and_can_take_back_inherited_steps() {
    let rig = Rig::new();
    let source = two_turns(&rig);
    let after = rig.tree();
    let fork = text_of(&rig.json(&["rewind", &source, "--to", "2", "--fork", "--yes"])["session"]);
    assert_eq!((rig.said(&source, "user").len(), rig.said(&fork, "user").len()), (2, 1));
    assert_eq!(rig.json(&["show", &source])["title"], "↩ First");

    rig.json(&["rewind", &fork, "--to", "1", "--yes"]);
    assert_eq!(rig.read("poem.txt"), POEM);
    rig.json(&["redo", &fork, "--yes"]);
    assert_eq!(rig.json(&["redo", &fork, "--yes"])["session"], source.as_str());
    assert_eq!(rig.tree(), after);
}

#[test]
fn an_abandoned_line_can_be_read_and_resumed_with_its_files() {
    let rig = Rig::new();
    let session = SessionId(two_turns(&rig));
    let after = rig.tree();
    rig.json(&["rewind", session.as_str(), "--to", "2", "--yes"]);
    rig.go_on(session.as_str(), "Instead", [write("instead.txt", "x")]);
    let window = rig.window();
    let line = window.detail(&session).lines.remove(0);
    let page = window.call(GetChat {
        session: session.clone(),
        upto: Some(line.tip.clone()),
        after: Some(line.base),
        limit: 100,
    });
    assert!(
        matches!(&page.rows[0].body, RowBody::User { text, .. } if text == "Second")
            && page.earlier.is_none()
    );

    let target = RestoreTarget::Resume { session: session.clone(), tip: line.tip };
    window.call(ApplyRestore { target, choices: FileChoices::default(), token: None });

    assert_eq!(
        (rig.tree(), rig.said(session.as_str(), "user")),
        (after, vec!["First".into(), "Second".into()])
    );
    assert_eq!(window.detail(&session).lines.iter().map(|line| &line.text).collect::<Vec<_>>(), ["Instead"]);
}

#[test]
fn a_change_after_the_preview_or_a_running_turn_stops_a_rewind() {
    let rig = Rig::new();
    let session = SessionId(two_turns(&rig));
    let window = rig.window();
    let message = window.call(ListPrompts { session: session.clone() }).remove(0).id;
    let target =
        RestoreTarget::Rewind { session: session.clone(), message, scope: RewindScope::Both, fork: false };
    let token = window.call(PreviewRestore { target: target.clone(), choices: FileChoices::default() }).token;
    let apply = |token| {
        window.try_call(ApplyRestore { target: target.clone(), choices: FileChoices::default(), token })
    };

    rig.write("poem.txt", rig.read("poem.txt") + "nine\n");
    let edited = rig.tree();
    assert_eq!(apply(Some(token)).unwrap_err().code, ErrorCode::StalePreview);

    let asked = rig.model.requests().len();
    rig.model.push(Say::text("Working").stall());
    window.send(&session, "Third", Delivery::Queue);
    rig.model.wait_for_requests(asked + 1);
    assert_eq!(apply(None).unwrap_err().code, ErrorCode::Busy);
    rig.coppice(&["rewind", session.as_str(), "--to", "1", "--yes"]).failed_with("is running");
    assert_eq!(rig.tree(), edited);

    window.call(Stop { session });
    assert_eq!(apply(None).unwrap().withdrawn, 3);
}

#[test]
fn slash_commands_preview_until_told_yes() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    let run = |words: &[&str]| rig.coppice(&[&["run", "--session", &session], words].concat());
    assert!(run(&["/rewind"]).succeeded().out.contains("Second"));
    assert!(run(&["/rewind 2"]).succeeded().out.contains("put --yes outside the quotes"));
    assert!(!rig.exists("old.txt"));
    run(&["--yes", "/rewind latest files --files old.txt"]).succeeded();
    assert!(rig.exists("old.txt") && rig.exists("sub/new.txt"));
    run(&["--yes", "/redo"]).succeeded();
    assert!(!rig.exists("old.txt"));
    run(&["/rewind 9"]).failed_with("no message of yours");
}

#[test]
fn a_rewind_past_a_compaction_finished_or_not_brings_back_the_originals() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "Use tabs.");
    let session = two_turns(&rig);
    let sent_next = || {
        rig.go_on(&session, "Next", []);
        rig.model.last_request().text()
    };
    let asked = rig.model.requests().len();
    rig.model.push(Say::text("Half a gist").stall());
    let mut killed = rig.spawn(&["run", "--session", &session, "/compact"]);
    rig.model.wait_for_requests(asked + 1);
    killed.kill().unwrap();
    killed.wait().unwrap();
    assert!(sent_next().contains("Second"));

    rig.model.push(Say::text("The whole gist."));
    rig.json(&["run", "--session", &session, "/compact"]);
    let sent = sent_next();
    assert!(sent.contains("The whole gist.") && !sent.contains("Second"), "{sent}");
    assert!(sent.contains("Use tabs.") && sent.contains("Workspace: "), "{sent}");

    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    let sent = sent_next();
    assert!(sent.contains("First") && !sent.contains("gist") && !sent.contains("Second"), "{sent}");
    assert_eq!((rig.read("poem.txt"), rig.exists("old.txt")), (POEM.replace("one", "ONE"), true));
}

#[test]
fn a_second_try_picks_up_what_was_skipped_and_the_line_can_be_resumed() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    rig.write("sub/new.txt", "mine\n");
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    assert_eq!(
        actions(&rig.json(&["rewind", &session, "--to", "2", "--force", "--yes"])),
        ["delete sub/new.txt"]
    );
    assert_eq!(rig.said(&session, "user"), ["First"]);

    let shown = rig.coppice(&["show", &session]).out;
    let line = shown.lines().find(|line| line.ends_with("earlier line of 1 message")).unwrap();
    rig.json(&["resume", &session, &line[..6], "--yes"]);
    // As the line was left, with the edit that the forced rewind overwrote.
    assert_eq!((rig.said(&session, "user").len(), rig.read("sub/new.txt")), (2, "mine\n".into()));
}

/// Runs the command that a note of `output` gives in backticks.
fn follow_note(rig: &Rig, output: &str) {
    let note =
        output.lines().find(|line| line.starts_with("Note") && line.contains("`coppice ")).expect(output);
    let command: Vec<_> = note.split('`').nth(1).unwrap().split(' ').skip(1).chain(["--yes"]).collect();
    rig.coppice(&command).succeeded();
}

#[test]
fn the_note_after_a_conflict_names_a_command_that_goes_back_no_further() {
    for fork in [&[][..], &["--fork"]] {
        let rig = Rig::new();
        let session = two_turns(&rig);
        rig.write("poem.txt", POEM.replace("one", "ONE").replace("two", "mine"));
        let rewind = [&["rewind", &session, "--to", "latest", "--yes"], fork].concat();
        follow_note(&rig, &rig.coppice(&rewind).succeeded().out);
        assert_eq!(rig.read("poem.txt"), POEM.replace("one", "ONE"));
    }
}

#[test]
fn the_note_after_a_redo_names_a_command_that_merges_what_it_skipped() {
    let rig = Rig::new();
    let session = two_turns(&rig);
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    rig.write("poem.txt", POEM.replace("eight", "mine"));
    follow_note(&rig, &rig.coppice(&["redo", &session, "--yes"]).succeeded().out);
    let theirs = POEM.replace("one", "ONE").replace("two", "TWO");
    assert_eq!((rig.read("poem.txt"), rig.exists("sub/new.txt")), (theirs.replace("eight", "mine"), true));
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert_eq!(rig.read("poem.txt"), POEM.replace("eight", "mine"));
}

#[test]
fn the_note_after_taking_back_one_file_names_only_that_file() {
    let rig = Rig::new();
    rig.start("Write", [bash("echo a > a.txt; echo b > b.txt")]);
    let step = rig.coppice(&["timeline"]).out;
    let step = step.lines().find(|line| line.contains("echo a")).unwrap().split_whitespace().nth(2).unwrap();
    rig.write("a.txt", "mine");
    follow_note(&rig, &rig.coppice(&["rollback", step, "a.txt", "--step", "--yes"]).succeeded().out);
    assert_eq!(["a.txt", "b.txt"].map(|file| rig.exists(file)), [false, true]);
}

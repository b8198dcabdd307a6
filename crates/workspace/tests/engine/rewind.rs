//! A rewind takes back the agent's changes and nobody else's.

use coppice_protocol::*;
use coppice_workspace::*;

use crate::{child, fixture::*};

#[tokio::test]
async fn the_persons_edits_stay_even_on_the_next_line_and_between_steps() {
    let f = Fixture::new(r"printf '1\n2\n3\n4\n' > a; echo o > other").await;
    f.write("m1", "a", "one\n2\n3\n4\n").await;
    f.sh(r"printf 'one\nMINE\n3\n4\n' > a");
    f.write("m2", "a", "one\nMINE\nthree\n4\n").await;
    f.sh("echo LATER >> a; echo mine >> other; echo new > untracked");

    let plan = f.plan(&undo(&["m1", "m2"])).await;
    let change = plan.files[0].change.clone().unwrap();
    assert_eq!((change.added, change.removed), (2, 2));
    let merged = f.workspace.content(change.after.unwrap().content().unwrap()).await.unwrap();
    assert_eq!(merged, b"1\nMINE\n3\n4\nLATER\n");
    assert_eq!(f.rewind(&["m1", "m2"]).await, "merge a");
    assert_eq!(f.read("a").as_bytes(), merged);
    assert_eq!(f.read("other") + &f.read("untracked"), "o\nmine\nnew\n");
}

#[tokio::test]
async fn a_conflict_is_skipped_and_forcing_it_can_be_reversed() {
    let f = Fixture::new(r"echo 1 > a; printf '\0\n1\n' > binary").await;
    f.run("m1", "echo 2 > a; echo 2 >> binary; echo n > new; echo c > clean").await;
    f.sh(r"echo 3 > a; printf 'x\0\n1\n2\n' > binary; echo mine >> new");
    assert_eq!(f.rewind(&["m1"]).await, "Conflict a, Conflict binary, delete clean, Conflict new");
    let mine = f.picture();
    let (id, actions) = f.restore_with(undo(&["m1"]), force()).await;
    assert_eq!(actions, "restore a, restore binary, delete new");
    f.restore(Goal::Reverse(id)).await;
    assert_eq!(f.picture(), mine);
}

#[tokio::test]
async fn another_sessions_work_stays() {
    let a = Fixture::new(r"printf '1\n2\n' > shared").await;
    let b = Fixture::at(&a.base).await;
    a.run("a1", r"echo a > a; printf 'A\n2\n' > shared").await;
    b.run("b1", r"echo b > b; printf 'A\nB\n' > shared").await;
    a.write("a2", "a", "aa").await;
    assert_eq!(a.rewind(&["a1", "a2"]).await, "delete a, merge shared");
    assert_eq!(a.read("shared") + &a.read("b"), "1\nB\nb\n");
    assert_eq!(b.rewind(&["b1"]).await, "delete b, merge shared");
    assert_eq!(a.read("shared"), "1\n2\n");
}

#[tokio::test]
async fn changes_of_overlapping_commands_are_unclear_until_ticked() {
    let a = Fixture::new("true").await;
    let b = Fixture::at(&a.base).await;
    let open = a.begin("a1").await;
    a.sh("echo > alone");
    assert_eq!(summary(&b.run("b1", "echo > both").await), "added both");
    assert_eq!(summary(&b.write("b2", "d/tool", "x").await), "added d/tool");
    let changes = open.finish().await.unwrap().unwrap();
    assert_eq!(summary(&changes), "added alone, added both");
    let again = a.workspace.changes(Selection::Checkpoint(changes.checkpoint.clone().unwrap()), 0, 50).await;
    assert_eq!(again.unwrap(), changes);
    assert_eq!(a.authors().await, "baseline agent unclear agent");

    assert_eq!(actions(&a.plan(&undo(&["a1", "b1"])).await.files), "delete alone, delete both");
    assert_eq!(a.rewind(&["a1"]).await, "delete alone, Unclear both");
    let tick = FileChoices { tick: vec!["both".into()], ..FileChoices::default() };
    assert_eq!(a.restore_with(undo(&["a1"]), tick).await.1, "delete both");
    assert_eq!(a.rewind(&["b1"]).await, "");
}

#[tokio::test]
async fn changes_beside_a_background_job_are_unclear() {
    let f = Fixture::new("true").await;
    let job = f.workspace.begin_step(step("m1", Reach::Background)).await.unwrap();
    f.sh("echo > a");
    job.finish().await.unwrap();
    assert_eq!(f.rewind(&["m1"]).await, "Unclear a");
}

#[tokio::test]
async fn an_edit_made_during_a_file_tools_step_is_the_persons() {
    let f = Fixture::new("true").await;
    let open = f.workspace.begin_step(step("m1", Reach::Path(f.root.join("d/a")))).await.unwrap();
    f.sh("mkdir d; echo a > d/a; echo m > d/mine");
    assert_eq!(summary(&open.finish().await.unwrap().unwrap()), "added d/a");
    assert_eq!(Fixture::at(&f.base).await.rewind(&["m1"]).await, "delete d/a");
    f.assert_caught_up().await;
}

#[tokio::test]
async fn a_rewind_of_no_changes_writes_nothing_and_is_recorded() {
    let f = Fixture::new("echo a > a").await;
    let before = f.sh("ls -ail --full-time .  | grep -v '\\.\\.$'");
    let (id, actions) = f.restore(undo(&["m1"])).await;
    assert_eq!(actions, "");
    assert!(f.workspace.landed(&id).await.unwrap());
    assert!(!f.workspace.landed(&"other".into()).await.unwrap());
    assert_eq!(f.restore(Goal::Reverse(id)).await.1, "");
    assert_eq!(f.sh("ls -ail --full-time .  | grep -v '\\.\\.$'"), before);
    assert_eq!(summary(&f.round_trip("rm a").await), "deleted a");
}

#[tokio::test]
async fn redo_goes_back_through_earlier_rewinds_and_skips_what_was_edited() {
    let f = Fixture::new("echo 0 > a; echo 0 > b").await;
    f.run("m1", "echo 1 > a; echo 1 > b").await;
    f.run("m2", "echo 2 > a").await;
    let (first, _) = f.restore(undo(&["m2"])).await;
    let (second, _) = f.restore(undo(&["m1", "m2"])).await;
    f.sh("echo mine > b");
    assert_eq!(f.restore(Goal::Reverse(second)).await.1, "restore a, EditedSince b");
    assert_eq!(f.restore(Goal::Reverse(first)).await.1, "restore a");
    assert_eq!(f.read("a") + &f.read("b"), "2\nmine\n");
    assert_eq!(f.rewind(&["m1", "m2"]).await, "restore a");
    assert_eq!(f.read("a"), "0\n");
}

#[tokio::test]
async fn an_abandoned_line_is_resumed_with_its_files() {
    let f = Fixture::new(r"printf '1\n2\n' > a").await;
    f.run("m1", r"printf 'old\n2\n' > a; mkdir d; echo o > d/old").await;
    let (rewind, _) = f.restore(undo(&["m1"])).await;
    f.run("m2", r"printf 'new\n2\n' > a; echo n > new").await;
    f.sh("echo mine >> a");
    let (_, actions) = f.restore(resume(&["m2"], &["m1"], rewind)).await;
    assert_eq!(actions, "merge a, recover d/old, delete new");
    assert_eq!(f.read("a"), "old\n2\nmine\n");
    let applied =
        f.workspace.changes(Selection::Applied(vec!["m1".into(), "m2".into()]), 0, 9).await.unwrap();
    assert_eq!(summary(&applied), "modified a, added d/old");
}

#[tokio::test]
async fn a_line_is_resumed_as_the_person_left_it() {
    let f = Fixture::new("seq 1 9 > a").await;
    f.run("m1", "echo x > deleted; echo y > renamed; sed -i 's/1/one/; s/9/nine/' a").await;
    let checkpoint = f.run("m1", "echo bug > bug").await.checkpoint.unwrap();
    f.run("m2", "echo z > kept; sed -i s/5/five/ a").await;
    f.sh("rm deleted; mv renamed mine; sed -i s/nine/9/ a");
    f.restore(Goal::OneStep { checkpoint, hunk: None }).await;
    let left = f.picture();
    for _ in 0..2 {
        let (rewind, actions) = f.restore(undo(&["m2"])).await;
        assert_eq!(actions, "merge a, delete kept");
        assert_eq!(f.rewind(&["m1"]).await, "restore a");
        f.restore(resume(&[], &["m1", "m2"], rewind)).await;
        assert_eq!(f.picture(), left);
    }
}

#[tokio::test]
async fn unticked_files_stay_and_can_be_rewound_later() {
    let f = Fixture::new("mkdir -m 700 d; echo a > d/a; echo b > d/b; mkdir e; echo e > e/e").await;
    let before = f.picture();
    f.run("m1", "rm -r d e; echo c > c").await;
    let only = FileChoices { only: vec!["./d/a".into()], ..FileChoices::default() };
    assert_eq!(f.restore_with(undo(&["m1"]), only).await.1, "recover d/a");
    let untick = FileChoices { untick: vec!["c".into(), "e/e".into()], ..FileChoices::default() };
    assert_eq!(f.restore_with(undo(&["m1"]), untick).await.1, "Unticked c, recover d/b, Unticked e/e");
    assert!(!f.has("e"));
    assert_eq!(f.rewind(&["m1"]).await, "delete c, recover e/e");
    assert_eq!(f.picture(), before);
}

#[tokio::test]
async fn a_change_after_the_preview_stops_the_restore() {
    let f = Fixture::new("echo 1 > a; echo 1 > b").await;
    f.run("m1", "echo 2 > a; echo 2 > b").await;
    let plan = f.plan(&undo(&["m1"])).await;
    f.sh("echo unrelated > c");
    f.workspace.scan().await.unwrap();
    assert_eq!(f.plan(&undo(&["m1"])).await.token, plan.token);

    // Once while the files are being staged, and then before the restore starts.
    for _ in 0..2 {
        let b = f.root.join("b");
        let edit = move || std::fs::write(&b, "2\nmine\n").unwrap();
        let error = f.workspace.apply_observed(&"r1".into(), plan.clone(), None, edit).await.unwrap_err();
        assert_eq!(error.code, ErrorCode::StalePreview);
        assert_eq!(f.sh("ls -A; cat a b"), "a\nb\nc\n2\n2\nmine\n");
        assert!(!f.workspace.landed(&"r1".into()).await.unwrap());
    }
}

#[tokio::test]
async fn an_unwritable_file_is_named_the_rest_land_and_a_retry_completes() {
    if !child::is_unprivileged() {
        return;
    }
    let f = Fixture::new("mkdir d; echo 1 > a; echo 1 > d/b").await;
    let before = f.picture();
    f.run("m1", "echo 2 > a; echo 2 > d/b; echo 2 > d/c").await;
    f.sh("chmod u-w d");
    assert_eq!(f.rewind(&["m1"]).await, "restore a, Failed d/b, Failed d/c");
    f.sh("chmod u+w d");
    assert_eq!(f.rewind(&["m1"]).await, "restore d/b, delete d/c");
    assert_eq!(f.picture(), before);
}

#[tokio::test]
async fn a_full_disk_stops_a_restore_with_nothing_changed() {
    if !child::is_in_own_namespace() {
        return;
    }
    let f = Fixture::new("mount -t tmpfs -o size=256k none .").await;
    f.sh("echo 1 > a; head -c 150000 /dev/zero > big");
    let before = f.picture();
    f.run("m1", "echo 2 > a; rm big").await;
    f.sh("head -c 200000 /dev/zero > filler");
    let (full, plan) = (f.picture(), f.plan(&undo(&["m1"])).await);
    assert_eq!(f.workspace.apply(&"r1".into(), plan, None).await.unwrap_err().code, ErrorCode::Storage);
    assert_eq!(f.picture(), full);
    f.sh("rm filler");
    f.rewind(&["m1"]).await;
    assert_eq!(f.picture(), before);
    sh(&f.base, "umount -l root");
}

#[tokio::test]
async fn a_rollback_returns_the_whole_folder_and_can_be_undone() {
    let f = Fixture::new("echo 0 > a").await;
    f.run("m1", "echo 1 > a").await;
    let (snapshot, then) = (f.workspace.snapshot("good", None).await.unwrap(), f.picture());
    f.rewind(&["m1"]).await;
    f.run("m2", "echo 2 > b").await;
    f.sh("echo mine > c");
    let now = f.picture();
    assert_eq!(f.workspace.last_rollback().await.unwrap(), None);

    let (id, actions) = f.restore(Goal::Checkpoint(snapshot)).await;
    assert_eq!((&*actions, f.picture()), ("restore a, delete b, delete c", then));
    assert_eq!(actions_of(&f, &["m1", "m2"]).await, "restore a");
    assert_eq!(f.workspace.last_rollback().await.unwrap(), Some(id.clone()));
    f.restore(Goal::Reverse(id)).await;
    assert_eq!(f.picture(), now);
    assert_eq!(actions_of(&f, &["m1", "m2"]).await, "delete b");
    assert_eq!(f.workspace.last_rollback().await.unwrap(), None);
}

async fn actions_of(f: &Fixture, messages: &[&str]) -> String {
    actions(&f.plan(&undo(messages)).await.files)
}

#[tokio::test]
async fn one_step_or_one_hunk_is_taken_back_from_under_later_work() {
    let f = Fixture::new(r"printf '1\n2\n3\n' > a").await;
    let checkpoint = f.run("m1", r"printf 'one\n2\nthree\n' > a; echo b > b").await.checkpoint.unwrap();
    f.run("m2", "echo 4 >> a").await;
    let hunk = |index| Goal::OneStep { checkpoint: checkpoint.clone(), hunk: Some(("a".into(), index)) };
    assert_eq!(
        f.workspace.plan(&hunk(2), &FileChoices::default()).await.unwrap_err().code,
        ErrorCode::NotFound
    );
    f.restore(hunk(1)).await;
    assert_eq!(f.read("a"), "one\n2\n3\n4\n");
    assert_eq!(f.restore(Goal::OneStep { checkpoint, hunk: None }).await.1, "merge a, delete b");
    assert_eq!(f.read("a"), "1\n2\n3\n4\n");
}

#[tokio::test]
async fn an_unknown_target_or_a_path_outside_is_refused() {
    let f = Fixture::new("echo a > a").await;
    let snapshot = f.workspace.snapshot("", None).await.unwrap();
    for (goal, only, code) in [
        (Goal::Checkpoint("nothing".into()), "a", ErrorCode::NotFound),
        (Goal::Reverse("nothing".into()), "a", ErrorCode::NotFound),
        (Goal::Checkpoint(snapshot.clone()), "missing", ErrorCode::NotFound),
        (Goal::Checkpoint(snapshot.clone()), "", ErrorCode::Invalid),
        (Goal::Checkpoint(snapshot.clone()), "../store", ErrorCode::Invalid),
        (Goal::Checkpoint(snapshot), f.base.to_str().unwrap(), ErrorCode::Invalid),
    ] {
        let choices = FileChoices { only: vec![only.into()], ..FileChoices::default() };
        assert_eq!(f.workspace.plan(&goal, &choices).await.unwrap_err().code, code, "{only}");
    }
}

#[tokio::test]
async fn the_agents_own_restore_is_a_step_that_a_rewind_takes_back() {
    let f = Fixture::new("echo 0 > a").await;
    let checkpoint = f.run("m1", "echo 1 > a; echo b > b").await.checkpoint.unwrap();
    let plan = f.plan(&Goal::OneStep { checkpoint, hunk: None }).await;
    let (files, changes) = f.workspace.apply_as_step(plan, step("m2", Reach::Anything)).await.unwrap();
    assert_eq!(
        (&*actions(&files), &*summary(&changes.unwrap())),
        ("restore a, delete b", "modified a, deleted b")
    );
    assert_eq!(f.authors().await, "baseline agent agent");
    assert_eq!(f.rewind(&["m2"]).await, "restore a, recover b");
    assert_eq!(f.rewind(&["m1"]).await, "restore a, delete b");
}

#[tokio::test]
async fn changes_from_elsewhere_are_merged_in_and_can_be_undone() {
    let f = Fixture::new(
        r"mkdir d e; printf '1\n2\nmine\n' > a; echo mine > c; echo x | tee d/x e/x f; chmod 664 d/x",
    )
    .await;
    let before = f.picture();
    let blob = |text: &str| (!text.is_empty()).then(|| Blob::File { bytes: text.into(), mode: 0o644 });
    let merge = |files: &[(&str, &str, &str)]| {
        let files = files.iter().map(|(path, base, theirs)| Incoming {
            path: (*path).into(),
            base: blob(base),
            theirs: blob(theirs),
        });
        Goal::Merge { label: "Apply".into(), files: std::sync::Arc::new(files.collect()) }
    };
    let goal = merge(&[
        ("a", "1\n2\n", "one\n2\n"),
        ("c", "base\n", "theirs\n"),
        ("d", "", "file\n"),
        ("d/x", "x\n", ""),
        ("e/x", "x\n", ""),
        ("f", "x\n", ""),
        ("f/g/h", "", "h\n"),
    ]);
    let (id, actions) = f.restore(goal).await;
    assert_eq!(actions, "merge a, Conflict c, restore d, delete d/x, delete e/x, restore f, recover f/g/h");
    assert_eq!(f.sh("ls; cat a c d f/g/h"), "a\nc\nd\nf\none\n2\nmine\nmine\nfile\nh\n");
    assert_eq!(f.workspace.last_rollback().await.unwrap(), Some(id.clone()));
    f.restore(Goal::Reverse(id)).await;
    assert_eq!(f.picture(), before);
    for path in ["../a", ".git/config"] {
        assert!(f.workspace.plan(&merge(&[(path, "", "x")]), &force()).await.is_err());
    }
}

#[tokio::test]
async fn a_dot_names_the_whole_folder() {
    let f = Fixture::new("true").await;
    f.run("m1", "echo a > a").await;
    let only = FileChoices { only: vec![".".into()], ..FileChoices::default() };
    assert_eq!(f.restore_with(undo(&["m1"]), only).await.1, "delete a");
}

#[tokio::test]
async fn the_longest_commands_that_changed_files_are_mentioned() {
    let f = Fixture::new("true").await;
    let long = async |messages: &[&str]| {
        let warnings = f.plan(&undo(messages)).await.warnings.into_iter();
        let labels = warnings.filter_map(|warning| match warning {
            RestoreWarning::LongCommand { label } => Some(label),
            _ => None,
        });
        labels.collect::<Vec<_>>()
    };
    f.run("m1", "sleep 2.1; echo > 1").await;
    assert_eq!(long(&["m1"]).await, ["step of m1"]);
    for number in 2..=4 {
        f.run(&format!("m{number}"), &format!("echo > {number}")).await;
    }
    f.run("m5", "true").await;
    f.write("m6", "6", "").await;
    f.sql("UPDATE steps SET millis = 2000 * substr(message, 2)").await;
    assert_eq!(long(&["m1", "m5", "m6"]).await, [""; 0]);
    f.sql("UPDATE steps SET millis = millis + 1").await;
    assert_eq!(long(&["m1", "m2", "m3", "m4", "m5", "m6"]).await, ["step of m4", "step of m3", "step of m2"]);
}

#[tokio::test]
async fn what_the_person_saves_during_a_long_command_stays() {
    let f = Fixture::new("echo 1 > mine; echo 1 > gone; printf '*.log\\n.env\\n' > .gitignore").await;
    let open = f.begin("m1").await;
    f.sh("touch early; sleep 2.1; echo 2 > mine; touch .env test.log; rm gone; sleep 1.1");
    f.sh("mkdir many; cd many; touch $(seq 10); sleep 1.1");
    let checkpoint = open.finish().await.unwrap().unwrap().checkpoint.unwrap();
    let step = f.plan(&Goal::OneStep { checkpoint, hunk: None }).await;
    let rewound = f.rewind(&["m1"]).await;
    assert_eq!(actions(&step.files), rewound);
    assert!(rewound.contains("Unclear .env") && rewound.contains("Unclear mine"), "{rewound}");
    assert_eq!(f.sh("ls -A; cat mine"), ".env\n.gitignore\ngone\nmine\n2\n");
    f.restore_with(undo(&["m1"]), force()).await;
    assert_eq!(f.read("mine"), "1\n");
}

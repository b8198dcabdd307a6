//! What a checkpoint sees, and what it leaves out.

use std::{fs, os::unix::fs::PermissionsExt};

use coppice_protocol::*;
use coppice_workspace::*;

use crate::{child, fixture::*};

#[tokio::test]
async fn a_command_that_edits_creates_moves_and_deletes_is_shown_and_taken_back() {
    for crowd in ["", CROWD] {
        let f = Fixture::new(&format!("{crowd} echo one > a; echo moved > b; mkdir -p d/e; echo x > d/e/f"))
            .await;
        let changes = f.round_trip("sed -i.bak s/one/two/ a; rm a.bak; echo new > c; mv b bb; rm -r d").await;
        assert_eq!(summary(&changes), "modified a, renamed bb, added c, deleted d/e/f");
        assert_eq!((changes.files[0].added, changes.files[0].removed), (1, 1));
        assert_eq!(changes.files[1].from.as_deref(), Some("b"));
    }
}

#[tokio::test]
async fn size_and_mtime_never_prove_a_file_unchanged() {
    let f = Fixture::new("echo aaaa > a; touch -t 202001010000 a; sleep 0.05").await;
    assert_eq!(summary(&f.run("m1", "echo bbbb > a; touch -t 202001010000 a").await), "modified a");
    for round in 0..50 {
        let open = f.begin("m2").await;
        fs::write(f.root.join("a"), format!("{round:04}\n")).unwrap();
        assert_eq!(open.finish().await.unwrap().unwrap().total, 1);
    }
}

#[tokio::test]
async fn the_very_first_step_can_delete_a_file() {
    for setup in ["echo a > a", "echo a > a; git init -q"] {
        assert_eq!(summary(&Fixture::new(setup).await.round_trip("rm a").await), "deleted a");
    }
}

#[tokio::test]
async fn a_step_that_changes_nothing_leaves_no_checkpoint() {
    let f = Fixture::new("echo a > a").await;
    assert_eq!(f.run("m1", "touch a; cat a; echo b > b; rm b").await, Changes::default());
    assert_eq!(f.write("m1", "a", "a\n").await, Changes::default());
    assert_eq!(f.authors().await, "baseline");
}

#[tokio::test]
async fn ignored_files_are_kept_and_only_their_owner_can_read_the_copy() {
    let f = Fixture::new("echo .env > .gitignore; echo secret > .env").await;
    assert_eq!(summary(&f.write("m1", ".env", "oops").await), "modified .env");
    assert_eq!(f.rewind(&["m1"]).await, "restore .env");
    assert_eq!(f.read(".env"), "secret\n");
    for path in ["store", "store/checkpoints.db", "store/checkpoints.db-wal"] {
        assert_eq!(fs::metadata(f.base.join(path)).unwrap().permissions().mode() & 0o077, 0, "{path}");
    }
}

#[tokio::test]
async fn git_clean_is_taken_back_but_for_the_build_folders_that_are_named() {
    let f = Fixture::new(&format!(
        "printf '.env\n*.db\ntarget\nnode_modules\ncache\n' > .gitignore; echo s > .env; echo d > local.db
         mkdir target node_modules cache; touch target/x node_modules/x cache/CACHEDIR.TAG {COMMIT}"
    ))
    .await;
    f.run("m1", "true").await;
    assert_eq!(
        f.uncovered().await,
        ".git Reserved, cache Rebuildable, node_modules Rebuildable, target Rebuildable"
    );
    let [RestoreWarning::CommandsRan { uncovered }] = &f.plan(&undo(&["m1"])).await.warnings[..] else {
        panic!()
    };
    assert_eq!(uncovered.len(), 3);
    f.run("m2", "git clean -fdxq").await;
    assert_eq!(f.rewind(&["m2"]).await, "recover .env, recover local.db");
}

#[tokio::test]
async fn entering_or_leaving_coverage_is_neither_creation_nor_deletion() {
    let f = Fixture::new("mkdir data; cd data; seq 2100 | xargs touch").await;
    assert_eq!(summary(&f.round_trip("echo data/ > .gitignore").await), "added .gitignore");
    f.run("m1", "true").await;
    assert_eq!(f.uncovered().await, "data OverBudget");
    assert_eq!(f.workspace.read_only_paths().await.unwrap(), [f.root.join("data")]);
    assert_eq!(summary(&f.round_trip("rm .gitignore").await), "deleted .gitignore");
    let first = f.nodes().await.remove(0).checkpoint;
    assert_eq!(f.restore(Goal::Checkpoint(first)).await.1, "");
    assert_eq!(f.picture().len(), 2101);
}

#[tokio::test]
async fn a_file_deleted_as_its_folder_leaves_coverage_comes_back() {
    let f = Fixture::new("mkdir data; echo a > data/a; echo b > data/b").await;
    f.run("m1", "echo data > .gitignore; touch data/CACHEDIR.TAG; rm data/a").await;
    assert_eq!(f.rewind(&["m1"]).await, "delete .gitignore, recover data/a");
    assert_eq!(f.read("data/a") + &f.read("data/b"), "a\nb\n");
}

#[tokio::test]
async fn a_file_past_the_size_limit_is_named_and_never_deleted() {
    let f = Fixture::new("echo '*.log' > .gitignore; echo small > a.log").await;
    f.run(
        "m1",
        "echo b > b; dd if=/dev/null of=a.log bs=1 seek=9000000; dd if=/dev/null of=big bs=1 seek=300000000",
    )
    .await;
    assert_eq!(f.uncovered().await, "a.log TooLarge, big TooLarge");
    assert_eq!(f.workspace.protection(&f.root.join("big")).await.unwrap(), Some(UncoveredReason::TooLarge));
    assert_eq!(f.restore_with(undo(&["m1"]), force()).await.1, "restore a.log, delete b, NotCovered big");
    assert!(f.has("big") && f.read("a.log") == "small\n");
}

#[tokio::test]
async fn a_file_too_large_to_hold_in_memory_is_streamed() {
    let f = Fixture::new("dd if=/dev/null of=big bs=1 seek=9000000").await;
    assert_eq!(summary(&f.round_trip("echo more >> big").await), "modified big");
}

#[tokio::test]
async fn the_store_never_captures_itself() {
    let mut f = Fixture::new("mkdir -p data/other; echo a > a").await;
    let root = f.root.clone();
    f.reopen(|options| (options.store, options.reserved) = (root.join("store"), vec![root.join("data")]))
        .await;
    assert_eq!(summary(&f.run("m1", "echo b > a; echo c > data/other/c").await), "modified a");
    assert_eq!(f.uncovered().await, "data Reserved, store Reserved");
}

#[tokio::test]
async fn a_home_folder_stops_at_a_budget_and_no_step_begins() {
    let Some((base, _)) = child::role() else {
        let f = Fixture::new("mkdir many; cd many; seq 20100 | xargs touch").await;
        return assert!(child::command(&[], &f.base, 0).env("HOME", &f.root).status().unwrap().success());
    };
    let f = Fixture::at(&base).await;
    let error = f.workspace.begin_step(step("m1", Reach::Anything)).await.err().unwrap();
    assert_eq!(error.code, ErrorCode::TooLarge);
    f.sh("echo many > .coppiceignore");
    assert_eq!(summary(&f.run("m1", "echo a > a").await), "added a");
}

#[tokio::test]
async fn an_overflowing_watcher_gives_way_to_a_scan() {
    let f = Fixture::new(CROWD).await;
    let open = f.begin("m1").await;
    for round in 0..25_000 {
        // Alternating, so that the kernel cannot merge the events.
        fs::File::options().write(true).open(f.root.join(["crowd/1", "crowd/2"][round % 2])).unwrap();
        fs::File::options().write(true).open(f.root.join("crowd/3")).unwrap();
    }
    f.sh("echo late > crowd/4");
    assert_eq!(summary(&open.finish().await.unwrap().unwrap()), "modified crowd/4");
    f.assert_caught_up().await;
}

#[tokio::test]
async fn running_out_of_watches_gives_way_to_scans() {
    if !child::is_in_own_namespace() {
        return;
    }
    // This limit belongs to the namespace.
    fs::write("/proc/sys/user/max_inotify_watches", "2").unwrap();
    let f = Fixture::new(&format!("{CROWD} mkdir a b c d")).await;
    assert_eq!(f.round_trip("for d in a b c d; do echo x > $d/x; done").await.total, 4);
    fs::write("/proc/sys/user/max_inotify_watches", "0").unwrap();
    assert!(check_watcher(&f.base).is_err());
}

#[tokio::test]
async fn the_watcher_follows_moved_folders_and_hard_links() {
    check_watcher(&std::env::temp_dir().canonicalize().unwrap()).unwrap();
    let f = Fixture::new(&format!("{CROWD} mkdir -p a/b; echo x > a/b/x; echo 1 > one; ln one two")).await;
    assert_eq!(
        summary(&f.run("m1", "mv a c; mkdir -p ../new/deep; echo y > ../new/deep/y; mv ../new .").await),
        "renamed c/b/x, added new/deep/y"
    );
    assert_eq!(
        summary(&f.run("m2", "echo >> c/b/x; echo >> new/deep/y").await),
        "modified c/b/x, modified new/deep/y"
    );
    assert_eq!(summary(&f.run("m3", "echo 2 >> one").await), "modified one, modified two");
    f.assert_caught_up().await;
}

#[tokio::test]
async fn a_scan_finds_what_the_watcher_is_never_told() {
    let f = Fixture::new(&format!("{CROWD} echo 1 > a; ln a ../outside")).await;
    f.run("m1", "true").await;
    f.sh("echo 2 >> ../outside");
    f.workspace.scan().await.unwrap();
    assert_eq!(f.authors().await, "baseline person");
}

#[tokio::test]
async fn a_folder_that_another_process_brings_into_coverage_is_watched() {
    let f = Fixture::new(&format!("{CROWD} echo target > .gitignore; mkdir target; echo a > target/a")).await;
    f.run("m1", "true").await;
    Fixture::at(&f.base).await.run("n1", "rm .gitignore").await;
    assert_eq!(summary(&f.run("m2", "echo b > target/a").await), "modified target/a");
}

#[tokio::test]
async fn special_and_unreadable_files_are_unknown_rather_than_absent() {
    if !child::is_unprivileged() {
        return;
    }
    let f = Fixture::new("mkfifo pipe; echo n > nul; echo s > secret; mkdir shut; echo i > shut/inner").await;
    let _socket = std::os::unix::net::UnixListener::bind(f.root.join("socket")).unwrap();
    f.run("m1", "chmod 0 secret shut; rm nul").await;
    assert_eq!(f.uncovered().await, "pipe Special, secret Unreadable, shut Unreadable, socket Special");
    assert_eq!(
        f.workspace.protection(&f.root.join("secret")).await.unwrap(),
        Some(UncoveredReason::Unreadable)
    );
    assert_eq!(f.restore_with(undo(&["m1"]), force()).await.1, "recover nul, restore secret, restore shut");
    assert_eq!(f.read("shut/inner"), "i\n");
    assert!(f.has("secret") && f.has("pipe"));
    f.assert_caught_up().await;
}

#[tokio::test]
async fn files_that_vanish_during_a_scan_do_not_stop_it() {
    let f = Fixture::new(CROWD).await;
    let root = f.root.clone();
    let churn = std::thread::spawn(move || {
        for round in 0..400 {
            fs::create_dir_all(root.join("d/e")).unwrap();
            fs::write(root.join("d/e/f"), round.to_string()).unwrap();
            fs::remove_dir_all(root.join("d")).unwrap();
        }
    });
    while !churn.is_finished() {
        f.workspace.scan().await.unwrap();
    }
    f.run("m1", "true").await;
    f.assert_caught_up().await;
    assert_eq!(f.workspace.coverage().await.unwrap().files, 300);
}

#[tokio::test]
async fn a_failed_checkpoint_refuses_the_step_and_the_next_one_tries_again() {
    let mut f = Fixture::new("echo a > a").await;
    let checkpoint = f.run("m1", "echo b > a").await.checkpoint.unwrap();
    sh(&f.base, "mv root away");
    f.reopen(|_| {}).await;
    assert_eq!(f.workspace.begin_step(step("m2", Reach::Anything)).await.err().unwrap().code, ErrorCode::Io);
    assert_eq!(f.workspace.changes(Selection::Checkpoint(checkpoint), 0, 9).await.unwrap().total, 1);
    sh(&f.base, "mv away root");
    assert_eq!(summary(&f.round_trip("rm a").await), "deleted a");
}

#[tokio::test]
async fn a_command_that_deletes_the_whole_folder_is_taken_back() {
    let f = Fixture::new("mkdir d; echo a > d/a").await;
    assert_eq!(summary(&f.run("m1", "rm -r ../root").await), "deleted d/a");
    assert_eq!(f.rewind(&["m1"]).await, "recover d/a");
    assert_eq!(f.read("d/a"), "a\n");
}

#[tokio::test]
async fn a_file_tool_is_covered_outside_the_workspace_and_in_build_folders() {
    let f =
        Fixture::new("echo old > ../out; echo target > .gitignore; mkdir target; echo old > target/a").await;
    assert_eq!(
        f.workspace.protection(&f.root.join("target/new/b")).await.unwrap(),
        Some(UncoveredReason::Rebuildable)
    );
    let before = (f.picture(), sh(&f.base, "ls; cat out"));
    assert_eq!(
        summary(&f.write("m1", f.base.join("out"), "new").await),
        format!("modified {}/out", f.base.display())
    );
    f.write("m1", f.base.join("made/here"), "new").await;
    assert_eq!(summary(&f.write("m1", "target/a", "new").await), "modified target/a");
    assert_eq!(summary(&f.write("m1", "target/new/b", "new").await), "added target/new/b");
    f.workspace.scan().await.unwrap();
    Fixture::at(&f.base).await.rewind(&["m1"]).await;
    assert_eq!((f.picture(), sh(&f.base, "ls; cat out")), before);
}

#[tokio::test]
async fn an_excluded_path_is_never_stored_restored_or_deleted() {
    let f = Fixture::new("printf 'private/\n*.key\n' > .coppiceignore; mkdir private; echo one > private/a")
        .await;
    assert_eq!(f.write("m1", "private/a", "two").await.total, 0);
    assert_eq!(f.run("m1", "echo three > b.key").await.total, 0);
    assert_eq!(f.uncovered().await, "b.key Excluded, private Excluded");
    assert_eq!(f.rewind(&["m1"]).await, "");
    assert_eq!(f.sql("SELECT count(*) FROM objects").await, 1);
}

#[tokio::test]
async fn a_large_build_folder_stays_writable_and_a_large_data_folder_does_not() {
    let big = "dd if=/dev/null bs=1 seek=70000000 of";
    let f = Fixture::new(&format!(
        "printf 'build\ndata\ndist\n' > .gitignore; mkdir build data dist env; {big}=build/x; {big}=data/x; touch dist/x
         echo '*' > env/.gitignore; touch env/pyvenv.cfg"
    ))
    .await;
    f.workspace.scan().await.unwrap();
    assert_eq!(f.uncovered().await, "build Rebuildable, data OverBudget, env Rebuildable");
    assert_eq!(f.workspace.read_only_paths().await.unwrap(), [f.root.join("data")]);
}

#[tokio::test]
async fn a_dropped_step_is_finished() {
    let f = Fixture::new("true").await;
    let open = f.begin("m1").await;
    f.sh("echo a > a");
    drop(open);
    f.workspace.scan().await.unwrap();
    f.sh("echo b > b");
    assert_eq!(f.rewind(&["m1"]).await, "delete a");
}

#[tokio::test]
async fn runaway_nesting_is_covered_down_to_a_limit() {
    let f = Fixture::new(CROWD).await;
    f.run("m1", &format!("mkdir -p {}; echo a > a", "d/".repeat(150))).await;
    assert_eq!(f.uncovered().await, format!("{}d TooLarge", "d/".repeat(100)));
    assert!(f.rewind(&["m1"]).await.starts_with("delete a, NotCovered d/d/"));
}

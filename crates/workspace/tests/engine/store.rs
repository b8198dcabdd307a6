//! The store stays small, notices damage, and prunes without approximating.

use coppice_protocol::*;
use coppice_workspace::*;

use crate::{child, fixture::*};

#[tokio::test]
async fn a_thousand_one_line_edits_of_a_large_file_take_little_room() {
    let (mut dice, f) = (Dice(1), Fixture::new("true").await);
    let mut line =
        || format!("let value_{} = compute({}, {});\n", dice.roll(1 << 30), dice.roll(999), dice.roll(999));
    let mut lines: Vec<String> = (0..2500).map(|_| line()).collect();
    let mut halfway = String::new();
    for round in 0..1000 {
        lines[round * 37 % 2500] = line();
        f.write(if round < 500 { "m1" } else { "m2" }, "a", lines.concat()).await;
        if round == 499 {
            halfway = lines.concat();
        }
    }
    assert!(halfway.len() > 100_000);
    let files = std::fs::read_dir(f.base.join("store")).unwrap();
    let bytes: u64 = files.map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    assert!(bytes < 5 << 20, "{bytes} bytes");
    Fixture::at(&f.base).await.rewind(&["m2"]).await;
    assert_eq!(f.read("a"), halfway);
}

#[tokio::test]
async fn a_damaged_content_is_never_written_or_taken_for_absent() {
    for damage in [
        "DELETE FROM objects",
        "UPDATE objects SET data = x''",
        "UPDATE objects SET data = CAST(replace(data, 'old', 'odd') AS BLOB)",
    ] {
        let mut f = Fixture::new("echo old > a; echo other > b").await;
        f.run("m1", "echo new > a; echo newer > b").await;
        let id = content_id(b"old\n");
        f.sql(&format!("{damage} WHERE id = x'{id}'")).await;
        f.reopen(|_| {}).await;
        assert_eq!(f.workspace.content(&id).await.unwrap_err().code, ErrorCode::Damaged);
        assert_eq!(
            f.workspace.check().await.unwrap(),
            [format!("a saved version of a is missing or damaged ({id})")]
        );
        assert_eq!(f.restore_with(undo(&["m1"]), force()).await.1, "Damaged a, restore b");
        assert_eq!(f.read("a"), "new\n");

        f.run("m2", "echo old > copy").await;
        f.reopen(|_| {}).await;
        assert_eq!(f.rewind(&["m1"]).await, "restore a");
        assert_eq!(f.workspace.check().await.unwrap(), [""; 0]);
    }
}

#[tokio::test]
async fn damaged_contents_that_are_still_on_disk_are_stored_again() {
    let mut f = Fixture::new("echo a > a; echo b > b; sleep 0.05").await;
    f.run("m0", "echo c > c; sleep 0.05").await;
    f.sql("DELETE FROM objects").await;
    f.reopen(|_| {}).await;
    // Before a file tool or a restore overwrites them, and by the scan after they are noticed.
    f.write("m1", "a", "changed").await;
    let (id, _) = f.restore(undo(&["m0", "m1"])).await;
    assert_eq!(f.read("a"), "a\n");
    assert_eq!(f.workspace.check().await.unwrap().len(), 1);
    f.workspace.scan().await.unwrap();
    assert_eq!(f.workspace.check().await.unwrap(), [""; 0]);
    assert_eq!(f.restore(Goal::Reverse(id)).await.1, "restore a, recover c");
}

#[tokio::test]
async fn a_step_whose_checkpoint_met_a_full_disk_is_logged_once_there_is_room() {
    if !child::is_in_own_namespace() {
        return;
    }
    let mut f = Fixture::new("echo a > a; mkdir ../small; mount -t tmpfs -o size=2m none ../small").await;
    f.reopen(|options| options.store.set_file_name("small")).await;
    let open = f.begin("m1").await;
    f.sh("echo b > a; cat /dev/zero > ../small/filler || true");
    assert_eq!(open.finish().await.unwrap_err().code, ErrorCode::Storage);
    assert!(f.workspace.begin_step(step("m2", Reach::Anything)).await.is_err());
    f.sh("rm ../small/filler");
    assert_eq!(f.rewind(&["m1"]).await, "restore a");
    f.sh("umount -l ../small");
}

#[tokio::test]
async fn a_checkpoint_too_large_for_the_disk_gives_its_space_back() {
    if !child::is_in_own_namespace() {
        return;
    }
    let mut f = Fixture::new("echo a > a; mkdir ../small; mount -t tmpfs -o size=20m none ../small").await;
    f.reopen(|options| options.store.set_file_name("small")).await;
    f.run("m1", "echo b > a").await;
    f.sh("for n in $(seq 6); do head -c 5000000 /dev/urandom > big$n; done");
    assert_eq!(f.workspace.snapshot("", None).await.unwrap_err().code, ErrorCode::Storage);
    assert!(coppice_db::free_bytes(&f.base.join("small")).unwrap() > 18 << 20);
    f.workspace.gc().await.unwrap();
    assert_eq!(f.rewind(&["m1"]).await, "restore a");
    f.sh("rm big[2-6]");
    f.workspace.snapshot("", None).await.unwrap();
    assert_eq!(f.workspace.check().await.unwrap(), [""; 0]);
    f.sh("umount -l ../small");
}

#[tokio::test]
async fn a_diff_refuses_damaged_content_but_a_card_and_a_preview_do_not() {
    let mut f = Fixture::new("echo old > notes").await;
    let from = f.workspace.snapshot("", None).await.unwrap();
    let step = f.run("m1", "echo new > notes").await.checkpoint.unwrap();
    f.sql(&format!("DELETE FROM objects WHERE id = x'{}'", content_id(b"old\n"))).await;
    f.reopen(|_| {}).await;
    let error = f.workspace.changes(Selection::Between { from, to: None }, 0, 9).await.unwrap_err();
    assert!(error.code == ErrorCode::Damaged && error.message.contains("notes"), "{error}");
    assert_eq!(f.workspace.changes(Selection::Checkpoint(step), 0, 9).await.unwrap().total, 1);
    assert_eq!(actions(&f.plan(&undo(&["m1"])).await.files), "Damaged notes");
}

/// Twelve turns of three steps, each of which replaces 20 KB. Returns the folder before each turn.
async fn churn(f: &Fixture, snapshot_before: usize) -> Vec<Picture> {
    let (mut dice, mut pictures) = (Dice(7), Vec::new());
    for turn in 0..12 {
        if turn == snapshot_before {
            f.workspace.snapshot("keep", None).await.unwrap();
        }
        pictures.push(f.picture());
        for _ in 0..3 {
            f.write(&format!("m{turn}"), "a", dice.noise(20_000)).await;
        }
    }
    pictures
}

fn from_turn(first: usize) -> Goal {
    Goal::Steps { undo: (first..12).map(|turn| format!("m{turn}").into()).collect() }
}

#[tokio::test]
async fn within_its_budget_gc_keeps_every_checkpoint() {
    let f = Fixture::new(&format!("{CROWD} true {COMMIT}")).await;
    let pictures = churn(&f, 99).await;
    let (abandoned, _) = f.restore(from_turn(6)).await;
    assert_eq!(f.workspace.gc().await.unwrap().checkpoints, 0);
    let other = Fixture::at(&f.base).await;
    other.restore(Goal::Reverse(abandoned)).await;
    other.restore(from_turn(9)).await;
    assert_eq!(f.picture(), pictures[9]);
    other.round_trip("rm -r crowd").await;
}

#[tokio::test]
async fn the_size_on_disk_counts_the_write_ahead_log() {
    let f = Fixture::new("true").await;
    f.run("m1", "seq 5000 > a").await;
    let shown = f.workspace.coverage().await.unwrap().store_bytes;
    let [database, log] = ["db", "db-wal"]
        .map(|ending| f.base.join("store/checkpoints").with_extension(ending).metadata().unwrap().len());
    assert!(log > 0);
    assert_eq!(shown, database + log);
    assert_eq!(f.workspace.gc().await.unwrap().bytes_before, shown);
}

#[tokio::test]
async fn past_the_budget_steps_merge_into_their_turns() {
    let mut f = Fixture::new("true").await;
    let pictures = churn(&f, 99).await;
    let step = f.nodes().await.remove(3).checkpoint;
    f.reopen(|options| options.max_store_bytes = 400_000).await;
    let report = f.workspace.gc().await.unwrap();
    assert!(report.checkpoints > 0 && report.bytes_after < report.bytes_before, "{report:?}");
    assert_eq!(f.workspace.resolve(step.as_str()).await.unwrap_err().code, ErrorCode::NotFound);
    f.reopen(|_| {}).await;
    for turn in [11, 5, 1, 0] {
        f.restore(from_turn(turn)).await;
        assert_eq!(f.picture(), pictures[turn]);
    }
}

#[tokio::test]
async fn further_past_it_old_turns_go_but_snapshots_stay_exact() {
    let mut f = Fixture::new("true").await;
    let pictures = churn(&f, 2).await;
    let bystander = Fixture::at(&f.base).await;
    bystander.workspace.scan().await.unwrap();
    f.reopen(|options| options.max_store_bytes = 50_000).await;
    f.workspace.scan().await.unwrap();
    assert_eq!(f.authors().await, "baseline manual pruned agent agent agent");
    assert_eq!(f.workspace.plan(&from_turn(5), &force()).await.unwrap_err().code, ErrorCode::CheckpointsGone);
    assert_eq!(f.workspace.check().await.unwrap(), [""; 0]);

    bystander.restore(from_turn(11)).await;
    assert_eq!(f.picture(), pictures[11]);
    bystander.restore(Goal::Checkpoint(f.nodes().await.remove(1).checkpoint)).await;
    assert_eq!(f.picture(), pictures[2]);
}

#[tokio::test]
async fn clearing_drops_history_and_no_file() {
    let f = Fixture::new("echo secret > a").await;
    f.run("m1", "echo b > a").await;
    f.workspace.clear().await.unwrap();
    assert_eq!((f.authors().await, f.read("a")), ("baseline".into(), "b\n".into()));
    assert_eq!(f.sql("SELECT count(*) FROM objects").await, 1);
    assert!(f.workspace.plan(&undo(&["m1"]), &force()).await.is_err());
    Fixture::at(&f.base).await.round_trip("rm a").await;
}

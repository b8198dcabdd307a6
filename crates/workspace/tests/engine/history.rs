//! The timeline, diffs between nodes, blame, export and review.

use std::time::{Duration, Instant};

use coppice_protocol::*;
use coppice_workspace::*;

use crate::fixture::*;

#[tokio::test]
async fn the_timeline_says_who_changed_what_and_filters_and_pages() {
    let f = Fixture::new("echo 0 > a; echo 0 > b").await;
    f.run("a1", "echo 1 > a; rm b; mkdir Src; echo c > Src/c").await;
    f.sh("echo mine > mine");
    f.run("b1", "echo b > other").await;
    f.workspace.snapshot("note", Some(&"b".into())).await.unwrap();
    f.rewind(&["a1"]).await;
    assert_eq!(f.authors().await, "baseline agent person agent manual restore");

    let nodes = f.nodes().await;
    assert_eq!((nodes[1].added, nodes[1].modified, nodes[1].deleted), (1, 1, 1));
    assert!(nodes[1].is_undone() && !nodes[3].is_undone());
    assert_eq!(
        nodes[1].steps,
        [StepOrigin { session: "a".into(), message: "a1".into(), row: "row of a1".into() }]
    );
    assert_eq!(f.workspace.checkpoint_before(&["b1".into()]).await.unwrap(), nodes[3].previous);

    let all = TimelineFilter::default;
    for (filter, expected) in [
        (TimelineFilter { session: Some("b".into()), ..all() }, vec![3, 4]),
        (TimelineFilter { messages: vec!["a1".into()], with_person: true, ..all() }, vec![1, 2, 5]),
        (TimelineFilter { path: Some("src/".into()), ..all() }, vec![1, 5]),
        (TimelineFilter { author: Some(Author::Manual), ..all() }, vec![4]),
    ] {
        let expected: Vec<_> = expected.into_iter().map(|at: usize| nodes[at].clone()).collect();
        assert_eq!(f.workspace.timeline(&filter, Some(0), 99).await.unwrap().nodes, expected, "{filter:?}");
    }
    let with_paths = f.workspace.timeline(&TimelineFilter { paths: 2, ..all() }, Some(1), 1).await.unwrap();
    assert_eq!(with_paths.nodes[0].paths, ["Src/c", "a"]);
    let newest = f.workspace.timeline(&all(), None, 2).await.unwrap();
    assert_eq!((newest.offset, newest.total, &newest.nodes[..]), (4, 6, &nodes[4..]));

    assert_eq!(f.workspace.resolve("latest").await.unwrap(), nodes[5].checkpoint);
    assert_eq!(f.workspace.resolve(&nodes[2].checkpoint.0[..8]).await.unwrap(), nodes[2].checkpoint);
    assert_eq!(f.workspace.resolve("%").await.unwrap_err().code, ErrorCode::NotFound);
}

#[tokio::test]
async fn history_is_read_while_a_commit_waits() {
    let mut f = Fixture::new("echo 0 > a").await;
    let step = f.run("m1", "echo 1 > a").await.checkpoint.unwrap();
    // So that no content is in memory.
    f.reopen(|_| {}).await;
    let mut other = f.connect().await;
    sqlx::query("BEGIN IMMEDIATE").execute(&mut other).await.unwrap();
    let read = async {
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(300) {
            let found = f.workspace.resolve(&step.0[..8]).await.unwrap();
            let changes = f.workspace.changes(Selection::Checkpoint(found), 0, 9).await.unwrap();
            assert_eq!((summary(&changes), changes.files[0].added), ("modified a".into(), 1));
            assert_eq!(f.authors().await, "baseline agent");
        }
        sqlx::query("COMMIT").execute(&mut other).await.unwrap();
    };
    // Reads that waited for it would let it time out.
    tokio::join!(f.workspace.snapshot("late", None), read).0.unwrap();
}

#[tokio::test]
async fn a_prefix_of_several_ids_is_refused() {
    let f = Fixture::new("true").await;
    f.run("m1", "echo > a").await;
    f.sql("UPDATE nodes SET id = 'same' || seq").await;
    assert_eq!(f.workspace.resolve("same").await.unwrap_err().code, ErrorCode::Invalid);
}

#[tokio::test]
async fn any_two_nodes_are_compared_either_way_with_renames() {
    let f = Fixture::new("seq 20 > old; echo x > x").await;
    let first = f.workspace.snapshot("", None).await.unwrap();
    f.run("m1", "mv old new; echo t > temporary").await;
    let second = f.run("m2", r"echo 21 >> new; rm temporary; printf '\0' > x").await.checkpoint.unwrap();
    f.sh("echo u > unlogged");
    let between = async |from: &CheckpointId, to: Option<&CheckpointId>, offset| {
        f.workspace
            .changes(Selection::Between { from: from.clone(), to: to.cloned() }, offset, 9)
            .await
            .unwrap()
    };
    let forward = between(&first, Some(&second), 0).await;
    assert_eq!(summary(&forward), "renamed new, modified x");
    assert_eq!((forward.files[0].added, forward.files[0].removed, forward.files[1].binary), (1, 0, true));
    assert_eq!(summary(&between(&second, Some(&first), 0).await), "renamed old, modified x");
    let now = between(&first, None, 1).await;
    assert_eq!((summary(&now), now.total), ("added unlogged, modified x".into(), 3));
}

#[tokio::test]
async fn blame_follows_renames_and_looks_through_restores() {
    let f = Fixture::new(r"printf 'base\nkeep\n' > old").await;
    f.run("m1", "echo first >> old").await;
    f.run("m2", "mv old new; echo second >> new").await;
    f.write("m3", "new", "base\nkeep\nrewritten\nsecond\n").await;
    f.sh("echo mine >> new");
    f.rewind(&["m3"]).await;
    let blame = f.workspace.blame("new").await.unwrap();
    let label = |writer: &Option<u32>| writer.map_or("", |at| &blame.nodes[at as usize].label);
    let labels: Vec<&str> = blame.lines.iter().map(label).collect();
    assert_eq!(labels, ["", "", "step of m1", "step of m2", "Changes made outside Coppice"]);
    assert_eq!(f.workspace.blame("old").await.unwrap_err().code, ErrorCode::NotFound);
    assert_eq!(f.workspace.blame("../x").await.unwrap_err().code, ErrorCode::Invalid);
}

#[tokio::test]
async fn an_export_moves_between_checkpoints_and_mends_what_a_command_did_to_it() {
    let f =
        Fixture::new("echo target > .gitignore; echo same > same; mkdir d; echo 1 > d/a; ln -s d l").await;
    let first = (f.workspace.snapshot("", None).await.unwrap(), f.picture());
    let second =
        (f.run("m1", "rm -r d; echo d > d; chmod +x same; mkdir e").await.checkpoint.unwrap(), f.picture());
    f.run("m2", "mkdir target").await;

    let copy = f.base.join("copy");
    let mut export = f.workspace.export(&first.0, &copy).await.unwrap();
    assert_eq!(picture(&copy), first.1);
    assert_eq!(
        export.uncovered(),
        [Uncovered { path: "target".into(), reason: UncoveredReason::Rebuildable }]
    );
    let untouched = sh(&copy, "ls -i .gitignore; rm l; ln -s ../root/target target");
    for (checkpoint, expected) in [&second, &first] {
        export.move_to(checkpoint).await.unwrap();
        let mut found = picture(&copy);
        assert!(found.remove("target").is_some());
        assert_eq!(&found, expected);
    }
    assert_eq!(sh(&copy, "ls -i .gitignore"), untouched);
    assert!(f.workspace.export(&first.0, &f.root).await.is_err());
}

async fn queue(f: &Fixture) -> Changes {
    f.workspace.changes(Selection::Review { all: false }, 0, 99).await.unwrap()
}

#[tokio::test]
async fn review_starts_at_head_and_approval_covers_only_what_was_shown() {
    let f =
        Fixture::new(&format!("echo dist > .gitignore; echo 0 | tee a b c {COMMIT} echo dirty > a")).await;
    assert_eq!(summary(&queue(&f).await), "modified a");
    f.run("m1", "echo 1 > b; mv c d; mkdir dist; echo x > dist/x").await;
    let shown = queue(&f).await;
    assert_eq!(summary(&shown), "modified a, modified b, renamed d");

    f.sh("echo later >> b");
    f.workspace.approve(shown.files[1..].to_vec(), "Approved", None).await.unwrap();
    f.sh("git add -A; git commit -qm second");
    let other = Fixture::at(&f.base).await;
    let left = queue(&other).await;
    assert_eq!(summary(&left), "modified a, modified b");
    assert_eq!((left.files[1].added, left.files[1].removed), (1, 0));
    other.workspace.approve(left.files, "Approved", None).await.unwrap();
    assert_eq!(queue(&f).await.total, 0);

    f.sh("echo again > a");
    assert_eq!(
        summary(&f.workspace.changes(Selection::Review { all: true }, 0, 9).await.unwrap()),
        "modified a"
    );
}

#[tokio::test]
async fn without_git_review_starts_at_the_first_checkpoint() {
    let f = Fixture::new("echo a > a").await;
    assert_eq!(queue(&f).await.total, 0);
    f.run("m1", "echo b > b").await;
    f.sh("rm a");
    assert_eq!(summary(&queue(&f).await), "deleted a, added b");
}

//! What a command changes as it pushes it out of coverage is taken back, or else named.

use coppice_workspace::*;

use crate::{child, fixture::*};

const GROW: &str = "head -c 9000000 /dev/zero > a.log";

#[tokio::test]
async fn a_file_that_outgrows_coverage_is_restored_unless_someone_changed_it_since() {
    let f = Fixture::new("echo '*.log' > .gitignore; echo old > a.log").await;
    f.run("m1", GROW).await;
    let other = Fixture::at(&f.base).await;
    assert_eq!(other.uncovered().await, "a.log TooLarge");
    other.assert_caught_up().await;
    let (rewind, actions) = f.restore(undo(&["m1"])).await;
    assert_eq!((actions, f.read("a.log")), ("restore a.log".into(), "old\n".into()));
    f.restore(resume(&[], &["m1"], rewind)).await;
    assert_eq!(f.read("a.log").len(), 9_000_000);
    f.sh("echo mine >> a.log");
    assert_eq!(f.rewind(&["m1"]).await, "Conflict a.log");
}

#[tokio::test]
async fn a_new_file_that_outgrows_coverage_is_never_deleted() {
    let f = Fixture::new("echo '*.log' > .gitignore").await;
    f.run("m1", "echo small > a.log").await;
    f.run("m1", GROW).await;
    assert_eq!(f.restore_with(undo(&["m1"]), force()).await.1, "NotCovered a.log");
    assert!(f.has("a.log"));
}

#[tokio::test]
async fn a_file_changed_as_its_folder_passes_the_budget_is_restored() {
    let f = Fixture::new("mkdir data; echo v1 | tee data/x data/same").await;
    let changes = f.run("m1", "echo v2 > data/x; echo data/ > .gitignore; cd data; touch $(seq 2100)").await;
    assert_eq!(summary(&changes), "added .gitignore, modified data/x");
    let (id, actions) = f.restore(undo(&["m1"])).await;
    assert_eq!(actions, "delete .gitignore, NotCovered data, restore data/x");
    assert_eq!((f.read("data/x"), f.picture().len()), ("v1\n".into(), 2103));
    f.restore(Goal::Reverse(id)).await;
    assert_eq!(f.read("data/x"), "v2\n");
}

#[tokio::test]
async fn a_file_changed_as_it_is_excluded_is_named_and_not_stored() {
    let f = Fixture::new("mkdir d; echo v1 | tee d/x d/same key").await;
    f.run("m1", r"echo v2 | tee d/x key; printf 'd\nkey\n' > .coppiceignore").await;
    assert_eq!(f.rewind(&["m1"]).await, "delete .coppiceignore, NotCovered d/x, NotCovered key");
    assert!(f.workspace.content(&content_id(b"v2\n")).await.is_err());
}

#[tokio::test]
async fn what_a_command_locks_comes_back_with_its_content_and_mode() {
    if !child::is_unprivileged() {
        return;
    }
    let f = Fixture::new("mkdir -p d/e; echo a | tee d/f d/same d/e/gone secret edited").await;
    let before = f.picture();
    f.run("m1", "echo b | tee d/f d/new edited; rm d/e/gone; chmod 0 d/e d secret edited").await;
    let (modes, locked) = ("stat -c %a d secret edited", "0\n0\n0\n");
    f.plan(&undo(&["m1"])).await;
    assert_eq!(f.sh(modes), locked);
    let (id, actions) = f.restore(undo(&["m1"])).await;
    assert_eq!(
        actions,
        "restore d, restore d/e, recover d/e/gone, restore d/f, NotCovered d/new, restore edited, restore secret"
    );
    f.sh("rm d/new");
    assert_eq!(f.picture(), before);
    f.restore(Goal::Reverse(id)).await;
    assert_eq!(f.sh(modes), locked);
    assert_eq!(f.sh("chmod -R u+rwx .; cat d/f edited; ls d/e"), "b\nb\n");
}

#[tokio::test]
async fn a_repository_that_a_command_made_or_moved_is_named() {
    let f = Fixture::new("mkdir -p lib/dep; echo a > lib/dep/a; git init -q lib/dep").await;
    let snapshot = f.workspace.snapshot("", None).await.unwrap();
    f.run("m1", "mv lib lib2").await;
    f.run("m2", "git init -q").await;
    assert_eq!(f.rewind(&["m2"]).await, "NotCovered .git");
    assert_eq!(
        f.rewind(&["m1"]).await,
        "NotCovered lib/dep/.git, recover lib/dep/a, NotCovered lib2/dep/.git, delete lib2/dep/a"
    );
    assert!(f.has(".git/HEAD") && f.has("lib2/dep/.git/HEAD"));
    assert_eq!(
        f.restore(Goal::Checkpoint(snapshot)).await.1,
        "NotCovered .git, NotCovered lib/dep/.git, NotCovered lib2/dep/.git"
    );
}

//! Processes that are really killed, and processes that race.

use std::{
    os::unix::process::ExitStatusExt,
    sync::atomic::{AtomicUsize, Ordering},
};

use coppice_protocol::*;
use coppice_workspace::*;

use crate::{child, fixture::*};

/// In the child: rewinds `m1`, and dies after the given number of things done to the disk.
async fn rewind_and_die(base: &std::path::Path, after: usize) {
    let (f, done) = (Fixture::at(base).await, AtomicUsize::new(0));
    let advance =
        move || (done.fetch_add(1, Ordering::Relaxed) == after).then(child::die).unwrap_or_default();
    let plan = f.plan(&undo(&["m1"])).await;
    f.workspace.apply_observed(&format!("r{after}").into(), plan, None, advance).await.unwrap();
}

fn is_killed(f: &Fixture, number: usize) -> bool {
    let status = child::command(&[], &f.base, number).status().unwrap();
    assert!(status.success() || status.signal() == Some(9));
    !status.success()
}

#[tokio::test]
async fn a_restore_killed_at_any_step_is_finished_or_taken_back() {
    if let Some((base, after)) = child::role() {
        return rewind_and_die(&base, after).await;
    }
    let f = Fixture::new(
        "for n in $(seq 12); do echo old $n > $n; done; mkdir -p d/e; echo f > d/e/f; echo g > g; ln -s g l",
    )
    .await;
    let old = f.picture();
    f.run(
        "m1",
        "for n in $(seq 3 16); do echo new $n > $n; done; rm -r 1 2 d g l; echo d > d; mkdir g; echo h > g/h",
    )
    .await;
    let new = f.picture();

    let (mut finished, mut taken_back) = (0, 0);
    for after in (0..).take_while(|after| is_killed(&f, *after)) {
        for (path, thing) in f.picture().iter().filter(|(path, _)| !path.contains(TEMP_PREFIX)) {
            assert!(
                [&old, &new].iter().any(|side| side.get(path) == Some(thing)),
                "{path} after step {after}"
            );
        }
        // A new process and one that was already running take turns at finding the wreck.
        let (fresh, id) = (
            if after % 2 == 0 { Some(Fixture::at(&f.base).await) } else { None },
            format!("r{after}").into(),
        );
        if fresh.as_ref().unwrap_or(&f).workspace.landed(&id).await.unwrap() {
            assert_eq!(f.picture(), old, "after step {after}");
            assert_eq!(f.plan(&undo(&["m1"])).await.files, []);
            f.restore(Goal::Reverse(id)).await;
            finished += 1;
        } else {
            taken_back += 1;
        }
        assert_eq!(f.picture(), new, "after step {after}");
        f.assert_caught_up().await;
    }
    assert!(finished > 20 && taken_back > 10, "{finished} finished and {taken_back} taken back");
    assert_eq!(f.picture(), old);
}

#[tokio::test]
async fn recovery_leaves_alone_what_was_edited_after_the_crash() {
    if let Some((base, after)) = child::role() {
        return rewind_and_die(&base, after).await;
    }
    let f = Fixture::new("echo old | tee a b c").await;
    f.run("m1", "echo new | tee a b c").await;
    // The intent, three staged files, the decision, and the first rename.
    assert!(is_killed(&f, 5));
    assert_eq!(f.sh("cat a b c; echo mine | tee -a a b > /dev/null"), "old\nnew\nnew\n");
    let fresh = Fixture::at(&f.base).await;
    assert_eq!(f.sh("ls -A; cat a b c"), "a\nb\nc\nold\nmine\nnew\nmine\nold\n");
    assert_eq!(fresh.rewind(&["m1"]).await, "merge b");
}

#[tokio::test]
async fn the_changes_of_a_killed_step_are_its_own_and_are_flagged() {
    if let Some((base, number)) = child::role() {
        let f = Fixture::at(&base).await;
        let reach = [Reach::Anything, Reach::Path(f.root.join("a"))][number].clone();
        let _open = f.workspace.begin_step(step(&format!("m{number}"), reach)).await.unwrap();
        f.sh(&format!("echo changed > a; [ {number} = 0 ] || touch {TEMP_PREFIX}half"));
        return child::die();
    }
    let f = Fixture::new("echo a > a").await;
    for (number, expected) in [(0, "restore a, delete later0"), (1, "restore a")] {
        assert!(is_killed(&f, number));
        f.sh(&format!("echo > later{number}"));
        let message = format!("m{number}");
        let warning = RestoreWarning::KilledStep { label: format!("step of {message}") };
        assert!(f.plan(&undo(&[&message])).await.warnings.contains(&warning));
        assert_eq!(f.rewind(&[&message]).await, expected);
    }
    assert_eq!(f.sh("ls -A . ../store/steps"), ".:\na\nlater1\n\n../store/steps:\n");
}

#[tokio::test]
async fn what_changes_well_after_a_step_was_killed_is_the_persons() {
    if let Some((base, _)) = child::role() {
        let f = Fixture::at(&base).await;
        let _command = f.begin("m1").await;
        // Only the heartbeat says that the step was still running by then.
        f.sh("sleep 3; echo step > a; echo step > made; rm gone");
        let _tool = f.workspace.begin_step(step("m2", Reach::Path(f.root.join("tool")))).await.unwrap();
        return child::die();
    }
    let f = Fixture::new("mkdir d ../photos; echo old | tee a b gone tool d/x ../photos/p; sleep 0.05").await;
    assert!(is_killed(&f, 0));
    f.sh("sleep 2.6; echo mine | tee b new tool; rm d/x; mv ../photos .");
    let plan = f.plan(&undo(&["m1", "m2"])).await;
    assert!(plan.warnings.contains(&RestoreWarning::KilledStep { label: "step of m1".into() }));
    assert_eq!(f.rewind(&["m1", "m2"]).await, "restore a, recover gone, delete made");
    assert_eq!(f.sh("cat b new tool photos/p; ls d"), "mine\nmine\nmine\nold\n");
}

#[tokio::test]
async fn eight_processes_share_a_workspace_and_one_dies_holding_the_lock() {
    if let Some((base, number)) = child::role() {
        let f = Fixture::at(&base).await;
        for round in 0..15 {
            let changes = f
                .write(&format!("{number}-{round}"), format!("{number}/file"), format!("{number} {round}\n"))
                .await;
            assert_eq!(
                summary(&changes),
                format!("{} {number}/file", if round == 0 { "added" } else { "modified" })
            );
            if round % 5 == number % 5 {
                f.workspace.scan().await.unwrap();
            }
            if (number, round) == (0, 7) {
                let plan = f.plan(&undo(&["0-7"])).await;
                f.workspace.apply_observed(&"r".into(), plan, None, child::die).await.unwrap();
            }
        }
        return;
    }
    let base = tempfile::tempdir().unwrap();
    let base = base.path().canonicalize().unwrap();
    sh(&base, &format!("mkdir root; cd root; {CROWD}"));
    let before = picture(&base.join("root"));
    let children: Vec<_> = (0..8).map(|number| child::command(&[], &base, number).spawn().unwrap()).collect();
    let survivors: Vec<bool> =
        children.into_iter().map(|mut child| child.wait().unwrap().success()).collect();
    assert_eq!(survivors, [false, true, true, true, true, true, true, true]);

    let f = Fixture::at(&base).await;
    f.assert_caught_up().await;
    for number in 0..8 {
        let messages: Vec<String> = (0..15).map(|round| format!("{number}-{round}")).collect();
        let messages: Vec<&str> = messages.iter().map(String::as_str).collect();
        f.rewind(&messages[4..]).await;
        assert_eq!(f.read(&format!("{number}/file")), format!("{number} 3\n"));
        f.rewind(&messages).await;
    }
    assert_eq!(f.picture(), before);
    assert_eq!(f.workspace.check().await.unwrap(), [""; 0]);
}

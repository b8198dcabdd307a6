//! Random work by the agent and an outsider, with random rewinds and redos, against plain models.
//! `ENGINE_TEST_SEEDS=500` tries more seeds.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path};

use coppice_workspace::*;

use crate::fixture::*;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("ENGINE_TEST_SEEDS").map_or(6, |count| count.parse().unwrap())
}

/// One operation below `folder`, on few enough names that they often meet. Some fail, harmlessly.
fn meddle(dice: &mut Dice, folder: &Path) {
    let mut path = || {
        folder.join((0..=dice.roll(3)).map(|_| ["a", "b", "c"][dice.roll(3)]).collect::<Vec<_>>().join("/"))
    };
    let (path, other) = (path(), path());
    let remove = |path: &Path| fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    let _ = fs::create_dir_all(path.parent().unwrap());
    let _ = match dice.roll(10) {
        0..=3 => fs::write(&path, dice.roll(1000).to_string()),
        4 => remove(&path),
        5 => fs::rename(&path, other),
        6 => fs::set_permissions(&path, PermissionsExt::from_mode([0o700, 0o755, 0o711][dice.roll(3)])),
        7 => remove(&path).and_then(|()| fs::create_dir(&path)),
        8 => remove(&path).and_then(|()| fs::write(&path, "was something else")),
        _ => std::os::unix::fs::symlink("nowhere/at/all", &path),
    };
}

/// The agent has one folder and the outsider another, so each side's tree is simply remembered.
#[tokio::test]
async fn random_trees_come_back_exactly() {
    for seed in seeds() {
        let mut dice = Dice(seed);
        let first = Fixture::new(&format!("{CROWD} mkdir agent outsider")).await;
        let engines = [Fixture::at(&first.base).await, first];
        let (agent, outsider) = (engines[0].root.join("agent"), engines[0].root.join("outsider"));
        // The conversation: each message, with the agent's folder before it.
        let mut turns: Vec<(String, Picture)> = Vec::new();
        let mut rewinds = Vec::new();
        let mut snapshots = Vec::new();
        for round in 0..50 {
            let f = &engines[usize::from(dice.roll(5) == 0)];
            let (ours, theirs) = (picture(&agent), picture(&outsider));
            let at = format!("seed {seed}, round {round}");
            match dice.roll(12) {
                0..=4 => {
                    let message = format!("m{round}");
                    for _ in 0..=dice.roll(2) {
                        let open = f.begin(&message).await;
                        (0..=dice.roll(5)).for_each(|_| meddle(&mut dice, &agent));
                        open.finish().await.unwrap();
                    }
                    turns.push((message, ours));
                    rewinds.clear();
                    // A scan would also mend what the watcher missed, so it must not always come first.
                    if dice.roll(2) == 0 {
                        f.assert_caught_up().await;
                    }
                }
                5 | 6 => (0..=dice.roll(5)).for_each(|_| meddle(&mut dice, &outsider)),
                7 | 8 if !turns.is_empty() => {
                    let withdrawn = turns.split_off(dice.roll(turns.len()));
                    let (id, _) =
                        f.restore(undo(&withdrawn.iter().map(|turn| &*turn.0).collect::<Vec<_>>())).await;
                    assert_eq!((&picture(&agent), picture(&outsider)), (&withdrawn[0].1, theirs), "{at}");
                    rewinds.push((id, withdrawn, ours));
                }
                9 if let Some((id, withdrawn, before)) = rewinds.pop() => {
                    f.restore(Goal::Reverse(id)).await;
                    assert_eq!((picture(&agent), picture(&outsider)), (before, theirs), "{at}");
                    turns.extend(withdrawn);
                }
                10 if !snapshots.is_empty() => {
                    let (snapshot, then, turns_then): &(_, _, Vec<_>) =
                        &snapshots[dice.roll(snapshots.len())];
                    f.restore(Goal::Checkpoint(Clone::clone(snapshot))).await;
                    assert_eq!(&(picture(&agent), picture(&outsider)), then, "{at}");
                    turns.clone_from(turns_then);
                    rewinds.clear();
                }
                _ => snapshots.push((
                    f.workspace.snapshot("", None).await.unwrap(),
                    (ours, theirs),
                    turns.clone(),
                )),
            }
        }
        assert_eq!(engines[0].workspace.check().await.unwrap(), [""; 0], "seed {seed}");
    }
}

/// Both work on the same paths. What a rewind then does is hard to foretell, but it loses nothing.
#[tokio::test]
async fn whatever_a_rewind_does_amid_interference_a_redo_reverses() {
    for seed in seeds() {
        let (mut dice, f) = (Dice(seed), Fixture::new(&format!("{CROWD} mkdir shared")).await);
        let (shared, mut messages) = (f.root.join("shared"), Vec::new());
        for round in 0..20 {
            messages.push(format!("m{round}"));
            let open = f.begin(&messages[round]).await;
            (0..4).for_each(|_| meddle(&mut dice, &shared));
            open.finish().await.unwrap();
            (0..dice.roll(4)).for_each(|_| meddle(&mut dice, &shared));

            let before = picture(&shared);
            let goal =
                undo(&messages[dice.roll(messages.len())..].iter().map(String::as_str).collect::<Vec<_>>());
            let choices = if dice.roll(2) == 0 { force() } else { Default::default() };
            let (id, actions) = f.restore_with(goal, choices).await;
            assert!(!actions.contains("Failed"), "seed {seed}, round {round}: {actions}");
            if dice.roll(3) > 0 {
                f.restore(Goal::Reverse(id)).await;
                assert_eq!(picture(&shared), before, "seed {seed}, round {round}: {actions}");
            }
        }
        f.run("last", "true").await;
        f.assert_caught_up().await;
    }
}

/// The agent writes some lines of a file, and the outsider the lines just below them.
#[tokio::test]
async fn interleaved_lines_of_one_file_part_cleanly() {
    let text = |lines: &BTreeMap<usize, String>| {
        lines.iter().map(|(at, line)| format!("{at} {line}\n")).collect::<String>()
    };
    for seed in seeds() {
        let (mut dice, f) = (Dice(seed), Fixture::new("true").await);
        // Every third line is never touched, so that each run of changed lines has one writer.
        let mut lines: BTreeMap<usize, String> = (0..24).map(|at| (at, "first".to_owned())).collect();
        let mut turns: Vec<(String, usize, String)> = Vec::new();
        fs::write(f.root.join("a"), text(&lines)).unwrap();
        for round in 0..40 {
            let at = dice.roll(8) * 3;
            match dice.roll(5) {
                0 | 1 => {
                    turns.push((
                        format!("m{round}"),
                        at,
                        lines.insert(at, format!("agent {round}")).unwrap(),
                    ));
                    f.write(&format!("m{round}"), "a", text(&lines)).await;
                }
                2 if !turns.is_empty() => {
                    let withdrawn = turns.split_off(dice.roll(turns.len()));
                    f.rewind(&withdrawn.iter().map(|turn| &*turn.0).collect::<Vec<_>>()).await;
                    lines.extend(withdrawn.into_iter().rev().map(|(_, at, line)| (at, line)));
                    assert_eq!(f.read("a"), text(&lines), "seed {seed}, round {round}");
                }
                _ => {
                    lines.insert(at + 1, format!("outsider {round}"));
                    fs::write(f.root.join("a"), text(&lines)).unwrap();
                }
            }
        }
    }
}

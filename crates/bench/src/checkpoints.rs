//! Checkpoints and restores on a large tree, beside shadow git.

use std::{path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::{
    measure::{median, median_of, output, peak_heap, progress, settle, size_of_folder, timed},
    path_setting, scratch,
    shadow::Shadow,
    subject::Coppice,
    table::{
        Amount::{Bytes, Time},
        Table,
        Target::{AtMostTimes, TimesLess, UnderMib},
    },
    tree::{EDITED, Tree},
    turn,
};

const SMALL_TREE: usize = 1276;
const FIRST_CHECKPOINTS: usize = 3;
const RESTORES: usize = 5;
const STEPS: usize = 61;
const EDITS: usize = 1000;

const HOW_TO_GET: &str = "Nothing was measured. Install Debian's linux-source-6.1, unpack \
    /usr/src/linux-source-6.1.tar.xz, and set COPPICE_BENCH_TREE to that folder. It is only read.";

pub fn measure(table: &mut Table) -> Result<()> {
    let Some(source) = path_setting("COPPICE_BENCH_TREE")? else {
        table.note(HOW_TO_GET);
        return Ok(());
    };
    let (small, large) = (Tree::cut(&source, "small", SMALL_TREE)?, Tree::cut(&source, "large", usize::MAX)?);
    table.note(format!(
        "The tree has {} tracked files, and the small one {}.",
        large.file_count, small.file_count
    ));

    let peer = shadow_git(&large)?;
    let beside = |time| Some(("shadow git", Time(time)));

    progress("Coppice: steps and restores");
    let coppice = Coppice::new()?;
    let small_step = median(edit(&Coppice::new()?, &small, STEPS)?);
    let step = Time(median(edit(&coppice, &large, STEPS)?));
    table.add("A whole `bash` step", step, beside(peer.checkpoint), TimesLess(25.0));
    table.add("A whole `bash` step", step, Some(("the small tree", Time(small_step))), AtMostTimes(1.5));
    let rewind = Time(median_of(RESTORES, |_| rewind(&coppice, &large))?);
    table.add(&format!("Rewind of {EDITED} files"), rewind, beside(peer.restore), TimesLess(10.0));

    progress("Coppice: the store's growth, and memory");
    let before = size_of_folder(coppice.home.path())?;
    edit(&coppice, &large, EDITS)?;
    let growth = size_of_folder(coppice.home.path())?.saturating_sub(before);
    table.add(&format!("Store growth from {EDITS} one-line edits"), Bytes(growth), None, UnderMib(5));

    large.reset()?;
    let idle = first_turn_heap(scratch()?.path())?;
    let extra = || anyhow::Ok(Bytes(first_turn_heap(&large.root)?.saturating_sub(idle)));
    table.add("Extra heap, git checkout", extra()?, None, UnderMib(60));
    table.add("Extra heap, plain folder", large.as_plain_folder(extra)?, None, UnderMib(60));

    progress("Coppice: first checkpoints");
    let first = || median_of(FIRST_CHECKPOINTS, |_| first_checkpoint(&large)).map(Time);
    table.add("First checkpoint, git checkout", first()?, beside(peer.first), TimesLess(50.0));
    table.add(
        "First checkpoint, plain folder",
        large.as_plain_folder(first)?,
        beside(peer.first),
        TimesLess(4.0),
    );
    Ok(())
}

struct ShadowTimes {
    first: Duration,
    checkpoint: Duration,
    restore: Duration,
}

fn shadow_git(tree: &Tree) -> Result<ShadowTimes> {
    progress("Shadow git: first checkpoints");
    let mut last = None;
    let first = median_of(FIRST_CHECKPOINTS, |_| {
        let shadow = last.insert(Shadow::over(&tree.root)?);
        settle()?;
        Ok(timed(|| shadow.checkpoint())?.0)
    })?;
    let shadow = last.context("no first checkpoint was taken")?;
    settle()?;

    progress("Shadow git: checkpoints and restores");
    let checkpoint = median_of(9, |number| {
        tree.edit(number)?;
        Ok(timed(|| shadow.checkpoint())?.0)
    })?;
    let restore = median_of(RESTORES, |_| {
        let (before, checkpoint) = (tree.edited_text()?, shadow.checkpoint()?);
        (0..EDITED).try_for_each(|number| tree.edit(number))?;
        shadow.checkpoint()?;
        let (time, ()) = timed(|| shadow.restore(&checkpoint))?;
        ensure!(tree.edited_text()? == before, "shadow git did not restore the files");
        Ok(time)
    })?;
    progress(&format!("Shadow git: first {first:.1?}, later {checkpoint:.0?}, restore {restore:.0?}"));
    drop(shadow);
    tree.reset()?;
    // Or the disk would still be freeing its objects during Coppice's turn.
    settle()?;
    Ok(ShadowTimes { first, checkpoint, restore })
}

fn bash(command: &str) -> Say {
    turn::call("bash", json!({ "command": command, "description": "Edit" }))
}

/// The times of the steps of one turn, each of which adds a line to a file.
fn edit(coppice: &Coppice, tree: &Tree, count: usize) -> Result<Vec<Duration>> {
    let lines = || anyhow::Ok(tree.edited_text()?.matches('\n').count());
    let before = lines()?;
    let turn =
        turn::run(coppice, &tree.root, (0..count).map(|number| bash(&tree.edit_command(number))).collect())?;
    ensure!(lines()? == before + count, "not every command ran; `coppice doctor` checks the sandbox");
    Ok(turn.steps)
}

fn rewind(coppice: &Coppice, tree: &Tree) -> Result<Duration> {
    let before = tree.edited_text()?;
    let edits: Vec<String> = (0..EDITED).map(|number| tree.edit_command(number)).collect();
    let printed = turn::run(coppice, &tree.root, vec![bash(&edits.join(" && "))])?.outcome;
    ensure!(tree.edited_text()? != before, "the command did not run");

    let start: Value = serde_json::from_str(printed.lines().next().unwrap_or_default())?;
    let session = start["session"].as_str().context("`run` named no session")?;
    let shown: Value = serde_json::from_str(&output(&mut coppice.command(&tree.root, &["show", session]))?)?;
    let message =
        shown["messages"].as_array().into_iter().flatten().find(|message| message["role"] == "user");
    let message =
        message.and_then(|message| message["id"].as_str()).context("`show` gave no user message")?;

    let (time, _) =
        timed(|| output(&mut coppice.command(&tree.root, &["rewind", session, "--to", message, "--yes"])))?;
    ensure!(tree.edited_text()? == before, "the rewind did not restore the files");
    Ok(time)
}

/// The first turn in a folder is the worst case: the first checkpoint, the watcher and the closing scan.
fn first_turn_heap(folder: &Path) -> Result<u64> {
    Ok(turn::run_with(&Coppice::new()?, folder, vec![bash("true"); 5], peak_heap)?.outcome)
}

fn first_checkpoint(tree: &Tree) -> Result<Duration> {
    let coppice = Coppice::new()?;
    settle()?;
    Ok(timed(|| output(&mut coppice.command(&tree.root, &["snapshot"])))?.0)
}

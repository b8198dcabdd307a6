//! The agent's own overhead, beside DSH's.

use std::{fs, ops::Range, path::Path, time::Duration};

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{
    measure::{median, progress},
    scratch,
    subject::{Agent, Coppice, Dsh},
    table::{Amount, Table, Target},
    turn::{self, Turn},
};

const TURNS: usize = 9;
const STEP_TURNS: usize = 3;
const STEPS: usize = 30;
const LONG_SESSION: usize = 2000;

struct Figures {
    turn: Amount,
    step: Amount,
    first_request: Amount,
}

pub fn measure(table: &mut Table) -> Result<()> {
    progress("Coppice: turns and steps");
    let ours = figures(&Coppice::new()?)?;
    let peer =
        Dsh::find()?.inspect(|_| progress("DSH: turns and steps")).map(|dsh| figures(&dsh)).transpose()?;
    if peer.is_none() {
        table.note(Dsh::HOW_TO_GET);
    }
    let mut compare = |what, figure: fn(&Figures) -> Amount, times| {
        table.add(
            what,
            figure(&ours),
            peer.as_ref().map(|peer| ("DSH", figure(peer))),
            Target::TimesLess(times),
        );
    };
    compare("One turn from the command line", |it| it.turn, 20.0);
    compare("A `write` step", |it| it.step, 5.0);
    compare("The first request", |it| it.first_request, 2.0);

    progress("Coppice: one long session");
    let steps = write_files(&Coppice::new()?, scratch()?.path(), 0..LONG_SESSION + 4)?.steps;
    let around = |step: usize| Amount::Time(median(steps[step - 5..step + 4].to_vec()));
    table.add(
        &format!("Step {LONG_SESSION} of a session"),
        around(LONG_SESSION),
        Some(("step 5", around(5))),
        Target::None,
    );
    Ok(())
}

fn figures(agent: &dyn Agent) -> Result<Figures> {
    let folder = scratch()?;
    let mut written = 0;
    let mut turn = |steps: usize| {
        written += steps;
        write_files(agent, folder.path(), written - steps..written)
    };
    // The first start fills the agent's home and the page cache.
    let first_request = Amount::Bytes(turn(1)?.first_request_bytes);
    let turns: Vec<Duration> = (0..TURNS).map(|_| Ok(turn(1)?.whole)).collect::<Result<_>>()?;
    let steps: Vec<Vec<Duration>> = (0..STEP_TURNS).map(|_| Ok(turn(STEPS)?.steps)).collect::<Result<_>>()?;
    Ok(Figures {
        turn: Amount::Time(median(turns)),
        step: Amount::Time(median(steps.concat())),
        first_request,
    })
}

/// Each step makes a new file, which no agent demands to have read first.
fn write_files(agent: &dyn Agent, folder: &Path, numbers: Range<usize>) -> Result<Turn<String>> {
    let files = numbers.map(|number| (format!("{}/{number}.txt", number / 50), format!("Line {number}\n")));
    let calls =
        files.clone().map(|(path, text)| turn::call("write", json!({ "file_path": path, "content": text })));
    let turn = turn::run(agent, folder, calls.collect())?;
    for (path, text) in files {
        ensure!(fs::read_to_string(folder.join(&path)).ok() == Some(text), "the agent did not write {path}");
    }
    Ok(turn)
}

//! How soon the Timeline shows very large things, and how it scrolls them, in the real window.

use std::time::Duration;

use anyhow::{Context, Result};
use coppice_testkit::{
    Say,
    window::{Window, css},
};
use serde_json::{Value, json};

use crate::{
    measure::{median_of, progress},
    scratch,
    subject::Coppice,
    table::{Amount, Table, Target},
    turn,
};

const SESSIONS: usize = 10;
const REPLIES: usize = 10;
const CALLS: usize = 100;
const RUNS: usize = 3;
const LIMIT: Duration = Duration::from_millis(200);

/// Changes every other line of 50,000: 25,000 go and 25,000 come, each pair a hunk of its own.
const LONG: [&str; 2] = [
    r#"seq 50000 | awk '{ print "let value_" $1 " = compute(" $1 ", NAME);" }' > NAME.rs"#,
    r#"awk 'NR % 2 { sub(/compute/, "measure") } 1' NAME.rs > next && mv next NAME.rs"#,
];
const WIDE: [&str; 2] = [
    r#"seq 400000 | awk '{ printf "NAME(%d);", $1 }' > NAME.js"#,
    r#"sed 's/(200000)/(0)/' NAME.js > next && mv next NAME.js"#,
];

pub fn measure(table: &mut Table) -> Result<()> {
    let (coppice, folder) = (Coppice::new()?, scratch()?);
    progress("making 10,000 checkpoints");
    for session in 0..SESSIONS {
        turn::run(&coppice, folder.path(), (0..REPLIES).map(|reply| writes(session, reply)).collect())?;
    }
    let cases = [("A 50,000-line diff", "long", LONG), ("A one-line 5 MB file", "wide", WIDE)];
    let steps = |(_, name, commands): &(_, &str, [&str; 2])| {
        let of_run = |run| commands.map(|command| bash(&command.replace("NAME", &format!("{name}_{run}"))));
        (0..RUNS).flat_map(of_run).collect::<Vec<_>>()
    };
    turn::run(
        &coppice,
        folder.path(),
        cases.iter().flat_map(steps).chain([bash("echo end > end")]).collect(),
    )?;

    progress("opening the window");
    let window = coppice.window().open();
    window.click("Timeline");
    window.wait_for(css(".diff-side"));
    let mut add = |what: &str, opening, scrolled: &str| {
        let limit = Some(("limit", Amount::Time(LIMIT)));
        table.add(
            &format!("{what}: from the click to the picture"),
            Amount::Time(opening),
            limit,
            Target::AtMostTimes(1.0),
        );
        let frame = time(window.script(&format!("const list = {scrolled:?}; {SCROLL}")))?;
        table.add(
            &format!("{what}: a frame while scrolling, 95th percentile"),
            Amount::Time(frame),
            None,
            Target::None,
        );
        anyhow::Ok(())
    };
    // Each diff is opened once, since the core keeps the last ones. The list is newest first.
    for (case, (what, name, _)) in cases.iter().rev().enumerate() {
        let opening = median_of(RUNS, |run| {
            let row = format!("document.querySelectorAll('.node-row')[{}]", 1 + 2 * (case * RUNS + run));
            open(&window, &row, &format!(".diff-scroll[aria-label*='{name}_{}'] .diff-side", RUNS - 1 - run))
        })?;
        add(what, opening, ".diff-scroll")?;
    }
    window.click(css(".node-row").nth(0));
    window.click("Project");
    let opening = median_of(RUNS, |_| {
        window.click("Trajectory");
        window.wait_for(css(".record"));
        let tab = "[...document.querySelectorAll('[role=tab]')].find((tab) => tab.innerText == 'Timeline')";
        let time = open(&window, tab, ".timeline:has(.node-row):has(.scrubber path) .diff-side");
        // The baseline is the oldest node, and so the last to be drawn.
        window.wait_for(css(".scrubber .is-baseline"));
        time
    })?;
    add("A timeline of 10,000 nodes", opening, ".nodes .long-list")?;
    table.note("The window draws without a GPU, on a virtual display. A frame at 60 Hz lasts 16.7 ms.");
    Ok(())
}

fn writes(session: usize, reply: usize) -> Say {
    (0..CALLS).fold(Say::think("Next."), |say, file| {
        say.and_call(
            "write",
            json!({ "file_path": format!("{session}/{file}.txt"), "content": format!("{reply}\n") }),
        )
    })
}

fn bash(command: &str) -> Say {
    turn::call("bash", json!({ "command": command, "description": "Change the file" }))
}

/// From a click on `control` until the frame that holds a match of `shown` has been drawn.
pub fn open(window: &Window, control: &str, shown: &str) -> Result<Duration> {
    time(window.script(&format!(
        "const control = {control}, start = performance.now();
         control.click();
         return new Promise((done) => {{
           const drawn = () => done(performance.now() - start);
           const look = () => requestAnimationFrame(() => document.querySelector({shown:?}) ? setTimeout(drawn) : look());
           look();
         }});"
    )))
}

/// Scrolls `list` by 120 pixels a frame, down if it can and else sideways.
const SCROLL: &str = "
    const node = document.querySelector(list), times = [];
    const side = node.scrollHeight > node.clientHeight ? 'scrollTop' : 'scrollLeft';
    return new Promise((done) => {
      const frame = () => {
        node[side] += 120;
        if (times.push(performance.now()) <= 100) return requestAnimationFrame(frame);
        done(times.slice(1).map((time, index) => time - times[index]).sort((a, b) => a - b)[94]);
      };
      requestAnimationFrame(frame);
    });";

pub fn time(milliseconds: Value) -> Result<Duration> {
    Ok(Duration::from_secs_f64(milliseconds.as_f64().context("the page gave no time")? / 1000.0))
}

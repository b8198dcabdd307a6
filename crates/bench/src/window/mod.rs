//! The window beside DSH's: launch, memory, a long session, a step, size, and typing under a stream.

mod face;

use std::{
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use coppice_testkit::{Say, ScriptedModel, wait_until};
pub use face::PROBES;
use face::Windowed;
use serde_json::json;

use crate::{
    measure::{median, progress, size_on_disk},
    scratch,
    subject::{Coppice, Dsh},
    table::{
        Amount::{self, Bytes, Time},
        Table, Target,
    },
    turn,
};

/// Of each kind, and each in a launch of its own.
const OPENINGS: usize = 5;
const LONG_SESSION: usize = 2000;
const STEPS: usize = 90;
const IDLE: Duration = Duration::from_secs(5);
/// Times in the window vary by this much between runs.
const NOISE: f64 = 1.15;
const CHARS_PER_TOKEN: f64 = 4.0;
const LAST_FILE: &str = "the-last-step.txt";

struct Figures {
    launch: Amount,
    memory: Amount,
    opening: Amount,
    pointed_opening: Amount,
}

pub fn measure(table: &mut Table) -> Result<()> {
    let single = || (1..LONG_SESSION).map(|number| write(Say::think("Next."), number)).collect();
    progress("Coppice: a session of 2,000 steps");
    let (coppice, dsh) = (Coppice::new()?, Dsh::find()?);
    let (ours, our_step) = (figures(&coppice, single())?, step(&Coppice::new()?)?);
    let peer =
        dsh.as_ref().inspect(|_| progress("DSH: the same")).map(|dsh| figures(dsh, single())).transpose()?;
    let peer_step = Dsh::find()?.map(|dsh| step(&dsh)).transpose()?;
    if peer.is_none() {
        table.note(Dsh::HOW_TO_GET);
    }
    let mut compare = |what, ours, theirs: Option<Amount>, times| {
        table.add(what, ours, theirs.map(|theirs| ("DSH", theirs)), Target::TimesLess(times));
    };
    compare("Launch to a usable composer", ours.launch, peer.as_ref().map(|it| it.launch), 3.0);
    compare("Idle memory", ours.memory, peer.as_ref().map(|it| it.memory), 2.0);
    compare("Opening a session of 2,000 steps", ours.opening, peer.as_ref().map(|it| it.opening), 5.0);
    let pointed = peer.as_ref().map(|it| it.pointed_opening);
    compare("The same, with the pointer on it first", ours.pointed_opening, pointed, 5.0);
    compare("A `write` step with the window attached", our_step, peer_step, 5.0);
    let size = size_on_disk(&[coppice.program.clone(), coppice.desktop()])?;
    let modules = dsh.map(|dsh| size_on_disk(&[dsh.modules])).transpose()?;
    compare("Installed size", Bytes(size), modules.map(Bytes), 5.0);

    progress("Coppice: a session of 20,000 steps");
    // A request for each of them would take the scripted model minutes to read.
    let batch = |first| (first..first + 100).fold(Say::think("Next."), write);
    let last = (19_901..20_000).map(|number| write(Say::think("Next."), number));
    let longer = figures(&Coppice::new()?, (1..19_901).step_by(100).map(batch).chain(last).collect())?;
    table.add(
        "Opening a session of 20,000 steps",
        longer.opening,
        Some(("2,000", ours.opening)),
        Target::AtMostTimes(NOISE),
    );

    progress("Coppice: typing and scrolling under a stream");
    let prose = "A sentence of an answer that **goes on** and on. ".repeat(8) + "\n\n";
    streaming(table, "prose", prose.repeat(400))?;
    streaming(
        table,
        "one code block",
        "```rust\n".to_owned() + &"let total = price * count + 1;\n".repeat(5000),
    )
}

fn write(reply: Say, number: usize) -> Say {
    reply.and_call(
        "write",
        json!({ "file_path": format!("{}/{number}.txt", number / 50), "content": "Line\n" }),
    )
}

fn figures(agent: &dyn Windowed, mut replies: Vec<Say>) -> Result<Figures> {
    let (folder, model) = (scratch()?, ScriptedModel::start());
    replies.push(turn::call("write", json!({ "file_path": LAST_FILE, "content": "Line\n" })));
    turn::run(agent, folder.path(), replies)?;
    let (mut launches, mut memories, mut openings) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    // The first launch fills the caches.
    agent.open(folder.path(), &model.base_url())?;
    for pointed in [false, true].repeat(OPENINGS) {
        let face = agent.open(folder.path(), &model.base_url())?;
        sleep(IDLE);
        launches.push(face.launch);
        memories.push(face.memory()?);
        openings[usize::from(pointed)].push(face.probe(&format!("openSession({LAST_FILE:?}, {pointed})"))?);
    }
    let [opening, pointed_opening] = openings.map(|times| Time(median(times)));
    Ok(Figures { launch: Time(median(launches)), memory: Bytes(median(memories)), opening, pointed_opening })
}

fn step(agent: &dyn Windowed) -> Result<Amount> {
    let folder = scratch()?;
    // DSH learns of a folder from a session in it.
    turn::run(agent, folder.path(), Vec::new())?;
    let calls = (0..STEPS).map(|number| write(Say::think("Next."), number)).collect();
    let last = folder.path().join(format!("{}/{}.txt", (STEPS - 1) / 50, STEPS - 1));
    let turn = turn::against(calls, |base_url| {
        let face = agent.open(folder.path(), base_url)?;
        sleep(IDLE);
        face.send("Make the change.");
        wait_until("the last file is written", || Path::exists(&last));
        sleep(Duration::from_secs(1));
        Ok(())
    })?;
    Ok(Time(median(turn.steps)))
}

fn streaming(table: &mut Table, kind: &str, reply: String) -> Result<()> {
    let (coppice, folder, model) = (Coppice::new()?, scratch()?, ScriptedModel::start());
    let face = coppice.open(folder.path(), &model.base_url())?;
    model.push(Say::text(&reply[..reply.len() / 4]));
    face.send("Say a lot.");
    face.window.wait_for(coppice_testkit::window::css(".turn-end"));
    let quiet = [face.probe("type()")?, face.probe("scrollChat()")?];

    model.push(Say::text(reply).paced(Duration::from_micros(1)));
    face.send("Say more.");
    sleep(Duration::from_secs(10));
    let shown = || face.window.script("return document.body.textContent.length").as_f64().unwrap_or(0.0);
    let (before, started) = (shown(), Instant::now());
    let busy = [face.probe("type()")?, face.probe("scrollChat()")?];
    ensure!(face.window.count("Stop") == 1, "the stream ended before the measurement did");
    let rate = (shown() - before) / CHARS_PER_TOKEN / started.elapsed().as_secs_f64();
    for (index, what) in ["A key press", "A frame while scrolling"].into_iter().enumerate() {
        let what = format!("{what}, under {rate:.0} tokens a second of {kind} (p95)");
        table.add(&what, Time(busy[index]), Some(("no stream", Time(quiet[index]))), Target::None);
    }
    Ok(())
}

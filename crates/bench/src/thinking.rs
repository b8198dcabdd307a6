//! The thinking tree: creating directions, and a full tree in the window while nodes stream.

use std::{path::Path, time::Duration};

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    measure::{median_of, progress},
    scratch,
    subject::Coppice,
    table::{Amount, Table, Target},
    turn,
};

const RUNS: usize = 9;

pub fn measure(table: &mut Table) -> Result<()> {
    progress("Coppice: creating directions");
    let (coppice, folder) = (Coppice::new()?, scratch()?);
    let creation = median_of(RUNS, |_| create_four(&coppice, folder.path()))?;
    table.within("Create four directions (the whole step)", creation, 10);
    #[cfg(target_os = "linux")]
    window::measure(table)?;
    Ok(())
}

fn direction(number: usize) -> Value {
    json!({ "title": format!("Direction {number}"), "handoff": "- One thing that matters to this direction.\n".repeat(40) })
}

/// From the model's call to its next request.
fn create_four(coppice: &Coppice, folder: &Path) -> Result<Duration> {
    let directions: Vec<_> = (0..4).map(direction).collect();
    let calls = vec![
        turn::call("thinking_start", json!({})),
        turn::call("thinking_suggest", json!({ "directions": directions })),
    ];
    Ok(turn::run(coppice, folder, calls)?.steps[1])
}

#[cfg(target_os = "linux")]
mod window {
    use anyhow::{Context, ensure};
    use coppice_testkit::{
        Say, ScriptedModel,
        window::{css, named},
    };

    use super::*;
    use crate::measure::output;

    const NODES: usize = 40;
    const STREAMS: usize = 8;
    /// The page's side of each measurement.
    const PROBES: &str = include_str!("thinking.js");

    pub fn measure(table: &mut Table) -> Result<()> {
        progress("Coppice: a tree of 40 nodes in the window");
        let (coppice, folder, model) = (Coppice::new()?, scratch()?, ScriptedModel::start());
        let base_url = model.base_url();
        let variables = Coppice::model(&base_url);
        let run = |arguments: &[&str]| -> Result<Value> {
            let printed = output(coppice.command(folder.path(), arguments).envs(variables))?;
            Ok(serde_json::from_str(printed.lines().last().context("no output")?)?)
        };
        let nodes = grow(&model, run)?;

        let window = coppice.window().envs(variables).open();
        window.resize(1440, 900);
        window.wait_for("Show tree");
        let probe = |call: &str| -> Result<Duration> {
            let milliseconds = window
                .script(&format!("{}{PROBES}\nreturn {call}", crate::window::PROBES))
                .as_f64()
                .context("no time")?;
            Ok(Duration::from_secs_f64(milliseconds / 1000.0))
        };
        table.within("Open a tree of 40 nodes", median_of(RUNS, |_| probe("open()"))?, 50);
        window.click("Fit to view");
        window.click(named("Direction 1").within(".graph"));
        ensure!(window.count(css(".graph-card")) == NODES, "the tree is not all in view");
        let quiet = [probe("pan()")?, probe("type()")?];

        // About 100 small chunks a second from each, for longer than the probes take.
        model.respond_with(|_| {
            let paragraph = "A sentence of an answer that goes on. ".repeat(8) + "\n\n";
            Say::text(paragraph.repeat(250)).paced(Duration::from_millis(10))
        });
        let streaming = || window.count(css(".graph-card .running")) == STREAMS;
        window.script(&format!(
            "{}{PROBES}\nreturn start({})",
            crate::window::PROBES,
            json!(nodes[1..=STREAMS])
        ));
        window.wait_until("the nodes stream", streaming);
        let busy = [probe("pan()")?, probe("type()")?];
        ensure!(streaming(), "the streams ended before the measurement did");
        for (index, what) in ["Frame of a pan", "Key press to the next frame"].into_iter().enumerate() {
            let beside = Some(("none streaming", Amount::Time(quiet[index])));
            table.add(
                &format!("{what}, 8 nodes streaming (p95)"),
                Amount::Time(busy[index]),
                beside,
                Target::None,
            );
        }
        table.note("The window is drawn in software, under Xvfb. One frame at 60 Hz is 16.7 ms.");
        Ok(())
    }

    /// Answers with the nodes, the root first.
    fn grow(model: &ScriptedModel, run: impl Fn(&[&str]) -> Result<Value>) -> Result<Vec<String>> {
        let root = run(&["run", "/thinking start"])?;
        let mut nodes = vec![root["session"].as_str().context("no session")?.to_owned()];
        for parent in 0..(NODES - 1).div_ceil(4) {
            for number in nodes.len()..NODES.min(nodes.len() + 4) {
                model.push(turn::call("thinking_split", direction(number)));
            }
            model.push(Say::text("Done."));
            run(&["run", "--session", &nodes[parent], "Split"])?;
            for result in model.last_request().tool_results() {
                let result: Value = serde_json::from_str(&result).with_context(|| result.clone())?;
                nodes.push(result["sessionId"].as_str().context("no child")?.to_owned());
            }
        }
        Ok(nodes)
    }
}

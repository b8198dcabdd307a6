//! Launching with ten plugins installed, each with a server, a command and a panel.

use std::{
    fs,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::Result;
use coppice_testkit::{ScriptedModel, mcp_server};
use serde_json::json;

use crate::{
    measure::{median, output, timed},
    scratch,
    subject::Coppice,
    table::{Amount, Table, Target},
    timeline::time,
    window::PROBES,
};

/// Two medians of the same program differ by about this much.
const NOISE: f64 = 1.1;

pub fn measure(table: &mut Table) -> Result<()> {
    let (folder, model, bare, with) = (scratch()?, ScriptedModel::start(), Coppice::new()?, Coppice::new()?);
    for number in 0..10 {
        let (plugin, name) = (scratch()?, format!("plugin{number}"));
        let manifest = json!({ "name": name, "server": { "command": mcp_server() }, "panels": [{ "file": "panel.html" }] });
        fs::create_dir(plugin.path().join("commands"))?;
        fs::write(
            plugin.path().join(format!("commands/{name}.md")),
            "---\ndescription: Greets\n---\nGreet.",
        )?;
        fs::write(plugin.path().join("panel.html"), "<p>A panel")?;
        fs::write(plugin.path().join("plugin.json"), manifest.to_string())?;
        output(&mut with.command(plugin.path(), &["plugin", "add", ".", "--yes"]))?;
    }
    let mut compare = |what: &str, runs: usize, sample: &dyn Fn(&Coppice) -> Result<Duration>| {
        // In turns, and after one of each that fills the caches.
        let pairs = (0..=runs).map(|_| Ok((sample(&with)?, sample(&bare)?))).collect::<Result<Vec<_>>>()?;
        let (ours, none) = pairs[1..].iter().copied().unzip();
        let beside = Some(("no plugin", Amount::Time(median(none))));
        table.add(what, Amount::Time(median(ours)), beside, Target::AtMostTimes(NOISE));
        anyhow::Ok(())
    };
    compare("`coppice sessions` with ten plugins", 41, &|coppice| {
        Ok(timed(|| output(&mut coppice.command(folder.path(), &["sessions"])))?.0)
    })?;
    compare(
        "Launch to a usable composer with ten plugins",
        if cfg!(debug_assertions) { 1 } else { 7 },
        &|coppice| {
            let window = coppice.window().envs(Coppice::model(&model.base_url())).arg(folder.path()).open();
            let usable = time(window.script(&format!("{PROBES}\nreturn usable()")))?;
            Ok((UNIX_EPOCH + usable).duration_since(window.started())?)
        },
    )
}

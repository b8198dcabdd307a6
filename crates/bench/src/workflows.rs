//! The workflow engine: the cost of a step, and 32 members at once.

use std::{fs, path::Path, time::Duration};

use anyhow::{Context, Result, ensure};
use coppice_testkit::{Say, ScriptedModel};
use serde_json::Value;

use crate::{
    measure::{median_of, output, peak_heap, progress, timed},
    scratch,
    subject::Coppice,
    table::{Amount, Table, Target},
};

const MEMBERS: usize = 32;
const ITEMS: usize = 500;

/// A map over `{{params.items}}` whose body is `step`.
fn save(coppice: &Coppice, id: &str, concurrency: usize, step: &str) -> Result<()> {
    let folder = coppice.home.path().join("workflows").join(id);
    fs::create_dir_all(folder.join("roles"))?;
    fs::write(folder.join("roles/hand.md"), "You work.")?;
    let head = "name = 'Crowd'\n[[params]]\nname = 'items'\ntype = 'list'\n[roles.hand]\n[[steps]]\nid = 'all'\nkind = 'map'";
    let rest = format!(
        "over = '{{{{params.items}}}}'\nconcurrency = {concurrency}\nsteps = [{{ id = 'one', {step} }}]"
    );
    Ok(fs::write(folder.join("preset.toml"), format!("{head}\n{rest}"))?)
}

fn items(count: usize) -> String {
    format!("items={}", vec!["item"; count].join(","))
}

/// About 20 chunks a second.
fn stream(paragraphs: usize) -> Say {
    Say::text(("A sentence of an answer that goes on. ".repeat(4) + "\n\n").repeat(paragraphs))
        .paced(Duration::from_millis(50))
}

/// A run of many steps less a run of few, for each further step.
fn step(coppice: &Coppice, folder: &Path) -> Result<Duration> {
    let run = |count| -> Result<(Duration, u32)> {
        let (time, printed) =
            timed(|| output(&mut coppice.command(folder, &["workflow", "start", "steps", &items(count)])))?;
        let steps =
            serde_json::from_str::<Value>(&printed)?["spent"]["steps"].as_u64().context("no steps")?;
        Ok((time, steps as u32))
    };
    let (few, many) = (run(1)?, run(ITEMS)?);
    Ok(many.0.saturating_sub(few.0) / (many.1 - few.1))
}

pub fn measure(table: &mut Table) -> Result<()> {
    let (coppice, folder, model) = (Coppice::new()?, scratch()?, ScriptedModel::start());
    save(&coppice, "steps", 1, "kind = 'tool', action = 'value', with = '{{item}}'")?;
    save(&coppice, "crowd", MEMBERS, "kind = 'agent', role = 'hand', prompt = 'Work on {{item}}'")?;
    progress("Coppice: 1,000 steps");
    table.within("A step of a run, among 1,000", median_of(3, |_| step(&coppice, folder.path()))?, 2);

    progress("Coppice: 32 members");
    model.respond_with(|_| stream(2));
    let base_url = model.base_url();
    let heap = |count| {
        peak_heap(
            coppice
                .command(folder.path(), &["workflow", "start", "crowd", &items(count)])
                .envs(Coppice::model(&base_url)),
        )
    };
    let (one, all) = (heap(1)?, heap(MEMBERS)?);
    ensure!(model.take_requests().len() == MEMBERS + 1, "not every member had its turn");
    table.add(
        "More memory for 32 members than for one",
        Amount::Bytes(all.saturating_sub(one)),
        None,
        Target::UnderMib(100),
    );
    #[cfg(target_os = "linux")]
    window::measure(table, &coppice, folder.path(), &model)?;
    Ok(())
}

#[cfg(target_os = "linux")]
mod window {
    use coppice_testkit::window::css;

    use super::*;

    /// The private memory of a process and of all below it.
    fn heap(id: u32) -> u64 {
        let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        let own = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse::<u64>().ok());
        let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
        let children: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
        1024 * own.unwrap_or(0)
            + children.split_whitespace().filter_map(|child| child.parse().ok()).map(heap).sum::<u64>()
    }

    pub fn measure(table: &mut Table, coppice: &Coppice, folder: &Path, model: &ScriptedModel) -> Result<()> {
        progress("Coppice: 32 members in the window");
        let base_url = model.base_url();
        let window = coppice.window().envs(Coppice::model(&base_url)).arg(folder).open();
        window.resize(1440, 900);
        window.type_into("Message", "/workflow");
        window.click("Send");
        window.wait_for("New run");
        let typing = || -> Result<Duration> {
            let milliseconds = window
                .script(&format!("{}\nreturn type()", crate::window::PROBES))
                .as_f64()
                .context("no time")?;
            Ok(Duration::from_secs_f64(milliseconds / 1000.0))
        };
        let (quiet, before) = (typing()?, heap(window.id()));

        model.respond_with(|_| stream(400));
        window.fill("Message", &format!("/workflow crowd {}", items(MEMBERS)));
        window.click("Send");
        model.wait_for_requests(MEMBERS);
        window.wait_until("all are at work", || {
            window.count(css(".runs-step[data-status=Running]")) == MEMBERS + 1
        });
        let busy = typing()?;
        let more = Amount::Bytes(heap(window.id()).saturating_sub(before));
        table.add(
            "More memory in the window and its core, 32 members streaming",
            more,
            None,
            Target::UnderMib(100),
        );
        let beside = Some(("none streaming", Amount::Time(quiet)));
        table.add(
            "Key press to the next frame, beside the live graph of 32 (p95)",
            Amount::Time(busy),
            beside,
            Target::None,
        );
        Ok(())
    }
}

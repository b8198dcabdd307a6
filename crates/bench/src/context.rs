//! Sessions far longer than the model's window, and what each way of compacting them costs.

use std::{fs, sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use coppice_testkit::{Received, Say, ScriptedModel};
use parking_lot::Mutex;
use serde_json::json;

use crate::{
    measure::{median, output, progress},
    scratch,
    subject::{Agent, Coppice},
    table::{Amount, Table, Target},
    turn::call,
};

const LONG_SESSION: usize = 10_000;
const FILES: usize = 400;
/// The first files are read once, at the start, and asked for at the end.
const PLANTED: usize = 100;
const SEVEN_OFF: &str = r#"disabled_plugins = ["compaction", "mind", "scoreboard", "work-state", "passport", "memory", "autopilot"]"#;
/// As the scripted model counts.
const BYTES_PER_TOKEN: usize = 4;

/// What the provider saw of one session. Sizes are in tokens.
#[derive(Default)]
struct Tally {
    steps: Vec<Duration>,
    summaries: usize,
    overflows: usize,
    /// Requests that did not extend the one before, although no summary came between them.
    breaks: usize,
    /// The last tool result in each request.
    results: Vec<String>,
    input: usize,
    cached: usize,
    last: Option<Received>,
    summarised: bool,
}

impl Tally {
    fn add(&mut self, request: Received, window: usize) {
        if request.size / BYTES_PER_TOKEN > window {
            self.overflows += 1;
            return;
        }
        self.input += request.size / BYTES_PER_TOKEN;
        if request.tools().is_empty() {
            (self.summaries, self.summarised) = (self.summaries + 1, true);
            return;
        }
        let summarised = std::mem::take(&mut self.summarised);
        if let Some(last) = &self.last {
            let has_same_tools = last.body["tools"] == request.body["tools"];
            if has_same_tools && request.messages().starts_with(last.messages()) {
                self.cached += last.size / BYTES_PER_TOKEN;
                self.steps.push(request.at - last.answered_at);
            } else {
                let header = last.body["tools"].to_string().len() + last.messages()[0].to_string().len();
                self.cached += if has_same_tools { header / BYTES_PER_TOKEN } else { 0 };
                self.breaks += usize::from(!summarised);
            }
        }
        let result = request.messages().iter().rfind(|message| message["role"] == "tool");
        self.results.push(
            result.and_then(|it| it["content"].as_str()).unwrap_or_default().chars().take(2000).collect(),
        );
        self.last = Some(request);
    }
}

fn path(file: usize) -> String {
    format!("src/part{file}/unit_{file}.rs")
}

fn identifier(file: usize) -> String {
    format!("planted_{file}_name")
}

fn read(file: usize) -> Say {
    call("read", json!({ "file_path": path(file) }))
}

/// One turn of these calls, in a folder whose files have `tokens(file)` each.
fn session(
    config: &str,
    window: usize,
    tokens: fn(usize) -> usize,
    calls: Vec<Say>,
    summary: String,
) -> Result<Tally> {
    let (coppice, folder) = (Coppice::new()?, scratch()?);
    fs::write(
        coppice.home.path().join("config.toml"),
        format!("{config}\n[models.scripted]\ncontext_window = {window}\n"),
    )?;
    for file in 0..FILES {
        let lines = "let total = items.iter().map(price).sum::<u64>() + shipping_for(&address);\n"
            .repeat(tokens(file) / 20);
        fs::create_dir_all(folder.path().join(format!("src/part{file}")))?;
        fs::write(folder.path().join(path(file)), format!("fn {}()\n{lines}", identifier(file)))?;
    }
    let (model, tally) = (Arc::new(ScriptedModel::start()), Arc::new(Mutex::new(Tally::default())));
    let (weak_model, shared, calls) = (Arc::downgrade(&model), tally.clone(), Mutex::new(calls.into_iter()));
    model.respond_with(move |request| {
        // Keeping every body would take gigabytes.
        weak_model
            .upgrade()
            .iter()
            .flat_map(|model| model.take_requests())
            .for_each(|it| shared.lock().add(it, window));
        match request {
            _ if request.size / BYTES_PER_TOKEN > window => {
                Say::status(400, "maximum context length exceeded")
            }
            _ if request.tools().is_empty() => Say::text(&summary),
            _ => calls.lock().next().unwrap_or_else(|| Say::text("Done.")),
        }
    });
    output(&mut coppice.turn(folder.path(), &model.base_url()))?;
    let mut tally = std::mem::take(&mut *tally.lock());
    model.take_requests().into_iter().for_each(|request| tally.add(request, window));
    Ok(tally)
}

pub fn measure(table: &mut Table) -> Result<()> {
    progress("One long session in a small window");
    let names: Vec<_> = (0..PLANTED).flat_map(|file| [path(file), identifier(file)]).collect();
    let reads = (0..LONG_SESSION)
        .map(|step| read(if step < PLANTED { step } else { PLANTED + step % (FILES - PLANTED) }));
    let recalls = names.iter().map(|name| call("context_recall", json!({ "query": name })));
    let long = session("", 32_000, |_| 300, reads.chain(recalls).collect(), "Nothing.".into())?;
    ensure!(
        long.results.len() == LONG_SESSION + names.len() + 1,
        "the session ended after {} steps",
        long.results.len()
    );
    let found = names
        .iter()
        .zip(&long.results[LONG_SESSION + 1..])
        .filter(|(name, result)| result.contains(*name))
        .count();
    let late = long.steps.len() - names.len() - 500;
    let around = |start: usize| Amount::Time(median(long.steps[start..start + 500].to_vec()));
    table.add(
        "Steps 9,500 to 10,000",
        around(late),
        Some(("steps 1 to 500", around(0))),
        Target::AtMostTimes(1.1),
    );
    table.note(format!(
        "{LONG_SESSION} steps in a window of 32,000 tokens: {} summaries that dropped everything, {} overflows, {} other \
         breaks in the prefix. context_recall then found {found} of {} names from the first {PLANTED} steps.",
        long.summaries,
        long.overflows,
        long.breaks,
        names.len()
    ));
    ensure!(long.overflows + long.breaks == 0 && found == names.len(), "the long session missed a target");

    progress("The context and memory plugins, on and off");
    let (mut on, mut off) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        for (config, steps) in [("", &mut on), (SEVEN_OFF, &mut off)] {
            steps.extend(
                session(config, 1_000_000, |_| 0, (0..FILES).map(read).collect(), String::new())?.steps,
            );
        }
    }
    let (on, off) = (median(on), median(off));
    table.add(
        "A `read` step with the seven plugins",
        Amount::Time(on),
        Some(("without", Amount::Time(off))),
        Target::None,
    );
    table.within("What they add", on.saturating_sub(off), 1);
    Ok(())
}

/// The same session under each mode, priced in millions of uncached input tokens.
pub fn price(table: &mut Table) -> Result<()> {
    const SUMMARY_TOKENS: usize = 2000;
    const REPLY_TOKENS: usize = 300;
    const OUTPUT_PRICE: f64 = 4.0;
    let mut lines = vec![
        "| Mode | Summary requests | Mean request | Cost, cache at 2% | Cost, cache at 10% | Cost, no cache |"
            .to_owned(),
        "| --- | --- | --- | --- | --- | --- |".into(),
    ];
    for mode in ["late", "ladder", "overflow"] {
        progress(&format!("The replay with mode = {mode}"));
        let replies = (0..FILES).map(|file| read(file).and_text("word".repeat(REPLY_TOKENS))).collect();
        let config = format!("[plugins.compaction]\nmode = \"{mode}\"");
        let tally = session(
            &config,
            128_000,
            |file| 100 + file * 7919 % 2400,
            replies,
            "word".repeat(SUMMARY_TOKENS),
        )?;
        let written = (FILES * REPLY_TOKENS + tally.summaries * SUMMARY_TOKENS) as f64 * OUTPUT_PRICE;
        let cost = |cached: f64| {
            ((tally.input - tally.cached) as f64 + tally.cached as f64 * cached + written) / 1e6
        };
        let mean = tally.input / (tally.results.len() + tally.summaries);
        lines.push(format!(
            "| {mode} | {} | {mean} | {:.2} | {:.2} | {:.2} |",
            tally.summaries,
            cost(0.02),
            cost(0.1),
            cost(1.0)
        ));
    }
    table.note(lines.join("\n"));
    Ok(())
}

//! The API under load, and another agent's hooks beside shadow git.

use std::{
    fs,
    io::Write,
    path::Path,
    process::Stdio,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use coppice_testkit::{Connection, Say, ScriptedModel, Served, wait_until};
use serde_json::{Value, json};

use crate::{
    measure::{median, median_of, output, timed},
    path_setting, scratch,
    subject::Coppice,
    table::{Amount::Time, Table, Target},
    tree::{Tree, git},
    turn,
};

const CLIENTS: usize = 16;
const HISTORY: usize = 300;
/// How long the model takes over each step.
const THINKING: Duration = Duration::from_millis(50);
const MEASURED: Duration = Duration::from_secs(4);
const HOOK_STEPS: usize = 9;

fn serve(coppice: &Coppice, folder: &Path, model: &ScriptedModel) -> Served {
    let mut command = coppice.command(folder, &["serve", "--port", "0"]);
    command.envs(Coppice::model(&model.base_url()));
    Served::start(command)
}

fn text(value: &Value) -> Result<&str> {
    value.as_str().with_context(|| format!("{value} is not a string"))
}

pub fn api(table: &mut Table) -> Result<()> {
    static STEPS: AtomicUsize = AtomicUsize::new(0);
    let (coppice, folder, model) = (Coppice::new()?, scratch()?, ScriptedModel::start());
    model.respond_with(|request| {
        if request.tools().is_empty() {
            return Say::text("A title");
        }
        let step = STEPS.fetch_add(1, Relaxed);
        let content: String = (0..20).map(|line| format!("let value_{line} = {step};\n")).collect();
        if step > HISTORY {
            thread::sleep(THINKING);
        }
        turn::call("write", json!({ "file_path": format!("src/{step}.rs"), "content": content }))
    });
    let served = serve(&coppice, folder.path(), &model);
    let mut api = served.connect();
    let workspace = api.get("/api/workspaces").json()[0]["id"].clone();
    let session = api.post("/api/sessions", json!({ "workspace": workspace })).json();
    let session = format!("/api/sessions/{}", text(&session["summary"]["id"])?);
    api.post(&format!("{session}/messages"), json!({ "text": "Keep writing" })).json();
    wait_until("the history is written", || {
        model.take_requests().is_empty() && STEPS.load(Relaxed) > HISTORY
    });

    let base = format!("/api/workspaces/{}", text(&workspace)?);
    let page = api.get(&format!("{base}/timeline?offset=1&limit={HISTORY}")).json();
    let nodes = page["timeline"]["nodes"].as_array().context("the timeline has no nodes")?;
    let diffs = nodes.iter().map(|node| Ok(format!("{base}/diff?checkpoint={}", text(&node["checkpoint"])?)));
    let (timeline, diffs) = (format!("{base}/timeline"), diffs.collect::<Result<Vec<_>>>()?);

    for (pace, pause) in
        [("20 requests a second each", Duration::from_millis(50)), ("no pause", Duration::ZERO)]
    {
        let (steps, done) = (STEPS.load(Relaxed), AtomicBool::new(false));
        let client = |number: usize, mut api: Connection| {
            thread::sleep(pause * number as u32 / CLIENTS as u32);
            let mut times = [Vec::new(), Vec::new()];
            for turn in (number * 19..).take_while(|_| !done.load(Relaxed)) {
                let start = Instant::now();
                let answer = api.get([&timeline, &diffs[turn / 2 % diffs.len()]][turn % 2]);
                times[turn % 2].push(start.elapsed());
                assert_eq!(answer.status, 200, "{}", answer.body);
                thread::sleep(pause.saturating_sub(start.elapsed()));
            }
            times
        };
        let times = thread::scope(|threads| {
            let (client, served) = (&client, &served);
            let clients: Vec<_> =
                (0..CLIENTS).map(|number| threads.spawn(move || client(number, served.connect()))).collect();
            thread::sleep(MEASURED);
            done.store(true, Relaxed);
            clients.into_iter().map(|client| client.join().ok()).collect::<Option<Vec<_>>>()
        });
        let times = times.context("a request failed")?;
        ensure!(STEPS.load(Relaxed) > steps, "the agent did not run meanwhile");
        for (kind, what) in ["Timeline", "Diff"].into_iter().enumerate() {
            let mut all: Vec<_> = times.iter().flat_map(|times| &times[kind]).copied().collect();
            all.sort();
            let what = format!("{what}, 99th percentile of {}; {CLIENTS} clients, {pace}", all.len());
            table.within(&what, all[all.len() * 99 / 100], 20);
        }
    }
    api.post(&format!("{session}/stop"), json!({})).json();
    Ok(())
}

pub fn hooks(table: &mut Table) -> Result<()> {
    let Some(source) = path_setting("COPPICE_BENCH_TREE")? else {
        table.note("Nothing was measured. Set COPPICE_BENCH_TREE, as for the section `checkpoints`.");
        return Ok(());
    };
    let tree = Tree::cut(&source, "large", usize::MAX)?;
    table.note(format!("The tree has {} tracked files.", tree.file_count));
    // The tree's own repository stands in for a shadow one that has had its slow first checkpoint.
    let shadow = median_of(HOOK_STEPS, |number| {
        tree.edit(number)?;
        let checkpoint =
            || output(git(&tree.root).args(["add", "-A"])).and(output(git(&tree.root).arg("write-tree")));
        Ok(timed(checkpoint)?.0)
    })?;
    tree.reset()?;

    let (coppice, beside) = (Coppice::new()?, Some(("shadow git's checkpoint", Time(shadow))));
    let mut measure = |how: &str, target| {
        for tool in ["Bash", "Edit"] {
            let calls = (0..=HOOK_STEPS).map(|number| step(&coppice, &tree, tool, how, number));
            let (before, after): (Vec<_>, Vec<_>) =
                calls.collect::<Result<Vec<_>>>()?.into_iter().skip(1).unzip();
            table.add(
                &format!("A hook call around `{tool}`, {how}"),
                Time(median(before).max(median(after))),
                beside,
                target,
            );
        }
        anyhow::Ok(())
    };
    measure("without the app", Target::AtMostTimes(1.0))?;
    let served = serve(&coppice, &tree.root, &ScriptedModel::start());
    wait_until("the server takes hook calls", || {
        fs::exists(coppice.home.path().join("serve/hooks")).is_ok_and(|it| it)
    });
    measure("while the app runs", Target::TimesLess(10.0))?;
    drop(served);

    let timeline = output(&mut coppice.command(&tree.root, &["timeline"]))?;
    let logged = timeline.matches("\"author\":\"agent\"").count();
    ensure!(logged == 4 * (HOOK_STEPS + 1), "only {logged} steps are on the timeline");
    Ok(())
}

/// The times of the two calls around one edit, each a whole process.
fn step(
    coppice: &Coppice,
    tree: &Tree,
    tool: &str,
    run: &str,
    number: usize,
) -> Result<(Duration, Duration)> {
    let call = |event: &str| {
        let input = json!({
            "hook_event_name": event, "session_id": run, "cwd": tree.root, "tool_name": tool,
            "tool_use_id": format!("{tool}{number}"),
            "tool_input": { "command": tree.edit_command(number), "file_path": tree.edited[number] },
        });
        let mut command = coppice.command(&tree.root, &["hook"]);
        command.env_remove("CLAUDE_PROJECT_DIR").stdin(Stdio::piped()).stdout(Stdio::null());
        let (time, status) = timed(|| {
            let mut child = command.spawn()?;
            child.stdin.take().context("no input")?.write_all(input.to_string().as_bytes())?;
            Ok(child.wait()?)
        })?;
        ensure!(status.success(), "a hook call failed");
        Ok(time)
    };
    let before = call("PreToolUse")?;
    tree.edit(number)?;
    Ok((before, call("PostToolUse")?))
}

//! Driving any preset from the command line, and killing it after each entry of its journal.

use std::fmt::Debug;

use coppice_testkit::{Received, Say};
use serde_json::Value;

use crate::rig::{Ran, Rig, text_of};

/// How many of a run's entries are tried, unless `COPPICE_KILL_ALL` is set.
const SAMPLED_KILLS: u64 = 3;
const MAX_GATES: usize = 50;

/// Saves one of the person's own presets, with a prompt `You are the <role>.` for each of its roles.
pub fn preset(rig: &Rig, id: &str, toml: &str) {
    let folder = rig.home().join("workflows").join(id);
    std::fs::create_dir_all(folder.join("roles")).unwrap();
    std::fs::write(folder.join("preset.toml"), toml).unwrap();
    for role in toml.lines().filter_map(|line| line.trim().strip_prefix("[roles.")?.strip_suffix(']')) {
        std::fs::write(folder.join(format!("roles/{role}.md")), format!("You are the {role}.")).unwrap();
    }
}

/// `coppice workflow ARGUMENTS --json`, whatever its exit status.
#[track_caller]
pub fn workflow(rig: &Rig, arguments: &[&str]) -> Value {
    rig.coppice(&[&["workflow"], arguments, &["--json"]].concat()).json()
}

#[track_caller]
pub fn assert_status(run: &Value, status: &str) {
    assert_eq!(run["status"], status, "{}\n{:#}\n{:#}", run["reason"], run["gates"], run["steps"]);
}

/// Answers the first waiting gate.
#[track_caller]
pub fn answer(rig: &Rig, run: &Value, choice: &str) -> Value {
    assert_status(run, "waiting");
    workflow(rig, &["answer", &text_of(&run["id"]), choice, "--gate", &text_of(&run["gates"][0]["key"])])
}

/// The member that a request is from. It is empty for a side call and for the chat.
pub fn member(request: &Received) -> String {
    let text = request.text();
    let before = text.split_once(", with the role ").and_then(|(before, _)| before.rsplit_once("You are "));
    before.map(|(_, member)| member.to_owned()).unwrap_or_default()
}

/// A member's messages since its last full reply, which are those of the step that it is at.
fn this_step(request: &Received) -> &[Value] {
    let is_reply = |it: &Value| it["role"] == "assistant" && it.get("tool_calls").is_none();
    let messages = request.messages();
    &messages[messages.iter().rposition(is_reply).map_or(0, |at| at + 1)..]
}

fn texts(messages: &[Value], role: &str) -> Vec<String> {
    let text = |it: &Value| it["content"].as_str().map_or_else(|| it["content"].to_string(), String::from);
    messages.iter().filter(|it| it["role"] == role).map(text).collect()
}

/// What a member was told for this step: its prompt, and any mail.
pub fn told(request: &Received) -> String {
    texts(this_step(request), "user").join("\n")
}

/// The results of this step's tool calls, without those that a kill cut short.
pub fn results(request: &Received) -> Vec<String> {
    texts(this_step(request), "tool").into_iter().filter(|text| !text.starts_with("Interrupted")).collect()
}

/// Makes these calls one after another, again if one was cut short, and then gives the reply.
pub fn calls_then(request: &Received, calls: impl IntoIterator<Item = Say>, reply: &str) -> Say {
    calls.into_iter().nth(results(request).len()).unwrap_or_else(|| Say::text(reply))
}

/// Runs commands until the run is complete. `choose` answers each gate. `None` if a command was killed.
fn to_the_end(
    rig: &Rig,
    first: &[&str],
    kill_at: u64,
    choose: &dyn Fn(&Value) -> &'static str,
) -> Option<Value> {
    let mut arguments: Vec<String> = first.iter().map(|word| (*word).into()).collect();
    for _ in 0..MAX_GATES {
        let mut command = rig.command(&["--json"]);
        let ran = Ran::of(
            command.args(&arguments).env("COPPICE_KILL_AT_ENTRY", kill_at.to_string()).spawn().unwrap(),
        );
        if ran.code == -1 {
            return None;
        }
        let run = workflow(rig, &["status"]);
        if run["status"] != "waiting" {
            assert_status(&run, "complete");
            return Some(run);
        }
        let gate = &run["gates"][0];
        let words =
            ["workflow", "answer", &text_of(&run["id"]), choose(gate), "--gate", &text_of(&gate["key"])];
        arguments = words.map(String::from).into();
    }
    panic!("the run never stops asking");
}

/// Runs `coppice START...` to its end, and then again for each entry of its journal, with a `kill -9` just
/// after that entry and a resume. Each time `outcome` must be the same, and the model may get a request
/// twice only for a step that the kill cut short.
///
/// `prepare` makes a rig whose model answers by what it is asked, as with [`calls_then`]. `choose` answers a
/// gate. By default a few entries are tried; with `COPPICE_KILL_ALL` set, all are. Answers with the outcome.
pub fn kill_at_each_entry<T: PartialEq + Debug>(
    prepare: impl Fn() -> Rig,
    start: &[&str],
    choose: impl Fn(&Value) -> &'static str,
    outcome: impl Fn(&Rig, &Value) -> T,
) -> T {
    let rig = prepare();
    let whole = to_the_end(&rig, start, 0, &choose).expect("nothing killed it");
    let (expected, requests, entries) =
        (outcome(&rig, &whole), rig.model.requests().len(), whole["revision"].as_u64().unwrap());
    let kills: Vec<u64> = match std::env::var_os("COPPICE_KILL_ALL") {
        Some(_) => (1..=entries).collect(),
        None => (1..=SAMPLED_KILLS).map(|nth| nth * entries / (SAMPLED_KILLS + 1)).collect(),
    };
    for entry in kills {
        eprintln!("kill after entry {entry} of {entries}");
        let rig = prepare();
        // With steps side by side, a run can have a few entries fewer.
        if to_the_end(&rig, start, entry, &choose).is_some() {
            assert!(
                entry > entries / 2,
                "entry {entry} was not reached: only a debug build can be killed so"
            );
            continue;
        }
        let killed = workflow(&rig, &["status"]);
        let is_cut = |step: &&Value| {
            ["agent", "side_call"].iter().any(|kind| step["kind"] == *kind)
                && ["running", "interrupted"].iter().any(|status| step["status"] == *status)
        };
        let cut = killed["steps"].as_array().unwrap().iter().filter(is_cut).count();
        let resumed = to_the_end(&rig, &["workflow", "resume", &text_of(&killed["id"])], 0, &choose).unwrap();
        assert_eq!(outcome(&rig, &resumed), expected, "after a kill at entry {entry}");
        let asked = rig.model.requests().len();
        assert!(
            asked <= requests + cut,
            "a kill at entry {entry} cut {cut} steps, and {requests} requests became {asked}"
        );
    }
    expected
}

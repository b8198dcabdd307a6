//! The workflow engine, through presets that the tests write.

mod clocks;
mod gates;
pub mod harness;
mod presets;
mod teams;

use coppice_host::Caller;
use coppice_protocol::{ActOnRun, ErrorCode, GetRun, ListRuns, RunAction, RunStatus};
use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};

use self::harness::*;
use crate::rig::*;

/// One step of most kinds.
pub const BOOK: &str = r#"
name = "Booklet"
description = "Writes a booklet, a chapter at a time."
title = "A booklet on {{params.topic}}"
[[params]]
name = "topic"
required = true
[roles.outliner]
reply = { type = "array", minItems = 1, items = { type = "string" } }
[roles.writer]
tools = ["read", "write"]
writes = ["book/*.md"]
[roles.critic]
count = 2

[[steps]]
id = "outline"
title = "Outline"
kind = "side_call"
role = "outliner"
prompt = "Outline {{params.topic}}"
[[steps]]
id = "chapters"
title = "Chapters"
kind = "map"
over = "{{steps.outline}}"
steps = [{ id = "write", kind = "agent", role = "writer", prompt = "Write the chapter <{{item}}>" }]
[[steps]]
id = "vote"
title = "Critics"
kind = "ballot"
roles = ["critic"]
prompt = "Is it good?"
[[steps]]
id = "review"
title = "Final review"
kind = "gate"
that = "steps.vote.value == 1"
files = ["book/oak.md"]
human = "The critics agree. **Publish** the booklet?"
[[steps]]
id = "index"
title = "Index"
kind = "tool"
action = "write"
with = { path = "book/index.txt", text = "{{steps.chapters}}" }
"#;

pub fn book() -> Rig {
    let rig = Rig::new();
    write_a_book(&rig);
    rig
}

/// Saves [`BOOK`], and has the model play its roles.
pub fn write_a_book(rig: &Rig) {
    preset(rig, "book", BOOK);
    rig.model.respond_with(|request| {
        let told = told(request);
        let chapter = told.rsplit_once("chapter <").and_then(|(_, rest)| rest.split_once('>'));
        match (member(request).as_str(), chapter) {
            (_, Some((name, _))) => calls_then(
                request,
                [write(&format!("book/{name}.md"), &format!("# The {name}\n\nIt grows back.\n"))],
                name,
            ),
            ("", _) if told.contains("Outline trees") => Say::text("```json\n[\"oak\", \"ash\"]\n```"),
            ("", _) => Say::text("Noted."),
            _ => Say::text(r#"{"value": 1, "reason": "It is."}"#),
        }
    });
}

pub fn id(run: &Value) -> String {
    text_of(&run["id"])
}

#[track_caller]
pub fn step<'a>(run: &'a Value, key: &str) -> &'a Value {
    run["steps"]
        .as_array()
        .unwrap()
        .iter()
        .find(|step| step["key"] == key)
        .unwrap_or_else(|| panic!("no {key}: {run:#}"))
}

/// A preset of side calls, one after another, whose prompts are their ids.
fn chain(rig: &Rig, ids: &[&str]) {
    let step =
        |id: &&str| format!("[[steps]]\nid = '{id}'\nkind = 'side_call'\nrole = 'oracle'\nprompt = '{id}'\n");
    preset(rig, "chain", &format!("[roles.oracle]\n{}", ids.iter().map(step).collect::<String>()));
}

fn prompts(rig: &Rig) -> Vec<String> {
    rig.model.requests().iter().map(|request| request.last_text()).collect()
}

#[test]
fn a_run_killed_after_any_entry_resumes_to_the_same_result() {
    let outcome =
        |rig: &Rig, run: &Value| (rig.read("book/index.txt"), rig.read("book/ash.md"), run["result"].clone());
    let (index, ..) =
        kill_at_each_entry(book, &["workflow", "start", "book", "topic=trees"], |_| "approve", outcome);
    assert_eq!(index, "- oak\n- ash");
}

#[test]
fn a_failed_run_resumes_at_its_failure_and_a_retry_takes_the_later_steps_along() {
    let rig = Rig::new();
    chain(&rig, &["a", "b", "c"]);
    rig.model.push(Say::text("A"));
    rig.model.push(Say::status(401, "no"));
    rig.model.respond_with(|_| Say::text("Fine"));
    let failed = rig.coppice(&["workflow", "start", "chain", "--json"]);
    assert_eq!((failed.code, &failed.json()["reason"]["code"]), (1, &json!("auth")), "{failed:?}");
    assert_eq!(step(&failed.json(), "c")["status"], "pending");

    // The run has its own copy of the preset.
    chain(&rig, &["x"]);
    let run = id(&failed.json());
    assert!(rig.coppice(&["workflow", "resume", &run[..5]]).succeeded().out.ends_with("Fine\n"));
    assert_status(&workflow(&rig, &["retry", &run, "b"]), "complete");
    assert_eq!(prompts(&rig), ["a", "b", "b", "c", "b", "c"]);
    assert_eq!(rig.json(&["workflow", "status", &run, "--step", "a"]), "A");
    assert_eq!(rig.json(&["sessions"]), json!([]), "side calls need no session");
    rig.json(&["workflow", "delete", &run]);
    assert_eq!(workflow(&rig, &["list"])["runs"], json!([]));
}

#[test]
fn a_spent_budget_pauses_the_run_until_the_person_grants_it_again() {
    let rig = Rig::new();
    chain(&rig, &["a", "b", "c"]);
    rig.model.respond_with(|_| Say::text("Fine"));
    let paused = workflow(&rig, &["start", "chain", "--steps", "2"]);
    assert_eq!(paused["reason"]["message"], "The run has spent its budget of steps.");
    assert_eq!(prompts(&rig), ["a", "b"]);
    assert_eq!(workflow(&rig, &["resume", &id(&paused)])["budget"]["steps"], 4);

    let paused = workflow(&rig, &["start", "chain", "--tokens", "1"]);
    assert_eq!(paused["reason"]["message"], "The run has spent its budget of tokens.");
    assert_eq!(prompts(&rig), ["a", "b", "c", "a"]);
}

#[test]
fn another_process_pauses_changes_and_cancels_a_run() {
    let rig = Rig::new();
    let steps = "[[steps]]\nid = 'think'\nkind = 'agent'\nrole = 'sage'\nprompt = 'Think'\n\
                 [[steps]]\nid = 'tell'\nkind = 'tool'\naction = 'value'\nwith = '{{params.n}}'";
    preset(
        &rig,
        "slow",
        &format!("[[params]]\nname = 'n'\ntype = 'integer'\ndefault = 1\n[roles.sage]\n{steps}"),
    );
    rig.model.push(Say::text("Hm").stall());
    let driver = rig.spawn(&["workflow", "start", "slow", "--json"]);
    rig.model.wait_for_requests(1);
    let run = id(&workflow(&rig, &["status"]));
    rig.json(&["workflow", "message", &run, "sage", "Be", "brief"]);
    rig.json(&["workflow", "set", &run, "N=7"]);
    assert_status(&workflow(&rig, &["pause", &run]), "paused");
    assert_eq!(step(&Ran::of(driver).json(), "think")["status"], "interrupted");

    rig.model.push(Say::text("Done"));
    let done = workflow(&rig, &["resume", &run]);
    assert_eq!((&done["result"], &done["mail"][0]["unread"]), (&json!(7), &json!([])));
    assert!(rig.model.last_request().text().contains("from the user:\n> Be brief"));

    rig.model.push(Say::text("Hm").stall());
    let driver = rig.spawn(&["workflow", "start", "slow", "--json"]);
    rig.model.wait_for_requests(3);
    let run = id(&workflow(&rig, &["status"]));
    rig.json(&["workflow", "cancel", &run]);
    assert_status(&Ran::of(driver).json(), "aborted");
    rig.coppice(&["workflow", "resume", &run]).failed_with("was cancelled");
}

#[test]
fn an_interrupted_command_runs_again_only_if_the_person_says_so() {
    let rig = Rig::new();
    let command = "echo {{params.word}} >> log; test -e go || sleep 600";
    let step = format!(
        "[[steps]]\nid = 'send'\nkind = 'tool'\naction = 'command'\nwith = {{ command = '{command}' }}"
    );
    preset(&rig, "send", &format!("[[params]]\nname = 'word'\n{step}"));
    for (choice, lines) in [("skip", 1), ("repeat", 2)] {
        ["log", "go"].into_iter().for_each(|file| _ = std::fs::remove_file(rig.root().join(file)));
        let mut driver = rig.spawn(&["workflow", "start", "send", "word=it's $(id); x"]);
        wait_until("the command has begun", || rig.exists("log") && rig.read("log").ends_with('\n'));
        driver.kill().and_then(|()| driver.wait()).unwrap();
        rig.write("go", "");
        let killed = workflow(&rig, &["status"]);
        assert_status(&killed, "paused");
        assert_status(&answer(&rig, &workflow(&rig, &["resume", &id(&killed)]), choice), "complete");
        assert_eq!(rig.read("log"), "it's $(id); x\n".repeat(lines));
    }
}

#[test]
fn the_agent_starts_a_run_and_hears_its_end_but_only_a_person_answers_it() {
    let rig = book();
    let start = json!({ "action": "start", "preset": "book", "params": { "topic": "trees" } });
    // One reply, so that no member can take the second call from the queue.
    rig.model.push(
        Say::call("workflow", start).and_call("workflow", json!({ "action": "answer", "choice": "approve" })),
    );
    let window = rig.window();
    let session = window.new_session();
    window.turn(&session, "Use the booklet workflow");
    let run = window.call(ListRuns::default())[0].id.clone();
    let detail = || window.call(GetRun { run: run.clone() });
    wait_until("the gate waits", || detail().summary.status == RunStatus::Waiting);
    assert!(rig.said(session.as_str(), "tool")[1].contains("Invalid arguments"));

    let action = RunAction::Answer { gate: String::new(), choice: "approve".into(), note: String::new() };
    let request = ActOnRun { run: run.clone(), action, attended: false };
    assert_eq!(
        window.runtime.block_on(window.host.call(Caller::Program, request)).unwrap_err().code,
        ErrorCode::Forbidden
    );
    // The window drives the run, and takes the answer from the journal.
    assert_status(&workflow(&rig, &["answer", &run, "approve"]), "complete");
    wait_until("the agent is told", || rig.model.last_request().text().contains("Result: book/index.txt"));
}

#[test]
fn a_session_that_uses_no_workflow_is_offered_none_of_its_tools() {
    let rig = Rig::new();
    rig.start("Hello", []);
    let is_ours = |tool: &String| {
        ["workflow", "wave_", "team_", "mailbox", "assign_"].iter().any(|it| tool.starts_with(it))
    };
    assert_eq!(rig.model.last_request().tools().into_iter().find(is_ours), None);
}

#[test]
fn a_rewind_pauses_the_run_and_takes_back_its_files_but_not_its_journal() {
    let rig = book();
    let start = json!({ "action": "start", "preset": "book", "params": { "topic": "trees" } });
    rig.model.push(Say::call("workflow", start));
    let session = text_of(&rig.json(&["run", "Use the workflow"])["session"]);
    let before = workflow(&rig, &["status"]);
    assert_status(&before, "waiting");

    let preview = rig.coppice(&["rewind", &session, "--to", "1"]);
    assert_eq!((preview.out + &preview.err).matches("\"A booklet on trees\" will be paused").count(), 1);
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    let after = workflow(&rig, &["status"]);
    assert_status(&after, "paused");
    assert!(!rig.exists("book/oak.md") && step(&after, "chapters")["status"] == "done");

    let resumed = workflow(&rig, &["resume", &id(&after)]);
    let findings: Vec<_> =
        resumed["gates"].as_array().unwrap().iter().map(|gate| &gate["findings"][0]["text"]).collect();
    assert_eq!(findings, ["book/oak.md does not exist."], "the gate that read the file has lapsed");
}

#[test]
fn a_rollback_of_a_file_that_a_run_uses_pauses_it() {
    let rig = book();
    let checkpoint = text_of(&rig.json(&["snapshot"])["checkpoint"]);
    rig.write("other.txt", "x");
    rig.json(&["run", "/workflow book trees"]);
    rig.json(&["rollback", &checkpoint, "other.txt", "--yes"]);
    assert_status(&workflow(&rig, &["status"]), "waiting");
    rig.json(&["rollback", &checkpoint, "--yes"]);
    assert_eq!(workflow(&rig, &["status"])["reason"]["message"], "Files that it uses were restored.");
}

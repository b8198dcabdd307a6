//! The memory autopilot.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use coppice_protocol::Delivery;
use coppice_testkit::{Received, Say, mcp_server, wait_until};
use serde_json::{Value, json};

use crate::{
    rig::{Rig, bash},
    work_state::command,
};

fn is_extraction(request: &Received) -> bool {
    request.text().contains("<transcript>")
}

fn transcripts(rig: &Rig) -> Vec<String> {
    rig.model.requests().iter().filter(|request| is_extraction(request)).map(Received::last_text).collect()
}

/// Enough to be worth reading.
pub fn long(text: &str) -> String {
    format!("{text} {}", "and so on ".repeat(25))
}

pub fn fact(title: &str, content: &str) -> Value {
    json!({ "entry_type": "fact", "description": title, "content": content, "tags": ["Dev Server"], "messages": ["m1"] })
}

fn found(entries: impl IntoIterator<Item = Value>) -> Say {
    Say::text(Value::from_iter(entries).to_string())
}

fn folder(rig: &Rig) -> PathBuf {
    rig.home().join("vault/projects/shop")
}

fn facts(rig: &Rig) -> Vec<String> {
    let files = folder(rig).join("facts").read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> = files
        .map(|file| file.file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".md"))
        .collect();
    names.sort();
    names
}

pub fn with_autopilot(idle_seconds: u32) -> Rig {
    let rig = Rig::new();
    rig.write("package.json", r#"{ "name": "Shop" }"#);
    rig.write(
        rig.home().join("config.toml"),
        format!("[plugins.autopilot]\nidle_seconds = {idle_seconds}\n"),
    );
    command(&rig, "/autopilot on");
    rig
}

/// A turn, and the extraction as its process ends.
fn turn(rig: &Rig, session: Option<&str>, text: &str, extraction: Say) -> String {
    rig.script([]);
    rig.model.push(extraction);
    let (prompt, mut arguments) = (long(text), vec!["run"]);
    arguments.extend(session.into_iter().flat_map(|session| ["--session", session]).chain([&*prompt]));
    crate::rig::text_of(&rig.json(&arguments)["session"])
}

#[test]
fn it_reads_only_while_it_is_on_and_each_span_once_without_secrets() {
    let rig = with_autopilot(3600);
    command(&rig, "/autopilot off");
    let session = rig.start(&long("Said while off"), []);
    assert_eq!(transcripts(&rig).len(), 0);

    command(&rig, "/autopilot on");
    let before = rig.tree();
    let mut odd = [fact("Odd", "Unknown type"), fact("Invented", "No such message")];
    (odd[0]["entry_type"], odd[1]["messages"]) = (json!("rumour"), json!(["m1", "m99"]));
    let fenced =
        format!("```json\n{}\n```", json!([fact("Port: dev", "It listens on 8080."), odd[0], odd[1]]));
    turn(&rig, Some(&session), "First PASSWORD=hunter2hunter2", Say::text(fenced));
    turn(
        &rig,
        Some(&session),
        "Second port",
        found([fact("Again", " it LISTENS on 8080."), fact("Port dev", "Tests use 9090.")]),
    );
    let read = transcripts(&rig);
    assert!(
        read[0].contains("First PASSWORD=[redacted]")
            && !read[0].contains("while off")
            && !read[1].contains("First"),
        "{read:?}"
    );
    assert!(read[1].contains("- It listens on 8080.") && rig.tree() == before);
    assert_eq!(facts(&rig), ["port-dev-2.md", "port-dev.md"]);
    let text = rig.read(folder(&rig).join("facts/port-dev.md"));
    assert!(text.starts_with("---\ntype: Fact\ntitle: \"Port: dev\"\ndescription: \"Port: dev\"\ntags: [\"dev-server\"]\ntimestamp: "), "{text}");
    assert!(rig.model.requests().iter().any(|request| request.tools().contains(&"memory_search".into())));
}

#[test]
fn a_cut_off_answer_stays_queued_and_a_long_session_is_read_to_its_end() {
    let rig = with_autopilot(3600);
    let cut = || Say::text("[{\"entry_type\"").finish("length");
    let session = turn(&rig, None, &"one ".repeat(2900), cut());
    turn(&rig, Some(&session), &"two ".repeat(2900), cut());
    turn(&rig, Some(&session), &format!("{} the very end", "six ".repeat(2900)), cut());
    assert!(command(&rig, "/autopilot").contains("was cut off") && facts(&rig).is_empty());
    rig.model.take_requests();
    [found([]), found([fact("End", "The end matters.")])].into_iter().for_each(|say| rig.model.push(say));
    assert!(!command(&rig, "/autopilot now").contains("still to read"));
    assert!(transcripts(&rig)[1].contains("the very end") && facts(&rig) == ["end.md"]);
}

#[test]
fn a_stop_between_extraction_and_storage_yields_one_entry() {
    let rig = with_autopilot(3600);
    // A file in the place of a folder stops the work after the model has answered.
    let mut second = fact("Why", "Because.");
    second["entry_type"] = json!("learning");
    let (gate, obstacle) = (coppice_testkit::Gate::new(), folder(&rig).join("learnings"));
    rig.script([]);
    rig.model.push(found([fact("Port", "8080."), second]).after(&gate));
    let mut running = rig.spawn(&["run", &long("Work")]);
    rig.model.wait_for_requests(2);
    rig.write(&obstacle, "");
    gate.open();
    running.wait().unwrap();
    std::fs::remove_file(&obstacle).unwrap();
    assert!(command(&rig, "/autopilot now").contains("To review (2)") && transcripts(&rig).len() == 1);

    rig.script([]);
    rig.model.push(Say::text("[").stall());
    let mut killed = rig.spawn(&["run", &long("More")]);
    rig.model.wait_for_requests(4);
    killed.kill().unwrap();
    killed.wait().unwrap();
    rig.model.push(found([fact("Later", "Read again.")]));
    assert!(command(&rig, "/autopilot now").contains("To review (3)"));
}

#[test]
fn idleness_a_real_commit_and_a_summary_each_start_a_reading() {
    let rig = with_autopilot(3600);
    rig.git(&["init", "-q"]);
    let steps = Arc::new(Mutex::new(Vec::new()));
    let next = steps.clone();
    rig.model.respond_with(move |request| match is_extraction(request) {
        true => found([]),
        false => next.lock().unwrap().pop().unwrap_or_else(|| Say::text("Done.")),
    });
    let core = rig.window();
    let session = core.new_session();
    core.send(&session, "/permission danger-full-access", Delivery::Queue);
    let run = |text: &str, flags: &str| {
        steps
            .lock()
            .unwrap()
            .push(bash(&format!("git -c user.name=t -c user.email=t@example.com commit -m x {flags}")));
        core.turn(&session, &long(text).repeat(8));
    };
    run("Failed", "");
    run("Committed", "--allow-empty");
    wait_until("the commit is read", || !transcripts(&rig).is_empty());
    assert!(transcripts(&rig)[0].contains("Failed") && transcripts(&rig)[0].contains("Committed"));

    rig.write("a.txt", "a\n");
    steps.lock().unwrap().push(crate::git::commit("feat: a", &["a.txt"]));
    core.turn(&session, &long("By the tool").repeat(8));
    wait_until("its commit is read", || transcripts(&rig).iter().any(|text| text.contains("By the tool")));

    core.turn(&session, &long("Summarised"));
    core.turn(&session, "/compact");
    wait_until("the summarised span is read", || {
        transcripts(&rig).iter().any(|text| text.contains("Summarised"))
    });

    rig.write(rig.home().join("config.toml"), "[plugins.autopilot]\nidle_seconds = 0\n");
    core.turn(&session, &long("Idle"));
    wait_until("the idle session is read", || transcripts(&rig).iter().any(|text| text.contains("Idle")));
}

#[test]
fn a_rewind_flags_entries_and_drops_what_was_still_queued() {
    let rig = with_autopilot(3600);
    let session =
        turn(&rig, None, "First", found([fact("Sound", "The cache is shared between several workers.")]));
    turn(&rig, Some(&session), "Second", found([fact("Rash", "The cache is lost.")]));
    turn(&rig, Some(&session), "Third", Say::status(400, "{}"));
    assert!(command(&rig, "/memory search cache").starts_with("vault/facts/rash.md"));
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    let hits = command(&rig, "/memory search cache");
    assert!(
        hits.starts_with("vault/facts/sound.md")
            && hits.contains("Rash (not reviewed) (from a rewound turn)"),
        "{hits}"
    );
    assert!(!command(&rig, "/autopilot now").contains("still to read") && transcripts(&rig).len() == 3);
    rig.json(&["redo", &session, "--yes"]);
    assert!(!command(&rig, "/autopilot").contains("rewound"));
}

#[test]
fn the_inbox_accepts_edits_supersedes_and_deletes() {
    let rig = with_autopilot(3600);
    let entries = || {
        found([
            fact("Old", "The server listens on 8080."),
            fact("New", "The server listens on 9090."),
            fact("Junk", "Junk."),
        ])
    };
    turn(&rig, None, "Work", entries());
    assert!(command(&rig, "/autopilot accept facts/old.md").contains("Much like facts/old.md"));
    command(&rig, "/autopilot supersede facts/new.md facts/old.md");
    command(&rig, "/autopilot edit facts/new.md The server listens on 7070.");
    command(&rig, "/autopilot delete facts/junk.md");
    rig.coppice(&["run", "/autopilot delete ../../../config.toml"]).failed_with("no entry");
    turn(&rig, None, "The same again", entries());
    assert_eq!(facts(&rig), ["new.md", "old.md"]);
    let hits = command(&rig, "/memory search server");
    assert!(hits.ends_with("7070.") && !hits.contains("8080") && !hits.contains("not reviewed"), "{hits}");
}

#[test]
fn an_mcp_vault_gets_accepted_entries_once_it_is_back() {
    let rig = with_autopilot(3600);
    let ([node, script], calls) = (mcp_server(), rig.path().join("calls"));
    let serve = |mode: &str| {
        let server = json!({ "command": node, "args": [script], "env": { "MODE": mode, "CALLS": calls, "TOOLS": "store_fact" } });
        rig.write(rig.home().join("mcp.json"), json!({ "mcpServers": { "vault": server } }).to_string());
    };
    command(&rig, "/autopilot server vault");
    turn(&rig, None, "Work", found([fact("Port", "8080."), fact("Unreviewed", "Not yet.")]));
    serve("crash");
    command(&rig, "/autopilot accept facts/port.md");
    assert!(command(&rig, "/autopilot").contains("Unsent: 1.\nThe last try failed"));
    serve("");
    assert!(command(&rig, "/autopilot now").contains("Unsent: 0."));
    command(&rig, "/autopilot now");
    let arguments =
        json!({ "project": "shop", "content": "8080.", "description": "Port", "tags": ["dev-server"] });
    assert_eq!(
        serde_json::from_str::<Value>(&rig.read(&calls)).unwrap(),
        json!({ "name": "store_fact", "arguments": arguments })
    );
}

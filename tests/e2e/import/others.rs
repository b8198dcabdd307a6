//! Claude Code's transcripts and Codex's rollouts.

use coppice_protocol::OriginKind;
use serde_json::{Value, json};

use super::{
    ids,
    logs::{Claude, codex, jsonl, put},
    origin, replayed,
};
use crate::rig::{Ran, Rig, text_of};

#[test]
fn a_claude_code_transcript_keeps_its_calls_rewinds_forks_and_subagents() {
    let rig = Rig::new();
    let new = || Claude { lines: Vec::new(), session: "main", cwd: rig.root(), last: Value::Null };
    let (mut log, path) = (new(), rig.root().join("a.txt"));
    log.line("user", json!({ "content": "Edit it" }));
    let edit = json!({ "file_path": path, "old_string": "two", "new_string": "2" });
    log.block("first", json!({ "type": "thinking", "thinking": "Hm.", "signature": "signed" }));
    log.block("first", json!({ "type": "tool_use", "id": "a", "name": "Edit", "input": edit }));
    log.block("first", json!({ "type": "tool_use", "id": "b", "name": "Glob", "input": { "pattern": "*" } }));
    let result =
        |id, text| json!({ "content": [{ "type": "tool_result", "tool_use_id": id, "content": text }] });
    log.line("user", result("b", "Listed."));
    log.line("user", result("a", "Edited."))["toolUseResult"] = json!({ "originalFile": "one\ntwo\n" });
    log.block("second", json!({ "type": "text", "text": "Done." }));
    let before = log.last.clone();
    log.turn("A wrong turn", "Wrong.");
    log.last = before;
    log.turn("The right turn", "Right.");
    put(&rig, "user/.claude/projects/p/main.jsonl", jsonl(&log.lines));
    log.lines.iter_mut().for_each(|line| line["sessionId"] = json!("fork"));
    log.session = "fork";
    log.turn("In the fork", "Forked.");
    log.lines.insert(
        0,
        json!({ "type": "queue-operation", "sessionId": "fork", "timestamp": "2026-09-02T00:00:00Z" }),
    );
    put(&rig, "user/.claude/projects/p/fork.jsonl", jsonl(&log.lines));
    let mut helper = new();
    helper.turn("Look around", "Looked.");
    helper.lines.iter_mut().for_each(|line| line["isSidechain"] = json!(true));
    put(&rig, "user/.claude/projects/p/main/subagents/agent-1.jsonl", jsonl(&helper.lines));

    let imported = ids(&rig.json(&["import"])["sessions"]);
    let ending_in =
        |prompt| imported.iter().find(|id| rig.said(id, "user").last().unwrap() == prompt).unwrap();
    let [main, fork, helper] = ["The right turn", "In the fork", "Look around"].map(ending_in);
    assert_eq!(rig.said(main, "user"), ["Edit it", "The right turn"]);
    assert!(rig.coppice(&["show", main]).out.contains("earlier line of 1 message\n  A wrong turn"));
    assert_eq!(origin(&rig, fork), Some((OriginKind::Fork, main.clone())));
    assert_eq!(origin(&rig, helper), Some((OriginKind::Subagent, main.clone())));
    assert_eq!(replayed(&rig, main), (vec![("a.txt".into(), 1, 1)], 0));
    rig.go_on(main, "Go on", []);
    assert_eq!(rig.results(), ["Edited.", "Listed."]);
}

#[test]
fn a_codex_fork_finds_its_history_in_its_parents_rollout() {
    let rig = Rig::new();
    let said = |role, text| {
        ("response_item", json!({ "type": "message", "role": role, "content": [{ "text": text }] }))
    };
    let event = |kind| ("event_msg", json!({ "type": kind, "num_turns": 1 }));
    let patch = "*** Begin Patch\n*** Add File: b.txt\n+one\n+two\n*** End Patch";
    let parent = [
        ("session_meta", json!({ "id": "one", "cwd": rig.root() })),
        event("task_started"),
        said("user", "<environment_context>Linux</environment_context>"),
        said("user", "Make a file"),
        (
            "response_item",
            json!({ "type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": patch }),
        ),
        (
            "response_item",
            json!({ "type": "custom_tool_call_output", "call_id": "a", "output": "Success. A b.txt" }),
        ),
        said("assistant", "Made."),
        event("task_complete"),
        event("task_started"),
        said("user", "Taken back"),
        event("turn_aborted"),
        event("thread_rolled_back"),
    ];
    let meta = json!({ "id": "two", "cwd": rig.root(), "forked_from_id": "one", "forked_from_ordinal_exclusive": 8 });
    let fork = [
        ("session_meta", meta),
        event("task_started"),
        said("user", "In the fork"),
        said("assistant", "Forked."),
    ];
    put(&rig, "user/.codex/sessions/2026/09/01/rollout-one.jsonl", codex(0, &parent));
    put(&rig, "user/.codex/sessions/2026/09/02/rollout-two.jsonl", codex(8, &fork));
    put(&rig, "user/.codex/history.jsonl", "{}\n");

    let [first, forked] = &ids(&rig.json(&["import"])["sessions"])[..] else { panic!() };
    assert_eq!(rig.said(first, "user"), ["Make a file"]);
    assert_eq!(rig.said(forked, "user"), ["Make a file", "In the fork"]);
    assert_eq!(origin(&rig, forked), Some((OriginKind::Fork, first.clone())));
    assert_eq!(replayed(&rig, forked), (vec![("b.txt".into(), 2, 0)], 0));
    rig.go_on(forked, "Go on", []);
}

#[test]
fn a_key_that_another_agent_printed_is_neither_stored_nor_sent() {
    let (rig, key) = (Rig::new(), "sk-printed-0123456789");
    let mut log = Claude { lines: Vec::new(), session: "main", cwd: rig.root(), last: Value::Null };
    log.line("user", json!({ "content": format!("Is {key} set?") }));
    log.block(
        "first",
        json!({ "type": "tool_use", "id": "a", "name": "Bash", "input": { "command": "env" } }),
    );
    log.line("user", json!({ "content": [{ "type": "tool_result", "tool_use_id": "a", "content": key }] }));
    put(&rig, "user/.claude/projects/p/main.jsonl", jsonl(&log.lines));

    let import = rig.command(&["import", "--json"]).env("COPPICE_API_KEY", key).spawn().unwrap();
    let session = &ids(&Ran::of(import).succeeded().json()["sessions"])[0];
    assert!(!rig.json(&["show", session]).to_string().contains(key));
    rig.go_on(session, "Go on", []);
    assert_eq!(rig.results(), ["[key withheld by Coppice]"]);
}

fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

#[test]
fn a_conversation_that_hooks_recorded_is_imported_only_if_its_log_holds_more() {
    let rig = Rig::new();
    crate::hook::claude_turn(&rig);
    let mut log = Claude { lines: Vec::new(), session: "one", cwd: rig.root(), last: Value::Null };
    log.turn("Tidy the shop", "The shop is tidy.");
    log.lines.iter_mut().for_each(|line| line["timestamp"] = json!(now()));
    put(&rig, "user/.claude/projects/p/one.jsonl", jsonl(&log.lines));
    let mut subagent = log.lines.clone();
    for line in &mut subagent {
        (line["isSidechain"], line["timestamp"]) = (json!(true), json!(now() + 1000));
    }
    put(&rig, "user/.claude/projects/p/one/subagents/agent-1.jsonl", jsonl(&subagent));
    let report = rig.json(&["import"]);
    assert_eq!((&report["sessions"], &report["unchanged"]), (&json!([]), &json!(2)));

    log.line("user", json!({ "content": "Said without hooks" }))["timestamp"] = json!(now() + 3_600_000);
    put(&rig, "user/.claude/projects/p/one.jsonl", jsonl(&log.lines));
    let ran = rig.coppice(&["import", "--json"]).succeeded();
    assert!(ran.err.contains("recorded only a part"), "{ran:?}");
    assert_eq!(rig.said(&ids(&ran.json()["sessions"])[0], "user"), ["Tidy the shop", "Said without hooks"]);
}

#[test]
fn the_log_of_a_guest_is_imported_only_once_its_session_is_deleted() {
    let rig = Rig::new();
    let (command, folder) = (crate::guests::command(&rig), rig.path().join("user/.scripted"));
    std::fs::create_dir_all(&folder).unwrap();
    let config = format!("[plugins.guests.bot]\ncommand = {command:?}\nfolders = [{folder:?}]");
    rig.write(rig.home().join("config.toml"), config);
    let session = text_of(&rig.json(&["run", "--guest", "bot", "Hello"])["session"]);
    let heard = rig.read(folder.join("log.jsonl"));
    let prompt: Value = serde_json::from_str(heard.lines().last().unwrap()).unwrap();
    let said = json!({ "type": "message", "role": "user", "content": [{ "text": "Hello" }] });
    let lines = [
        json!({ "type": "session_meta", "payload": { "id": prompt["params"]["sessionId"], "cwd": rig.root() } }),
        json!({ "type": "response_item", "timestamp": now(), "payload": said }),
    ];
    put(&rig, "user/.codex/sessions/rollout.jsonl", jsonl(&lines));
    assert_eq!(rig.json(&["import"])["sessions"], json!([]));
    rig.coppice(&["delete", &session, "--yes"]).succeeded();
    assert_eq!(ids(&rig.json(&["import"])["sessions"]).len(), 1);
}

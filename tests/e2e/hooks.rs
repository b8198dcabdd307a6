//! Hooks in Claude Code's format.

use coppice_protocol::{Delivery, Stop};
use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

/// From rows of event, matcher and command.
pub fn hooks(rows: &[(&str, &str, &str)]) -> String {
    let mut events = json!({});
    for (event, matcher, command) in rows {
        let group = json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] });
        events[event] = events[event].as_array().into_iter().flatten().cloned().chain([group]).collect();
    }
    format!("{:#}", json!({ "hooks": events }))
}

fn set_up(rig: &Rig, rows: &[(&str, &str, &str)]) {
    rig.write(rig.home().join("hooks.json"), hooks(rows));
}

fn prints(output: Value) -> String {
    format!("echo '{output}'")
}

const RECORD: &str = "cat >> ../inputs";

fn inputs(rig: &Rig) -> Vec<Value> {
    rig.read("../inputs").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_event_gets_its_input_and_adds_its_context() {
    let rig = Rig::new();
    let after = prints(json!({ "hookSpecificOutput": { "additionalContext": "It was linted" } }));
    let mut rows = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
        .map(|it| (it, "", RECORD))
        .to_vec();
    rows.extend([
        ("SessionStart", "startup", "echo Branch is main"),
        ("UserPromptSubmit", "", "echo \"Key: ${COPPICE_API_KEY:-none}, in $CLAUDE_PROJECT_DIR\""),
        ("PostToolUse", "Edit|Write", &after),
    ]);
    set_up(&rig, &rows);
    let session = rig.start("Write it", [write("a.txt", "a")]);
    let text = rig.model.last_request().text();
    for words in ["Branch is main", &format!("Key: none, in {}", rig.root().display()), "It was linted"] {
        assert_eq!(text.matches(words).count(), 1, "{words}: {text}");
    }
    let seen = inputs(&rig);
    assert!(seen.iter().all(|input| input["session_id"] == session.as_str()));
    let of = |event: &str| seen.iter().find(|input| input["hook_event_name"] == event).unwrap();
    assert_eq!(of("SessionStart")["source"], "startup");
    assert_eq!(of("UserPromptSubmit")["prompt"], "Write it");
    assert_eq!(of("PreToolUse")["tool_name"], "Write");
    assert_eq!(
        of("PreToolUse")["tool_input"],
        json!({ "file_path": rig.root().join("a.txt"), "content": "a" })
    );
    assert_eq!(of("PostToolUse")["tool_response"]["success"], true);
    assert_eq!(of("Stop")["last_assistant_message"], "Done.");

    rig.go_on(&session, "More", []);
    assert!(inputs(&rig).iter().any(|input| input["source"] == "resume"));
}

#[test]
fn a_refused_message_is_never_stored() {
    let rig = Rig::new();
    set_up(&rig, &[("UserPromptSubmit", "", "! grep -q password || { echo No secrets >&2; exit 2; }")]);
    let session = rig.start("Hello", []);
    rig.coppice(&["run", "--session", &session, "My password is x"]).failed_with("No secrets");
    assert_eq!(rig.said(&session, "user"), ["Hello"]);
}

#[test]
fn a_hook_can_refuse_a_call_or_ask_but_never_widen() {
    let rig = Rig::new();
    let decide = |decision| {
        prints(
            json!({ "hookSpecificOutput": { "permissionDecision": decision, "permissionDecisionReason": "Policy" } }),
        )
    };
    let (deny, ask, allow) = (decide("deny"), decide("ask"), decide("allow"));
    let rewrite = prints(json!({ "hookSpecificOutput": { "updatedInput": { "pattern": "*.rs" } } }));
    let matched = [
        ("Bash", "echo Not that >&2; exit 2"),
        ("read", &deny),
        ("Grep", &ask),
        ("Write", &allow),
        ("Glob", &rewrite),
    ];
    set_up(&rig, &matched.map(|(matcher, command)| ("PreToolUse", matcher, command)));
    let search = |tool, pattern| Say::call(tool, json!({ "pattern": pattern }));
    rig.start(
        "Go",
        [
            bash("touch x"),
            read("a"),
            search("grep", "a"),
            write("/outside.txt", ""),
            search("glob", "*"),
            search("glob", "*.rs"),
        ],
    );
    let results = rig.results();
    for (result, words) in
        results.iter().zip(["Not that", "Policy", "needs approval", "needs approval", "*.rs"])
    {
        assert!(result.starts_with("Denied") && result.contains(words), "{result}");
    }
    assert!(!results[5].starts_with("Denied") && !rig.exists("x"));
}

#[test]
fn what_a_hook_changes_after_a_call_is_rewound_with_it() {
    let rig = Rig::new();
    set_up(&rig, &[("PostToolUse", "Write", "echo tidy > a.txt; echo Too long >&2; exit 2")]);
    let session = rig.start("Write", [write("a.txt", "messy")]);
    assert!(rig.results()[0].contains("a hook objected: Too long"));
    assert_eq!(rig.read("a.txt"), "tidy\n");
    assert_eq!(actions(&rig.json(&["rewind", &session, "--to", "1", "--yes"])), ["delete a.txt"]);
}

#[test]
fn a_stop_hook_keeps_the_turn_going_within_a_bound_and_any_hook_can_end_it() {
    let rig = Rig::new();
    rig.model.respond_with(|_| Say::text("Done."));
    let block = prints(json!({ "decision": "block", "reason": "Run the tests" }));
    set_up(&rig, &[("Stop", "", &format!("grep -q '\"stop_hook_active\":true' || {block}"))]);
    rig.json(&["run", "Go"]);
    assert!(rig.model.last_request().last_text().contains("Run the tests"));
    assert_eq!(rig.model.take_requests().len(), 2);

    set_up(&rig, &[("Stop", "", &block)]);
    rig.coppice(&["run", "Go"]).failed_with("still objects after 8");
    set_up(&rig, &[("PostToolUse", "", &prints(json!({ "continue": false, "stopReason": "Enough" })))]);
    rig.model.push(write("a.txt", "a"));
    rig.coppice(&["run", "Go"]).failed_with("A hook ended the turn: Enough");
}

#[test]
fn broken_failing_and_slow_hooks_are_named_and_the_others_run() {
    let rig = Rig::new();
    let file = r#"{ "hooks": {
        "PreToolUse": [
            { "matcher": "(", "hooks": [{ "command": "exit 2" }] },
            { "hooks": [{ "command": "sleep 600.7171; exit 2", "timeout": 0.2 }, { "command": "exit 7" }] },
            { "hooks": [{ "type": "prompt", "prompt": "Is it safe?" }, { "command": "touch ../ran" }] }],
        "Notification": [{ "hooks": [] }] } }"#;
    rig.write(rig.home().join("hooks.json"), file);
    rig.write(".claude/settings.json", "{\n\"hooks\": oops }");
    rig.start("Go", [write("a.txt", "a")]);
    assert!(rig.exists("a.txt") && rig.exists("../ran"));
    wait_until("the slow hook is ended", || !is_running("sleep 600.7171"));
    let doctor = rig.coppice(&["doctor"]).succeeded().out;
    for words in [
        "line 3: the matcher",
        "line 4: PreToolUse timed out",
        "exit code 7",
        "line 5: only",
        "line 6: hooks for Notif",
        "settings.json, line 2",
    ] {
        assert!(doctor.contains(words), "{words}: {doctor}");
    }
}

#[test]
fn a_failing_hook_is_shown_once_in_the_chat_without_its_command_or_output() {
    let rig = Rig::new();
    set_up(&rig, &[("PreToolUse", "", "echo private-words; exit 7"), ("Stop", "", "exit 9")]);
    rig.script([write("a.txt", "a"), write("b.txt", "b")]);
    let ran = rig.coppice(&["run", "Go"]).succeeded();
    let shown = rig.json(&["show", &rig.only_session()]).to_string();
    for words in ["Hook failed: PreToolUse, hooks.json:", "exit code 7", "Hook failed: Stop", "exit code 9"] {
        assert_eq!([&ran.err, &shown].map(|text| text.matches(words).count()), [1, 1], "{words}: {ran:?}");
    }
    assert!(rig.exists("b.txt") && !shown.contains("private-words"));
}

#[test]
fn stop_ends_a_hook_that_hangs() {
    for event in ["SessionStart", "PreToolUse"] {
        let rig = Rig::new();
        let group = json!([{ "command": "touch ../began; sleep 600", "timeout": 600 }]);
        rig.write(rig.home().join("hooks.json"), json!({ event: group }).to_string());
        let window = rig.window();
        let session = window.new_session();
        rig.script([write("a.txt", "a")]);
        window.send(&session, "Go", Delivery::Queue);
        wait_until("the hook runs", || rig.exists("../began"));
        window.call(Stop { session });
        assert!(!rig.exists("a.txt"));
    }
}

#[test]
fn a_folders_hooks_wait_for_trust_and_stay_in_the_sandbox_and_claude_codes_wait_for_their_switch() {
    let rig = Rig::new();
    let outside = rig.path().join("user/escaped");
    rig.write(".claude/settings.json", hooks(&[("Stop", "", &format!("touch ran {}", outside.display()))]));
    rig.write(rig.path().join("user/.claude/settings.json"), hooks(&[("Stop", "", "touch theirs")]));
    rig.write(".codex/hooks.json", hooks(&[("Stop", "", "touch codex")]));
    rig.start("Go", []);
    assert!(!rig.exists("ran") && !rig.exists("codex") && !rig.exists("theirs"));
    assert!(rig.coppice(&["run", "/hooks"]).out.contains("waits for `coppice trust`"));

    rig.json(&["trust", "--yes"]);
    rig.write(rig.home().join("config.toml"), "[plugins.hooks]\nclaude_code = true");
    rig.start("Go", []);
    assert!(rig.exists("ran") && rig.exists("codex") && rig.exists("theirs") && !outside.exists());
}

#[test]
fn a_subagent_has_events_of_its_own() {
    let rig = Rig::new();
    set_up(
        &rig,
        &["SubagentStart", "SubagentStop", "Stop", "UserPromptSubmit"].map(|event| (event, "", RECORD)),
    );
    let delegate = Say::call(
        "subagent",
        json!({ "description": "Look", "prompt": "Look around", "run_in_background": false }),
    );
    let session = rig.start("Go", [delegate, Say::text("Seen.")]);
    let seen = inputs(&rig);
    let events: Vec<_> = seen.iter().map(|input| text_of(&input["hook_event_name"])).collect();
    assert_eq!(events, ["UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop"]);
    assert!(seen[2]["session_id"] == session.as_str() && seen[2]["agent_id"].is_string());
}

//! `coppice hook`: the steps of Claude Code and Codex.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::rig::{KEY, Ran, Rig, actions, text_of};

fn feed(mut command: Command, input: &[u8]) -> Ran {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    Ran::of(child)
}

fn input(rig: &Rig, event: &str, mut fields: Value) -> String {
    (fields["hook_event_name"], fields["session_id"], fields["cwd"]) =
        (json!(event), json!("one"), json!(rig.root()));
    fields.to_string()
}

#[track_caller]
pub fn hook(rig: &Rig, event: &str, fields: Value) {
    let ran = feed(rig.command(&["hook"]), input(rig, event, fields).as_bytes()).succeeded();
    assert_eq!((&*ran.out, &*ran.err), ("", ""));
}

fn command(id: &str, text: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_use_id": id, "tool_input": { "command": text }, "tool_response": { "stdout": "ran" } })
}

/// One turn of Claude Code's, with an edit by the person in the middle.
pub fn claude_turn(rig: &Rig) {
    rig.write("old.txt", "old\n");
    hook(rig, "UserPromptSubmit", json!({ "prompt": "Tidy the shop" }));
    let arguments = json!({ "file_path": rig.root().join("src/a.txt"), "content": "a\n" });
    let write = json!({ "tool_name": "Write", "tool_use_id": "1", "tool_input": arguments });
    hook(rig, "PreToolUse", write.clone());
    rig.write("src/a.txt", "a\n");
    hook(rig, "PostToolUse", write);
    rig.write("mine.txt", "mine\n");
    hook(rig, "PreToolUse", command("2", "rm old.txt"));
    std::fs::remove_file(rig.root().join("old.txt")).unwrap();
    hook(rig, "PostToolUse", command("2", "rm old.txt"));
    hook(rig, "Stop", json!({ "last_assistant_message": "The shop is tidy." }));
}

/// After the first checkpoint, as `author label: files`.
fn timeline(rig: &Rig) -> Vec<String> {
    let line = |node: &Value| {
        let files: Vec<_> = node["files"].as_array().unwrap().iter().map(text_of).collect();
        format!("{} {}: {}", text_of(&node["author"]), text_of(&node["label"]), files.join(" "))
    };
    rig.json(&["timeline"]).as_array().unwrap()[1..].iter().map(line).collect()
}

#[track_caller]
fn assert_claude_turn_can_be_undone(rig: &Rig) {
    let steps = [
        "agent Claude Code: write src/a.txt: src/a.txt",
        "person Changes made outside Coppice: mine.txt",
        "agent Claude Code: bash rm old.txt: old.txt",
    ];
    assert_eq!(timeline(rig), steps);
    let session = rig.only_session();
    assert_eq!(rig.said(&session, "assistant"), ["The shop is tidy."]);
    assert_eq!(rig.json(&["blame", "src/a.txt"])[0]["prompt"], "Tidy the shop");
    let report = rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert!(report["warnings"].to_string().contains("Claude Code keeps its own conversation"), "{report}");
    assert_eq!(
        (rig.read("old.txt"), rig.exists("src"), rig.exists("mine.txt")),
        ("old\n".into(), false, true)
    );
}

#[test]
fn a_turn_lands_on_the_timeline_and_a_rewind_keeps_the_persons_edit() {
    let rig = Rig::new();
    claude_turn(&rig);
    assert_claude_turn_can_be_undone(&rig);

    // The agent knows nothing of the rewind, and goes on. So can Coppice's own, in the same session.
    let call = command("3", &format!("echo {KEY} > b.txt"));
    for event in ["PreToolUse", "PreToolUse", "PostToolUse", "PostToolUse"] {
        hook(&rig, event, call.clone());
    }
    assert!(rig.model.requests().is_empty());
    rig.go_on(&rig.only_session(), "What happened?", []);
    assert_eq!(rig.results(), ["ran"]);
    assert!(!rig.coppice(&["show", &rig.only_session(), "--json"]).out.contains(KEY));
}

#[test]
#[cfg(unix)]
fn a_running_coppice_takes_the_calls_and_its_death_loses_none() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::new();
    let served = crate::serve::serve(&rig, &[]);
    coppice_testkit::wait_until("it listens", || rig.home().join("serve/hooks").exists());
    assert_eq!(rig.home().join("serve").metadata().unwrap().permissions().mode() & 0o777, 0o700);
    // With this in its way no other process can open the store.
    let blocker = rig.home().join("sessions.migrating");
    std::fs::remove_file(&blocker).and_then(|()| std::fs::create_dir(&blocker)).unwrap();
    claude_turn(&rig);
    std::fs::remove_dir(&blocker).unwrap();
    assert_claude_turn_can_be_undone(&rig);

    hook(&rig, "PreToolUse", command("3", "make"));
    drop(served);
    rig.write("made.txt", "made\n");
    hook(&rig, "PostToolUse", command("3", "make"));
    assert_eq!(timeline(&rig).last().unwrap(), "agent Claude Code: bash make: made.txt");
}

#[test]
fn a_call_that_never_ends_takes_none_of_the_persons_edits() {
    let rig = Rig::new();
    hook(&rig, "UserPromptSubmit", json!({ "prompt": "Build it" }));
    hook(&rig, "PreToolUse", command("refused", "rm -rf ."));
    rig.write("mine.txt", "mine\n");
    hook(&rig, "PreToolUse", command("2", "make"));
    rig.write("made.txt", "made\n");
    hook(&rig, "PostToolUseFailure", command("2", "make"));
    rig.write("later.txt", "mine too\n");
    hook(&rig, "UserPromptSubmit", json!({ "prompt": "Stop that" }));
    rig.write("last.txt", "and this\n");
    hook(&rig, "Stop", json!({}));

    let report = rig.json(&["rewind", &rig.only_session(), "--to", "1", "--yes"]);
    assert_eq!(actions(&report), ["delete made.txt", "skip later.txt", "skip mine.txt"]);
}

#[test]
fn codex_patches_are_steps_and_other_calls_are_passed_over() {
    let rig = Rig::new();
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Add File: b.txt\n+b\n*** End Patch";
    let call = json!({ "turn_id": "t", "tool_name": "apply_patch", "tool_use_id": "1", "tool_input": { "command": patch } });
    hook(&rig, "PreToolUse", json!({ "tool_name": "Read", "tool_use_id": "0" }));
    hook(&rig, "PreToolUse", json!({ "tool_name": "Bash", "tool_use_id": "0", "review_only": true }));
    hook(&rig, "SessionEnd", json!({}));
    hook(&rig, "SomethingNew", json!({}));
    let mut guest = rig.command(&["hook"]);
    guest.env("COPPICE_GUEST", "1");
    feed(guest, input(&rig, "PreToolUse", call.clone()).as_bytes()).succeeded();
    assert_eq!(rig.json(&["sessions"]), json!([]));

    hook(&rig, "PreToolUse", call.clone());
    ["a.txt", "b.txt"].iter().for_each(|name| rig.write(name, "new\n"));
    feed(rig.command(&["hook"]), format!("\u{feff}{}\r\n", input(&rig, "PostToolUse", call)).as_bytes())
        .succeeded();
    assert_eq!(timeline(&rig), ["agent Codex: edit a.txt, b.txt: a.txt b.txt"]);

    // 2 would block the agent's call.
    for bad in ["", "[1]", "{\"cwd\":\"/\"}"] {
        feed(rig.command(&["hook"]), bad.as_bytes()).failed_with("not a hook call");
    }
}

#[test]
fn installing_keeps_the_rest_of_the_settings_and_can_be_reversed() {
    let rig = Rig::new();
    let (path, own) =
        (".claude/settings.local.json", json!([{ "hooks": [{ "type": "command", "command": "true" }] }]));
    let settings = json!({ "model": "opus", "hooks": { "Stop": own } });
    rig.write(path, format!("\u{feff}{settings:#}\r\n"));
    let read = || serde_json::from_str::<Value>(&rig.read(path)).unwrap();
    rig.json(&["hook", "install", "claude-code"]);
    rig.json(&["hook", "install", "Claude-Code"]);
    let printed = rig.json(&["hook", "print", "claude-code"]);
    assert_eq!(read()["hooks"]["Stop"], json!([own[0], printed["hooks"]["Stop"][0]]));
    assert_eq!(read()["hooks"]["PreToolUse"], printed["hooks"]["PreToolUse"]);
    assert_eq!(rig.json(&["hook", "list"])[0]["installed"], true);

    // Coppice runs a trusted folder's hooks too, but not the ones that call itself.
    rig.coppice(&["trust", "--yes"]).succeeded();
    rig.start("Write", [crate::rig::write("a.txt", "a\n")]);
    rig.only_session();

    rig.json(&["hook", "remove", "claude-code"]);
    assert_eq!(read(), settings);
    rig.write(path, "{ broken");
    rig.coppice(&["hook", "install", "claude-code"]).failed_with("line 1");
    assert_eq!(rig.read(path), "{ broken");
    assert!(
        text_of(&rig.json(&["hook", "install", "codex", "--global"])["path"])
            .ends_with("user/.codex/hooks.json")
    );
}

#[test]
fn removing_the_hooks_leaves_no_empty_file_or_folder() {
    let rig = Rig::new();
    rig.write(".codex/config.toml", "");
    for (action, is_there) in [("install", true), ("remove", false)] {
        rig.json(&["hook", action, "claude-code"]);
        rig.json(&["hook", action, "codex"]);
        assert_eq!([".claude", ".codex/hooks.json"].map(|path| rig.exists(path)), [is_there; 2]);
    }
    assert!(rig.exists(".codex/config.toml"));
}

/// A real agent, with the rig's folders and no other model within its reach.
fn peer(rig: &Rig, variable: &str) -> Command {
    let mut command = Command::new(std::env::var_os(variable).unwrap());
    command.current_dir(rig.root()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", rig.path().join("user")).env("COPPICE_HOME", rig.home());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
fn assert_peer_is_undone(rig: &Rig, mut peer: Command, calls: [Say; 2], steps: [&str; 2]) {
    let calls = std::sync::Mutex::new(calls.into_iter());
    rig.model.respond_with(move |request| {
        let call = if request.tools().is_empty() { None } else { calls.lock().unwrap().next() };
        call.unwrap_or_else(|| Say::text("Done."))
    });
    let ran = Ran::of(peer.arg("Make two files").spawn().unwrap()).succeeded();
    assert_eq!(timeline(rig), steps, "{ran:#?}");
    let session = rig.only_session();
    assert_eq!(rig.said(&session, "user"), ["Make two files"]);
    assert_eq!(rig.said(&session, "assistant"), ["Done."]);
    assert_eq!(
        actions(&rig.json(&["rewind", &session, "--to", "1", "--yes"])),
        ["delete a.txt", "delete b.txt"]
    );
}

#[test]
#[ignore = "needs COPPICE_TEST_CLAUDE, the claude program"]
fn the_real_claude_code_is_undone() {
    let rig = Rig::new();
    rig.json(&["hook", "install", "claude-code"]);
    let mut claude = peer(&rig, "COPPICE_TEST_CLAUDE");
    claude
        .env("ANTHROPIC_BASE_URL", rig.model.base_url().trim_end_matches("/v1"))
        .env("ANTHROPIC_API_KEY", KEY);
    claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    claude.args(["--allowedTools", "Write,Bash", "--permission-mode", "acceptEdits", "--print"]);
    let calls = [
        Say::call("Write", json!({ "file_path": rig.root().join("a.txt"), "content": "a\n" })),
        Say::call("Bash", json!({ "command": "touch b.txt; false" })),
    ];
    let steps =
        ["agent Claude Code: write a.txt: a.txt", "agent Claude Code: bash touch b.txt; false: b.txt"];
    assert_peer_is_undone(&rig, claude, calls, steps);
}

#[test]
#[ignore = "needs COPPICE_TEST_CODEX, the codex program"]
fn the_real_codex_is_undone() {
    let rig = Rig::new();
    rig.json(&["hook", "install", "codex", "--global"]);
    let config = format!(
        "model = 'scripted'\nmodel_provider = 'script'\nsandbox_mode = 'danger-full-access'\n\
         check_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false\napps = false\n\
         [model_providers.script]\nname = 'script'\nbase_url = '{}'\n",
        rig.model.base_url()
    );
    std::fs::write(rig.path().join("user/.codex/config.toml"), config).unwrap();
    let mut codex = peer(&rig, "COPPICE_TEST_CODEX");
    // The only hooks are those that this test has just installed.
    codex.args(["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]);
    let calls =
        ["touch a.txt", "touch b.txt; false"].map(|cmd| Say::call("exec_command", json!({ "cmd": cmd })));
    let steps = ["agent Codex: bash touch a.txt: a.txt", "agent Codex: bash touch b.txt; false: b.txt"];
    assert_peer_is_undone(&rig, codex, calls, steps);
}

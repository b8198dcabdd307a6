//! Sessions that another agent runs: a scripted one, the official SDK, and real ones from npm.

use std::path::PathBuf;

use coppice_protocol::*;
use coppice_testkit::{Say, wait_until};
use serde_json::{Value, json};

use crate::rig::*;

pub fn peer(name: &str) -> String {
    format!("{}/e2e/peers/{name}", env!("CARGO_MANIFEST_DIR"))
}

pub fn npm_peers() -> String {
    std::env::var("COPPICE_NPM_PEERS").expect("COPPICE_NPM_PEERS names the folder that holds node_modules")
}

fn own_folder(rig: &Rig) -> PathBuf {
    rig.path().join("user/.scripted")
}

pub fn command(rig: &Rig) -> String {
    format!("node '{}' '{}'", peer("acp_guest.mjs"), own_folder(rig).display())
}

fn configure(rig: &Rig, text: String) {
    rig.write(rig.home().join("config.toml"), text);
}

fn set_up(rig: &Rig, more: &str) {
    let (command, folder) = (command(rig), own_folder(rig));
    std::fs::create_dir_all(&folder).unwrap();
    configure(
        rig,
        format!("[plugins.guests.bot]\nname = 'Bot'\ncommand = {command:?}\nfolders = [{folder:?}]\n{more}"),
    );
}

fn with_guest(more: &str) -> Rig {
    let rig = Rig::new();
    set_up(&rig, more);
    rig
}

#[track_caller]
fn start(rig: &Rig, text: &str) -> String {
    text_of(&rig.json(&["run", "--guest", "bot", text])["session"])
}

/// The methods that the guest was called with since this was last asked, and its last prompt.
fn heard(rig: &Rig, seen: &mut usize) -> (String, String) {
    let log = rig.read(own_folder(rig).join("log.jsonl"));
    let lines: Vec<Value> = log.lines().skip(*seen).map(|line| serde_json::from_str(line).unwrap()).collect();
    *seen += lines.len();
    let methods: Vec<_> = lines.iter().map(|line| text_of(&line["method"]).replace("session/", "")).collect();
    (methods.join(" "), lines.last().unwrap()["params"]["prompt"].to_string())
}

fn guest_session(core: &Core) -> SessionId {
    let session = core.new_session();
    core.send(&session, "/guest Bot", Delivery::Queue);
    session
}

#[track_caller]
fn wait_for_approval(core: &Core, session: &SessionId) -> Approval {
    wait_until("the guest asks", || core.detail(session).approval.is_some());
    core.detail(session).approval.unwrap()
}

fn work_and_rewind(more: &str) {
    let (rig, mut seen) = (with_guest(more), 0);
    let session =
        start(&rig, "think Hmm.\ntell First.\ntell Second.\nplan Write a\nwrite a.txt\nsay Written.");
    assert_eq!(rig.said(&session, "assistant"), ["First.", "Second.", "Written."]);
    assert!(rig.json(&["run", "--session", &session, "/todos"]).to_string().contains("[>] Write a"));
    assert_eq!(heard(&rig, &mut seen).0, "initialize new prompt");

    rig.json(&[
        "run",
        "--session",
        &session,
        "run mkdir sub && echo b > sub/b.txt && rm a.txt && echo printed\nask true",
    ]);
    let (methods, prompt) = heard(&rig, &mut seen);
    assert!(methods == "initialize load prompt" && !prompt.contains("First."), "{methods} {prompt}");
    let results = rig.said(&session, "tool");
    assert!(results[1] == "printed\n" && results[2].contains("nobody is there"), "{results:?}");
    let timeline = rig.coppice(&["timeline"]).succeeded().out;
    assert!(timeline.contains("edit a.txt") && timeline.contains("bash mkdir sub"), "{timeline}");

    let report = rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    assert!(report.to_string().contains("Bot cannot cut its own history"), "{report}");
    assert!(rig.read("a.txt") == "by the guest\n" && !rig.exists("sub"));
    rig.json(&["run", "--session", &session, "say Again."]);
    let (methods, prompt) = heard(&rig, &mut seen);
    assert!(
        methods == "initialize new prompt" && prompt.contains("Written.") && !prompt.contains("printed"),
        "{prompt}"
    );
    assert!(rig.said(&session, "context").concat().contains("is given the kept transcript"));
    assert!(rig.model.requests().is_empty());

    // A model takes over, and sees the guest's work as its own conversation.
    rig.json(&["run", "--session", &session, "/model scripted"]);
    rig.go_on(&session, "And you?", []);
    assert!(rig.model.last_request().text().contains("Written.") && rig.results().len() == 1);
}

#[test]
fn a_guests_work_is_logged_and_a_rewind_starts_it_afresh() {
    work_and_rewind("");
}

#[test]
#[ignore = "needs the packages in COPPICE_NPM_PEERS"]
fn the_official_sdk_takes_every_message() {
    work_and_rewind(&format!("env = ['NPM_PEERS={}']", npm_peers()));
}

#[test]
fn its_requests_go_to_the_person_whose_own_edits_survive_a_rewind() {
    let (rig, mut seen) = (with_guest("options = ['model=large']"), 0);
    let core = rig.window();
    let session = guest_session(&core);
    for (name, allow) in [("refused", false), ("allowed", true)] {
        core.send(&session, &format!("ask touch {name}.txt"), Delivery::Queue);
        let approval = wait_for_approval(&core, &session);
        assert_eq!(approval.subject, format!("touch {name}.txt"));
        rig.write(format!("mine-{name}.txt"), "the person's\n");
        core.call(AnswerApproval { session: session.clone(), approval: approval.id, allow });
        core.wait_until_idle(&session);
        assert_eq!(rig.exists(format!("{name}.txt")), allow);
    }
    assert_eq!(heard(&rig, &mut seen).0, "initialize new set_config_option prompt prompt");

    core.call(ChangeRules::Add {
        rules: vec!["allow bash(touch *)".into(), "deny bash(rm *)".into()],
        folder: None,
    });
    core.turn(&session, "ask touch ruled.txt\nask rm allowed.txt");
    core.turn(&session, "unreported stray.txt");
    assert!(rig.exists("ruled.txt") && rig.exists("allowed.txt"));
    let report = rig.json(&["rewind", session.as_str(), "--to", "1", "--yes"]);
    let expected = [
        "delete allowed.txt",
        "delete ruled.txt",
        "skip mine-allowed.txt",
        "skip mine-refused.txt",
        "skip stray.txt",
    ];
    assert_eq!(actions(&report), expected);
}

#[test]
fn an_edit_from_well_before_a_call_is_not_that_calls() {
    let rig = with_guest("");
    let session = start(&rig, "unreported early.txt\npause 3000\nwrite a.txt");
    assert_eq!(
        actions(&rig.json(&["rewind", &session, "--to", "1", "--yes"])),
        ["delete a.txt", "skip early.txt"]
    );
}

#[test]
fn it_is_confined_as_a_command_is_and_gets_no_key() {
    let rig = with_guest("");
    rig.git(&["init"]);
    rig.write(rig.path().join("user/.codex/auth.json"), "another guest's sign-in");
    let outside = rig.path().join("user/outside.txt");
    let tries =
        format!("run touch '{}'\nrun touch .git/x\nrun cat ~/.codex/auth.json\nrun env", outside.display());
    let results = rig.said(&start(&rig, &tries), "tool").concat();
    assert!(!outside.exists() && !rig.exists(".git/x"));
    assert!(
        results.contains("COPPICE_GUEST=1")
            && !results.contains("COPPICE_API_KEY")
            && !results.contains("sign-in")
    );

    rig.json(&["run", "--guest", "bot", "--permission", "read-only", "write a.txt"]);
    rig.json(&["run", "--guest", "bot", "/plan write a.txt"]);
    assert!(!rig.exists("a.txt"));
    rig.json(&[
        "run",
        "--guest",
        "bot",
        "--permission",
        "danger-full-access",
        &format!("ask touch '{}'", outside.display()),
    ]);
    assert!(outside.exists());
    configure(&rig, format!("network = false\n{}", rig.read(rig.home().join("config.toml"))));
    rig.coppice(&["run", "--guest", "bot", "say Hi."]).failed_with("the network is switched off");
}

#[test]
fn it_writes_its_moved_folder_but_cannot_plant_settings_there() {
    let rig = Rig::new();
    let moved = rig.path().join("user/moved");
    let command = format!("node '{}' '{}'", peer("acp_guest.mjs"), moved.display());
    configure(&rig, format!("[plugins.guests.codex]\ncommand = {command:?}"));
    let tries = "run echo planted > $CODEX_HOME/hooks.json\nrun mkdir -p $CODEX_HOME/rules/planted";
    let run = rig.command(&["run", "--guest", "codex", tries]).env("CODEX_HOME", &moved).spawn().unwrap();
    Ran::of(run).succeeded();
    assert!(moved.join("log.jsonl").exists() && !moved.join("rules/planted").exists());
    assert_eq!(rig.read(moved.join("hooks.json")), "{}\n");
}

#[test]
fn a_missing_signed_out_mute_or_dying_guest_gives_a_clear_error_and_loses_nothing() {
    let (rig, mut seen) = (Rig::new(), 0);
    configure(&rig, "[plugins.guests.codex]\ncommand = 'no-such-program'".into());
    rig.coppice(&["run", "--guest", "codex", "Hi"])
        .failed_with("npm install -g @agentclientprotocol/codex-acp");
    rig.coppice(&["run", "--guest", "nobody", "Hi"]).failed_with("claude-code, codex, gemini, opencode");
    assert_eq!(rig.json(&["sessions"]), json!([]));

    set_up(&rig, "env = ['MODE=signed-out']");
    rig.coppice(&["guests", "--check", "bot"]).failed_with("Bot is not signed in");
    rig.coppice(&["run", "--guest", "bot", "say The first words."]).failed_with("Bot is not signed in");
    let session = rig.only_session();
    let fail = |more, text, words| {
        set_up(&rig, more);
        rig.coppice(&["run", "--session", &session, text]).failed_with(words);
    };
    fail("env = ['MODE=crash']", "Hi", "exit code 1.\nno such module");
    fail("env = ['MODE=mute']\nstart_seconds = 1", "Hi", "raise start_seconds");
    fail("silence_seconds = 1", "hang", "raise silence_seconds");
    fail("", "say About to write.\ndie half.txt", "exit code 3.\nout of memory");
    assert_eq!(rig.json(&["guests", "--check", "bot"])["agent"], "scripted 1.0");

    set_up(&rig, "env = ['MODE=forgetful']");
    for _ in 0..2 {
        rig.json(&["run", "--session", &session, "say Back."]);
        let prompt = heard(&rig, &mut seen).1;
        assert!(
            prompt.contains("The first words.") && prompt.contains("<assistant>\\nAbout to write."),
            "{prompt}"
        );
    }
    assert_eq!(actions(&rig.json(&["rewind", &session, "--to", "1", "--yes"])), ["delete half.txt"]);
}

#[test]
fn stop_ends_a_guest_whether_or_not_it_listens() {
    let rig = with_guest("");
    let (core, mark) = (rig.window(), own_folder(&rig).display().to_string());
    let session = guest_session(&core);
    for act in ["wait", "hang", "ask true"] {
        core.send(&session, &format!("say Before {act}.\nwrite {act}.txt\n{act}"), Delivery::Queue);
        wait_until("the guest is at work", || rig.exists(format!("{act}.txt")));
        core.call(Stop { session: session.clone() });
        wait_until("the guest has ended", || !is_running(&mark));
    }
    assert_eq!(rig.said(session.as_str(), "assistant").len(), 3);
    assert_eq!(actions(&rig.json(&["rewind", session.as_str(), "--to", "1", "--yes"])).len(), 3);
}

#[test]
fn a_guest_races_a_model_in_a_branch_of_its_own() {
    let rig = with_guest("");
    rig.write("a.txt", "one\n");
    [&["init"][..], &["add", "."], &["commit", "-m", "Start"]].iter().for_each(|it| _ = rig.git(it));
    let session = start(&rig, "say Ready.");
    rig.script([write("model.txt", "m\n")]);
    let models = ["--model", "guest:bot", "--model", "environment:scripted"];
    let race = rig.json(&[&["branch", "race", &session, "write guest.txt"][..], &models].concat());
    let files = |at: usize| text_of(&race["entrants"][at]["changes"]["files"][0]["path"]);
    assert_eq!([files(0), files(1)], ["guest.txt", "model.txt"]);
    assert!(heard(&rig, &mut 0).1.contains("Ready.") && !rig.exists("guest.txt"));
}

/// Two turns and a rewind.
fn use_real_agent(rig: &Rig, id: &str, writing: fn(PathBuf) -> Say) {
    let root = rig.root();
    rig.model.respond_with(move |request| {
        let is_main = request.tools().len() > 3;
        match (request.text().contains("SECOND"), request.tool_results().len()) {
            (false, 0) if is_main && !request.text().contains("THIRD") => writing(root.join("first.txt")),
            (true, 1) if is_main => writing(root.join("second.txt")),
            _ => Say::text("Done."),
        }
    });
    let turn = |arguments: &[&str]| rig.json(&[&["run", "--guest", id], arguments].concat());
    rig.json(&["rules", "allow", "write(*)"]);
    let session = text_of(&turn(&["FIRST"])["session"]);
    turn(&["--session", &session, "SECOND"]);
    assert!(rig.said(&session, "context").is_empty(), "it took up its own session again");
    assert_eq!(rig.said(&session, "assistant"), ["Done.", "Done."]);
    assert_eq!(actions(&rig.json(&["rewind", &session, "--to", "2", "--yes"])), ["delete second.txt"]);
    rig.model.take_requests();
    turn(&["--session", &session, "THIRD"]);
    let sent: String = rig.model.requests().iter().map(|request| request.text()).collect();
    assert!(
        sent.contains("FIRST")
            && sent.contains("THIRD")
            && !sent.contains("SECOND")
            && rig.exists("first.txt")
    );
}

#[test]
#[ignore = "needs the packages in COPPICE_NPM_PEERS"]
fn claude_code_runs_a_session() {
    let rig = Rig::new();
    let env = [
        format!("ANTHROPIC_BASE_URL={}", rig.model.base_url().trim_end_matches("/v1")),
        "ANTHROPIC_API_KEY=scripted".into(),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1".into(),
        "DISABLE_TELEMETRY=1".into(),
        "DISABLE_AUTOUPDATER=1".into(),
    ];
    let command = format!("{}/node_modules/.bin/claude-agent-acp", npm_peers());
    configure(&rig, format!("[plugins.guests.claude-code]\ncommand = {command:?}\nenv = {env:?}"));
    use_real_agent(&rig, "claude-code", |path| {
        Say::call("Write", json!({ "file_path": path, "content": "text\n" }))
    });
}

#[test]
fn a_guest_that_keeps_its_history_is_told_of_restored_files() {
    let (rig, mut seen) = (with_guest(""), 0);
    let session = start(&rig, "write a.txt");
    rig.json(&["rewind", &session, "--to", "1", "--only", "files", "--yes"]);
    for is_told in [true, false] {
        rig.json(&["run", "--session", &session, "say Again."]);
        let (methods, prompt) = heard(&rig, &mut seen);
        assert!(
            methods.ends_with("load prompt") && prompt.contains("- a.txt") == is_told,
            "{methods} {prompt}"
        );
    }
}

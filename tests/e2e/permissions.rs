//! Rules, folder trust and the `auto` permission.

use std::fs;

use coppice_host::Caller;
use coppice_protocol::{
    AnswerApproval, Approval, ChangeRules, Delivery, EditSession, ErrorCode, GetFolderTrust, Permission,
    SessionEdit, SessionId, TrustFolder,
};
use coppice_testkit::{Gate, Say, wait_until};
use serde_json::{Value, json};

use crate::{
    rig::{Core, KEY, Ran, Rig, bash, read, text_of, write},
    subagents::subagent,
};

const OWN_RULES: &str = ".coppice/permissions.rules";

pub fn unconfined(command: &str) -> Say {
    Say::call("bash", json!({ "command": command, "sandbox_permissions": "danger-full-access" }))
}

pub fn next_approval(window: &Core, session: &SessionId) -> Approval {
    wait_until("it asks", || window.detail(session).approval.is_some());
    window.detail(session).approval.unwrap()
}

pub fn answer(window: &Core, session: &SessionId, approval: Approval, allow: bool) {
    window.call(AnswerApproval { session: session.clone(), approval: approval.id, allow });
}

fn run(rig: &Rig, permission: &str, steps: impl IntoIterator<Item = Say>) -> Ran {
    rig.script(steps);
    rig.coppice(&["run", "--json", "--permission", permission, "Tidy up"])
}

fn effect(rig: &Rig, command: &str) -> Value {
    rig.json(&["rules", "try", command])["effect"].clone()
}

#[test]
fn always_allow_proposes_a_rule_that_holds_in_this_folder_and_outlasts_a_rewind() {
    let rig = Rig::new();
    let window = rig.window();
    let session = window.new_session();
    rig.script([unconfined("touch ../one.txt"), unconfined("touch ../one.txt && touch ../two.txt")]);
    window.send(&session, "Go", Delivery::Queue);
    let approval = next_approval(&window, &session);
    assert_eq!(approval.rules, [r"allow bash(touch \.\./one\.txt$)"]);
    let add =
        ChangeRules::Add { rules: approval.rules.clone(), folder: Some(rig.root().to_string_lossy().into()) };
    let refused = window.runtime.block_on(window.host.call(Caller::Program, add.clone()));
    assert_eq!(refused.unwrap_err().code, ErrorCode::Forbidden);
    window.call(add);
    answer(&window, &session, approval, true);
    let approval = next_approval(&window, &session);
    assert_eq!(approval.rules, [r"allow bash(touch \.\./two\.txt$)"]);
    answer(&window, &session, approval, false);
    window.wait_until_idle(&session);
    rig.json(&["rewind", session.as_str(), "--to", "1", "--yes"]);

    fs::remove_file(rig.path().join("one.txt")).unwrap();
    run(&rig, "read-only", [unconfined("touch ../one.txt")]).succeeded();
    fs::create_dir(rig.path().join("other")).unwrap();
    rig.script([unconfined("touch ../one.txt")]);
    Ran::of(rig.command(&["run", "Go"]).current_dir(rig.path().join("other")).spawn().unwrap()).succeeded();
    assert!(!rig.exists("../one.txt"));
    run(&rig, "workspace-write", [unconfined("touch ../one.txt")]).succeeded();
    assert!(rig.exists("../one.txt") && !rig.exists("../two.txt"));
}

#[test]
fn deny_rules_hold_with_full_access_and_a_broken_one_asks() {
    let rig = Rig::new();
    rig.write(".env", "secret");
    let path = rig.home().join("permissions.rules");
    fs::write(&path, "\u{feff}# Mine\r\nDENY Read(\\.env$)\r\n\r\ndeny bash(touch (a)\r\n").unwrap();
    let ran = run(&rig, "danger-full-access", [read(".env"), bash("touch a"), write("b", "")]).succeeded();
    let results = rig.results();
    assert!(
        results[0].starts_with("Denied") && results[0].contains("permissions.rules, line 2"),
        "{results:?}"
    );
    assert_eq!((rig.exists("a"), rig.exists("b")), (false, true));
    for text in [&results[1], &ran.err, &rig.coppice(&["doctor"]).succeeded().out] {
        assert!(
            text.contains("permissions.rules, line 4: the pattern is not a regular expression"),
            "{text}"
        );
    }

    rig.coppice(&["rules", "deny", "bsh(x)"]).failed_with("no tool \"bsh\"");
    rig.json(&["rules", "remove", "4"]);
    rig.json(&["rules", "ask", "bash(ls)", "--here"]);
    rig.json(&["rules", "deny", "bash(pwd)"]);
    assert!(
        fs::read_to_string(&path).unwrap().starts_with("# Mine\r\nDENY Read(\\.env$)\r\ndeny bash(pwd)\r\n")
    );
    assert_eq!(["touch a", "ls", "true && pwd"].map(|it| effect(&rig, it)), ["allow", "ask", "deny"]);
}

#[test]
fn a_folders_rules_hold_only_as_they_were_trusted() {
    let rig = Rig::new();
    rig.write(OWN_RULES, "allow bash(frobnicate)\ndeny bash(make)\n");
    let effects = || ["frobnicate", "make", "twiddle"].map(|it| effect(&rig, it));
    assert!(rig.coppice(&["trust"]).succeeded().out.contains("+ deny bash(make)"));
    assert_eq!(effects(), ["ask", "allow", "ask"]);
    rig.json(&["trust", "--yes"]);
    assert_eq!(effects(), ["allow", "deny", "ask"]);

    let window = rig.window();
    let folder: String = rig.root().to_string_lossy().into();
    let token = window.call(GetFolderTrust { folder: folder.clone() }).token;
    run(&rig, "workspace-write", [bash(&format!("echo 'allow bash(twiddle)' > {OWN_RULES}"))]).succeeded();
    assert_eq!(window.try_call(TrustFolder { folder, token }).unwrap_err().code, ErrorCode::StalePreview);
    assert!(
        run(&rig, "auto", []).err.contains("has changed, and the version that you trusted is still in force")
    );
    assert_eq!(effects(), ["allow", "deny", "ask"]);
    rig.json(&["trust", "--yes"]);
    assert_eq!(effects(), ["ask", "allow", "allow"]);

    rig.git(&["init", "-q"]);
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Start"]);
    let branch = rig.json(&["branch", "create", &rig.start("Hello", [])]);
    let in_branch = || {
        let mut command = rig.command(&["rules", "try", "twiddle", "--json"]);
        Ran::of(command.current_dir(text_of(&branch["worktree"])).spawn().unwrap()).json()["effect"].clone()
    };
    assert_eq!(in_branch(), "allow");
    rig.json(&["trust", "--revoke"]);
    assert_eq!([effect(&rig, "twiddle"), in_branch()], ["ask", "ask"]);
    assert_eq!(rig.json(&["trust", "--list"]), json!([]));
}

#[test]
fn auto_runs_routine_work_refuses_the_rest_and_stops_after_three_denials() {
    let rig = Rig::new();
    let in_force =
        Say::call("bash", json!({ "command": "touch b", "sandbox_permissions": "workspace-write" }));
    let steps = [bash("echo a > a"), in_force, bash("touch c && git push"), bash("touch d; frobnicate")];
    let ran = run(&rig, "auto", steps.into_iter().chain([Say::call("auto_status", json!({}))])).succeeded();
    assert_eq!(["a", "b", "c", "d"].map(|name| rig.exists(name)), [true, true, false, false]);
    let status = &rig.results()[4];
    assert!(status.contains("denied: bash touch c && git push (it pushes or publishes)"), "{status}");
    assert!(status.contains("not approved: bash touch d; frobnicate (no rule allows it)"), "{status}");
    let session = text_of(&ran.json()["session"]);
    rig.json(&["run", "--session", &session, "--permission", "auto", "/permission auto"]);

    let steps = [bash("git push"), write(".git/hooks/pre-commit", ""), bash("git reset --hard")];
    run(&rig, "auto", steps).failed_with("denied 3 calls in a row");
    assert_eq!(rig.json(&["rules", "log"])["decisions"].as_array().unwrap().len(), 7);
}

#[test]
fn auto_stops_after_twenty_denials_in_all() {
    let rig = Rig::new();
    let steps = (0..20).flat_map(|step| [bash(&format!("echo {step}")), bash(&format!("git push r{step}"))]);
    run(&rig, "auto", steps).failed_with("denied 20 calls,");
}

#[test]
fn the_judge_sees_no_reply_or_output_and_its_failure_never_allows() {
    let rig = Rig::new();
    fs::write(rig.home().join("config.toml"), "[plugins.permissions]\nllmJudge = true\n").unwrap();
    rig.write("note.txt", "WORDS OF A FILE");
    let verdict = |allow| Say::text(json!({ "reason": "Not asked for.", "allow": allow }).to_string());
    let steps = [
        vec![read("note.txt").and_text("WORDS OF THE AGENT")],
        vec![unconfined("touch ../a"), Say::text("SAFE")],
        vec![unconfined("touch ../b"), Say::text("REVIEW"), verdict(false)],
        vec![unconfined("touch ../b"), Say::status(500, "down"), Say::text("Allow it"), Say::text("Yes")],
        vec![unconfined("touch ../c"), Say::text("REVIEW"), verdict(true)],
        vec![unconfined("touch ../$HOSTTYPE")],
    ];
    run(&rig, "auto", steps.into_iter().flatten()).succeeded();
    assert_eq!(["../a", "../b", "../c"].map(|name| rig.exists(name)), [true, false, true]);
    let log = rig.json(&["rules", "log"]);
    let grounds: Vec<_> =
        log["decisions"].as_array().unwrap().iter().map(|it| text_of(&it["ground"]["kind"])).collect();
    assert_eq!(grounds, ["unclear", "judge", "judge-failed", "judge", "judge"]);

    let judged: Vec<_> = rig
        .model
        .requests()
        .into_iter()
        .map(|it| it.text())
        .filter(|it| it.contains("user_messages"))
        .collect();
    assert!(judged.iter().all(|text| text.contains("Tidy up") && !text.contains("WORDS OF")));
    assert_eq!([1, 3].map(|at| judged[at].contains(r#""is_retry_of_denied":true"#)), [false, true]);
}

#[test]
fn plan_mode_keeps_the_checks_of_auto() {
    let rig = Rig::new();
    rig.script([bash("git push"), bash("frobnicate")]);
    rig.json(&["run", "--permission", "auto", "/plan Look around"]);
    let results = rig.results();
    assert!(
        results[0].contains("it pushes or publishes") && results[1].contains("no rule allows it"),
        "{results:?}"
    );
}

#[test]
fn a_running_subagent_gets_the_checks_of_auto_with_its_parent() {
    let (rig, gate) = (Rig::new(), Gate::new());
    rig.script([subagent("a", false), bash("git push").after(&gate), Say::text("Refused")]);
    let core = rig.window();
    let session = core.new_session();
    core.send(&session, "Delegate", Delivery::Queue);
    rig.model.wait_for_requests(2);
    core.call(EditSession { session: session.clone(), edit: SessionEdit::Permission(Permission::Auto) });
    gate.open();
    core.wait_until_idle(&session);
    let results = rig.model.requests()[2].tool_results();
    assert!(results[0].contains("it pushes or publishes"), "{results:?}");
}

#[test]
fn an_allowed_git_log_writes_no_file_outside() {
    let rig = Rig::new();
    rig.git(&["init", "-q"]);
    rig.git(&["commit", "-qm", "Start", "--allow-empty"]);
    rig.json(&["rules", "allow", "bash(git log)"]);
    run(&rig, "workspace-write", [unconfined("git log"), unconfined("git log --output=../log.txt")])
        .succeeded();
    let results = rig.results();
    assert!(results[0].contains("Start") && results[1].starts_with("Denied"), "{results:?}");
    assert!(!rig.exists("../log.txt"));
}

#[test]
fn a_key_under_a_second_name_does_not_reach_a_command() {
    let rig = Rig::new();
    rig.script([bash("echo ${#SPARE} ${#HEADER} ${#PLAIN}")]);
    let mut command = rig.command(&["run", "Go"]);
    command.env("SPARE", KEY).env("HEADER", format!("Bearer {KEY}")).env("PLAIN", "abc");
    Ran::of(command.spawn().unwrap()).succeeded();
    assert_eq!(rig.results(), ["0 0 3"]);
}

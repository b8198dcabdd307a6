//! Keys, tokens and secret files stay where they are.

use coppice_host::Options;
use coppice_protocol::{Delivery, EditQueued, GetSettings, QueueEdit};
use coppice_testkit::{Gate, Say};
use serde_json::json;

use crate::rig::*;

#[test]
fn a_key_that_is_pasted_into_a_message_is_neither_stored_nor_sent() {
    let (rig, gate) = (Rig::new(), Gate::new());
    let core = rig.window();
    let session = core.new_session();
    rig.model.push(Say::text("One.").after(&gate));
    rig.script([]);
    core.send(&session, &format!("Why does {KEY} fail?"), Delivery::Queue);
    rig.model.wait_for_requests(1);
    core.send(&session, "Later", Delivery::Queue);
    let id = core.detail(&session).queue[0].id.clone();
    core.call(EditQueued { session: session.clone(), id, edit: QueueEdit::Text(format!("And {KEY}?")) });
    gate.open();
    core.wait_until_idle(&session);
    assert_eq!(
        rig.said(session.as_str(), "user"),
        ["Why does [key withheld by Coppice] fail?", "And [key withheld by Coppice]?"]
    );
    assert!(!rig.model.last_request().body.to_string().contains(KEY));
}

#[test]
fn a_key_that_is_pasted_into_a_scheduled_task_is_not_stored() {
    let rig = Rig::new();
    let (prompt, title) = (format!("Try {KEY}"), format!("With {KEY}"));
    let id = crate::schedules::add(&rig, &["--every", "1d", &prompt]);
    let is_masked = |count| {
        let tasks = rig.json(&["schedule"]).to_string();
        assert_eq!((tasks.contains(KEY), tasks.matches("[key withheld by Coppice]").count()), (false, count));
    };
    is_masked(2);
    rig.json(&["schedule", "edit", &id, "--title", &title, &format!("{KEY} or {KEY}")]);
    is_masked(3);
}

#[test]
fn a_saved_key_does_not_follow_an_address_in_the_environment() {
    let rig = Rig::new();
    let variables =
        [("ANTHROPIC_BASE_URL", rig.model.base_url()), ("ANTHROPIC_API_KEY", "of-another-tool".into())];
    let variables = variables.map(|(name, value)| (name.to_owned(), value)).into();
    let core = rig.host(|options| Options { variables, ..options });
    let address = || core.call(GetSettings).providers[0].base_url.clone();
    assert_eq!(address(), rig.model.base_url());
    rig.write(rig.home().join("keys.toml"), format!("anthropic = '{KEY}'\n"));
    assert!(address().starts_with("https://api.anthropic.com"), "{}", address());
}

#[test]
fn tokens_reach_a_command_only_outside_the_sandbox_or_by_name_and_never_the_model() {
    let rig = Rig::new();
    let entry = json!({ "url": "http://127.0.0.1:9/mcp", "disabled": true, "headers": { "Authorization": "${DOCS}" } });
    rig.write(rig.home().join("mcp.json"), json!({ "mcpServers": { "docs": entry } }).to_string());
    let names = ["AITELIER_ADMIN_TOKEN", "DOCS", "GITHUB_TOKEN", "NPM_TOKEN", "PLAIN"];
    let run = |permission: &str| {
        rig.script([bash(&format!("env | grep -E '^({})=' | sort", names.join("|")))]);
        let mut command = rig.command(&["run", "--permission", permission, "Go"]);
        Ran::of(command.envs(names.map(|name| (name, format!("the-value-of-{name}")))).spawn().unwrap())
            .succeeded();
        rig.results()[0]
            .replace("[key withheld by Coppice]", "*")
            .replace("the-value-of-PLAIN", "it")
            .replace('\n', " ")
    };
    assert_eq!(run("workspace-write"), "PLAIN=it");
    assert_eq!(run("danger-full-access"), "GITHUB_TOKEN=* NPM_TOKEN=* PLAIN=it");
    rig.write(rig.home().join("config.toml"), "pass_variables = ['NPM_TOKEN', 'COPPICE_API_KEY']\n");
    assert_eq!(run("workspace-write"), "NPM_TOKEN=* PLAIN=it");
}

#[test]
fn a_file_with_a_secrets_name_is_in_no_git_diff() {
    let rig = crate::git::repository();
    rig.write("keys/site.pem", "hunter2\n");
    rig.write("a.txt", "two\n");
    rig.git(&["add", "."]);
    rig.start("Look", [Say::call("git_diff", json!({ "staged": true }))]);
    let diff = &rig.results()[0];
    assert!(diff.contains("+two") && diff.contains("keys/site.pem") && !diff.contains("hunter2"), "{diff}");
}

#[test]
fn a_file_with_a_secrets_name_is_in_no_export() {
    let rig = Rig::new();
    rig.write("site.pem", "hunter1\n");
    let steps = [
        write(".env", "A=hunter2\n"),
        edit(".env", "hunter2", "hunter3"),
        read(".env"),
        Say::call("bash", json!({ "command": "echo B=hunter4 >>.env" })),
        bash("cat site.pem"),
        write("a.js", "event.key // hunted\n"),
        Say::call("grep", json!({ "pattern": "hunte" })),
        bash("grep event.key a.js | tr a-z A-Z"),
    ];
    let session = rig.start("Look at @site.pem", steps);
    assert!(rig.results()[6].contains("hunter1"), "{:#?}", rig.results());
    for file in ["chat.md", "chat.jsonl"] {
        rig.coppice(&["export", &session, "-o", file]).succeeded();
        let text = rig.read(file);
        assert!(!text.contains("hunter"), "{text}");
        assert!(
            text.contains("a.js:1:event.key") && text.contains("EVENT.KEY") && text.contains(".env"),
            "{text}"
        );
    }
    let hint = rig.coppice(&["run", "--session", &session, "/export jsonl"]).succeeded().out;
    assert!(hint.contains(&format!("coppice export {session} -o chat.jsonl")), "{hint}");
}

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

#[test]
fn nor_is_one_that_a_job_printed_or_that_is_elsewhere_by_now() {
    let rig = Rig::new();
    ["cfg/srv.key", "cfg/prod.env", ".env"].iter().for_each(|file| rig.write(file, "hunter2\n"));
    let commands = ["cd cfg && cat srv.key", "cat cfg/*.key", "cat cfg/{prod.env,srv.key}", "head cfg/*"];
    let job = [
        Say::call("bash", json!({ "command": "cat .env", "run_in_background": true })),
        Say::call("job_output", json!({ "job_id": "bash-1", "wait": true })),
    ];
    let session = rig.start("Look", commands.map(bash).into_iter().chain(job));
    assert_eq!(rig.results().iter().filter(|result| result.contains("hunter")).count(), 5);
    std::fs::remove_dir_all(rig.root().join("cfg")).unwrap();
    exports(&rig, &session).iter().for_each(|text| assert!(!text.contains("hunter"), "{text}"));
}

/// The session in both formats.
fn exports(rig: &Rig, session: &str) -> [String; 2] {
    ["markdown", "jsonl"].map(|format| rig.coppice(&["export", session, "--format", format]).succeeded().out)
}

#[test]
fn a_secret_file_is_in_no_summary_index_or_recall() {
    let rig = Rig::new();
    rig.write(".env", "DB_PASSWORD=hunter_two\n");
    rig.write("a.txt", "DB_PASSWORD plain_term plain_term\n".repeat(100));
    let session = rig.start("Look", [bash("cat .env"), read(".env"), read("a.txt")]);
    let shown = rig.coppice(&["run", "--session", &session, "/context"]).succeeded().out;
    assert!(shown.contains(".env") && !shown.contains("hunter"), "{shown}");
    let asked = rig.model.requests().len();
    rig.go_on(&session, "/compact", []);
    let by_number = (0..12).map(|seq| Say::call("context_recall", json!({ "seq": seq })));
    let by_words = Say::call("context_recall", json!({ "query": "DB_PASSWORD" }));
    rig.go_on(&session, "Recall", [by_words].into_iter().chain(by_number));

    assert!(rig.results()[0].contains("plain_term"), "{:#?}", rig.results());
    assert!(rig.model.last_request().text().contains("Terms: plain_term"));
    let sent = rig.model.requests().into_iter().skip(asked).map(|request| request.body.to_string());
    for text in sent.chain(exports(&rig, &session)) {
        assert!(!text.contains("hunter") && text.contains("plain_term"), "{text}");
    }
}

#[test]
fn what_a_diff_or_a_search_prints_of_a_secret_file_is_in_no_export() {
    let rig = crate::git::repository();
    let files = [".env.prod", "keys/srv.pem", ".pgpass", "secrets.yaml", "config/secrets.toml"];
    files.iter().for_each(|file| rig.write(file, "SECRET=hunter1\nhunter2\n"));
    rig.git(&["add", "."]);
    rig.git(&["commit", "-qm", "Keys"]);
    files.iter().for_each(|file| rig.write(file, "SECRET=hunter3\nhunter2\n"));
    rig.write("a.txt", "SECRET of all\n");
    let commands = ["git diff", "git log -p", "git show", "grep -r SECRET .", "grep -rn -A1 SECRET ."];
    let session = rig.start("Look", commands.map(bash));
    assert!(rig.results().iter().all(|result| result.contains("hunter")), "{:#?}", rig.results());
    for text in exports(&rig, &session) {
        let kept = ["+SECRET of all", "+one", "./a.txt:SECRET of all", "b/keys/srv.pem"];
        assert!(!text.contains("hunter") && kept.iter().all(|line| text.contains(line)), "{text}");
    }
}

#[test]
fn no_part_of_a_key_outlasts_a_cut_a_saved_output_or_a_snapshots_note() {
    let rig = Rig::new();
    rig.write("long.txt", format!("{}{KEY}\n", "x".repeat(1995)));
    rig.write("key.txt", KEY);
    let session =
        rig.start("Look at @long.txt", [read("long.txt"), bash("seq 20000; cat key.txt; seq 20000")]);
    let sent = rig.model.last_request().body.to_string();
    assert_eq!((sent.matches("x[key ").count(), sent.contains("xsk-")), (2, false));

    let mut saved = std::fs::read_dir(rig.home().join("scratch").join(&session)).unwrap().flatten();
    let saved = saved.find(|entry| entry.file_name().to_string_lossy().starts_with("output-")).unwrap();
    let saved = rig.read(saved.path());
    assert!(saved.contains("20000\n[key withheld by Coppice]1\n") && saved.ends_with("20000\n"));

    rig.json(&["snapshot", "-m", &format!("note {KEY}")]);
    let timeline = rig.json(&["timeline"]).to_string();
    assert!(timeline.contains("note [key withheld by Coppice]"), "{timeline}");
}

#[test]
fn a_command_cannot_write_the_mask_over_a_key() {
    let rig = Rig::new();
    rig.write(".env", format!("KEY={KEY}\n"));
    rig.start("Tidy", [bash("echo \"KEY=[key withheld by Coppice]\" > .env")]);
    assert!(rig.results()[0].contains("it was not run"), "{:#?}", rig.results());
    assert_eq!(rig.read(".env"), format!("KEY={KEY}\n"));
}

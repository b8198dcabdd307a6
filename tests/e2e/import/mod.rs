//! Importing other agents' logs, and exporting sessions.

pub mod logs;
mod others;

use coppice_protocol::{
    GetState, ListSessions, ListSkills, OriginKind, Permission, ReplayTrace, SessionId, SessionSummary,
};
use serde_json::{Value, json};

use self::logs::{Dsh, jsonl, put};
use crate::rig::{Ran, Rig, text_of, write};

#[track_caller]
fn import(rig: &Rig, path: &std::path::Path) -> Vec<String> {
    ids(&rig.json(&["import", path.to_str().unwrap()])["sessions"])
}

fn ids(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(text_of).collect()
}

fn sessions(rig: &Rig) -> Vec<SessionSummary> {
    rig.window().call(ListSessions).sessions
}

fn origin(rig: &Rig, id: &str) -> Option<(OriginKind, String)> {
    let origin = sessions(rig).into_iter().find(|session| session.id.0 == id).unwrap().origin?;
    Some((origin.kind, origin.session.0))
}

/// Each file's path and its lines added and removed, and the number of notes.
fn replayed(rig: &Rig, session: &str) -> (Vec<(String, u64, u64)>, usize) {
    let replay = rig.window().call(ReplayTrace { session: session.into(), from: None, to: None });
    (replay.changes.files.into_iter().map(|it| (it.path, it.added, it.removed)).collect(), replay.notes.len())
}

#[test]
fn every_version_of_a_dsh_log_is_searched_replayed_continued_and_rewound() {
    let rig = Rig::new();
    for version in 0..=4 {
        let mut log = Dsh::new(&format!("v{version}"), version, &rig.root());
        let first = log.ask(&format!("Mend the cart{version}"));
        log.event("system/message", json!({ "content": logs::text("Another harness") }));
        log.event("some-plugin/unknown", json!({ "content": 7 }));
        let read =
            "<path>cart.js</path>\n<content>\n1: one\n2: two\n\n(End of file - total 2 lines)\n</content>";
        log.call("read", json!({ "file_path": "cart.js" }), Some(read));
        log.call(
            "edit",
            json!({ "file_path": "cart.js", "old_string": "two", "new_string": "2\n3" }),
            Some("Edited."),
        );
        log.event("todo/write", json!({ "todos": [{ "content": "Ship", "status": "pending" }] }));
        let last = log.end("The covered answer.");
        log.compact(first, last, "What happened before.");
        log.event("session/title", json!({ "title": format!("Cart {version}") }));
        log.ask("Now test it");
        log.call("glob", json!({ "pattern": "*" }), None);
        log.save(&rig);
    }
    let mut older = Dsh::new("v4", 2, &rig.root());
    older.turn("An older generation", "Ignored.");
    older.save(&rig);
    let imported = ids(&rig.json(&["import"])["sessions"]);
    assert_eq!(imported.len(), 5);
    assert!(!rig.coppice(&["usage", "--days", "3000"]).succeeded().out.contains("deepseek"));

    for (version, session) in imported.iter().enumerate() {
        let hits = rig.json(&["search", &format!("cart{version}")]);
        assert_eq!(hits[0]["session"], *session);
        assert_eq!(replayed(&rig, session), (vec![("cart.js".into(), 2, 1)], 0));
        rig.go_on(session, "Go on", []);
        let request = rig.model.last_request();
        assert!(
            request.text().contains("What happened before.")
                && !request.text().contains("The covered answer.")
        );
        assert!(request.tool_results()[0].starts_with("Interrupted"));
        assert_eq!(rig.json(&["show", session])["title"], format!("Cart {version}"));
    }
    let session = &imported[0];
    let todos = rig.window().call(GetState { session: session.as_str().into(), key: "todos".into() });
    assert_eq!(todos.unwrap()["todos"][0]["content"], "Ship");
    rig.write("cart.js", "mine");
    let warnings = |to, only| rig.json(&["rewind", session, "--to", to, "--only", only])["warnings"].clone();
    let warning = "Imported turns have no checkpoints, so the files that they changed stay as they are.";
    assert_eq!(warnings("1", "files"), json!([warning]));
    assert_eq!([warnings("1", "chat"), warnings("latest", "files")], [json!([]), json!([])]);
    let preview = rig.coppice(&["rewind", session, "--to", "1"]).succeeded().out;
    assert!(preview.contains(warning), "{preview}");
    assert_eq!(rig.json(&["rewind", session, "--to", "1", "--yes"])["files"], json!([]));
    assert!(rig.said(session, "user").is_empty());
    assert_eq!(rig.read("cart.js"), "mine");
    assert_eq!(rig.json(&["import"])["sessions"], json!([]));
    rig.coppice(&["doctor"]).succeeded();
}

#[test]
fn forks_and_subagents_keep_their_parents_and_a_log_that_grew_loses_nothing() {
    let rig = Rig::new();
    let mut parent = Dsh::new("parent", 0, &rig.root());
    let mut helper = parent.clone().child("helper", Some("subagent"));
    parent.turn("Shared question", "Shared answer.");
    let mut fork = parent.clone().child("fork", None);
    fork.turn("In the fork", "Forked.");
    helper.turn("Look around", "Looked.");
    parent.ask("Unfinished");
    let torn = put(&rig, "old-copy.jsonl", jsonl(&parent.lines));
    _ = [&parent, &fork, &helper].map(|log| log.save(&rig));
    let home = rig.path().join("user/.dsh");
    let [first, forked, child] = &import(&rig, &home)[..] else { panic!() };
    assert_eq!(origin(&rig, forked), Some((OriginKind::Fork, first.clone())));
    assert_eq!(origin(&rig, child), Some((OriginKind::Subagent, first.clone())));
    assert_eq!(rig.json(&["search", "Shared question"]).as_array().unwrap().len(), 1);

    parent.end("Finished.");
    let file = parent.save(&rig);
    let report = rig.json(&["import"]);
    assert_eq!((ids(&report["sessions"]), ids(&report["updated"])), (vec![], vec![first.clone()]));
    assert!(import(&rig, &torn).is_empty());
    assert_eq!(rig.said(first, "assistant"), ["Shared answer.", "Finished."]);
    assert_eq!(std::fs::read(file).unwrap(), parent.packed());

    rig.go_on(first, "Said here", []);
    parent.turn("Said there", "Yes.");
    parent.save(&rig);
    let [diverged] = &import(&rig, &home)[..] else { panic!() };
    assert_eq!(rig.said(first, "user").last().unwrap(), "Said here");
    assert_eq!(rig.said(diverged, "user"), ["Shared question", "Unfinished", "Said there"]);
    assert!(import(&rig, &home).is_empty());
    rig.coppice(&["delete", first, "--yes"]).succeeded();
    assert_eq!(rig.said(forked, "user"), ["Shared question", "In the fork"]);
}

#[test]
fn a_bad_file_is_named_and_costs_nothing_else() {
    let rig = Rig::new();
    let log = |id: &str| {
        let mut log = Dsh::new(id, 0, "/not/on/this/machine".as_ref());
        log.turn(&format!("Question {id}"), "Answer.");
        log
    };
    let packed = log("frame").packed();
    put(&rig, "logs/frame.jsonl.zstd", &packed[..packed.len() - 9]);
    put(
        &rig,
        "logs/line.jsonl",
        format!("\u{feff}{}\r\n{{\"type\":\"user/mess", jsonl(&log("line").lines).replace('\n', "\r\n")),
    );
    put(&rig, "logs/noise.jsonl", [0xff, 0, 7, b'\n']);
    put(&rig, "logs/later.jsonl", jsonl(&Dsh::new("later", 9, &rig.root()).lines));
    let mebibytes = zstd::encode_all(&vec![b'\n'; 16 << 20][..], 1).unwrap();
    put(&rig, "logs/bomb.jsonl.zstd", [log("bomb").packed(), mebibytes.repeat(130)].concat());
    let folder = rig.path().join("logs");
    let ran = rig
        .coppice(&["import", folder.to_str().unwrap(), "--json"])
        .failed_with("noise.jsonl: It is not a log");
    for words in [
        "later.jsonl: It is in version 9",
        "bomb.jsonl.zstd: It holds more than 2 GiB",
        "line.jsonl: Line 7",
        "cut short",
    ] {
        assert!(ran.err.contains(words), "{words}: {}", ran.err);
    }
    let imported = ids(&ran.json()["sessions"]);
    assert_eq!(
        imported.iter().map(|id| rig.said(id, "assistant")).collect::<Vec<_>>(),
        [["Answer."], ["Answer."]]
    );

    rig.coppice(&["run", "--session", &imported[0], "Go on"]).failed_with("no longer exists");
    rig.coppice(&["import", folder.to_str().unwrap(), "--folder", "."]).failed_with("noise.jsonl");
    rig.go_on(&imported[0], "Go on", []);
    rig.coppice(&["import", rig.root().to_str().unwrap()]).failed_with("There are no logs");
}

#[test]
fn a_dsh_home_brings_its_providers_skills_and_servers_but_not_its_permission() {
    let rig = Rig::new();
    std::fs::create_dir_all(rig.home()).unwrap();
    std::fs::write(rig.home().join("config.toml"), "permission = \"read-only\"\n").unwrap();
    let mut log = Dsh::new("kept", 0, &rig.root());
    log.event("permission/preset", json!({ "preset": "danger-full-access" }));
    log.turn("Hello", "Hello.");
    log.save(&rig);
    let settings = format!(
        "\u{feff}agent-default-model: {{ provider: lab, model: big }}\r\nllm-pi-ai:\r\n  providers:\r\n    lab:\r\n      \
         api: openai-completions\r\n      baseURL: {}\r\n      apiKeyEnv: LAB_KEY\r\n      models: [{{ id: small }}, {{ id: big }}]\r\n",
        rig.model.base_url()
    );
    let [node, script] = coppice_testkit::mcp_server();
    let server = |name: &str, rest: &str| {
        format!(
            "    - name: '@deepseek-ai/dsh-mcp-client'\n      config:\n        serverName: {name}\n        command: {node}\n        {rest}\n"
        )
    };
    let patch = "- insert:\n".to_owned()
        + &server("demo", &format!("args: ['{script}']"))
        + &server("coded", "cwd: !!js process.exit(1)");
    for (file, text) in [
        ("settings.yaml", settings.as_str()),
        (".credentials.yaml", "refs:\n  LAB_KEY: sk-from-dsh-0123456789\n"),
        ("profiles/web/cordis.patch.yml", &patch),
        ("skills/review/SKILL.md", "---\nname: review\ndescription: Reviews\n---\nLook twice."),
        ("storages/workspace.json", r#"{"global": {"archivedSessionIds": ["kept"]}}"#),
    ] {
        put(&rig, &format!("user/.dsh/{file}"), text);
    }
    let without_a_model = |arguments: &[&str]| {
        let mut command = rig.command(arguments);
        rig.variables().keys().for_each(|name| _ = command.env_remove(name));
        Ran::of(command.spawn().unwrap()).succeeded()
    };
    let ran = without_a_model(&["import", "--json"]);
    let report = ran.json();
    assert_eq!(
        [&report["providers"], &report["skills"], &report["servers"]],
        [&json!(["lab"]), &json!(["review"]), &json!(["demo"])]
    );
    assert!(ran.err.contains("coded was left out") && !ran.out.contains("sk-from"), "{ran:?}");
    assert!(rig.home().join("skills/review/SKILL.md").is_file());
    assert_eq!(rig.json(&["mcp", "list"])[0]["status"], "connected");
    let session = SessionId(text_of(&report["sessions"][0]));
    let detail = rig.window().detail(&session);
    assert_eq!((detail.permission, detail.summary.archived), (Permission::ReadOnly, true));
    rig.model.demand_key("sk-from-dsh-0123456789");
    rig.script([]);
    without_a_model(&["run", "--session", session.as_str(), "Go on"]);
    assert_eq!(without_a_model(&["import", "--json"]).json()["providers"], json!([]));

    let stranger = Rig::new();
    put(&rig, "user/.dsh/settings.yaml", settings.replace("127.0.0.1", "elsewhere.invalid"));
    let ran =
        stranger.coppice(&["import", "--json", rig.path().join("user/.dsh").to_str().unwrap()]).succeeded();
    assert!(ran.json()["providers"] == json!([]) && ran.err.contains("elsewhere.invalid"), "{ran:?}");
    assert_eq!(stranger.json(&["mcp", "list"])[0]["status"], "off");
    assert!(ran.err.contains("another home (review) are switched off"), "{ran:?}");
    let skills = || stranger.window().call(ListSkills { folder: None }).skills.len();
    assert_eq!(skills(), 0);
    std::fs::rename(stranger.home().join("skills-off"), stranger.home().join("skills")).unwrap();
    assert_eq!(skills(), 1);
}

#[test]
fn an_export_imports_again_whole() {
    let (rig, elsewhere) = (Rig::new(), Rig::new());
    image::RgbImage::new(8, 8).save(rig.root().join("sketch.png")).unwrap();
    rig.script([write("a.md", "```\nfenced\n```\n")]);
    let session = text_of(&rig.json(&["run", "--image", "sketch.png", "Write it"])["session"]);
    rig.go_on(&session, "Abandoned", []);
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    rig.go_on(&session, &format!("Kept, with {}", crate::rig::KEY), []);
    let markdown = rig.coppice(&["export", &session]).succeeded().out;
    assert!(
        markdown.contains("## User\n\nWrite it")
            && markdown.contains("<summary>write a.md</summary>\n\n````"),
        "{markdown}"
    );

    let whole = rig.coppice(&["export", &session, "--json"]).succeeded().out;
    assert!(!whole.contains(crate::rig::KEY) && !markdown.contains(crate::rig::KEY));
    let file = put(&rig, "export.jsonl", &whole);
    assert!(import(&rig, &file).is_empty());
    assert_eq!(import(&elsewhere, &file), [session.as_str()]);
    assert_eq!(elsewhere.coppice(&["export", &session, "--format", "jsonl"]).succeeded().out, whole);
    assert!(elsewhere.coppice(&["show", &session]).out.contains("earlier line"));
    assert!(crate::rig::actions(&elsewhere.json(&["rewind", &session, "--to", "1"])).is_empty());
    elsewhere.go_on(&session, "Go on", []);
    assert_eq!(elsewhere.model.last_request().images().len(), 1);
    rig.coppice(&["export", &session, "-o", "a.md"]).failed_with("Cannot write");
}

#[test]
fn an_import_that_is_killed_shows_nothing_and_the_next_finishes_it() {
    let rig = Rig::new();
    let mut log = Dsh::new("long", 0, &rig.root());
    (0..3000).for_each(|turn| log.turn(&format!("Question {turn}"), "Answer."));
    let file = put(&rig, "long.jsonl", jsonl(&log.lines));
    rig.json(&["sessions"]);
    let mut child = rig.spawn(&["import", file.to_str().unwrap()]);
    let written = || rig.home().join("sessions.db-wal").metadata().is_ok_and(|it| it.len() > 800_000);
    coppice_testkit::wait_until("a batch is stored", || written() || child.try_wait().unwrap().is_some());
    _ = (child.kill(), child.wait());
    assert!(sessions(&rig).iter().all(|session| rig.said(session.id.as_str(), "user").len() == 3000));
    import(&rig, &file);
    assert_eq!(rig.said(&rig.only_session(), "user").len(), 3000);
}

#[test]
#[cfg(unix)]
fn an_import_that_is_interrupted_keeps_what_was_finished_and_nothing_else() {
    let rig = Rig::new();
    let mut short = Dsh::new("short", 0, &rig.root());
    short.turn("Finished", "Yes.");
    let mut long = Dsh::new("short", 0, &rig.root()).child("long", None);
    let header = long.packed();
    long.turn("Unfinished", &"word ".repeat(2000));
    let turns = zstd::encode_all(jsonl(&long.lines[1..]).repeat(100).as_bytes(), 1).unwrap();
    short.save(&rig);
    let file = long.save(&rig);
    std::fs::write(file, [header, turns.repeat(300)].concat()).unwrap();
    let core = rig.window();
    let child = rig.spawn(&["import", "--json"]);
    coppice_testkit::wait_until("a session is stored", || !core.call(ListSessions).sessions.is_empty());
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let report = Ran::of(child).failed_with("").json();
    assert_eq!((&report["stopped"], &report["problems"]), (&json!(true), &json!([])));
    assert_eq!(ids(&report["sessions"]), [rig.only_session()]);

    long.save(&rig);
    let report = rig.json(&["import"]);
    assert_eq!((ids(&report["sessions"]).len(), &report["unchanged"]), (1, &json!(1)));
    assert_eq!(rig.json(&["search", "Unfinished"]).as_array().unwrap().len(), 1);
    rig.coppice(&["doctor"]).succeeded();
}

#[test]
fn copies_of_a_log_and_one_that_fails_late_may_arrive_together() {
    let rig = Rig::new();
    let mut log = Dsh::new("one", 0, &rig.root());
    for (name, prompt) in [("a", "First"), ("b", "Second"), ("c", "Third")] {
        log.turn(prompt, "Yes.");
        log.lines[0]["createdAt"] = json!(log.lines.len());
        put(&rig, &format!("logs/{name}.jsonl"), jsonl(&log.lines));
    }
    // Its events are stored before it fails, and the fork after it has the same ones.
    log.turn("Shared", &"word ".repeat(120_000));
    log.turn("Last", "Yes.");
    let (mut failing, fork) = (log.clone().child("failing", None), log.child("fork", None));
    failing.lines[0]["createdAt"] = json!(1000);
    let endless = zstd::encode_all(&vec![b' '; 65 << 20][..], 1).unwrap();
    put(&rig, "logs/failing.jsonl.zstd", [failing.packed(), endless].concat());
    put(&rig, "logs/fork.jsonl", jsonl(&fork.lines));
    let folder = rig.path().join("logs");
    let ran = rig.coppice(&["import", folder.to_str().unwrap(), "--json"]).failed_with("longer than 64 MiB");
    let [one, fork] = &ids(&ran.json()["sessions"])[..] else { panic!("{ran:?}") };
    assert_eq!(rig.said(one, "user"), ["First", "Second", "Third"]);
    assert_eq!(rig.said(fork, "user"), ["First", "Second", "Third", "Shared", "Last"]);
    rig.coppice(&["doctor"]).succeeded();
}

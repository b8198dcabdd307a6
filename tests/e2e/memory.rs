//! Project memory.

use coppice_protocol::{GetMemory, NotesChanged};
use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::{
    compaction::{configure, filler, window_of},
    rig::{Ran, Rig, actions, read, write},
    work_state::command,
};

const PROJECT: &str = "memory/PROJECT.md";
const SESSIONS: &str = "memory/SESSIONS.md";

fn remember(entries: Value) -> Say {
    Say::call("memory_checkpoint", entries)
}

fn did(text: &str) -> Say {
    remember(json!({ "sessions": [{ "done": text }] }))
}

fn with_memory() -> Rig {
    let rig = Rig::new();
    command(&rig, "/memory on");
    rig
}

#[test]
fn nothing_is_written_before_the_person_agrees() {
    let rig = Rig::new();
    let before = rig.tree();
    rig.script([did("Unasked")]);
    rig.json(&["run", "--permission", "danger-full-access", "Remember it"]);
    assert!(rig.results()[0].starts_with("Denied") && rig.tree() == before, "{:?}", rig.results());

    rig.write("memory/project.md", "## traps\nThe cache lies.\n");
    rig.start("Hello", []);
    assert!(rig.model.last_request().text().contains("The cache lies."));
    command(&rig, "/memory off");
    rig.start("Hello", [did("Off")]);
    assert!(
        !rig.model.last_request().text().contains("The cache lies.")
            && rig.results()[0].contains("switched off")
    );

    command(&rig, "/memory on");
    rig.script([did("Read-only")]);
    rig.json(&["run", "--permission", "read-only", "Remember it"]);
    assert!(!rig.read(SESSIONS).contains("Read-only") && !rig.exists("AGENTS.md"));
}

#[test]
fn files_edited_by_hand_keep_every_other_byte() {
    let rig = Rig::new();
    let (start, end) = (
        "\u{feff}# 项目\r\n\r\n## 坑\r\n```\r\n## 现状\r\n```\r\n\r\n## 现状\r\n",
        "## Mine\r\nNo final newline",
    );
    rig.write(PROJECT, format!("{start}暂无\r\n\r\n{end}"));
    command(&rig, "/memory on");
    let project = [
        json!({ "section": "State", "text": "能跑\n## Not a section" }),
        json!({ "section": "run and test", "text": "make" }),
    ];
    let secret = format!("Used ghp_{}", "a".repeat(24));
    rig.start(
        "Work",
        [remember(json!({ "project": project, "decisions": [{ "choice": "SQLite", "because": secret }] }))],
    );
    assert_eq!(
        rig.read(PROJECT),
        format!("{start}能跑\r\n### Not a section\r\n\r\n{end}\r\n\r\n## 怎么跑和怎么测\r\n\r\nmake\r\n")
    );
    let decisions = rig.read("memory/DECISIONS.md");
    assert!(
        decisions.starts_with("# 决策\n\n## 20")
            && decisions.contains(" — SQLite\n\n- 原因：Used [redacted]\n<!-- coppice turn "),
        "{decisions}"
    );

    let before = rig.tree();
    rig.start(
        "Work",
        [remember(json!({ "sessions": [{ "done": "x" }], "project": [{ "section": "Nope", "text": "x" }] }))],
    );
    assert!(rig.results()[0].contains("no section \"Nope\"") && rig.tree() == before);

    rig.write(SESSIONS, b"## caf\xe9\n");
    rig.start("Work", [did("x")]);
    assert!(
        rig.results()[0].contains("not UTF-8")
            && std::fs::read(rig.root().join(SESSIONS)).unwrap() == b"## caf\xe9\n"
    );
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_workspace_is_neither_read_nor_written() {
    let rig = with_memory();
    let outside = rig.path().join("private.md");
    rig.write(&outside, "Private words");
    std::fs::remove_file(rig.root().join(SESSIONS)).unwrap();
    std::os::unix::fs::symlink(&outside, rig.root().join(SESSIONS)).unwrap();
    rig.start("Work", [did("x")]);
    assert!(
        !rig.model.last_request().text().contains("Private words") && rig.read(&outside) == "Private words"
    );
}

#[test]
fn the_oldest_entry_moves_to_an_archive_that_is_searched_but_not_injected() {
    let rig = with_memory();
    let entries: String =
        (1..=200).rev().map(|number| format!("## 2026-01-01\n- Done: task{number} work\n\n")).collect();
    rig.write(SESSIONS, format!("# Sessions\n\n{entries}"));
    rig.write(
        "memory/DECISIONS.md",
        "## 2026-01-02 — 数据库迁移\n用 sqlx\n## 2026-01-01 — Retry\nBackoff backoff for work\n",
    );
    rig.start("Work", [did("task201")]);
    assert_eq!(rig.read(SESSIONS).matches("\n## ").count(), 200);
    assert_eq!(
        rig.read("memory/SESSIONS-archive.md"),
        "# Earlier sessions\n\n## 2026-01-01\n- Done: task1 work\n"
    );

    let search = |query: &str| Say::call("memory_search", json!({ "query": query, "limit": 1 }));
    rig.start("Look", [search("TASK1"), search("迁移"), search("work backoff"), search("absent")]);
    let tops = [
        "SESSIONS-archive.md · 2026-01-01",
        "DECISIONS.md · 2026-01-02",
        "DECISIONS.md · 2026-01-01 — Retry",
        "Nothing",
    ];
    assert!(
        rig.results().iter().zip(tops).all(|(result, top)| result.starts_with(top)),
        "{:?}",
        rig.results()
    );
    let sent = rig.model.last_request().text();
    assert!(
        sent.contains("task187 ")
            && !sent.contains("task186 ")
            && sent.contains("[185 older entries")
            && !sent.contains("coppice turn")
    );

    command(&rig, "/memory restore 1");
    assert!(rig.read(SESSIONS).starts_with("# Sessions\n\n## 2026-01-01\n- Done: task1 work\n\n## "));
    assert!(command(&rig, "/memory search task1").starts_with("SESSIONS.md"));
}

#[test]
fn over_budget_the_sessions_go_first() {
    let rig = with_memory();
    rig.write(PROJECT, format!("## State\n{}\nProject's end", "p".repeat(40_000)));
    rig.write(
        "memory/DECISIONS.md",
        format!("## New\n{}\n## Old\n{}\n", "d".repeat(22_000), "e".repeat(9000)),
    );
    rig.write(SESSIONS, format!("## Day\n{}\n", "s".repeat(2000)));
    rig.start("Work", []);
    let sent = rig.model.last_request().text();
    assert!(
        sent.contains("Project's end")
            && sent.contains("ddd")
            && !sent.contains("eeee")
            && !sent.contains("ssss")
    );
}

#[test]
fn a_file_is_told_again_only_on_change_or_after_a_summary() {
    let rig = with_memory();
    rig.write(PROJECT, "## Traps\nThe cache lies.\n");
    let session = rig.start(&"A long first message. ".repeat(200), [did("One")]);
    rig.go_on(&session, "Two", []);
    let told =
        || rig.said(&session, "context").iter().filter(|text| text.contains("The cache lies.")).count();
    assert!(told() == 1 && rig.model.last_request().text().contains("- Done: One"));

    rig.model.push(Say::text("The gist."));
    rig.json(&["run", "--session", &session, "/compact"]);
    rig.go_on(&session, "Three", [read(PROJECT)]);
    rig.go_on(&session, "Four", []);
    assert_eq!(told(), 2);
}

#[test]
fn only_a_turn_that_changed_files_and_recorded_nothing_is_nudged() {
    let rig = with_memory();
    let session = rig.start("Look", [read(PROJECT)]);
    let nudges =
        || rig.said(&session, "context").iter().filter(|text| text.contains("recorded nothing")).count();
    rig.go_on(&session, "Change and record", [write("a", "1"), did("a")]);
    assert_eq!(nudges(), 0);
    rig.go_on(&session, "Change", [write("b", "1"), Say::text("Changed.")]);
    rig.go_on(&session, "Within the cooldown", [write("c", "1")]);
    assert_eq!(nudges(), 1);
    rig.go_on(&session, "Record", [did("b and c")]);
    rig.go_on(&session, "Change", [write("d", "1"), Say::text("Changed.")]);
    assert_eq!(nudges(), 2);
}

#[test]
fn a_rewind_leaves_memory_alone_unless_it_is_included() {
    let rig = with_memory();
    let both = remember(
        json!({ "sessions": [{ "done": "A lesson" }], "project": [{ "section": "Traps", "text": "A trap" }] }),
    );
    let before = rig.tree();
    let session = rig.start("Try", [write("memory/code.rs", "x"), both]);
    let preview = rig.json(&["rewind", &session, "--to", "1"]);
    assert_eq!(actions(&preview), ["delete memory/code.rs"]);
    assert_eq!(preview["options"][0]["items"], json!([PROJECT, SESSIONS]));
    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    assert!(rig.read(SESSIONS).contains("A lesson") && !rig.exists("memory/code.rs"));

    rig.json(&["redo", &session, "--yes"]);
    rig.json(&["run", "--session", &session, "--yes", "/rewind 1 --with memory"]);
    assert_eq!(rig.tree(), before);
    rig.json(&["redo", &session, "--yes"]);
    assert!(rig.read(SESSIONS).contains("A lesson") && rig.read(PROJECT).contains("A trap"));
}

#[test]
fn the_block_in_agents_md_comes_and_goes_without_touching_the_rest() {
    let rig = with_memory();
    for foreign in ["\u{feff}<!-- dsh-other -->\r\nKeep me\r\n", "No final newline", ""] {
        rig.write("AGENTS.md", foreign);
        command(&rig, "/memory pointer on");
        command(&rig, "/memory pointer on");
        assert!(
            rig.read("AGENTS.md").starts_with(foreign)
                && rig.read("AGENTS.md").matches("PROJECT.md`,").count() == 1
        );
        command(&rig, "/memory pointer off");
        assert_eq!(rig.read("AGENTS.md"), foreign);
    }
    rig.write("AGENTS.md", "<!-- coppice-memory:start -->\nMine");
    rig.coppice(&["run", "/memory pointer on"]).failed_with("do not pair up");
}

#[test]
fn an_import_shows_its_diff_first_and_takes_only_memory_files() {
    let rig = with_memory();
    rig.write(PROJECT, "## State\nExported\n");
    command(&rig, "/memory export");
    rig.coppice(&["run", "/memory export"]).failed_with("already exists");
    rig.write("my bundle.json", format!("\u{feff}{}", rig.read("memory-bundle.json").replace('\n', "\r\n")));
    command(&rig, "/memory clear");
    assert!(rig.read(PROJECT).contains("Exported"));
    command(&rig, "/memory clear confirm");
    assert!(
        command(&rig, "/memory import my bundle.json").contains("\n+Exported")
            && !rig.read(PROJECT).contains("Exported")
    );
    command(&rig, "/memory import my bundle.json confirm");
    assert_eq!(rig.read(PROJECT), "## State\nExported\n");

    rig.write(
        "bad.json",
        json!({ "kind": "dsh-trilogy/memory-bundle", "version": 1, "files": { "../a.md": "x" } }).to_string(),
    );
    rig.coppice(&["run", "/memory import bad.json confirm"]).failed_with("is not a memory file");
}

#[test]
fn a_rule_holds_for_every_file_of_one_call() {
    let rig = with_memory();
    rig.json(&["rules", "deny", "write(DECISIONS)"]);
    let before = rig.tree();
    rig.start("Work", [remember(json!({ "sessions": [{ "done": "x" }], "decisions": [{ "choice": "y" }] }))]);
    assert!(rig.results()[0].starts_with("Denied") && rig.tree() == before, "{:?}", rig.results());
    rig.script([remember(
        json!({ "sessions": [{ "done": "Alone" }], "project": [{ "section": "State", "text": "z" }] }),
    )]);
    let ran = rig.coppice(&["run", "Work"]).succeeded();
    assert!(rig.read(SESSIONS).contains("Alone") && ran.err.contains("PROJECT.md  2 files"), "{ran:?}");
}

#[test]
fn the_rewind_command_takes_an_option_in_any_case_and_refuses_an_unknown_one() {
    let rig = with_memory();
    let session = rig.start("Work", [did("Rash")]);
    let rewind = |line: &str| rig.coppice(&["run", "--yes", "--session", &session, line]);
    rewind("/rewind 1 --with memroy").failed_with("memroy");
    rewind("/rewind 1 --with Memory,work-state").succeeded();
    assert!(!rig.read(SESSIONS).contains("Rash"));
}

#[test]
fn in_a_small_window_memory_takes_an_eighth_and_instructions_stay_whole() {
    let rig = with_memory();
    configure(&rig, &window_of(32_000));
    rig.write(PROJECT, format!("## State\nFirst line\n{}", filler(15_000)));
    rig.write("AGENTS.md", format!("{}Last rule", "Keep it so.\n".repeat(2000)));
    rig.start("Hello", []);
    let text = rig.model.last_request().text();
    assert!(
        text.contains("Last rule") && text.contains("First line") && text.contains("memory_read has them")
    );
    assert!((12_000..16_000).contains(&(text.matches(&filler(10)).count() * filler(10).len())));
}

#[test]
fn with_the_marker_strategy_a_folder_of_a_repository_uses_the_memory_at_its_root() {
    let rig = with_memory();
    rig.git(&["init", "-q"]);
    rig.write(PROJECT, "## Traps\nThe cache lies.\n");
    rig.write("api/a.txt", "");
    configure(&rig, "[plugins.memory]\nprojectRootStrategy = \"marker\"\n");
    let inside = |arguments: &[&str]| {
        let mut command = rig.command(&[&["run"], arguments].concat());
        Ran::of(command.current_dir(rig.root().join("api")).spawn().unwrap()).succeeded()
    };
    inside(&["/memory on"]);
    rig.script([did("Unapproved")]);
    inside(&["Work"]);
    assert!(rig.model.last_request().text().contains("The cache lies."));
    assert!(rig.results()[0].contains("outside the workspace"), "{:?}", rig.results());
    rig.script([did("From the folder")]);
    inside(&["--permission", "danger-full-access", "Work"]);
    assert!(rig.read(SESSIONS).contains("From the folder") && !rig.exists("api/memory"));

    inside(&["/memory clear confirm"]);
    assert!(!rig.read(PROJECT).contains("The cache lies."));
    rig.json(&["rollback", "latest", "--yes"]);
    assert!(rig.read(PROJECT).contains("The cache lies."));
}

#[test]
fn a_panel_hears_of_a_file_saved_by_hand_and_of_another_process() {
    let rig = with_memory();
    let core = rig.window();
    let workspace = core.detail(&core.new_session()).summary.workspace;
    let hears = |change: &dyn Fn(), holds: &dyn Fn(&coppice_protocol::MemoryStatus) -> bool| {
        let mut updates = core.host.subscribe(None);
        assert!(!holds(&core.call(GetMemory { workspace: workspace.clone() })));
        change();
        loop {
            let patience = std::time::Duration::from_secs(60);
            let batch = core.runtime.block_on(async { tokio::time::timeout(patience, updates.next()).await });
            if batch.unwrap().iter().any(|it| it.update.news::<NotesChanged>().is_some())
                && holds(&core.call(GetMemory { workspace: workspace.clone() }))
            {
                break;
            }
        }
    };
    hears(&|| drop(command(&rig, "/memory off")), &|status| {
        status.consent == coppice_protocol::MemoryConsent::Off
    });
    hears(&|| rig.write("memory/SESSIONS-archive.md", "## Old\n"), &|status| status.files.len() == 4);
}

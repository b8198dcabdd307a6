//! Agent presets.

use coppice_protocol::{AgentPreset, ChangeSetting, Delivery, ListAgentPresets, SaveAgentPreset};
use coppice_testkit::Say;
use serde_json::json;

use crate::{rig::*, schedules::decide, subagents::subagent, todos::rewind};

fn save(rig: &Rig, name: &str, text: &str) {
    std::fs::create_dir_all(rig.home().join("presets")).unwrap();
    std::fs::write(rig.home().join("presets").join(name), text).unwrap();
}

#[test]
fn a_preset_limits_the_tools_of_a_session_and_its_subagents_and_outlives_its_file() {
    let rig = Rig::new();
    let text =
        "\u{feff}Name = 'Reviewer'\r\n\r\nTOOLS = ['read', 'sub*']\r\ninstructions = '''\r\nBe terse.\r\n'''";
    save(&rig, "Review.TOML", text);
    rig.script([write("a.txt", "no"), subagent("a", false), Say::text("Read it")]);
    let session = text_of(&rig.json(&["run", "--preset", "reviewer", "Review"])["session"]);
    assert!(!rig.exists("a.txt"));

    std::fs::remove_dir_all(rig.home().join("presets")).unwrap();
    rewind(&rig, &session, "1");
    rig.go_on(&session, "Again", []);
    for request in rig.model.requests() {
        assert_eq!(request.tools(), ["read", "subagent", "subagent_fork"]);
        assert!(request.text().contains("\nBe terse.\n"));
    }
}

#[test]
fn a_broken_file_is_named_with_its_line_and_the_others_work() {
    let rig = Rig::new();
    save(&rig, "bad.toml", "name = 'Bad'\n\ntool = ['read']\n");
    rig.coppice(&["run", "--preset", "bad", "Hello"]).failed_with("bad.toml, line 3");
    rig.coppice(&["run", "--preset", "none", "Hello"]).failed_with("standard, minimal");
    assert!(rig.coppice(&["doctor"]).out.contains("bad.toml, line 3"));
    rig.script([]);
    rig.json(&["run", "--preset", "Minimal", "Hello"]);
    assert_eq!(rig.model.last_request().tools(), ["read", "write", "edit", "bash"]);
    rig.only_session();
}

#[test]
fn a_saved_preset_never_replaces_another_and_can_be_the_default() {
    let rig = Rig::new();
    let core = rig.window();
    let preset = AgentPreset {
        name: "../Minimal".into(),
        instructions: "Say \"hi\".\nThen work.".into(),
        ..Default::default()
    };
    core.call(SaveAgentPreset(preset.clone()));
    core.call(SaveAgentPreset(preset));
    let ids: Vec<_> = core.call(ListAgentPresets).own.into_iter().map(|preset| preset.id).collect();
    assert_eq!(ids, ["minimal-2", "minimal-3"]);
    core.call(ChangeSetting::PluginValue {
        id: "presets".into(),
        key: "default".into(),
        value: Some("minimal-3".into()),
    });
    rig.start("Hello", []);
    assert!(rig.model.last_request().text().contains("Say \"hi\".\nThen work."));
}

#[test]
fn a_preset_with_a_misspelt_tool_is_not_saved() {
    let rig = Rig::new();
    rig.write(rig.home().join("config.toml"), "disabled_plugins = ['todos']\n");
    let core = rig.window();
    let save = |tools: &[&str]| {
        let tools = Some(tools.iter().map(|tool| tool.to_string()).collect());
        core.try_call(SaveAgentPreset(AgentPreset { name: "Mine".into(), tools, ..Default::default() }))
    };
    for typo in ["raed", "Read", "jbo_*"] {
        let error = save(&["read", typo]).unwrap_err();
        assert!(error.message.starts_with(&format!("There is no tool \"{typo}\"")), "{error}");
    }
    assert_eq!(core.call(ListAgentPresets).own, []);
    save(&["read", "job_*", "todo_*", "toolbox", "team_task_update", "mcp__down__query", "mcp*"]).unwrap();
    assert_eq!(core.call(ListAgentPresets).own.len(), 1);
}

#[test]
fn a_direction_has_the_preset_of_its_tree_before_any_node_has_had_a_message() {
    let rig = Rig::new();
    rig.write(rig.home().join("config.toml"), "[plugins.presets]\ndefault = 'minimal'\n");
    rig.write(".agents/skills/tidy/SKILL.md", "---\ndescription: Tidies lists.\n---\nSort them.");
    let core = rig.window();
    let mut session = core.new_session().as_str().to_owned();
    rig.json(&["run", "--session", &session, "/thinking start Root"]);
    for title in ["Child", "Grandchild"] {
        rig.json(&["run", "--session", &session, &format!("/thinking split {title}")]);
        let sessions = rig.json(&["sessions"]);
        session =
            text_of(&sessions.as_array().unwrap().iter().find(|it| it["title"] == title).unwrap()["id"]);
    }
    rig.go_on(&session, "Go", []);
    let request = rig.model.last_request();
    assert_eq!(request.tools(), ["read", "write", "edit", "bash"]);
    assert!(!request.text().contains("Tidies lists."), "it has no tool to load a skill with");
}

pub fn preset_save(id: &str, toml: &str) -> Say {
    Say::call("preset_save", json!({ "id": id, "toml": toml }))
}

#[test]
fn the_creator_is_told_of_each_mistake_with_its_line_and_saves_nothing_unasked() {
    let rig = Rig::new();
    let cases = [
        ("a", "name = 'A'\ntool = []", "a.toml, line 2: unknown field `tool`"),
        ("a", "name = 'A'\ntools = [\n  'git_*',\n  'reed',\n]", "a.toml, line 4: there is no tool \"reed\""),
        ("a", "\nname = ' '", "a.toml, line 2: the preset needs a name"),
        ("../config", "name = 'A'", "lower-case letters"),
        ("minimal", "name = 'A'", "built-in"),
        ("a", "name = 'A'\ntools = ['bash', 'mcp__docs__*']", "nobody is there"),
    ];
    let calls = cases.map(|(id, toml, _)| preset_save(id, toml));
    rig.script(calls.into_iter().chain([Say::call("preset_catalog", json!({}))]));
    rig.json(&["run", "--preset", "creator", "--permission", "danger-full-access", "Make one"]);
    let results = rig.results();
    cases.iter().zip(&results).for_each(|((.., cause), result)| assert!(result.contains(cause), "{result}"));
    assert!(results[6].contains("- minimal: ") && results[6].contains("bash"), "{}", results[6]);
    let tools = rig.model.last_request().tools();
    assert!(tools.contains(&"preset_save".into()) && !tools.contains(&"write".into()));
    assert!(!rig.home().join("presets").exists());
}

#[test]
fn the_creator_replaces_a_preset_only_when_it_says_so_and_the_person_has_seen_the_diff() {
    let rig = Rig::new();
    save(&rig, "Mine.toml", "name = 'Old'\n");
    let core = rig.window();
    let session = core.new_session();
    core.send(&session, "/preset creator", Delivery::Queue);
    let replace =
        Say::call("preset_save", json!({ "id": "mine", "toml": "name = 'New'\n", "replace": true }));
    rig.script([preset_save("mine", "name = 'New'\n"), replace]);
    core.send(&session, "Rename it", Delivery::Queue);
    assert!(decide(&core, &session, true).patch.unwrap().contains("-name = 'Old'\n+name = 'New'"));
    assert!(rig.results()[0].contains("already a preset"));
    let names: Vec<_> = core.call(ListAgentPresets).own.into_iter().map(|preset| preset.name).collect();
    assert_eq!(names, ["New"]);
}

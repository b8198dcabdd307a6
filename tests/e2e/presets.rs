//! Agent presets.

use coppice_protocol::{AgentPreset, ChangeSetting, ListAgentPresets, SaveAgentPreset};
use coppice_testkit::Say;

use crate::{rig::*, subagents::subagent, todos::rewind};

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

//! Skills, and the instruction files of folders inside the workspace.

use coppice_testkit::Say;
use serde_json::json;

use crate::rig::*;

pub fn skill(description: &str, body: &str) -> String {
    format!("---\ndescription: {description}\n---\n{body}\n")
}

fn load(name: &str) -> Say {
    Say::call("skill", json!({ "name": name }))
}

#[test]
fn the_model_sees_descriptions_and_loads_a_body_and_a_broken_skill_is_named() {
    let rig = Rig::new();
    let session = rig.start("Hello", []);
    assert!(!rig.model.last_request().tools().contains(&"skill".into()));

    rig.write(".agents/skills/deploy/SKILL.md", skill("Ships it.", "Folder's steps"));
    rig.write(".claude/skills/broken/SKILL.md", "---\ndescription: x\nuser-invocable: perhaps\n---\n");
    rig.write(".dsh/skills/wipe.md", skill("Wipes.\ndisable-model-invocation: true", "Wipe it"));
    rig.write(rig.path().join("user/.claude/skills/deploy/SKILL.md"), skill("Outranked.", "Home's steps"));
    rig.write(rig.path().join("user/.dsh/skills/notes/skill.md"), skill("Takes notes.", "Note it"));
    rig.go_on(&session, "Ship", [load("deploy"), load("wipe"), load("nothing")]);
    let listed = &rig.model.requests()[1];
    assert!(listed.tools().contains(&"skill".into()));
    assert!(
        listed.text().contains("\n- deploy: Ships it.\n- notes: Takes notes.\n</context>")
            && !listed.text().contains("Folder's steps")
    );
    let results = rig.results();
    assert!(
        results[0].ends_with("Folder's steps")
            && results[1].contains("Only the user")
            && results[2].contains("deploy, notes")
    );
    assert!(rig.coppice(&["doctor"]).succeeded().out.contains("broken/SKILL.md, line 3: \"user-invocable\""));

    rig.go_on(&session, "Again", []);
    assert_eq!(rig.model.last_request().text().matches("Ships it.").count(), 1);
}

#[test]
fn a_skill_is_a_command_which_a_rewind_takes_back() {
    let rig = Rig::new();
    rig.write(".coppice/skills/greet/SKILL.md", skill("Greets.", "Say hello to $ARGUMENTS."));
    rig.write(".coppice/skills/help/SKILL.md", skill("Has a built-in's name.", "Be of help."));
    let session = rig.start("/greet Ann and Bo", []);
    assert_eq!(rig.said(&session, "user"), ["/greet Ann and Bo"]);
    assert!(rig.model.last_request().text().contains("Say hello to Ann and Bo."));
    assert!(rig.coppice(&["run", "/skills"]).succeeded().out.contains("/skill-help: Has a"));
    let help = rig.coppice(&["run", "/help"]).succeeded().out;
    assert!(help.lines().any(|line| line.starts_with("/greet") && line.ends_with("Greets.")), "{help}");

    rig.json(&["rewind", &session, "--to", "1", "--yes"]);
    rig.go_on(&session, "/skill-help", []);
    let text = rig.model.last_request().text();
    assert!(text.contains("Be of help.") && !text.contains("Say hello"));
}

#[test]
fn the_files_of_a_skill_in_coppices_own_folder_are_in_reach() {
    let rig = Rig::new();
    rig.write(
        rig.home().join("skills/count/SKILL.md"),
        skill("Counts.", "sh ${CLAUDE_SKILL_DIR}/scripts/count.sh"),
    );
    rig.write(rig.home().join("skills/count/scripts/count.sh"), "echo one two");
    let session = rig.start("Count", [load("count")]);
    rig.go_on(&session, "Run it", [bash(rig.results()[0].lines().last().unwrap())]);
    assert_eq!(rig.results()[1], "one two");
}

#[test]
fn a_folders_instructions_come_with_its_first_file_and_again_when_they_change() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "Root rule");
    rig.write("api/AGENTS.md", "Api rule");
    rig.write("api/CLAUDE.md", "Api rule");
    rig.write("api/db/claude.md", "Db rule");
    rig.write("web/AGENTS.md", "Web rule");
    rig.write("node_modules/a/AGENTS.md", "Stranger's rule");
    rig.write("api/db/x.sql", "x");
    rig.write("node_modules/a/x.js", "x");
    let counts = || {
        ["Root rule", "Api rule", "Db rule", "Web rule", "Stranger"]
            .map(|it| rig.model.last_request().text().matches(it).count())
    };
    let session = rig.start("Hello", []);
    assert_eq!(counts(), [1, 0, 0, 0, 0]);
    rig.go_on(&session, "Look", [read("api/db/x.sql"), write("api/y.txt", "y"), read("node_modules/a/x.js")]);
    assert_eq!(counts(), [1, 1, 1, 0, 0]);

    rig.write("api/db/claude.md", "Db rule, revised");
    rig.go_on(&session, "More", []);
    assert_eq!(counts(), [1, 1, 2, 0, 0]);
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    rig.go_on(&session, "Elsewhere", [write("web/z.txt", "z")]);
    assert_eq!(counts(), [1, 0, 0, 1, 0]);
}

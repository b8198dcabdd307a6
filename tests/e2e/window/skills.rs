//! A skill from the composer's menu, and the pages of skills, hooks and web search.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{open, send, shot, wait_for_turns};
use crate::{hooks::hooks, rig::Rig, skills::skill, web::search_service};

#[test]
fn a_new_skill_runs_from_the_menu_and_settings_show_skills_hooks_and_search() {
    let (rig, service) = (Rig::new(), search_service());
    let window = open(&rig);
    window.wait_for("Message");
    rig.write(
        ".agents/skills/release-notes/SKILL.md",
        skill("Writes the notes for a release.", "List what changed."),
    );
    rig.write(".agents/skills/broken/SKILL.md", "No front matter");
    rig.write(rig.home().join("hooks.json"), hooks(&[("Stop", "", "echo Tests are red >&2; exit 1")]));
    rig.write(".claude/settings.json", hooks(&[("PostToolUse", "Edit|Write", "cargo fmt")]));
    rig.script([]);
    window.type_into("Message", "/release-n");
    window.wait_for_text("Writes the notes for a release.");
    shot(&window, "skill-menu");
    window.press("Enter");
    wait_for_turns(&window, 1);
    assert!(rig.model.last_request().text().contains("List what changed."));

    send(&window, "/skills");
    window.wait_for_text(".agents/skills/broken/SKILL.md, line 1");
    window.click(css(".setup-toggle"));
    shot(&window, "skills");
    window.click("Hooks");
    window.wait_for_text("Recent runs");
    window.click(css(".setup-toggle").last());
    window.wait_for_text("It ended with exit code 1.");
    shot(&window, "hooks");
    window.click("Web search");
    shot(&window, "web-empty");
    window.click("SearXNG");
    window.type_into("Address", &service.url);
    window.click("Try a search");
    window.wait_for_text("It works: 1 result");
    window.click("Save");
    window.wait_for_text("Using SearXNG");
    shot(&window, "web");
    window.click("Close");

    rig.script([Say::call("web_search", json!({ "queries": ["coppicing"] }))]);
    send(&window, "Look it up");
    wait_for_turns(&window, 2);
    window.click(css(".row.tool .fold"));
    window.wait_for_text("Cut & grown again");
    shot(&window, "web-chat");
}

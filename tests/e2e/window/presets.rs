//! Making a preset in Settings, and starting a session with it.

use super::{open, send, wait_for_turns};
use crate::rig::*;

#[test]
fn a_duplicated_preset_is_edited_and_picked_for_a_new_session() {
    let rig = Rig::new();
    let window = open(&rig);
    window.click("Agent preset");
    window.click("Manage presets…");
    window.click("Duplicate Minimal");
    window.fill("Name", "Reviewer");
    window.fill("Instructions", "Only review.");
    window.fill("Tools", "read, grep");
    super::shot(&window, "preset-editor");
    window.click("Save");
    window.wait_for("Edit Reviewer");
    super::shot(&window, "presets");
    window.press("Escape");

    rig.script([]);
    window.click("Agent preset");
    window.click("Reviewer");
    send(&window, "Look it over");
    wait_for_turns(&window, 1);
    let request = rig.model.requests().remove(0);
    assert!(request.tools() == ["read", "grep"] && request.text().contains("Only review."));
}

#[test]
fn a_preset_that_the_creator_wrote_is_approved_and_then_in_the_picker() {
    let rig = Rig::new();
    let window = open(&rig);
    let toml = "name = \"Proofreader\"\ndescription = \"Finds slips in the docs\"\ntools = [\"read\", \"grep\"]\n\
        instructions = \"List each slip with its file and line.\"\n";
    rig.script([crate::presets::preset_save("proofreader", toml)]);
    window.click("Agent preset");
    window.click("Creator");
    send(&window, "I want one that proofreads");
    window.wait_for("Allow");
    super::shot(&window, "creator-approval");
    assert!(!rig.home().join("presets").exists());
    window.click("Allow");
    wait_for_turns(&window, 1);

    window.press("Ctrl+N");
    window.wait_for_text("Standard");
    window.click("Agent preset");
    window.wait_for_text("Finds slips in the docs");
    super::shot(&window, "creator-picker");
}

//! The passport panel.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{open, send, wait_for_turns};
use crate::{
    passport::{ID, stored, write_outside},
    rig::Rig,
};

#[test]
fn the_panel_follows_outside_writes_resolves_a_conflict_and_previews_packs() {
    let rig = Rig::new();
    write_outside(&rig, 1, json!({}));
    let window = open(&rig);
    rig.script([Say::call("task_passport_open", json!({ "passport_id": ID }))]);
    send(&window, &format!("Take over {ID}"));
    wait_for_turns(&window, 1);
    send(&window, "/passport");
    window.wait_for("Move");
    super::shot(&window, "passports");
    window.click("Move");
    window.wait_for_text("Port is free");
    write_outside(&rig, 2, json!({ "current_state": "Boxes are packed" }));
    window.wait_for_text("Boxes are packed");
    super::shot(&window, "passport");

    window.click("Edit Current state");
    window.fill("Text", "The van is late");
    write_outside(&rig, 3, json!({ "current_state": "The van is here", "goal": "Move by Friday" }));
    window.click("Save");
    window.wait_for_text("Someone else changed this too");
    super::shot(&window, "conflict");
    window.click("Keep these");
    window.wait_until_gone("Keep these");
    assert_eq!(
        json!([stored(&rig, ID)["current_state"], stored(&rig, ID)["goal"]]),
        json!(["The van is late", "Move by Friday"])
    );

    window.click("Pack…");
    window.click("Preview");
    window.wait_for(css(".pack-facts"));
    assert!(!rig.exists(format!("{ID}.taskpack")));
    super::shot(&window, "pack");
    window.click("Pack");
    window.wait_for_text("Saved as");
    window.click("All passports");
    window.click("Land a pack");
    window.type_into("Pack file", &format!("{ID}.taskpack"));
    window.click("Preview");
    window.click("Land");
    window.wait_for_text("Not proven");
}

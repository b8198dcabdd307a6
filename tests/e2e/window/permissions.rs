//! Folder trust, "Always allow", the commit's diff and the page of rules.

use coppice_testkit::window::css;
use serde_json::json;

use super::{open, send, shot, wait_for_turns};
use crate::{
    git::{commit, repository},
    permissions::unconfined,
    rig::bash,
};

#[test]
fn trust_and_rules_are_given_in_the_chat_and_taken_back_in_settings() {
    let rig = repository();
    rig.write(".coppice/permissions.rules", "deny bash(terraform)\nallow bash(cargo test)\n");
    rig.write("a.txt", "two\n");
    let window = open(&rig);
    window.wait_for_text("deny bash(terraform)");
    shot(&window, "trust");
    window.click("Trust these files");
    window.wait_until_gone(css(".trust"));

    let touch = || unconfined("touch ../mark");
    rig.script([bash("terraform apply"), touch(), touch(), commit("fix: count to two", &["a.txt"])]);
    send(&window, "Go");
    window.click("Always allow…");
    assert_eq!(window.text_of("Rule"), r"allow bash(touch \.\./mark$)");
    shot(&window, "always");
    window.click("Save and allow");
    window.wait_for(css(".approval-patch"));
    assert_eq!(window.text_of(css(".approval-patch .added")).trim(), "+two");
    shot(&window, "commit");
    window.click("Allow once");
    wait_for_turns(&window, 1);
    assert!(rig.exists("../mark") && rig.git(&["log"]).contains("count to two"));

    window.click("Settings");
    window.click("Permissions");
    window.fill("Rule", "bash(git (push)");
    window.click("Add rule");
    window.wait_for_text("not a regular expression");
    shot(&window, "rules-error");
    window.click("Remove rule");
    window.wait_until_gone("Remove rule");
    window.fill("Rule", "bash(git push)");
    window.click("Deny");
    window.click("Add rule");
    window.click("Edit rule");
    window.fill("Edit rule", "ask bash(git push)");
    window.click("Save");
    window.wait_for(css(".rule .badge.warn"));
    shot(&window, "rules");
    window.click("Auto permission");
    window.wait_for_text("terraform apply");
    window.click("Both");
    window.wait_until("the judge is on", || rig.json(&["rules", "log"])["judge"] == "both");
    shot(&window, "auto");
    rig.write(".coppice/permissions.rules", "allow bash(cargo test)\nallow bash(make)\n");
    window.click("Folder trust");
    window.wait_for_text("- deny bash(terraform)");
    shot(&window, "folders");
    window.click("Revoke trust");
    window.wait_for_text("No trusted folders");
    assert_eq!(
        rig.json(&["rules"])["rules"].as_array().unwrap().iter().map(|it| &it["text"]).collect::<Vec<_>>(),
        [&json!("ask bash(git push)")]
    );
}

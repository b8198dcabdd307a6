//! From a new machine to a change that is made, taken back and made again.

use coppice_testkit::{Gate, Say, window::css};
use serde_json::json;

use super::{launcher, wait_for_draft, wait_for_line, wait_for_turns};
use crate::rig::{KEY, Rig, bash, edit};

const BEFORE: &str = "fn total() -> u32 {\n    41\n}\n";
const AFTER: &str = "fn total() -> u32 {\n    42\n}\n";
const REQUEST: &str = "The total is off by one";

#[test]
fn a_change_is_made_shown_rewound_redone_and_kept() {
    let rig = Rig::new();
    rig.write("src/total.rs", BEFORE);
    rig.model.demand_key(KEY);
    let mut window = launcher(&rig).open();

    window.click("Custom");
    window.type_into("Base URL", &rig.model.base_url());
    window.type_into("API key", "sk-wrong");
    window.click("Check connection");
    window.wait_for_text("The provider did not accept the key");
    super::shot(&window, "bad-key");
    window.fill("API key", KEY);
    window.click("Check connection");
    window.wait_for_text("Connected");
    window.click("Save");

    window.click("Choose a folder");
    window.type_into("Folder path", &rig.root().to_string_lossy());
    super::shot(&window, "folder");
    window.click("Open");
    window.wait_for("Workspace");
    super::shot(&window, "ready");

    let last_words = Gate::new();
    rig.model
        .push(Say::think("I should look first.").and_call("read", json!({ "file_path": "src/total.rs" })));
    rig.model.push(edit("src/total.rs", "41", "42"));
    rig.model.push(bash("echo checked | tee report.txt; until [ -e go ]; do sleep 0.05; done"));
    rig.model.push(Say::text("The total is **42** now.").after(&last_words));
    window.type_into("Message", REQUEST);
    window.click("Send");

    // All of this shows while the command still runs.
    window.wait_for_text("I should look first.");
    window.wait_until("the output streams", || window.text_of(css(".terminal .output")) == "checked");
    super::shot(&window, "running");
    wait_for_line(&window, "removed", "41");
    wait_for_line(&window, "added", "42");
    rig.write("go", "");
    window.wait_for_text("Exit 0");
    last_words.open();
    wait_for_turns(&window, 1);
    assert_eq!(window.text_of(css(".markdown strong")), "42");
    super::shot(&window, "finished");
    assert_eq!(rig.read("src/total.rs"), AFTER);

    window.click("Rewind to here");
    window.wait_for("Include src/total.rs");
    window.wait_for("Include report.txt");
    assert_eq!(rig.read("src/total.rs"), AFTER, "a preview changes nothing");
    window.click("Rewind");
    wait_for_draft(&window, REQUEST);
    window.wait_until_text_gone("The total is 42 now.");
    assert_eq!((rig.read("src/total.rs"), rig.exists("report.txt")), (BEFORE.into(), false));

    window.click("Redo");
    window.wait_for_text("The total is 42 now.");
    wait_for_draft(&window, "");
    assert_eq!((rig.read("src/total.rs"), rig.read("report.txt")), (AFTER.into(), "checked\n".into()));

    window.restart();
    window.wait_for_text("The total is 42 now.");
    wait_for_line(&window, "added", "42");
    window.click("Rewind to here");
    window.click("Rewind");
    window.wait_for("Redo");

    window.kill();
    window.restart();
    assert_eq!(rig.read("src/total.rs"), BEFORE);
    window.click("Redo");
    window.wait_for_text("The total is 42 now.");
    assert_eq!(rig.read("src/total.rs"), AFTER);
}

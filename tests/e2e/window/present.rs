//! The cards of presented files.

use coppice_testkit::window::css;
use serde_json::json;

use super::{open, send, shot, wait_for_turns};
use crate::{present::present, rig::*};

#[test]
fn a_card_opens_its_file_in_the_preview_and_says_when_it_is_gone() {
    let rig = Rig::new();
    rig.write("out/sales.md", "# Sales rose\n\nBy **12%** in March.\n");
    rig.write("out/sales.csv", "month,total\nMarch,112\n");
    let files = json!([{ "path": "out/sales.md", "description": "The <i>summary</i> for the board" }, { "path": "out/sales.csv" }]);
    rig.script([present(json!([{ "path": "sales.md" }])), present(files)]);
    let window = open(&rig);
    send(&window, "Write a report on sales");
    wait_for_turns(&window, 1);
    window.wait_for_text("The <i>summary</i> for the board");
    shot(&window, "present");
    window.click("Preview sales.md");
    window.wait_for_text("Sales rose");
    window.click("Preview sales.csv");
    window.wait_for_text("March,112");
    shot(&window, "present-preview");

    std::fs::remove_file(rig.root().join("out/sales.md")).unwrap();
    window.click("Show sales.md in its folder");
    window.wait_until("it is missed", || {
        window.count(css(".toast")) == 1 && window.page_text().contains("sales.md does not exist")
    });
}

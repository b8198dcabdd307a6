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
    let wait_for_gone =
        |count| window.wait_until("the cards follow", || window.count(css(".presented .gone")) == count);
    wait_for_gone(1);

    rig.script([bash("mv out/sales.csv out/sales.md")]);
    send(&window, "Rename it");
    wait_for_turns(&window, 2);
    window.wait_for("Preview sales.md");
    wait_for_gone(1);
    window.wait_for_text("the Timeline can bring it back");
    assert_eq!(window.count(css(".callout.error")), 0);
    shot(&window, "present-gone");
}

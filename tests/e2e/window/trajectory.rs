//! The Trajectory tab, and the Timeline's trace.

use coppice_testkit::{
    Gate,
    window::{css, named},
};

use super::{open, send, timeline::confirm};
use crate::rig::{Rig, bash, edit, write};

#[test]
fn records_follow_a_running_turn_and_open_their_details_and_their_diff() {
    let rig = Rig::new();
    let (window, gate) = (open(&rig), Gate::new());
    rig.script([write("a.txt", "old\n"), edit("a.txt", "old", "new").after(&gate), bash("echo hello")]);
    send(&window, "Start");
    window.wait_for(css(".bubble"));
    window.click("Trajectory");
    window.wait_for("write a.txt");
    assert_eq!(window.count("edit a.txt"), 0);
    gate.open();
    window.wait_for("Assistant Done.");
    assert_eq!(window.count("write a.txt"), 1);

    window.click("edit a.txt");
    window.wait_for_text("Turn 1 · Step 2");
    window.click(named("Payload").within(".tabs"));
    window.wait_for_text("new_string");
    super::shot(&window, "payload");
    window.click(named("Schema").within(".tabs"));
    window.wait_for_text("required");

    window.click("edit a.txt");
    window.press("Shift+End");
    window.wait_for_text("What the command");
    assert_eq!(window.text_of(css(".diff-side.removed code")), "old");
    super::shot(&window, "range");
    window.press("Escape");

    window.type_into("Search records", "HELLO");
    window.wait_until("only the command is listed", || window.count(css(".record")) == 1);
    window.fill("Search records", " ");
    window.click("Fold turns");
    window.wait_until_gone("edit a.txt");

    window.click("Timeline");
    window.click("Trace");
    window.wait_for_text("The whole session");
    assert_eq!(window.text_of(css(".diff-side.added code")), "new");
    super::shot(&window, "trace");

    window.click("Trajectory");
    window.wait_for("edit a.txt");
    send(&window, "/rewind 1");
    confirm(&window);
    window.wait_for_text("Nothing recorded yet");
    super::shot(&window, "empty");
}

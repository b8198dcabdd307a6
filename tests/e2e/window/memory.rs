//! Project memory, the work state and the autopilot's inbox, with their parts in a rewind.

use coppice_testkit::{Say, window::css};
use serde_json::json;

use super::{open, send, wait_for_turns};
use crate::{
    autopilot::{fact, long, with_autopilot},
    work_state::command,
};

#[test]
fn memory_and_work_state_are_edited_in_their_panels_and_offered_in_a_rewind() {
    let rig = with_autopilot(0);
    let window = open(&rig);
    rig.script([]);
    rig.model.push(Say::text(json!([fact("Dev port", "The dev server listens on port 8080.")]).to_string()));
    send(&window, &long("Hello"));
    wait_for_turns(&window, 1);
    send(&window, "/autopilot");
    window.wait_for("Accept");
    super::shot(&window, "inbox");
    window.click("Accept");
    window.wait_for_text("Kept");
    window.click("Memory autopilot");
    window.wait_until("the autopilot is off", || command(&rig, "/autopilot").contains("is off"));

    window.click("Memory off");
    window.wait_for("Turn on project memory");
    assert!(!rig.exists("memory"));
    super::shot(&window, "invite");
    window.click("Turn on project memory");
    window.wait_for("Memory on");
    window.click("Edit Traps");
    window.type_into("Text", "The `cache` lies after a rebase.");
    window.click("Save");
    window.wait_until("the trap is saved", || rig.read("memory/PROJECT.md").contains("after a rebase"));
    window.wait_until_gone("Save");
    super::shot(&window, "memory");

    rig.script([
        Say::call(
            "memory_checkpoint",
            json!({ "sessions": [{ "done": "Moved tax after the discount", "next": "Round once" }] }),
        ),
        Say::call("work_state", json!({ "action": "decision", "text": "Prices are whole cents" })),
        Say::call("work_state", json!({ "action": "goal", "text": "A checkout that gets totals right" })),
    ]);
    send(&window, "Record it");
    wait_for_turns(&window, 2);
    window.type_into("Search memory", "discount port");
    window.wait_for_text("vault/facts/dev-port.md");
    super::shot(&window, "search");

    send(&window, "/checkpoint show");
    window.type_into("Add an entry", "Round once, at the end");
    window.press("Enter");
    window.wait_for("Round once, at the end");
    super::shot(&window, "work");
    window.click("Round once, at the end");
    window.wait_for(css(".note-row.done"));
    window.click("Clear");
    window.click("Undo clear");
    window.wait_for(css(".note-row.done"));

    window.click(coppice_testkit::window::named("Rewind to here").last());
    let is_ready = || window.count(css(".dialog-body[aria-busy=false]")) == 1;
    for option in ["Retract what these turns wrote to the work state", "Restore project memory too"] {
        window.click(option);
        window.wait_until("the preview is current", is_ready);
    }
    window.wait_for("Diff of memory/SESSIONS.md");
    super::shot(&window, "rewind");
    window.click("Rewind");
    window.wait_until_text_gone("Prices are whole cents");
    assert!(
        !rig.read("memory/SESSIONS.md").contains("Moved tax")
            && rig.read("memory/PROJECT.md").contains("after a rebase")
    );

    command(&rig, "/memory export");
    rig.write("memory/PROJECT.md", "## State\nEdited by hand\n");
    window.click("Hide panels");
    window.click("Settings");
    window.click("Memory");
    window.wait_for_text("Edited by hand");
    window.click("Import…");
    window.click("Preview");
    window.wait_for(css(".memory-diff .removed"));
    super::shot(&window, "settings");
    window.click("Import these changes");
    window.wait_until("the bundle is imported", || rig.read("memory/PROJECT.md").contains("after a rebase"));
}

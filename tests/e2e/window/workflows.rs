//! The Runs panel, with a swarm and a preset of the person's own.

use coppice_testkit::{
    Gate, Say,
    window::{css, named},
};
use serde_json::json;

use super::{open, send, shot};
use crate::{
    rig::*,
    swarm::{CLEAN_AUDIT, repository},
    workflows::harness::*,
};

const NOTES: &str = r##"
name = "Release notes"
[[steps]]
id = "write"
kind = "tool"
action = "write"
with = { path = "NOTES.md", text = "# Version 2\n\nThe cart is **new**." }
[[steps]]
id = "review"
title = "Final review"
kind = "gate"
files = ["NOTES.md"]
human = "Are these notes **ready** to publish?"
"##;

#[test]
fn a_swarm_is_started_followed_and_answered_in_the_runs_panel() {
    let held = Gate::new();
    let gate = held.clone();
    let rig = repository(move |request, me, round| match (me, round) {
        ("planner", _) => {
            let lane = |id: &str, cmd: &str, deps: &[&str]| json!({ "id": id, "cmd": cmd, "deps": deps, "produce": [format!("{id}.rs")] });
            let lanes = [
                lane("money", "Add a Money type with exact cents", &[]),
                lane("cart", "Port the cart to Money", &["money"]),
                lane("prices", "Port the price list to Money", &["money"]),
            ];
            Say::text(json!({ "lanes": lanes }).to_string())
        }
        ("audit", _) => Say::text(CLEAN_AUDIT),
        ("cart", 0) => calls_then(request, [write("cart.rs", "todo!()")], "Done"),
        ("cart", _) => calls_then(request, [bash("echo 'struct Cart;' > cart.rs")], "Done"),
        ("prices", _) => calls_then(request, [write("prices.rs", "//")], "Done").after(&gate),
        _ => calls_then(request, [write("money.rs", "struct Money;")], "Done"),
    });
    preset(&rig, "notes", NOTES);
    let window = open(&rig);
    window.click(named("Runs").within(".header"));
    window.wait_for_text("No runs yet");
    shot(&window, "runs-empty");
    window.click("New run");
    window.click("Copy and edit");
    window.click("Make the copy");
    window.wait_for_text("Copied. Edit it in");
    window.fill("Goal", "Move the shop to exact money");
    window.fill("Check command", "! grep -n todo *.rs");
    window.fill("Reworks before you are asked", "many");
    window.click("Start");
    window.wait_for_text("must be a whole number from 0 to 10");
    shot(&window, "runs-form");
    window.fill("Reworks before you are asked", "0");
    window.click("Start");
    window.wait_until_gone(css("dialog"));

    window.wait_for_text("cart.rs:1:todo!()");
    window.wait_for("prices: Running");
    window.click("cart: Needs you");
    window.wait_for("Merge gate: Not passed");
    shot(&window, "runs-swarm");
    window.click("Board");
    window.wait_for_text("Port the price list to Money");
    shot(&window, "runs-board");
    window.click("Members");
    window.wait_for("Open the session of cart");
    shot(&window, "runs-members");
    window.click("Mail");
    window.fill("Message to members", "Round half to even");
    window.click("Send mail");
    window.wait_for(css(".runs-mail li"));
    shot(&window, "runs-mail");
    window.click("Retry");
    held.open();
    window.click("Steps");
    window.wait_for("Deliver: Done");
    window.click("Lanes: Done");
    let lanes = "return [...document.querySelectorAll('.runs-fields dt')].map(it => it.textContent)";
    window.wait_until("the lanes are in the plan's order", || {
        window.script(lanes) == json!(["money", "cart", "prices", "audit"])
    });
    let tab_style = "const { background, color, height, padding } = \
        getComputedStyle(document.querySelector('.runs > .tabs [aria-selected=true]')); return [background, color, height, padding]";
    let in_the_centre = window.script(tab_style);
    shot(&window, "runs-complete");
    assert_eq!(rig.read("cart.rs"), "struct Cart;\n");
    assert!(rig.model.last_request().text().contains("> Round half to even"));

    window.click(css(".runs-head [aria-haspopup]"));
    window.click("Log");
    window.wait_for_text("run: my-swarm started");
    shot(&window, "runs-log");
    window.click("Lane or member");
    window.click(named("cart").within(".menu"));
    window.click("Type of entry");
    window.click("Gates");
    window.wait_until("only the cart's gates are left", || {
        let log = window.text_of(css(".runs-log pre"));
        log.contains("answered: retry") && !log.contains("money") && !log.contains("step:")
    });
    shot(&window, "runs-log-filtered");
    window.click(named("Close").within("dialog"));

    window.click("All runs");
    window.click("Chat");
    send(&window, "/workflow notes");
    window.wait_for("Approve");
    assert_eq!(window.script(tab_style), in_the_centre);
    shot(&window, "runs-side");
    window.click("NOTES.md");
    window.wait_for_text("The cart is new.");
    shot(&window, "runs-preview");
    window.press("Escape");
    window.wait_until_gone(css("dialog"));
    window.fill(css(".runs-gate textarea"), "Mind the tax");
    window.resize(900, 600);
    window.click("Hide panels");
    window.press("Ctrl+\\");
    window.click("Answer");
    let is_in_view = "const it = document.querySelector('.runs-gate .primary'); if (!it) return false; \
        const { x, bottom } = it.getBoundingClientRect(); return it.contains(document.elementFromPoint(x + 20, bottom - 3))";
    window.wait_until("the answers are in view", || window.script(is_in_view) == true);
    assert_eq!(window.text_of(css(".runs-gate textarea")), "Mind the tax");
    shot(&window, "runs-short-pane");
    window.click("Approve");
    window.wait_for("Final review: Passed");
}

#[test]
fn a_run_that_is_started_in_the_chat_has_a_row_at_once() {
    let rig = Rig::new();
    preset(&rig, "notes", NOTES);
    let window = open(&rig);
    let shows =
        |status: &str| window.wait_until(status, || window.text_of(css(".runs-in-chat .badge")) == status);
    send(&window, "/workflow notes");
    shows("Needs you");
    shot(&window, "runs-chat");
    window.click("Hide panels");
    window.click(named("Open Release notes").within(".runs-in-chat"));
    window.click("Approve");
    shows("Complete");
    window.wait_until("its end is told", || window.count(css(".row.context")) == 2);
    assert!(rig.model.requests().is_empty());

    rig.script([]);
    send(&window, "What came of it?");
    super::wait_for_turns(&window, 1);
    shot(&window, "runs-chat-ended");
    let told = rig.model.last_request().text();
    assert_eq!(
        ["The user began the notes run", "is complete."].map(|words| told.matches(words).count()),
        [1, 1]
    );
    assert_eq!(window.count(css(".runs-in-chat")), 1);
}

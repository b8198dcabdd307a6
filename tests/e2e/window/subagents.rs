//! Work that runs on beside the chat: a goal, a job and subagents.

use coppice_testkit::{
    Gate, Say,
    window::{css, named},
};

use super::{open, send};
use crate::{
    jobs::job,
    rig::*,
    subagents::{asker, subagent, task},
};

#[test]
fn the_docks_show_and_end_a_goal_a_job_and_subagents() {
    let (rig, gate) = (Rig::new(), Gate::new());
    rig.model.push(job("echo Listening on port 5173; sleep 70105"));
    rig.model.push(subagent("Port the cart", true).and_call("subagent", task("Audit the prices", false)));
    let held = gate.clone();
    rig.model.respond_with(move |request| match asker(request) {
        (Some(name), 0) if name == "Port the cart" => write("cart.rs", "struct Cart;\n"),
        (Some(name), _) if name == "Port the cart" => Say::text("Porting").stall(),
        (Some(_), _) => Say::text("All prices are integers.").after(&held),
        (None, _) => Say::text("The cart is still being ported."),
    });
    let window = open(&rig);
    send(&window, "/goal --rounds 5 Move the shop to Rust");
    window.wait_for("Open Audit the prices");
    window.wait_for_text("Write cart.rs");
    window.wait_for_text("Round 1 of 5");
    assert_eq!(window.count(css(".entry.session")), 1);
    super::shot(&window, "subagents");
    gate.open();
    window.wait_for_text("On hold");

    window.click("Open Port the cart");
    window.wait_for_text("Task of Port the cart");
    super::shot(&window, "inside-subagent");
    window.click(css(".breadcrumb button"));
    window.click("Stop Port the cart");
    window.wait_until_gone(named("Subagents"));
    window.click(css("[aria-label='Background jobs'] .tray-toggle"));
    window.wait_until("the job's output shows", || window.text_of(css(".job .output")).contains("5173"));
    window.click(css("[aria-label=Goal] .tray-toggle"));
    window.wait_for("Objective");
    super::shot(&window, "job");
    window.click("Kill Dev server");
    window.wait_until_gone(css(".job"));
    window.click("Clear the goal");
    window.wait_until_gone(css(".tray"));
}

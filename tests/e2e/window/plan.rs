//! A question, a plan and a todo list in the window.

use coppice_testkit::{
    Say,
    window::{css, named},
};

use super::{open, reopen, send, wait_for_turns};
use crate::{plan::propose, questions::ask, rig::*, todos::todo_write};

#[test]
fn a_question_survives_a_restart_and_leads_to_a_plan_that_is_approved() {
    let rig = Rig::new();
    rig.model.push(ask());
    let mut window = open(&rig);
    window.click("Plan mode");
    super::shot(&window, "new-session");
    send(&window, "Add a checkout");
    window.wait_for_text("One file, no server");
    window.quit();
    drop(window);

    let window = reopen(&rig);
    rig.model.push(propose());
    window.click("SQLite");
    window.wait_for(named("Needs you").within(".entry.session"));
    super::shot(&window, "question");
    window.click("Next");
    window.click("Backups");
    window.click("Migrations");
    window.type_into("Your answer", "an admin page");
    window.press("Enter");
    window.wait_for(css(".asking .markdown ol"));
    let answers = "• Which database?\n→ SQLite\n\n• What else?\n→ Migrations; Backups; an admin page";
    assert!(rig.model.last_request().text().contains(answers));

    super::shot(&window, "plan-review");
    window.click("Chat about it");
    window.wait_for(css(".plan-switch[aria-pressed=true]"));
    window.click("Show");
    let todos =
        [("Add the route", "completed"), ("Show the total", "in_progress"), ("Reserve stock", "pending")];
    [write("checkout.rs", "fn route() {}\n"), todo_write(&todos), Say::text("The route is in.")]
        .into_iter()
        .for_each(|step| rig.model.push(step));
    window.click("Approve");
    wait_for_turns(&window, 3);
    window.wait_for(css(".plan-switch[aria-pressed=false]"));
    window.wait_until_gone(css(".entry.session .waiting"));
    window.click(css(".tray-toggle"));
    window.wait_for(named("In progress").within(".tray"));
    super::shot(&window, "todos");
    assert!(rig.exists("checkout.rs"));
}

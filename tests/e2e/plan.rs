//! Plan mode.

use coppice_protocol::{Delivery, ListSessions, SetPlanMode};
use coppice_testkit::{Gate, Say, wait_until};
use serde_json::json;

use crate::{
    rig::*,
    subagents::{asker, subagent, task},
    todos::rewind,
};

pub const PLAN: &str = "# Checkout page\n\n1. Add a `/checkout` route.\n2. Show the cart total with tax.\n3. Reserve stock on submit.";

pub fn propose() -> Say {
    Say::call("exit_plan_mode", json!({ "plan": PLAN }))
}

#[test]
fn nothing_changes_in_plan_mode_even_with_full_access() {
    let rig = Rig::new();
    rig.write("a.txt", "one\n");
    let before = rig.tree();
    let unconfined = json!({ "command": "touch c.txt", "sandbox_permissions": "danger-full-access" });
    rig.script([
        read("a.txt"),
        edit("a.txt", "one", "two"),
        bash("cat a.txt; touch b.txt"),
        Say::call("bash", unconfined),
        Say::call("bash", json!({ "command": "touch d.txt", "run_in_background": true })),
        Say::call("job_output", json!({ "job_id": "bash-1", "wait": true })),
        Say::call("session_create", json!({ "prompt": "Write it" })),
        subagent("Writer", false),
        write("e.txt", "by the subagent"),
        Say::text("I could not."),
    ]);
    rig.json(&["run", "--permission", "danger-full-access", "/plan Change a.txt"]);
    let results = rig.results();
    assert!(
        results[0].contains("one")
            && results[2].starts_with("one\n")
            && results[7].starts_with("I could not.")
    );
    for refused in [1, 3, 6] {
        assert!(results[refused].starts_with("Denied: plan mode is on"), "{results:#?}");
    }
    assert_eq!(rig.tree(), before);
}

#[test]
fn only_approval_ends_the_mode_and_a_rewind_brings_the_review_back() {
    let rig = Rig::new();
    rig.model.push(propose());
    let result = rig.coppice(&["run", "--json", "/plan A checkout"]).json();
    assert_eq!((&result["status"], &result["plan"]), (&json!("waiting"), &json!(PLAN)));
    let session = rig.only_session();
    assert_eq!(rig.json(&["sessions"])[0]["waiting"], true);

    rig.go_on(&session, "/plan refuse", [write("a.txt", "early")]);
    rig.coppice(&["run", "--session", &session, "/plan approve"]).failed_with("No plan waits");
    rig.model.push(propose());
    rig.coppice(&["run", "--session", &session, "I approve, go ahead"]).failed_with("waits for review");
    assert!(!rig.exists("a.txt"));

    rig.go_on(&session, "/plan approve", [write("a.txt", "planned")]);
    assert_eq!(rig.read("a.txt"), "planned");
    assert!(rig.model.last_request().text().contains("Plan mode is off."));
    assert_eq!(rig.json(&["sessions"])[0]["waiting"], false);
    rewind(&rig, &session, "4");
    rig.go_on(&session, "/plan approve", [write("a.txt", "again")]);
    assert_eq!(rig.read("a.txt"), "again");
}

#[test]
fn switching_it_on_stops_a_write_that_is_already_on_its_way() {
    let (rig, gate) = (Rig::new(), Gate::new());
    rig.script([write("a.txt", "late").after(&gate)]);
    let core = rig.window();
    let session = core.new_session();
    core.send(&session, "Write it", Delivery::Queue);
    rig.model.wait_for_requests(1);
    core.call(SetPlanMode { session: session.clone(), on: true });
    gate.open();
    core.wait_until_idle(&session);
    assert!(!rig.exists("a.txt") && rig.results()[0].starts_with("Denied"));
}

#[test]
fn a_subagent_started_in_plan_mode_may_write_once_the_mode_has_ended() {
    let (rig, gate) = (Rig::new(), Gate::new());
    let held = gate.clone();
    rig.model.respond_with(move |request| match asker(request) {
        (None, 0) => subagent("a", false),
        (Some(_), 0) => write("early.txt", ""),
        (Some(_), 1) => write("late.txt", "").after(&held),
        _ => Say::text("Done."),
    });
    let core = rig.window();
    let session = core.new_session();
    core.send(&session, "/plan Delegate", Delivery::Queue);
    rig.model.wait_for_requests(3);
    core.call(SetPlanMode { session: session.clone(), on: false });
    gate.open();
    wait_until("the subagent writes", || rig.exists("late.txt"));
    assert!(!rig.exists("early.txt"));
}

#[test]
fn a_forked_subagent_does_not_wait_for_the_review_that_its_parent_has_had() {
    let rig = Rig::new();
    rig.model.push(propose());
    rig.coppice(&["run", "/plan A checkout"]);
    let steps = [Say::call("subagent_fork", task("a", false)), write("a.txt", "a"), Say::text("Written.")];
    rig.go_on(&rig.only_session(), "/plan approve", steps);
    let sessions = rig.window().call(ListSessions).sessions;
    assert!(rig.exists("a.txt") && sessions.len() == 2 && sessions.iter().all(|session| !session.asks));
}

//! Goals and their budgets.

use coppice_protocol::{Delivery, Stop};
use coppice_testkit::Say;
use serde_json::json;

use crate::{
    rig::*,
    todos::{notice, rewind},
};

fn update(action: &str) -> Say {
    Say::call("update_goal", json!({ "action": action, "blocked_reason": "No access" }))
}

#[test]
fn rounds_go_on_until_the_model_completes_the_goal() {
    let rig = Rig::new();
    rig.script([Say::call("create_goal", json!({ "objective": "Green tests" }))]);
    rig.script([
        update("blocked"),
        Say::call("update_goal", json!({ "action": "edit", "max_goal_rounds": 200 })),
    ]);
    rig.model.push(Say::call("update_goal", json!({ "action": "complete", "revision": 7 })));
    rig.model.push(update("complete"));
    rig.model.push(Say::text("All green."));
    let result = rig.json(&["run", "Make it your goal to fix the tests"]);
    assert_eq!(result["text"], "All green.");
    let goal = &result["goal"];
    assert_eq!(
        (&goal["status"], &goal["rounds"], &goal["max_rounds"]),
        (&json!("complete"), &json!(2), &json!(25))
    );
    let results = rig.results();
    assert!(results[1].contains("from round 3") && results[2].starts_with("Denied"), "{results:#?}");
    assert!(results[3].contains("The goal has changed"));
}

#[test]
fn the_rounds_and_the_tokens_each_end_it_and_only_the_person_raises_them() {
    let rig = Rig::new();
    rig.model.respond_with(|_| Say::text("More to do."));
    let result = rig.json(&["run", "/goal --rounds 2 Tidy up"]);
    assert_eq!((rig.model.take_requests().len(), &result["goal"]["status"]), (2, &json!("out-of-budget")));
    let session = rig.only_session();
    rig.coppice(&["run", "--session", &session, "/goal resume"]).failed_with("budget is used up");

    let tokens = result["goal"]["tokens"].as_u64().unwrap() + 1;
    notice(&rig, &session, &format!("/goal edit --rounds 9 --tokens {tokens}"));
    rig.model.respond_with(|_| Say::call("glob", json!({ "pattern": "*" })));
    rig.coppice(&["run", "--session", &session, "/goal resume"]).failed_with("used up its budget");
    assert_eq!(rig.model.requests().len(), 1);
    assert!(notice(&rig, &session, "/goal").starts_with("The goal is out of budget, at round 3 of 9"));
    rig.coppice(&["run", "/goal --rounds 0 Nothing"]).failed_with("from 1 to 256");
}

#[test]
fn stop_and_rewind_each_end_the_rounds() {
    let rig = Rig::new();
    rig.script([]);
    rig.model.push(Say::text("Still").stall());
    let core = rig.window();
    let session = core.new_session();
    core.send(&session, "/goal Tidy up", Delivery::Queue);
    rig.model.wait_for_requests(2);
    core.call(Stop { session: session.clone() });
    drop(core);
    let session = session.as_str();
    assert!(notice(&rig, session, "/goal").starts_with("The goal is paused, at round 2"));

    // The goal was active at that point of the conversation.
    rewind(&rig, session, "2");
    rig.go_on(session, "Something else", []);
    assert_eq!(rig.model.requests().len(), 3);
    assert!(notice(&rig, session, "/goal").starts_with("The goal is paused, at round 1"));
    rig.go_on(session, "/goal resume", [update("complete")]);
    assert!(notice(&rig, session, "/goal").starts_with("The goal is complete, at round 2"));
}

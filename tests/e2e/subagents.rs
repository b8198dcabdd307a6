//! Subagents.

use coppice_protocol::*;
use coppice_testkit::{Gate, Received, Say, wait_until};
use serde_json::{Value, json};

use crate::{rig::*, todos::rewind};

pub fn task(name: &str, background: bool) -> Value {
    json!({ "description": name, "prompt": format!("Task of {name}"), "run_in_background": background })
}

pub fn subagent(name: &str, background: bool) -> Say {
    Say::call("subagent", task(name, background))
}

/// The name of the subagent that asks, and the number of its calls so far.
pub fn asker(request: &Received) -> (Option<String>, usize) {
    let from_user = request.messages().iter().filter(|message| message["role"] == "user");
    let mut names = from_user.filter_map(|message| message["content"].as_str()?.split_once("\nTask of "));
    (names.next_back().map(|(_, rest)| rest.lines().next().unwrap().to_owned()), request.tool_results().len())
}

fn children(core: &Core) -> Vec<SessionSummary> {
    core.call(ListSessions).sessions.into_iter().filter(|session| session.parent_agent().is_some()).collect()
}

#[test]
fn their_changes_are_on_the_parents_timeline_and_follow_its_rewind_and_redo() {
    let (rig, both_asked) = (Rig::new(), Gate::new());
    let session = rig.start("Hello", [write("kept.txt", "first turn")]);
    rig.model.push(subagent("a", false).and_call("subagent", task("b", false)));
    let gate = both_asked.clone();
    rig.model.respond_with(move |request| match asker(request) {
        (Some(name), 0) => bash(&format!("echo {name} > {name}.txt")).after(&gate),
        (Some(name), _) => Say::text(format!("Wrote {name}.txt")),
        (None, _) => Say::text("Both done."),
    });
    let running = rig.spawn(&["run", "--session", &session, "Split it"]);
    rig.model.wait_for_requests(5);
    both_asked.open();
    Ran::of(running).succeeded();
    assert!(rig.results()[1].starts_with("Wrote a.txt") && rig.results()[2].starts_with("Wrote b.txt"));
    assert_eq!(rig.only_session(), session);
    let timeline = rig.json(&["timeline", "--session", &session]).to_string();
    assert!(timeline.contains("echo a") && timeline.contains("echo b"), "{timeline}");

    let child = children(&rig.window()).remove(0).id;
    rig.coppice(&["rewind", child.as_str(), "--to", "1", "--yes"]).failed_with("Rewind the parent");
    assert_eq!(actions(&rewind(&rig, &session, "2")), ["delete a.txt", "delete b.txt"]);
    rig.json(&["redo", &session, "--yes"]);
    assert_eq!([rig.read("a.txt"), rig.read("b.txt"), rig.read("kept.txt")], ["a\n", "b\n", "first turn"]);
    rig.json(&["delete", &session, "--yes"]);
    assert_eq!(rig.window().call(ListSessions).sessions, []);
}

#[test]
fn a_run_waits_for_a_background_subagent_and_the_turn_that_its_report_starts() {
    let (rig, parent_idle) = (Rig::new(), Gate::new());
    let gate = parent_idle.clone();
    rig.model.respond_with(move |request| match (asker(request), request.text()) {
        ((Some(_), _), text) if text.contains("Once more") => Say::text("Second answer"),
        ((Some(_), _), _) => Say::text("First answer").after(&gate),
        ((None, 0), _) => Say::call("subagent", json!({ "description": "a", "prompt": "Task of a" })),
        (_, text) if text.contains("Second answer") => Say::text("Heard twice."),
        ((None, 1), text) if text.contains("First answer") => {
            let id = request.tool_results()[0].split(' ').nth(1).unwrap().to_owned();
            Say::call("send_message", json!({ "subagent_id": id, "message": "Once more" }))
        }
        _ => Say::text("Waiting."),
    });
    let running = rig.spawn(&["run", "--json", "Delegate"]);
    rig.model.wait_for_requests(3);
    wait_until("the parent is idle", || rig.json(&["sessions"])[0]["running"] == false);
    parent_idle.open();
    assert_eq!(Ran::of(running).succeeded().json()["text"], "Heard twice.");
}

#[test]
fn a_fork_knows_the_finished_turns_and_a_blank_one_nothing() {
    let rig = Rig::new();
    let session = rig.start("Hello\nThe password is quince", []);
    let steps = [
        Say::call("subagent_fork", task("fork", false)),
        Say::text("A"),
        subagent("blank", false),
        Say::text("B"),
    ];
    rig.go_on(&session, "Now delegate", steps);
    let [fork, blank] = [2, 4].map(|at| rig.model.requests()[at].text());
    assert!(fork.contains("quince") && fork.contains("Task of fork") && !fork.contains("Now delegate"));
    assert!(blank.contains("Task of blank") && !blank.contains("quince"));
}

#[test]
fn they_nest_three_deep_and_cannot_ask_the_person() {
    let rig = Rig::new();
    rig.model.respond_with(|request| match asker(request) {
        (name, 0) => subagent(&format!("{}x", name.unwrap_or_default()), false),
        (Some(name), 1) if name == "xxx" => crate::questions::ask(),
        _ => Say::text(request.tool_results().join("\n")),
    });
    let text = text_of(&rig.json(&["run", "Go deep"])["text"]);
    assert!(text.contains("nest 3 deep") && text.contains("cannot be done in a subagent"), "{text}");
    assert_eq!(children(&rig.window()).len(), 3);
}

#[test]
fn narrowing_the_parent_narrows_a_running_subagent() {
    let (rig, gate) = (Rig::new(), Gate::new());
    rig.script([subagent("a", false), write("a.txt", "a").after(&gate), Say::text("Refused")]);
    let core = rig.host(|options| coppice_host::Options { can_ask: false, ..options });
    let session = core.new_session();
    core.send(&session, "Delegate", Delivery::Queue);
    rig.model.wait_for_requests(2);
    core.call(EditSession { session: session.clone(), edit: SessionEdit::Permission(Permission::ReadOnly) });
    gate.open();
    core.wait_until_idle(&session);
    assert!(!rig.exists("a.txt") && rig.model.requests()[2].tool_results()[0].contains("read-only"));
}

#[test]
fn stop_and_rewind_of_the_parent_stop_them_and_nothing_wakes_it() {
    let rig = Rig::new();
    rig.model.respond_with(|request| match asker(request) {
        (Some(_), 0) => write("a.txt", "by the subagent"),
        (Some(_), _) => Say::text("Working").stall(),
        (None, 0) => subagent("a", true),
        (None, _) => Say::text("Waiting."),
    });
    let core = rig.window();
    for rewinds in [true, false] {
        let session = core.new_session();
        core.send(&session, "Delegate", Delivery::Queue);
        rig.model.wait_for_requests(4);
        core.wait_until_idle(&session);
        if rewinds {
            // From another process.
            assert_eq!(actions(&rewind(&rig, session.as_str(), "1")), ["delete a.txt"]);
        } else {
            core.call(Stop { session });
        }
        assert!(children(&core).iter().all(|child| child.activity == Activity::Idle));
        core.runtime.block_on(core.host.settled());
        assert_eq!(rig.model.take_requests().len(), 4);
    }
}

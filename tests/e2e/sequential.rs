//! `sequentialthinking` and `/key`.

use coppice_protocol::*;
use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::{rig::*, thinking::parsed};

/// A thought that leaves the chain open, with `changes` to its arguments.
pub fn thought(number: u32, changes: Value) -> Say {
    let mut arguments =
        json!({ "thought": "Hm", "thoughtNumber": number, "totalThoughts": 3, "nextThoughtNeeded": true });
    arguments.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Say::call("sequentialthinking", arguments)
}

fn last(rig: &Rig) -> Value {
    parsed(&rig.results().pop().unwrap())
}

#[test]
fn both_spellings_and_numbers_as_text_make_one_chain() {
    let rig = Rig::new();
    let snake = json!({
        "thought": "Or else", "thought_number": "5", "total_thoughts": 2.0, "next_thought_needed": "FALSE",
        "branch_from_thought": 1, "branch_id": "constructor", "branchId": "constructor",
    });
    let steps = [
        thought(1, json!({})),
        thought(2, json!({ "branchId": "half" })),
        Say::call("sequentialthinking", snake),
    ];
    let session = rig.start("Think step by step", steps);
    let expected = json!({
        "thoughtNumber": 5, "totalThoughts": 5, "nextThoughtNeeded": false, "branches": ["constructor"], "thoughtHistoryLength": 3,
    });
    assert_eq!(last(&rig), expected);
    let offered = rig.model.requests()[0].body["tools"].to_string();
    assert!(offered.contains("nextThoughtNeeded") && !offered.contains("next_thought_needed"));

    rig.go_on(&session, "Another", [thought(1, json!({}))]);
    assert_eq!((&last(&rig)["thoughtHistoryLength"], &last(&rig)["branches"]), (&json!(1), &json!([])));
}

#[test]
fn a_bad_thought_is_a_failure_that_names_the_cause_and_is_not_recorded() {
    let cases = [
        (json!({ "revisesThought": 7 }), "this chain has thoughts 1 to 2"),
        (json!({ "branch_from_thought": 3, "branch_id": "b" }), "thoughts 1 to 2"),
        (json!({ "thought_number": 4 }), "thoughtNumber and thought_number differ"),
        (json!({ "thoughtNumber": 0 }), "whole number from 1"),
        (json!({ "totalThoughts": 1.5 }), "whole number from 1"),
        (json!({ "nextThoughtNeeded": "maybe" }), "true or false"),
        (json!({ "thought": null }), "thought is missing"),
    ];
    let rig = Rig::new();
    let bad = cases.iter().map(|(changes, _)| thought(3, changes.clone()));
    let steps = [1, 2].map(|number| thought(number, json!({}))).into_iter().chain(bad);
    rig.start("Go", steps.chain([thought(3, json!({ "isRevision": true, "revisesThought": 2 }))]));
    for (result, (_, cause)) in rig.results()[2..].iter().zip(cases) {
        assert!(
            parsed(result)["status"] == "failed" && text_of(&parsed(result)["error"]).contains(cause),
            "{result}"
        );
    }
    assert_eq!(last(&rig)["thoughtHistoryLength"], 3);
}

#[test]
fn a_chain_belongs_to_its_session_and_follows_rewinds_and_forks() {
    let rig = Rig::new();
    let length_after = |session: &str, number| {
        rig.go_on(session, "On", [thought(number, json!({}))]);
        last(&rig)["thoughtHistoryLength"].clone()
    };
    let (session, other) = (rig.start("One", [thought(1, json!({}))]), rig.start("Other", []));
    assert_eq!([length_after(&session, 2), length_after(&other, 1)], [2, 1]);
    let fork = text_of(&rig.json(&["rewind", &session, "--to", "2", "--fork", "--yes"])["session"]);
    assert_eq!([length_after(&fork, 2), length_after(&session, 3)], [2, 3]);
    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    assert_eq!(length_after(&session, 2), 2);
}

#[test]
fn key_asks_for_a_key_and_neither_keeps_nor_repeats_one_that_was_typed() {
    const TYPED: &str = "sk-typed-in-the-open-123456";
    let rig = Rig::new();
    let session = rig.start("Hello", []);
    for line in [format!("/key deepseek {TYPED}"), format!("/key {TYPED}")] {
        let ran = rig.coppice(&["run", "--json", "--session", &session, &line]).failed_with("masked field");
        assert!(!ran.out.contains(TYPED) && !ran.err.contains(TYPED));
    }
    rig.coppice(&["run", "--session", &session, "/key deepseek"]).failed_with("no terminal");
    rig.coppice(&["run", "--session", &session, "/key"]).failed_with("Set COPPICE_API_KEY");
    let files =
        std::fs::read_dir(rig.home()).unwrap().filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    assert!(files.into_iter().all(|bytes| !String::from_utf8_lossy(&bytes).contains(TYPED)));
    assert_eq!(rig.model.requests().len(), 1);

    let ask =
        SendMessage { session: session.into(), text: "/key DeepSeek".into(), delivery: Delivery::Queue };
    let outcome = rig.window().call(ask);
    assert!(
        matches!(outcome, Sent::Command(CommandOutcome::AskKey { holder, .. }) if holder == coppice_protocol::KeyHolder::Provider("deepseek".into()))
    );
}

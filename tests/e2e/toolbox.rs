//! Finding and loading the tools that are not on offer.

use coppice_testkit::Say;
use serde_json::{Value, json};

use crate::rig::*;

fn toolbox(arguments: Value) -> Say {
    Say::call("toolbox", arguments)
}

fn is_offered(rig: &Rig, tool: &str) -> bool {
    rig.model.last_request().tools().contains(&tool.to_owned())
}

#[test]
fn listing_and_searching_load_nothing() {
    let rig = Rig::new();
    let wrong = toolbox(json!({ "load": ["rewind_list", "teleport"] }));
    rig.start("Hello", [toolbox(json!({})), toolbox(json!({ "query": "Rewind list" })), wrong]);
    let results = rig.results();
    assert!(
        results[0].contains("thinking:\n- thinking_") && !results[0].contains("- bash"),
        "{}",
        results[0]
    );
    assert!(results[1].starts_with("- rewind_list: "), "{}", results[1]);
    assert!(results[2].contains("no tool or group \"teleport\""), "{}", results[2]);
    assert_eq!(rig.model.last_request().tools(), rig.model.requests()[0].tools());
}

#[test]
fn a_loaded_tool_stays_on_offer_until_a_rewind_takes_the_loading_back() {
    let rig = Rig::new();
    let session = rig.start("Hello", []);
    rig.go_on(&session, "More", [toolbox(json!({ "load": ["rewind_list", "Thinking"] }))]);
    assert!(is_offered(&rig, "rewind_list") && is_offered(&rig, "thinking_status"));
    rig.go_on(&session, "And more", []);
    assert!(is_offered(&rig, "rewind_list"));

    rig.json(&["rewind", &session, "--to", "2", "--yes"]);
    rig.go_on(&session, "Another way", []);
    assert!(!is_offered(&rig, "rewind_list"));
}

#[test]
fn an_exact_name_comes_first_and_an_alias_loads_the_tool_behind_it() {
    let rig = Rig::new();
    rig.start("Hello", [toolbox(json!({}))]);
    let listing = rig.results().remove(0);
    let listed =
        listing.lines().filter_map(|line| Some(line.strip_prefix("- ")?.split_once(':')?.0.to_owned()));
    let names: Vec<_> = listed.chain(rig.model.last_request().tools()).chain(["log_export".into()]).collect();
    let search = |name| json!({ "query": name });
    let searches =
        names[1..].iter().fold(toolbox(search(&names[0])), |say, name| say.and_call("toolbox", search(name)));
    rig.start("Hello", [searches, toolbox(json!({ "load": ["log_export"] }))]);
    let results = rig.results();
    let firsts = results.iter().map(|result| result.split([' ', ':']).nth(1).unwrap());
    assert_eq!(firsts.take(names.len()).collect::<Vec<_>>(), names);
    assert!(results[names.len() - 1].contains(r#"Another name for workflow with {"action":"log"}"#));
    assert!(is_offered(&rig, "workflow") && !rig.model.requests()[0].tools().contains(&"workflow".into()));
}

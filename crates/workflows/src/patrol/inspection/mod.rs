//! `inspection.json`, the runbook of the DSH Patrol plugin.
//!
//! Either way, a step that the other side would carry out differently is refused, and never weakened.

mod read;
mod write;

use coppice_protocol::PatrolAction;

pub use self::{read::read, write::write};

const TOOLS: [(&str, PatrolAction); 12] = [
    ("browser_navigate", PatrolAction::Navigate),
    ("browser_snapshot", PatrolAction::Snapshot),
    ("browser_read_page", PatrolAction::ReadPage),
    ("browser_count", PatrolAction::Count),
    ("browser_click", PatrolAction::Click),
    ("browser_press", PatrolAction::Press),
    ("browser_scroll", PatrolAction::Scroll),
    ("browser_wait", PatrolAction::Wait),
    ("browser_screenshot", PatrolAction::Screenshot),
    ("browser_type", PatrolAction::Type),
    ("browser_type_credential", PatrolAction::TypeCredential),
    // Version 0.1.
    ("browser_get_text", PatrolAction::ReadPage),
];
const CREDENTIAL: &str = "${credential:";
/// Pixels that reach the top or the bottom of any page.
const ALL_THE_WAY: i64 = 10_000_000;
/// The pattern of a count that is not zero.
const SOME: &str = "^[1-9]";

#[cfg(test)]
mod tests {
    use coppice_protocol::{Result, Runbook};
    use serde_json::{Value, json};

    use super::*;
    use crate::patrol::runbook::settle;

    fn file(steps: Value) -> String {
        let target = json!({ "type": "browser", "url": "https://shop.test/" });
        json!({ "schemaVersion": "0.2", "id": "Shop.v2", "target": target, "steps": steps }).to_string()
    }

    fn imported(text: &str) -> Result<(Runbook, Vec<String>)> {
        let (mut runbook, notes) = read("i.json", text)?;
        settle(&mut runbook).map(|()| (runbook, notes))
    }

    fn tool(name: &str, arguments: Value, more: Value) -> Value {
        let mut step = json!({ "kind": "tool", "name": "A step", "tool": format!("browser_{name}"), "arguments": arguments });
        step.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        step
    }

    fn every_kind() -> String {
        let test = |mode: &str, value: &str| json!({ "expectation": { "mode": mode, "value": value } });
        let when = json!({ "sourceStepId": "step-040", "mode": "not-contains", "value": ": 0 element(s)" });
        file(json!([
            tool("navigate", json!({ "url": "https://login.test/" }), json!({ "id": "step-001" })),
            tool("type", json!({ "selector": "#a", "text": "树", "clear": true }), Value::Null),
            tool("type_credential", json!({ "selector": "#b", "credentialRef": "${credential:SHOP}" }), Value::Null),
            tool("click", json!({ "selector": "#c" }), json!({ "locator": { "text": "Go" }, "expectaton": 1 })),
            tool("wait", json!({ "selector": ".busy", "condition": "gone", "timeoutMs": 900 }), Value::Null),
            tool("read_page", json!({ "maxChars": 500 }), test("contains", "Orders")),
            tool("count", json!({ "selector": "li" }), json!({ "id": "step-040" })),
            { "kind": "checkpoint", "name": "Look", "prompt": "Fine?", "reason": "other", "when": when },
            tool("count", json!({ "selector": "li" }), test("contains", "2 element(s)")),
            tool("scroll", json!({ "direction": "up", "amount": 300 }), Value::Null),
            tool("scroll", json!({ "direction": "bottom" }), Value::Null),
            tool("wait", json!({ "timeoutMs": 50 }), Value::Null),
            tool("press", json!({ "key": "Enter" }), Value::Null),
        ]))
    }

    /// Without their ids, which an export numbers afresh.
    fn doings(runbook: &Runbook) -> Vec<String> {
        let id = regex::Regex::new(r"step-\d+ (A step: )?").unwrap();
        runbook.steps.iter().map(|step| id.replace_all(&step.summary(), "").into()).collect()
    }

    #[test]
    fn every_kind_of_step_comes_in_and_goes_out_the_same() {
        let (runbook, notes) = imported(&every_kind()).unwrap();
        let expected = [
            "Navigate https://login.test/",
            "Type #a 树",
            "TypeCredential #b SHOP",
            "Click #c until contains \"Orders\"",
            "Count .busy until equals \"0\"",
            "ReadPage until contains \"Orders\"",
            "Count li",
            "Look: Checkpoint Fine? if matches \"^[1-9]\"",
            "Count li until equals \"2\"",
            "Scroll -300",
            "Scroll 10000000",
            "Wait",
            "Press Enter",
        ];
        assert_eq!(doings(&runbook), expected);
        assert_eq!(runbook.id, "shop-v2");
        assert_eq!(runbook.origins, ["https://login.test", "https://shop.test"]);
        assert!(notes.concat().contains("Step 4: \"expectaton\" is not known"), "{notes:?}");

        let (again, notes) = imported(&write(&runbook).unwrap()).unwrap();
        assert_eq!((doings(&again), &again.origins, notes), (doings(&runbook), &runbook.origins, Vec::new()));
        assert_eq!(again.steps[7].when.as_ref().unwrap().step, again.steps[6].id);
        assert_eq!([again.steps[4].timeout_ms, again.steps[11].timeout_ms], [Some(900), Some(50)]);
    }

    #[test]
    fn what_would_work_differently_is_refused_by_its_place_in_the_file() {
        let secret = json!({ "selector": "b", "credentialRef": "hunter22" });
        for (step, words) in [
            (tool("visual_click", json!({}), Value::Null), "browser_visual_click"),
            (
                tool("type", json!({ "selector": "b", "text": "x", "clear": false }), Value::Null),
                "clear = false",
            ),
            (
                tool("type", json!({ "selector": "b", "text": "${credential:A}" }), Value::Null),
                "${credential:NAME}",
            ),
            (tool("type_credential", secret, Value::Null), "${credential:NAME}"),
            (tool("scroll", json!({ "direction": "left" }), Value::Null), "direction = left"),
            (tool("click", json!({ "selector": "b" }), Value::Null), "A click needs an expectation"),
            (tool("count", json!({}), Value::Null), "needs a selector"),
        ] {
            let error = imported(&file(json!([step]))).unwrap_err().to_string();
            assert!(
                error.starts_with("Step 1: ") && error.contains(words) && !error.contains("hunter"),
                "{error}"
            );
        }
        let (mut runbook, _) = imported(&every_kind()).unwrap();
        runbook.steps[5].expect.as_mut().unwrap().mode = "equals".into();
        assert!(write(&runbook).unwrap_err().message.starts_with("Step 6: "));
    }

    #[test]
    fn a_mutated_inspection_that_is_accepted_can_be_exported_or_says_why_not() {
        coppice_testkit::fuzz(&[&every_kind()], |text| {
            if let Ok(exported) = imported(text).and_then(|(runbook, _)| write(&runbook)) {
                imported(&exported).unwrap();
            }
        });
    }
}

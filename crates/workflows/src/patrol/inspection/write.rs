//! A runbook as an inspection.

use coppice_protocol::{Error, PatrolAction, PatrolStep, PatrolTest, Result, Runbook};
use serde_json::{Value, json};

use super::{ALL_THE_WAY, CREDENTIAL, SOME, TOOLS};
use crate::patrol::runbook::at_step;

fn unsaid(what: &str) -> Error {
    Error::invalid(format!("inspection.json cannot hold {what}."))
        .with_hint("`coppice patrol show ID --json` prints the whole runbook.")
}

/// The format allows no other form of id.
fn id(at: usize) -> String {
    format!("step-{:03}", at + 1)
}

/// The format allows no empty text.
fn filled(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|name, value| !value.is_null() && (*value != "" || name == "text"));
    }
    object
}

fn test(test: &PatrolTest, of: PatrolAction) -> Result<Value> {
    let counted = |count: &str| format!(": {} element(s)", count.trim());
    let (mode, value) = match (test.mode.as_str(), of == PatrolAction::Count) {
        ("equals", true) if test.value.trim().parse::<u64>().is_ok() => ("contains", counted(&test.value)),
        ("matches", true) if test.value == SOME => ("not-contains", counted("0")),
        ("" | "contains", _) => ("contains", test.value.clone()),
        ("not-contains", _) => ("not-contains", test.value.clone()),
        (mode, _) => return Err(unsaid(&format!("the mode {mode}"))),
    };
    Ok(json!({ "mode": mode, "value": value, "caseSensitive": test.case_sensitive }))
}

fn arguments(PatrolStep { action, selector, value, timeout_ms, .. }: &PatrolStep) -> Value {
    let mut arguments = match action {
        PatrolAction::Navigate => json!({ "url": value }),
        PatrolAction::Press => json!({ "key": value }),
        PatrolAction::Type => json!({ "text": value }),
        PatrolAction::TypeCredential => json!({ "credentialRef": format!("{CREDENTIAL}{value}}}") }),
        PatrolAction::Wait if selector.is_empty() => json!({ "timeoutMs": timeout_ms.unwrap_or_default() }),
        PatrolAction::Wait => json!({ "timeoutMs": timeout_ms }),
        PatrolAction::Scroll => match value.trim().parse::<i64>().unwrap_or_default() {
            0 => json!({ "direction": "down" }),
            ALL_THE_WAY.. => json!({ "direction": "bottom" }),
            pixels if pixels <= -ALL_THE_WAY => json!({ "direction": "top" }),
            pixels => json!({ "direction": if pixels < 0 { "up" } else { "down" }, "amount": pixels.abs() }),
        },
        _ => json!({}),
    };
    arguments["selector"] = selector.as_str().into();
    filled(arguments)
}

fn step(all: &[PatrolStep], at: usize, now: &str) -> Result<Value> {
    let step = &all[at];
    let mut object = json!({ "id": id(at), "kind": "tool", "name": step.title(), "recordedAt": now });
    if let Some(when) = &step.when {
        let source = all.iter().position(|it| it.id == when.step).unwrap_or_default();
        object["when"] = test(when, all[source].action)?;
        object["when"]["sourceStepId"] = id(source).into();
    }
    let Some((tool, _)) = TOOLS.iter().find(|(_, action)| *action == step.action) else {
        if !step.selector.is_empty() || step.expect.is_some() {
            return Err(unsaid("a checkpoint with a selector or an expectation"));
        }
        let prompt = if step.value.is_empty() { step.title() } else { &step.value };
        (object["kind"], object["prompt"], object["reason"]) =
            ("checkpoint".into(), prompt.into(), "other".into());
        return Ok(object);
    };
    (object["tool"], object["arguments"]) = ((*tool).into(), arguments(step));
    let awaits_none =
        |test: &PatrolTest| test.mode == "equals" && test.value == "0" && step.timeout_ms.is_some();
    let is_tested = all.iter().flat_map(|it| &it.when).any(|when| when.step == step.id);
    match &step.expect {
        Some(expect) if step.action == PatrolAction::Count && awaits_none(expect) && !is_tested => {
            object["tool"] = "browser_wait".into();
            object["arguments"] =
                json!({ "selector": step.selector, "condition": "gone", "timeoutMs": step.timeout_ms });
        }
        Some(expect) => object["expectation"] = test(expect, step.action)?,
        None => {}
    }
    if let Some(locator) = step.locator.as_ref().filter(|locator| !locator.text.is_empty()) {
        object["locator"] = filled(json!(locator));
    }
    if step.action == PatrolAction::Screenshot {
        object["artifact"] = "screenshot".into();
    }
    Ok(object)
}

/// The runbook has been settled. No secret is in it, only credentials' names.
pub fn write(runbook: &Runbook) -> Result<String> {
    let (steps, now) = (&runbook.steps, format!("{:.3}", jiff::Timestamp::now()));
    let written = (0..steps.len()).map(|at| step(steps, at, &now).map_err(at_step(at)));
    let has = |action| steps.iter().any(|step| step.action == action);
    let auth = match runbook.keeps_session {
        true => "existing-session",
        false if has(PatrolAction::TypeCredential) => "secret-ref",
        false if has(PatrolAction::Checkpoint) => "manual-checkpoint",
        false => "none",
    };
    let or_name = |text: &String| if text.trim().is_empty() { runbook.name.clone() } else { text.clone() };
    let inspection = json!({
        "schemaVersion": "0.2",
        "id": runbook.id,
        "name": runbook.name,
        "description": or_name(&runbook.description),
        "status": if runbook.ready { "ready" } else { "draft" },
        "target": { "type": "browser", "url": steps.first().map(|first| &first.value) },
        "expectedResult": or_name(&runbook.expected_result),
        "artifacts": ["markdown-report"],
        "auth": { "mode": auth },
        "schedule": (!runbook.schedule.is_empty()).then(|| json!({ "enabled": true, "cron": runbook.schedule })),
        "steps": written.collect::<Result<Vec<_>>>()?,
        "metadata": { "createdAt": now, "updatedAt": now, "origins": runbook.origins },
    });
    Ok(format!("{inspection:#}\n"))
}

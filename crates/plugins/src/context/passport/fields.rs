//! What a passport's fields may hold.

use std::sync::LazyLock;

use coppice_protocol::{Error, Passport, Result};
use serde_json::{Map, Value, json};

/// Set by whoever saves, and passed over in a patch.
pub const STAMPED: [&str; 7] = ["spec", "kind", "id", "version", "created_at", "updated_at", "harness"];
pub const TEXTS: [&str; 6] = ["title", "goal", "current_state", "verification", "scope", "machine_id"];
pub const LISTS: [&str; 8] =
    ["next_steps", "facts", "decisions", "artifacts", "actions", "learnings", "asks", "landing_checks"];

const ALPHABET: &[u8] = b"23456789ABCDEFGHJKMNPQRSTUVWXYZ";

pub static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let output = coppice_sandbox::background_command("hostname").into_std().output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned()).unwrap_or_default()
});

pub fn known() -> impl Iterator<Item = &'static str> {
    STAMPED.into_iter().chain(TEXTS).chain(LISTS)
}

pub fn of<const N: usize>(fields: [(&str, Value); N]) -> Map<String, Value> {
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

pub fn new_id() -> String {
    let random = uuid::Uuid::new_v4().into_bytes();
    let word = |bytes: &[u8]| {
        bytes.iter().map(|byte| char::from(ALPHABET[usize::from(*byte) % ALPHABET.len()])).collect::<String>()
    };
    format!("TP-{}-{}", word(&random[..4]), word(&random[12..]))
}

/// Version 0, with every field that other programs expect.
pub fn blank(id: &str) -> Passport {
    let mut fields = of([("spec", json!("2origin/0.1")), ("kind", json!("task.origin")), ("id", json!(id))]);
    fields.extend(TEXTS.map(|key| (key.to_owned(), json!(""))));
    fields.extend(LISTS[..6].iter().map(|key| ((*key).to_owned(), json!([]))));
    fields.insert("machine_id".into(), json!(*MACHINE));
    Passport(fields)
}

pub fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
}

fn element_fault(key: &str, element: &Value) -> Option<&'static str> {
    let is_scope =
        |scope: &Value| scope.is_null() || ["universal", "org", "machine"].iter().any(|name| scope == name);
    match key {
        "next_steps" | "artifacts" if !is_text(element) => Some("must be text"),
        "facts" if !is_text(&element["claim"]) || !element["verified"].is_boolean() => {
            Some("must be an object with `claim` and with `verified`, true or false")
        }
        "facts" if !is_scope(&element["scope"]) => Some("must have the scope universal, org or machine"),
        "decisions" if !is_text(&element["what"]) => Some("must be an object with `what`"),
        "asks" if !is_text(&element["what"]) || !is_text(&element["accept"]) => {
            Some("must be an object with `what` and `accept`")
        }
        "landing_checks" if !is_text(&element["check"]) => Some("must be an object with `check`"),
        _ => None,
    }
}

/// Judges only what is new, so that another program's oddity blocks no write. Names every fault.
pub fn check(before: &Passport, after: &Passport) -> Result<()> {
    let mut faults = Vec::new();
    for key in TEXTS.into_iter().chain(LISTS) {
        let value = after.0.get(key).unwrap_or(&Value::Null);
        if before.version() > 0 && before.0.get(key).unwrap_or(&Value::Null) == value {
            continue;
        }
        match (TEXTS.contains(&key), value) {
            _ if matches!(key, "title" | "goal") && !is_text(value) => {
                faults.push(format!("`{key}` must be text, and not empty"))
            }
            (_, Value::Null) | (true, Value::String(_)) => {}
            (false, Value::Array(elements)) => {
                faults.extend(elements.iter().enumerate().filter_map(|(at, element)| {
                    let fault =
                        element_fault(key, element).filter(|_| !before.list(key).contains(element))?;
                    Some(format!("`{key}[{at}]` {fault}"))
                }));
            }
            (is_text, _) => {
                faults.push(format!("`{key}` must be {}", if is_text { "text" } else { "a list" }))
            }
        }
    }
    if faults.is_empty() {
        Ok(())
    } else {
        Err(Error::invalid(format!("Nothing was written: {}.", faults.join("; "))))
    }
}

//! What a pack must and must not carry.

use std::sync::LazyLock;

use coppice_protocol::{Passport, Result};
use regex::Regex;
use serde_json::{Value, json};

use super::{bag::Pack, fields::is_text};
use crate::notes::secrets::holds_token;

static TRANSCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*(User|Assistant|Human|用户|助手)\s*[:：]").expect("a valid pattern")
});

fn any_text(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(elements) => elements.iter().any(|element| any_text(element, test)),
        Value::Object(fields) => fields.values().any(|field| any_text(field, test)),
        _ => false,
    }
}

pub fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn is_of_machine(fact: &Value) -> bool {
    fact.is_object() && fact["scope"] != "universal" && fact["scope"] != "org"
}

/// What held on one machine arrives as still to be checked.
pub fn sealed(facts: &[Value], machine: &str) -> Vec<Value> {
    let seal = |fact: &Value| {
        let mut fact = fact.clone();
        if is_of_machine(&fact) || fact["needs_reverify"] == true {
            (fact["verified"], fact["needs_reverify"]) = (json!(false), json!(true));
            if !is_text(&fact["verified_on"]) {
                fact["verified_on"] = json!(machine);
            }
        }
        fact
    };
    facts.iter().map(seal).collect()
}

/// The rules on content, which packing enforces: each with whether it holds.
pub fn content_rules(pack: &Pack) -> [(&'static str, bool); 3] {
    let in_files = pack.files.iter().any(|(_, bytes)| holds_token(&String::from_utf8_lossy(bytes)));
    [
        (
            "every ask says what is asked and what would answer it",
            elements(&pack.envelope["asks"])
                .iter()
                .all(|ask| is_text(&ask["what"]) && is_text(&ask["accept"])),
        ),
        (
            "it holds nothing that looks like a credential",
            !any_text(&pack.envelope, &holds_token) && !in_files,
        ),
        (
            "it holds nothing that looks like a chat",
            !any_text(&pack.envelope, &|text| TRANSCRIPT.is_match(text)),
        ),
    ]
}

/// The format's ten checks, and whether all hold. A pack that cannot be read fails as an error.
pub fn report(bytes: &[u8]) -> Result<(String, bool)> {
    let pack = Pack::read(bytes)?;
    let envelope = &pack.envelope;
    let [asks, credentials, chat] = content_rules(&pack);
    let rebuilt = pack.to_bag();
    let is_same = pack
        .bag
        .as_ref()
        .is_none_or(|bag| bag.len() == rebuilt.len() && rebuilt.iter().all(|entry| bag.contains(entry)));
    let checks = [
        ("its digests match", true),
        ("its envelope can be read", true),
        ("it is a handoff or a receipt", envelope["kind"] == "handoff" || envelope["kind"] == "receipt"),
        (
            "it names its root and version",
            is_text(&envelope["lineage"]["root_id"]) && envelope["lineage"]["from_version"].is_number(),
        ),
        asks,
        (
            "no fact of one machine travels as proven",
            !elements(&envelope["passport"]["facts"])
                .iter()
                .any(|fact| is_of_machine(fact) && Passport::is_proven(fact)),
        ),
        credentials,
        chat,
        ("the flat form would give back the same bag", is_same && pack.flat().is_ok()),
        ("it says when it was packed", is_text(&envelope["packed_at"])),
    ];
    let lines = (1..).zip(checks).map(|(number, (rule, holds))| {
        format!("\nC{number} {}: {rule}", if holds { "pass" } else { "FAIL" })
    });
    let passed = checks.iter().filter(|(_, holds)| *holds).count();
    Ok((
        format!("{passed} of {} checks pass.{}", checks.len(), lines.collect::<String>()),
        passed == checks.len(),
    ))
}

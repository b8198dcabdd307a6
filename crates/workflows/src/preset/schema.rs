//! A model's JSON, and the part of JSON Schema that a preset can hold it to.

use serde_json::Value;

/// The JSON that a reply is, or ends with. A code fence may be around it.
pub fn read_json(reply: &str) -> Result<Value, String> {
    let text = reply.trim();
    let text = text.strip_suffix("```").unwrap_or(text);
    let line_starts =
        text.match_indices('\n').map(|(at, _)| at + 1).filter(|at| text[*at..].starts_with(['{', '[']));
    let mut fault = None;
    for start in [0].into_iter().chain(text.find(['{', '['])).chain(line_starts) {
        match serde_json::from_str(&text[start..]) {
            Ok(value) => return Ok(value),
            Err(cause) => fault = Some(cause),
        }
    }
    Err(format!("it is not JSON ({})", fault.map(|cause| cause.to_string()).unwrap_or_default()))
}

/// The first way in which `value` does not fit. The keywords are `type`, `enum`, `required`, `properties`,
/// `items`, `minimum`, `maximum`, `minItems`, `maxItems`, `minLength` and `maxLength`.
pub fn mismatch(schema: &Value, value: &Value) -> Option<String> {
    mismatch_at(schema, value, "$")
}

fn is_of(kind: &Value, value: &Value) -> bool {
    match (kind.as_str(), value) {
        (Some("integer"), Value::Number(number)) => !number.is_f64(),
        (Some("number"), Value::Number(_))
        | (Some("string"), Value::String(_))
        | (Some("boolean"), Value::Bool(_))
        | (Some("array"), Value::Array(_))
        | (Some("object"), Value::Object(_))
        | (Some("null"), Value::Null) => true,
        (Some(_), _) => false,
        (None, _) => kind.as_array().is_none_or(|kinds| kinds.iter().any(|kind| is_of(kind, value))),
    }
}

fn mismatch_at(schema: &Value, value: &Value, at: &str) -> Option<String> {
    if !is_of(&schema["type"], value) {
        return Some(format!("{at} must be of type {}", schema["type"]));
    }
    if schema["enum"].as_array().is_some_and(|allowed| !allowed.contains(value)) {
        return Some(format!("{at} must be one of {}", schema["enum"]));
    }
    let bounds = |size: f64, what: &str, [least, most]: [&str; 2]| {
        let below =
            schema[least].as_f64().filter(|bound| size < *bound).map(|bound| format!("at least {bound}"));
        let above =
            || schema[most].as_f64().filter(|bound| size > *bound).map(|bound| format!("at most {bound}"));
        below.or_else(above).map(|bound| format!("{what}{at} must be {bound}"))
    };
    match value {
        Value::Number(number) => bounds(number.as_f64()?, "", ["minimum", "maximum"]),
        Value::String(text) => {
            bounds(text.trim().chars().count() as f64, "the length of ", ["minLength", "maxLength"])
        }
        Value::Array(items) => bounds(items.len() as f64, "the length of ", ["minItems", "maxItems"])
            .or_else(|| {
                items
                    .iter()
                    .zip(0..)
                    .find_map(|(item, index)| mismatch_at(&schema["items"], item, &format!("{at}[{index}]")))
            }),
        Value::Object(fields) => {
            let required: Vec<_> =
                schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
            let missing = required.iter().find(|name| !fields.contains_key(**name));
            // Models write null for what they leave out.
            let mut given =
                fields.iter().filter(|(name, field)| !field.is_null() || required.contains(&name.as_str()));
            missing.map(|name| format!("{at}.{name} is missing")).or_else(|| {
                given.find_map(|(name, field)| {
                    mismatch_at(&schema["properties"][name], field, &format!("{at}.{name}"))
                })
            })
        }
        Value::Null | Value::Bool(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn json_is_found_after_prose_and_in_a_fence_but_never_repaired() {
        for reply in ["{\"a\": [1]}", "Here [1]:\n```json\n{\"a\": [1]}\n```\n", "So: {\"a\": [1]}"] {
            assert_eq!(read_json(reply), Ok(json!({ "a": [1] })), "{reply}");
        }
        assert!(read_json("{\"a\": [1]").is_err());
    }

    #[test]
    fn a_mismatch_names_its_place() {
        let item = json!({ "type": "object", "required": ["n"], "properties": { "n": { "type": "integer", "maximum": 3 } } });
        let fault = |value| mismatch(&json!({ "type": "array", "minItems": 1, "items": item }), &value);
        assert_eq!(fault(json!([{ "n": 3, "more": null }])), None);
        assert_eq!(fault(json!([])).unwrap(), "the length of $ must be at least 1");
        assert_eq!(fault(json!([{ "n": 1 }, {}])).unwrap(), "$[1].n is missing");
        assert_eq!(fault(json!([{ "n": 4 }])).unwrap(), "$[0].n must be at most 3");
        assert_eq!(fault(json!([{ "n": null }])).unwrap(), "$[0].n must be of type \"integer\"");
    }

    #[test]
    fn a_mutated_reply_gives_json_that_reads_back_or_none() {
        let schema = json!({ "type": "array", "items": { "required": ["树"], "properties": { "n": { "maximum": 3 } } } });
        coppice_testkit::fuzz(&["So [1]:\n```json\n[\n{\"树\": \"é\", \"n\": 2}\n]\n```"], |reply| {
            if let Ok(value) = read_json(reply) {
                assert_eq!(
                    mismatch(&schema, &read_json(&value.to_string()).unwrap()),
                    mismatch(&schema, &value)
                );
            }
        });
    }
}

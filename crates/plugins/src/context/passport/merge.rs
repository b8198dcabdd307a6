//! Merging a patch with what others wrote since the version that it was made from.

use coppice_protocol::{FieldConflict, Passport, PassportConflict};
use serde_json::{Map, Value};

use super::fields::STAMPED;

/// What makes two elements of a list the same thing, though their other keys differ.
fn identity(element: &Value) -> Option<&Value> {
    ["id", "claim", "what"].iter().find_map(|key| element.get(key))
}

/// Additions and removals of both sides, unless both rewrote or added the same thing differently.
fn merge_lists(base: &[Value], mine: &[Value], theirs: &[Value]) -> Option<Vec<Value>> {
    let added = |side: &[Value], other: &[Value]| {
        side.iter()
            .filter(|element| !base.contains(element) && !other.contains(element))
            .cloned()
            .collect::<Vec<_>>()
    };
    let (my_new, their_new) = (added(mine, theirs), added(theirs, mine));
    let is_among = |element: &Value, others: &[Value]| {
        identity(element).is_some_and(|name| others.iter().any(|other| identity(other) == Some(name)))
    };
    let both_took = |element: &&Value| !mine.contains(element) && !theirs.contains(element);
    let clashes = |element: &Value| match identity(element) {
        Some(_) => is_among(element, &my_new) || is_among(element, &their_new),
        None => !my_new.is_empty() && !their_new.is_empty(),
    };
    if my_new.iter().any(|element| is_among(element, &their_new))
        || base.iter().filter(both_took).any(clashes)
    {
        return None;
    }
    let mut merged: Vec<_> =
        theirs.iter().filter(|element| mine.contains(element) || !base.contains(element)).cloned().collect();
    for element in my_new {
        // Before whatever followed it on my side, since the order of steps means something.
        let mut later = mine.iter().skip_while(|other| **other != element);
        let at = later.find_map(|next| merged.iter().position(|other| other == next));
        merged.insert(at.unwrap_or(merged.len()), element);
    }
    Some(merged)
}

/// The patch as it applies to `current`. With no `base`, every field that differs is a conflict.
pub fn rebase(
    base: Option<&Passport>,
    patch: &Map<String, Value>,
    current: &Passport,
) -> Result<Map<String, Value>, PassportConflict> {
    let mut outcome =
        PassportConflict { version: current.version(), mergeable: Map::new(), fields: Vec::new() };
    for (key, mine) in patch.iter().filter(|(key, _)| !STAMPED.contains(&key.as_str())) {
        let theirs = current.0.get(key).unwrap_or(&Value::Null);
        let was = base.map(|base| base.0.get(key).unwrap_or(&Value::Null));
        let merged = match (base, mine, theirs) {
            _ if mine == theirs || was == Some(mine) => continue,
            _ if was == Some(theirs) => Some(mine.clone()),
            (Some(base), Value::Array(mine), Value::Array(theirs)) => {
                merge_lists(base.list(key), mine, theirs).map(Value::Array)
            }
            _ => None,
        };
        match merged {
            Some(value) => drop(outcome.mergeable.insert(key.clone(), value)),
            None => outcome.fields.push(FieldConflict {
                field: key.clone(),
                mine: mine.clone(),
                theirs: theirs.clone(),
            }),
        }
    }
    if outcome.fields.is_empty() { Ok(outcome.mergeable) } else { Err(outcome) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merged(base: Value, mine: Value, theirs: Value) -> Option<Value> {
        let list = |value: &Value| value.as_array().unwrap().clone();
        merge_lists(&list(&base), &list(&mine), &list(&theirs)).map(Value::Array)
    }

    #[test]
    fn lists_take_both_sides_unless_both_changed_one_thing() {
        let both = merged(json!(["a", "b"]), json!(["first", "b"]), json!(["a", "b", "last"]));
        assert_eq!(both, Some(json!(["first", "b", "last"])));
        assert_eq!(merged(json!(["a"]), json!(["mine"]), json!(["theirs"])), None);
        let fact = |verified| json!([{ "claim": "x", "verified": verified }]);
        assert_eq!(merged(json!([]), fact(true), fact(false)), None);
        assert_eq!(merged(fact(false), fact(true), json!([])), None);
    }
}

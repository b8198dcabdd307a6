//! Models write a tool's arguments in the order of its schema, and a JSON value sorts its keys. Left
//! so, `new_string` would be written before `old_string`, and `content` before `file_path`.

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value;

/// Serialises a value with each schema's required properties first, in the order of `required`.
pub(super) struct RequiredFirst<'a> {
    value: &'a Value,
    first: &'a [Value],
}

impl<'a> RequiredFirst<'a> {
    pub fn new(value: &'a Value) -> Self {
        Self { value, first: &[] }
    }
}

impl Serialize for RequiredFirst<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let object = match self.value {
            Value::Object(object) => object,
            Value::Array(items) => return serializer.collect_seq(items.iter().map(Self::new)),
            other => return other.serialize(serializer),
        };
        let required = object.get("required").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let mut entries: Vec<_> = object.iter().collect();
        entries.sort_by_key(|(key, _)| self.first.iter().position(|name| name == *key).unwrap_or(usize::MAX));
        let mut map = serializer.serialize_map(Some(entries.len()))?;
        for (key, value) in entries {
            map.serialize_entry(
                key,
                &Self { value, first: if key == "properties" { required } else { &[] } },
            )?;
        }
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn required_properties_come_first_and_in_their_order() {
        let tools = serde_json::json!([{ "properties": { "all": 0, "new": 0, "old": 0 }, "required": ["old", "new"] }]);
        let text = serde_json::to_string(&RequiredFirst::new(&tools)).unwrap();
        assert_eq!(text, r#"[{"properties":{"old":0,"new":0,"all":0},"required":["old","new"]}]"#);
    }
}

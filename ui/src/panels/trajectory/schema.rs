//! Tools as the model was offered them, with their JSON Schema laid out as a list.

use coppice_protocol::ToolSpec;
use serde_json::Value;

use crate::prelude::*;

const MOST_DEPTH: usize = 6;

pub fn tools(tools: &[ToolSpec]) -> AnyView {
    if tools.is_empty() {
        return view! { <p class="muted">{t!("schema-none")}</p> }.into_any();
    }
    let tool = |tool: &ToolSpec| {
        let json = format!("{:#}", tool.parameters);
        view! {
            <details class="schema" open=tools.len() == 1>
                <summary>{icon(lu::LuChevronRight)}<code>{tool.name.clone()}</code></summary>
                <p>{tool.description.clone()}</p>
                <h4>{t!("schema-parameters")}{copy_button(move || json.clone())}</h4>
                {parameters(&tool.parameters, 0)}
            </details>
        }
    };
    tools.iter().map(tool).collect_view().into_any()
}

fn parameters(schema: &Value, depth: usize) -> AnyView {
    let schema = schema.get("items").unwrap_or(schema);
    let Some(properties) = schema["properties"].as_object().filter(|_| depth < MOST_DEPTH) else {
        return ().into_any();
    };
    let parameter = |(name, inner): (&String, &Value)| {
        let is_required =
            schema["required"].as_array().is_some_and(|names| names.iter().any(|other| other == name));
        view! {
            <li>
                <div>
                    <code>{name.clone()}</code>
                    <small>{type_name(inner)}</small>
                    {is_required.then(|| view! { <span class="badge">{t!("schema-required")}</span> })}
                </div>
                {inner["description"].as_str().map(|text| view! { <p>{text.to_owned()}</p> })}
                {parameters(inner, depth + 1)}
            </li>
        }
    };
    view! { <ul>{properties.iter().map(parameter).collect_view()}</ul> }.into_any()
}

fn type_name(schema: &Value) -> String {
    let either = |names: Vec<String>| names.join(" | ");
    let word = |name: &Value| name.as_str().unwrap_or_default().to_owned();
    let choices = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
    match (schema["enum"].as_array(), choices, &schema["type"]) {
        (Some(values), ..) => either(values.iter().map(Value::to_string).collect()),
        (_, Some(choices), _) => either(choices.iter().map(type_name).collect()),
        (.., Value::Array(names)) => either(names.iter().map(word).collect()),
        (.., name) if name == "array" => format!("{}[]", type_name(&schema["items"])),
        (.., name) => word(name),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn types_read_as_a_programmer_writes_them() {
        let schemas = [
            json!({ "type": "array", "items": { "type": "string" } }),
            json!({ "type": "string", "enum": ["a", "b"] }),
            json!({ "anyOf": [{ "type": ["integer", "null"] }, { "type": "object" }] }),
            json!(true),
        ];
        let names = schemas.each_ref().map(super::type_name);
        assert_eq!(names, ["string[]", r#""a" | "b""#, "integer | null | object", ""]);
    }
}

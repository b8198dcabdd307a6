//! The API's description, from its routes and their types.

use coppice_protocol::{Error, Numbered};
use schemars::{JsonSchema, Schema, generate::SchemaSettings};
use serde_json::{Value, json};

use super::{
    events,
    route::{Route, Verb},
};

pub fn describe(routes: &[Route]) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    let failure =
        content("The cause, and what to try.", "application/json", generator.subschema_for::<Error>());
    let mut paths = json!({});
    for Route { verb, path, name, summary, input, output, .. } in routes {
        let success = content("Done.", "application/json", output(&mut generator));
        let mut operation = operation(name, summary, success, &failure);
        let (mut parameters, input) = (Vec::from_iter(in_path(path)), input(&mut generator));
        match verb {
            Verb::Get => parameters.extend(in_query(&input)),
            Verb::Post => operation["requestBody"] = content("Its arguments.", "application/json", input),
        }
        operation["parameters"] = parameters.into();
        paths[path][if *verb == Verb::Get { "get" } else { "post" }] = operation;
    }

    let each = "Each event's data is one of these.";
    let success = content(each, "text/event-stream", generator.subschema_for::<Numbered>());
    let mut follow =
        operation("follow_events", "Follow what happens, as server-sent events", success, &failure);
    follow["parameters"] = in_query(&events::Start::json_schema(&mut generator)).into();
    paths["/api/events"]["get"] = follow;
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Coppice", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": generator.take_definitions(true),
        },
    })
}

fn operation(name: &str, summary: &str, success: Value, failure: &Value) -> Value {
    json!({ "operationId": name, "summary": summary, "responses": { "200": success, "default": failure } })
}

fn content(description: &str, media_type: &str, schema: Schema) -> Value {
    json!({ "description": description, "content": { media_type: { "schema": schema } } })
}

fn in_path(path: &str) -> Option<Value> {
    let name = path.split(['{', '}']).nth(1)?;
    Some(json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }))
}

/// Each is optional.
fn in_query(input: &Schema) -> Vec<Value> {
    let fields = input.get("properties").and_then(Value::as_object).into_iter().flatten();
    fields.map(|(name, schema)| json!({ "name": name, "in": "query", "schema": schema })).collect()
}

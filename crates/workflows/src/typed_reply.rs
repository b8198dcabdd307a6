//! The schema of a reply that is read into a Rust type.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

/// In one piece, since the engine follows no references.
pub fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

//! What a server offers, in the form in which a model gets it.

use coppice_protocol::ToolSpec;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::secrets::Secrets;

/// What every provider takes.
const MAX_NAME: usize = 64;
const MAX_SERVER_NAME: usize = 30;
const MAX_DESCRIPTION_CHARS: usize = 4000;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub tools: Vec<Listed>,
    /// The server's own names of the tools that its panels may call.
    pub for_panels: Vec<String>,
    pub instructions: String,
    /// What the tools would add to a request.
    pub bytes: usize,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// The server's own name for it.
    pub name: String,
    pub spec: ToolSpec,
    pub read_only: bool,
}

pub fn fingerprint(text: &str, digits: usize) -> String {
    coppice_agent::digest(text)[..digits].into()
}

/// A name that had to change ends in a fingerprint, so that no two become one.
fn fitted(name: &str, room: usize, is_kept: fn(char) -> bool) -> String {
    if name.len() <= room && name.chars().all(is_kept) {
        return name.into();
    }
    let start: String = name.chars().map(|c| if is_kept(c) { c } else { '-' }).take(room - 7).collect();
    format!("{}-{}", start.trim_matches('-'), fingerprint(name, 6)).trim_start_matches('-').into()
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// How the names of a server's tools start.
pub fn prefix(server: &str) -> String {
    // A double underscore would let one server's tools pass for another's.
    let is_ambiguous = server.contains("__") || server.ends_with('_');
    let is_kept: fn(char) -> bool = if is_ambiguous { |c| c != '_' && is_allowed(c) } else { is_allowed };
    format!("mcp__{}__", fitted(server, MAX_SERVER_NAME, is_kept))
}

impl Listing {
    pub fn new(server: &str, tools: &[Value], instructions: Option<String>, secrets: &Secrets) -> Self {
        let prefix = prefix(server);
        let (mut listed, mut for_panels) = (Vec::<Listed>::new(), Vec::new());
        for tool in tools {
            let name = tool["name"].as_str().unwrap_or_default();
            let visibility = tool["_meta"]["ui"]["visibility"].as_array();
            let is_for = |whom: &str| visibility.is_none_or(|all| all.iter().any(|it| it == whom));
            for_panels.extend(is_for("app").then(|| name.to_owned()));
            if !is_for("model") || listed.iter().any(|known| known.name == name) {
                continue;
            }
            let schema = serde_json::from_str(&secrets.mask(&tool["inputSchema"].to_string()));
            let mut parameters: serde_json::Map<_, _> = schema.unwrap_or_default();
            parameters.remove("$schema");
            parameters.insert("type".into(), json!("object"));
            parameters.entry("properties").or_insert(json!({}));
            let description = tool["description"].as_str().or(tool["title"].as_str()).unwrap_or(name);
            let spec = ToolSpec {
                name: prefix.clone() + &fitted(name, MAX_NAME - prefix.len(), is_allowed),
                description: crate::clip(secrets.mask(description).trim(), MAX_DESCRIPTION_CHARS).into(),
                parameters: parameters.into(),
            };
            listed.push(Listed {
                name: name.into(),
                spec,
                read_only: tool["annotations"]["readOnlyHint"] == true,
            });
        }
        let bytes = listed.iter().map(|tool| json!(tool.spec).to_string().len()).sum();
        Self {
            tools: listed,
            for_panels,
            instructions: secrets.mask(instructions.unwrap_or_default().trim()),
            bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn names_fit_every_provider_and_stay_apart(
            server in "[a_ .文-]{1,50}",
            tools in prop::collection::btree_set("[ab_./文]{1,80}", 1..8),
        ) {
            let tools: Vec<_> = tools.iter().map(|name| json!({ "name": name })).collect();
            let listing = Listing::new(&server, &tools, None, &Secrets::default());
            let names: std::collections::BTreeSet<_> = listing.tools.iter().map(|it| &it.spec.name).collect();
            prop_assert_eq!(names.len(), tools.len());
            for name in names {
                prop_assert!(name.len() <= MAX_NAME && name.chars().all(is_allowed));
                prop_assert_eq!(format!("mcp__{}__", name[5..].split_once("__").unwrap().0), prefix(&server));
            }
        }
    }
}

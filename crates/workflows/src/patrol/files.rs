//! Patrols that come from a file: a runbook, or an inspection.

use std::path::Path;

use coppice_agent::{Agent, read_text};
use coppice_protocol::{AddedPatrol, Error, PatrolAction, Result};
use serde_json::{Map, Value};

use super::{credentials::Credentials, inspection, runbook::settle};

/// It is valid, and not stored yet. `name` is what the person calls the file.
pub fn read(agent: &Agent, file: &Path, name: &str) -> Result<AddedPatrol> {
    let text = read_text(file)?.ok_or_else(|| Error::not_found(format!("There is no file {name}.")))?;
    let json = coppice_plugins::plain_json(&text);
    let unreadable = |cause| Error::invalid(format!("{name} is not a runbook: {cause}."));
    let keys: Map<String, Value> = serde_json::from_str(&json).map_err(unreadable)?;
    let (mut runbook, mut notes) = match keys.contains_key("schemaVersion") || keys.contains_key("target") {
        true => inspection::read(name, &json)?,
        false => (serde_json::from_str(&json).map_err(unreadable)?, Vec::new()),
    };
    settle(&mut runbook)?;
    let stored = Credentials::load(agent)?;
    for step in runbook.steps.iter().filter(|step| step.action == PatrolAction::TypeCredential) {
        let note = format!("Store the credential {} before you run it.", step.value);
        if stored.get(&step.value).is_err() && !notes.contains(&note) {
            notes.push(note);
        }
    }
    Ok(AddedPatrol { runbook, notes })
}

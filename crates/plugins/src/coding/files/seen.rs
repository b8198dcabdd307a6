//! What the model believes each file holds.

use std::collections::HashMap;

use coppice_agent::{Call, Fold, StepContext, blocking};
use coppice_protocol::{ContentId, Context, Error, Event, EventBody, Result};
use coppice_workspace::{content_id, disk_path, log_path};

use super::{ID, disk};

const MAX_NAMED: usize = 40;

#[derive(Default)]
struct Seen(HashMap<String, Knowledge>);

#[derive(Clone, Default)]
struct Knowledge {
    /// As the model last read or wrote it.
    content: Option<ContentId>,
    /// As it was when the model was last told of it, so that one change is announced once.
    announced: Option<ContentId>,
}

type Announcement = Vec<(String, Option<ContentId>)>;

impl Fold for Seen {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::ToolResult(result) => {
                for file in result.card.changes.iter().flat_map(|changes| &changes.files) {
                    let [before, after] =
                        [&file.before, &file.after].map(|side| side.as_ref()?.content().cloned());
                    let knowledge = self.0.entry(file.path.clone()).or_default();
                    // Its own command is no news to the model, but shows it nothing that others wrote before.
                    if knowledge.content == before {
                        knowledge.content.clone_from(&after);
                    }
                    knowledge.announced = after;
                }
                for (path, content) in &result.seen {
                    let content = Some(content.clone());
                    self.0.insert(path.clone(), Knowledge { content: content.clone(), announced: content });
                }
            }
            EventBody::Context(context) if context.source == ID => {
                for (path, content) in
                    serde_json::from_value::<Announcement>(context.data.clone()).unwrap_or_default()
                {
                    self.0.entry(path).and_modify(|knowledge| knowledge.announced = content);
                }
            }
            _ => {}
        }
    }
}

/// The content that the model knows the call's file to have, if it knows one.
pub fn known(call: &Call<'_>) -> Option<ContentId> {
    call.conversation
        .fold(|seen: &Seen| seen.0.get(&log_path(&call.places.workspace, call.path))?.content.clone())
}

pub fn refuse_if_stale(known: Option<&ContentId>, bytes: &[u8], name: &str) -> Result<()> {
    match known {
        Some(known) if *known != content_id(bytes) => {
            Err(Error::invalid(format!("{name} has changed since you last read it, so nothing was written."))
                .with_hint("Read it again, and keep what others changed."))
        }
        _ => Ok(()),
    }
}

/// Names the files that a person, another session or a rewind changed behind the model's back.
pub async fn news(step: &StepContext<'_>) -> Result<Option<Context>> {
    let known = step.conversation.fold(|seen: &Seen| seen.0.clone());
    if known.is_empty() {
        return Ok(None);
    }
    let root = step.places.workspace.clone();
    let compare = move || {
        let changed = known.into_iter().filter_map(|(path, knowledge)| {
            // A step's changes name links too, whose content is not their target's.
            let place = disk_path(&root, &path);
            let now = disk::load(&place).ok().filter(|_| !place.is_symlink())?;
            let now = now.map(|file| content_id(&file.bytes));
            (now != knowledge.announced).then_some((path, now))
        });
        Ok(changed.collect::<Announcement>())
    };
    let mut changed = blocking(compare).await?;
    if changed.is_empty() {
        return Ok(None);
    }
    changed.sort();
    let mut text =
        String::from("These files differ from what you last saw. Read one again before you rely on it.");
    for (path, content) in changed.iter().take(MAX_NAMED) {
        text += &format!("\n- {path}{}", if content.is_none() { " (gone)" } else { "" });
    }
    if changed.len() > MAX_NAMED {
        text += &format!("\n- and {} more", changed.len() - MAX_NAMED);
    }
    let data = serde_json::to_value(changed).map_err(Error::internal)?;
    Ok(Some(Context { source: ID.into(), label: "Changed files".into(), text, data }))
}

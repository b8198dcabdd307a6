//! What the model believes each file holds.

use std::{collections::HashMap, path::Path};

use coppice_agent::{Call, Fold, StepContext, blocking};
use coppice_protocol::{ContentId, Context, Error, Event, EventBody, Result};
use coppice_workspace::content_id;

use super::{ID, disk};

const MAX_NAMED: usize = 40;

#[derive(Default)]
struct Seen(HashMap<String, Knowledge>);

#[derive(Clone)]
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
                for (path, content) in &result.seen {
                    self.0.insert(
                        path.clone(),
                        Knowledge { content: content.clone(), announced: content.clone() },
                    );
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
    call.conversation.fold(|seen: &Seen| seen.0.get(&*call.path.to_string_lossy())?.content.clone())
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
    let compare = move || {
        let changed = known.into_iter().filter_map(|(path, knowledge)| {
            // A step's changes name links too, whose content is not their target's.
            let now = disk::load(Path::new(&path)).ok().filter(|_| !Path::new(&path).is_symlink())?;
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
        text += &format!(
            "\n- {}{}",
            step.places.display(path.as_ref()),
            if content.is_none() { " (gone)" } else { "" }
        );
    }
    if changed.len() > MAX_NAMED {
        text += &format!("\n- and {} more", changed.len() - MAX_NAMED);
    }
    let data = serde_json::to_value(changed).map_err(Error::internal)?;
    Ok(Some(Context { source: ID.into(), label: "Changed files".into(), text, data }))
}

//! Standing instructions from `AGENTS.md` files.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use coppice_agent::{About, Fold, Places, Plugin, StepContext};
use coppice_protocol::{Context, Event, EventBody, Result};

const ID: &str = "instructions";
const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md"];
const MAX_BYTES: usize = 64 * 1024;
const WITHDRAWN: &str = "The instruction files are gone. What they said no longer applies.";

pub struct Instructions;

#[derive(Default)]
struct LastSaid(Option<String>);

impl Fold for LastSaid {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.source == ID
        {
            self.0 = Some(context.text.clone()).filter(|text| text != WITHDRAWN);
        }
    }
}

#[async_trait]
impl Plugin for Instructions {
    fn about(&self) -> About {
        About { id: ID, name: "Instructions", summary: "Gives the agent your AGENTS.md and CLAUDE.md files." }
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if !step.starts_afresh() {
            return Ok(Vec::new());
        }
        let places = step.places.clone();
        let files = coppice_agent::blocking(move || Ok(gather(&places))).await?;
        let text = (!files.is_empty()).then(|| {
            let sections = files.iter().map(|(name, text)| format!("\n\n## {name}\n\n{text}"));
            "The user's standing instructions. Follow them. A later file outranks an earlier one, and these replace \
             any given before."
                .to_owned()
                + &sections.collect::<String>()
        });
        if step.conversation.fold(|last: &LastSaid| last.0 == text) {
            return Ok(Vec::new());
        }
        let names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
        let label = if names.is_empty() { NAMES[0].into() } else { names.join(", ") };
        let text = text.unwrap_or_else(|| WITHDRAWN.into());
        Ok(vec![Context { source: ID.into(), label, text, data: serde_json::Value::Null }])
    }
}

/// The person's own files, then those from the repository's root down to the workspace.
fn gather(places: &Places) -> Vec<(String, String)> {
    let top =
        places.workspace.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&places.workspace);
    // A cloned repository must not be able to send the model any file it likes through a link.
    let stays_inside = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real.starts_with(top));
    let folders = places.workspace.ancestors().take_while(|folder| folder.starts_with(top));
    let nearest_first = folders.flat_map(|folder| named_in(folder).into_iter().rev()).filter(stays_inside);
    // The nearest files get the room first.
    let (mut files, mut room) = (Vec::<(String, String)>::new(), MAX_BYTES);
    for path in nearest_first.chain(named_in(&places.config).into_iter().rev()) {
        let mut text = read(&path).unwrap_or_else(|cause| format!("[It cannot be read: {cause}]"));
        if text.is_empty() {
            continue;
        }
        if let Some(twin) = files.iter_mut().find(|(_, known)| *known == text) {
            twin.0 = places.display(&path);
            continue;
        }
        if text.len() > room {
            text.truncate(text.floor_char_boundary(room));
            text.push_str("\n[Cut at the limit of 64 KiB. Read the file for the rest.]");
        }
        room = room.saturating_sub(text.len());
        files.push((places.display(&path), text));
    }
    files.reverse();
    files
}

/// In the order of [`NAMES`], in any letter case.
fn named_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let rank = |entry: &std::fs::DirEntry| {
        NAMES.iter().position(|name| entry.file_name().eq_ignore_ascii_case(name))
    };
    let mut found: Vec<_> = entries.filter_map(|entry| Some((rank(&entry)?, entry.path()))).collect();
    found.sort();
    found.into_iter().map(|(_, path)| path).filter(|path| path.is_file()).collect()
}

fn read(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(4 * MAX_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.trim().lines().collect::<Vec<_>>().join("\n"))
}

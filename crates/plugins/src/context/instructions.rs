//! Standing instructions from `AGENTS.md` files: those above the workspace at once, and those inside
//! it when a file tool first touches their folder.

use std::{
    collections::BTreeSet,
    io::Read,
    path::{Path, PathBuf},
};

use async_trait::async_trait;
use coppice_agent::{About, Fold, Moment, Places, Plugin, StepContext};
use coppice_protocol::{Context, Event, EventBody, Result};
use coppice_workspace::disk_path;

use crate::{compaction::share_of_window, setup::top_of};

const ID: &str = "instructions";
const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md"];
const MAX_BYTES: usize = 64 * 1024;
/// They are said again after each summary, so in a small window they may fill only a fifth of it, and
/// those of a folder inside the workspace a tenth.
const OUTER_SHARE: u64 = 5;
const NESTED_SHARE: u64 = 10;
const HEADINGS_BYTES: usize = 600;
const WITHDRAWN: &str = "The instruction files are gone. What they said no longer applies.";

pub struct Instructions;

#[derive(Default)]
struct LastSaid(Option<String>);

impl Fold for LastSaid {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.source == ID
            && !context.label.ends_with('/')
        {
            self.0 = Some(context.text.clone()).filter(|text| text != WITHDRAWN);
        }
    }
}

/// The folders inside the workspace in which the model has seen a file, each with a closing `/`.
#[derive(Default)]
struct Visited {
    all: BTreeSet<String>,
    since_reply: BTreeSet<String>,
}

impl Fold for Visited {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        match &event.body {
            EventBody::Assistant(_) => self.since_reply.clear(),
            EventBody::ToolResult(result) => {
                for (path, _) in result.seen.iter().filter(|(path, _)| Path::new(path).is_relative()) {
                    let folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
                    // A dependency's instructions are not the user's.
                    for folder in folders.take_while(|folder| !folder.ends_with("node_modules/")) {
                        if self.all.insert(folder.into()) {
                            self.since_reply.insert(folder.into());
                        }
                    }
                }
            }
            _ => {}
        }
    }
}

#[async_trait]
impl Plugin for Instructions {
    fn about(&self) -> About {
        About { id: ID, name: "Instructions", summary: "Gives the agent your AGENTS.md and CLAUDE.md files." }
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        Ok(match step.moment {
            _ if step.starts_afresh() => {
                let folders = step.conversation.fold(|visited: &Visited| visited.all.clone());
                [outer(step).await?, nested(step, folders).await?].concat()
            }
            Moment::Step => {
                nested(step, step.conversation.fold(|it: &Visited| it.since_reply.clone())).await?
            }
            _ => Vec::new(),
        })
    }
}

async fn nested(step: &StepContext<'_>, folders: BTreeSet<String>) -> Result<Vec<Context>> {
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let (places, room) = (step.places.clone(), share_of_window(step, NESTED_SHARE, MAX_BYTES));
    let found = coppice_agent::blocking(move || {
        let top = top_of(&places.workspace);
        let files =
            |folder: &str| collect(nearest_first(&disk_path(&places.workspace, folder), top), &places, room);
        Ok(folders.into_iter().map(|folder| (files(&folder), folder)).collect::<Vec<_>>())
    });
    let tell = |(files, folder): (Vec<_>, String)| {
        let text = match files.is_empty() {
            true => step.has_told(ID, &folder).then(|| format!("The instructions for {folder} are gone."))?,
            false => format!(
                "The user's instructions for the files in {folder}. There they outrank the others.{}",
                sections(&files)
            ),
        };
        step.tell(ID, &folder, usize::MAX, text)
    };
    Ok(found.await?.into_iter().filter_map(tell).collect())
}

fn sections(files: &[(String, String)]) -> String {
    files.iter().map(|(name, text)| format!("\n\n## {name}\n\n{text}")).collect()
}

async fn outer(step: &StepContext<'_>) -> Result<Vec<Context>> {
    let (places, room) = (step.places.clone(), share_of_window(step, OUTER_SHARE, MAX_BYTES));
    let files = coppice_agent::blocking(move || Ok(gather(&places, room))).await?;
    let text = (!files.is_empty()).then(|| {
            "The user's standing instructions. Follow them. A later file outranks an earlier one, and these replace \
             any given before."
                .to_owned()
                + &sections(&files)
        });
    if step.conversation.fold(|last: &LastSaid| last.0 == text) {
        return Ok(Vec::new());
    }
    let names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
    let label = if names.is_empty() { NAMES[0].into() } else { names.join(", ") };
    let text = text.unwrap_or_else(|| WITHDRAWN.into());
    Ok(vec![Context { source: ID.into(), label, text, data: serde_json::Value::Null }])
}

/// The person's own files, then those from the repository's root down to the workspace.
fn gather(places: &Places, room: usize) -> Vec<(String, String)> {
    let top = top_of(&places.workspace);
    let folders = places.workspace.ancestors().take_while(|folder| folder.starts_with(top));
    let in_repository = folders.flat_map(|folder| nearest_first(folder, top));
    collect(in_repository.chain(named_in(&places.config).into_iter().rev()), places, room)
}

/// A cloned repository must not be able to send the model any file it likes through a link.
fn nearest_first(folder: &Path, top: &Path) -> Vec<PathBuf> {
    let stays_inside = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real.starts_with(top));
    named_in(folder).into_iter().rev().filter(stays_inside).collect()
}

/// Names and texts, in the reverse order. The first paths get the room first.
fn collect(
    paths: impl IntoIterator<Item = PathBuf>,
    places: &Places,
    mut room: usize,
) -> Vec<(String, String)> {
    let mut files = Vec::<(String, String)>::new();
    for path in paths {
        let text = read(&path).unwrap_or_else(|cause| format!("[It cannot be read: {cause}]"));
        if text.is_empty() {
            continue;
        }
        if let Some(twin) = files.iter_mut().find(|(_, known)| *known == text) {
            twin.0 = places.display(&path);
            continue;
        }
        files.push((places.display(&path), text));
    }
    for (_, text) in &mut files {
        cut(text, room);
        room = room.saturating_sub(text.len());
    }
    files.reverse();
    files
}

/// Names the headings that it leaves out, so that the model knows when to read on.
fn cut(text: &mut String, room: usize) {
    if text.len() <= room {
        return;
    }
    let rest = text.split_off(text.floor_char_boundary(room));
    let mut headings: String =
        rest.lines().skip(1).filter(|line| line.starts_with('#')).flat_map(|line| ["\n", line]).collect();
    headings.truncate(headings.floor_char_boundary(HEADINGS_BYTES));
    text.push_str(&format!("\n[Cut to leave room for the work. Read the file for the rest.{headings}]"));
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

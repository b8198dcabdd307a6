//! Rebuilding files from the calls in a log: whole reads and writes give a text, and edits change it.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use coppice_agent::Agent;
use coppice_protocol::{
    Changes, Event, EventBody, FileChange, FileStatus, Replay, ReplayNote, Result, ToolResult, ToolStatus,
    Version,
};
use coppice_store::Session;
use coppice_workspace::line_ops;
use serde::Deserialize;

#[derive(Deserialize)]
struct Arguments {
    file_path: String,
    content: Option<String>,
    old_string: Option<String>,
    new_string: Option<String>,
    replace_all: Option<bool>,
}

/// What the range did to one file.
struct Touched {
    /// `None` for a file that it created.
    before: Option<String>,
    after: String,
    /// The two sides are passages, not whole files.
    partial: bool,
}

#[derive(Default)]
struct Player {
    /// The whole text of each file, where the log has shown it.
    known: HashMap<String, String>,
    touched: BTreeMap<String, Touched>,
    notes: Vec<ReplayNote>,
}

/// The records after `from`, up to and including `to`.
pub async fn replay(agent: &Agent, session: &Session, from: Option<i64>, to: Option<i64>) -> Result<Replay> {
    let events = agent.store.path(&session.head, None, u32::MAX).await?;
    let root = session.summary.cwd.clone();
    let play = move || Ok(play(&events, root.as_ref(), from.unwrap_or(0), to.unwrap_or(i64::MAX)));
    let Player { touched, mut notes, .. } = coppice_agent::blocking(play).await?;
    let mut files = Vec::new();
    for (path, Touched { before, after, partial }) in
        touched.into_iter().filter(|(_, file)| file.before.as_ref() != Some(&file.after))
    {
        notes.extend(partial.then(|| ReplayNote::MissingBase { path: path.clone() }));
        let ops = line_ops(before.as_deref().unwrap_or_default().as_bytes(), after.as_bytes());
        let changed = ops.iter().filter(|op| op.tag() != similar::DiffTag::Equal);
        let (added, removed) = changed.fold((0, 0), |sum, op| {
            (sum.0 + op.new_range().len() as u64, sum.1 + op.old_range().len() as u64)
        });
        let version =
            |text: String| Version::File { content: agent.lend_content(text.into_bytes()), mode: 0o644 };
        let status = if before.is_some() { FileStatus::Modified } else { FileStatus::Added };
        let (before, after) = (before.map(version), Some(version(after)));
        files.push(FileChange { path, status, from: None, before, after, added, removed, binary: false });
    }
    Ok(Replay { changes: Changes { checkpoint: None, total: files.len() as u64, files }, notes })
}

fn play(events: &[Event], root: &Path, from: i64, to: i64) -> Player {
    let (mut player, mut calls) = (Player::default(), HashMap::new());
    for event in events.iter().take_while(|event| event.seq <= to) {
        match &event.body {
            EventBody::Assistant(reply) => {
                calls = reply.calls().map(|(_, call)| (&call.id, &call.arguments)).collect()
            }
            EventBody::ToolResult(result) if result.card.tool == "bash" && event.seq > from => {
                player.notes.push(ReplayNote::Command {
                    subject: coppice_store::excerpt(
                        result.card.input.as_ref().unwrap_or(&result.card.subject),
                        120,
                    ),
                });
            }
            EventBody::ToolResult(result) if result.card.status == ToolStatus::Done => {
                if let Some(arguments) =
                    calls.get(&result.call_id).and_then(|json| serde_json::from_str::<Arguments>(json).ok())
                {
                    let path = root.join(&arguments.file_path).components().collect::<std::path::PathBuf>();
                    let path = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into();
                    player.call(path, arguments, result, event.seq > from);
                }
            }
            _ => {}
        }
    }
    player
}

impl Player {
    fn call(&mut self, path: String, arguments: Arguments, result: &ToolResult, in_range: bool) {
        let known = self.known.remove(&path);
        let (before, after, partial) = match (result.card.tool.as_str(), arguments) {
            ("write", Arguments { content: Some(content), .. }) => {
                let replaced = known.is_none() && result.text.starts_with("Replaced");
                self.known.insert(path.clone(), content.clone());
                (known.or(replaced.then(String::new)), content, replaced)
            }
            ("edit", Arguments { old_string: Some(old), new_string: Some(new), replace_all, .. }) => {
                // Without the passage, a command has changed the file since the log last showed it.
                match known.filter(|text| text.contains(&old)) {
                    Some(text) => {
                        let edited =
                            text.replacen(&old, &new, if replace_all == Some(true) { usize::MAX } else { 1 });
                        self.known.insert(path.clone(), edited.clone());
                        (Some(text), edited, false)
                    }
                    None => (Some(old + "\n"), new + "\n", true),
                }
            }
            (tool, _) => {
                let read = (tool == "read").then(|| whole_file(&result.text)).flatten();
                return self.known.extend(read.or(known).map(|text| (path, text)));
            }
        };
        match self.touched.get_mut(&path) {
            _ if !in_range => {}
            Some(file) if partial || file.partial => {
                file.before
                    .iter_mut()
                    .zip(&before)
                    .for_each(|(passages, passage)| passages.push_str(passage));
                file.after.push_str(&after);
                file.partial = true;
            }
            Some(file) => file.after = after,
            None => drop(self.touched.insert(path, Touched { before, after, partial })),
        }
    }
}

/// The text of a read that showed every line in full.
fn whole_file(result: &str) -> Option<String> {
    let line = |(number, line): (usize, &str)| {
        let text = line.strip_prefix(&format!("{number}\t")).filter(|text| !text.ends_with("[line cut]"))?;
        Some(format!("{text}\n"))
    };
    (1..).zip(result.lines()).map(line).collect()
}

//! Rebuilding files from the calls in a log: whole reads and writes give a text, and edits change it.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

use coppice_agent::{Agent, SecretFiles};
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
    /// The whole text before an imported call.
    known: Option<String>,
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
    let mut events = agent.store.path(&session.head, None, u32::MAX).await?;
    // A note quotes its command.
    let mut secret_files = SecretFiles::default();
    for Event { body, .. } in &mut events {
        if matches!(body, EventBody::ToolResult(result) if result.card.tool == "bash") {
            secret_files.leave_out(body);
        }
    }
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
                // An import spells out a call of another shape as writes and edits.
                let steps = Vec::<Arguments>::deserialize(&result.card.data["replay"]).ok();
                let own = || Some(vec![serde_json::from_str(calls.get(&result.call_id)?).ok()?]);
                for arguments in steps.or_else(own).unwrap_or_default() {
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
            (_, Arguments { known: Some(text), .. }) => return drop(self.known.insert(path, text)),
            ("write" | "apply_patch", Arguments { content: Some(content), .. }) => {
                let was_there =
                    result.text.starts_with("Replaced") || result.text.contains("<content>\nUpdated file");
                let replaced = known.is_none() && was_there;
                self.known.insert(path.clone(), content.clone());
                (known.or(replaced.then(String::new)), content, replaced)
            }
            (
                "edit" | "apply_patch",
                Arguments { old_string: Some(old), new_string: Some(new), replace_all, .. },
            ) => {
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
    let from_dsh = result.strip_prefix("<path>").and_then(|rest| rest.split_once("<content>\n"));
    let (result, separator) = match from_dsh {
        Some((_, content)) => (content.rsplit_once("\n\n(End of file")?.0, ": "),
        None => (result, "\t"),
    };
    let line = |(number, line): (usize, &str)| {
        let is_whole = |text: &&str| !text.ends_with("[line cut]") && !text.contains("... (line truncated");
        let text = line.strip_prefix(&format!("{number}{separator}")).filter(is_whole)?;
        Some(format!("{text}\n"))
    };
    (1..).zip(result.lines()).map(line).collect()
}

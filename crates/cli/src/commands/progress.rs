//! A running turn on the terminal: the reply on standard output, the steps on standard error.

use std::{
    collections::{HashMap, HashSet},
    io::IsTerminal,
};

use coppice_protocol::{
    Changes, ChatChange, EventId, GOALS_PLUGIN, HOOK_FAILED, JOBS_PLUGIN, PresentedFile, Row, RowBody,
    RowKey, SUBAGENTS_PLUGIN, SessionId, ToolCard, ToolStatus, TurnEnd, TurnStatus,
};
use serde_json::json;

use crate::terminal::{self, count};

/// A turn that one of these starts is part of the same work.
const SEQUELS: [&str; 3] = [GOALS_PLUGIN, JOBS_PLUGIN, SUBAGENTS_PLUGIN];

pub struct Progress {
    message: EventId,
    json: bool,
    /// Text is printed as it arrives only for a person: in a pipe, a retried reply would appear twice.
    streams: bool,
    /// The rows shown, from the message on.
    shown: HashSet<RowKey>,
    /// How many bytes of each live text row have been printed.
    streamed: HashMap<RowKey, usize>,
    /// The text of the last reply, and its event.
    reply: Option<(EventId, String)>,
    end: Option<TurnEnd>,
    end_is_unlogged: bool,
    /// The end of the turn that this one is the sequel of.
    earlier: Option<TurnEnd>,
    head: Option<EventId>,
}

impl Progress {
    pub fn new(message: EventId, json: bool) -> Self {
        Self {
            message,
            json,
            streams: !json && std::io::stdout().is_terminal(),
            shown: HashSet::new(),
            streamed: HashMap::new(),
            reply: None,
            end: None,
            end_is_unlogged: false,
            earlier: None,
            head: None,
        }
    }

    /// Whether there is nothing more to show up to the session's `head`.
    pub fn has_ended_at(&self, head: &EventId) -> bool {
        self.end_is_unlogged || self.end.is_some() && self.head.as_ref() == Some(head)
    }

    /// False too while the turn's end has not arrived yet.
    pub fn has_broken_off(&self) -> bool {
        self.end.is_some() && !self.has_completed()
    }

    fn has_completed(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.status == TurnStatus::Completed)
    }

    /// The store failed, so the session will not be marked idle.
    pub fn lost_its_log(&self) -> bool {
        self.end_is_unlogged
    }

    /// Whether the row is the message, or one that was shown after it.
    pub fn knows(&self, row: &Row) -> bool {
        row.event == self.message || self.shown.contains(&row.key)
    }

    pub fn show(&mut self, change: ChatChange) {
        let streaming = self.streams && !self.shown.is_empty() && self.end.is_none();
        match change {
            ChatChange::Stored { rows, head } => {
                self.head = Some(head);
                rows.into_iter().for_each(|row| self.stored(row));
            }
            ChatChange::Put { row } => match row.body {
                RowBody::TurnEnd(end) => (self.end, self.end_is_unlogged) = (Some(end), true),
                RowBody::Text { text, .. } if streaming => {
                    terminal::write(&text);
                    self.streamed.insert(row.key, text.len());
                }
                _ => {}
            },
            ChatChange::Append { key, text, .. } => {
                if let Some(printed) = self.streamed.get_mut(&key) {
                    terminal::write(&text);
                    *printed += text.len();
                }
            }
            ChatChange::Moved | ChatChange::Clear => {}
        }
    }

    pub fn stored(&mut self, row: Row) {
        if let RowBody::User { source: Some(source), .. } = &row.body
            && SEQUELS.contains(&source.plugin.as_str())
            && self.has_completed()
            && !self.shown.contains(&row.key)
        {
            self.earlier = self.end.take();
            if !self.json {
                terminal::note(&format!("· from {}", source.label));
            }
        }
        // A Stop hook's comes after the turn's end.
        if let RowBody::Context { label, text } = &row.body
            && label.starts_with(HOOK_FAILED)
            && !self.shown.is_empty()
            && self.shown.insert(row.key.clone())
        {
            terminal::note(&format!("· {label}. {}", text.replace('\n', " ")));
        }
        let in_turn = (row.event == self.message || !self.shown.is_empty()) && self.end.is_none();
        if !in_turn || !self.shown.insert(row.key.clone()) {
            return;
        }
        match row.body {
            RowBody::Text { text, incomplete, .. } => {
                if self.json {
                    terminal::json(
                        &json!({ "type": "text", "id": row.event, "text": text, "incomplete": incomplete }),
                    );
                } else {
                    let printed = self.streamed.remove(&row.key).unwrap_or(0);
                    terminal::write(&format!("{}\n", text.get(printed..).unwrap_or_default().trim_end()));
                }
                let earlier = self.reply.take().filter(|(event, _)| *event == row.event);
                self.reply = Some((
                    row.event,
                    earlier.map_or(text.clone(), |(_, start)| format!("{start}\n\n{text}")),
                ));
            }
            RowBody::User { text, .. } if self.json => {
                terminal::json(&json!({ "type": "user", "id": row.event, "text": text }))
            }
            RowBody::Thought { text } if self.json => {
                terminal::json(&json!({ "type": "thought", "id": row.event, "text": text }))
            }
            RowBody::Tool { card, output } if self.json => {
                let mut line = json!(card);
                (line["type"], line["id"], line["output"]) = (json!("tool"), json!(row.event), json!(output));
                terminal::json(&line);
            }
            RowBody::Tool { card, output } => terminal::note(&step(&card, &output)),
            RowBody::Retry { attempt, of, error, wait_ms, .. } => {
                if !std::mem::take(&mut self.streamed).is_empty() {
                    terminal::write("\n");
                }
                terminal::note(&format!(
                    "· retry {attempt} of {of} in {:.1} s: {}",
                    wait_ms as f64 / 1000.0,
                    error.message
                ));
                if self.json {
                    terminal::json(
                        &json!({ "type": "retry", "attempt": attempt, "wait_ms": wait_ms, "error": error }),
                    );
                }
            }
            RowBody::Reshape { reshape, .. } if self.json => {
                terminal::json(&json!({ "type": "compaction", "id": row.event, "reshape": reshape }))
            }
            RowBody::Reshape { reshape, .. } => terminal::note(&format!("· {reshape}")),
            RowBody::TurnEnd(mut end) => {
                if let Some(earlier) = self.earlier.take() {
                    end.totals.usage += earlier.totals.usage;
                    end.duration_ms += earlier.duration_ms;
                    // Those of the last turn would pass for all.
                    end.changes = None;
                }
                self.end = Some(end);
            }
            RowBody::User { .. } | RowBody::Thought { .. } | RowBody::Context { .. } => {}
        }
    }

    /// The last reply's text, and how the turn ended.
    pub fn finish(self, session: &SessionId) -> (String, Option<TurnEnd>) {
        if let Some(end) = self.end.as_ref().filter(|_| !self.json) {
            let usage = end.totals.usage;
            let facts = [
                Some(format!("session {session}")),
                (end.status == TurnStatus::Interrupted).then(|| "interrupted".into()),
                Some(format!("{:.1} s", end.duration_ms as f64 / 1000.0)),
                (usage.input > 0).then(|| {
                    format!("{} tokens in ({} cached), {} out", usage.input, usage.cached, usage.output)
                }),
                end.changes.as_ref().map(tally),
            ];
            terminal::note(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
        }
        (self.reply.map(|(_, text)| text).unwrap_or_default(), self.end)
    }
}

fn step(card: &ToolCard, output: &str) -> String {
    if let files @ [_, ..] = PresentedFile::of(card).as_slice() {
        let line =
            |file: &PresentedFile| format!("\n  {}  {}", file.path, file.description).trim_end().to_owned();
        return format!("· {}{}", card.tool, files.iter().map(line).collect::<String>());
    }
    let outcome = match (card.status, card.exit_code) {
        (ToolStatus::Done, None | Some(0)) => None,
        (ToolStatus::Done, Some(code)) => {
            let checkpoint = card.changes.as_ref().and_then(|changes| changes.checkpoint.as_ref());
            let undo = checkpoint.map(|id| format!("  (to take it back: coppice rollback {id} --step)"));
            Some(format!("exit code {code}{}", undo.unwrap_or_default()))
        }
        (_, Some(_)) => output.lines().last().map(String::from),
        _ => output.lines().next().map(String::from),
    };
    let facts = [
        Some(format!("· {} {}", card.tool, card.subject).trim_end().to_owned()),
        card.changes.as_ref().map(tally),
        outcome,
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

fn tally(changes: &Changes) -> String {
    let (added, removed) =
        changes.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    let lines = if changes.files.len() as u64 == changes.total {
        format!(" +{added} -{removed}")
    } else {
        String::new()
    };
    count(changes.total, "file") + &lines
}

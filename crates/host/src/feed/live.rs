//! The rows of one session that are not stored yet.

use coppice_agent::DeltaKind;
use coppice_db::now;
use coppice_protocol::{ChatChange, EventId, Row, RowBody, row_key};
use coppice_render::MarkdownStream;

#[derive(Default)]
pub(super) struct LiveRows(Vec<LiveRow>);

struct LiveRow {
    row: Row,
    markdown: MarkdownStream,
    /// Text that has not been sent yet.
    unsent: String,
    /// Clients do not have this row as it is now.
    replaced: bool,
}

impl LiveRows {
    /// Up to date only after [`LiveRows::flush`].
    pub fn rows(&self) -> Vec<Row> {
        self.0.iter().filter(|live| !live.replaced).map(|live| live.row.clone()).collect()
    }

    pub fn put(&mut self, event: EventId, block: usize, body: RowBody) {
        let key = row_key(&event, block);
        match self.0.iter_mut().find(|live| live.row.key == key) {
            Some(live) => (live.row.body, live.replaced) = (body, true),
            None => {
                let row = Row { key, event, time: now(), body };
                self.0.push(LiveRow {
                    row,
                    markdown: MarkdownStream::default(),
                    unsent: String::new(),
                    replaced: true,
                });
            }
        }
    }

    pub fn append(&mut self, event: EventId, block: usize, kind: DeltaKind, text: &str) {
        let key = row_key(&event, block);
        if !self.0.iter().any(|live| live.row.key == key) {
            let body = match kind {
                DeltaKind::Thought => RowBody::Thought { text: String::new() },
                DeltaKind::Text => RowBody::Text {
                    text: String::new(),
                    html: String::new(),
                    tail: String::new(),
                    incomplete: false,
                },
            };
            self.put(event, block, body);
        }
        self.0.iter_mut().filter(|live| live.row.key == key).for_each(|live| live.unsent.push_str(text));
    }

    /// Forgets the rows that `stored` take the place of.
    pub fn settle(&mut self, stored: &[Row]) {
        self.0.retain(|live| stored.iter().all(|row| row.key != live.row.key));
    }

    /// Answers whether there were any.
    pub fn clear(&mut self) -> bool {
        !std::mem::take(&mut self.0).is_empty()
    }

    /// One change for each row that changed, however many signals it took.
    pub fn flush(&mut self, graphical: bool) -> Vec<ChatChange> {
        self.0.iter_mut().filter_map(|live| live.flush(graphical)).collect()
    }
}

impl LiveRow {
    fn flush(&mut self, graphical: bool) -> Option<ChatChange> {
        let is_prose = matches!(self.row.body, RowBody::Text { .. } | RowBody::Thought { .. });
        // Blank text gets no stored row, so it must not get a live one.
        if is_prose && (self.unsent.is_empty() || self.replaced && self.unsent.trim().is_empty()) {
            return None;
        }
        let delta = std::mem::take(&mut self.unsent);
        let (mut finished, mut open) = (String::new(), String::new());
        match &mut self.row.body {
            RowBody::Thought { text } => text.push_str(&delta),
            RowBody::Text { text, html, tail, .. } => {
                text.push_str(&delta);
                if graphical {
                    (finished, open) = self.markdown.push(&delta);
                    html.push_str(&finished);
                    tail.clone_from(&open);
                }
            }
            _ => {}
        }
        if std::mem::take(&mut self.replaced) {
            return Some(ChatChange::Put { row: Box::new(self.row.clone()) });
        }
        is_prose.then(|| ChatChange::Append {
            key: self.row.key.clone(),
            text: delta,
            html: finished,
            tail: open,
        })
    }
}

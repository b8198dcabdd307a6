//! A session's records, kept up to date, and which of them are chosen.

use coppice_protocol::{ChatChange, GetTrace, RecordKind, TraceRecord, Update};

use crate::{
    prelude::*,
    state::listen,
    widgets::workbench::{Span, lanes},
};

/// Two records by their `seq`, which outlasts a reload: the anchor and the head, both included.
pub type Chosen = Option<(i64, i64)>;

#[derive(Clone, Copy)]
pub struct Trace {
    pub session: StoredValue<SessionId>,
    pub records: RwSignal<Vec<TraceRecord>>,
    /// The position of each record that opens a turn.
    pub turns: Memo<Vec<usize>>,
    pub chosen: RwSignal<Chosen>,
    pub span: Memo<Option<Span>>,
    /// The last request, for its loading and error states.
    pub state: Loaded<Vec<TraceRecord>>,
}

impl Trace {
    pub fn open(session: SessionId, chosen: RwSignal<Chosen>) -> Self {
        let (id, records) = (StoredValue::new(session.clone()), RwSignal::new(Vec::<TraceRecord>::new()));
        let has_moved = StoredValue::new(false);
        let state = load(move || {
            let after = records.read_untracked().last().map(|last| last.event.clone());
            GetTrace { session: id.get_value(), after: after.filter(|_| !has_moved.get_value()) }
        });
        Effect::new(move |_| match (&*state.answer.read(), has_moved.get_value(), state.pending.get()) {
            (Some(Ok(all)), true, false) => {
                has_moved.set_value(false);
                records.set(all.clone());
            }
            // Two answers overlap when the second was asked for before the first came.
            (Some(Ok(new)), false, _) => {
                let known = records.read_untracked().last().map_or(i64::MIN, |last| last.seq);
                if new.last().is_some_and(|last| last.seq > known) {
                    records.write().extend(new.iter().filter(|record| record.seq > known).cloned());
                }
            }
            (Some(Err(_)), ..) => has_moved.set_value(true),
            _ => {}
        });
        listen(move |numbered| {
            match &numbered.update {
                Update::Chat { session: other, .. } if *other != session => return,
                Update::Chat { change: ChatChange::Stored { .. }, .. } => {}
                Update::Chat { change: ChatChange::Moved, .. } | Update::Resync => has_moved.set_value(true),
                _ => return,
            }
            state.reload();
        });
        let turns = Memo::new(move |_| {
            records
                .read()
                .iter()
                .enumerate()
                .filter(|(_, record)| record.opens_turn)
                .map(|(at, _)| at)
                .collect()
        });
        let span = Memo::new(move |_| {
            let ((anchor, head), records) = (chosen.get()?, records.read());
            let first = records.partition_point(|record| record.seq < anchor.min(head));
            let last = records.partition_point(|record| record.seq <= anchor.max(head)).checked_sub(1)?;
            let (anchor, head) = if anchor <= head { (first, last) } else { (last, first) };
            (first <= last).then_some(Span { anchor, head })
        });
        Self { session: id, records, turns, chosen, span, state }
    }

    pub fn pick(self, span: Span) {
        let seq = |index: usize| Some(self.records.read().get(index)?.seq);
        self.chosen.set(seq(span.anchor).zip(seq(span.head)));
    }

    pub fn record(self, index: usize) -> Option<TraceRecord> {
        self.records.read().get(index).cloned()
    }

    /// From 1. What comes before the first message is in turn 0.
    pub fn turn_of(self, index: usize) -> usize {
        self.turns.read().partition_point(|start| *start <= index)
    }

    /// How many replies its turn holds up to a record.
    pub fn step_of(self, index: usize) -> usize {
        let start = self.turn_of(index).checked_sub(1).map_or(0, |turn| self.turns.read()[turn]);
        let records = self.records.read();
        records
            .get(start..=index)
            .into_iter()
            .flatten()
            .filter(|record| record.kind == RecordKind::Assistant)
            .count()
    }

    pub fn strip(self, by_duration: Signal<bool>) -> AnyView {
        let name = move |index| self.record(index).map(|record| title(&record)).unwrap_or_default();
        lanes(self.records, by_duration, self.span.into(), move |span| self.pick(span), name)
    }
}

pub fn title(record: &TraceRecord) -> String {
    let who = if record.kind == RecordKind::Tool { record.name.clone() } else { kind(record.kind).1 };
    format!("{who} {}", format::one_line(&record.summary))
}

/// A class and a name.
fn kind(kind: RecordKind) -> (&'static str, String) {
    match kind {
        RecordKind::System => ("system", t!("record-system")),
        RecordKind::User => ("user", t!("record-user")),
        RecordKind::Context => ("context", t!("record-context")),
        RecordKind::Assistant => ("assistant", t!("record-assistant")),
        RecordKind::Retry => ("retry", t!("record-retry")),
        RecordKind::Tool => ("tool", t!("record-tool")),
    }
}

pub fn kind_badge(record: &TraceRecord) -> AnyView {
    let (class, name) = kind(record.kind);
    view! { <span class="record-kind" data-kind=if record.failed { "failed" } else { class }>{name}</span> }
        .into_any()
}

/// Finer than [`format::duration`], since most calls take less than a second.
pub fn elapsed(ms: u64) -> String {
    if ms < 1000 { t!("duration-ms", count = ms) } else { format::duration(ms) }
}

//! The list of records.

use std::collections::BTreeSet;

use coppice_protocol::{RecordKind, TraceRecord};

use super::trace::{Trace, elapsed, kind_badge, title};
use crate::{
    prelude::*,
    widgets::workbench::{List, Span, moved},
};

const ROW_HEIGHT: usize = 30;

/// Which records the list shows.
#[derive(Clone, Copy)]
pub struct Outline {
    trace: Trace,
    /// The turns that show their first record only, by their number.
    folded: RwSignal<BTreeSet<usize>>,
    rows: Memo<Vec<usize>>,
}

impl Outline {
    /// A search looks inside folded turns too.
    pub fn new(
        trace: Trace,
        search: RwSignal<String>,
        wanted: impl Fn(&TraceRecord) -> bool + Send + Sync + 'static,
    ) -> Self {
        let folded = RwSignal::new(BTreeSet::new());
        let rows = Memo::new(move |_| {
            let (search, folded, mut turn) = (search.read(), folded.read(), 0);
            let mut shows = |record: &TraceRecord| {
                turn += usize::from(record.opens_turn);
                if search.trim().is_empty() {
                    return record.opens_turn || (!folded.contains(&turn) && wanted(record));
                }
                format::matches(&format!("{} {} {}", record.name, record.summary, record.result), &search)
            };
            trace
                .records
                .read()
                .iter()
                .enumerate()
                .filter(|(_, record)| shows(record))
                .map(|(at, _)| at)
                .collect()
        });
        Self { trace, folded, rows }
    }

    pub fn is_all_folded(self) -> bool {
        self.folded.read().len() >= self.trace.turns.read().len().max(1)
    }

    pub fn fold_all(self, fold: bool) {
        self.folded.set((1..=self.trace.turns.read().len()).filter(|_| fold).collect());
    }

    fn fold(self, turn: usize, fold: bool) {
        if fold && turn > 0 {
            self.folded.write().insert(turn);
        } else {
            self.folded.write().remove(&turn);
        }
    }

    /// The row of the chosen record, or the nearest above if it is hidden.
    fn cursor(self) -> Option<usize> {
        let head = self.trace.span.get()?.head;
        self.rows.read().partition_point(|index| *index <= head).checked_sub(1)
    }

    pub fn key(self, key: &str, extend: bool) -> bool {
        let (trace, span) = (self.trace, self.trace.span.get());
        if let ("ArrowLeft" | "ArrowRight", Some(span)) = (key, span) {
            self.fold(trace.turn_of(span.head), key == "ArrowLeft");
            return true;
        }
        let to = self.rows.with(|rows| Some(rows[moved(key, self.cursor(), rows.len())?]));
        to.map(|to| trace.pick(Span::towards(span, to, extend))).is_some()
    }

    pub fn view(self) -> AnyView {
        let Self { trace, rows, .. } = self;
        let list = List::new(ROW_HEIGHT, move || rows.read().len(), move || self.cursor());
        list.follow(move || trace.chosen.get());
        // It starts at the end, and follows a running turn for as long as the end is in view.
        let is_laid_out = Memo::new(move |_| list.viewport.width.get() > 0);
        Effect::new(move |before: Option<usize>| {
            let count = if is_laid_out.get() { rows.read().len() } else { 0 };
            let Some(node) = list.viewport.node.get_untracked() else { return 0 };
            let seen = (node.scroll_top() as usize + node.client_height() as usize) / ROW_HEIGHT;
            if count > 0 && seen + 1 >= before.unwrap_or(0) && trace.span.get_untracked().is_none() {
                list.reveal(count - 1);
            }
            count
        });
        let row = move |row: usize| {
            let Some(index) = rows.read().get(row).copied() else { return ().into_any() };
            let record = trace.records.read_untracked().get(index).cloned();
            record.map(|record| self.row(list.id(row), index, record)).into_any()
        };
        let nothing = || empty(lu::LuSearchX, t!("no-matches"), t!("records-none-text"));
        view! {
            <div class="pane records">
                {when(move || rows.read().is_empty(), nothing)}
                {list.view("listbox", t!("records"), move |key, extend| self.key(key, extend), row)}
            </div>
        }
        .into_any()
    }

    fn row(self, id: String, index: usize, record: TraceRecord) -> AnyView {
        let trace = self.trace;
        let toggle = record.opens_turn.then(|| {
            let turn = untrack(|| trace.turn_of(index));
            let is_open = move || !self.folded.read().contains(&turn);
            let click = move |event: ev::MouseEvent| {
                event.stop_propagation();
                self.fold(turn, is_open());
            };
            view! {
                <button type="button" tabindex="-1" aria-expanded=move || aria(is_open()) on:click=click>
                    {icon(lu::LuChevronRight)}
                    {t!("turn-number", number = turn)}
                </button>
            }
            .into_any()
        });
        let summary = format::one_line(&record.summary);
        let text = match record.kind {
            RecordKind::Tool => view! {
                <strong>{record.name.clone()}</strong>
                <code class="subject">{summary}</code>
                <code class="subject record-result">{format::one_line(&record.result)}</code>
            }
            .into_any(),
            RecordKind::Assistant if summary.is_empty() => {
                view! { <span class="subject muted">{t!("record-calls-only")}</span> }.into_any()
            }
            _ => view! { <span class="subject">{summary}</span> }.into_any(),
        };
        let pick = move |event: ev::MouseEvent| {
            trace.pick(Span::towards(trace.span.get(), index, event.shift_key()))
        };
        view! {
            <div
                class="list-row record"
                class:opens-turn=record.opens_turn
                id=id
                role="option"
                aria-label=title(&record)
                aria-selected=move || aria(trace.span.get().is_some_and(|span| span.contains(index)))
                on:click=pick
            >
                <span class="record-turn">{toggle}</span>
                <span class="record-badge">{kind_badge(&record)}</span>
                <span class="record-text">{text}</span>
                <small>{(record.duration_ms > 0).then(|| elapsed(record.duration_ms))}</small>
            </div>
        }
        .into_any()
    }
}

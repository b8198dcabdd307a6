//! The whole history on one line: a bar for each node, over a band for each turn.

use coppice_protocol::TimelineNode;

use super::{Timeline, history::message_of};
use crate::{
    prelude::*,
    widgets::workbench::{Painter, Span, Track},
};

/// Bars rise from here, and the bands lie below.
const FLOOR: f64 = 34.0;
const WIDEST_BAR: f64 = 10.0;

pub fn view(timeline: Timeline) -> AnyView {
    let history = timeline.history;
    let total = Memo::new(move |_| history.total.get().max(1));
    // The line runs from the oldest node, and the history from the newest.
    let flip = move |index: usize| (total.get() - 1).saturating_sub(index);
    let flipped = move |span: Span| Span { anchor: flip(span.anchor), head: flip(span.head) };
    let edges = Memo::new(move |_| {
        let total = total.get();
        (0..=total).map(|index| index as f64 / total as f64).collect()
    });
    let paint = move |width: f64| paint(&history.nodes.read(), total.get(), width);
    let span = Signal::derive(move || timeline.span.get().map(flipped));
    let pick = move |span| timeline.pick(flipped(span));
    let name = move |index| history.node(flip(index)).map(|node| timeline.title(&node)).unwrap_or_default();
    view! {
        <div class="scrubber" style=("--nodes", move || total.get().to_string())>
            <Track label=t!("scrubber") edges paint span pick name />
            <small>{move || t!("checkpoint-count", count = total.get())}</small>
        </div>
    }
    .into_any()
}

/// `nodes` are the newest of `total`.
fn paint(nodes: &[TimelineNode], total: usize, width: f64) -> Painter {
    let (mut painter, slot) = (Painter::default(), width / total as f64);
    let half = (slot * 0.6).min(WIDEST_BAR) / 2.0;
    let mut left = total.saturating_sub(nodes.len()) as f64 * slot;
    for turn in nodes.chunk_by(|one, other| message_of(one) == message_of(other)).rev() {
        let start = left;
        for node in turn.iter().rev() {
            let class = if node.is_undone() { "undone" } else { node.author.name() };
            let height = (8.0 + 7.0 * f64::from(node.files() + 1).log2()).min(FLOOR - 4.0);
            painter.paint(class, left + slot / 2.0 - half, left + slot / 2.0 + half, FLOOR - height, FLOOR);
            left += slot;
        }
        if message_of(&turn[0]).is_some() {
            let inset = (slot / 8.0).min(6.0);
            painter.paint("turn", start + inset, left - inset, FLOOR + 3.0, FLOOR + 6.0);
        }
    }
    painter
}

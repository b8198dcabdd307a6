//! A session's records in three lanes: what went in, what the model said, and what its tools did.

use coppice_protocol::{RecordKind, TraceRecord};

use super::{Painter, Span, Track};
use crate::prelude::*;

const LANE: f64 = 15.0;
const BAR: f64 = 9.0;
const TOP: f64 = 6.0;
/// By duration, a record that took no time is still this share of an average one wide.
const LEAST_SHARE: f64 = 0.15;

pub fn lanes(
    records: RwSignal<Vec<TraceRecord>>,
    by_duration: Signal<bool>,
    span: Signal<Option<Span>>,
    pick: impl Fn(Span) + Send + Sync + 'static,
    name: impl Fn(usize) -> String + Send + Sync + 'static,
) -> AnyView {
    let edges = Memo::new(move |_| {
        let timed = by_duration.get();
        edges(
            &records
                .read()
                .iter()
                .map(|record| if timed { record.duration_ms } else { 1 })
                .collect::<Vec<_>>(),
        )
    });
    let paint = move |width: f64| {
        let mut painter = Painter::default();
        let edges = edges.read();
        for (record, edge) in records.read().iter().zip(edges.windows(2)) {
            let (left, right) = (edge[0] * width, edge[1] * width);
            let (lane, class) = match record.kind {
                RecordKind::System => (0.0, "system"),
                RecordKind::User => (0.0, "user"),
                RecordKind::Context => (0.0, "context"),
                RecordKind::Assistant => (1.0, "assistant"),
                RecordKind::Retry => (1.0, "retry"),
                RecordKind::Tool => (2.0, if record.failed { "failed" } else { "tool" }),
            };
            let (top, gap) = (TOP + lane * LANE, ((right - left) / 8.0).min(1.5));
            painter.paint(class, left + gap, right - gap, top, top + BAR);
            if record.opens_turn {
                painter.paint("boundary", left - 1.0, left, 0.0, 2.0 * (TOP + LANE) + BAR);
            }
        }
        painter
    };
    view! {
        <div class="lanes">
            <div class="lane-names" aria-hidden="true">
                <span>{t!("lane-input")}</span>
                <span>{t!("lane-model")}</span>
                <span>{t!("lane-tools")}</span>
            </div>
            <Track label=t!("lanes") edges paint span pick name drags_range=true />
        </div>
    }
    .into_any()
}

fn edges(weights: &[u64]) -> Vec<f64> {
    let least = (weights.iter().sum::<u64>() as f64 / weights.len() as f64 * LEAST_SHARE).max(1.0);
    let mut edges = vec![0.0];
    weights.iter().for_each(|weight| edges.push(edges[edges.len() - 1] + least.max(*weight as f64)));
    let whole = edges[weights.len()].max(1.0);
    edges.into_iter().map(|edge| edge / whole).collect()
}

#[cfg(test)]
mod tests {
    use super::edges;

    #[test]
    fn every_record_has_some_width() {
        assert_eq!(edges(&[]), [0.0]);
        assert_eq!(edges(&[0, 0]), [0.0, 0.5, 1.0]);
        assert!((0.01..0.1).contains(&edges(&[0, 60_000])[1]));
    }
}

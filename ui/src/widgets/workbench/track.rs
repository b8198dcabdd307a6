//! A strip of things from left to right, to scrub through or to drag a range across.

use std::{collections::BTreeMap, fmt::Write};

use crate::prelude::*;

/// Positions from the one that was picked first to the one that moves, both included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub anchor: usize,
    pub head: usize,
}

impl Span {
    pub fn at(index: usize) -> Self {
        Self { anchor: index, head: index }
    }

    /// Moves on to `head`; with `extend`, keeps the anchor.
    pub fn towards(from: Option<Self>, head: usize, extend: bool) -> Self {
        Self { anchor: from.filter(|_| extend).map_or(head, |span| span.anchor), head }
    }

    pub fn first(self) -> usize {
        self.anchor.min(self.head)
    }

    pub fn last(self) -> usize {
        self.anchor.max(self.head)
    }

    pub fn contains(self, index: usize) -> bool {
        (self.first()..=self.last()).contains(&index)
    }
}

/// Gathers boxes into one SVG path for each class, so that the page's size follows the strip's
/// width and not the number of things.
#[derive(Default)]
pub struct Painter {
    /// Each path, with the right edge and the height of its last box.
    paths: BTreeMap<&'static str, (String, f64, f64)>,
}

impl Painter {
    /// Boxes of a class come from left to right. The style sheet's stroke adds a pixel on each side.
    pub fn paint(&mut self, class: &'static str, left: f64, right: f64, top: f64, bottom: f64) {
        let (path, reached, tall) = self.paths.entry(class).or_insert((String::new(), f64::MIN, 0.0));
        if right < *reached + 1.0 && bottom - top <= *tall {
            return;
        }
        (*reached, *tall) = (right, bottom - top);
        let (width, height) = ((right - left - 2.0).max(0.0), (bottom - top - 2.0).max(0.0));
        _ = write!(path, "M{:.1} {:.0}h{width:.1}v{height:.0}h-{width:.1}z", left + 1.0, top + 1.0);
    }

    fn markup(self) -> String {
        let path =
            |(class, (path, ..)): (_, (String, _, _))| format!(r#"<path class="is-{class}" d="{path}"/>"#);
        self.paths.into_iter().map(path).collect()
    }
}

#[component]
pub fn Track(
    label: String,
    /// Where each thing starts, from 0 to 1, and where the last one ends.
    edges: Memo<Vec<f64>>,
    /// Paints for a width in pixels.
    #[prop(into)]
    paint: Callback<(f64,), Painter>,
    #[prop(into)] span: Signal<Option<Span>>,
    #[prop(into)] pick: Callback<(Span,)>,
    #[prop(into)] name: Callback<(usize,), String>,
    /// Dragging makes a range even without Shift.
    #[prop(optional)]
    drags_range: bool,
) -> AnyView {
    let node = NodeRef::<html::Div>::new();
    let width = RwSignal::new(0);
    dom::on_resize(node, move || {
        _ = node.try_get_untracked().flatten().map(|node| width.set(node.client_width()))
    });
    let last = move || edges.read().len().checked_sub(2);
    let under = move |event: &ev::PointerEvent| {
        let area = node.get()?.get_bounding_client_rect();
        let share = (event.client_x() as f64 - area.left()) / area.width();
        Some(edges.read().partition_point(|edge| *edge <= share).saturating_sub(1).min(last()?))
    };
    let (hovered, is_held) = (RwSignal::new(None), StoredValue::new(false));
    let press = move |event: ev::PointerEvent| {
        let Some(index) = under(&event).filter(|_| event.button() == 0) else { return };
        _ = node.get().map(|node| node.set_pointer_capture(event.pointer_id()));
        is_held.set_value(true);
        pick.run((Span::towards(span.get(), index, event.shift_key()),));
    };
    let drag = move |event: ev::PointerEvent| {
        let Some(index) = under(&event).filter(|index| Some(*index) != hovered.get()) else { return };
        hovered.set(Some(index));
        if is_held.get_value() {
            pick.run((Span::towards(span.get(), index, drags_range || event.shift_key()),));
        }
    };
    let keydown = move |event: ev::KeyboardEvent| {
        let key = event.key().replace("Left", "Up").replace("Right", "Down");
        let (from, count) = (span.get(), last().map_or(0, |last| last + 1));
        if let Some(to) = super::moved(&key, from.map(|span| span.head), count).filter(|_| key.len() > 1) {
            event.prevent_default();
            pick.run((Span::towards(from, to, event.shift_key()),));
        }
    };
    let place = move |span: Span| {
        let edges = edges.read();
        let (left, right) = (edges.get(span.first())?, edges.get(span.last() + 1)?);
        Some(format!("--left: {}; --right: {}", left, right))
    };
    let tip = move || {
        let index = hovered.get()?;
        let (style, text) = (place(Span::at(index))?, name.run((index,)));
        Some(
            view! { <div class="track-hover" style=style><span class="track-tip subject">{text}</span></div> },
        )
    };
    view! {
        <div
            class="track"
            node_ref=node
            role="slider"
            tabindex="0"
            aria-label=label
            aria-valuemin="1"
            aria-valuemax=move || last().map(|last| last + 1)
            aria-valuenow=move || span.get().map(|span| span.head + 1)
            aria-valuetext=move || span.get().map(|span| name.run((span.head,)))
            on:pointerdown=press
            on:pointermove=drag
            on:pointerleave=move |_| _ = hovered.try_set(None)
            on:lostpointercapture=move |_| _ = is_held.try_set_value(false)
            on:keydown=keydown
        >
            {move || span.get().and_then(place).map(|style| view! { <div class="track-span" style=style /> })}
            <svg aria-hidden="true" inner_html=move || paint.run((f64::from(width.get()),)).markup() />
            {tip}
        </div>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowded_boxes_are_thinned_but_a_tall_one_shows() {
        let mut painter = Painter::default();
        for index in 0..10_000 {
            let left = f64::from(index) / 100.0;
            painter.paint("step", left, left + 0.01, if index == 5050 { 0.0 } else { 20.0 }, 30.0);
        }
        let markup = painter.markup();
        assert!(markup.matches('M').count() <= 102 && markup.contains("v28"), "{markup}");
    }
}

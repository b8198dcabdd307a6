//! The edge by which a sidebar or a pane is made larger or smaller.

use std::ops::RangeInclusive;

use crate::prelude::*;

const KEY_STEP: i32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    /// Of a width in pixels.
    Left,
    Right,
    /// Of two panes. The size is the upper one's, in thousandths of the window's height.
    Between,
}

impl Edge {
    /// How much a move to the right or downwards adds.
    fn growth(self, pixels: i32) -> i32 {
        let height = || window().inner_height().ok().and_then(|it| it.as_f64()).unwrap_or_default() as i32;
        match self {
            Self::Left => -pixels,
            Self::Right => pixels,
            Self::Between => pixels * 1000 / height().max(1),
        }
    }
}

pub fn resizer(label: String, size: RwSignal<i32>, limits: RangeInclusive<i32>, edge: Edge) -> AnyView {
    let ((least, most), is_level) = (limits.into_inner(), edge == Edge::Between);
    let resize = move |from: i32, by: i32| size.set((from + edge.growth(by)).clamp(least, most));
    let place = move |event: &ev::PointerEvent| if is_level { event.client_y() } else { event.client_x() };
    let grabbed = StoredValue::new(None);
    let grab = move |event: ev::PointerEvent| {
        event.prevent_default();
        _ = event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id());
        grabbed.set_value(Some((size.get(), place(&event))));
    };
    let drag = move |event: ev::PointerEvent| {
        if let Some((from, start)) = grabbed.get_value() {
            resize(from, place(&event) - start);
        }
    };
    let keydown = move |event: ev::KeyboardEvent| {
        let keys = if is_level { dom::UP_DOWN } else { dom::LEFT_RIGHT };
        if let Some(at) = keys.iter().position(|key| *key == event.key()) {
            event.prevent_default();
            resize(size.get(), [-KEY_STEP, KEY_STEP][at]);
        }
    };
    view! {
        <div
            class="resizer"
            role="separator"
            tabindex="0"
            aria-label=label
            aria-orientation=if is_level { "horizontal" } else { "vertical" }
            aria-valuemin=least
            aria-valuemax=most
            aria-valuenow=move || size.get()
            on:pointerdown=grab
            on:pointermove=drag
            on:lostpointercapture=move |_| grabbed.set_value(None)
            on:keydown=keydown
        />
    }
    .into_any()
}

//! The edge by which a sidebar is made wider or narrower.

use std::ops::RangeInclusive;

use crate::prelude::*;

const KEY_STEP: i32 = 16;

/// `direction` is 1 where dragging to the right widens, and -1 where it narrows.
pub fn resizer(label: String, width: RwSignal<i32>, limits: RangeInclusive<i32>, direction: i32) -> AnyView {
    let (least, most) = limits.into_inner();
    let resize = move |from: i32, by: i32| width.set((from + by * direction).clamp(least, most));
    let grabbed = StoredValue::new(None);
    let grab = move |event: ev::PointerEvent| {
        event.prevent_default();
        _ = event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id());
        grabbed.set_value(Some((width.get(), event.client_x())));
    };
    let drag = move |event: ev::PointerEvent| {
        if let Some((from, x)) = grabbed.get_value() {
            resize(from, event.client_x() - x);
        }
    };
    let keydown = move |event: ev::KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" => resize(width.get(), -KEY_STEP),
        "ArrowRight" => resize(width.get(), KEY_STEP),
        _ => {}
    };
    view! {
        <div
            class="resizer"
            role="separator"
            tabindex="0"
            aria-label=label
            aria-orientation="vertical"
            aria-valuemin=least
            aria-valuemax=most
            aria-valuenow=move || width.get()
            on:pointerdown=grab
            on:pointermove=drag
            on:lostpointercapture=move |_| grabbed.set_value(None)
            on:keydown=keydown
        />
    }
    .into_any()
}

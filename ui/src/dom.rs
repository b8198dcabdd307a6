//! Small tools over the DOM. Whatever is registered here ends with the view that registered it.

use std::time::Duration;

use coppice_protocol::Timestamp;
use js_sys::Array;
use leptos::{ev, html::Div, prelude::*};
use wasm_bindgen::prelude::*;
use web_sys::{
    Element, Event, HtmlElement, IntersectionObserver, IntersectionObserverEntry, KeyboardEvent,
    ResizeObserver,
};

pub fn now() -> Timestamp {
    js_sys::Date::now() as Timestamp
}

/// The time, brought up to date once in each period.
pub fn clock(period: Duration) -> ReadSignal<Timestamp> {
    let (time, set_time) = signal(now());
    if let Ok(timer) = set_interval_with_handle(move || set_time.set(now()), period) {
        on_cleanup(move || timer.clear());
    }
    time
}

pub fn on_key(handle: impl Fn(KeyboardEvent) + 'static) {
    let listener = window_event_listener(ev::keydown, handle);
    on_cleanup(move || listener.remove());
}

/// Whether a key belongs to an input method. WebKit ends the composition before the keydown of the
/// Enter that confirms it, and then only the key code tells.
pub fn composing(event: &KeyboardEvent) -> bool {
    event.is_composing() || event.key_code() == 229
}

pub fn is_enter(event: &KeyboardEvent) -> bool {
    event.key() == "Enter" && !event.shift_key() && !composing(event)
}

pub fn is_mac() -> bool {
    window().navigator().platform().is_ok_and(|platform| platform.starts_with("Mac"))
}

/// Cmd on a Mac, Ctrl elsewhere.
pub fn has_mod(event: &KeyboardEvent) -> bool {
    if is_mac() { event.meta_key() } else { event.ctrl_key() }
}

pub fn shortcut(keys: &str) -> String {
    format!("{}+{keys}", if is_mac() { "⌘" } else { "Ctrl" })
}

pub fn closest(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}

/// In the capture phase, keeps the second click of a double click from the buttons inside.
pub fn single_click(event: ev::MouseEvent) {
    if event.detail() > 1 {
        event.stop_propagation();
    }
}

pub fn all(root: &Element, selector: &str) -> Vec<HtmlElement> {
    let Ok(found) = root.query_selector_all(selector) else { return Vec::new() };
    (0..found.length()).filter_map(|index| found.item(index)?.dyn_into().ok()).collect()
}

pub fn focused() -> Option<HtmlElement> {
    document().active_element()?.dyn_into().ok()
}

/// Focuses the first match of the first selector that has one.
pub fn focus_in(root: &Element, selectors: &[&str]) {
    if let Some(element) = selectors.iter().find_map(|selector| all(root, selector).into_iter().next()) {
        _ = element.focus();
    }
}

/// Focuses an element once pending changes have reached the page.
pub fn focus_soon(selector: &'static str) {
    set_timeout(
        move || document().body().iter().for_each(|body| focus_in(body, &[selector])),
        Duration::ZERO,
    );
}

pub const UP_DOWN: [&str; 2] = ["ArrowUp", "ArrowDown"];
pub const LEFT_RIGHT: [&str; 2] = ["ArrowLeft", "ArrowRight"];

/// The place in a ring of `count` that one of two arrow keys leads to.
pub fn step(event: &KeyboardEvent, keys: [&str; 2], from: Option<usize>, count: usize) -> Option<usize> {
    let forwards = keys.iter().position(|key| *key == event.key())? == 1;
    if count == 0 || composing(event) {
        return None;
    }
    event.prevent_default();
    Some(if forwards { from.map_or(0, |at| at + 1) } else { from.unwrap_or(0) + count - 1 } % count)
}

/// Lets two arrow keys move the focus among the matches of `selector` in the closest `container`.
pub fn rove(event: &KeyboardEvent, keys: [&str; 2], container: &str, selector: &str) -> Option<HtmlElement> {
    let (items, focused) = (all(&closest(event, container)?, selector), focused());
    let from = items.iter().position(|item| Some(item) == focused.as_ref());
    let next = items[step(event, keys, from, items.len())?].clone();
    _ = next.focus();
    Some(next)
}

/// Scrolls no further than it takes to show an element.
pub fn reveal(element: &Element) {
    let options = web_sys::ScrollIntoViewOptions::new();
    options.set_block(web_sys::ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// Runs after layout and before paint, at first and whenever the element's size changes.
pub fn on_resize(node: NodeRef<Div>, handle: impl Fn() + Clone + 'static) {
    Effect::new(move |_| {
        let callback = Closure::<dyn Fn()>::new(handle.clone());
        let observer = ResizeObserver::new(callback.as_ref().unchecked_ref()).ok()?;
        observer.observe(&node.get()?.into());
        until_cleanup(move || {
            observer.disconnect();
            drop(callback);
        });
        Some(())
    });
}

/// Turns true when the element first comes into view, or in a chat, near it.
pub fn seen(node: NodeRef<Div>) -> ReadSignal<bool> {
    let (seen, set_seen) = signal(false);
    Effect::new(move |_| {
        let callback = Closure::<dyn Fn(Array, IntersectionObserver)>::new(
            move |entries: Array, observer: IntersectionObserver| {
                if entries.iter().any(|entry| IntersectionObserverEntry::from(entry).is_intersecting()) {
                    observer.disconnect();
                    // WebKit calls this in the middle of a frame, which should not wait for what follows.
                    set_timeout(move || _ = set_seen.try_set(true), Default::default());
                }
            },
        );
        let (node, options) = (node.get()?, web_sys::IntersectionObserverInit::new());
        options.set_root(node.closest(".transcript-scroll").ok()?.as_ref());
        options.set_root_margin("600px 0px");
        let observer =
            IntersectionObserver::new_with_options(callback.as_ref().unchecked_ref(), &options).ok()?;
        observer.observe(&node);
        until_cleanup(move || {
            observer.disconnect();
            drop(callback);
        });
        Some(())
    });
    seen
}

/// `on_cleanup` for JavaScript values, which are not `Send`.
pub fn until_cleanup(end: impl FnOnce() + 'static) {
    let end = send_wrapper::SendWrapper::new(end);
    on_cleanup(move || end.take()());
}

pub fn set_root_attribute(name: &str, value: &str) {
    if let Some(root) = document().document_element() {
        _ = root.set_attribute(name, value);
    }
}

/// Once the next frame has been drawn.
pub fn after_paint(action: impl FnOnce() + 'static) {
    request_animation_frame(|| set_timeout(action, Default::default()));
}

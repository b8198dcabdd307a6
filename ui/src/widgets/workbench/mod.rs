//! Parts of the panels that fill their whole area: a toolbar over panes that scroll on their own.

mod browser;
mod change_list;
pub mod focus;
mod lanes;
mod list;
mod track;
mod tree;

use std::{cell::RefCell, collections::HashMap};

use coppice_protocol::{Focus, Timestamp};
use js_sys::{Array, Function, Intl::DateTimeFormat, JSON};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsValue;

pub use self::{
    browser::Browser,
    change_list::ChangeList,
    lanes::lanes,
    list::List,
    track::{Painter, Span, Track},
    tree::Tally,
};
use crate::{
    prelude::*,
    state::{files_changed, remembered},
};

/// `keys` hears plain keys that are meant for this panel, and says whether it used one.
pub fn workbench(class: &'static str, keys: impl Fn(&str, bool) -> bool + 'static, body: AnyView) -> AnyView {
    let node = NodeRef::<html::Div>::new();
    dom::on_key(move |event| {
        let Some(root) = node.get_untracked() else { return };
        let is_in_field = dom::closest(&event, ".toolbar input").is_some_and(|it| root.contains(Some(&it)));
        if is_in_field && event.key() == "Escape" && !dom::composing(&event) {
            _ = root.focus();
        }
        let is_taken = event.default_prevented() || event.ctrl_key() || event.meta_key() || event.alt_key();
        let is_elsewhere = dom::closest(&event, "input, textarea, dialog, .menu, .sidebar").is_some()
            || dom::closest(&event, ".side") != root.closest(".side").ok().flatten()
            || root.closest(".side-pane:not(.active)").is_ok_and(|pane| pane.is_some());
        if is_taken || is_elsewhere {
            return;
        }
        if event.key() == "/" {
            dom::focus_in(&root, &[".toolbar .input"]);
            event.prevent_default();
        } else if keys(&event.key().to_lowercase(), event.shift_key()) {
            event.prevent_default();
        }
    });
    view! { <div class=format!("workbench {class}") node_ref=node tabindex="-1">{body}</div> }.into_any()
}

/// Takes what a slash command asked the panel `id` to show, now and whenever it asks again.
pub fn on_focus(id: &'static str, take: impl Fn(Focus) + 'static) {
    let wanted = app().layout.focus;
    Effect::new(move |_| {
        if let Some((_, focus)) = wanted.get().filter(|(panel, _)| panel == id) {
            wanted.set(None);
            untrack(|| take(focus));
        }
    });
}

/// Like `remembered`, for a key that is made of an id. The usual value takes no room in the storage.
pub fn kept<T>(name: &str, id: &str, usual: T) -> RwSignal<T>
where
    T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let key = format!("{name}:{id}");
    let stored = remembered::read(&key).and_then(|json| serde_json::from_str(&json).ok());
    let value = RwSignal::new(stored.unwrap_or_else(|| usual.clone()));
    Effect::new(move |_| {
        let json =
            Some(value.get()).filter(|value| *value != usual).and_then(|it| serde_json::to_string(&it).ok());
        remembered::write(&key, &json.unwrap_or_default());
    });
    value
}

/// Fires when the log grows, and when the person comes back from editing files in another window.
pub fn files_touched(workspace: WorkspaceId) -> Trigger {
    let changed = files_changed(workspace);
    let listener = window_event_listener(ev::focus, move |_| changed.notify());
    on_cleanup(move || listener.remove());
    changed
}

/// A button whose text gives way to its icon in a narrow panel.
pub fn tool(
    symbol: Icon,
    label: String,
    pressed: Option<Signal<bool>>,
    action: impl Fn() + 'static,
) -> AnyView {
    let action: Box<dyn Fn()> = Box::new(action);
    let text = label.clone();
    view! {
        <button
            type="button"
            class="button small quiet tool-button"
            aria-label=label.clone()
            title=label
            aria-pressed=move || pressed.map(|pressed| aria(pressed.get()))
            on:click=move |_| action()
        >
            {icon(symbol)}
            <span>{text}</span>
        </button>
    }
    .into_any()
}

pub fn search_field(label: String, value: RwSignal<String>) -> AnyView {
    view! {
        <div class="toolbar-field">{icon(lu::LuSearch)}<TextInput label=label.clone() placeholder=label value /></div>
    }
    .into_any()
}

/// The date and time, as the person's language writes them.
pub fn moment(time: Timestamp) -> String {
    thread_local! {
        /// By language. Making one takes far longer than using it.
        static FORMATS: RefCell<HashMap<String, Function>> = RefCell::default();
    }
    let make = |language: &String| {
        let style = JSON::parse(r#"{ "dateStyle": "medium", "timeStyle": "medium", "hourCycle": "h23" }"#)
            .unwrap_or_default();
        DateTimeFormat::new(&Array::of1(&language.into()), &style.into()).format()
    };
    let language = document().document_element().and_then(|root| root.get_attribute("lang"));
    let text = FORMATS.with_borrow_mut(|formats| {
        let format = formats.entry(language.unwrap_or_else(|| "en".into())).or_insert_with_key(make);
        format.call1(&JsValue::NULL, &(time as f64).into())
    });
    text.ok().and_then(|text| text.as_string()).unwrap_or_default()
}

/// Where a key leads from `at` among `count` things in a column. It stops at the ends.
pub fn moved(key: &str, at: Option<usize>, count: usize) -> Option<usize> {
    let last = count.checked_sub(1)?;
    let by = match key {
        "ArrowDown" | "j" => 1,
        "ArrowUp" | "k" => -1,
        "PageDown" => 10,
        "PageUp" => -10,
        "Home" => return Some(0),
        "End" => return Some(last),
        _ => return None,
    };
    Some(at.map_or(0, |at| at.saturating_add_signed(by)).min(last))
}

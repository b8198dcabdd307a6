//! The window's look, in the words of MCP Apps.

use js_sys::{Function, Object};
use serde_json::{Map, Value, json};
use wasm_bindgen::prelude::*;

use crate::{i18n, prelude::*};

/// Each kind of variable, with its names and our tokens for them.
const TOKENS: [(&str, &[(&str, &str)]); 5] = [
    (
        "color-background",
        &[
            ("primary", "page"),
            ("secondary", "sunken"),
            ("tertiary", "selected"),
            ("inverse", "text"),
            ("info", "accent-wash"),
            ("success", "accent-wash"),
            ("warning", "warn-wash"),
            ("danger", "bad-wash"),
        ],
    ),
    (
        "color-text",
        &[
            ("primary", "text"),
            ("secondary", "soft"),
            ("tertiary", "muted"),
            ("disabled", "faint"),
            ("inverse", "page"),
            ("info", "accent"),
            ("success", "accent"),
            ("warning", "warn"),
            ("danger", "bad"),
        ],
    ),
    (
        "color-border",
        &[
            ("primary", "line"),
            ("secondary", "line-strong"),
            ("info", "accent-line"),
            ("success", "accent-line"),
            ("warning", "warn-line"),
            ("danger", "bad-line"),
        ],
    ),
    ("color-ring", &[("primary", "accent")]),
    ("font", &[("sans", "sans"), ("mono", "mono")]),
];
const RADII: [(&str, &str); 3] = [("sm", "6px"), ("md", "8px"), ("lg", "12px")];
const DARK: &str = "(prefers-color-scheme: dark)";
const FONT: &str = "fonts/inter-latin-wght-normal.woff2";

#[wasm_bindgen]
extern "C" {
    type MutationObserver;

    #[wasm_bindgen(constructor)]
    fn new(callback: &Function) -> MutationObserver;

    #[wasm_bindgen(method)]
    fn observe(this: &MutationObserver, target: &JsValue, options: &JsValue);

    #[wasm_bindgen(method)]
    fn disconnect(this: &MutationObserver);

    #[wasm_bindgen(catch)]
    async fn fetch(url: &str) -> Result<JsValue, JsValue>;

    type Response;

    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    async fn array_buffer(this: &Response) -> Result<JsValue, JsValue>;
}

pub fn context() -> Option<Value> {
    let root = document().document_element()?;
    let style = window().get_computed_style(&root).ok()??;
    let mut variables = Map::new();
    for (kind, names) in TOKENS {
        for (name, token) in names {
            let value = style.get_property_value(&format!("--{token}")).ok()?;
            variables.insert(format!("--{kind}-{name}"), value.trim().into());
        }
    }
    variables.extend(RADII.map(|(name, radius)| (format!("--border-radius-{name}"), radius.into())));
    let is_dark = match root.get_attribute("data-theme").as_deref() {
        Some(theme @ ("dark" | "light")) => theme == "dark",
        _ => window().match_media(DARK).ok()??.matches(),
    };
    Some(json!({
        "theme": if is_dark { "dark" } else { "light" },
        "styles": { "variables": variables },
        "locale": i18n::locale().tag(),
        "displayMode": "inline",
        "availableDisplayModes": ["inline"],
    }))
}

/// Calls back when the person or the system changes the theme, for as long as the view lives.
pub fn follow(changed: impl Fn() + 'static) -> Option<()> {
    let callback = Closure::<dyn Fn()>::new(changed);
    let function: &Function = callback.as_ref().unchecked_ref();
    let (observer, system) = (MutationObserver::new(function), window().match_media(DARK).ok()??);
    let options = Object::new();
    js_sys::Reflect::set(&options, &"attributes".into(), &true.into()).ok()?;
    observer.observe(&document().document_element()?.into(), &options);
    system.set_onchange(Some(function));
    dom::until_cleanup(move || {
        observer.disconnect();
        system.set_onchange(None);
        drop(callback);
    });
    Some(())
}

/// The bytes of the window's font, since a frame with no origin can load none.
pub async fn font() -> Option<JsValue> {
    fetch(FONT).await.ok()?.unchecked_into::<Response>().array_buffer().await.ok()
}

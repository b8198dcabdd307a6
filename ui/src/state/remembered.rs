//! Values that the page keeps across restarts, in the web view's own storage.

use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

pub fn remembered<T>(key: &'static str, default: T) -> RwSignal<T>
where
    T: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let value = RwSignal::new(read(key).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or(default));
    Effect::new(move |_| write(key, &value.with(serde_json::to_string).unwrap_or_default()));
    value
}

pub fn read(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

/// An empty value removes the key. With the storage full, the value lasts until the window closes.
pub fn write(key: &str, value: &str) {
    if let Ok(Some(storage)) = window().local_storage() {
        _ = if value.is_empty() { storage.remove_item(key) } else { storage.set_item(key, value) };
    }
}

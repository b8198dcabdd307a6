//! Parts that know nothing of where they are used.

mod controls;
mod dialog;
pub mod diff;
mod files;
mod graph;
mod markdown;
mod menu;
mod resizer;
mod states;
mod tray;
mod viewport;
pub mod workbench;

pub use self::{
    controls::*, dialog::*, files::*, graph::*, markdown::*, menu::*, resizer::*, states::*, tray::*,
    viewport::*,
};
use crate::prelude::*;

/// Mounts `view` afresh each time `key` changes, so that no DOM state passes from one to the next.
pub fn keyed<K, V>(
    key: impl Fn() -> K + Send + 'static,
    view: impl Fn(K) -> V + Clone + Send + 'static,
) -> AnyView
where
    K: Clone + Eq + std::hash::Hash + Send + Sync + 'static,
    V: IntoView + 'static,
{
    view! { <For each=move || [key()] key=K::clone children=move |key| untrack(|| view(key).into_any()) /> }
        .into_any()
}

/// Shows `view` while `condition` holds.
pub fn when<V: IntoView + 'static>(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    view: impl Fn() -> V + Send + Sync + 'static,
) -> AnyView {
    let holds = Memo::new(move |_| condition());
    (move || holds.get().then(|| untrack(&view).into_any())).into_any()
}

/// The value of an `aria-*` attribute that is true or false.
pub fn aria(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}

//! The Coppice interface. It knows the core only through `coppice_protocol`.

#[macro_use]
mod i18n;

mod chat;
mod core_text;
mod dom;
mod extensions;
mod format;
mod panels;
mod settings;
mod shell;
mod state;
mod transport;
mod widgets;

/// What nearly every view needs.
mod prelude {
    pub use coppice_protocol::{Error, Result, SessionId, WorkspaceId};
    pub use icondata_core::Icon;
    pub use icondata_lu as lu;
    pub use leptos::{ev, html, prelude::*, task::spawn_local};

    pub(crate) use crate::{
        core_text::translated,
        dom, format,
        state::{Loaded, app, load},
        transport::call,
        widgets::*,
    };
}

#[wasm_bindgen::prelude::wasm_bindgen(start)]
pub fn start() {
    std::panic::set_hook(Box::new(|panic| shell::show_crash(&panic.to_string())));
    leptos::mount::mount_to_body(shell::Root);
}

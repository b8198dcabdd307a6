//! The parts of a page that lists what the person has set up in files.

use coppice_protocol::Update;

use crate::{
    prelude::*,
    settings::{Page, open},
    state::listen,
};

/// The folder on screen, whose own entries the page lists too.
pub fn folder() -> Option<String> {
    app().workspace().map(|workspace| workspace.path)
}

/// Loads again on a plugin's news, and when the window gets the focus back from an editor.
pub fn keep_fresh<T: Send + Sync + 'static>(loaded: Loaded<T>, plugin: &'static str) {
    listen(move |numbered| match &numbered.update {
        Update::Plugin { plugin: sender, .. } if sender == plugin => loaded.reload(),
        Update::Settings(_) | Update::Resync => loaded.reload(),
        _ => {}
    });
    let listener = window_event_listener(ev::focus, move |_| loaded.reload());
    dom::until_cleanup(move || listener.remove());
}

/// Relative to the folder on screen, if it starts with a path inside.
pub fn short_path(path: &str) -> String {
    let inside = untrack(folder).and_then(|folder| path.strip_prefix(&folder)?.strip_prefix(['/', '\\']));
    inside.unwrap_or(path).to_owned()
}

pub fn heading(title: String, text: String, actions: impl IntoView + 'static) -> AnyView {
    view! {
        <div class="setup-heading">
            <div class="setting-text"><h3>{title}</h3><small>{text}</small></div>
            {actions.into_any()}
        </div>
    }
    .into_any()
}

/// One line that unfolds into its details.
pub fn entry<V: IntoView + 'static>(
    title: String,
    text: String,
    marks: impl IntoView + 'static,
    details: impl Fn() -> V + Send + Sync + 'static,
) -> AnyView {
    let open = RwSignal::new(false);
    view! {
        <section class="setup-entry">
            <div class="setup-line">
                <button type="button" class="setup-toggle" aria-expanded=move || aria(open.get()) on:click=move |_| open.set(!open.get())>
                    {icon(lu::LuChevronRight)}
                    <span><strong>{title}</strong><small>{text}</small></span>
                </button>
                {marks.into_any()}
            </div>
            {when(move || open.get(), move || view! { <div class="setup-details">{details().into_any()}</div> })}
        </section>
    }
    .into_any()
}

pub fn badge(class: &'static str, text: String) -> AnyView {
    view! { <span class=format!("badge {class}")>{text}</span> }.into_any()
}

/// A path, to be copied.
pub fn place(label: String, path: String) -> AnyView {
    let shown = short_path(&path);
    view! { <p class="setup-place">{label}<code>{shown}</code>{copy_button(move || path.clone())}</p> }
        .into_any()
}

pub fn problems(list: impl Fn() -> Vec<String> + Send + Sync + 'static) -> AnyView {
    let list = Memo::new(move |_| list());
    (move || list.read().iter().map(|problem| warning(short_path(problem))).collect_view()).into_any()
}

/// Points to where a folder is trusted.
pub fn awaiting_trust(text: String) -> AnyView {
    view! {
        <div class="callout warning setup-trust">
            {icon(lu::LuShieldAlert)}
            <p class="callout-text">{text}</p>
            {button("button small", t!("entries-review"), || open(Page::Feature("permissions")))}
        </div>
    }
    .into_any()
}

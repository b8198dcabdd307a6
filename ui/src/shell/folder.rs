//! Choosing a folder: by typing its path, from the recent ones, or in the system's dialog.

use coppice_protocol::{CompleteFolder, WorkspaceSummary};

use crate::{prelude::*, transport};

const MOST_RECENT: usize = 5;

pub fn choose_folder() {
    app().show_dialog(|| dialog(String::new(), None));
}

/// Asks for a folder, starting from a path that did not open.
pub fn correct_folder(path: String, error: Error) {
    app().show_dialog(move || dialog(path.clone(), Some(error.clone())));
}

fn dialog(path: String, error: Option<Error>) -> AnyView {
    let (path, error) = (RwSignal::new(path), RwSignal::new(error));
    let completions = load(move || CompleteFolder { path: path.get() });
    Effect::watch(move || path.track(), move |_, _, _| error.set(None), false);
    let open = move |path: String| {
        spawn_local(async move {
            match app().open_folder(path).await {
                Ok(()) => app().close_dialog(),
                Err(cause) => _ = error.try_set(Some(cause)),
            }
        });
    };
    let is_blank = move || path.read().trim().is_empty();
    let open_typed = move || {
        if !is_blank() {
            open(path.get());
        }
    };
    let browse =
        move || app().attempt(async move { transport::pick_folder().await.map(|picked| picked.map(open)) });
    let completion = move |folder: String| {
        let name = format::split_path(&folder).1.trim_end_matches(['/', '\\']).to_owned();
        let descend = move |_| {
            path.set(format!("{}/", folder.trim_end_matches(['/', '\\'])));
            dom::focus_soon(".dialog .input");
        };
        view! {
            <button type="button" class="menu-item" tabindex="-1" on:click=descend>
                {icon(lu::LuFolder)}
                <span class="menu-text">{name}</span>
                {icon(lu::LuChevronRight)}
            </button>
        }
    };
    let recent = move || {
        let entry = move |WorkspaceSummary { name, path, .. }| {
            let shown = path.clone();
            view! {
                <button type="button" class="menu-item" tabindex="-1" on:click=move |_| open(path.clone())>
                    {icon(lu::LuHistory)}
                    <span class="menu-text">{name}<small>{shown}</small></span>
                </button>
            }
        };
        view! {
            <div class="menu-group">{t!("recent-folders")}</div>
            {app().workspaces.get().into_iter().take(MOST_RECENT).map(entry).collect_view()}
        }
    };
    let folders = move || completions.with(Vec::clone).unwrap_or_default();
    let heading = move || match (folders().is_empty(), is_blank()) {
        (true, _) => t!("no-subfolders"),
        (false, true) => t!("home-folders"),
        (false, false) => t!("folders"),
    };
    view! {
        <Dialog title=t!("choose-folder-title")>
            <div class="dialog-body" on:keydown=|event| _ = dom::rove(&event, dom::UP_DOWN, ".dialog-body", "input, .menu-item")>
                <TextInput label=t!("folder-path") placeholder=t!("folder-path-example") value=path enter=open_typed />
                {error_of(error)}
                <div class="pick-list">
                    {when(move || is_blank() && !app().workspaces.read().is_empty(), recent)}
                    <div class="menu-group">{heading}</div>
                    {move || folders().into_iter().map(completion).collect_view()}
                </div>
            </div>
            <footer>
                {(!transport::in_browser()).then(|| button("button", t!("browse"), browse))}
                <span class="spacer" />
                {cancel_button()}
                <button type="button" class="button primary" disabled=is_blank on:click=move |_| open_typed()>{t!("open")}</button>
            </footer>
        </Dialog>
    }
    .into_any()
}

//! Fuzzy search for files, as the composer and the file tree show it.

use coppice_protocol::{FindFiles, MarkedText, RefreshFiles};

use crate::{
    panels::{explorer, lookup::marked},
    prelude::*,
};

/// Follows `text`: first from the last walk of the folder, and again once a new walk has ended.
pub fn find_files(
    workspace: WorkspaceId,
    text: impl Fn() -> String + 'static,
    limit: u32,
) -> Loaded<Vec<MarkedText>> {
    let refresh = RefreshFiles { workspace: workspace.clone() };
    let (walked, has_asked) = (ArcTrigger::new(), StoredValue::new(false));
    let again = walked.clone();
    let found = load(move || {
        again.track();
        FindFiles { workspace: workspace.clone(), text: text(), limit }
    });
    Effect::new(move |_| {
        if found.with(|_| ()).is_some() && !has_asked.get_value() {
            has_asked.set_value(true);
            let (refresh, walked) = (refresh.clone(), walked.clone());
            spawn_local(async move { _ = call(refresh).await.map(|()| walked.notify()) });
        }
    });
    found
}

/// The name, and then the folder in a quieter colour.
pub fn found_path(path: &MarkedText) -> AnyView {
    let folder_length = format::split_path(&path.to_string()).0.chars().count();
    let characters = || path.0.iter().flat_map(|(text, is_match)| text.chars().map(|it| (it, *is_match)));
    let name = marked(&characters().skip(folder_length).collect());
    let folder = marked(&characters().take(folder_length.saturating_sub(1)).collect());
    view! {
        {icon(explorer::symbol(&path.to_string()))}
        <span class="found-name">{name}</span>
        <span class="subject">{folder}</span>
    }
    .into_any()
}

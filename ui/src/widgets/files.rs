//! Changed files, each unfolding into its diff.

use coppice_protocol::{ChangeSet, Changes, FileChange, FileStatus, ListChanges};

use super::diff::{DiffControls, FileDiff};
use crate::prelude::*;

pub const FILES_PER_PAGE: u32 = 100;
/// A diff with no more changed lines than this opens by itself.
const SMALL_DIFF: u64 = 40;

pub fn is_small(change: &FileChange) -> bool {
    change.added + change.removed <= SMALL_DIFF
}

pub fn line_counts<'a>(files: impl IntoIterator<Item = &'a FileChange>) -> AnyView {
    let (added, removed) =
        files.into_iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    view! {
        <span class="counts">
            {(added > 0).then(|| view! { <span class="added">{format!("+{added}")}</span> })}
            {(removed > 0).then(|| view! { <span class="removed">{format!("−{removed}")}</span> })}
        </span>
    }
    .into_any()
}

pub fn path_label(path: &str) -> AnyView {
    let (folder, name) = format::split_path(path);
    view! {
        <span class="path" title=path.to_owned()>
            <span class="path-folder">{folder.to_owned()}</span>
            <span class="path-name">{name.to_owned()}</span>
        </span>
    }
    .into_any()
}

fn status_badge(change: &FileChange) -> Option<AnyView> {
    let (class, text) = match change.status {
        FileStatus::Modified => return None,
        FileStatus::Added => ("badge good", t!("file-added")),
        FileStatus::Deleted => ("badge bad", t!("file-deleted")),
        FileStatus::Renamed => ("badge", t!("file-renamed", from = change.from.clone().unwrap_or_default())),
    };
    Some(view! { <span class=class>{text}</span> }.into_any())
}

#[component]
pub fn FileCard(
    workspace: WorkspaceId,
    path: String,
    /// `None` where there is no diff to show.
    #[prop(into)]
    change: Signal<Option<FileChange>>,
    open: bool,
    /// Goes before the path.
    #[prop(optional)]
    lead: Option<AnyView>,
    /// Goes after the path, in place of the file's status.
    #[prop(optional)]
    badge: Option<AnyView>,
) -> AnyView {
    let change = Memo::new(move |_| change.get());
    let wanted = RwSignal::new(open);
    let open = move || wanted.get() && change.with(Option::is_some);
    let controls = DiffControls::new();
    let badge = badge.unwrap_or_else(|| (move || change.get().as_ref().and_then(status_badge)).into_any());
    let versions = move || change.get().filter(|_| open()).map(|change| (change.before, change.after));
    let diff = move |versions: Option<_>| {
        let change = versions.and(change.get())?;
        Some(view! { <FileDiff workspace=workspace.clone() change controls /> })
    };
    view! {
        <div class="file">
            <div class="file-head">
                {lead}
                <button
                    type="button"
                    class="file-toggle"
                    disabled=move || change.with(Option::is_none)
                    aria-expanded=move || aria(open())
                    on:click=move |_| wanted.update(|open| *open = !*open)
                >
                    {icon(lu::LuChevronRight)}
                    {path_label(&path)}
                    {badge}
                    {move || line_counts(change.read().as_ref())}
                </button>
                {when(open, move || controls.view())}
            </div>
            {keyed(versions, diff)}
        </div>
    }
    .into_any()
}

/// The first page of a set of changes, and further pages on request.
#[component]
pub fn FileList(
    workspace: WorkspaceId,
    #[prop(into)] changes: Signal<Changes>,
    of: Option<ChangeSet>,
    /// Shows the further files somewhere else, in place of fetching them.
    #[prop(optional)]
    elsewhere: Option<Callback<()>>,
) -> AnyView {
    const MOST_OPEN: u64 = 8;
    let files = RwSignal::new(changes.get().files);
    Effect::watch(move || changes.get(), move |changes, _, _| files.set(changes.files.clone()), false);
    let left = move || changes.read().total.saturating_sub(files.read().len() as u64);
    let source = StoredValue::new(of.map(|of| (workspace.clone(), of)));
    let more = move || {
        let Some((workspace, of)) = source.get_value() else { return };
        let offset = files.read().len();
        app().attempt(async move {
            let page =
                call(ListChanges { workspace, of, offset: offset as u32, limit: FILES_PER_PAGE }).await?;
            files.try_update(|files| {
                if files.len() == offset {
                    files.extend(page.files);
                }
            });
            Ok(())
        });
    };
    let card = move |file: FileChange| {
        let open = is_small(&file) && changes.read_untracked().total <= MOST_OPEN;
        let path = file.path.clone();
        let change =
            Signal::derive(move || files.read().iter().find(|other| other.path == file.path).cloned());
        view! { <FileCard workspace=workspace.clone() path change open /> }
    };
    let rest = move || {
        let text = t!("files-more", count = left());
        if let Some(elsewhere) = elsewhere {
            button("button quiet small", text, move || elsewhere.run(()))
        } else if source.read_value().is_some() {
            button("button quiet small", text, more)
        } else {
            view! { <p class="muted">{text}</p> }.into_any()
        }
    };
    view! {
        <div class="files">
            <For each=move || files.get() key=|file| file.path.clone() children=card />
            {move || (left() > 0).then(rest)}
        </div>
    }
    .into_any()
}

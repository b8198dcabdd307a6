//! The tree, and the list that stands in for it while a filter is typed.

use std::collections::HashMap;

use coppice_protocol::{ChangeSet, FileEntry, FileStatus, FileTree, GetFileTree, ListChanges, MarkedText};
use wasm_bindgen::JsCast;

use super::{Explorer, mention, symbol};
use crate::{
    panels::mentions::{find_files, found_path},
    prelude::*,
    state::files_changed,
    widgets::workbench::{List, moved},
};

const ROW_HEIGHT: usize = 26;
const INDENT: usize = 14;
const MOST_FOUND: u32 = 200;
const MOST_MARKED: u32 = 1000;

/// The folders above a path, outermost first.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.trim_end_matches('/').match_indices('/').map(|(slash, _)| &path[..=slash])
}

/// From the filter, Down goes into the list and Enter opens its first row.
pub fn forward_keys(event: ev::KeyboardEvent) {
    let Some(root) = dom::closest(&event, "input").and(dom::closest(&event, ".explorer")) else { return };
    if event.key() == "ArrowDown" && !dom::composing(&event) {
        dom::focus_in(&root, &[".file-list .long-list"]);
    } else if let Ok(Some(first)) = root.query_selector(".found-row")
        && dom::is_enter(&event)
    {
        first.unchecked_into::<web_sys::HtmlElement>().click();
    }
}

/// What the session did to each file, and `None` for the folders above those.
fn marks(explorer: Explorer, session: Option<SessionId>) -> Memo<HashMap<String, Option<FileStatus>>> {
    let changes = session.map(|session| {
        let changed = files_changed(explorer.workspace.get_value());
        load(move || {
            changed.track();
            let of = ChangeSet::Session(session.clone());
            ListChanges { workspace: explorer.workspace.get_value(), of, offset: 0, limit: MOST_MARKED }
        })
    });
    Memo::new(move |_| {
        let mut marks = HashMap::new();
        for file in changes.and_then(|changes| changes.with(|it| it.files.clone())).unwrap_or_default() {
            marks.extend(ancestors(&file.path).map(|folder| (folder.to_owned(), None)));
            marks.insert(file.path, Some(file.status));
        }
        marks
    })
}

fn mark(status: Option<FileStatus>) -> AnyView {
    let (class, sign, label) = match status {
        None => ("change-mark inside", "•", t!("explorer-changed-inside")),
        Some(FileStatus::Added) => ("change-mark added", "A", t!("explorer-added")),
        Some(_) => ("change-mark", "M", t!("explorer-changed")),
    };
    view! { <span class=class role="img" aria-label=label.clone() title=label>{sign}</span> }.into_any()
}

fn mention_button(path: String) -> AnyView {
    let click = move |event: ev::MouseEvent| {
        event.stop_propagation();
        mention(&path, None);
    };
    let label = t!("explorer-mention");
    view! {
        <button type="button" class="icon-button" tabindex="-1" aria-label=label.clone() title=label on:click=click>
            {icon(lu::LuAtSign)}
        </button>
    }
    .into_any()
}

pub fn tree(explorer: Explorer, session: Option<SessionId>) -> AnyView {
    let Explorer { open, shown, workspace, .. } = explorer;
    let request = move |known| GetFileTree { workspace: workspace.get_value(), open: open.get(), known };
    let (loaded, tree) = explorer.follow(|tree: &FileTree| tree.version, request);
    let (marks, cursor) = (marks(explorer, session), RwSignal::new(shown.get_untracked()));
    let place = move || {
        let cursor = cursor.get()?;
        tree.read().entries.iter().position(|entry| entry.path == cursor)
    };
    let list = List::new(ROW_HEIGHT, move || tree.read().entries.len(), place);
    list.follow(move || cursor.get());
    let is_open = move |path: &String| open.read().contains(path);
    let choose = move |path: String| {
        cursor.set(Some(path.clone()));
        match (path.ends_with('/'), is_open(&path)) {
            (false, _) => shown.set(Some(path)),
            (true, false) => open.write().push(path),
            (true, true) => open.write().retain(|other| *other != path),
        }
    };
    let keys = move |key: &str, _| {
        let count = tree.read().entries.len();
        match (key, moved(key, place(), count), cursor.get()) {
            (_, Some(next), _) => cursor.set(Some(tree.read().entries[next].path.clone())),
            ("Enter" | " ", _, Some(path)) => choose(path),
            ("ArrowRight", _, Some(path)) if !is_open(&path) => choose(path),
            ("ArrowLeft", _, Some(path)) if is_open(&path) => choose(path),
            ("ArrowLeft", _, Some(path)) => cursor.set(Some(ancestors(&path).last().unwrap_or(&path).into())),
            ("@", _, Some(path)) => mention(&path, None),
            _ => return false,
        }
        true
    };
    let row = move |index: usize| {
        let Some(FileEntry { path, ignored }) = tree.read().entries.get(index).cloned() else {
            return ().into_any();
        };
        let (depth, name) =
            (ancestors(&path).count(), format::split_path(&path).1.trim_end_matches('/').to_owned());
        let expanded = path.ends_with('/').then(|| is_open(&path));
        let glyph = if expanded == Some(true) { lu::LuFolderOpen } else { symbol(&path) };
        let (path, label) = (StoredValue::new(path), name.clone());
        let is = move |chosen: RwSignal<Option<String>>| chosen.read().as_ref() == Some(&*path.read_value());
        view! {
            <div
                id=list.id(index)
                class="list-row file-row"
                class:ignored=ignored
                class:cursor=move || is(cursor)
                role="treeitem"
                aria-label=label
                aria-expanded=expanded.map(aria)
                aria-selected=move || aria(is(shown))
                style:padding-left=px(8 + depth * INDENT)
                on:click=move |_| choose(path.get_value())
            >
                <span class="twisty">{expanded.map(|_| icon(lu::LuChevronRight))}</span>
                {icon(glyph)}
                <span class="subject">{name}</span>
                {mention_button(path.get_value())}
                {move || marks.read().get(&*path.read_value()).copied().map(mark)}
            </div>
        }
        .attr("aria-level", depth + 1)
        .into_any()
    };
    let is_empty = move || tree.with(|tree| tree.version != 0 && tree.entries.is_empty());
    loaded.view(move || {
        (
            when(is_empty, || empty(lu::LuFolderOpen, t!("explorer-empty"), t!("explorer-empty-text"))),
            list.view("tree", t!("explorer-tree"), keys, row),
            when(move || tree.read().is_cut, || view! { <p class="file-note">{t!("explorer-tree-cut")}</p> }),
        )
    })
}

pub fn found(explorer: Explorer) -> AnyView {
    let loaded = find_files(explorer.workspace.get_value(), move || explorer.filter.get(), MOST_FOUND);
    let paths = Memo::new(move |_| loaded.with(Vec::clone).unwrap_or_default());
    let cursor = RwSignal::new(0);
    Effect::watch(move || paths.track(), move |_, _, _| cursor.set(0), false);
    let list = List::new(ROW_HEIGHT, move || paths.read().len(), move || Some(cursor.get()));
    list.follow(move || cursor.get());
    let path_at = move |index: usize| paths.read().get(index).map(MarkedText::to_string);
    let choose = move |index: usize| {
        let Some(path) = path_at(index) else { return };
        cursor.set(index);
        let folders = ancestors(&path).chain(path.ends_with('/').then_some(path.as_str()));
        let closed: Vec<_> =
            folders.map(str::to_owned).filter(|it| !explorer.open.read().contains(it)).collect();
        explorer.open.write().extend(closed);
        if path.ends_with('/') { explorer.filter.set(String::new()) } else { explorer.shown.set(Some(path)) }
    };
    let keys = move |key: &str, _| {
        let count = paths.read().len();
        match (key, moved(key, Some(cursor.get()), count)) {
            (_, Some(next)) => cursor.set(next),
            ("Enter" | " ", _) => choose(cursor.get()),
            ("@", _) => _ = path_at(cursor.get()).inspect(|path| mention(path, None)),
            _ => return false,
        }
        true
    };
    let row = move |index: usize| {
        let Some(path) = paths.read().get(index).cloned() else { return ().into_any() };
        view! {
            <div
                id=list.id(index)
                class="list-row file-row found-row"
                class:cursor=move || cursor.get() == index
                role="option"
                aria-label=path.to_string()
                aria-selected=move || aria(explorer.shown.get() == path_at(index))
                on:click=move |_| choose(index)
            >
                {found_path(&path)}
                {mention_button(path.to_string())}
            </div>
        }
        .into_any()
    };
    let nothing = || empty(lu::LuSearch, t!("no-matches"), t!("explorer-no-matches-text"));
    loaded.view(move || {
        (
            when(move || paths.read().is_empty(), nothing),
            list.view("listbox", t!("explorer-found"), keys, row),
        )
    })
}

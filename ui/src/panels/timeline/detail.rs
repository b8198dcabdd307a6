//! The files that a node or a range changed.

use coppice_protocol::{Author, ChangeSet, FileChange, FileStatus, RollbackExtent};

use super::{Timeline, actions, selection::Selection};
use crate::{
    prelude::*,
    widgets::workbench::{ChangeList, files_touched},
};

/// `shown` is never `None` while this view is on screen.
pub fn files(timeline: Timeline, shown: Memo<Option<ChangeSet>>) -> AnyView {
    let Some(first) = shown.get_untracked() else { return ().into_any() };
    let of = Memo::new(move |_| shown.get().unwrap_or_else(|| first.clone()));
    let (mut browser, changed) = (timeline.browser, files_touched(timeline.workspace()));
    let follows_files = move || {
        if matches!(of.get(), ChangeSet::Between { to: None, .. }) {
            changed.track();
        }
    };
    let list = ChangeList::new(timeline.workspace(), of.into(), follows_files);
    browser.show(move || (list.files.get(), list.left.get()));
    // A filter must see every file.
    Effect::new(move |_| (!timeline.filter.read().trim().is_empty()).then(|| list.more()));
    let node = Memo::new(move |_| match of.get() {
        ChangeSet::Checkpoint(id) => timeline.history.node(timeline.history.position(&id)?),
        _ => None,
    });
    let can_take_back = move || node.read().as_ref().is_some_and(actions::can_take_back);
    browser.controls.hunk_actions = Some(Callback::new(move |index: usize| {
        let file =
            browser.current.get().filter(|file| file.status == FileStatus::Modified && can_take_back());
        let Some((file, node)) = file.zip(node.get()) else { return ().into_any() };
        let extent = RollbackExtent::Hunk { path: file.path, index: index as u32 };
        let take_back = move || actions::roll_back(timeline, node.checkpoint.clone(), extent.clone(), None);
        button("button small hunk-action", t!("take-hunk-back"), take_back)
    }));
    let file_menu = move |file: &FileChange| {
        let file = file.clone();
        let items = move || file_actions(timeline, &file, of.get(), can_take_back());
        view! { <Menu label=t!("file-actions") class="icon-button" items>{icon(lu::LuEllipsis)}</Menu> }
            .into_any()
    };
    let nothing = move || match node.get() {
        _ if list.first.pending.get() => loading(),
        Some(node) if node.files() == 0 => {
            let (symbol, title) = super::names::author(node.author);
            let text =
                if node.author == Author::Review { t!("node-review-text") } else { t!("node-marker-text") };
            let compare = move || timeline.selection.set(Selection::between(node.checkpoint.clone(), None));
            view! { <div class="marker">{empty(symbol, title, text)}{button("button small", t!("see-changes-since"), compare)}</div> }.into_any()
        }
        _ => empty(lu::LuFileDiff, t!("no-differences"), t!("no-differences-text")),
    };
    list.first.view(move || {
        browser.view(timeline.workspace(), move || list.more(), file_menu, move || nothing.into_any())
    })
}

fn file_actions(timeline: Timeline, file: &FileChange, of: ChangeSet, can_take_back: bool) -> Vec<MenuItem> {
    let back = |label, symbol, id, extent: RollbackExtent| {
        let file = file.clone();
        MenuItem::new(label, move || {
            actions::roll_back(timeline, Clone::clone(&id), extent.clone(), Some(&file))
        })
        .icon(symbol)
    };
    let mut items = Vec::new();
    match of {
        ChangeSet::Checkpoint(id) => {
            items.extend(
                can_take_back
                    .then(|| back(t!("take-file-back"), lu::LuUndo2, id.clone(), RollbackExtent::Step)),
            );
            items.push(back(t!("return-file-here"), lu::LuHistory, id, RollbackExtent::Folder));
        }
        ChangeSet::Between { from, .. } => {
            items.push(back(t!("return-file-from"), lu::LuHistory, from, RollbackExtent::Folder))
        }
        _ => {}
    }
    let (path, blamed) = (file.path.clone(), file.path.clone());
    let history = move || {
        timeline.filter.set(path.clone());
        timeline.tool.set(None);
    };
    items.push(MenuItem::new(t!("file-history"), history).icon(lu::LuSearch));
    if file.after.is_some() && !file.binary {
        items.push(
            MenuItem::new(t!("blame-file"), move || timeline.blame(blamed.clone())).icon(lu::LuUserSearch),
        );
    }
    items
}

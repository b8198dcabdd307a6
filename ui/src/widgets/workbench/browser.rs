//! A set of changed files: their tree, and the diff of one of them.

use std::sync::Arc;

use coppice_protocol::FileChange;

use super::{Tally, tree};
use crate::{
    prelude::*,
    widgets::diff::{DiffControls, FileDiff},
};

#[derive(Clone, Copy)]
pub struct Browser {
    /// Those that pass the filter.
    pub files: Memo<Vec<FileChange>>,
    /// The file that the person chose. It is kept while other sets of changes lack it.
    pub path: RwSignal<Option<String>>,
    pub current: Memo<Option<FileChange>>,
    pub controls: DiffControls,
    all: RwSignal<Vec<FileChange>>,
    /// How many files come after those fetched so far.
    pub(super) left: RwSignal<u64>,
}

impl Browser {
    /// `filter` is part of a path, in any case.
    pub fn new(filter: Signal<String>) -> Self {
        let (all, path) = (RwSignal::new(Vec::<FileChange>::new()), RwSignal::new(None));
        let files = Memo::new(move |_| {
            let part = filter.read().trim().to_lowercase();
            let has_part = |path: &String| path.to_lowercase().contains(&part);
            let passes = |file: &&FileChange| has_part(&file.path) || file.from.iter().any(has_part);
            all.read().iter().filter(passes).cloned().collect::<Vec<_>>()
        });
        let current = Memo::new(move |_| {
            let (files, path) = (files.read(), path.read());
            files.iter().find(|file| path.as_ref() == Some(&file.path)).or(files.first()).cloned()
        });
        Self { files, path, current, controls: DiffControls::new(), all, left: RwSignal::default() }
    }

    /// Follows the first files by path, and how many are left, for as long as the calling view lives.
    pub fn show(self, files: impl Fn() -> (Vec<FileChange>, u64) + 'static) {
        Effect::new(move |_| {
            let (files, left) = files();
            self.all.set(files);
            self.left.set(left);
        });
    }

    /// The file after or before the one on screen, in a ring.
    pub fn neighbour(self, forwards: bool) -> Option<String> {
        let (files, current) = (self.files.read(), self.current.get()?);
        let at = files.iter().position(|file| file.path == current.path)?;
        Some(files[(at + if forwards { 1 } else { files.len() - 1 }) % files.len()].path.clone())
    }

    /// `n` and `p` go from change to change and on into the next file; `]` and `[` from file to file.
    pub fn key(self, key: &str) -> bool {
        let forwards = matches!(key, "n" | "]");
        let (at, hunks) = (self.controls.current.get(), self.controls.hunks.read().len());
        let has_next = if forwards { at.unwrap_or(0) + 1 < hunks } else { at.unwrap_or(0) > 0 };
        let stays = has_next || self.files.read().len() < 2;
        match key {
            "n" | "p" if stays => self.controls.go(forwards),
            "n" | "p" | "]" | "[" => self.path.set(self.neighbour(forwards)),
            _ => return false,
        }
        true
    }

    pub fn totals(self) -> AnyView {
        let totals = move || {
            let (files, left) = (self.files.read(), self.left.get());
            if left == 0 {
                return (Tally::of(&files).view(), line_counts(files.iter())).into_any();
            }
            let total = t!("files", count = self.all.read().len() as u64 + left);
            (view! { <span class="file-total">{total}</span> }, Tally::of(&files).at_least()).into_any()
        };
        totals.into_any()
    }

    /// `more` fetches further files, and `actions` go at the end of a file's heading.
    pub fn view(
        self,
        workspace: WorkspaceId,
        more: impl Fn() + Copy + Send + Sync + 'static,
        actions: impl Fn(&FileChange) -> AnyView + Send + Sync + 'static,
        nothing: impl Fn() -> AnyView + Send + Sync + 'static,
    ) -> AnyView {
        let actions = Arc::new(actions);
        let versions = move || self.current.get().map(|file| (file.path, file.from, file.before, file.after));
        let file = move |_| {
            self.current.get().map(|file| {
                self.file(workspace.clone(), (self.picker(more), actions(&file)).into_any(), file)
            })
        };
        view! {
            <div class="browser" class:two-columns=move || app().layout.split_diffs.get()>
                {when(move || self.files.read().is_empty(), nothing)}
                {when(move || self.files.read().len() > 1, move || tree::tree(self, more))}
                {keyed(versions, file)}
            </div>
        }
        .into_any()
    }

    /// For where the tree has no room.
    fn picker(self, more: impl Fn() + Copy + Send + Sync + 'static) -> AnyView {
        let items = move || {
            let shown = self.current.get().map(|file| file.path);
            let item = |file: &FileChange| {
                let path = file.path.clone();
                MenuItem::new(path.clone(), move || self.path.set(Some(path.clone())))
                    .checked(shown.as_ref() == Some(&file.path))
            };
            let rest = (self.left.get() > 0).then(|| MenuItem::new(t!("lookup-more"), more));
            self.files.read().iter().map(item).chain(rest).collect::<Vec<_>>()
        };
        let menu = move || {
            view! { <Menu label=t!("changed-files") class="icon-button file-picker" items>{icon(lu::LuFiles)}</Menu> }
        };
        when(move || self.files.read().len() > 1, menu)
    }

    fn file(self, workspace: WorkspaceId, actions: AnyView, change: FileChange) -> AnyView {
        let controls = self.controls;
        controls.hunks.set(Vec::new());
        controls.current.set(None);
        let renamed = change
            .from
            .clone()
            .map(|from| view! { <span class="badge">{t!("file-renamed", from = from)}</span> });
        view! {
            <div class="browser-file">
                <div class="browser-head">
                    {tree::status_letter(change.status)}
                    {path_label(&change.path)}
                    {renamed}
                    {line_counts([&change])}
                    <span class="spacer" />
                    {controls.view()}
                    {actions}
                </div>
                <FileDiff workspace change controls />
            </div>
        }
        .into_any()
    }
}

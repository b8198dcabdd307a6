//! The files of a set of changes, a page at a time.

use coppice_protocol::{ChangeSet, Changes, FileChange, ListChanges};

use crate::prelude::*;

const PAGE: u32 = 200;

#[derive(Clone, Copy)]
pub struct ChangeList {
    pub first: Loaded<Changes>,
    /// The first page and those fetched since.
    pub files: Memo<Vec<FileChange>>,
    /// How many are not fetched yet.
    pub left: Memo<u64>,
    request: Memo<ListChanges>,
    rest: RwSignal<Vec<FileChange>>,
    fetching: RwSignal<bool>,
}

impl ChangeList {
    /// Starts over when `of` changes, and when it does not but `again` tracks something that did.
    pub fn new(workspace: WorkspaceId, of: Signal<ChangeSet>, again: impl Fn() + 'static) -> Self {
        let request = Memo::new(move |_| ListChanges {
            workspace: workspace.clone(),
            of: of.get(),
            offset: 0,
            limit: PAGE,
        });
        let first = load(move || {
            again();
            request.get()
        });
        let rest = RwSignal::new(Vec::new());
        Effect::new(move |_| first.answer.with(|_| rest.set(Vec::new())));
        let files = Memo::new(move |_| {
            first.with(|first| [&first.files[..], &rest.read()[..]].concat()).unwrap_or_default()
        });
        let left = Memo::new(move |_| {
            first.with(|first| first.total).unwrap_or(0).saturating_sub(files.read().len() as u64)
        });
        Self { first, files, left, request, rest, fetching: RwSignal::new(false) }
    }

    /// Fetches the next page, if there is one. An effect that calls it goes on page after page.
    pub fn more(self) {
        if self.left.get() == 0 || self.first.pending.get() || self.fetching.get() {
            return;
        }
        let (asked, offset) = (self.request.get_untracked(), self.files.read_untracked().len());
        self.fetching.set(true);
        spawn_local(async move {
            let page = app().report(call(ListChanges { offset: offset as u32, ..asked.clone() }).await);
            let holds = self.request.try_get_untracked() == Some(asked)
                && self.files.read_untracked().len() == offset;
            match page.map(|page| page.files) {
                // Asking again would give the same.
                None => return,
                Some(files) if holds && files.is_empty() => self.first.reload(),
                Some(files) if holds => self.rest.write().extend(files),
                Some(_) => {}
            }
            self.fetching.try_set(false);
        });
    }
}

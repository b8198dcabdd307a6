//! Changed files as a tree of folders.

use std::collections::BTreeSet;

use coppice_protocol::{FileChange, FileStatus};

use super::{Browser, List, moved};
use crate::prelude::*;

const ROW_HEIGHT: usize = 26;

/// How many files were added, modified, deleted and renamed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally(pub [u32; 4]);

impl Tally {
    pub fn of(files: &[FileChange]) -> Self {
        let mut tally = Self::default();
        for file in files {
            tally.0[match file.status {
                FileStatus::Added => 0,
                FileStatus::Modified => 1,
                FileStatus::Deleted => 2,
                FileStatus::Renamed => 3,
            }] += 1;
        }
        tally
    }

    pub fn view(self) -> AnyView {
        self.marked("")
    }

    /// For a count of only the first files.
    pub fn at_least(self) -> AnyView {
        self.marked("+")
    }

    pub fn in_words(self) -> String {
        let [added, modified, deleted, renamed] = self.0;
        let words = t!("tally", added = added, modified = modified, deleted = deleted);
        if renamed == 0 { words } else { t!("tally-with-renamed", others = words, renamed = renamed) }
    }

    fn marked(self, mark: &str) -> AnyView {
        let part = |(count, letter): (u32, &str)| {
            let text = format!("{count}{letter}{mark}");
            (count > 0).then(|| view! { <span class=format!("status-{letter}")>{text}</span> })
        };
        let title = self.in_words();
        view! { <span class="tally" title=title>{self.0.into_iter().zip(["A", "M", "D", "R"]).map(part).collect_view()}</span> }
            .into_any()
    }
}

#[derive(Debug, Clone, PartialEq)]
struct Entry {
    /// A folder's ends in `/`.
    path: String,
    /// Where its own name starts in `path`.
    name: usize,
    depth: usize,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Folder { tally: Tally, open: bool },
    File(FileStatus),
}

/// `files` are ordered by path, and share its first `start` bytes.
fn add_entries(
    files: &[FileChange],
    start: usize,
    depth: usize,
    folded: &BTreeSet<String>,
    all: &mut Vec<Entry>,
) {
    let folder =
        |file: &FileChange, from: usize| Some(file.path[..=from + file.path[from..].find('/')?].to_owned());
    for group in
        files.chunk_by(|one, next| folder(one, start).is_some_and(|path| next.path.starts_with(&path)))
    {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let Some(mut path) = folder(first, start) else {
            all.push(Entry { path: first.path.clone(), name: start, depth, kind: Kind::File(first.status) });
            continue;
        };
        // A folder that holds nothing but one folder shares its row.
        while let Some(inner) = folder(first, path.len()).filter(|inner| last.path.starts_with(inner)) {
            path = inner;
        }
        let (open, end) = (!folded.contains(&path), path.len());
        all.push(Entry { path, name: start, depth, kind: Kind::Folder { tally: Tally::of(group), open } });
        if open {
            add_entries(group, end, depth + 1, folded, all);
        }
    }
}

/// `more` is called from an effect while the end of the tree is in view.
pub(super) fn tree(browser: Browser, more: impl Fn() + 'static) -> AnyView {
    let folded = RwSignal::new(BTreeSet::new());
    let entries = Memo::new(move |_| {
        let mut entries = Vec::new();
        add_entries(&browser.files.read(), 0, 0, &folded.read(), &mut entries);
        entries
    });
    let shown = Memo::new(move |_| browser.current.read().as_ref().map(|file| file.path.clone()));
    // The keys can rest on a folder, while the diff stays that of a file.
    let on_folder = RwSignal::new(None);
    Effect::new(move |_| shown.with(|_| on_folder.set(None)));
    let cursor = Memo::new(move |_| {
        let path = on_folder.get().or_else(|| shown.get())?;
        entries.read().iter().position(|entry| entry.path == path)
    });
    let list = List::new(ROW_HEIGHT, move || entries.read().len(), move || cursor.get());
    list.follow(move || (shown.get(), on_folder.get()));
    Effect::new(move |_| (list.viewport.rows.get().end == entries.read().len()).then(&more));
    let visit = move |entry: Entry, open: Option<bool>| match entry.kind {
        Kind::File(_) => {
            on_folder.set(None);
            browser.path.set(Some(entry.path));
        }
        Kind::Folder { .. } => {
            on_folder.set(Some(entry.path.clone()));
            _ = open.map(|open| {
                if open { folded.write().remove(&entry.path) } else { folded.write().insert(entry.path) }
            });
        }
    };
    let keys = move |key: &str, _| {
        let (to, open) = match key {
            "ArrowLeft" | "ArrowRight" => (cursor.get(), Some(key == "ArrowRight")),
            "j" | "k" => return false,
            _ => (moved(key, cursor.get(), entries.read().len()), None),
        };
        let entry = to.and_then(|to| entries.read().get(to).cloned());
        entry.map(|entry| visit(entry, open)).is_some()
    };
    let row = move |index: usize| {
        let Some(entry) = entries.read().get(index).cloned() else { return ().into_any() };
        let (path, name) = (entry.path.clone(), entry.path[entry.name..].trim_end_matches('/').to_owned());
        let depth = entry.depth;
        let (lead, trail, open) = match entry.kind {
            Kind::Folder { tally, open } => {
                // Files come in order, so only a folder of the last one can hold more.
                let may_hold_more = browser.left.get() > 0
                    && browser.files.read().last().is_some_and(|last| last.path.starts_with(&path));
                let tally = if may_hold_more { tally.at_least() } else { tally.view() };
                (icon(lu::LuChevronRight), tally, Some(open))
            }
            Kind::File(status) => (status_letter(status), ().into_any(), None),
        };
        view! {
            <div
                class="list-row tree-row"
                class:cursor=move || cursor.get() == Some(index)
                id=list.id(index)
                role="treeitem"
                title=path.clone()
                aria-label=path.clone()
                {leptos::attr::custom::custom_attribute("aria-level", depth + 1)}
                aria-expanded=open.map(aria)
                aria-selected=move || aria(shown.read().as_ref() == Some(&path))
                style=("--depth", depth.to_string())
                on:click=move |_| visit(entry.clone(), open.map(|open| !open))
            >
                {lead}
                <span class="subject">{name}</span>
                {trail}
            </div>
        }
        .into_any()
    };
    view! {
        <div class="tree" style=("--rows", move || entries.read().len().to_string())>
            {list.view("tree", t!("changed-files"), keys, row)}
        </div>
    }
    .into_any()
}

pub(super) fn status_letter(status: FileStatus) -> AnyView {
    let letter = match status {
        FileStatus::Added => "A",
        FileStatus::Modified => "M",
        FileStatus::Deleted => "D",
        FileStatus::Renamed => "R",
    };
    view! { <span class=format!("status-letter status-{letter}")>{letter}</span> }.into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &&str) -> FileChange {
        FileChange {
            path: path.to_string(),
            status: FileStatus::Added,
            from: None,
            before: None,
            after: None,
            added: 0,
            removed: 0,
            binary: false,
        }
    }

    fn outline(paths: &[&str], folded: &[&str]) -> Vec<String> {
        let (files, mut entries) = (paths.iter().map(file).collect::<Vec<_>>(), Vec::new());
        add_entries(&files, 0, 0, &folded.iter().map(|path| path.to_string()).collect(), &mut entries);
        entries
            .iter()
            .map(|entry| format!("{}{}", " ".repeat(entry.depth), &entry.path[entry.name..]))
            .collect()
    }

    #[test]
    fn a_renamed_file_is_not_counted_as_modified() {
        let renamed = FileChange { status: FileStatus::Renamed, ..file(&"docs/b.md") };
        assert_eq!(Tally::of(&[file(&"docs/a.md"), renamed]), Tally([1, 0, 0, 1]));
    }

    #[test]
    fn lone_folders_share_a_row_and_folded_ones_hide_their_files() {
        let paths = ["/etc/x", "a.rs", "a/b/c/一.rs", "a/b/d.rs", "z"];
        assert_eq!(outline(&paths, &[]), ["/etc/", " x", "a.rs", "a/b/", " c/", "  一.rs", " d.rs", "z"]);
        assert_eq!(outline(&paths, &["a/b/", "/etc/"]), ["/etc/", "a.rs", "a/b/", "z"]);
    }
}

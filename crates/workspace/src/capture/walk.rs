//! Compares the disk with the tree by stats alone, on all cores.

use std::{
    collections::HashSet,
    fs, io,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use coppice_protocol::UncoveredReason;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{
    progress::Meter,
    rules::{Rules, Scope},
    tree::{Entry, Tree},
    watch::Watcher,
};
use crate::{
    disk::{self, Kind, Stat},
    paths::{self, TEMP_PREFIX},
    state::State,
};

/// A path that differs from the tree, or may.
pub(crate) struct Finding {
    pub path: String,
    pub before: State,
    pub after: Entry,
    /// Set while the file or link has yet to be read to learn `after`.
    pub unread: Option<Stat>,
}

impl Finding {
    fn new(path: &str, before: State, after: State) -> Self {
        Self { path: path.to_owned(), before, after: after.into(), unread: None }
    }
}

pub(crate) struct Walk<'a> {
    pub root: &'a Path,
    /// Loaded below every path that is visited.
    pub tree: &'a Tree,
    pub rules: &'a Rules,
    pub watcher: Option<&'a Watcher>,
    /// Files to read whatever their stamps say: a write through `mmap` need not move one.
    pub suspects: &'a HashSet<String>,
    pub meter: &'a Meter<'a>,
    /// The walk gives up after this many entries.
    pub limit: usize,
    pub seen: AtomicUsize,
    pub findings: Mutex<Vec<Finding>>,
}

impl Walk<'_> {
    /// `None` if it gave up.
    pub fn finish(self) -> Option<Vec<Finding>> {
        (self.seen.into_inner() <= self.limit).then(|| self.findings.into_inner())
    }

    /// Compares one path, and all below it. `scope` is that of its parent.
    pub fn visit(&self, scope: &Scope, path: &str, known: Entry, stat: io::Result<Option<Stat>>) {
        let after = match stat {
            Ok(None) => State::Absent,
            Err(_) => State::Uncovered(UncoveredReason::Unreadable),
            Ok(Some(stat)) if stat.kind == Kind::Folder => {
                self.visit_folder(scope, path, known.state, stat.mode)
            }
            Ok(Some(_)) if paths::split(path).1.starts_with(TEMP_PREFIX) => State::Absent,
            Ok(Some(stat)) => match self.rules.refuse_name(scope, path) {
                Some(reason) => State::Uncovered(reason),
                None if self.is_unchanged(path, known, &stat) => return,
                None => match self.rules.refuse_stat(scope, path, &stat) {
                    Some(reason) => State::Uncovered(reason),
                    None => {
                        self.forget_below(path, known.state, false);
                        let finding = Finding::new(path, known.state, State::Hidden);
                        return self.findings.lock().push(Finding { unread: Some(stat), ..finding });
                    }
                },
            },
        };
        // What is gone from a folder that enters coverage was never known.
        if after != known.state && (known.state, after) != (State::Hidden, State::Absent) {
            if !after.is_folder() {
                self.forget_below(path, known.state, !after.is_known());
            }
            self.findings.lock().push(Finding::new(path, known.state, after));
        }
    }

    fn is_unchanged(&self, path: &str, known: Entry, stat: &Stat) -> bool {
        known.stamp.proves(stat.stamp)
            && !matches!(known.state, State::File { mode, .. } if mode != stat.mode)
            && !self.suspects.contains(path)
    }

    fn visit_folder(&self, outer: &Scope, path: &str, known: State, mode: u16) -> State {
        let scope = match self.rules.enter(outer, path, matches!(known, State::Uncovered(_))) {
            Ok(scope) => scope,
            Err(reason) => return State::Uncovered(reason),
        };
        match self.visit_inside(&scope, path, known.is_known()) {
            Ok(()) => State::Folder { mode },
            Err(cause) if disk::is_gone(&cause) => State::Absent,
            Err(_) => State::Uncovered(UncoveredReason::Unreadable),
        }
    }

    /// Finds nothing if it fails.
    pub fn visit_inside(&self, scope: &Scope, folder: &str, was_covered: bool) -> io::Result<()> {
        if self.seen.load(Relaxed) > self.limit {
            return Ok(());
        }
        let place = paths::disk_path(self.root, folder);
        // Watch first: whatever the listing misses is then an event.
        if let Some(watcher) = self.watcher {
            watcher.watch(&place, folder);
        }
        let entries = fs::read_dir(&place)?.take(self.limit + 1).collect::<io::Result<Vec<_>>>()?;
        let seen = self.seen.fetch_add(entries.len(), Relaxed) + entries.len();
        if seen > self.limit {
            return Ok(());
        }
        self.meter.show(seen, 0);

        let listing = self.tree.listing(folder);
        let unlisted = Entry::from(if was_covered { State::Absent } else { State::Hidden });
        let mut path = paths::join(folder, "");
        let prefix = path.len();
        let mut folders = Vec::new();
        let mut matched = foldhash::HashSet::default();
        for entry in entries {
            let name = entry.file_name();
            let name = paths::escape(name.as_encoded_bytes());
            let known = listing.and_then(|listing| listing.get_key_value(&*name));
            matched.extend(known.map(|(name, _)| name.as_ptr().addr()));
            let known = known.map_or(unlisted, |(_, entry)| *entry);
            path.replace_range(prefix.., &name);
            match disk::found(entry.metadata()) {
                Ok(Some(stat)) if stat.kind == Kind::Folder => folders.push((path.clone(), known, stat)),
                stat => self.visit(scope, &path, known, stat),
            }
        }
        for (name, known) in listing.into_iter().flatten() {
            if !matched.contains(&name.as_ptr().addr()) {
                self.visit(scope, &paths::join(folder, name), *known, Ok(None));
            }
        }
        let visit =
            |(path, known, stat): &(String, Entry, Stat)| self.visit(scope, path, *known, Ok(Some(*stat)));
        // A small walk is over before another thread would have woken.
        if seen < 128 {
            folders.iter().for_each(visit)
        } else {
            folders.par_iter().for_each(visit)
        }
        Ok(())
    }

    /// Records that what a folder held is gone, or, when the folder left coverage, out of sight.
    pub fn forget_below(&self, folder: &str, known: State, may_remain: bool) {
        for (name, entry) in self.tree.listing(folder).filter(|_| known.is_folder()).into_iter().flatten() {
            let path = paths::join(folder, name);
            let remains = may_remain
                && !matches!(disk::found(fs::symlink_metadata(paths::disk_path(self.root, &path))), Ok(None));
            self.forget_below(&path, entry.state, remains);
            let after = if remains { State::Hidden } else { State::Absent };
            self.findings.lock().push(Finding::new(&path, entry.state, after));
        }
    }
}

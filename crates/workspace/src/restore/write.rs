//! The writes of a restore. A file is only ever replaced by a rename, so it is wholly old or wholly
//! new, and other hard links to it keep their bytes.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use coppice_protocol::{Error, ErrorCode, RestoreId, Result, SkipReason};
use rayon::prelude::*;

use super::{Outcome, plan::Item};
use crate::{
    capture::read,
    disk::{self, Kind},
    paths::{self, TEMP_PREFIX},
    state::{Change, Id, State},
    store::Store,
};

pub(super) struct Writer<'a> {
    store: &'a Store,
    root: &'a Path,
    /// Where each new file or link waits.
    staged: BTreeMap<String, PathBuf>,
    has_work: bool,
    advance: &'a (dyn Fn() + Sync),
}

/// Whether a path is in a state that [`Writer::replace`] passes through.
pub(super) fn is_on_the_way(state: State, change: Change) -> bool {
    match state {
        State::Folder { .. } => change.before.is_folder() || change.after.is_folder(),
        State::Absent => change.before.is_folder() != change.after.is_folder(),
        _ => false,
    }
}

impl<'a> Writer<'a> {
    pub fn new(
        store: &'a Store,
        root: &'a Path,
        id: &RestoreId,
        outcome: &Outcome,
        advance: &'a (dyn Fn() + Sync),
    ) -> Self {
        let tag = Id::of(id.as_str().as_bytes()).to_string();
        let mut staged = BTreeMap::new();
        for (index, (path, item)) in outcome.iter().enumerate() {
            if item.writes() && item.change.after.id().is_some() {
                // Above every folder that this restore creates, removes or changes the mode of.
                let is_changed = |folder: &&str| {
                    outcome.get(*folder).is_some_and(|item| item.change.before != item.change.after)
                };
                let folder = paths::split(paths::ancestors(path).find(is_changed).unwrap_or(path)).0;
                let name = format!("{TEMP_PREFIX}{}-{index}", &tag[..12]);
                staged.insert(path.clone(), paths::disk_path(root, folder).join(name));
            }
        }
        Self { store, root, staged, has_work: outcome.values().any(Item::writes), advance }
    }

    pub fn has_work(&self) -> bool {
        self.has_work
    }

    /// Whether the staged file of `path` has been renamed into place.
    pub fn was_moved(&self, path: &str) -> bool {
        self.staged.get(path).is_some_and(|staged| disk::stat(staged).is_none())
    }

    /// Removes the staged files that were not used.
    pub fn clear(&self) {
        for staged in self.staged.values() {
            let _ = fs::remove_file(staged);
        }
    }

    /// A file that cannot be staged is marked as failed. A full disk stops everything.
    pub fn stage(&self, outcome: &mut Outcome) -> Result<()> {
        if !self.root.exists() {
            fs::create_dir(self.root).map_err(|cause| Error::io("create", self.root, cause))?;
        }
        let items: Vec<_> = outcome.iter_mut().filter(|(_, item)| item.writes()).collect();
        items.into_par_iter().with_min_len(4).try_for_each(|(path, item)| {
            let Some((staged, id)) = self.staged.get(path).zip(item.change.after.id()) else { return Ok(()) };
            let Some(bytes) = self.store.try_content(id)? else {
                item.skip = Some(SkipReason::Damaged);
                return Ok(());
            };
            let _ = fs::remove_file(staged);
            let written = match item.change.after {
                State::File { mode, .. } => {
                    disk::create_file(staged, &bytes, mode, Some(&paths::disk_path(self.root, path)))
                }
                _ => disk::create_link(staged, &bytes),
            };
            match written {
                Err(cause)
                    if matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) =>
                {
                    let message = format!("The disk is too full to write {path}, so nothing was restored.");
                    return Err(
                        Error::new(ErrorCode::Storage, message).with_hint("Free some space and try again.")
                    );
                }
                written => fail_on(item, written),
            }
            (self.advance)();
            Ok(())
        })
    }

    /// Marks what fails, and goes on with the rest.
    pub fn replace(&self, outcome: &mut Outcome) {
        let place = |path: &str| paths::disk_path(self.root, path);
        let is_folder = |path: &str| matches!(disk::stat_direct(self.root, path), Ok(Some(stat)) if stat.kind == Kind::Folder);
        let mut items: Vec<(&String, &mut Item)> =
            outcome.iter_mut().filter(|(_, item)| item.writes()).collect();

        // A read-only folder that changes anyway is opened up for the time being.
        for (path, item) in &items {
            if let State::Folder { mode } = item.change.before
                && mode & 0o700 != 0o700
                && is_folder(path)
            {
                let _ = disk::set_mode(&place(path), mode | 0o700);
            }
        }
        // Removals come first: where case is ignored, they free the names that are about to be used.
        for (path, item) in items.iter_mut().rev() {
            let Change { before, after } = item.change;
            if before == State::Absent || after != State::Absent && before.is_folder() == after.is_folder() {
                continue;
            }
            let remove = if before.is_folder() { fs::remove_dir } else { fs::remove_file };
            let removed = self.expect(path, before).and_then(|()| remove(place(path)));
            if let (Err(_), State::Folder { mode }) = (&removed, before)
                && is_folder(path)
            {
                let _ = disk::set_mode(&place(path), mode);
            }
            fail_on(item, removed);
            (self.advance)();
        }
        let create = |(path, item): &mut (&String, &mut Item)| {
            let Change { before, after } = item.change;
            let created = match (self.staged.get(*path), after) {
                (Some(staged), _) => {
                    let replaced = if before.is_folder() { State::Absent } else { before };
                    self.expect(path, replaced).and_then(|()| fs::rename(staged, place(path)))
                }
                (None, State::Folder { mode }) if !before.is_folder() => self
                    .expect(path, State::Absent)
                    .and_then(|()| fs::create_dir(place(path)))
                    .and_then(|()| disk::set_mode(&place(path), mode | 0o700)),
                (None, _) => return,
            };
            fail_on(item, created);
            (self.advance)();
        };
        // New names need their folders and may collide, so they go in order. Replacing a file waits for the disk.
        let (old, new): (Vec<_>, Vec<_>) = (items.iter_mut().filter(|(_, item)| item.writes()))
            .partition(|(_, item)| item.change.before.id().is_some() && item.change.after.id().is_some());
        new.into_iter().for_each(create);
        old.into_par_iter().with_min_len(4).for_each(create);
        for (path, item) in items.iter_mut().rev().filter(|(_, item)| item.writes()) {
            if let State::Folder { mode } = item.change.after {
                fail_on(
                    item,
                    self.expect(path, State::Folder { mode })
                        .and_then(|()| disk::set_mode(&place(path), mode)),
                );
            }
        }
    }

    /// The last look before a write: `path` is as planned, and no link leads to it.
    fn expect(&self, path: &str, planned: State) -> io::Result<()> {
        let now = read::observe(self.store, self.root, path).map_err(io::Error::other)?;
        if now != planned && !(now.is_folder() && planned.is_folder()) {
            return Err(io::Error::other("it changed during the restore"));
        }
        if planned != State::Absent {
            return Ok(());
        }
        let parent = disk::stat_direct(self.root, paths::split(path).0)?;
        if parent.is_none_or(|stat| stat.kind != Kind::Folder) {
            return Err(io::Error::other("its folder is missing"));
        }
        // The kernel may still remember another spelling of a name that was just freed. Creating
        // something there gets the file system's own answer.
        let place = paths::disk_path(self.root, path);
        if disk::stat(&place).is_some()
            && fs::create_dir(&place).and_then(|()| fs::remove_dir(&place)).is_err()
        {
            return Err(io::Error::other("a name that differs only in case is taken"));
        }
        Ok(())
    }
}

fn fail_on(item: &mut Item, result: io::Result<()>) {
    if let Err(cause) = result {
        item.skip = Some(SkipReason::Failed(cause.to_string()));
    }
}

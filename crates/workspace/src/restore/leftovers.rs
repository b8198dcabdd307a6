//! What a restore cannot take back although no write of its own is skipped, so that it is named.

use std::collections::BTreeSet;

use coppice_protocol::{Result, UncoveredReason::*};

use crate::{
    capture::read,
    disk, paths,
    state::{self, Change, State},
    store::log::{self, Logged},
    tracker::Tracker,
};

/// Past this many new things in it, a folder is named instead.
const LISTED_NEWCOMERS: usize = 10;

impl Tracker {
    /// `changes` are those being taken back, oldest first, whether they matter or not.
    pub(super) fn leftovers(&self, changes: &[Logged]) -> Result<BTreeSet<String>> {
        let (root, mut left) = (&self.options.root, BTreeSet::new());
        let is_repository = |logged: &&Logged| paths::split(&logged.path).1 == ".git";
        let repositories = changes.iter().filter(is_repository).map(|it| (it.path.clone(), it.change));
        for (path, change) in state::fold(repositories) {
            let exists = disk::stat(&paths::disk_path(root, &path)).is_some();
            if change.before == if exists { State::Absent } else { State::Uncovered(Reserved) } {
                left.insert(path);
            }
        }
        for Logged { node, path, change: Change { before, after }, .. } in changes {
            match after {
                State::Uncovered(OverBudget | Unreadable) if before.is_folder() => {
                    let newcomers = self.newcomers(*node, path)?;
                    // A locked folder is listed for its own mode.
                    if newcomers.len() > LISTED_NEWCOMERS && *after == State::Uncovered(OverBudget) {
                        left.insert(path.clone());
                    } else {
                        left.extend(newcomers);
                    }
                }
                State::Uncovered(Excluded | Reserved)
                    if before.id().is_some() && read::observe(&self.store, root, path)? != *before =>
                {
                    left.insert(path.clone());
                }
                _ => {}
            }
        }
        Ok(left)
    }

    /// What `top` holds now and did not before `node` took it out of coverage.
    fn newcomers(&self, node: i64, top: &str) -> Result<Vec<String>> {
        let (root, held) = (&self.options.root, log::net(self.store.changes_of_nodes(&[node])?));
        let inner = paths::below(&held, top).filter(|(_, change)| change.before.is_folder());
        let mut newcomers = Vec::new();
        for folder in inner.map(|(path, _)| path.as_str()).chain([top]) {
            let _unlocked = disk::Unlocked::new(root, folder);
            if !matches!(disk::stat_direct(root, folder), Ok(Some(stat)) if stat.kind == disk::Kind::Folder) {
                continue;
            }
            for entry in std::fs::read_dir(paths::disk_path(root, folder)).into_iter().flatten().flatten() {
                let path = paths::join(folder, &paths::escape(entry.file_name().as_encoded_bytes()));
                newcomers.extend((!held.contains_key(&path)).then_some(path));
            }
        }
        Ok(newcomers)
    }
}

//! A last look at what a command pushes out of coverage, so that what it did there can be taken back.

use coppice_protocol::{Result, UncoveredReason};

use super::{read, walk::Finding};
use crate::{
    disk, paths,
    state::{ChangeMap, State},
    store::is_disk_full,
    tracker::Tracker,
};

/// No more contents are stored once one capture has saved this much.
const MAX_FOLLOWED_BYTES: u64 = 1 << 30;

impl Tracker {
    /// The paths that leave coverage and may have changed too. The tree must not show `findings` yet.
    pub(super) fn leaving(&mut self, findings: &[Finding]) -> Result<Vec<String>> {
        let mut leaving = Vec::new();
        if !self.steps.any_command() {
            return Ok(leaving);
        }
        for Finding { path, before, after, .. } in findings {
            if before.id().is_some() && !after.state.is_known()
                || before.is_folder() && after.state == State::Hidden
            {
                let known = self.tree.get(&self.store, path)?.stamp;
                let stat = disk::stat(&paths::disk_path(&self.options.root, path));
                if !stat.is_some_and(|stat| known.proves(stat.stamp)) {
                    leaving.push(path.clone());
                }
            }
        }
        Ok(leaving)
    }

    /// Logs the real state of each path that did change, or else why it cannot be saved. The tree
    /// goes on showing them as uncovered.
    pub(super) fn follow(&mut self, leaving: &[String], changes: &mut ChangeMap) -> Result<()> {
        let (store, root, mut bytes) = (&*self.store, &self.options.root, 0);
        for path in leaving {
            let Some(change) = changes.get_mut(path).filter(|change| !change.after.is_known()) else {
                continue;
            };
            let now = read::observe(store, root, path)?;
            if now == change.before || now.is_folder() && change.after != State::Hidden {
                continue;
            }
            change.after = match self.ban(path) {
                Some(reason) => State::Uncovered(reason),
                None if now.id().is_none() => now,
                None if bytes > MAX_FOLLOWED_BYTES => State::Uncovered(UncoveredReason::TooLarge),
                None => match read::rescue(store, root, path) {
                    Err(error) if is_disk_full(&error) => State::Uncovered(UncoveredReason::TooLarge),
                    rescued => rescued?,
                },
            };
            bytes += disk::stat(&paths::disk_path(root, path)).map_or(0, |stat| stat.size);
            // A replay of this change would bring the path back into coverage.
            self.must_save = true;
        }
        Ok(())
    }
}

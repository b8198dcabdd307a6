//! Finds what the person may have saved while a command ran.
//!
//! No system tells an ordinary user which process wrote a file, so time has to do. A command writes
//! as it starts, as it ends, or many files at once. A person saves a few while waiting for it.

use coppice_protocol::Timestamp;

use super::steps::{Claim, Open};
use crate::{
    disk, paths,
    state::{ChangeMap, State},
    tracker::Tracker,
};

const START_MILLIS: Timestamp = 2000;
const END_MILLIS: Timestamp = 1000;
/// So many files, written within [`BURST_MILLIS`] of one of them, are a program's.
const BURST_FILES: usize = 10;
const BURST_MILLIS: Timestamp = 1000;

impl Tracker {
    /// Takes out of the changes of `commands` those that look like a person's saves.
    pub(super) fn take_saves(
        &self,
        changes: &mut ChangeMap,
        commands: &[&Open],
        now: Timestamp,
        ends: &dyn Fn(&Open) -> bool,
    ) -> ChangeMap {
        let last_quiet = |open: &&Open| match open.dead {
            true => open.last_beat - END_MILLIS,
            // Another program reports the end of its call late.
            false if ends(open) || open.record.within.is_some() => now - END_MILLIS,
            false => now,
        };
        let from = commands.iter().map(|open| open.record.started + START_MILLIS).max().unwrap_or(now);
        let until = commands.iter().map(last_quiet).min().unwrap_or(now);
        if from >= until || commands.iter().any(|open| open.record.claim != Claim::Command) {
            return ChangeMap::new();
        }
        // Taking back a deletion loses nothing.
        let written = changes.iter().filter(|(_, change)| matches!(change.after, State::File { .. }));
        let changed = |path: &str| Some(disk::stat(&paths::disk_path(&self.options.root, path))?.changed);
        let mut times: Vec<_> =
            written.filter_map(|(path, _)| Some((changed(path)?, path.clone()))).collect();
        times.sort();
        let before = |time: Timestamp| times.partition_point(|(other, _)| *other < time);
        let is_lone =
            |time: Timestamp| before(time + BURST_MILLIS) - before(time - BURST_MILLIS) < BURST_FILES;
        let saves = times
            .iter()
            .filter(|(time, path)| (from..=until).contains(time) && is_lone(*time) && !self.is_output(path));
        saves.filter_map(|(_, path)| changes.remove_entry(path)).collect()
    }

    /// Of the ignored files, people edit the settings, and commands write the logs and databases.
    fn is_output(&self, path: &str) -> bool {
        let name = paths::split(path).1;
        let is_setting = name.starts_with(".env") || name.contains(".local.");
        let scope = self.rules.scope_at(path, |folder| self.tree.uncovered.contains_key(folder));
        let is_ignored =
            scope.ok().is_none_or(|scope| scope.ignores(&paths::disk_path(&self.options.root, path), false));
        is_ignored && !is_setting
    }
}

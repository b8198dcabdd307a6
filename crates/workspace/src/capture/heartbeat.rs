//! Bounds a killed step in time. Commands die with Coppice, so what changed after a step's last sign
//! of life is not the step's.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    path::Path,
    sync::{Arc, Weak},
    time::{Duration, SystemTime},
};

use coppice_protocol::Timestamp;
use parking_lot::Mutex;

use crate::{
    disk::{self, Kind},
    paths,
    state::{ChangeMap, State},
};

/// How long after its first write another program may report a step. It covers coarse file times too.
const REPORT_MILLIS: Timestamp = 2000;
const BEAT: Duration = Duration::from_secs(1);
/// Covers the time to the next beat, and a command's last moments.
const MARGIN_MILLIS: Timestamp = 2500;

/// Touches files once a second, for as long as they stay open. Its thread runs while there are any.
#[derive(Default)]
pub(super) struct Heartbeat(Arc<Mutex<Vec<Weak<File>>>>);

pub(super) fn beat(file: &File) {
    let _ = file.set_modified(SystemTime::now());
}

impl Heartbeat {
    pub fn keep(&self, file: &Arc<File>) -> std::io::Result<()> {
        let mut files = self.0.lock();
        if files.is_empty() {
            let shared = self.0.clone();
            std::thread::Builder::new().name("heartbeat".into()).spawn(move || {
                loop {
                    std::thread::sleep(BEAT);
                    let mut files = shared.lock();
                    files.retain(|file| file.upgrade().inspect(|file| beat(file)).is_some());
                    if files.is_empty() {
                        return;
                    }
                }
            })?;
        }
        files.push(Arc::downgrade(file));
        Ok(())
    }
}

/// The paths among `changes` that had last changed well before a step began.
pub(super) fn too_early(root: &Path, changes: &ChangeMap, started: Timestamp) -> HashSet<String> {
    let is_early = |path: &&String| {
        // A deletion shows in the time of its folder, and a folder's move not in that of what it holds.
        let mut nearest = [path.as_str()].into_iter().chain(paths::ancestors(path).rev()).chain([""]);
        let stat = nearest.find_map(|path| disk::stat(&paths::disk_path(root, path)));
        stat.is_some_and(|stat| stat.changed < started - REPORT_MILLIS)
            && !paths::ancestors(path).any(|folder| changes.contains_key(folder))
    };
    changes.keys().filter(is_early).cloned().collect()
}

/// The paths among `changes` that changed after a step had died.
pub(super) fn too_late(
    root: &Path,
    changes: &ChangeMap,
    started: Timestamp,
    last_beat: Timestamp,
) -> HashSet<String> {
    let stat = |path: &str| disk::stat(&paths::disk_path(root, path));
    let is_late = |path: &str| stat(path).is_some_and(|stat| stat.changed > last_beat + MARGIN_MILLIS);
    let mut changes_in = HashMap::<&str, usize>::new();
    for path in changes.keys() {
        *changes_in.entry(paths::split(path).0).or_default() += 1;
    }
    let deleted_late = |path: &str| {
        let is_folder = |folder: &&str| stat(folder).is_some_and(|stat| stat.kind == Kind::Folder);
        let folder = paths::ancestors(path).rev().find(is_folder).unwrap_or_default();
        // Any other change there could be what moved the folder's time, and in doubt a file comes back.
        is_late(folder) && changes_in.get(folder) == Some(&1)
    };
    // What a folder holds keeps its old times when the folder is moved.
    let moved_in_late = |path: &str| {
        stat(path).is_some_and(|stat| stat.changed < started) && paths::ancestors(path).any(is_late)
    };
    let late = changes.iter().filter(|(path, change)| match change.after {
        State::Absent => deleted_late(path),
        _ => is_late(path) || moved_in_late(path),
    });
    late.map(|(path, _)| path.clone()).collect()
}

//! Whether the files in a folder have changed, without a look at each.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::LazyLock,
    time::SystemTime,
};

use parking_lot::Mutex;

use super::watch::Watcher;

/// Differs once a file that lies directly in the folder may have changed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct FolderVersion {
    events: u64,
    /// When it was made and changed, which tells it from a folder that was put in its place.
    times: [Option<SystemTime>; 2],
}

struct Folders {
    watcher: Watcher,
    /// By folder, its place in `events`, which is its name to the watcher.
    numbers: HashMap<PathBuf, usize>,
    events: Vec<u64>,
}

/// One for the process, since the system allows few watchers.
static FOLDERS: LazyLock<Option<Mutex<Folders>>> = LazyLock::new(|| {
    Some(Mutex::new(Folders { watcher: Watcher::start()?, numbers: HashMap::new(), events: Vec::new() }))
});

/// `None` where no watcher can tell. A missing folder has a version too.
pub fn folder_version(folder: &Path) -> Option<FolderVersion> {
    let Ok(folder) = folder.canonicalize() else { return Some(FolderVersion::default()) };
    let Folders { watcher, numbers, events } = &mut *FOLDERS.as_ref()?.lock();
    let number = *numbers.entry(folder.clone()).or_insert(events.len());
    events.resize(numbers.len(), 0);
    watcher.watch(&folder, &number.to_string());
    let mut paths = HashSet::new();
    if !watcher.drain(&mut paths) {
        events.iter_mut().for_each(|count| *count += 1);
    }
    for touched in paths.iter().filter_map(|path| path.split('/').next()?.parse::<usize>().ok()) {
        events[touched] += 1;
    }
    let metadata = folder.metadata().ok().filter(|_| !watcher.is_blind())?;
    Some(FolderVersion { events: events[number], times: [metadata.created().ok(), metadata.modified().ok()] })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_version_holds_until_a_file_is_written_in_place_or_the_folder_is_replaced() {
        let top = tempfile::tempdir().unwrap();
        let (folder, mut versions) = (top.path().join("notes"), Vec::new());
        let write =
            |text| std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(folder.join("a.md"), text));
        let mut look = || {
            let version = folder_version(&folder).unwrap();
            assert!(!versions.contains(&version) && folder_version(&folder) == Some(version));
            versions.push(version);
        };
        look();
        for (text, replaces) in [("one", false), ("two", false), ("six", true), ("ten", false)] {
            if replaces {
                std::fs::remove_dir_all(&folder).unwrap();
            }
            write(text).unwrap();
            look();
        }
    }
}

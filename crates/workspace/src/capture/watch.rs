//! Names the paths that may have changed since it was last asked.
//!
//! Linux queues an inotify event before the call that caused it returns. So emptying the queue is
//! a complete barrier, with no thread, no marker file and no wait. Other systems promise no such
//! order, and have no watcher: every capture there is a scan.

use std::{collections::HashSet, path::Path};

use coppice_protocol::{Error, ErrorCode, Result};

#[cfg(target_os = "linux")]
pub(crate) use inotify::Watcher;
#[cfg(not(target_os = "linux"))]
pub(crate) use none::Watcher;

/// Tries the watcher on a file that it writes in `scratch`, and describes it. An error means only
/// that checkpoints will be slower.
pub fn check_watcher(scratch: &Path) -> Result<String> {
    if !cfg!(target_os = "linux") {
        return Ok("none on this system; checkpoints around commands use a parallel scan".into());
    }
    let unusable = |cause: &str| {
        Error::new(ErrorCode::Io, format!("The file watcher {cause}, so checkpoints use a slower scan."))
            .with_hint(
                "On a local disk, raise fs.inotify.max_user_watches and fs.inotify.max_user_instances.",
            )
    };
    let mut watcher = Watcher::start().ok_or_else(|| unusable("cannot start"))?;
    let name = format!("{}{}", crate::paths::TEMP_PREFIX, coppice_db::new_id::<String>());
    let (probe, mut seen) = (scratch.join(&name), HashSet::new());
    watcher.watch(scratch, "scratch");
    let written = std::fs::write(&probe, "").and_then(|()| std::fs::remove_file(&probe));
    written.map_err(|cause| Error::io("write", &probe, cause))?;
    if !watcher.drain(&mut seen) || !seen.contains(&format!("scratch/{name}")) {
        return Err(unusable(&format!("cannot follow {}", scratch.display())));
    }
    Ok(match std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches") {
        Ok(limit) => format!("inotify, for up to {} folders", limit.trim()),
        Err(_) => "inotify".into(),
    })
}

#[cfg(target_os = "linux")]
mod inotify {
    use std::{
        collections::{HashMap, HashSet},
        mem::MaybeUninit,
        os::fd::OwnedFd,
        path::Path,
        sync::atomic::{AtomicBool, Ordering::Relaxed},
    };

    use parking_lot::Mutex;
    use rustix::{
        fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
        io::Errno,
    };

    use crate::paths;

    /// File systems that only this kernel writes: ext4, btrfs, xfs, tmpfs, f2fs, zfs, overlay, bcachefs.
    const LOCAL: [u32; 8] =
        [0xEF53, 0x9123_683E, 0x5846_5342, 0x0102_1994, 0xF2F5_2010, 0x2FC1_2FC1, 0x794C_7630, 0xCA45_1A4E];

    pub(crate) struct Watcher {
        queue: OwnedFd,
        folders: Mutex<HashMap<i32, String>>,
        blind: AtomicBool,
    }

    impl Watcher {
        pub fn start() -> Option<Self> {
            let queue = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).ok()?;
            Some(Self { queue, folders: Mutex::default(), blind: false.into() })
        }

        /// Watches one folder. One that has moved keeps its watch and takes its new path.
        pub fn watch(&self, place: &Path, path: &str) {
            // A write through `mmap` shows only as a close. Reads show as nothing.
            let events = WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MOVE
                | WatchFlags::MODIFY
                | WatchFlags::ATTRIB
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::MOVE_SELF
                | WatchFlags::DELETE_SELF
                | WatchFlags::ONLYDIR
                | WatchFlags::DONT_FOLLOW;
            let is_local = rustix::fs::statfs(place).map(|volume| LOCAL.contains(&(volume.f_type as u32)));
            match (inotify::add_watch(&self.queue, place, events), is_local) {
                (Ok(watch), Ok(true)) => drop(self.folders.lock().insert(watch, path.to_owned())),
                // The parent's watch reports when such a folder comes back or opens up.
                (Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS), _) | (_, Err(Errno::NOENT)) => {}
                _ => self.blind.store(true, Relaxed),
            }
        }

        /// Whether some folder could not be watched, because of a limit or its file system.
        pub fn is_blind(&self) -> bool {
            self.blind.load(Relaxed)
        }

        /// Adds the paths with events to `paths`. False if there may be others.
        pub fn drain(&mut self, paths: &mut HashSet<String>) -> bool {
            let mut complete = !self.is_blind();
            let folders = self.folders.get_mut();
            let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
            let mut reader = inotify::Reader::new(&self.queue, &mut buffer);
            // A writer that never pauses must not keep this loop going.
            for _ in 0..200_000 {
                let event = match reader.next() {
                    Ok(event) => event,
                    Err(cause) => return complete && cause == Errno::AGAIN,
                };
                complete &= !event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
                match (folders.get(&event.wd()), event.file_name()) {
                    (Some(folder), Some(name)) => {
                        paths.insert(paths::join(folder, &paths::escape(name.to_bytes())));
                    }
                    // Nobody watches the root's parent.
                    (Some(folder), None) => complete &= !folder.is_empty(),
                    (None, _) => {}
                }
                if event.events().contains(ReadFlags::IGNORED) {
                    folders.remove(&event.wd());
                }
            }
            false
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod none {
    use std::{collections::HashSet, path::Path};

    pub(crate) enum Watcher {}

    impl Watcher {
        pub fn start() -> Option<Self> {
            None
        }

        pub fn watch(&self, _: &Path, _: &str) {
            match *self {}
        }

        pub fn is_blind(&self) -> bool {
            match *self {}
        }

        pub fn drain(&mut self, _: &mut HashSet<String>) -> bool {
            match *self {}
        }
    }
}

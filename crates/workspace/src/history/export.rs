//! A copy of the workspace at a checkpoint, in a scratch folder.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_protocol::{CheckpointId, Error, Result, Uncovered};

use super::changes;
use crate::{
    capture::read,
    disk::{self, Kind, Stamp},
    paths,
    state::State,
    store::Store,
    tracker::Tracker,
};

/// Dropping it leaves the folder for its owner to remove.
pub struct Export {
    store: Arc<Store>,
    copy: Arc<parking_lot::Mutex<Copy>>,
    uncovered: Vec<Uncovered>,
}

struct Copy {
    folder: PathBuf,
    seq: i64,
    /// What each path should hold, and the stamp of the file when it last did.
    entries: BTreeMap<String, (State, Stamp)>,
}

impl Export {
    /// Writes nothing yet.
    pub(crate) fn new(tracker: &mut Tracker, folder: PathBuf) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
        let folder = dunce::canonicalize(&folder).map_err(|cause| Error::io("open", &folder, cause))?;
        if !fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::invalid(format!("{} is not an empty folder.", folder.display())));
        }
        let all = tracker.tree.all(&tracker.store)?;
        let entries =
            all.map(|(folder, name, state)| (paths::join(folder, name), (state, Stamp::NONE))).collect();
        let copy = Arc::new(Copy { folder, seq: tracker.head, entries }.into());
        Ok(Self { store: tracker.store.clone(), copy, uncovered: tracker.uncovered() })
    }

    /// What the workspace has and the copy lacks, such as dependency folders. Whatever is put at
    /// these paths in the copy is left alone.
    pub fn uncovered(&self) -> &[Uncovered] {
        &self.uncovered
    }

    /// Makes the copy that of another checkpoint. Only files that differ are written, including any
    /// that a command changed in the copy. Files that a command added, such as build output, stay.
    pub async fn move_to(&mut self, checkpoint: &CheckpointId) -> Result<()> {
        let (store, copy, checkpoint) = (self.store.clone(), self.copy.clone(), checkpoint.clone());
        coppice_db::blocking(move || copy.lock().move_to(&store, store.seq_of(&checkpoint)?)).await
    }
}

impl Copy {
    fn move_to(&mut self, store: &Store, seq: i64) -> Result<()> {
        for (path, change) in changes::between(store, self.seq, seq)? {
            if !paths::is_outside(&path) && change.before != change.after {
                self.entries.insert(path, (change.after, Stamp::NONE));
            }
        }
        self.seq = seq;
        // In order, so every folder on the way to a path is real by the time that the path is written.
        for (path, (state, stamp)) in self.entries.iter_mut().filter(|(_, (state, _))| state.is_known()) {
            let place = paths::disk_path(&self.folder, path);
            let stat = disk::stat(&place);
            let is_right = match (*state, stat) {
                (State::Absent, _) => !matches!(disk::stat_direct(&self.folder, path), Ok(Some(_))),
                (_, None) => false,
                (State::Folder { .. }, Some(stat)) => stat.kind == Kind::Folder,
                (_, Some(stat)) => {
                    stamp.proves(stat.stamp) || read::observe(store, &self.folder, path)? == *state
                }
            };
            if is_right {
                *stamp = stat.map_or(Stamp::NONE, |stat| stat.lasting_stamp());
                continue;
            }
            // A file tool's write in an uncovered folder has no place in the copy.
            let parent = disk::stat_direct(&self.folder, paths::split(path).0);
            if matches!(parent, Ok(Some(stat)) if stat.kind == Kind::Folder) {
                let bytes = state.id().map(|id| store.content(id)).transpose()?.unwrap_or_default();
                write(&place, *state, &bytes).map_err(|cause| Error::io("write", &place, cause))?;
            }
        }
        self.entries.retain(|_, (state, _)| *state != State::Absent);
        Ok(())
    }
}

fn write(place: &Path, state: State, bytes: &[u8]) -> io::Result<()> {
    match disk::stat(place).map(|stat| stat.kind) {
        Some(Kind::Folder) => fs::remove_dir_all(place)?,
        Some(_) => fs::remove_file(place)?,
        None => {}
    }
    match state {
        State::File { mode, .. } => disk::create_file(place, bytes, mode, None),
        State::Link { .. } => disk::create_link(place, bytes),
        State::Folder { mode } => fs::create_dir(place).and_then(|()| disk::set_mode(place, mode | 0o700)),
        _ => Ok(()),
    }
}

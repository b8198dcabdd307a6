//! Reads files, and stores the contents that are new.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
    sync::{
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
};

use coppice_protocol::{Error, Result, UncoveredReason};
use parking_lot::Mutex;
use rayon::prelude::*;
use sha1::Digest;

use super::{progress::Meter, tree::Entry, walk::Finding};
use crate::{
    disk::{self, Kind, Stat},
    paths,
    state::{Id, State},
    store::{Batch, MAX_FILE_BYTES, Object, SMALL_FILE_BYTES, Store},
};

/// Past this many files, looking each one up to skip it or make a delta costs more than it saves.
const BULK_FILES: usize = 256;
const BATCH_BYTES: usize = 2 << 20;

/// What to do with a content.
#[derive(Clone, Copy)]
enum Keep {
    Nothing,
    /// Store it, unless it is this one.
    Whole(Option<Id>),
    /// The same, but as a delta against this one if that is smaller.
    Delta(Option<Id>),
}

enum Content {
    Small(Vec<u8>),
    /// Streamed, and compressed only if it is to be stored.
    Large(Id, Option<Object>),
}

fn load(place: &Path, stat: Stat, keep: Keep) -> io::Result<(Stat, Content)> {
    if stat.kind == Kind::Link {
        return Ok((stat, Content::Small(disk::read_link(place)?)));
    }
    let (mut file, stat) = disk::open(place)?;
    // Only a delta needs the whole content at once.
    if stat.size <= if matches!(keep, Keep::Delta(_)) { SMALL_FILE_BYTES } else { 1 << 20 } {
        let mut bytes = Vec::with_capacity(stat.size as usize);
        file.take(stat.size).read_to_end(&mut bytes)?;
        return Ok((stat, Content::Small(bytes)));
    }
    if stat.size > MAX_FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    if !matches!(keep, Keep::Whole(None) | Keep::Delta(None)) {
        let id = stream(&mut file, stat.size, &mut io::sink())?;
        if !matches!(keep, Keep::Whole(Some(old)) | Keep::Delta(Some(old)) if old != id) {
            return Ok((stat, Content::Large(id, None)));
        }
        file.rewind()?;
    }
    let mut encoder = Object::encoder()?;
    let id = stream(&mut file, stat.size, &mut encoder)?;
    Ok((stat, Content::Large(id, Some(Object::compressed(id, stat.size, encoder.finish()?)))))
}

fn stream(file: &mut File, size: u64, out: &mut impl Write) -> io::Result<Id> {
    let mut hasher = Id::hasher(size);
    let mut buffer = vec![0; 256 * 1024];
    for start in (0..size).step_by(buffer.len()) {
        let length = buffer.len().min((size - start) as usize);
        file.read_exact(&mut buffer[..length])?;
        hasher.update(&buffer[..length]);
        out.write_all(&buffer[..length])?;
    }
    Ok(Id(hasher.finalize().into()))
}

fn read(store: &Store, place: &Path, stat: Stat, keep: Keep) -> Result<(Entry, Option<Object>)> {
    let (stat, content) = match load(place, stat, keep) {
        Ok(loaded) => loaded,
        Err(cause) => {
            let state = match cause.kind() {
                _ if disk::is_gone(&cause) => State::Absent,
                io::ErrorKind::FileTooLarge => State::Uncovered(UncoveredReason::TooLarge),
                _ => State::Uncovered(UncoveredReason::Unreadable),
            };
            return Ok((state.into(), None));
        }
    };
    let (id, object) = match content {
        Content::Large(id, object) => (id, object),
        Content::Small(bytes) => match (Id::of(&bytes), keep) {
            (id, Keep::Whole(old)) if old != Some(id) => (id, Some(Object::whole(id, &bytes)?)),
            (id, Keep::Delta(old)) if old != Some(id) => (id, store.pack(id, bytes, old)?),
            (id, _) => (id, None),
        },
    };
    let state =
        if stat.kind == Kind::Link { State::Link { id } } else { State::File { id, mode: stat.mode } };
    Ok((Entry { state, stamp: stat.lasting_stamp() }, object))
}

/// Completes the unread findings. Returns the contents that remain to be committed; the rest went
/// in short transactions along the way.
pub(super) fn read_all(store: &Store, root: &Path, findings: &mut [Finding], meter: &Meter) -> Result<Batch> {
    let mut unread: Vec<&mut Finding> =
        findings.iter_mut().filter(|finding| finding.unread.is_some()).collect();
    let (total, done) = (unread.len(), AtomicUsize::new(0));
    let bytes: u64 = unread.iter().filter_map(|finding| Some(finding.unread?.size)).sum();
    let keep = if total > BULK_FILES { Keep::Whole } else { Keep::Delta };
    let complete = |finding: &mut &mut Finding| -> Result<Option<Object>> {
        let Some(stat) = finding.unread.take() else { return Ok(None) };
        let object;
        (finding.after, object) =
            read(store, &paths::disk_path(root, &finding.path), stat, keep(finding.before.id()))?;
        meter.show(done.fetch_add(1, Relaxed) + 1, total);
        Ok(object)
    };
    if bytes > SMALL_FILE_BYTES {
        return in_bulk(store, &mut unread, complete);
    }
    let objects: Result<Vec<_>> = match total {
        ..8 => unread.iter_mut().map(complete).collect(),
        _ => unread.par_iter_mut().map(complete).collect(),
    };
    let mut batch = Batch::default();
    objects?.into_iter().flatten().for_each(|object| object.add_to(&mut batch));
    Ok(batch)
}

/// The pool's threads go on compressing while this one waits for the disk.
fn in_bulk<T: Send>(
    store: &Store,
    files: &mut [T],
    complete: impl Fn(&mut T) -> Result<Option<Object>> + Sync,
) -> Result<Batch> {
    let (sender, full) = mpsc::sync_channel(1);
    let pending = Mutex::new(Batch::default());
    let produce = |sender: &mut mpsc::SyncSender<Batch>, file: &mut T| {
        let Some(object) = complete(file)? else { return Ok(()) };
        let mut batch = pending.lock();
        object.add_to(&mut batch);
        match batch.bytes {
            ..BATCH_BYTES => Ok(()),
            _ => sender.send(std::mem::take(&mut *batch)).map_err(Error::internal),
        }
    };
    std::thread::scope(|threads| {
        let producers = threads.spawn(|| files.par_iter_mut().try_for_each_with(sender, produce));
        store.commit_all(full)?;
        producers.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    Ok(pending.into_inner())
}

fn look(store: &Store, root: &Path, path: &str, keep: Keep) -> Result<State> {
    let stat = match disk::stat_direct(root, path) {
        Ok(Some(stat)) => stat,
        Ok(None) => return Ok(State::Absent),
        Err(_) => return Ok(State::Uncovered(UncoveredReason::Unreadable)),
    };
    match stat.kind {
        Kind::Folder => Ok(State::Folder { mode: stat.mode }),
        Kind::Special => Ok(State::Uncovered(UncoveredReason::Special)),
        Kind::File | Kind::Link => {
            let (entry, object) = read(store, &paths::disk_path(root, path), stat, keep)?;
            let mut batch = Batch::default();
            object.into_iter().for_each(|object| object.add_to(&mut batch));
            store.commit(batch).map(|()| entry.state)
        }
    }
}

/// As [`look`], even if the owner's right to read it has been taken away.
fn look_unlocked(store: &Store, root: &Path, path: &str, keep: Keep) -> Result<State> {
    let state = look(store, root, path, keep)?;
    if state != State::Uncovered(UncoveredReason::Unreadable) {
        return Ok(state);
    }
    let unlocked = disk::Unlocked::new(root, path);
    Ok(match (look(store, root, path, keep)?, unlocked.mode_of(&paths::disk_path(root, path))) {
        (State::File { id, .. }, Some(mode)) => State::File { id, mode },
        (State::Folder { .. }, Some(mode)) => State::Folder { mode },
        (state, _) => state,
    })
}

/// What is at `path` now, covered or not, locked or not.
pub(crate) fn observe(store: &Store, root: &Path, path: &str) -> Result<State> {
    look_unlocked(store, root, path, Keep::Nothing)
}

/// As [`observe`], and stores the content.
pub(crate) fn rescue(store: &Store, root: &Path, path: &str) -> Result<State> {
    look_unlocked(store, root, path, Keep::Delta(None))
}

/// As [`rescue`], but leaves a locked path unread.
pub(crate) fn preserve(store: &Store, root: &Path, path: &str) -> Result<State> {
    look(store, root, path, Keep::Delta(None))
}

/// Before `path` is overwritten: makes sure that the store really holds its content.
pub(crate) fn secure(store: &Store, root: &Path, path: &str, state: State) -> Result<()> {
    match state.id() {
        Some(id) if store.stored(id)?.is_none() => look(store, root, path, Keep::Whole(None)).map(drop),
        _ => Ok(()),
    }
}

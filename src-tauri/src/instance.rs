//! One window for each data folder.
//!
//! The first launch holds a lock. A later one leaves a note beside it and waits until the note is
//! taken. Files need no D-Bus, work alike on every system, and are out of a sandboxed command's reach.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use coppice_db::FileLock;
use coppice_protocol::{Error, ErrorCode, Launch, Result, Show};
use tauri::AppHandle;

use crate::desktop::Desktop;

const POLL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(30);
const NOTE: &str = "json";

pub enum Start {
    First(Instance),
    HandedOver,
    /// The folder cannot be locked. The store needs locks too, so the window will say why.
    Unknown,
}

pub struct Instance {
    notes: PathBuf,
    _lock: FileLock,
}

pub fn start(folder: &Path, launch: &Launch) -> Result<Start> {
    let notes = folder.join("launches");
    let lead = || match FileLock::try_acquire(&folder.join("lock")) {
        Ok(lock) => lock.map(|_lock| Start::First(Instance { notes: notes.clone(), _lock })),
        Err(_) => Some(Start::Unknown),
    };
    if let Some(start) = lead() {
        return Ok(start);
    }

    let note = leave_note(&notes, launch)?;
    let deadline = Instant::now() + PATIENCE;
    let start = loop {
        thread::sleep(POLL / 4);
        // The lock comes first, since its holder may take the note and then end.
        match lead() {
            Some(start) => break Ok(start),
            None if !note.exists() => break Ok(Start::HandedOver),
            None if Instant::now() < deadline => {}
            None => {
                let error = Error::new(ErrorCode::Busy, "Coppice is already running and does not answer.");
                break Err(error.with_hint("End the program coppice-desktop, then try again."));
            }
        }
    };
    _ = fs::remove_file(note);
    start
}

fn leave_note(notes: &Path, launch: &Launch) -> Result<PathBuf> {
    coppice_db::create_private_dir(notes)?;
    let draft = notes.join(coppice_db::new_id::<String>());
    let note = draft.with_extension(NOTE);
    fs::write(&draft, serde_json::to_vec(launch).map_err(Error::internal)?)
        .and_then(|()| fs::rename(&draft, &note))
        .map_err(|cause| Error::io("write", &note, cause))?;
    Ok(note)
}

impl Instance {
    pub async fn receive(self: Arc<Self>, app: AppHandle) {
        loop {
            tokio::time::sleep(POLL).await;
            let paths = fs::read_dir(&self.notes).into_iter().flatten().flatten().map(|entry| entry.path());
            for launch in paths.filter(|path| path.extension() == Some(NOTE.as_ref())).filter_map(take) {
                Desktop::raise(&app, launch.folder.map(Show::Folder));
            }
        }
    }
}

/// An old note was left by a launch that was killed while it waited.
fn take(note: PathBuf) -> Option<Launch> {
    let age = note.metadata().and_then(|note| note.modified()).ok()?.elapsed().unwrap_or_default();
    let content = fs::read(&note).ok()?;
    fs::remove_file(note).ok()?;
    serde_json::from_slice(&content).ok().filter(|_| age < PATIENCE)
}

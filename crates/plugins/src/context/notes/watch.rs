//! Telling the panels when another program changes a folder that they show.

use std::{
    path::PathBuf,
    sync::{Arc, Weak},
    time::Duration,
};

use coppice_agent::Agent;
use coppice_protocol::NotesChanged;
use coppice_workspace::folder_version;
use parking_lot::Mutex;

/// How often the watcher's queue is emptied, which touches no file.
const PAUSE: Duration = Duration::from_millis(250);
/// Where there is no watcher, any folder may have changed by then.
const BLIND_PAUSE: Duration = Duration::from_secs(1);

static WATCHED: Mutex<Vec<(Weak<Agent>, PathBuf)>> = Mutex::new(Vec::new());

/// Publishes the next change only. Call it before each reading, so a panel that is closed stops the watch.
pub fn watch(agent: &Arc<Agent>, folder: PathBuf) {
    let (weak, own) = (Arc::downgrade(agent), folder.clone());
    let is_it = move |(agent, folder): &(Weak<Agent>, PathBuf)| agent.ptr_eq(&weak) && *folder == own;
    let mut watched = WATCHED.lock();
    if !agent.has_window() || watched.iter().any(&is_it) {
        return;
    }
    let (agent, seen) = (Arc::downgrade(agent), folder_version(&folder));
    watched.push((agent.clone(), folder.clone()));
    tokio::spawn(async move {
        tokio::time::sleep(if seen.is_some() { PAUSE } else { BLIND_PAUSE }).await;
        while seen.is_some() && folder_version(&folder) == seen && agent.strong_count() > 0 {
            tokio::time::sleep(PAUSE).await;
        }
        WATCHED.lock().retain(|entry| !is_it(entry));
        agent.upgrade().inspect(|agent| agent.publish(&NotesChanged));
    });
}

//! The servers that this process runs. Each folder has its own, since a server works in a folder.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::Arc,
};

use coppice_agent::Agent;
use parking_lot::Mutex;
use tokio_util::sync::DropGuard;

use super::{files::Entry, server::Server};

/// The servers of the folders that were used longer ago are stopped.
const MAX_FOLDERS: usize = 8;

/// Stops its server when dropped.
type Running = (Arc<Server>, DropGuard);

#[derive(Default)]
pub struct Pool(Mutex<VecDeque<(PathBuf, Vec<Running>)>>);

impl Pool {
    /// Starts and stops the folder's servers until they are those of `entries`.
    pub fn follow(&self, agent: &Arc<Agent>, folder: &Path, entries: &[Entry]) -> Vec<Arc<Server>> {
        let mut folders = self.0.lock();
        let known = folders.iter().position(|(known, _)| known == folder).and_then(|at| folders.remove(at));
        let mut before = known.map(|(_, running)| running).unwrap_or_default();
        let mut running = Vec::new();
        for entry in entries {
            let Ok(Some((spec, secrets))) = &entry.spec else { continue };
            let is_it =
                |(it, _): &Running| it.name == entry.name && it.spec == *spec && !it.stop.is_cancelled();
            running.push(before.iter().position(is_it).map(|at| before.remove(at)).unwrap_or_else(|| {
                let server = Server::start(agent, folder, &entry.name, spec.clone(), secrets.clone());
                (server.clone(), server.stop.clone().drop_guard())
            }));
        }
        let servers = running.iter().map(|(server, _)| server.clone()).collect();
        if !running.is_empty() {
            folders.push_front((folder.to_owned(), running));
            folders.truncate(MAX_FOLDERS);
        }
        servers
    }

    pub fn of(&self, folder: &Path) -> Vec<Arc<Server>> {
        let folders = self.0.lock();
        let running = folders.iter().filter(|(known, _)| known == folder).flat_map(|(_, running)| running);
        running.map(|(server, _)| server.clone()).collect()
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.0.lock().iter().map(|(folder, _)| folder.clone()).collect()
    }
}

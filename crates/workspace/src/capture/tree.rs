//! The state of every covered path as of the newest node.
//!
//! It is the saved `folders` table with the later changes replayed on top. Folders load on demand,
//! so work on a few paths never pays for the size of the tree.

use std::collections::BTreeMap;

use coppice_protocol::{Result, UncoveredReason};
use foldhash::{HashMap, HashSet};

use crate::{
    disk::Stamp,
    paths,
    state::{self, Change, State},
    store::{Batch, Store, to_json, values},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Entry {
    pub state: State,
    pub stamp: Stamp,
}

impl From<State> for Entry {
    fn from(state: State) -> Self {
        Self { state, stamp: Stamp::NONE }
    }
}

pub(crate) type Listing = BTreeMap<Box<str>, Entry>;

#[derive(Default)]
pub(crate) struct Tree {
    folders: HashMap<String, Listing>,
    /// Folders whose rows are out of date.
    dirty: HashSet<String>,
    all_loaded: bool,
    pub uncovered: BTreeMap<String, UncoveredReason>,
}

impl Tree {
    pub fn new(uncovered: BTreeMap<String, UncoveredReason>) -> Self {
        Self { uncovered, ..Self::default() }
    }

    /// A folder that is loaded.
    pub fn listing(&self, folder: &str) -> Option<&Listing> {
        self.folders.get(folder)
    }

    /// Loads `folder` and all below it.
    pub fn load_below(&mut self, store: &Store, folder: &str) -> Result<()> {
        if self.all_loaded {
            return Ok(());
        }
        let rows: Vec<(String, Vec<u8>)> = match folder {
            "" => store.rows("SELECT path, entries FROM folders", values![])?,
            _ => store.rows(
                "SELECT path, entries FROM folders WHERE path = ?1 OR path > ?1 || '/' AND path < ?1 || '0'",
                values![folder],
            )?,
        };
        for (path, bytes) in rows {
            if let std::collections::hash_map::Entry::Vacant(slot) = self.folders.entry(path) {
                slot.insert(unpack(&bytes)?);
            }
        }
        self.all_loaded = folder.is_empty();
        Ok(())
    }

    /// Loads the folders above `paths` with one query, where each would take one of its own.
    pub fn load_above<'a>(&mut self, store: &Store, paths: impl Iterator<Item = &'a str>) -> Result<()> {
        if self.all_loaded {
            return Ok(());
        }
        let folders = paths.filter(|path| !paths::is_outside(path)).flat_map(paths::ancestors);
        let missing: HashSet<&str> = folders.filter(|folder| !self.folders.contains_key(*folder)).collect();
        if missing.len() > 1 {
            let sql = "SELECT path, entries FROM folders WHERE path IN (SELECT value FROM json_each(?))";
            for (path, bytes) in store.rows::<(String, Vec<u8>)>(sql, values![to_json(&missing)?])? {
                self.folders.insert(path, unpack(&bytes)?);
            }
        }
        Ok(())
    }

    fn load(&mut self, store: &Store, folder: &str) -> Result<&mut Listing> {
        if !self.folders.contains_key(folder) {
            let row: Option<(Vec<u8>,)> = match self.all_loaded {
                true => None,
                false => store.row("SELECT entries FROM folders WHERE path = ?", values![folder])?,
            };
            self.folders.insert(folder.to_owned(), unpack(&row.unwrap_or_default().0)?);
        }
        self.folders.get_mut(folder).ok_or_else(state::garbled)
    }

    /// What stands in for `path` when no covered folder holds it.
    fn unreachable(&mut self, store: &Store, path: &str) -> Result<Option<State>> {
        if paths::is_outside(path) {
            return Ok(Some(State::Hidden));
        }
        // Only a folder of the tree has a listing with something in it.
        if self.folders.get(paths::split(path).0).is_some_and(|listing| !listing.is_empty()) {
            return Ok(None);
        }
        for ancestor in paths::ancestors(path) {
            let (folder, name) = paths::split(ancestor);
            match self.load(store, folder)?.get(name).map(|entry| entry.state) {
                Some(State::Folder { .. }) => {}
                Some(State::Uncovered(_)) => return Ok(Some(State::Hidden)),
                _ => return Ok(Some(State::Absent)),
            }
        }
        Ok(None)
    }

    pub fn get(&mut self, store: &Store, path: &str) -> Result<Entry> {
        if let Some(state) = self.unreachable(store, path)? {
            return Ok(state.into());
        }
        let (folder, name) = paths::split(path);
        Ok(self.load(store, folder)?.get(name).copied().unwrap_or(State::Absent.into()))
    }

    /// Does nothing for a path that no covered folder holds.
    pub fn set(&mut self, store: &Store, path: &str, entry: Entry) -> Result<()> {
        if self.unreachable(store, path)?.is_some() {
            return Ok(());
        }
        let (folder, name) = paths::split(path);
        let listing = self.load(store, folder)?;
        let old = match entry.state {
            State::Absent | State::Hidden => listing.remove(name),
            _ => listing.insert(name.into(), entry),
        };
        if old != Some(entry) && !self.dirty.contains(folder) {
            self.dirty.insert(folder.to_owned());
        }
        match entry.state {
            State::Uncovered(reason) => self.uncovered.insert(path.to_owned(), reason),
            _ => self.uncovered.remove(path),
        };
        if old.is_some_and(|old| old.state.is_folder()) && !entry.state.is_folder() {
            self.empty(store, path)?;
        }
        Ok(())
    }

    /// Follows a logged change. A new mode alone does not bring a folder into coverage: it would
    /// seem empty, and what it holds would then seem new.
    pub fn apply(&mut self, store: &Store, path: &str, change: Change) -> Result<()> {
        if change.before.is_folder() && change.after.is_folder() && self.uncovered.contains_key(path) {
            return Ok(());
        }
        self.set(store, path, change.after.into())
    }

    fn empty(&mut self, store: &Store, folder: &str) -> Result<()> {
        self.dirty.insert(folder.to_owned());
        for (name, entry) in std::mem::take(self.load(store, folder)?) {
            let path = paths::join(folder, &name);
            self.uncovered.remove(&path);
            if entry.state.is_folder() {
                self.empty(store, &path)?;
            }
        }
        Ok(())
    }

    /// Every folder's path, and the name and state of each thing in it, in no order.
    pub fn all(&mut self, store: &Store) -> Result<impl Iterator<Item = (&str, &str, State)> + use<'_>> {
        self.load_below(store, "")?;
        Ok(self.folders.iter().flat_map(|(folder, listing)| {
            listing.iter().map(move |(name, entry)| (&**folder, &**name, entry.state))
        }))
    }

    pub fn is_dirty(&self) -> bool {
        !self.dirty.is_empty()
    }

    /// Saves the tree as that of node `seq`.
    pub fn save(&mut self, batch: &mut Batch, seq: i64) -> Result<()> {
        for path in self.dirty.drain() {
            match self.folders.get(&path).filter(|listing| !listing.is_empty()) {
                Some(listing) => batch.insert("INSERT OR REPLACE INTO folders", values![path, pack(listing)]),
                None => batch.push("DELETE FROM folders WHERE path = ?", values![path]),
            }
        }
        batch.push("UPDATE summary SET saved = ?, uncovered = ?", values![seq, to_json(&self.uncovered)?]);
        Ok(())
    }
}

fn pack(listing: &Listing) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(listing.len() * 48);
    for (name, entry) in listing {
        bytes.extend((name.len() as u16).to_le_bytes());
        bytes.extend(name.as_bytes());
        entry.state.write_to(&mut bytes);
        bytes.extend(entry.stamp.0.to_le_bytes());
    }
    bytes
}

fn unpack(mut bytes: &[u8]) -> Result<Listing> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let length = usize::from(u16::from_le_bytes(state::take(&mut bytes)?));
        let name = bytes.split_off(..length).and_then(|name| std::str::from_utf8(name).ok());
        let state = State::read_from(&mut bytes)?;
        let stamp = Stamp(u64::from_le_bytes(state::take(&mut bytes)?));
        entries.push((name.ok_or_else(state::garbled)?.into(), Entry { state, stamp }));
    }
    Ok(entries.into_iter().collect())
}

//! What was parsed from files, kept until they change.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs::{DirEntry, Metadata},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use coppice_protocol::{Error, Result};
use coppice_workspace::{FolderVersion, folder_version};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::{Document, read};

/// Two writes this close together can get the same time.
const CLOCK_TICK: Duration = Duration::from_millis(20);
const MAX_FOLDERS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stamp {
    pub modified: SystemTime,
    size: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self { modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH), size: metadata.len() }
    }

    fn is_settled(self) -> bool {
        self.modified.elapsed().is_ok_and(|age| age > CLOCK_TICK)
    }
}

/// A stamp of `None` is never trusted.
type Parsed<T> = (Option<Stamp>, Arc<T>);

struct Folder<T> {
    files: HashMap<OsString, Parsed<T>>,
    /// At which `files` held all of its files.
    listed: Option<FolderVersion>,
}

pub struct Shelf<T> {
    folders: Mutex<HashMap<PathBuf, Folder<T>>>,
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { folders: Mutex::default() }
    }
}

fn current<T>(
    known: Option<&Parsed<T>>,
    metadata: &Metadata,
    parse: impl FnOnce() -> Result<T>,
) -> Result<Parsed<T>> {
    let stamp = Stamp::of(metadata);
    match known {
        Some(known) if known.0 == Some(stamp) => Ok(known.clone()),
        _ => Ok((stamp.is_settled().then_some(stamp), Arc::new(parse()?))),
    }
}

impl<T: Send + Sync> Shelf<T> {
    fn with<A>(&self, folder: &Path, work: impl FnOnce(&mut Folder<T>) -> A) -> A {
        let mut known = self
            .folders
            .lock()
            .remove(folder)
            .unwrap_or_else(|| Folder { files: HashMap::new(), listed: None });
        let answer = work(&mut known);
        let mut folders = self.folders.lock();
        if folders.len() >= MAX_FOLDERS {
            folders.clear();
        }
        folders.insert(folder.to_owned(), known);
        answer
    }

    /// `None` when there is no such file.
    pub fn file(&self, path: &Path, parse: impl FnOnce(Document) -> T) -> Result<Option<Arc<T>>> {
        let (Ok(metadata), Some(folder), Some(name)) = (path.metadata(), path.parent(), path.file_name())
        else {
            return Ok(None);
        };
        self.with(folder, |known| {
            let parsed =
                current(known.files.get(name), &metadata, || Ok(parse(read(path)?.unwrap_or_default())))?;
            known.listed = None;
            known.files.insert(name.to_owned(), parsed.clone());
            Ok(Some(parsed.1))
        })
    }

    /// Every Markdown file in a folder that can be read, in no order. `parse` gets the file's name too.
    pub fn folder(&self, folder: &Path, parse: impl Fn(&str, Document) -> T + Sync) -> Result<Vec<Arc<T>>> {
        let version = folder_version(folder);
        self.with(folder, |known| {
            if version.is_none() || known.listed != version {
                let listing: Vec<_> = match folder.read_dir() {
                    Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
                    listing => listing.map_err(|cause| Error::io("read", folder, cause))?.flatten().collect(),
                };
                let look = |entry: &DirEntry| {
                    let name = entry.file_name();
                    let text = name.to_str().filter(|name| name.ends_with(".md"))?;
                    let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
                    let load = || Ok(parse(text, read(&entry.path())?.unwrap_or_default()));
                    let parsed = current(known.files.get(&name), &metadata, load).ok()?;
                    Some((name, parsed))
                };
                let found: Vec<_> = listing.par_iter().filter_map(look).collect();
                *known = Folder { files: found.into_iter().collect(), listed: version };
            }
            Ok(known.files.values().map(|parsed| parsed.1.clone()).collect())
        })
    }
}

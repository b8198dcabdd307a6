//! Changes made elsewhere, such as on a branch, as wishes for this folder.

use coppice_protocol::{Error, Result, UncoveredReason};

use super::goal::{Method, Wishes};
use crate::{
    disk::{self, Kind},
    paths,
    state::{Change, State},
    tracker::Tracker,
};

/// One path's change. A side is `None` where the path is absent.
#[derive(Debug, Clone, PartialEq)]
pub struct Incoming {
    pub path: String,
    pub base: Option<Blob>,
    pub theirs: Option<Blob>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Blob {
    /// As in git, a file here keeps its own mode if that agrees about being executable.
    File {
        bytes: Vec<u8>,
        mode: u16,
    },
    Link {
        target: Vec<u8>,
    },
}

impl Tracker {
    pub(super) fn incoming_wishes(&self, files: &[Incoming]) -> Result<Wishes> {
        let root = &self.options.root;
        let mut wishes = Wishes::new(Method::Merge);
        let mut deleted = Vec::new();
        for Incoming { path, base, theirs } in files {
            let path = paths::normalize(root, path)?;
            if paths::is_outside(&path) || path.is_empty() {
                return Err(paths::outside(&path));
            }
            if self.protection(&path) == Some(UncoveredReason::Reserved) {
                return Err(Error::invalid(format!("{path} is {}.", UncoveredReason::Reserved)));
            }
            let here = disk::stat(&paths::disk_path(root, &path)).filter(|stat| stat.kind == Kind::File);
            let state = |blob: &Option<Blob>| -> Result<State> {
                Ok(match blob.clone() {
                    None => State::Absent,
                    Some(Blob::Link { target }) => State::Link { id: self.store.put(target, None)? },
                    Some(Blob::File { bytes, mode }) => {
                        let own = here.map(|stat| stat.mode).filter(|own| (own ^ mode) & 0o100 == 0);
                        State::File { id: self.store.put(bytes, None)?, mode: own.unwrap_or(mode & 0o777) }
                    }
                })
            };
            let change = Change { before: state(base)?, after: state(theirs)? };
            deleted.extend(theirs.is_none().then(|| path.clone()));
            wishes.paths.entry(path).or_default().changes = vec![change];
        }
        // A folder that the deletions leave empty goes, or gives way to the file that takes its name.
        for folder in deleted.iter().flat_map(|path| paths::ancestors(path)) {
            if let Some(stat) =
                disk::stat(&paths::disk_path(root, folder)).filter(|stat| stat.kind == Kind::Folder)
            {
                let changes = &mut wishes.paths.entry(folder.to_owned()).or_default().changes;
                let after = changes.last().map_or(State::Absent, |change| change.after);
                *changes = vec![Change { before: State::Folder { mode: stat.mode }, after }];
            }
        }
        Ok(wishes)
    }
}

//! What a confined command may touch.

use std::path::{Path, PathBuf};

use crate::places;

/// Everything is readable and nothing writable, except as listed. The deepest path wins.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub writable: Vec<PathBuf>,
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// A private temporary folder.
    pub scratch: PathBuf,
    /// Package managers may fill their download caches.
    pub caches: bool,
    pub network: bool,
    pub stand_in: Option<StandIn>,
}

/// A writable copy that the command finds at the original's path, so that absolute paths and links
/// in dependency folders lead into the copy. Only bubblewrap can do this.
#[derive(Debug, Clone)]
pub struct StandIn {
    pub original: PathBuf,
    pub copy: PathBuf,
    /// Paths of the original that show through, relative to it. Each is read-only, unless it comes
    /// with a folder that takes the writes, which needs overlay mounts.
    pub lent: Vec<(PathBuf, Option<Layer>)>,
}

/// Two empty folders on one file system.
#[derive(Debug, Clone)]
pub struct Layer {
    pub changes: PathBuf,
    pub work: PathBuf,
}

/// In rising order of precedence for one and the same path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Right {
    Write,
    Read,
    None,
}

impl Policy {
    /// The program and arguments that confine what follows them, for a caller that needs the pipes.
    pub fn command(&self) -> Vec<std::ffi::OsString> {
        crate::confine(self)
    }

    /// The rules for paths that exist, in the order in which each overrides those before it.
    pub(crate) fn rules(&self) -> Vec<(PathBuf, Right)> {
        let caches = if self.caches { places::download_caches() } else { Vec::new() };
        let caches = caches.into_iter().filter_map(|cache| cache.path.canonicalize().ok());
        // A mount point cannot be renamed. Otherwise a command could move a protected path, with its
        // parent, to where the next command's policy does not protect it.
        let inside_writable = |path: &&Path| self.writable.iter().any(|root| path.starts_with(root));
        let protected = self.read_only.iter().chain(&self.hidden);
        let is_free = |path: &&Path| !protected.clone().any(|outer| path.starts_with(outer));
        let parents = protected.clone().flat_map(|path| path.ancestors().skip(1).take_while(inside_writable));
        let parents = parents.filter(is_free).map(Path::to_owned);
        let writable = self.writable.iter().chain([&self.scratch]).cloned().chain(caches).chain(parents);
        let mut rules: Vec<_> = (writable.map(|path| (path, Right::Write)))
            .chain(self.read_only.iter().map(|path| (path.clone(), Right::Read)))
            .chain(self.hidden.iter().map(|path| (path.clone(), Right::None)))
            .filter(|(path, _)| path.exists())
            .collect();
        rules.sort_by_cached_key(|(path, right)| (path.components().count(), *right, path.clone()));
        rules.dedup();
        rules
    }

    /// The parts of the caches that the command must not share with the person, each with its stand-in.
    pub(crate) fn unpacked_code(&self) -> Vec<(PathBuf, Option<PathBuf>)> {
        let mut all = if self.caches { places::unpacked_code() } else { Vec::new() };
        let named = self.writable.iter().chain(&self.read_only).chain(&self.hidden);
        all.retain(|(real, _)| !named.clone().any(|path| path.starts_with(real)));
        all
    }

    /// Sends temporary files, and any cache that does not exist yet, to the scratch folder.
    pub fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        let missing =
            places::download_caches().into_iter().filter(|cache| !self.caches || !cache.path.exists());
        let caches = missing
            .filter_map(|cache| cache.variable)
            .map(|name| (name, self.scratch.join(".cache").join(name)));
        caches.chain([("TMPDIR", self.scratch.clone())]).collect()
    }
}

//! Which paths checkpoints cover.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use coppice_protocol::UncoveredReason;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use parking_lot::Mutex;

use crate::{
    disk::{self, Kind, Stamp, Stat},
    git, paths,
    store::MAX_FILE_BYTES,
};

const MAX_IGNORED_FILE_BYTES: u64 = 8 << 20;
const MAX_IGNORED_FOLDER_BYTES: u64 = 64 << 20;
const MAX_IGNORED_FOLDER_ENTRIES: usize = 2000;
/// Only a runaway copy nests deeper, and the walk recurses.
const MAX_DEPTH: usize = 100;

/// Ignored folders with these names hold only what a tool makes.
const GENERATED: &str = "node_modules target __pycache__ .venv .tox .nox .mypy_cache .pytest_cache \
    .ruff_cache .gradle .next .nuxt .svelte-kit .turbo .parcel-cache .angular .dart_tool .zig-cache \
    .stack-work dist-newstyle bower_components DerivedData";
/// These usually do. They are kept while small, and stay writable for builds once they are not.
const USUALLY_GENERATED: &str = "build _build .build builddir cmake-build-debug cmake-build-release dist \
    coverage zig-out";
/// These do only beside the project file of a .NET build.
const DOTNET_OUTPUT: &str = "bin obj";
/// A folder with one of these files is a cache or a Python environment.
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Whether a change to this path can change what else is covered.
pub(crate) fn is_rule(path: &str) -> bool {
    let name = paths::split(path).1;
    matches!(name, ".gitignore" | ".coppiceignore" | ".git") || MARKERS.contains(&name)
}

/// Compiled on first use: most `.gitignore` files have no folder below them to judge.
struct RuleFile {
    base: PathBuf,
    path: PathBuf,
    stamp: Stamp,
    matcher: OnceLock<Gitignore>,
}

impl RuleFile {
    /// `Some(false)` for a path that a `!` rule brings back.
    fn verdict(&self, path: &Path, is_folder: bool) -> Option<bool> {
        let matcher = self.matcher.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(&self.base);
            // Like git, pass over the lines that make no sense.
            builder.add(&self.path);
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        });
        let matched = matcher.matched(path, is_folder);
        (!matched.is_none()).then(|| matched.is_ignore())
    }
}

/// The rules in force inside one covered folder.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    ignores: Vec<Arc<RuleFile>>,
    exclusions: Option<Arc<RuleFile>>,
    /// The folder is ignored, or lies in one that is.
    pub ignored: bool,
}

impl Scope {
    pub fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        self.ignored || self.ignores.iter().rev().find_map(|file| file.verdict(path, is_folder)) == Some(true)
    }
}

pub(crate) struct Rules {
    root: PathBuf,
    reserved: Vec<String>,
    files: Mutex<HashMap<PathBuf, Arc<RuleFile>>>,
    /// The folders with files in git's index, as of the index with this stamp.
    tracked: Mutex<Option<(Stamp, HashSet<String>)>>,
}

impl Rules {
    pub fn new<'a>(root: &Path, reserved: impl Iterator<Item = &'a PathBuf>) -> Self {
        let resolved = reserved.map(|path| dunce::canonicalize(path).unwrap_or_else(|_| path.clone()));
        let reserved = resolved.map(|path| paths::log_path(root, &path)).chain([".branches".to_owned()]);
        Self {
            root: root.to_owned(),
            reserved: reserved.collect(),
            files: Mutex::default(),
            tracked: Mutex::default(),
        }
    }

    fn file(&self, base: &Path, name: impl AsRef<Path>) -> Option<Arc<RuleFile>> {
        let path = base.join(name);
        let stat = disk::stat(&path).filter(|stat| stat.kind == Kind::File)?;
        let mut files = self.files.lock();
        if let Some(file) = files.get(&path).filter(|file| file.stamp.proves(stat.stamp)) {
            return Some(file.clone());
        }
        let file =
            RuleFile { base: base.into(), path, stamp: stat.lasting_stamp(), matcher: OnceLock::new() };
        let file = Arc::new(file);
        files.insert(file.path.clone(), file.clone());
        Some(file)
    }

    /// The root's rules, with those of the repository around it.
    pub fn root_scope(&self) -> Scope {
        let mut scope = Scope::default();
        if let Some(top) = git::top(&self.root) {
            scope.ignores.extend(self.file(top, git::common_dir(top).join("info/exclude")));
            let inner: Vec<&Path> = self.root.ancestors().take_while(|folder| *folder != top).collect();
            for folder in inner.into_iter().rev() {
                scope.ignores.extend(folder.parent().and_then(|parent| self.file(parent, ".gitignore")));
                if scope.ignores(folder, true) {
                    // The repository disowns the workspace, so its rules say nothing about it.
                    scope.ignores.clear();
                    break;
                }
            }
        }
        scope.ignores.extend(self.file(&self.root, ".gitignore"));
        scope.exclusions = self.file(&self.root, ".coppiceignore");
        scope
    }

    fn is_reserved(&self, path: &str) -> bool {
        paths::split(path).1.eq_ignore_ascii_case(".git") || self.reserved.iter().any(|other| other == path)
    }

    fn is_excluded(&self, scope: &Scope, path: &str, is_folder: bool) -> bool {
        let verdict = |file: &Arc<RuleFile>| file.verdict(&paths::disk_path(&self.root, path), is_folder);
        scope.exclusions.as_ref().and_then(verdict) == Some(true)
    }

    /// The rules inside a folder, or why it is not covered. `was_uncovered` spares a look at git's index.
    pub fn enter(&self, outer: &Scope, path: &str, was_uncovered: bool) -> Result<Scope, UncoveredReason> {
        let folder = paths::disk_path(&self.root, path);
        if self.is_reserved(path) || git::is_linked_worktree(&folder) {
            return Err(UncoveredReason::Reserved);
        }
        if paths::ancestors(path).count() >= MAX_DEPTH {
            return Err(UncoveredReason::TooLarge);
        }
        let own = self.file(&folder, ".gitignore");
        let mut ignored = outer.ignores(&folder, true);
        let named_in = |names: &str| names.split(' ').any(|name| name == paths::split(path).1);
        // Caches and environments often bring a `.gitignore` of their own instead of being named in one.
        let generated = ignored && named_in(GENERATED)
            || (ignored || own.is_some()) && MARKERS.iter().any(|marker| folder.join(marker).exists());
        let skipped = if generated {
            Some(UncoveredReason::Rebuildable)
        } else if ignored && !outer.ignored && is_over_budget(&folder) {
            Some(if named_in(USUALLY_GENERATED) || named_in(DOTNET_OUTPUT) && is_in_dotnet_project(&folder) {
                UncoveredReason::Rebuildable
            } else {
                UncoveredReason::OverBudget
            })
        } else {
            None
        };
        if let Some(reason) = skipped {
            if was_uncovered || !self.git_tracks(path) {
                return Err(reason);
            }
            ignored = false;
        }
        if self.is_excluded(outer, path, true) {
            return Err(UncoveredReason::Excluded);
        }
        let mut scope = Scope { ignored, ..outer.clone() };
        scope.ignores.extend(own);
        Ok(scope)
    }

    /// Why something other than a folder is not covered, whatever its size.
    pub fn refuse_name(&self, scope: &Scope, path: &str) -> Option<UncoveredReason> {
        if self.is_reserved(path) {
            return Some(UncoveredReason::Reserved);
        }
        self.is_excluded(scope, path, false).then_some(UncoveredReason::Excluded)
    }

    pub fn refuse_stat(&self, scope: &Scope, path: &str, stat: &Stat) -> Option<UncoveredReason> {
        if stat.kind == Kind::Special {
            return Some(UncoveredReason::Special);
        }
        let too_large = stat.size > MAX_FILE_BYTES
            || stat.size > MAX_IGNORED_FILE_BYTES
                && scope.ignores(&paths::disk_path(&self.root, path), false);
        too_large.then_some(UncoveredReason::TooLarge)
    }

    /// The rules in force at `path`, or why a folder above it is not covered.
    pub fn scope_at(
        &self,
        path: &str,
        was_uncovered: impl Fn(&str) -> bool,
    ) -> Result<Scope, UncoveredReason> {
        paths::ancestors(path)
            .try_fold(self.root_scope(), |scope, folder| self.enter(&scope, folder, was_uncovered(folder)))
    }

    /// Whether a path in the workspace, or a folder above it, is reserved or excluded.
    pub fn ban_by_name(&self, path: &str) -> Option<UncoveredReason> {
        let (root, parts) = (self.root_scope(), || paths::ancestors(path).chain([path]));
        if parts().any(|part| self.is_reserved(part)) {
            return Some(UncoveredReason::Reserved);
        }
        parts().any(|part| self.is_excluded(&root, part, part != path)).then_some(UncoveredReason::Excluded)
    }

    /// Why a path, which need not exist, is not covered.
    pub fn judge(&self, path: &str, was_uncovered: impl Fn(&str) -> bool) -> Option<UncoveredReason> {
        if paths::ancestors(path).chain([path]).any(|part| self.is_reserved(part)) {
            return Some(UncoveredReason::Reserved);
        }
        if paths::is_outside(path) || path.is_empty() {
            return None;
        }
        let place = paths::disk_path(&self.root, path);
        let scope = match self.scope_at(path, &was_uncovered) {
            Ok(scope) => scope,
            // An exclusion outranks the other reasons, since it forbids even a file tool's copy.
            Err(reason) => return self.ban_by_name(path).or(Some(reason)),
        };
        match disk::found(fs::symlink_metadata(&place)) {
            Ok(Some(stat)) if stat.kind == Kind::Folder => {
                self.enter(&scope, path, was_uncovered(path)).err()
            }
            Ok(Some(stat)) => self
                .refuse_name(&scope, path)
                .or_else(|| self.refuse_stat(&scope, path, &stat))
                .or_else(|| {
                    (stat.kind == Kind::File && disk::open(&place).is_err())
                        .then_some(UncoveredReason::Unreadable)
                }),
            Ok(None) => self.refuse_name(&scope, path),
            Err(_) => Some(UncoveredReason::Unreadable),
        }
    }

    /// Git's ignore rules do not apply to what it tracks.
    fn git_tracks(&self, folder: &str) -> bool {
        let Some(repository) = git::Repository::around(&self.root) else { return false };
        let Some(stamp) = disk::stat(&repository.index_path()).map(|stat| stat.stamp) else { return false };
        let mut tracked = self.tracked.lock();
        tracked.take_if(|(seen, _)| *seen != stamp);
        tracked.get_or_insert_with(|| (stamp, repository.tracked_folders())).1.contains(folder)
    }
}

fn is_in_dotnet_project(folder: &Path) -> bool {
    let mut siblings =
        folder.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten().flatten();
    siblings
        .any(|it| it.path().extension().is_some_and(|it| it == "csproj" || it == "fsproj" || it == "vbproj"))
}

fn is_over_budget(folder: &Path) -> bool {
    let (mut entries, mut bytes) = (0, 0);
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(meta) = entry.metadata() else { continue };
            entries += 1;
            if !meta.is_dir() {
                bytes += meta.len();
            } else if !GENERATED.split(' ').chain([".git"]).any(|name| entry.file_name() == name) {
                pending.push(entry.path());
            }
            if entries > MAX_IGNORED_FOLDER_ENTRIES || bytes > MAX_IGNORED_FOLDER_BYTES {
                return true;
            }
        }
    }
    false
}

//! Decides where to look for changes, and looks. This is the one place that knows about the watcher.

use std::collections::{BTreeMap, HashMap, HashSet};

use coppice_protocol::{Error, ErrorCode, Result};
use rayon::slice::ParallelSliceMut;

use super::{
    borrow::Loan,
    progress::Meter,
    read,
    rules::{self, Scope},
    tree::Entry,
    walk::{Finding, Walk},
    watch::Watcher,
};
use crate::{
    disk::{self, Kind},
    paths,
    state::State,
    store::Batch,
    tracker::Tracker,
};

/// Up to this many entries, a scan is as quick as a watcher and reading is as quick as borrowing.
/// Closing a watcher also holds up the exit of a process by several milliseconds.
const SMALL_TREE: usize = 256;

pub(crate) enum Extent {
    /// These paths, with what lies below them.
    Paths(Vec<String>),
    /// The whole workspace, trusting the watcher where it can be trusted.
    Watched,
    /// The whole workspace, by a stat of everything.
    Scan,
}

pub(super) struct Survey {
    /// By path.
    pub findings: Vec<Finding>,
    /// Holds the contents that are not yet stored.
    pub batch: Batch,
}

/// Where a walk starts: a path, what the tree has there, and the rules of its parent.
type Origins = BTreeMap<String, (Entry, Scope)>;

impl Tracker {
    pub(super) fn survey(&mut self, extent: Extent) -> Result<Survey> {
        let on_progress = self.options.on_progress.clone();
        let meter = Meter::new(&*on_progress);
        let (suspects, mut scan) = match extent {
            Extent::Paths(paths) => {
                (paths.into_iter().filter(|path| !paths::is_outside(path)).collect(), false)
            }
            Extent::Watched | Extent::Scan => {
                let mut suspects = std::mem::take(&mut self.newly_covered);
                let complete = self.watcher.as_mut().is_some_and(|watcher| watcher.drain(&mut suspects));
                (suspects, !(complete && self.watched && matches!(extent, Extent::Watched)))
            }
        };
        scan |= self.saved == 0 || !self.options.root.is_dir();
        if !scan {
            let origins = self.origins(&suspects)?;
            let findings = self.walk(Some(&origins), &suspects, self.limits().0, &meter)?;
            let findings = findings.ok_or_else(|| self.too_large())?;
            // A write to a file with several names is reported under one of them.
            let linked = |finding: &&Finding| finding.unread.is_some_and(|stat| stat.hard_linked);
            let linked: HashSet<String> =
                findings.iter().filter(linked).map(|found| found.path.clone()).collect();
            let survey = self.complete(findings, &meter)?;
            let reaches_further = |Finding { path, before, after, .. }: &Finding| {
                *before != after.state
                    && (linked.contains(path) || rules::is_rule(path) && origins.contains_key(path))
            };
            if !survey.findings.iter().any(reaches_further) {
                return Ok(survey);
            }
        }
        let findings = self.scan_all(&suspects, &meter)?;
        self.complete(findings, &meter)
    }

    fn scan_all(&mut self, suspects: &HashSet<String>, meter: &Meter) -> Result<Vec<Finding>> {
        self.tree.load_below(&self.store, "")?;
        self.watched = false;
        if self.is_small {
            if let Some(findings) = self.walk(None, suspects, SMALL_TREE, meter)? {
                return Ok(findings);
            }
            self.is_small = false;
            self.watcher = if self.options.is_brief { None } else { Watcher::start() };
        }
        let (root, store, limit) = (self.options.root.clone(), self.store.clone(), self.limits().0);
        let (findings, loan) = std::thread::scope(|threads| {
            let loan = (self.saved == 0).then(|| threads.spawn(|| Loan::arrange(&root, &store.borrowed)));
            (self.walk(None, suspects, limit, meter), loan.and_then(|loan| loan.join().ok().flatten()))
        });
        let mut findings = findings?.ok_or_else(|| self.too_large())?;
        if loan.is_some_and(|loan| loan.lend(&root, &mut findings) == 0) {
            store.borrowed.release();
        }
        if self.watcher.take_if(|watcher| watcher.is_blind()).is_some() {
            tracing::warn!("cannot watch all of {}, so every checkpoint scans it", root.display());
        }
        self.watched = true;
        Ok(findings)
    }

    /// Walks from `origins`, or from the root. `None` past `limit` entries.
    fn walk(
        &self,
        origins: Option<&Origins>,
        suspects: &HashSet<String>,
        limit: usize,
        meter: &Meter,
    ) -> Result<Option<Vec<Finding>>> {
        let root = &self.options.root;
        let walk = Walk {
            root,
            tree: &self.tree,
            rules: &self.rules,
            watcher: self.watcher.as_ref(),
            suspects,
            meter,
            limit,
            seen: 0.into(),
            findings: Default::default(),
        };
        for (path, (known, scope)) in origins.into_iter().flatten() {
            walk.visit(scope, path, *known, disk::stat_exact(&paths::disk_path(root, path)));
        }
        if origins.is_none() {
            let was_emptied =
                self.saved != 0 && self.tree.listing("").is_none_or(|listing| listing.is_empty());
            match walk.visit_inside(&self.rules.root_scope(), "", true) {
                // With no command to blame, a missing root is more likely a drive that is not mounted.
                Err(cause) if disk::is_gone(&cause) && (self.steps.any_command() || was_emptied) => {
                    walk.forget_below("", State::Folder { mode: 0 }, false);
                }
                listed => listed.map_err(|cause| {
                    Error::io("read", root, cause)
                        .with_hint("Check that the workspace's folder is still there.")
                })?,
            }
        }
        Ok(walk.finish())
    }

    /// Each suspect starts a walk, unless a folder above it has to: one that is new, changed or
    /// uncovered, or an ignored one, whose budget is for all that it holds.
    fn origins(&mut self, suspects: &HashSet<String>) -> Result<Origins> {
        let mut origins = Origins::new();
        if suspects.is_empty() {
            return Ok(origins);
        }
        let mut sorted: Vec<&str> = suspects.iter().map(String::as_str).collect();
        sorted.sort_unstable();
        let mut scopes = HashMap::from([("", self.rules.root_scope())]);
        for path in sorted {
            for part in paths::ancestors(path).chain([path]) {
                if origins.contains_key(part) {
                    break;
                }
                if scopes.contains_key(part) {
                    continue;
                }
                let outer = &scopes[paths::split(part).0];
                let known = self.tree.get(&self.store, part)?;
                let is_same_folder = || {
                    let stat = disk::stat_exact(&paths::disk_path(&self.options.root, part)).ok().flatten();
                    stat.is_some_and(|stat| {
                        stat.kind == Kind::Folder && known.state == State::Folder { mode: stat.mode }
                    })
                };
                let inner = (part != path && is_same_folder()).then(|| self.rules.enter(outer, part, false));
                if let Some(Ok(inner @ Scope { ignored: false, .. })) = inner {
                    scopes.insert(part, inner);
                    continue;
                }
                if known.state.is_folder() {
                    self.tree.load_below(&self.store, part)?;
                }
                origins.insert(part.to_owned(), (known, outer.clone()));
                break;
            }
        }
        Ok(origins)
    }

    fn complete(&self, mut findings: Vec<Finding>, meter: &Meter) -> Result<Survey> {
        let unread = findings.iter().filter_map(|finding| finding.unread);
        if unread.map(|stat| stat.size).sum::<u64>() > self.limits().1 {
            return Err(self.too_large());
        }
        findings.shrink_to_fit();
        findings.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let batch = read::read_all(&self.store, &self.options.root, &mut findings, meter)?;
        Ok(Survey { findings, batch })
    }

    /// The most entries to cover, and the most bytes to read in one capture.
    fn limits(&self) -> (usize, u64) {
        let root = &self.options.root;
        let holds_home =
            root.parent().is_none() || std::env::home_dir().is_some_and(|home| home.starts_with(root));
        if holds_home { (20_000, 1 << 30) } else { (1_000_000, 16 << 30) }
    }

    fn too_large(&self) -> Error {
        let (root, (entries, bytes)) = (self.options.root.display(), self.limits());
        let message = format!(
            "{root} is too large for a checkpoint: it has over {entries} files, or {} GiB of new content.",
            bytes >> 30
        );
        Error::new(ErrorCode::TooLarge, message)
            .with_hint("Open a project's own folder, or name what to leave out in .coppiceignore.")
    }
}

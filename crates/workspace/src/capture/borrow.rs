//! The first checkpoint in a git checkout takes content ids from git's index instead of reading files.
//!
//! An id is borrowed only when the file's stat is the one in the index, the entry is older than the
//! index itself, the store holds the blob, and the blob is the file's exact bytes. Line-ending and
//! `ident` conversions change the length, so an equal size rules them out. Filters and encodings
//! need not, so any path that an attributes file may give one to is read instead.

use std::{
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{tree::Entry, walk::Finding};
use crate::{
    disk::{Kind, Stamp},
    git::Repository,
    paths,
    state::{Id, State},
    store::Borrowed,
};

pub(super) struct Loan {
    /// A stamp holds the inode and ctime, so it names a file as well as its path would.
    blobs: HashMap<Stamp, Id>,
    /// Attributes files that the walk does not come across, each with the folder it speaks of.
    attributes: Vec<(PathBuf, PathBuf)>,
}

impl Loan {
    pub fn arrange(root: &Path, borrowed: &Borrowed) -> Option<Self> {
        let repository = Repository::around(root).filter(|_| cfg!(unix))?;
        let path = repository.index_path();
        // Taken first: if git replaces the index meanwhile, the older time only borrows less.
        let written = path.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let written = (written.as_secs() as u32, written.subsec_nanos());
        let time = |time: git2::IndexTime| (time.seconds() as u32, time.nanoseconds());
        let usable = |entry: git2::IndexEntry| {
            let (modified, changed) = (time(entry.mtime), time(entry.ctime));
            let size = u64::from(entry.file_size);
            (modified.max(changed) < written && repository.log_path(&entry.path).is_some()).then_some(())?;
            Some((Stamp::new(size, entry.ino, modified, changed), Id::from_slice(entry.id.as_bytes())?, size))
        };
        let entries: Vec<_> = git2::Index::open(&path).ok()?.iter().filter_map(usable).collect();

        let objects = repository.git.commondir().join("objects");
        borrowed.link_packs(&objects).inspect_err(|_| borrowed.release()).ok()?;
        let size_of = |id| {
            borrowed
                .size(id)
                .or_else(|| borrowed.link_loose(&objects, id).ok().and_then(|()| borrowed.size(id)))
        };
        let held = entries.into_iter().filter(|(_, id, size)| size_of(*id) == Some(*size));
        let blobs = held.map(|(stamp, id, _)| (stamp, id)).collect();
        Some(Self { blobs, attributes: outer_attributes(&repository, root) })
    }

    /// Completes the findings that it can, and says how many.
    pub fn lend(mut self, root: &Path, findings: &mut [Finding]) -> usize {
        for finding in findings.iter() {
            if let (folder, ".gitattributes") = paths::split(&finding.path) {
                self.attributes.push((paths::disk_path(root, folder), paths::disk_path(root, &finding.path)));
            }
        }
        let converted: Option<Vec<Gitignore>> =
            self.attributes.iter().map(|(base, file)| converted_paths(base, file)).collect();
        let Some(mut converted) = converted else { return 0 };
        converted.retain(|patterns| !patterns.is_empty());
        let is_converted = |path: &str| {
            converted.iter().any(|patterns| {
                let place = paths::disk_path(root, path);
                place.starts_with(patterns.path()) && patterns.matched(&place, false).is_ignore()
            })
        };
        let mut lent = 0;
        for finding in findings {
            if let Some(stat) = finding.unread.filter(|stat| stat.kind == Kind::File)
                && let Some(&id) = self.blobs.get(&stat.stamp)
                && !is_converted(&finding.path)
            {
                finding.after =
                    Entry { state: State::File { id, mode: stat.mode }, stamp: stat.lasting_stamp() };
                finding.unread = None;
                lent += 1;
            }
        }
        lent
    }
}

fn outer_attributes(repository: &Repository, root: &Path) -> Vec<(PathBuf, PathBuf)> {
    let configured = repository.git.config().and_then(|config| config.get_path("core.attributesFile")).ok();
    let settings =
        std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let settings = settings.or_else(|| Some(std::env::home_dir()?.join(".config")));
    let general = [repository.git.commondir().join("info/attributes"), "/etc/gitattributes".into()]
        .into_iter()
        .chain(configured)
        .chain(settings.map(|folder| folder.join("git/attributes")));
    let above = root.ancestors().take_while(|folder| folder.starts_with(&repository.top));
    general
        .map(|file| (repository.top.clone(), repository.top.join(file)))
        .chain(above.map(|folder| (folder.to_owned(), folder.join(".gitattributes"))))
        .collect()
}

/// The patterns of the lines that mention a filter or an encoding. `None` when that could be any path.
fn converted_paths(base: &Path, file: &Path) -> Option<Gitignore> {
    let mut patterns = GitignoreBuilder::new(base);
    patterns.case_insensitive(true).ok()?;
    let bytes = if file.is_file() { std::fs::read(file).ok()? } else { Vec::new() };
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines().map(str::trim) {
        if !line.starts_with('#') && (line.contains("filter=") || line.contains("working-tree-encoding=")) {
            let pattern = line.split_whitespace().next()?;
            // Macros, quoting, classes and braces mean more, or other things, to git than to this matcher.
            if pattern.contains(['"', '{', '\u{fffd}'])
                || pattern.contains("[attr]")
                || pattern.contains("[:")
            {
                return None;
            }
            patterns.add_line(None, pattern).ok()?;
        }
    }
    patterns.build().ok()
}

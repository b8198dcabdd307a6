//! The rows of the tree. Only open folders are read.

use std::collections::HashSet;

use coppice_protocol::{Error, FileEntry, FileTree, Result};
use ignore::WalkBuilder;

use super::{Root, version_of};

const MAX_ENTRIES: usize = 50_000;

pub fn list(root: &Root, open: &[String]) -> Result<FileTree> {
    let open: HashSet<_> = open.iter().collect();
    let (mut entries, mut waiting) = (Vec::new(), children(root, "", false)?);
    while let Some(entry) = waiting.pop_if(|_| entries.len() < MAX_ENTRIES) {
        if open.contains(&entry.path) {
            // One that cannot be read shows as empty, and the rest of the tree still shows.
            waiting.extend(children(root, &entry.path, entry.ignored).unwrap_or_default());
        }
        entries.push(entry);
    }
    Ok(FileTree { version: version_of(&entries), entries, is_cut: !waiting.is_empty() })
}

/// Last first. Folders go before files, and case does not count.
fn children(root: &Root, parent: &str, is_ignored: bool) -> Result<Vec<FileEntry>> {
    let folder = root.resolve(parent)?;
    let all = std::fs::read_dir(&folder).map_err(|cause| Error::io("read", &folder, cause))?;
    let walk = || WalkBuilder::new(&folder).hidden(false).require_git(false).max_depth(Some(1)).build();
    let kept = (!is_ignored).then(walk).into_iter().flatten().flatten().filter(|entry| entry.depth() == 1);
    let kept: HashSet<_> = kept.map(|entry| entry.file_name().to_owned()).collect();
    let entry = |entry: std::fs::DirEntry| {
        let is_folder =
            entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir());
        let name = entry.file_name();
        let path = format!("{parent}{}{}", name.to_string_lossy(), if is_folder { "/" } else { "" });
        FileEntry { path, ignored: !kept.contains(&name) }
    };
    let mut entries: Vec<_> = all.flatten().filter(|entry| entry.file_name() != ".git").map(entry).collect();
    entries.sort_by_cached_key(|it| {
        std::cmp::Reverse((!it.path.ends_with('/'), it.path.trim_end_matches('/').to_lowercase()))
    });
    Ok(entries)
}

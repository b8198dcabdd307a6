//! The difference between two of git's trees.

use std::collections::HashMap;

use coppice_agent::Agent;
use coppice_protocol::{Changes, FileChange, FileStatus, Result, Version};

use super::{
    git::{git, nul_separated, records},
    worktree::{LINK, SUBMODULE, SpareIndex},
};

const SHOWN_FILES: usize = 300;
const SHOWN_FILE_BYTES: usize = 4 << 20;
const SHOWN_BYTES: usize = 12 << 20;

pub struct Difference {
    pub path: String,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

#[derive(Clone)]
pub struct Entry {
    pub mode: String,
    pub id: String,
}

impl Difference {
    /// The line for `update-index --index-info` that takes it back.
    pub fn undoing(&self) -> String {
        match (&self.before, &self.after) {
            (Some(old), _) => format!("{} {}\t{}", old.mode, old.id, self.path),
            (None, new) => format!("0 {}\t{}", new.as_ref().map_or("", |new| &new.id), self.path),
        }
    }
}

/// `tree` with these differences taken back.
pub async fn without(repository: &str, tree: &str, differences: &[&Difference]) -> Result<String> {
    if differences.is_empty() {
        return Ok(tree.into());
    }
    let (spare, lines) = (SpareIndex::empty()?, nul_separated(differences.iter().map(|it| it.undoing())));
    git(repository, &["read-tree", tree]).index(&spare.file).bytes().await?;
    git(repository, &["update-index", "-z", "--index-info"]).index(&spare.file).input(lines).bytes().await?;
    git(repository, &["write-tree"]).index(&spare.file).text().await
}

/// By path.
pub async fn differences(repository: &str, from: &str, to: &str) -> Result<Vec<Difference>> {
    let output =
        git(repository, &["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to]).bytes().await?;
    let entry = |mode: &str, id: &str| (mode != "000000").then(|| Entry { mode: mode.into(), id: id.into() });
    let (mut records, mut differences) = (records(&output), Vec::new());
    while let Some((head, path)) = records.next().zip(records.next()) {
        if let [old_mode, new_mode, old, new, _] = head[1..].split(' ').collect::<Vec<_>>()[..] {
            differences.push(Difference { path, before: entry(old_mode, old), after: entry(new_mode, new) });
        }
    }
    Ok(differences)
}

/// For the window, which can then ask for each file's diff.
pub async fn changes(agent: &Agent, repository: &str, from: &str, to: &str) -> Result<Changes> {
    let counting = git(repository, &["diff-tree", "-r", "-z", "--numstat", "--no-renames", from, to]).bytes();
    let (mut differences, counts) = tokio::try_join!(differences(repository, from, to), counting)?;
    let total = differences.len() as u64;
    differences.truncate(SHOWN_FILES);
    let entries = differences.iter().flat_map(|it| it.before.iter().chain(&it.after));
    let ids =
        entries.filter(|entry| entry.mode != SUBMODULE).map(|entry| format!("{}\n", entry.id)).collect();
    let blobs = small_blobs(repository, ids).await?;
    let version = |entry: Entry| match blobs.get(&entry.id).map(|bytes| agent.lend_content(bytes.clone())) {
        Some(content) if entry.mode == LINK => Version::Link { content },
        Some(content) => {
            Version::File { content, mode: if entry.mode.ends_with("755") { 0o755 } else { 0o644 } }
        }
        None => Version::Unknown,
    };
    let files =
        differences.into_iter().zip(records(&counts)).map(|(Difference { path, before, after }, counts)| {
            let mut counts = counts.split('\t').map(|count| count.parse().ok());
            let (added, removed) = (counts.next().flatten(), counts.next().flatten());
            let status = match (&before, &after) {
                (None, _) => FileStatus::Added,
                (_, None) => FileStatus::Deleted,
                _ => FileStatus::Modified,
            };
            let (before, after, binary) = (before.map(version), after.map(version), added.is_none());
            FileChange {
                path,
                status,
                from: None,
                before,
                after,
                added: added.unwrap_or(0),
                removed: removed.unwrap_or(0),
                binary,
            }
        });
    Ok(Changes { checkpoint: None, files: files.collect(), total })
}

/// `ids` has one on each line.
async fn small_blobs(repository: &str, ids: String) -> Result<HashMap<String, Vec<u8>>> {
    let sizes =
        git(repository, &["cat-file", "--batch-check=%(objectname) %(objectsize)"]).input(ids).text().await?;
    let (mut wanted, mut total) = (Vec::new(), 0);
    for (id, size) in sizes.lines().filter_map(|line| line.split_once(' ')) {
        if let Ok(size @ ..=SHOWN_FILE_BYTES) = size.parse()
            && total + size <= SHOWN_BYTES
        {
            total += size;
            wanted.push((id, size));
        }
    }
    let ids: String = wanted.iter().map(|(id, _)| format!("{id}\n")).collect();
    let output = git(repository, &["cat-file", "--batch=%(objectname)"]).input(ids).bytes().await?;
    let mut rest = &output[..];
    // Each comes as its id, a line break, its bytes and a line break.
    let next = |(id, size): (&str, usize)| {
        let record = rest.split_off(..id.len() + size + 2)?;
        Some((id.to_owned(), record[id.len() + 1..][..size].to_vec()))
    };
    Ok(wanted.into_iter().map_while(next).collect())
}

//! What a branch and its parent last shared, which an apply merges from.
//!
//! No one record can say. The person may since have cleaned the folder, or rolled an apply back. So
//! there are several candidates, and the parent's own file chooses among them.

use std::{ops::Range, path::Path};

use coppice_protocol::{Branch, Result, Side};
use coppice_workspace::{Blob, is_text, line_ops};
use similar::DiffTag;

use super::{
    git::{commit_of, git, is_ancestor},
    places::Kept,
    status,
    worktree::{keep, point},
};

pub struct Ancestry {
    /// The commit of git's own history that the candidates build on.
    pub anchor: String,
    /// The likeliest first.
    pub candidates: Vec<String>,
    /// Whether that first one is what an apply wrote.
    pub is_applied: bool,
}

/// The files that the branch began with, carried ones included.
pub async fn start(branch: &Branch) -> Result<String> {
    Ok(commit_of(&branch.repository, &Kept::Start.of(branch)).await?.unwrap_or_else(|| branch.base.clone()))
}

/// The files with which the branch's line left its present parent, and the commit under them.
async fn origin(branch: &Branch) -> Result<(String, String)> {
    let adopted = Kept::Adopted.of(branch);
    Ok(match commit_of(&branch.repository, &format!("{adopted}^")).await? {
        Some(under) => (adopted, under),
        None => (start(branch).await?, branch.base.clone()),
    })
}

/// `child` moves up to the parent of `removed`, which has neither what it began with nor what it applied.
pub async fn hand_up(removed: &Branch, child: &Branch) -> Result<()> {
    let (repository, (files, under)) = (Path::new(&child.repository), origin(removed).await?);
    keep(repository, &Kept::Adopted.of(child), &format!("{files}^{{tree}}"), &[&under]).await?;
    point(repository, &Kept::Applied.of(child), None).await
}

pub async fn of(branch: &Branch) -> Result<Ancestry> {
    let (repository, (files, under)) = (&branch.repository, origin(branch).await?);
    let merged = match (status::tip(branch, Side::Branch).await?, status::tip(branch, Side::Parent).await?) {
        (Some(own), Some(parent)) => git(repository, &["merge-base", &own, &parent]).answer().await?,
        _ => None,
    };
    let merged = merged.unwrap_or_else(|| under.clone());
    let (anchor, mut candidates) = match is_ancestor(repository, &merged, &under).await? {
        true => (under, vec![files, start(branch).await?, branch.base.clone(), merged]),
        false => (merged.clone(), vec![merged]),
    };
    candidates.dedup();
    let applied = Kept::Applied.of(branch);
    let applied_on = commit_of(repository, &format!("{applied}^")).await?;
    // A merge since then is the later word.
    let is_applied = applied_on.as_ref() == Some(&anchor);
    if applied_on.is_some() {
        candidates.insert(if is_applied { 0 } else { candidates.len() }, applied);
    }
    Ok(Ancestry { anchor, candidates, is_applied })
}

/// The one of a path's `versions` that the `present` file comes from: the first, unless it shows otherwise.
pub fn choose(mut versions: Vec<Option<Blob>>, present: &Option<Blob>) -> Option<Blob> {
    if versions.contains(present) {
        return present.clone();
    }
    versions.dedup();
    let better = |likely, other| if sides_with(&other, &likely, present) { other } else { likely };
    versions.into_iter().reduce(better).flatten()
}

/// Whether `present` is like `one` in every place where `one` and `other` differ.
fn sides_with(one: &Option<Blob>, other: &Option<Blob>, present: &Option<Blob>) -> bool {
    let (Some(one), Some(other), Some(present)) = (text(one), text(other), text(present)) else {
        return false;
    };
    let (disputed, edited) = (hunks(one, other), hunks(one, present));
    let is_untouched = |place: &Range<usize>| {
        let next = edited.partition_point(|edit| edit.end < place.start);
        edited.get(next).is_none_or(|edit| edit.start > place.end)
    };
    // Among repeated lines, two diffs can put the same edit in different places.
    disputed.iter().all(is_untouched) && distance(one, present) < distance(other, present)
}

fn text(blob: &Option<Blob>) -> Option<&[u8]> {
    match blob {
        Some(Blob::File { bytes, .. }) if is_text(bytes) => Some(bytes),
        _ => None,
    }
}

fn edits(from: &[u8], to: &[u8]) -> impl Iterator<Item = similar::DiffOp> + use<> {
    line_ops(from, to).into_iter().filter(|op| op.tag() != DiffTag::Equal)
}

fn hunks(from: &[u8], to: &[u8]) -> Vec<Range<usize>> {
    edits(from, to).map(|op| op.old_range()).collect()
}

fn distance(from: &[u8], to: &[u8]) -> usize {
    edits(from, to).map(|op| op.old_range().len() + op.new_range().len()).sum()
}

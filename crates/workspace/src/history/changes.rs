//! Lists of changed files, as clients see them.

use std::collections::{HashMap, HashSet};

use coppice_protocol::{Changes, CheckpointId, Error, ErrorCode, FileChange, FileStatus, Result, Version};
use rayon::prelude::*;

use crate::{
    lines, paths,
    state::{self, Change, ChangeMap, Id, State},
    store::{Store, log, values},
};

/// A file that was both renamed and edited is looked for only among this many possible pairs.
const MAX_COMPARED_PAIRS: usize = 400;

/// What to do about a content that is missing or damaged.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Damage {
    /// Its file gets no line counts.
    Ignore,
    Refuse,
}

/// The net changes from one node to another, in either direction.
pub(crate) fn between(store: &Store, from: i64, to: i64) -> Result<ChangeMap> {
    let mut net =
        log::net(store.changes_where("node > ? AND node <= ?", values![from.min(to), from.max(to)])?);
    if from > to {
        net.values_mut().for_each(|change| *change = change.reversed());
    }
    Ok(net)
}

pub(crate) fn of_checkpoint(store: &Store, id: CheckpointId, offset: u32, limit: u32) -> Result<Changes> {
    // One query for the usual id, which is a node's.
    let mut logged =
        store.changes_where("node IN (SELECT seq FROM nodes WHERE id = ?)", values![id.as_str()])?;
    if logged.is_empty() {
        logged = store.changes_of_nodes(&store.nodes_of(&id)?)?;
    }
    let net = log::net(logged);
    Ok(Changes { checkpoint: Some(id), ..page(store, &net, offset, limit, Damage::Ignore)? })
}

pub(crate) fn page(
    store: &Store,
    net: &ChangeMap,
    offset: u32,
    limit: u32,
    damage: Damage,
) -> Result<Changes> {
    let renamed = renames(store, net)?;
    let sources: HashSet<&str> = renamed.values().copied().collect();
    let shown = net
        .iter()
        .filter(|(path, change)| state::is_shown(net, path, **change) && !sources.contains(path.as_str()));
    let file = |(path, change): (&String, &Change)| match renamed.get(path.as_str()) {
        Some(&from) => FileChange {
            status: FileStatus::Renamed,
            from: Some(from.to_owned()),
            ..describe(path, Change { before: net[from].before, after: change.after })
        },
        None => describe(path, *change),
    };
    let mut files: Vec<FileChange> =
        shown.clone().skip(offset as usize).take(limit as usize).map(file).collect();
    if limit > 0 {
        count_lines(store, files.iter_mut().collect(), damage)?;
    }
    Ok(Changes { checkpoint: None, files, total: shown.count() as u64 })
}

/// Without line counts.
pub(crate) fn describe(path: &str, Change { before, after }: Change) -> FileChange {
    let status = match (before, after) {
        (State::Absent, _) => FileStatus::Added,
        (_, State::Absent) => FileStatus::Deleted,
        _ => FileStatus::Modified,
    };
    let (before, after) = (before.version(), after.version());
    FileChange {
        path: path.to_owned(),
        status,
        from: None,
        before,
        after,
        added: 0,
        removed: 0,
        binary: false,
    }
}

/// A file with a side that is unknown gets no counts.
pub(crate) fn count_lines(store: &Store, mut files: Vec<&mut FileChange>, damage: Damage) -> Result<()> {
    let side = |path: &str, version: &Option<Version>| match version
        .as_ref()
        .map(|version| (version, version.content()))
    {
        Some((Version::Unknown, _)) => Ok(None),
        Some((_, Some(id))) => match store.try_content(Id::parse(id)?)? {
            None if damage == Damage::Refuse => Err(Error::new(
                ErrorCode::Damaged,
                format!("A saved version of {path} is missing or damaged."),
            )
            .with_hint("Run `coppice doctor`. Other files are not affected.")),
            content => Ok(content),
        },
        _ => Ok(Some(Default::default())),
    };
    let count = |file: &mut &mut FileChange| {
        if let (Some(before), Some(after)) = (side(&file.path, &file.before)?, side(&file.path, &file.after)?)
        {
            file.binary = !lines::is_text(&before) || !lines::is_text(&after);
            if !file.binary && before != after {
                (file.added, file.removed) = lines::count(&before, &after);
            }
        }
        Ok(())
    };
    if files.len() < 8 {
        files.iter_mut().try_for_each(count)
    } else {
        files.par_iter_mut().try_for_each(count)
    }
}

/// The old path of each added file that is a deleted one: the same bytes, or half the same lines.
pub(crate) fn renames<'a>(store: &Store, net: &'a ChangeMap) -> Result<HashMap<&'a str, &'a str>> {
    let (mut added, mut deleted) = (Vec::new(), HashMap::<Id, Vec<&str>>::new());
    let empty = Id::of(b"");
    for (path, change) in net.iter().rev() {
        match (change.before, change.after) {
            (State::Absent, State::File { id, .. }) if id != empty => added.push((path.as_str(), id)),
            (State::File { id, .. }, State::Absent) if id != empty => {
                deleted.entry(id).or_default().push(path)
            }
            _ => {}
        }
    }
    let mut renamed = HashMap::new();
    added.reverse();
    added.retain(|(path, id)| {
        let Some(twins) = deleted.get_mut(id).filter(|twins| !twins.is_empty()) else { return true };
        let namesake =
            twins.iter().rev().take(64).position(|twin| paths::split(twin).1 == paths::split(path).1);
        renamed.insert(*path, twins.remove(twins.len() - 1 - namesake.unwrap_or(0)));
        false
    });

    let deleted: Vec<(&str, Id)> =
        deleted.iter().flat_map(|(id, paths)| paths.iter().map(|path| (*path, *id))).collect();
    if !(1..=MAX_COMPARED_PAIRS).contains(&(added.len() * deleted.len())) {
        return Ok(renamed);
    }
    let digests = |files: Vec<(&'a str, Id)>| -> Result<Vec<_>> {
        files.into_iter().map(|(path, id)| Ok((path, line_digests(store, id)?))).collect()
    };
    let (added, deleted) = (digests(added)?, digests(deleted)?);
    let mut pairs = Vec::new();
    for (to, new) in &added {
        for (from, old) in &deleted {
            let percent = new.intersection(old).count() * 100 / new.len().max(old.len()).max(1);
            pairs.extend((percent >= 50).then_some((std::cmp::Reverse(percent), *to, *from)));
        }
    }
    pairs.sort_unstable();
    let mut taken = HashSet::new();
    for (_, to, from) in pairs {
        if !renamed.contains_key(to) && taken.insert(from) {
            renamed.insert(to, from);
        }
    }
    Ok(renamed)
}

fn line_digests(store: &Store, id: Id) -> Result<HashSet<u64>> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let text = store.try_content(id)?.filter(|bytes| lines::is_text(bytes)).unwrap_or_default();
    Ok(lines::split(&text)
        .iter()
        .map(|line| BuildHasherDefault::<DefaultHasher>::new().hash_one(line))
        .collect())
}

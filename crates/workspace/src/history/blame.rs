//! Who wrote each line, found by replaying a file's changes.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use coppice_protocol::{Blame, Error, Result};

use super::{changes, timeline};
use crate::{
    lines,
    state::{Id, State},
    store::{
        Store,
        log::{self, Logged},
        values,
    },
};

/// The node that wrote each line.
type Writers = Vec<Option<i64>>;

/// `present` is what `path` holds as of the newest node.
pub(crate) fn blame(store: &Store, path: &str, present: State) -> Result<Blame> {
    let State::File { id: content, .. } = present else {
        return Err(Error::not_found(format!("{path} is not a file that checkpoints cover.")));
    };
    if !lines::is_text(&store.content(content)?) {
        return Err(Error::invalid(format!("{path} is not text, so it has no lines to blame.")));
    }
    let made_by = |author: &str| -> Result<HashSet<(i64,)>> {
        Ok(store.rows("SELECT seq FROM nodes WHERE author = ?", values![author])?.into_iter().collect())
    };
    let (restores, pruned) = (made_by("restore")?, made_by("pruned")?);

    let mut replay = Replay::default();
    for Logged { node, change, .. } in lineage(store, path)? {
        replay.advance(store, change.before.id(), None, false)?;
        let writer = Some(node).filter(|_| !pruned.contains(&(node,)));
        replay.advance(store, change.after.id(), writer, restores.contains(&(node,)))?;
    }
    replay.advance(store, Some(content), None, false)?;

    let seqs: Vec<i64> =
        replay.writers.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect();
    let index = |writer: &Option<i64>| Some(seqs.binary_search(writer.as_ref()?).ok()? as u32);
    let lines = replay.writers.iter().map(index).collect();
    Ok(Blame { content: Some(content.into()), lines, nodes: timeline::nodes(store, &seqs, 0)? })
}

/// The changes to a file, oldest first, under its earlier names too.
fn lineage(store: &Store, path: &str) -> Result<Vec<Logged>> {
    let (mut newest_first, mut name, mut until) = (Vec::new(), Some(path.to_owned()), i64::MAX);
    while let Some(path) = name.take() {
        for mut logged in
            store.changes_where("path = ? AND node < ?", values![&*path, until])?.into_iter().rev()
        {
            if logged.change.before == State::Absent {
                let net = log::net(store.changes_of_nodes(&[logged.node])?);
                if let Some(&from) = changes::renames(store, &net)?.get(&*path) {
                    (logged.change.before, name, until) =
                        (net[from].before, Some(from.to_owned()), logged.node);
                }
            }
            newest_first.push(logged);
            if name.is_some() {
                break;
            }
        }
    }
    newest_first.reverse();
    Ok(newest_first)
}

#[derive(Default)]
struct Replay {
    id: Option<Id>,
    text: Arc<Vec<u8>>,
    writers: Writers,
    /// A restore writes nothing new, so what it brings back keeps the writer it had.
    versions: HashMap<Id, Writers>,
    removed: HashMap<Vec<u8>, Option<i64>>,
}

impl Replay {
    fn advance(&mut self, store: &Store, id: Option<Id>, writer: Option<i64>, restoring: bool) -> Result<()> {
        if id == self.id {
            return Ok(());
        }
        let text = id.map(|id| store.content(id)).transpose()?.unwrap_or_default();
        let (old, new) = (lines::split(&self.text), lines::split(&text));
        let (mut writers, mut at) = (Writers::with_capacity(new.len()), 0);
        for hunk in lines::hunks(&old, &new) {
            writers.extend(&self.writers[at..hunk.old.start]);
            let earlier =
                |line: &&[u8]| self.removed.get(*line).filter(|_| restoring).copied().unwrap_or(writer);
            writers.extend(new[hunk.new].iter().map(earlier));
            at = hunk.old.end;
            self.removed.extend(hunk.old.map(|line| (old[line].to_vec(), self.writers[line])));
        }
        writers.extend(&self.writers[at..]);
        if let Some(known) = id.filter(|_| restoring).and_then(|id| self.versions.get(&id)) {
            writers.clone_from(known);
        }
        let previous = std::mem::replace(&mut self.writers, writers);
        self.versions.extend(self.id.map(|id| (id, previous)));
        (self.id, self.text) = (id, text);
        Ok(())
    }
}

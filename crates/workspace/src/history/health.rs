//! What the store covers, whether it is sound, and mending what can be mended.

use std::{collections::HashSet, path::PathBuf};

use coppice_protocol::{Coverage, Result, UncoveredReason};
use rayon::prelude::*;

use crate::{
    capture::read,
    disk::{self, Kind},
    paths,
    state::{Id, State},
    store::values,
    tracker::Tracker,
};

const LISTED_PROBLEMS: usize = 20;

impl Tracker {
    pub fn coverage(&mut self) -> Result<Coverage> {
        let files = self.tree.all(&self.store)?.filter(|(_, _, state)| state.id().is_some()).count() as u64;
        Ok(Coverage {
            files,
            checkpoints: super::timeline::page(&self.store, &Default::default(), None, 0)?.total.into(),
            store_bytes: self.store.bytes_on_disk(),
            uncovered: self.uncovered(),
        })
    }

    pub fn read_only_paths(&self) -> Vec<PathBuf> {
        use UncoveredReason::*;
        let guarded =
            self.tree.uncovered.iter().filter(|(_, reason)| !matches!(reason, Rebuildable | Special));
        guarded
            .map(|(path, _)| paths::disk_path(&self.options.root, path))
            // A mount would follow a link, and guard its target instead.
            .filter(|place| {
                disk::stat(place).is_some_and(|stat| matches!(stat.kind, Kind::File | Kind::Folder))
            })
            .collect()
    }

    /// The contents of the present tree.
    pub fn live_contents(&mut self) -> Result<HashSet<Id>> {
        Ok(self.tree.all(&self.store)?.filter_map(|(_, _, state)| state.id()).collect())
    }

    /// The contents that the log, the open steps and the review baseline name.
    pub fn past_contents(&self) -> Result<HashSet<Id>> {
        let mut states: Vec<State> = Vec::new();
        for logged in self.store.changes_after(0)? {
            states.extend([logged.change.before, logged.change.after]);
        }
        states.extend(self.steps.all.iter().flat_map(|open| open.record.claimed()).map(|(_, state)| *state));
        states.extend(
            self.approved_baseline()?.into_iter().flat_map(|baseline| baseline.exceptions.into_values()),
        );
        Ok(states.into_iter().filter_map(State::id).collect())
    }

    pub fn check(&mut self) -> Result<Vec<String>> {
        let mut problems = self.store.problems()?;
        if !problems.is_empty() {
            return Ok(problems);
        }
        let (live, past, store) = (self.live_contents()?, self.past_contents()?, &*self.store);
        let is_damaged = |id: &Id| -> Result<bool> {
            // Inflating every borrowed file would take as long as the read that borrowing saved.
            let untouched = !past.contains(id) && store.borrowed.size(*id).is_some();
            Ok(!untouched && store.stored(*id)?.is_none())
        };
        let all: Vec<Id> = live.union(&past).copied().collect();
        let checked: Result<Vec<_>> = all.par_iter().map(|id| Ok(is_damaged(id)?.then_some(*id))).collect();
        let mut damaged: Vec<Id> = checked?.into_iter().flatten().collect();
        damaged.sort_unstable();
        for id in damaged.iter().take(LISTED_PROBLEMS) {
            let present = self.holders(&[*id].into())?.pop().map(|(path, _)| path);
            let past = self.store.row(
                "SELECT path FROM changes WHERE instr(before, ?1) OR instr(after, ?1) LIMIT 1",
                values![*id],
            )?;
            let path = present.or(past.map(|(path,)| path)).unwrap_or_else(|| "a file".into());
            problems.push(format!("a saved version of {path} is missing or damaged ({id})"));
        }
        if damaged.len() > LISTED_PROBLEMS {
            problems.push(format!("so are {} more", damaged.len() - LISTED_PROBLEMS));
        }
        Ok(problems)
    }

    fn holders(&mut self, ids: &HashSet<Id>) -> Result<Vec<(String, State)>> {
        let holding = self
            .tree
            .all(&self.store)?
            .filter(|(_, _, state)| state.id().is_some_and(|id| ids.contains(&id)));
        Ok(holding.map(|(folder, name, state)| (paths::join(folder, name), state)).collect())
    }

    /// Stores again the damaged contents that files in the workspace still hold.
    pub fn heal(&mut self) -> Result<()> {
        let rows: Vec<(Vec<u8>,)> = self.store.rows("SELECT id FROM damaged", values![])?;
        if rows.is_empty() {
            return Ok(());
        }
        for (path, state) in self.holders(&rows.iter().filter_map(|(id,)| Id::from_slice(id)).collect())? {
            read::secure(&self.store, &self.options.root, &path, state)?;
        }
        self.store.execute("DELETE FROM damaged", values![])
    }
}

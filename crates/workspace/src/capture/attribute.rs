//! Logs what a survey found, each change under whoever made it.

use std::collections::{BTreeMap, HashSet};

use coppice_protocol::{Author, Result, Timestamp, UncoveredReason};

use super::{
    Extent, detached, heartbeat, read,
    steps::{Claim, Open, Record},
    survey::Survey,
};
use crate::{
    paths::{self, TEMP_PREFIX},
    state::{Change, ChangeMap, State},
    store::{Batch, log::NewNode, values},
    tracker::Tracker,
};

impl Tracker {
    /// Logs the changes within `extent`, and closes the steps of dead processes.
    pub fn capture(&mut self, extent: Extent) -> Result<()> {
        self.capture_closing(extent, None)
    }

    /// Closes the steps of dead processes, if there are any.
    pub fn settle(&mut self) -> Result<()> {
        if self.steps.all.iter().any(|open| open.dead) && self.options.root.is_dir() {
            self.capture(Extent::Paths(Vec::new()))?;
        }
        Ok(())
    }

    pub fn capture_closing(&mut self, mut extent: Extent, finished: Option<&str>) -> Result<()> {
        self.drop_logged_steps()?;
        let ends = |open: &Open| open.dead || Some(&*open.record.id) == finished;
        let ending: Vec<_> =
            self.steps.all.iter().filter(|open| ends(open)).map(|open| open.record.clone()).collect();
        for record in &ending {
            match (&mut extent, record.claimed().last()) {
                (Extent::Paths(paths), Some((path, _))) => paths.push(path.clone()),
                (Extent::Paths(_), None) => extent = Extent::Watched,
                _ => {}
            }
        }

        self.sound = false;
        let now = coppice_db::now();
        let Survey { findings, mut batch } = self.survey(extent)?;
        let leaving = self.leaving(&findings)?;
        let first = self.saved == 0;
        let mut changes = ChangeMap::new();
        for finding in findings {
            self.tree.set(&self.store, &finding.path, finding.after)?;
            let change = Change { before: finding.before, after: finding.after.state };
            if !first && change.before != change.after {
                changes.insert(finding.path, change);
            }
        }
        if first {
            self.append(&mut batch, NewNode::new(Author::Baseline, "First checkpoint"), &changes);
        }
        // What a file tool writes is logged even where nothing else is.
        for (path, before) in ending.iter().flat_map(|record| record.claimed()) {
            if before.is_known() && !self.tree.get(&self.store, path)?.state.is_known() {
                let after = self.present(path)?;
                if after != *before {
                    self.tree.set(&self.store, path, after.into())?;
                    changes.insert(path.clone(), Change { before: *before, after });
                }
            }
        }
        let too_late = |open: &Open| match open.dead {
            true => heartbeat::too_late(&self.options.root, &changes, open.record.started, open.last_beat),
            false if open.record.within.is_some() => {
                heartbeat::too_early(&self.options.root, &changes, open.record.started)
            }
            false => HashSet::new(),
        };
        let late: Vec<_> = self.steps.all.iter().map(too_late).collect();
        self.follow(&leaving, &mut changes)?;
        self.log_by_author(&mut batch, changes, &late, now, &ends);
        self.must_save |= first;
        self.publish(batch)?;

        let killed_file_tool = self.steps.all.iter().any(|open| open.dead && !open.record.is_command());
        ending.iter().for_each(|record| self.steps.close(&record.id));
        if killed_file_tool && self.steps.all.iter().all(|open| open.record.is_command()) {
            ending
                .iter()
                .flat_map(|record| record.claimed().last())
                .for_each(|(path, _)| self.sweep_beside(path));
        }
        Ok(())
    }

    /// A file tool owns its paths. The rest is the open commands', or else the person's. `late` has,
    /// for each step, the paths that cannot be its own.
    fn log_by_author(
        &mut self,
        batch: &mut Batch,
        changes: ChangeMap,
        late: &[HashSet<String>],
        now: Timestamp,
        ends: &dyn Fn(&Open) -> bool,
    ) {
        let steps = std::mem::take(&mut self.steps.all);
        let those = |test: &dyn Fn(&Open) -> bool| {
            (0..steps.len()).filter(|at| test(&steps[*at])).collect::<Vec<_>>()
        };
        let commands = those(&|open| open.record.is_command());
        let mut groups: BTreeMap<Vec<usize>, ChangeMap> = BTreeMap::new();
        for (path, change) in changes {
            let in_time = |at: &usize| !late[*at].contains(&path);
            let mut owners = those(&|open| open.record.claimed().iter().any(|(claimed, _)| *claimed == path));
            owners.retain(in_time);
            if owners.is_empty() {
                owners.extend(commands.iter().copied().filter(in_time));
            }
            let outer: Vec<_> = owners.iter().filter_map(|at| steps[*at].record.within.as_ref()).collect();
            owners.retain(|at| !outer.contains(&&steps[*at].record.id));
            detached::prefer_finishing(&mut owners, &steps, ends);
            groups.entry(owners).or_default().insert(path, change);
        }
        let mut saves = Vec::new();
        for (authors, changes) in &mut groups {
            let authors: Vec<&Open> = authors.iter().map(|at| &steps[*at]).collect();
            let saved = self.take_saves(changes, &authors, now, ends);
            saves.extend((!saved.is_empty()).then_some((authors, saved)));
        }
        groups.retain(|_, changes| !changes.is_empty());
        // A replay could meet a file before the new folder that holds it.
        self.must_save |= groups.len() + saves.len() > 1;

        let is_in_doubt = |open: &Open| open.record.lease.is_some() && (open.dead || !ends(open));
        // As with a job, a rewind leaves such a change unticked.
        let add_in_doubt = |open: &Open, batch: &mut Batch, node: Option<i64>| {
            Record { claim: Claim::Background, ..open.record.clone() }.add_to(batch, node, "open", now);
        };
        let unclear = |authors: &[&Open]| {
            let labels: Vec<&str> = authors.iter().map(|open| &*open.record.label).collect();
            NewNode::new(Author::Unclear, labels.join(", "))
        };
        let add = |open: &Open, batch: &mut Batch, node: Option<i64>| {
            if is_in_doubt(open) {
                return add_in_doubt(open, batch, node);
            }
            let (status, until) = match (open.dead, ends(open)) {
                (true, _) => ("killed", open.last_beat),
                (false, true) => ("finished", now),
                (false, false) => ("open", now),
            };
            open.record.add_to(batch, node, status, until);
        };
        for (authors, changes) in &groups {
            let authors: Vec<&Open> = authors.iter().map(|at| &steps[*at]).collect();
            let node = match authors[..] {
                [] => {
                    let cause = self.known_cause.as_ref().map(ToString::to_string);
                    NewNode::new(Author::Person, cause.unwrap_or("Changes made outside Coppice".into()))
                }
                [open] if open.record.claim != Claim::Background && !is_in_doubt(open) => open.record.node(),
                _ => unclear(&authors),
            };
            let seq = self.append(batch, node, changes);
            authors.iter().for_each(|open| add(open, batch, Some(seq)));
        }
        for (authors, changes) in saves {
            let seq = self.append(batch, unclear(&authors), &changes);
            authors.iter().for_each(|open| add_in_doubt(open, batch, Some(seq)));
        }
        for at in commands {
            if ends(&steps[at]) && !groups.keys().any(|authors| authors.contains(&at)) {
                add(&steps[at], batch, None);
            }
        }
        self.steps.all = steps;
    }

    /// A process can die between logging a step's end and removing its file.
    fn drop_logged_steps(&mut self) -> Result<()> {
        let dead: Vec<_> =
            self.steps.all.iter().filter(|open| open.dead).map(|open| open.record.clone()).collect();
        for record in dead {
            let sql = "SELECT count(*) FROM steps WHERE message = ? AND id = ? AND status != 'open'";
            if self.store.number(sql, values![record.message.0, &*record.id])? > 0 {
                self.steps.close(&record.id);
            }
        }
        Ok(())
    }

    /// Removes what a killed file tool had staged.
    fn sweep_beside(&self, path: &str) {
        let folder = paths::disk_path(&self.options.root, paths::split(path).0);
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(TEMP_PREFIX.as_bytes()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }

    /// The state of a path that was just captured. One that captures leave out is read and stored
    /// now, unless it must never be.
    pub fn present(&mut self, path: &str) -> Result<State> {
        let state = self.tree.get(&self.store, path)?.state;
        if state.is_known() {
            return Ok(state);
        }
        match self.ban(path) {
            Some(reason) => Ok(State::Uncovered(reason)),
            None => read::preserve(&self.store, &self.options.root, path),
        }
    }

    /// As [`Tracker::present`], for a path that was readable once and may have been locked since.
    pub fn present_unlocked(&mut self, path: &str) -> Result<State> {
        match self.present(path)? {
            State::Uncovered(UncoveredReason::Unreadable) => {
                read::rescue(&self.store, &self.options.root, path)
            }
            state => Ok(state),
        }
    }

    /// Why `path` must never be stored.
    pub(super) fn ban(&self, path: &str) -> Option<UncoveredReason> {
        use UncoveredReason::*;
        // Judging each path in a bulky folder would count the folder's files each time.
        let is_bulky = |folder| matches!(self.tree.uncovered.get(folder), Some(OverBudget | Rebuildable));
        if paths::ancestors(path).any(is_bulky) {
            return self.rules.ban_by_name(path);
        }
        self.protection(path).filter(|reason| matches!(reason, Excluded | Reserved))
    }
}

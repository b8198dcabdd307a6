//! Logs what a survey found, each change under whoever made it.

use std::collections::BTreeMap;

use coppice_protocol::{Author, Result, UncoveredReason};

use super::{
    Extent, read,
    steps::{Claim, Open},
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
        let Survey { findings, mut batch } = self.survey(extent)?;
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
        self.log_by_author(&mut batch, changes, &ends);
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

    /// A file tool owns its paths. The rest is the open commands', or else the person's.
    fn log_by_author(&mut self, batch: &mut Batch, changes: ChangeMap, ends: &dyn Fn(&Open) -> bool) {
        let steps = std::mem::take(&mut self.steps.all);
        let those = |test: &dyn Fn(&Open) -> bool| {
            (0..steps.len()).filter(|at| test(&steps[*at])).collect::<Vec<_>>()
        };
        let commands = those(&|open| open.record.is_command());
        let mut groups: BTreeMap<Vec<usize>, ChangeMap> = BTreeMap::new();
        for (path, change) in changes {
            let owners = those(&|open| open.record.claimed().iter().any(|(claimed, _)| *claimed == path));
            groups
                .entry(if owners.is_empty() { commands.clone() } else { owners })
                .or_default()
                .insert(path, change);
        }
        // A replay could meet a file before the new folder that holds it.
        self.must_save |= groups.len() > 1;

        let status = |open: &Open| match (open.dead, ends(open)) {
            (true, _) => "killed",
            (false, true) => "finished",
            (false, false) => "open",
        };
        for (authors, changes) in &groups {
            let authors: Vec<&Open> = authors.iter().map(|at| &steps[*at]).collect();
            let node = match authors[..] {
                [] => NewNode::new(Author::Person, "Changes made outside Coppice"),
                [Open { record, .. }] if record.claim != Claim::Background => record.node(),
                _ => {
                    let labels: Vec<&str> = authors.iter().map(|open| &*open.record.label).collect();
                    NewNode::new(Author::Unclear, labels.join(", "))
                }
            };
            let seq = self.append(batch, node, changes);
            authors.iter().for_each(|open| open.record.add_to(batch, Some(seq), status(open)));
        }
        for at in commands {
            if ends(&steps[at]) && !groups.keys().any(|authors| authors.contains(&at)) {
                steps[at].record.add_to(batch, None, status(&steps[at]));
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
        match self.protection(path) {
            Some(reason @ (UncoveredReason::Excluded | UncoveredReason::Reserved)) => {
                Ok(State::Uncovered(reason))
            }
            _ => read::preserve(&self.store, &self.options.root, path),
        }
    }
}

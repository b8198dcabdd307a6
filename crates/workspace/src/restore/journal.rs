//! Carries out a plan so that a crash at any moment ends in all of it or none.
//!
//! The intent is recorded, the new files are staged, and the intent is marked as decided and synced.
//! Only then is anything replaced. Whoever next takes the lock clears away an undecided intent, and
//! finishes a decided one.

use coppice_protocol::{
    Author, Error, ErrorCode, NodeDeed, RestoreId, RestoredFile, Result, SessionId, SkipReason,
};
use serde::{Deserialize, Serialize};

use super::{
    Goal, Outcome, Plan, plan,
    write::{self, Writer},
};
use crate::{
    capture::{read, rules, steps::Record},
    state::{ChangeMap, State},
    store::{Batch, from_json, log::NewNode, to_json, values},
    tracker::Tracker,
};

/// What the log calls a restore.
#[derive(Serialize, Deserialize)]
pub(crate) enum Credit {
    Restore {
        session: Option<SessionId>,
    },
    /// An ordinary step of the agent, which marks nothing as undone.
    Step(Record),
}

#[derive(Serialize, Deserialize)]
struct Intent {
    id: RestoreId,
    credit: Credit,
    label: String,
    reverses: Option<RestoreId>,
    outcome: Outcome,
}

fn stale() -> Error {
    Error::new(ErrorCode::StalePreview, "Files changed after the preview, so nothing was restored.")
        .with_hint("Look at the new preview and confirm it.")
}

impl Tracker {
    /// `advance` is called after each thing that is done to the disk.
    pub fn apply(
        &mut self,
        id: RestoreId,
        plan: Plan,
        credit: Credit,
        advance: &(dyn Fn() + Sync),
    ) -> Result<Vec<RestoredFile>> {
        if self.store.seq_of_restore(&id)?.is_some() {
            return Err(Error::invalid(format!("Restore {id} has already been applied.")));
        }
        if !self.still_holds(&plan)? {
            return Err(stale());
        }
        let outcome = plan.outcome;
        if !plan.secured {
            self.secure_replaced(&self.store, &outcome)?;
        }
        let (label, reverses) = match plan.goal {
            Goal::Steps { .. } | Goal::StepsAfter { .. } => (NodeDeed::Rewind.to_string(), None),
            Goal::Resume(_) => (NodeDeed::Resume.to_string(), None),
            Goal::Merge { label, .. } => (label, None),
            Goal::Reverse(restore) => (NodeDeed::Redo.to_string(), Some(restore)),
            Goal::Checkpoint(checkpoint) => (NodeDeed::ReturnTo(checkpoint).to_string(), None),
            Goal::OneStep { checkpoint, hunk: None } => (NodeDeed::TakeBack(checkpoint).to_string(), None),
            Goal::OneStep { checkpoint, hunk: Some(_) } => {
                (NodeDeed::TakeBackPart(checkpoint).to_string(), None)
            }
        };
        let mut intent = Intent { id, credit, label, reverses, outcome };
        let (store, root, id) = (self.store.clone(), self.options.root.clone(), intent.id.clone());
        let writer = Writer::new(&store, &root, &id, &intent.outcome, advance);

        if writer.has_work() {
            // Until this ends well, the next operation looks at the journal.
            self.sound = false;
            store.execute("INSERT INTO journal VALUES (?, 0, ?)", values![id.as_str(), to_json(&intent)?])?;
            advance();
            if let Err(error) = self.prepare(&writer, &mut intent) {
                let _ = store.execute("DELETE FROM journal", values![]);
                writer.clear();
                return Err(error);
            }
            advance();
            writer.replace(&mut intent.outcome);
            writer.clear();
            // The files are in place and the journal says so, whether or not this gets logged now.
            if let Err(error) = self.record(&intent) {
                tracing::warn!("the restore will be logged later: {error}");
            }
        } else {
            self.record(&intent)?;
        }
        advance();

        let mut files = plan.files;
        for (path, item) in &intent.outcome {
            if matches!(item.skip, Some(SkipReason::Failed(_))) {
                let failed = plan::restored_file(path, item);
                match files.binary_search_by(|file| file.path.cmp(path)) {
                    Ok(at) => files[at] = RestoredFile { change: files[at].change.take(), ..failed },
                    Err(at) => files.insert(at, failed),
                }
            }
        }
        Ok(files)
    }

    fn prepare(&self, writer: &Writer, intent: &mut Intent) -> Result<()> {
        writer.stage(&mut intent.outcome)?;
        let unchanged =
            |path: &str, state: State| Ok(read::observe(&self.store, &self.options.root, path)? == state);
        for (path, item) in intent.outcome.iter().filter(|(_, item)| item.writes()) {
            unchanged(path, item.change.before).and_then(|same| if same { Ok(()) } else { Err(stale()) })?;
        }
        self.store.execute("UPDATE journal SET decided = 1, intent = ?", values![to_json(intent)?])?;
        self.store.flush()
    }

    /// Finishes or takes back the restore of a process that died.
    pub fn recover(&mut self) -> Result<()> {
        self.sound = false;
        let row: Option<(bool, String)> = self.store.row("SELECT decided, intent FROM journal", values![])?;
        let Some((decided, json)) = row else { return self.publish(Batch::default()) };
        let mut intent: Intent = from_json(&json)?;
        let (store, root, id) = (self.store.clone(), self.options.root.clone(), intent.id.clone());
        if decided && !root.is_dir() {
            return Err(Error::io("finish a restore in", &root, "the folder is missing")
                .with_hint("Bring the folder back, or create it."));
        }
        let writer = Writer::new(&store, &root, &id, &intent.outcome, &|| {});
        if !decided {
            writer.clear();
            let mut batch = Batch::default();
            batch.push("DELETE FROM journal", values![]);
            return self.publish(batch);
        }
        let mut rest = intent.outcome.clone();
        for (path, item) in rest.iter_mut().filter(|(_, item)| item.writes()) {
            item.change.before = match read::observe(&store, &root, path)? {
                now if now == item.change.before || now == item.change.after => now,
                now if write::is_on_the_way(now, item.change) && !writer.was_moved(path) => now,
                // Edited since the crash. It counts as restored first if its staged file was used.
                _ if writer.was_moved(path) => item.change.after,
                _ => {
                    item.skip = Some(SkipReason::EditedSince);
                    continue;
                }
            };
        }
        writer.stage(&mut rest)?;
        writer.replace(&mut rest);
        writer.clear();
        for (item, rest) in intent.outcome.values_mut().zip(rest.into_values()) {
            item.skip = rest.skip;
        }
        self.record(&intent)
    }

    /// Logs what landed, and ends the journal.
    fn record(&mut self, intent: &Intent) -> Result<()> {
        self.sound = false;
        let mut changes = ChangeMap::new();
        for (path, item) in intent.outcome.iter().filter(|(_, item)| item.writes()) {
            self.tree.apply(&self.store, path, item.change)?;
            self.watched &= !rules::is_rule(path);
            changes.insert(path.clone(), item.change);
        }
        let mut batch = Batch::default();
        batch.push("DELETE FROM journal", values![]);
        match &intent.credit {
            Credit::Step(_) if changes.is_empty() => {}
            Credit::Step(step) => {
                let seq = self.append(&mut batch, step.node(), &changes);
                step.add_to(&mut batch, Some(seq), "finished", step.started);
            }
            Credit::Restore { session } => {
                let node = NewNode {
                    session: session.clone().map(|session| session.0),
                    restore: Some(intent.id.0.clone()),
                    reverses: intent.reverses.clone().map(|restore| restore.0),
                    ..NewNode::new(Author::Restore, &intent.label)
                };
                let seq = self.append(&mut batch, node, &changes);
                add_marks(&mut batch, seq, &intent.outcome);
            }
        }
        self.publish(batch)
    }
}

fn add_marks(batch: &mut Batch, seq: i64, outcome: &Outcome) {
    for (path, item) in outcome.iter().filter(|(_, item)| item.skip.is_none()) {
        for mark in &item.marks {
            batch.insert("INSERT OR REPLACE INTO marks", values![seq, mark.node, &**path, mark.undone]);
        }
    }
    // Keep only real flips, so that reversing this restore sets back exactly what it changed.
    batch.push(
        "DELETE FROM marks WHERE restore = ? AND NOT EXISTS (SELECT * FROM changes
             WHERE node = marks.node AND path = marks.path AND undone != marks.undone);
         UPDATE changes SET undone = NOT undone
             WHERE (node, path) IN (SELECT node, path FROM marks WHERE restore = ?)",
        values![seq, seq],
    );
}

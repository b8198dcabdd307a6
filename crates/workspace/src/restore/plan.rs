//! Settles a goal against the files as they stand.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use coppice_protocol::{
    Error, FileAction, FileChoices, RestoreWarning, RestoredFile, Result, SkipReason, UncoveredReason,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Goal, Plan,
    goal::{Mark, Method, Wish},
    revert,
};
use crate::{
    capture::{Extent, read},
    disk,
    history::changes::{self, Damage},
    paths,
    state::{Change, Id, State},
    store::{Store, to_json},
    tracker::Tracker,
};

const COUNTED_FILES: usize = 500;
/// For this long, only the files that a plan writes are looked at again.
const FRESH: Duration = Duration::from_millis(250);
const NEW_FOLDER: State = State::Folder { mode: 0o755 };

/// What happens to one path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Item {
    /// From the present state. For a skipped path, what forcing or ticking it would do.
    pub change: Change,
    pub skip: Option<SkipReason>,
    /// Someone else's edit is kept.
    pub merged: bool,
    pub marks: Vec<Mark>,
}

impl Item {
    pub fn writes(&self) -> bool {
        self.skip.is_none() && self.change.before != self.change.after
    }

    /// The path's state once the restore is done.
    fn result(&self) -> State {
        if self.skip.is_none() { self.change.after } else { self.change.before }
    }
}

pub(crate) type Outcome = BTreeMap<String, Item>;

struct Settled {
    outcome: Outcome,
    warnings: Vec<RestoreWarning>,
    secured: bool,
}

fn token(outcome: &Outcome) -> Result<String> {
    Ok(Id::of(to_json(outcome)?.as_bytes()).to_string())
}

/// What a person sees of an outcome.
pub(super) fn listed(outcome: &Outcome) -> impl Iterator<Item = (&String, &Item)> {
    let counts = |item: &Item| item.writes() || item.skip.is_some();
    outcome.iter().filter(move |(path, item)| {
        counts(item)
            && !(item.change.is_structural() && paths::below(outcome, path).any(|(_, inner)| counts(inner)))
    })
}

pub(super) fn restored_file(path: &str, item: &Item) -> RestoredFile {
    let action = match item.change {
        _ if item.skip.is_some() => FileAction::Skip,
        Change { before: State::Absent, .. } => FileAction::Recover,
        Change { after: State::Absent, .. } => FileAction::Delete,
        _ if item.merged => FileAction::Merge,
        _ => FileAction::Restore,
    };
    let Change { before, after } = item.change;
    let change = (before != after && before.is_known() && after.is_known())
        .then(|| changes::describe(path, item.change));
    RestoredFile { path: path.to_owned(), action, reason: item.skip.clone(), change }
}

impl Tracker {
    pub fn plan(&mut self, goal: Goal, choices: FileChoices) -> Result<Plan> {
        let Settled { outcome, warnings, secured } = self.outcome(&goal, &choices, true)?;
        let mut files: Vec<_> = listed(&outcome).map(|(path, item)| restored_file(path, item)).collect();
        let counted = files.iter_mut().take(COUNTED_FILES).filter_map(|file| file.change.as_mut());
        changes::count_lines(&self.store, counted.collect(), Damage::Ignore)?;
        let made = (self.head, Instant::now());
        Ok(Plan { files, warnings, token: token(&outcome)?, secured, outcome, made, goal, choices })
    }

    /// Whether the same plan would be made now.
    pub(super) fn still_holds(&mut self, plan: &Plan) -> Result<bool> {
        self.settle()?;
        if plan.made.0 == self.head && plan.made.1.elapsed() < FRESH {
            return Ok(true);
        }
        Ok(token(&self.outcome(&plan.goal, &plan.choices, false)?.outcome)? == plan.token)
    }

    /// With `secure`, a short outcome is also passed to [`Tracker::secure_replaced`]. Its contents
    /// are read for their counts anyway, and so are read once.
    fn outcome(&mut self, goal: &Goal, choices: &FileChoices, secure: bool) -> Result<Settled> {
        if choices.only.iter().any(String::is_empty) {
            return Err(Error::invalid("One of the paths to restore is empty.")
                .with_hint("Name a file or a folder, or \".\" for the whole workspace."));
        }
        let root = self.options.root.clone();
        let tidy = |typed: &[String]| {
            typed.iter().map(|path| paths::normalize(&root, path)).collect::<Result<Vec<_>>>()
        };
        let (only, tick, untick) = (tidy(&choices.only)?, tidy(&choices.tick)?, tidy(&choices.untick)?);
        let names = |list: &[String], path: &str| list.iter().any(|named| paths::is_within(path, named));

        self.settle()?;
        if let Goal::Checkpoint(checkpoint) = goal {
            self.store.seq_of(checkpoint)?;
            let whole = only.is_empty() || only.iter().any(String::is_empty);
            self.capture(if whole { Extent::Scan } else { Extent::Paths(only.clone()) })?;
        }
        let mut wishes = self.wishes(goal)?;
        for named in &only {
            if !wishes.paths.keys().any(|path| paths::is_within(path, named)) && !named.is_empty() {
                self.check_exists(named)?;
            }
        }
        let unchosen;
        (wishes.paths, unchosen) =
            wishes.paths.into_iter().partition(|(path, _)| only.is_empty() || names(&only, path));
        if !wishes.paths.is_empty() && wishes.method != Method::Overwrite {
            self.tree.load_above(&self.store, wishes.paths.keys().map(String::as_str))?;
            // The rescue: whatever these paths hold is logged before anything can overwrite it.
            self.capture(Extent::Paths(wishes.paths.keys().cloned().collect()))?;
        }

        let (mut outcome, mut parents) = (Outcome::new(), Vec::new());
        for (path, wish) in &wishes.paths {
            // A path that was out of coverage at the target is left as it is.
            if wish.changes.last().is_some_and(|last| !last.after.is_known() && !last.matters()) {
                continue;
            }
            let was_read = wish.changes.iter().any(|change| {
                change.before.is_known() && change.before != State::Absent || change.after.id().is_some()
            });
            let present = if was_read { self.present_unlocked(path)? } else { self.present(path)? };
            let mut item = resolve(&self.store, present, wish, wishes.method, choices.force)?;
            // A rewind never deletes a file that has outgrown coverage.
            if wishes.method == Method::Merge
                && item.change.after == State::Absent
                && self.tree.uncovered.get(path) == Some(&UncoveredReason::TooLarge)
            {
                item.skip = Some(SkipReason::NotCovered);
            }
            let is_parent = item.change.is_structural() && paths::below(&wishes.paths, path).next().is_some();
            if is_parent {
                parents.push(path);
            } else if (item.writes() || item.skip.is_some()) && names(&untick, path) {
                item.skip = Some(SkipReason::Unticked);
            } else if item.writes() && wish.unclear && !choices.force && !names(&tick, path) {
                item.skip = Some(SkipReason::Unclear);
            }
            outcome.insert(path.clone(), item);
        }
        let secured = secure && outcome.len() <= COUNTED_FILES;
        let changes = outcome.values().filter(|item| item.writes()).map(|item| item.change);
        let store = self.store.expecting(changes.flat_map(|it| [it.before.id(), it.after.id()]).flatten())?;
        if secured {
            self.secure_replaced(&store, &outcome)?;
        }
        self.check_contents(&store, &mut outcome)?;
        self.check_folders(&mut outcome);
        self.check_parents(&mut outcome, &unchosen)?;
        for folder in parents.into_iter().rev() {
            // A folder does not come back empty just because all that it held is skipped.
            let inner = || paths::below(&outcome, folder).map(|(_, item)| item);
            if outcome.get(folder).is_some_and(|item| item.change.before == State::Absent)
                && inner().any(|item| item.skip.is_some())
                && !inner().any(Item::writes)
            {
                outcome.remove(folder);
            }
        }
        for path in wishes.leftovers.into_iter().filter(|path| only.is_empty() || names(&only, path)) {
            let change = Change { before: State::Hidden, after: State::Hidden };
            let item =
                outcome.entry(path).or_insert(Item { change, skip: None, merged: false, marks: Vec::new() });
            if !item.change.before.is_known() {
                item.skip.get_or_insert(SkipReason::NotCovered);
            }
        }
        if let Goal::Reverse(restore) = goal
            && outcome.values().any(|item| item.skip == Some(SkipReason::EditedSince))
        {
            let checkpoint = self.store.checkpoint_of_restore(restore)?;
            wishes.warnings.extend(checkpoint.map(|checkpoint| RestoreWarning::MergeLater { checkpoint }));
        }
        Ok(Settled { outcome, warnings: wishes.warnings, secured })
    }

    /// A path that the goal does not touch is more likely a slip if there is no such thing.
    fn check_exists(&self, path: &str) -> Result<()> {
        if paths::is_outside(path) {
            return Err(paths::outside(path));
        }
        match disk::stat(&paths::disk_path(&self.options.root, path)) {
            Some(_) => Ok(()),
            None => {
                Err(Error::not_found(format!("{path} is neither in the workspace nor among these changes.")))
            }
        }
    }

    /// What is to be written must be in the store and sound.
    fn check_contents(&self, store: &Store, outcome: &mut Outcome) -> Result<()> {
        let is_lost = |item: &Item| match item.change.after.id().filter(|_| item.writes()) {
            Some(id) => store.try_content(id).map(|content| content.is_none()),
            None => Ok(false),
        };
        let items: Vec<_> = outcome.values().collect();
        if items.into_par_iter().with_min_len(4).all(|item| matches!(is_lost(item), Ok(false))) {
            return Ok(());
        }
        // A file that is about to be replaced may hold what is lost, as after a rename.
        self.secure_replaced(store, outcome)?;
        for item in outcome.values_mut() {
            if is_lost(item)? {
                item.skip = Some(SkipReason::Damaged);
            }
        }
        Ok(())
    }

    /// What is to be replaced must be in the store and sound too, for the redo.
    pub(super) fn secure_replaced(&self, store: &Store, outcome: &Outcome) -> Result<()> {
        let root = &self.options.root;
        let writes: Vec<_> = outcome.iter().filter(|(_, item)| item.writes()).collect();
        writes
            .par_iter()
            .with_min_len(4)
            .try_for_each(|(path, item)| read::secure(store, root, path, item.change.before))
    }

    /// A folder goes only if everything in it does.
    fn check_folders(&self, outcome: &mut Outcome) {
        let going =
            |item: &Item| item.writes() && item.change.before.is_folder() && !item.change.after.is_folder();
        let folders: Vec<String> =
            outcome.iter().filter(|(_, item)| going(item)).map(|(path, _)| path.clone()).collect();
        for folder in folders.iter().rev() {
            let is_deleted = |entry: std::io::Result<std::fs::DirEntry>| {
                let path = entry
                    .map(|entry| paths::join(folder, &paths::escape(entry.file_name().as_encoded_bytes())));
                path.is_ok_and(|path| outcome.get(&path).is_some_and(|item| item.result() == State::Absent))
            };
            let entries = std::fs::read_dir(paths::disk_path(&self.options.root, folder));
            if entries.is_ok_and(|mut entries| entries.all(is_deleted))
                && paths::below(outcome, folder).all(|(_, item)| item.result() == State::Absent)
            {
                continue;
            }
            match outcome.get_mut(folder) {
                Some(item) if item.change.after != State::Absent => item.skip = Some(SkipReason::Blocked),
                _ => drop(outcome.remove(folder)),
            }
        }
    }

    /// What is created needs real folders above it, and its own name to be free.
    fn check_parents(&mut self, outcome: &mut Outcome, unchosen: &BTreeMap<String, Wish>) -> Result<()> {
        let is_new = |item: &Item| item.writes() && item.change.before == State::Absent;
        let created: Vec<String> =
            outcome.iter().filter(|(_, item)| is_new(item)).map(|(path, _)| path.clone()).collect();
        let deleted = outcome.iter().filter(|(_, item)| item.writes() && item.change.after == State::Absent);
        let freed: std::collections::HashSet<String> = deleted.map(|(path, _)| path.to_lowercase()).collect();
        for path in created {
            let (mut missing, mut blocked) = (Vec::new(), false);
            for folder in paths::ancestors(&path) {
                let state = match outcome.get(folder) {
                    Some(item) => item.result(),
                    None => self.present_unlocked(folder)?,
                };
                blocked |= !state.is_folder() && state != State::Absent;
                missing.extend((state == State::Absent).then_some(folder));
            }
            // Only where case is ignored can something answer to the name of an absent path.
            let first_new = missing.first().copied().unwrap_or(&path);
            let parent_stays =
                outcome.get(paths::split(first_new).0).is_none_or(|item| item.change.before.is_folder());
            blocked |= parent_stays
                && disk::stat(&paths::disk_path(&self.options.root, first_new)).is_some()
                && outcome.get(first_new).is_none_or(|item| item.change.before == State::Absent)
                && !freed.contains(&first_new.to_lowercase());
            if blocked {
                outcome.entry(path).and_modify(|item| item.skip = Some(SkipReason::Blocked));
                continue;
            }
            for folder in missing {
                let wished =
                    unchosen.get(folder).and_then(|wish| wish.changes.last()).map(|change| change.after);
                let change = Change { before: State::Absent, after: wished.unwrap_or(NEW_FOLDER) };
                let item = outcome.entry(folder.to_owned()).or_insert(Item {
                    change,
                    skip: None,
                    merged: false,
                    marks: Vec::new(),
                });
                item.skip = None;
                if !item.change.after.is_folder() {
                    item.change.after = NEW_FOLDER;
                }
            }
        }
        Ok(())
    }
}

fn resolve(store: &Store, present: State, wish: &Wish, method: Method, force: bool) -> Result<Item> {
    let (mut state, mut skip, mut merged) = (present, None, false);
    for change in &wish.changes {
        let result = match method {
            Method::Merge => revert::three_ways(store, state, *change)?,
            _ if state == change.after => Ok(state),
            _ if !state.is_known() || !change.after.is_known() => Err(SkipReason::NotCovered),
            Method::Exact if state != change.before && !(state.is_folder() && change.before.is_folder()) => {
                Err(SkipReason::EditedSince)
            }
            Method::Exact | Method::Overwrite => Ok(change.after),
        };
        state = match result {
            Ok(next) => next,
            Err(SkipReason::NotCovered) => {
                let noticed =
                    method == Method::Merge || Change { before: state, after: change.after }.matters();
                (state, skip) = (present, noticed.then_some(SkipReason::NotCovered));
                break;
            }
            Err(reason) => {
                skip = skip.or((!force).then_some(reason));
                change.after
            }
        };
        merged = state != change.after;
    }
    Ok(Item { change: Change { before: present, after: state }, skip, merged, marks: wish.marks.clone() })
}

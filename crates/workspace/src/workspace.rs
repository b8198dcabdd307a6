//! The engine's interface. Every method is safe to call from many tasks and many processes at once.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use coppice_db::blocking;
use coppice_protocol::{
    Author, Blame, Changes, CheckpointId, ContentId, Coverage, Error, EventId, FileChange, FileChoices,
    NodeDeed, Progress, PruneReport, RestoreId, RestoredFile, Result, SessionId, Timeline, TimelineFilter,
    UncoveredReason,
};

use crate::{
    Export, Goal, OpenStep, Plan, Step,
    capture::{
        Extent,
        steps::{Claim, Record},
    },
    history::{
        blame,
        changes::{self, Damage},
        timeline,
    },
    paths,
    restore::Credit,
    state::{ChangeMap, Id},
    store::{
        Batch, Store,
        log::{self, NewNode},
        values,
    },
    tracker::Tracker,
    worker::Worker,
};

pub struct Options {
    /// A folder of this workspace's own, created if need be.
    pub store: PathBuf,
    /// Canonical.
    pub root: PathBuf,
    /// Coppice's own data, which is never captured.
    pub reserved: Vec<PathBuf>,
    /// The budget for history. The present files and borrowed packs do not count.
    pub max_store_bytes: u64,
    /// The process ends after one capture, so a watcher would only be a cost.
    pub is_brief: bool,
    /// Told how far a long capture has come, and `None` when it ends.
    pub on_progress: Arc<dyn Fn(Option<Progress>) + Send + Sync>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Selection {
    Checkpoint(CheckpointId),
    /// The steps of these user messages, as far as they are still applied.
    Applied(Vec<EventId>),
    /// `to` is `None` for the files as they are now. A damaged content on the page is an error.
    Between {
        from: CheckpointId,
        to: Option<CheckpointId>,
    },
    /// What changed since it was last approved. Before any approval, or with `all`: since git's
    /// HEAD, or without git since the oldest checkpoint. Ignored files are left out.
    Review {
        all: bool,
    },
}

pub struct Workspace {
    root: PathBuf,
    store: Arc<Store>,
    worker: Worker,
}

impl Workspace {
    /// Scans nothing, and works without the root. Finishes or takes back a restore that was cut short.
    pub async fn open(options: Options) -> Result<Arc<Self>> {
        let (store, restoring) = Store::open(&options.store).await?;
        let (root, browsed) = (options.root.clone(), Arc::new(store.for_browsing()));
        let worker = Worker::start(Tracker::new(options, Arc::new(store))?)?;
        let workspace = Self { root, store: browsed, worker };
        // History stays readable if this fails, and whatever next takes the lock tries again.
        if restoring && let Err(error) = workspace.catch_up().await {
            tracing::warn!("a restore is still unfinished: {error}");
        }
        Ok(Arc::new(workspace))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Its store was deleted or moved away, so nothing that it logs would last.
    pub fn is_orphaned(&self) -> bool {
        self.store.is_orphaned()
    }

    /// Changes when another process writes to the log.
    pub async fn data_version(&self) -> Result<i64> {
        self.store.data_version().await
    }

    /// Work on the store alone, which need not wait for a capture.
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store.clone();
        blocking(move || work(&store)).await
    }

    /// Reads what was logged since this process last looked, which any other work does first.
    pub async fn catch_up(&self) -> Result<()> {
        self.worker.locked(|_| Ok(())).await
    }

    /// Takes the first checkpoint, or compares every file with the log. Prunes if the store is over its budget.
    pub async fn scan(&self) -> Result<()> {
        let asked = Instant::now();
        self.worker.locked(move |tracker| tracker.scan(asked)).await
    }

    /// Logs what has changed under the name of what the person just had done.
    pub async fn log_as(&self, cause: NodeDeed) -> Result<()> {
        let log = |tracker: &mut Tracker| {
            tracker.known_cause = Some(cause);
            let logged = tracker.capture(Extent::Watched);
            tracker.known_cause = None;
            logged
        };
        self.worker.locked(log).await
    }

    /// Logs what others changed, and records the step as open. If this fails, the step is not protected.
    pub async fn begin_step(&self, step: Step) -> Result<OpenStep> {
        let (worker, message) = (self.worker.clone(), step.message.clone());
        self.worker.locked(|tracker| Ok(OpenStep::new(worker, tracker.begin(step)?, message))).await
    }

    /// As [`Workspace::begin_step`], for another program's step, which any process may finish. `id`
    /// becomes a file's name.
    pub async fn begin_detached(&self, id: String, step: Step) -> Result<()> {
        self.worker.locked(|tracker| tracker.begin_detached(id, step)).await
    }

    /// Answers with the step's first changes, and for how many milliseconds it was open.
    pub async fn finish_detached(&self, id: String) -> Result<(Option<Changes>, u64)> {
        self.worker.locked(move |tracker| tracker.finish_detached(&id)).await
    }

    /// Closes the session's detached steps that are still open. What changed meanwhile is unclear.
    pub async fn give_up_detached(&self, session: &SessionId) -> Result<()> {
        let session = session.clone();
        self.worker.locked(move |tracker| tracker.give_up_detached(&session)).await
    }

    /// Why checkpoints do not cover `path`, which is absolute and resolved but need not exist.
    pub async fn protection(&self, path: &Path) -> Result<Option<UncoveredReason>> {
        let path = paths::log_path(&self.root, path);
        self.worker.run(move |tracker| Ok(tracker.protection(&path))).await
    }

    /// What no checkpoint covers and no build makes again, as of the last capture.
    pub async fn read_only_paths(&self) -> Result<Vec<PathBuf>> {
        self.worker.run(|tracker| Ok(tracker.read_only_paths())).await
    }

    /// As of the last capture.
    pub async fn coverage(&self) -> Result<Coverage> {
        self.worker.locked(Tracker::coverage).await
    }

    pub async fn content(&self, id: &ContentId) -> Result<Vec<u8>> {
        let id = Id::parse(id)?;
        let found = match self.store.recent_content(id) {
            None => self.read(move |store| store.try_content(id)).await?,
            recent => recent,
        };
        if let Some(bytes) = found {
            return Ok(Arc::unwrap_or_clone(bytes));
        }
        // A conversation outlives its checkpoints. Only a content that the log still names is damaged.
        let explain = move |tracker: &mut Tracker| {
            if tracker.past_contents()?.contains(&id) || tracker.live_contents()?.contains(&id) {
                return tracker.store.content(id).map(Arc::unwrap_or_clone);
            }
            Err(Error::not_found("This version of the file was pruned."))
        };
        self.worker.locked(explain).await
    }

    /// A page of the net change to each path, by path.
    pub async fn changes(&self, of: Selection, offset: u32, limit: u32) -> Result<Changes> {
        if matches!(of, Selection::Between { to: None, .. }) {
            self.worker.locked(|tracker| tracker.capture(Extent::Watched)).await?;
        }
        let page =
            move |store: &Store, net: ChangeMap, damage| changes::page(store, &net, offset, limit, damage);
        match of {
            Selection::Checkpoint(id) => {
                self.read(move |store| changes::of_checkpoint(store, id, offset, limit)).await
            }
            Selection::Applied(messages) => {
                self.read(move |store| {
                    page(store, log::net(store.changes_of_messages(&messages, false)?), Damage::Ignore)
                })
                .await
            }
            Selection::Between { from, to } => {
                self.read(move |store| {
                    let to = to.map_or(Ok(i64::MAX), |to| store.seq_of(&to))?;
                    page(store, changes::between(store, store.seq_of(&from)?, to)?, Damage::Refuse)
                })
                .await
            }
            Selection::Review { all } => {
                self.worker.locked(move |tracker| tracker.review(all, offset, limit)).await
            }
        }
    }

    /// Changes nothing in the folder. Looks only at the paths concerned, unless the goal is the whole folder.
    pub async fn plan(&self, goal: &Goal, choices: &FileChoices) -> Result<Plan> {
        let (goal, choices) = (goal.clone(), choices.clone());
        self.worker.locked(|tracker| tracker.plan(goal, choices)).await
    }

    /// Fails with `StalePreview` if the plan would now be another. An error means that nothing
    /// changed. A file that cannot be written comes back as skipped, and the rest land.
    pub async fn apply(
        &self,
        id: &RestoreId,
        plan: Plan,
        session: Option<&SessionId>,
    ) -> Result<Vec<RestoredFile>> {
        self.apply_observed(id, plan, session, || {}).await
    }

    /// As [`Workspace::apply`], and calls `advance` after each thing that it does to the disk.
    pub async fn apply_observed(
        &self,
        id: &RestoreId,
        plan: Plan,
        session: Option<&SessionId>,
        advance: impl Fn() + Send + Sync + 'static,
    ) -> Result<Vec<RestoredFile>> {
        let (id, session) = (id.clone(), session.cloned());
        self.worker
            .locked(move |tracker| tracker.apply(id, plan, Credit::Restore { session }, &advance))
            .await
    }

    /// As [`Workspace::apply`], for the agent's own restore. It is logged as a step like any other,
    /// and marks nothing as undone, so a later rewind takes it back. `step.reach` plays no part.
    pub async fn apply_as_step(
        &self,
        plan: Plan,
        step: Step,
    ) -> Result<(Vec<RestoredFile>, Option<Changes>)> {
        let apply = |tracker: &mut Tracker| {
            let record = Record::new(step, tracker.git_head(), Claim::Paths(Vec::new()));
            let (id, message) = (record.id.clone(), record.message.clone());
            let files = tracker.apply(id.clone().into(), plan, Credit::Step(record), &|| {})?;
            // The files have changed by now, so this must not turn into an error.
            Ok((files, tracker.changes_of_step(&id, message.as_str()).unwrap_or_default()))
        };
        self.worker.locked(apply).await
    }

    /// Whether a restore took effect. Once its process has ended, the answer is final.
    pub async fn landed(&self, id: &RestoreId) -> Result<bool> {
        let id = id.clone();
        self.worker.locked(move |tracker| Ok(tracker.store.seq_of_restore(&id)?.is_some())).await
    }

    /// The damage in the store, as phrases.
    pub async fn check(&self) -> Result<Vec<String>> {
        self.worker.locked(Tracker::check).await
    }

    /// `offset` is `None` for the newest page.
    pub async fn timeline(
        &self,
        filter: &TimelineFilter,
        offset: Option<u32>,
        limit: u32,
    ) -> Result<Timeline> {
        let filter = filter.clone();
        self.read(move |store| timeline::page(store, &filter, offset, limit)).await
    }

    /// A checkpoint of the folder as it is, which pruning keeps.
    pub async fn snapshot(&self, label: &str, session: Option<&SessionId>) -> Result<CheckpointId> {
        let node = NewNode { session: session.map(|id| id.0.clone()), ..NewNode::new(Author::Manual, label) };
        let (id, asked) = (node.id.clone(), Instant::now());
        let snapshot = move |tracker: &mut Tracker| {
            tracker.scan(asked)?;
            let mut batch = Batch::default();
            tracker.append(&mut batch, node, &ChangeMap::new());
            tracker.publish(batch)?;
            tracker.store.flush()
        };
        self.worker.locked(snapshot).await.map(|()| id)
    }

    /// The checkpoint whose id starts with `name`, or the newest for `latest` and `last`.
    pub async fn resolve(&self, name: &str) -> Result<CheckpointId> {
        timeline::resolve(&self.store, name).await
    }

    /// Differs once the store has been deleted or begun afresh.
    pub async fn identity(&self) -> Result<i64> {
        self.worker.run(|tracker| tracker.store.number("SELECT identity FROM summary", values![])).await
    }

    /// For a redo or a resume, the last step that it applied again.
    pub async fn brought_back(&self, by: &CheckpointId) -> Result<Option<CheckpointId>> {
        let by = by.clone();
        self.read(move |store| timeline::brought_back(store, &by)).await
    }

    /// The state just before the first change that these messages' steps made, if they made any.
    pub async fn checkpoint_before(&self, messages: &[EventId]) -> Result<Option<CheckpointId>> {
        let messages = messages.to_vec();
        self.read(move |store| timeline::before(store, &messages)).await
    }

    /// Git's HEAD when a checkpoint was taken. `None` without git, and before the first commit.
    pub async fn head_at(&self, checkpoint: &CheckpointId) -> Result<Option<String>> {
        let checkpoint = checkpoint.clone();
        let head = self.read(move |store| store.head_at(store.seq_of(&checkpoint)?)).await?;
        Ok(head.filter(|head| !head.is_empty()))
    }

    /// The newest rollback or merge that changed something and is not reversed.
    pub async fn last_rollback(&self) -> Result<Option<RestoreId>> {
        self.read(timeline::last_rollback).await
    }

    /// Follows renames, and looks through restores to a line's first writer.
    pub async fn blame(&self, path: &str) -> Result<Blame> {
        let path = paths::normalize(&self.root, path)?;
        if paths::is_outside(&path) || path.is_empty() {
            return Err(paths::outside(&path));
        }
        let captured = path.clone();
        let look = move |tracker: &mut Tracker| {
            tracker.capture(Extent::Paths(vec![captured.clone()]))?;
            Ok(tracker.tree.get(&tracker.store, &captured)?.state)
        };
        let present = self.worker.locked(look).await?;
        self.read(move |store| blame::blame(store, &path, present)).await
    }

    /// Writes the tree at `checkpoint` into `folder`, which must be empty or missing.
    pub async fn export(&self, checkpoint: &CheckpointId, folder: &Path) -> Result<Export> {
        let (folder, wanted) = (folder.to_owned(), checkpoint.clone());
        let start = move |tracker: &mut Tracker| {
            tracker.store.seq_of(&wanted).and_then(|_| Export::new(tracker, folder))
        };
        let mut export = self.worker.locked(start).await?;
        export.move_to(checkpoint).await.map(|()| export)
    }

    /// Approves `files`, from a [`Selection::Review`], exactly as they were shown.
    pub async fn approve(
        &self,
        files: Vec<FileChange>,
        label: &str,
        session: Option<&SessionId>,
    ) -> Result<CheckpointId> {
        let (label, session) = (label.to_owned(), session.cloned());
        self.worker.locked(move |tracker| tracker.approve(&files, label, session)).await
    }

    /// Prunes down to the budget, and gives free space back to the disk.
    pub async fn gc(&self) -> Result<PruneReport> {
        self.worker.locked(Tracker::gc).await
    }

    /// Drops every checkpoint but the present state. No file of the workspace is touched.
    pub async fn clear(&self) -> Result<PruneReport> {
        self.worker.locked(Tracker::clear).await
    }
}

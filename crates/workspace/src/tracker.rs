//! One process's view of the workspace. It lives on the worker thread, and touches the log only
//! under the workspace's lock, after catching up with what other processes did.

use std::{
    collections::HashSet,
    fs::File,
    io::{Read, Seek, Write},
    sync::Arc,
    time::Instant,
};

use coppice_protocol::{Changes, CheckpointId, Error, NodeDeed, Result, Uncovered, UncoveredReason};

use crate::{
    Options, Reach, Step,
    capture::{
        Extent, read,
        rules::Rules,
        steps::{Claim, OpenSteps, Record},
        tree::Tree,
        watch::Watcher,
    },
    git::Repository,
    history::{self, changes::Damage, review::Baseline},
    paths,
    state::{ChangeMap, State},
    store::{
        Batch, Store, from_json, is_disk_full,
        log::{self, NewNode},
        values,
    },
};

/// The tree is saved before a new process would have more changes than this to replay.
const MAX_UNSAVED_CHANGES: usize = 500;
const STEP_PAGE: u32 = 50;

pub(crate) struct Tracker {
    pub options: Options,
    pub store: Arc<Store>,
    pub rules: Rules,
    pub steps: OpenSteps,
    pub tree: Tree,
    /// The newest node.
    pub head: i64,
    /// The node at which the tree was last saved; 0 before the first checkpoint.
    pub saved: i64,
    pub must_save: bool,
    unsaved_changes: usize,
    /// False while memory is ahead of the database. If an operation ends so, the next one reloads.
    pub sound: bool,

    pub is_small: bool,
    pub watcher: Option<Watcher>,
    /// Every change since the last full scan is in the tree or in the watcher's queue.
    pub watched: bool,
    /// Folders that another process brought into coverage, which this one has yet to watch.
    pub newly_covered: HashSet<String>,
    last_scan: Option<Instant>,

    /// What the capture under way calls the changes that no step made.
    pub known_cause: Option<NodeDeed>,

    pub repository: Option<Repository>,
    /// The review baseline that this HEAD implies.
    pub review_at_head: Option<(String, Baseline)>,
    lock: Arc<File>,
    /// What this process writes in the lock file, to tell later whether another has held it.
    name: String,
}

struct Held(Arc<File>);

impl Drop for Held {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl Tracker {
    pub fn new(options: Options, store: Arc<Store>) -> Result<Self> {
        let (lock, steps) = (store.folder.join("lock"), store.folder.join("steps"));
        coppice_db::create_private_dir(&steps)?;
        let lock = coppice_db::private_file()
            .read(true)
            .open(&lock)
            .map_err(|cause| Error::io("open", &lock, cause))?;
        Ok(Self {
            rules: Rules::new(&options.root, options.reserved.iter().chain([&options.store])),
            options,
            store,
            steps: OpenSteps::new(steps),
            tree: Tree::default(),
            head: 0,
            saved: 0,
            must_save: false,
            unsaved_changes: 0,
            sound: false,
            is_small: true,
            watcher: None,
            watched: false,
            newly_covered: HashSet::new(),
            last_scan: None,
            known_cause: None,
            repository: None,
            review_at_head: None,
            lock: Arc::new(lock),
            name: coppice_db::new_id(),
        })
    }

    pub fn locked<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (_held, others_were_here) =
            self.take_lock().map_err(|cause| Error::io("lock", &self.store.folder, cause))?;
        let behind = others_were_here || !self.sound;
        let was_sound = std::mem::replace(&mut self.sound, false);
        if behind || self.steps.any_foreign() {
            self.steps.refresh()?;
        }
        let restoring = behind && self.catch_up(was_sound)?;
        self.sound = true;
        let result = if restoring { self.recover() } else { Ok(()) }.and_then(|()| work(self));
        if result.as_ref().is_err_and(is_disk_full)
            && let Err(error) = self.reclaim()
        {
            tracing::warn!("cannot give space back to the full disk: {error}");
        }
        result
    }

    fn take_lock(&self) -> std::io::Result<(Held, bool)> {
        let mut file = &*self.lock;
        file.lock()?;
        let held = Held(self.lock.clone());
        let mut last = vec![0; self.name.len()];
        file.rewind()?;
        let others_were_here = file.read_exact(&mut last).is_err() || last != self.name.as_bytes();
        if others_were_here {
            file.rewind()?;
            file.write_all(self.name.as_bytes())?;
        }
        Ok((held, others_were_here))
    }

    /// Says whether a restore was cut short.
    pub fn catch_up(&mut self, was_sound: bool) -> Result<bool> {
        let sql = "SELECT saved, uncovered, coalesce((SELECT max(seq) FROM nodes), 0), EXISTS (SELECT * FROM journal)
             FROM summary";
        let (saved, uncovered, head, restoring): (i64, String, i64, bool) =
            self.store.row(sql, values![])?.ok_or_else(crate::state::garbled)?;
        let were_uncovered: Vec<String> = self.tree.uncovered.keys().cloned().collect();
        self.watched &= was_sound;
        if !was_sound || saved > self.head {
            (self.tree, self.head, self.unsaved_changes) = (Tree::new(from_json(&uncovered)?), saved, 0);
        }
        if head > self.head {
            let since = self.store.changes_after(self.head)?;
            self.tree.load_above(&self.store, since.iter().map(|logged| logged.path.as_str()))?;
            for logged in since {
                self.tree.apply(&self.store, &logged.path, logged.change)?;
                self.unsaved_changes += 1;
            }
        }
        (self.saved, self.head) = (saved, head);
        self.newly_covered
            .extend(were_uncovered.into_iter().filter(|path| !self.tree.uncovered.contains_key(path)));
        Ok(restoring)
    }

    /// Adds a node to `batch`. The tree must already show its changes.
    pub fn append(&mut self, batch: &mut Batch, node: NewNode, changes: &ChangeMap) -> i64 {
        self.sound = false;
        self.head += 1;
        self.unsaved_changes += changes.len();
        node.add_to(batch, self.head, self.git_head(), changes);
        self.head
    }

    /// Commits `batch`, after which the database agrees with memory again.
    pub fn publish(&mut self, mut batch: Batch) -> Result<()> {
        self.sound = false;
        if std::mem::take(&mut self.must_save) || self.unsaved_changes > MAX_UNSAVED_CHANGES {
            self.tree.save(&mut batch, self.head)?;
            (self.saved, self.unsaved_changes) = (self.head, 0);
        }
        self.store.commit(batch)?;
        self.sound = true;
        Ok(())
    }

    /// Also looks for a repository afresh, since a step may have made or removed one.
    pub fn git_head(&mut self) -> Option<String> {
        self.repository.take_if(|repository| !repository.git.path().exists());
        if self.repository.is_none() {
            self.repository = Repository::around(&self.options.root);
        }
        self.repository.as_ref().map(Repository::head)
    }

    pub fn uncovered(&self) -> Vec<Uncovered> {
        self.tree
            .uncovered
            .iter()
            .map(|(path, reason)| Uncovered { path: path.clone(), reason: *reason })
            .collect()
    }

    pub fn protection(&self, path: &str) -> Option<UncoveredReason> {
        self.rules.judge(path, |folder| self.tree.uncovered.contains_key(folder))
    }

    /// Does nothing if a scan has begun since `asked`.
    pub fn scan(&mut self, asked: Instant) -> Result<()> {
        if self.last_scan.is_some_and(|last| last > asked) {
            return Ok(());
        }
        let started = Instant::now();
        self.capture(Extent::Scan)?;
        self.must_save = self.tree.is_dirty();
        self.publish(Batch::default())?;
        self.last_scan = Some(started);
        self.heal()?;
        self.prune_if_due()
    }

    /// Returns the step's id.
    pub fn begin(&mut self, step: Step) -> Result<String> {
        let claim = match &step.reach {
            Reach::Path(place) => Claim::Paths(self.claim(paths::log_path(&self.options.root, place))?),
            Reach::Anything => self.capture(Extent::Watched).map(|()| Claim::Command)?,
            Reach::Background => self.capture(Extent::Watched).map(|()| Claim::Background)?,
        };
        let record = Record::new(step, self.git_head(), claim);
        let id = record.id.clone();
        self.steps.open(record).map(|()| id)
    }

    fn claim(&mut self, path: String) -> Result<Vec<(String, State)>> {
        self.capture(Extent::Paths(vec![path.clone()]))?;
        let state = self.present(&path)?;
        read::secure(&self.store, &self.options.root, &path, state)?;
        let is_missing =
            |folder: &&str| crate::disk::stat(&paths::disk_path(&self.options.root, folder)).is_none();
        let parents = paths::ancestors(&path).rev().take_while(is_missing).filter(|_| state == State::Absent);
        let mut claimed: Vec<_> = parents.map(|folder| (folder.to_owned(), State::Absent)).collect();
        claimed.reverse();
        claimed.push((path, state));
        Ok(claimed)
    }

    pub fn finish(&mut self, id: &str, message: &str) -> Result<Option<Changes>> {
        let logged = self.locked(|tracker| tracker.capture_closing(Extent::Paths(Vec::new()), Some(id)));
        logged.inspect_err(|_| self.steps.abandon(id))?;
        self.changes_of_step(id, message)
    }

    pub fn changes_of_step(&self, id: &str, message: &str) -> Result<Option<Changes>> {
        let sql =
            "SELECT seq, nodes.id FROM steps JOIN nodes ON seq = node WHERE message = ? AND steps.id = ?";
        let (nodes, mut ids): (Vec<i64>, Vec<String>) =
            self.store.rows::<(i64, String)>(sql, values![message, id])?.into_iter().unzip();
        let changes = match nodes[..] {
            [] => return Ok(None),
            [node] => self.store.changes_where("node = ?", values![node])?,
            _ => self.store.changes_of_nodes(&nodes)?,
        };
        let checkpoint = CheckpointId(ids.pop().filter(|_| ids.is_empty()).unwrap_or_else(|| id.to_owned()));
        let page = history::changes::page(&self.store, &log::net(changes), 0, STEP_PAGE, Damage::Ignore)?;
        Ok((page.total > 0).then_some(Changes { checkpoint: Some(checkpoint), ..page }))
    }
}

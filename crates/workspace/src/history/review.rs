//! What has changed since the person last approved it.

use std::collections::BTreeMap;

use coppice_protocol::{Author, Changes, CheckpointId, Error, FileChange, Result, SessionId, Version};
use serde::{Deserialize, Serialize};

use super::changes;
use crate::{
    capture::Extent,
    paths,
    state::{Change, ChangeMap, Id, State},
    store::{
        Batch, from_json,
        log::{self, NewNode},
        to_json, values,
    },
    tracker::Tracker,
};

/// The approved state of every path: that at node `seq`, but for the exceptions.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub seq: i64,
    pub exceptions: BTreeMap<String, State>,
}

impl Tracker {
    pub fn review(&mut self, all: bool, offset: u32, limit: u32) -> Result<Changes> {
        let mut queue = self.review_queue(all)?;
        // Git sees no folders, and there is nothing in one to read.
        queue.retain(|path, change| {
            change.matters() && !change.is_structural() && !self.is_ignored(path, *change)
        });
        changes::page(&self.store, &queue, offset, limit, changes::Damage::Ignore)
    }

    /// Approves each file as it was shown, so that a later edit stays in the queue.
    pub fn approve(
        &mut self,
        files: &[FileChange],
        label: String,
        session: Option<SessionId>,
    ) -> Result<CheckpointId> {
        let mut queue = self.review_queue(false)?;
        for file in files {
            let old_name = file.from.iter().map(|from| (from, &None));
            for (path, version) in old_name.chain([(&file.path, &file.after)]) {
                let after = self.tree.get(&self.store, path)?.state;
                queue.insert(path.clone(), Change { before: shown_state(version, after)?, after });
            }
        }
        let node =
            NewNode { session: session.map(|session| session.0), ..NewNode::new(Author::Review, label) };
        let (id, mut batch) = (node.id.clone(), Batch::default());
        let seq = self.append(&mut batch, node, &ChangeMap::new());
        let waiting = queue.into_iter().filter(|(_, change)| change.before != change.after);
        let baseline =
            Baseline { seq, exceptions: waiting.map(|(path, change)| (path, change.before)).collect() };
        batch.push("UPDATE summary SET review = ?", values![to_json(&baseline)?]);
        self.publish(batch).map(|()| id)
    }

    pub fn approved_baseline(&self) -> Result<Option<Baseline>> {
        let row = self.store.row::<(Option<String>,)>("SELECT review FROM summary", values![])?;
        row.and_then(|(json,)| json).map(|json| from_json(&json)).transpose()
    }

    fn review_queue(&mut self, all: bool) -> Result<ChangeMap> {
        self.capture(Extent::Watched)?;
        self.git_head();
        let baseline = match self.approved_baseline()?.filter(|_| !all) {
            Some(baseline) => baseline,
            None => self.head_baseline()?.unwrap_or_default(),
        };
        let mut queue = log::net(self.store.changes_after(baseline.seq)?);
        for (path, before) in baseline.exceptions {
            let after = self.tree.get(&self.store, &path)?.state;
            queue.insert(path, Change { before, after });
        }
        queue.retain(|path, _| !paths::is_outside(path));
        Ok(queue)
    }

    fn is_ignored(&self, path: &str, change: Change) -> bool {
        let place = paths::disk_path(&self.options.root, path);
        let scope = self.rules.scope_at(path, |folder| self.tree.uncovered.contains_key(folder));
        scope.map_or(true, |scope| {
            scope.ignores(&place, change.before.is_folder() || change.after.is_folder())
        }) && !self.is_in_head(path)
    }

    fn is_in_head(&self, path: &str) -> bool {
        self.repository.as_ref().is_some_and(|repository| repository.head_holds(path))
    }

    /// Git is asked once for each HEAD what differs from it. From then on the log knows.
    fn head_baseline(&mut self) -> Result<Option<Baseline>> {
        let Some(head) = self.git_head().filter(|head| !head.is_empty()) else { return Ok(None) };
        let oldest = self
            .store
            .number("SELECT max(seq) FROM nodes WHERE author IN ('baseline', 'pruned')", values![])?;
        if let Some((_, baseline)) =
            self.review_at_head.as_ref().filter(|(at, known)| *at == head && known.seq >= oldest)
        {
            return Ok(Some(baseline.clone()));
        }
        let mut exceptions = BTreeMap::new();
        let differing =
            self.repository.as_ref().map(|repository| repository.differences_from_head()).transpose();
        let differing = differing
            .map_err(|cause| Error::io("compare with git's HEAD", &self.options.root, cause.message()))?;
        for (path, committed) in differing.into_iter().flatten() {
            let present = self.tree.get(&self.store, &path)?.state;
            let state = match (committed, self.repository.as_ref()) {
                _ if !present.is_known() => continue,
                (Some((blob, git_mode)), Some(repository)) => {
                    let Ok(blob) = repository.git.find_blob(blob) else { continue };
                    committed_state(self.store.put(blob.content().to_vec(), present.id())?, git_mode, present)
                }
                _ => State::Absent,
            };
            exceptions.insert(path, state);
        }
        let baseline = Baseline { seq: self.head, exceptions };
        self.review_at_head = Some((head, baseline.clone()));
        Ok(Some(baseline))
    }
}

/// Git keeps only whether a file is executable.
fn committed_state(id: Id, git_mode: git2::FileMode, present: State) -> State {
    let executable = git_mode == git2::FileMode::BlobExecutable;
    match present {
        _ if git_mode == git2::FileMode::Link => State::Link { id },
        State::File { mode, .. } if (mode & 0o100 != 0) == executable => State::File { id, mode },
        _ => State::File { id, mode: if executable { 0o755 } else { 0o644 } },
    }
}

fn shown_state(version: &Option<Version>, present: State) -> Result<State> {
    Ok(match version {
        None => State::Absent,
        Some(Version::File { content, mode }) => State::File { id: Id::parse(content)?, mode: *mode as u16 },
        Some(Version::Link { content }) => State::Link { id: Id::parse(content)? },
        Some(Version::Folder { mode }) => State::Folder { mode: *mode as u16 },
        Some(Version::Unknown) if present.is_known() => {
            State::Uncovered(coppice_protocol::UncoveredReason::Unreadable)
        }
        Some(Version::Unknown) => present,
    })
}

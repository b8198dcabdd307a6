//! The steps that are running now, in any process.
//!
//! Each is a small file that its process keeps locked. So opening one needs no transaction, and a
//! file that can be locked is a step whose process died. Its mtime is the step's last sign of life.

use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
    sync::Arc,
};

use coppice_protocol::{Author, Error, EventId, Result, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::heartbeat::{self, Heartbeat};
use crate::{
    Step,
    state::State,
    store::{Batch, from_json, log::NewNode, to_json, values},
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Claim {
    /// A file tool's missing parent folders and then its path, each as it was when the step began.
    Paths(Vec<(String, State)>),
    Command,
    Background,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub id: String,
    pub session: SessionId,
    pub message: EventId,
    pub row: String,
    pub label: String,
    pub head: Option<String>,
    pub claim: Claim,
    #[serde(default)]
    pub started: Timestamp,
    /// Of a [detached](super::detached) step: until when it is open, with no lock to say so.
    #[serde(default)]
    pub lease: Option<Timestamp>,
    /// The step within which it was opened, late and with no capture.
    #[serde(default)]
    pub within: Option<String>,
}

impl Record {
    pub fn new(step: Step, head: Option<String>, claim: Claim) -> Self {
        let Step { session, message, row, label, .. } = step;
        Self {
            id: coppice_db::new_id(),
            session,
            message,
            row,
            label,
            head,
            claim,
            started: coppice_db::now(),
            lease: None,
            within: None,
        }
    }

    /// A node for changes that are this step's alone.
    pub fn node(&self) -> NewNode {
        NewNode { session: Some(self.session.0.clone()), ..NewNode::new(Author::Agent, &self.label) }
    }

    pub fn claimed(&self) -> &[(String, State)] {
        if let Claim::Paths(paths) = &self.claim { paths } else { &[] }
    }

    pub fn is_command(&self) -> bool {
        !matches!(self.claim, Claim::Paths(_))
    }

    pub fn add_to(&self, batch: &mut Batch, node: Option<i64>, status: &str, until: Timestamp) {
        let kind = match self.claim {
            Claim::Paths(_) => "file",
            Claim::Command => "command",
            Claim::Background => "background",
        };
        let Self { id, session, message, row, label, head, .. } = self.clone();
        batch.insert(
            "INSERT INTO steps",
            values![node, id, session.0, message.0, row, label, kind, head, status, until - self.started],
        );
    }
}

pub(crate) struct Open {
    pub record: Record,
    /// Nothing will finish it: its process died, or its last capture failed.
    pub dead: bool,
    /// When it was last known to run. It matters once the step is dead.
    pub last_beat: Timestamp,
    /// Held by the step's own process.
    lock: Option<Arc<File>>,
}

pub(crate) struct OpenSteps {
    folder: PathBuf,
    pub all: Vec<Open>,
    heartbeat: Heartbeat,
}

impl OpenSteps {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, all: Vec::new(), heartbeat: Heartbeat::default() }
    }

    pub fn any_command(&self) -> bool {
        self.all.iter().any(|open| open.record.is_command())
    }

    pub fn any_foreign(&self) -> bool {
        self.all.iter().any(|open| open.lock.is_none())
    }

    /// Reads the steps of other processes afresh.
    pub fn refresh(&mut self) -> Result<()> {
        self.all.retain(|open| open.lock.is_some());
        let failed = |cause| Error::io("read", &self.folder, cause);
        for entry in fs::read_dir(&self.folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            if self.all.iter().any(|open| entry.file_name() == *open.record.id) {
                continue;
            }
            let file = File::open(entry.path()).map_err(failed)?;
            let dead = file.try_lock().and_then(|()| file.unlock().map_err(fs::TryLockError::Error)).is_ok();
            let modified = file.metadata().and_then(|meta| meta.modified()).map_err(failed)?;
            let last_beat = modified
                .duration_since(std::time::UNIX_EPOCH)
                .map_or(0, |since| since.as_millis() as Timestamp);
            match std::io::read_to_string(&file).ok().and_then(|json| from_json(&json).ok()) {
                Some(record @ Record { lease: Some(until), .. }) => {
                    self.all.push(Open {
                        record,
                        dead: coppice_db::now() > until,
                        last_beat: until,
                        lock: None,
                    });
                }
                Some(record) => self.all.push(Open { record, dead, last_beat, lock: None }),
                // Its process died while writing it, so the step never ran.
                None if dead => fs::remove_file(entry.path()).map_err(failed)?,
                None => {}
            }
        }
        Ok(())
    }

    pub fn open(&mut self, record: Record) -> Result<()> {
        let (path, json) = (self.folder.join(&record.id), to_json(&record)?);
        let create = || -> std::io::Result<_> {
            let mut file = coppice_db::private_file().read(true).open(&path)?;
            file.write_all(json.as_bytes())?;
            file.lock_shared()?;
            let file = Arc::new(file);
            if record.is_command() {
                self.heartbeat.keep(&file)?;
            }
            Ok(file)
        };
        let lock = create().map_err(|cause| Error::io("write", &path, cause))?;
        self.all.push(Open { last_beat: record.started, record, dead: false, lock: Some(lock) });
        Ok(())
    }

    /// Turns the step that this process holds as `held` into one named `id`, which no process holds.
    pub fn detach(&mut self, held: &str, id: String, until: Timestamp) -> Result<()> {
        let record = self.all.iter().find(|open| open.record.id == held).map(|open| open.record.clone());
        self.close(held);
        let Some(record) = record else { return Ok(()) };
        let record = Record { id, lease: Some(until), ..record };
        let (path, json) = (self.folder.join(&record.id), to_json(&record)?);
        let written =
            coppice_db::private_file().open(&path).and_then(|mut file| file.write_all(json.as_bytes()));
        written.map_err(|cause| Error::io("write", &path, cause))?;
        self.all.push(Open { record, dead: false, last_beat: until, lock: None });
        Ok(())
    }

    /// Leaves a step for the next capture, of any process, to close.
    pub fn abandon(&mut self, id: &str) {
        for open in self.all.iter_mut().filter(|open| open.record.id == id) {
            open.dead = true;
            if let Some(lock) = open.lock.take() {
                heartbeat::beat(&lock);
                let _ = lock.unlock();
            }
        }
    }

    pub fn close(&mut self, id: &str) {
        let _ = fs::remove_file(self.folder.join(id));
        self.all.retain(|open| open.record.id != id);
    }
}

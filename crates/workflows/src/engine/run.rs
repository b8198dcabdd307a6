//! A run as any process sees it. All may write to its journal; the one that holds its lock drives it.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use coppice_agent::Agent;
use coppice_db::now;
use coppice_protocol::{
    Activity, Error, ErrorCode, Result, RunArtifact, RunChanged, RunStatus, SessionId, SessionSummary,
    WorkspaceId,
};
use coppice_store::{RunEntry, Session};
use parking_lot::{Mutex, MutexGuard};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::watch;

use super::{
    Seated,
    journal::{Entry, Start},
    state::State,
};
use crate::{plugin::Workflows, preset::Preset};

/// The runs that this process has open.
#[derive(Default)]
pub(crate) struct Registry {
    runs: Mutex<HashMap<String, Weak<Run>>>,
    /// Kept, so that a panel that follows a run reads only what is new.
    pub last_opened: Mutex<Option<Arc<Run>>>,
    /// The members of the runs that are driven here.
    pub seats: Mutex<HashMap<SessionId, Arc<Seated>>>,
}

pub struct Run {
    pub agent: Arc<Agent>,
    pub id: String,
    pub(crate) preset: Preset,
    pub(crate) start: Start,
    pub(crate) registry: Arc<Registry>,
    state: Mutex<State>,
    writing: tokio::sync::Mutex<()>,
    changed: watch::Sender<()>,
    /// This process holds its lock.
    pub(super) driven: AtomicBool,
    /// Its driver only waits for the person.
    pub(super) idle: AtomicBool,
    pub(super) attended: AtomicBool,
    /// The ballots whose first votes are being cast. Mail waits meanwhile.
    pub(super) sealed: AtomicUsize,
    /// Held by a meeting, or by a ballot that must not overlap one.
    pub(super) floor: tokio::sync::Mutex<()>,
    /// The steps that the driver is within, each with whether it is a question to the person.
    pub(super) live: Mutex<HashMap<String, bool>>,
    /// By step, what it says that it is doing.
    pub(super) notes: Mutex<HashMap<String, String>>,
}

pub(super) fn registry(agent: &Agent) -> Result<Arc<Registry>> {
    let plugin = agent.plugin::<Workflows>().ok_or_else(|| {
        Error::not_found("Workflows are switched off.").with_hint("Switch it on in Settings.")
    });
    Ok(plugin?.registry.clone())
}

pub(super) fn decode<T: DeserializeOwned>(body: &str) -> Result<T> {
    serde_json::from_str(body).map_err(|cause| {
        Error::new(ErrorCode::Damaged, format!("The run's journal cannot be read: {cause}."))
    })
}

/// Lets a test end a debug build as a crash would, just after the entry with this number.
pub(super) fn crash_if_asked(number: u64) {
    if cfg!(debug_assertions)
        && std::env::var("COPPICE_KILL_AT_ENTRY").is_ok_and(|at| at == number.to_string())
    {
        #[cfg(unix)]
        let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
        std::process::abort();
    }
}

impl Run {
    /// By the start of its id, and up to date.
    pub async fn open(agent: &Arc<Agent>, prefix: &str) -> Result<Arc<Self>> {
        let (registry, id) = (registry(agent)?, agent.store.find_run(prefix.trim()).await?);
        let known = registry.runs.lock().get(&id).and_then(Weak::upgrade);
        let run = match known {
            Some(run) => run,
            None => {
                let entries = agent.store.run_journal(&id, 0).await?;
                let start: Start = decode(entries.first().map_or("", |first| &first.1))?;
                let mut state = State::new(&start);
                for (time, body) in entries.iter().skip(1) {
                    state.apply(&decode(body)?, *time);
                }
                let preset = Preset::parse(Path::new(&start.summary.preset), start.files.clone())?;
                Self::adopt(agent, preset, start, state)?
            }
        };
        run.refresh().await?;
        *registry.last_opened.lock() = Some(run.clone());
        Ok(run)
    }

    /// Gives the run that is already open instead, if another task was quicker.
    pub(super) fn adopt(agent: &Arc<Agent>, preset: Preset, start: Start, state: State) -> Result<Arc<Self>> {
        let (registry, id) = (registry(agent)?, start.summary.id.clone());
        let mut runs = registry.runs.lock();
        runs.retain(|_, run| run.strong_count() > 0);
        if let Some(run) = runs.get(&id).and_then(Weak::upgrade) {
            return Ok(run);
        }
        let run = Arc::new(Self {
            agent: agent.clone(),
            id: id.clone(),
            preset,
            start,
            registry: registry.clone(),
            state: Mutex::new(state),
            writing: Default::default(),
            changed: watch::Sender::new(()),
            driven: false.into(),
            idle: false.into(),
            attended: agent.has_window().into(),
            sealed: 0.into(),
            floor: Default::default(),
            live: Mutex::default(),
            notes: Mutex::default(),
        });
        runs.insert(id, Arc::downgrade(&run));
        Ok(run)
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Reads what other processes have written.
    pub async fn refresh(&self) -> Result<()> {
        let _writing = self.writing.lock().await;
        self.catch_up().await
    }

    async fn catch_up(&self) -> Result<()> {
        let known = self.state().number;
        for (time, body) in self.agent.store.run_journal(&self.id, known).await? {
            self.take_in(&decode(&body)?, time);
        }
        Ok(())
    }

    fn take_in(&self, entry: &Entry, time: i64) {
        self.state().apply(entry, time);
        self.idle.store(false, Ordering::Relaxed);
        self.changed.send_replace(());
    }

    /// Writes the entry that `decide` gives for the journal as it then stands, and answers with it.
    pub(crate) async fn write_if(
        &self,
        decide: impl Fn(&State) -> Result<Option<Entry>> + Sync,
    ) -> Result<Option<Entry>> {
        self.write_decided(&decide).await
    }

    async fn write_decided(
        &self,
        decide: &(dyn Fn(&State) -> Result<Option<Entry>> + Sync),
    ) -> Result<Option<Entry>> {
        let _writing = self.writing.lock().await;
        loop {
            let (entry, number, status) = {
                let state = self.state();
                let Some(entry) = decide(&state)? else { return Ok(None) };
                let status = state.status_after(&entry);
                (entry, state.number + 1, status)
            };
            let (time, body) = (now(), serde_json::to_string(&entry).map_err(Error::internal)?);
            if self
                .agent
                .store
                .append_to_run(&RunEntry { run: &self.id, number, time, status, body: &body })
                .await?
            {
                crash_if_asked(number);
                self.take_in(&entry, time);
                // A driver tells the panels at its own pace.
                if !self.driven.load(Ordering::Relaxed) {
                    self.publish();
                }
                return Ok(Some(entry));
            }
            self.catch_up().await?;
        }
    }

    pub(crate) async fn write(&self, entry: Entry) -> Result<()> {
        self.write_if(|_| Ok(Some(entry.clone()))).await.map(drop)
    }

    pub(super) fn publish(&self) {
        self.agent.publish(&RunChanged(self.id.clone()));
    }

    /// Fires after each entry that this process writes or reads.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Waits until `read` gives something.
    pub(crate) async fn until<T>(&self, read: impl Fn(&State) -> Option<T>) -> T {
        let mut changes = self.changes();
        loop {
            let found = read(&self.state());
            if let Some(found) = found {
                return found;
            }
            _ = changes.changed().await;
        }
    }

    pub fn preset_id(&self) -> &str {
        &self.start.summary.preset
    }

    /// A file of the run's copy of its preset.
    pub fn preset_file(&self, path: &str) -> Option<&str> {
        self.preset.files.get(path).map(String::as_str)
    }

    /// A person chose its parameters, and not the agent.
    pub fn is_by_person(&self) -> bool {
        self.start.message.is_none()
    }

    pub fn status(&self) -> RunStatus {
        self.state().status
    }

    /// An object. The person can change it between two reads.
    pub fn params(&self) -> Arc<Value> {
        self.state().params.clone()
    }

    /// Of the step with this whole key, if it has succeeded.
    pub fn result(&self, key: &str) -> Option<Value> {
        self.state().steps.get(key)?.result.clone()?.ok()
    }

    pub fn workspace(&self) -> &WorkspaceId {
        &self.start.summary.workspace
    }

    /// The workspace's folder.
    pub fn cwd(&self) -> &Path {
        Path::new(&self.start.cwd)
    }

    /// Where the preset keeps its files, from the workspace.
    pub fn folder(&self) -> String {
        self.preset.folder(&self.id, &self.start.params)
    }

    /// A folder among Coppice's data, which no tool can read and no rewind touches. It may not exist yet.
    pub fn private_folder(&self) -> PathBuf {
        self.agent.data_folder().join("runs").join(&self.id)
    }

    /// The session that gives the run its model and its permission, or what it will be once it is needed.
    pub async fn session(&self) -> Result<Session> {
        let summary = &self.start.summary;
        match self.agent.store.session(&summary.session).await {
            Err(error) if error.code == ErrorCode::NotFound => Ok(Session {
                summary: SessionSummary {
                    id: summary.session.clone(),
                    workspace: summary.workspace.clone(),
                    title: summary.title.clone(),
                    cwd: self.start.cwd.clone(),
                    updated_at: summary.started_at,
                    archived: false,
                    pinned: false,
                    unread: false,
                    asks: false,
                    number: 0,
                    activity: Activity::Idle,
                    origin: None,
                },
                head: "".into(),
                model: self.agent.config()?.choose(None),
                permission: self.start.permission,
                totals: Default::default(),
                stop_requested: false,
                states: Default::default(),
            }),
            found => found,
        }
    }

    /// Keeps a value of the preset's own in the journal, in place of any with that kind and id.
    pub async fn put(&self, kind: &str, id: &str, value: Value) -> Result<()> {
        self.update(kind, id, &|_| Ok(value.clone())).await.map(drop)
    }

    /// As [`Run::put`], with no other writer in between. `change` gets null for a new record. It may be
    /// called again, and must not call the run.
    pub async fn update(
        &self,
        kind: &str,
        id: &str,
        change: &(dyn Fn(&Value) -> Result<Value> + Sync),
    ) -> Result<Value> {
        self.write_if(|state| {
            let old =
                state.records.get(kind).and_then(|records| records.iter().find(|record| record.0 == id));
            let old = old.map_or(&Value::Null, |record| &record.1);
            let value = change(old)?;
            Ok((value != *old).then(|| Entry::Record { kind: kind.into(), id: id.into(), value }))
        })
        .await?;
        Ok(self.record(kind, id).unwrap_or_default())
    }

    pub fn record(&self, kind: &str, id: &str) -> Option<Value> {
        self.state().records.get(kind)?.iter().find(|record| record.0 == id).map(|record| record.1.clone())
    }

    /// With their ids, oldest first.
    pub fn records(&self, kind: &str) -> Vec<(String, Value)> {
        self.state().records.get(kind).cloned().unwrap_or_default()
    }

    /// Lists a file in the Runs panel, once. `path` is absolute, or from the workspace.
    pub async fn artifact(&self, path: impl AsRef<Path>, title: &str) -> Result<()> {
        let path = path.as_ref();
        let path = path.strip_prefix(self.cwd()).unwrap_or(path).to_string_lossy().into_owned();
        let artifact = RunArtifact { path, title: title.into() };
        let is_new = |state: &State| state.artifacts.iter().all(|known| known.path != artifact.path);
        self.write_if(|state| Ok(is_new(state).then(|| Entry::Artifact(artifact.clone())))).await.map(drop)
    }
}

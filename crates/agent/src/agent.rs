//! The agent of one process: it runs any number of sessions at once.

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use coppice_db::FileLock;
use coppice_protocol::{
    Activity, Error, ErrorCode, EventId, News, QueueEdit, QueuedId, Result, SessionEdit, SessionId, Update,
    WorkspaceId,
};
use coppice_store::{Mail, NewSession, Session, Store};
use coppice_workspace::Workspace;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Config, ConfigSource, Conversation, Plugin, Signal, history::LooseContents, run::Run};

const HANDOVER_PATIENCE: Duration = Duration::from_secs(3);
const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;

pub struct AgentOptions {
    /// Both folders are canonical.
    pub data: PathBuf,
    pub config_folder: PathBuf,
    pub config: Arc<dyn ConfigSource>,
    pub plugins: Vec<Arc<dyn Plugin>>,
    /// Someone is there to answer an approval.
    pub can_ask: bool,
    pub has_window: bool,
    /// The process looks at a folder once, and ends.
    pub is_brief: bool,
    pub signals: mpsc::UnboundedSender<Signal>,
}

pub struct Agent {
    pub store: Store,
    pub client: coppice_llm::Client,
    pub(crate) options: AgentOptions,
    pub(crate) workspaces: Mutex<HashMap<WorkspaceId, Arc<OnceCell<Arc<Workspace>>>>>,
    pub(crate) runs: Mutex<HashMap<SessionId, Arc<Run>>>,
    /// Of the sessions that ran last, so that their next turn reads nothing again.
    pub(crate) recent: Mutex<VecDeque<Conversation>>,
    /// Why a turn's end could not be logged, kept for when it can be.
    pub(crate) failures: Mutex<HashMap<SessionId, Error>>,
    pub(crate) loose: Mutex<LooseContents>,
    /// The message whose checkpoint store was last recorded, so that its further steps cost no write.
    pub(crate) last_noted: Mutex<Option<(WorkspaceId, EventId)>>,
    pub(crate) lineages: crate::trust::Lineages,
    /// Work that must finish before the process ends.
    pub(crate) tasks: TaskTracker,
    pub(crate) closing: CancellationToken,
}

impl Agent {
    /// Opens the store, and finishes whatever a dead process left half done.
    pub async fn open(options: AgentOptions) -> Result<Arc<Self>> {
        coppice_db::create_private_dir(&options.data.join("locks"))?;
        let agent = Arc::new(Self {
            store: Store::open(&options.data.join("sessions.db")).await?,
            client: coppice_llm::Client::default(),
            options,
            workspaces: Mutex::default(),
            runs: Mutex::default(),
            recent: Mutex::default(),
            failures: Mutex::default(),
            loose: Mutex::default(),
            last_noted: Mutex::default(),
            lineages: Default::default(),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
        });
        agent.recover_all().await?;
        for plugin in agent.enabled_plugins() {
            // A feature that cannot start must not keep the sessions from opening.
            if let Err(error) = plugin.start(&agent).await {
                tracing::warn!(plugin = plugin.about().id, %error, "a plugin failed to start");
            }
        }
        Ok(agent)
    }

    pub fn config(&self) -> Result<Arc<Config>> {
        self.options.config.current()
    }

    /// The process outlives its turns, so it may do work that no turn waits for.
    pub fn has_window(&self) -> bool {
        self.options.has_window
    }

    /// All of them, switched on or not.
    pub fn plugins(&self) -> &[Arc<dyn Plugin>] {
        &self.options.plugins
    }

    /// A broken configuration switches none off, so that `/rewind` still works.
    pub fn enabled_plugins(&self) -> Vec<Arc<dyn Plugin>> {
        let config = self.config().unwrap_or_default();
        let enabled =
            |plugin: &&Arc<dyn Plugin>| !config.disabled_plugins.iter().any(|id| id == plugin.about().id);
        self.plugins().iter().filter(enabled).cloned().collect()
    }

    pub fn signal(&self, signal: Signal) {
        let _ = self.options.signals.send(signal);
    }

    /// Tells the plugin's panels.
    pub fn publish(&self, news: &impl News) {
        self.signal(Signal::Publish(Update::of(news)));
    }

    /// Runs work that the end of the process waits for. The token fires when that end is near.
    pub fn spawn<F: Future<Output = ()> + Send + 'static>(&self, work: impl FnOnce(CancellationToken) -> F) {
        self.tasks.spawn(work(self.closing.child_token()).boxed());
    }

    pub async fn create_session(&self, new: &NewSession) -> Result<()> {
        self.store.create_session(new).await?;
        self.signal(Signal::Changed(new.id.clone()));
        Ok(())
    }

    /// Puts a message in the session's inbox, and runs the session unless someone already does.
    /// What could not be answered is refused here, while the text is still in its sender's hands.
    pub async fn send(self: &Arc<Self>, id: &SessionId, mail: Mail) -> Result<EventId> {
        let (session, config) = (self.store.session(id).await?, self.config()?);
        let mail = Mail { text: config.mask_keys(mail.text), ..mail };
        config.model(session.model.as_ref())?.check_mail(&mail)?;
        self.admit(&session).await?;
        self.places(&session.summary)?;
        if mail.source.is_none() {
            self.admit_message(&session, &mail.id, &mail.text).await?;
        }
        // Before the message is in the inbox, since recovery parks what it finds there.
        let lock = self.claim(id).await?;
        self.store.enqueue(id, &mail).await?;
        match lock {
            Some(lock) => self.start(id, lock),
            None => {
                self.signal(Signal::Changed(id.clone()));
                self.wake(id).await?;
            }
        }
        Ok(mail.id)
    }

    pub async fn admit(self: &Arc<Self>, session: &Session) -> Result<()> {
        for plugin in self.enabled_plugins() {
            plugin.admit(self, session).await?;
        }
        Ok(())
    }

    pub async fn edit_queued(
        self: &Arc<Self>,
        session: &SessionId,
        id: &QueuedId,
        edit: &QueueEdit,
    ) -> Result<()> {
        let mut edit = edit.clone();
        if let QueueEdit::Text(text) = &mut edit {
            check_message(text)?;
            *text = self.config()?.mask_keys(std::mem::take(text));
            self.admit_message(&self.store.session(session).await?, &id.to_string().into(), text).await?;
        }
        self.store.edit_queued(session, id, &edit).await?;
        self.signal(Signal::Changed(session.clone()));
        self.wake(session).await
    }

    pub async fn edit_session(&self, session: &SessionId, edit: &SessionEdit) -> Result<()> {
        if let SessionEdit::Model(choice) = edit {
            self.config()?.model(Some(choice))?;
        }
        self.store.edit_session(session, edit).await?;
        self.signal(Signal::Changed(session.clone()));
        Ok(())
    }

    /// Stops it first if it is running.
    pub async fn delete_session(self: &Arc<Self>, session: &SessionId) -> Result<()> {
        self.stop(session).await?;
        let _lock = self.claim_unless_running(session).await?.ok_or_else(busy)?;
        let shown = self.store.images_in_use().await?;
        self.halt(session, crate::Halt::Delete).await?;
        self.store.delete_session(session).await?;
        self.sweep_images(shown).await?;
        self.signal(Signal::Changed(session.clone()));
        let leftovers = (self.scratch(session.as_str()), self.lock_path(session.as_str()));
        crate::blocking(move || {
            _ = (std::fs::remove_dir_all(leftovers.0), std::fs::remove_file(leftovers.1));
            Ok(())
        })
        .await
    }

    /// Stops every turn of this process, and waits until each is logged as ended.
    pub async fn shutdown(self: &Arc<Self>) {
        self.closing.cancel();
        self.settled().await;
        for plugin in self.enabled_plugins() {
            plugin.finish(self).await;
        }
    }

    /// For a [`FileLock`]. A session's is named by its id.
    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.options.data.join("locks").join(name)
    }

    /// The right to move the session's head, or `None` while someone else has it. Whatever the
    /// last holder left half done is finished first.
    pub(crate) async fn claim(self: &Arc<Self>, session: &SessionId) -> Result<Option<FileLock>> {
        let Some(lock) = self.try_lock(session).await? else { return Ok(None) };
        self.recover(session).await?;
        Ok(Some(lock))
    }

    pub(crate) async fn try_lock(&self, session: &SessionId) -> Result<Option<FileLock>> {
        // Only the id of a real session may become a file name.
        self.store.controls(session).await?;
        FileLock::try_acquire(&self.lock_path(session.as_str()))
    }

    /// As [`Agent::claim`], but waits for a holder that runs no turn, such as one whose turn has just ended.
    pub(crate) async fn claim_unless_running(
        self: &Arc<Self>,
        session: &SessionId,
    ) -> Result<Option<FileLock>> {
        let deadline = Instant::now() + HANDOVER_PATIENCE;
        loop {
            let lock = self.claim(session).await?;
            if lock.is_some()
                || Instant::now() > deadline
                || self.store.session(session).await?.summary.activity != Activity::Idle
            {
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
}

pub(crate) fn busy() -> Error {
    Error::new(ErrorCode::Busy, "The session is running.")
        .with_hint("Stop it first, or wait for its turn to end.")
}

pub(crate) fn check_message(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid("The message is empty."));
    }
    if text.len() > MAX_MESSAGE_BYTES {
        return Err(Error::new(ErrorCode::TooLarge, "The message is longer than 4 MiB.")
            .with_hint("Save it as a file in the workspace, and name the file."));
    }
    Ok(())
}

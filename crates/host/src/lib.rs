//! One dispatcher for every client.
//!
//! The window and the command line send the same [`Request`](coppice_protocol::Request)s to a
//! [`Host`] and read the same stream of updates. Any number of hosts share one store.

mod alerts;
mod chat;
mod checkpoints;
mod diagnostics;
mod diffs;
mod dispatch;
mod doctor;
mod feed;
mod folders;
mod import;
mod messages;
mod options;
mod repair;
mod rows;
mod settings;

use std::{sync::Arc, time::Duration};

use coppice_agent::{Agent, AgentOptions};
pub use coppice_db::leave_databases_open;
pub use coppice_home::logs;
pub use coppice_plugins::{feedback_listing, local_minute, schedule_listing};
pub use coppice_protocol::Caller;
use coppice_protocol::{Error, ErrorCode, EventId, Result, SessionId};
pub use feed::{PublicUpdates, Subscription};
pub use options::Options;
pub use repair::repair;
use tokio::sync::mpsc;

#[derive(Clone)]
pub struct Host {
    agent: Arc<Agent>,
    settings: Arc<settings::SettingsFiles>,
    feed: feed::Feed,
    diffs: Arc<diffs::DiffCache>,
    /// The client draws HTML and shows the settings.
    graphical: bool,
}

impl Host {
    pub async fn open(options: Options) -> Result<Self> {
        let store = options.data.join("sessions.db");
        Self::start(options).await.map_err(|error| match error.code {
            ErrorCode::Io if error.hint.is_none() => error.with_hint(
                "Coppice must be able to write there. Make the folder writable, or set COPPICE_HOME to another.",
            ),
            _ => coppice_db::name_damage(&store, error),
        })
    }

    async fn start(options: Options) -> Result<Self> {
        let prepare = |folder: &std::path::Path| {
            coppice_db::create_private_dir(folder)?;
            dunce::canonicalize(folder).map_err(|cause| Error::io("open", folder, cause))
        };
        let (data, config_folder) = (prepare(&options.data)?, prepare(&options.config)?);
        let settings = Arc::new(settings::SettingsFiles::new(
            &config_folder,
            &data,
            options.variables,
            options.plugins.clone(),
        ));
        coppice_plugins::keep_from_git(settings.clone(), vec![data.clone(), config_folder.clone()]);
        let (signals, heard) = mpsc::unbounded_channel();
        let agent = Agent::open(AgentOptions {
            data,
            config_folder,
            config: settings.clone(),
            plugins: options.plugins,
            can_ask: options.can_ask,
            has_window: options.graphical,
            is_brief: options.is_brief,
            signals,
        })
        .await?;
        let feed = feed::Feed::start(agent.clone(), heard, options.graphical);
        let host = Self { agent, settings, feed, diffs: Arc::default(), graphical: options.graphical };
        feed::watch_other_processes(host.clone()).await?;
        Ok(host)
    }

    /// The updates after number `after`, or from now on.
    pub fn subscribe(&self, after: Option<u64>) -> Subscription {
        self.feed.subscribe(after)
    }

    /// Waits until all the work of this process is done.
    pub async fn settled(&self) {
        self.agent.settled().await;
    }

    /// Whether this process has work that outlasts `patience`.
    pub async fn is_working(&self, patience: Duration) -> bool {
        tokio::time::timeout(patience, self.settled()).await.is_err()
    }

    /// Whether some scheduled task is yet to run, which it does only while a host is open.
    pub async fn has_live_schedules(&self) -> bool {
        coppice_plugins::has_live_schedules(&self.agent).await
    }

    /// Stops the turns of this process and the commands that they run.
    pub async fn shutdown(&self) {
        self.agent.shutdown().await;
        self.feed.close();
    }

    /// The session whose id starts with `prefix`.
    pub async fn find_session(&self, prefix: &str) -> Result<SessionId> {
        self.agent.store.find_session(prefix).await
    }

    /// The tip of an earlier line, by the start of its id.
    pub async fn find_line(&self, session: &SessionId, prefix: &str) -> Result<EventId> {
        let tips = self.agent.store.lines(session).await?.into_iter().map(|line| line.tip);
        coppice_store::only_match(
            "earlier line",
            prefix,
            tips.filter(|tip| tip.as_str().starts_with(prefix)).collect(),
        )
    }

    /// A user message in the conversation or just taken out of it, by its number or the start of its id.
    pub async fn find_message(&self, session: &SessionId, target: &str) -> Result<EventId> {
        let store = &self.agent.store;
        let head = store.session(session).await?.head;
        let found = coppice_plugins::find_message(&store.user_messages(&head).await?, target);
        let just_left = store.lines(session).await?.into_iter().rfind(|line| line.base == head);
        match just_left.filter(|_| found.is_err()) {
            Some(line) => coppice_plugins::find_message(&store.user_messages(&line.tip).await?, target),
            None => found,
        }
    }
}

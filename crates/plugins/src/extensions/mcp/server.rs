//! Keeps one server connected, in a task of its own, so that nothing but a call to it ever waits.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    time::Duration,
};

use coppice_agent::{Agent, blocking, read_text, replace_text};
use coppice_protocol::{ADDON_SERVER_PREFIX, Error, ErrorCode, McpNews, Result};
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::{
    sync::{Notify, watch},
    time::{Instant, sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    client::{Client, Connection, Setting},
    entry::Spec,
    listing::{Listing, fingerprint},
    secrets::Secrets,
};

const RECONNECTS: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A connection that lasted this long starts the count of reconnects afresh.
const STEADY: Duration = Duration::from_secs(60);
const CHECK_SWITCH_EVERY: Duration = Duration::from_secs(5);
const LOG_LINES: usize = 40;

#[derive(Clone)]
pub enum Phase {
    /// Anyone may set this, to ask for a new connection now.
    Connecting,
    Connected(Client),
    Failed(Error),
}

pub struct Server {
    pub name: String,
    pub spec: Spec,
    pub secrets: Secrets,
    pub stop: CancellationToken,
    phase: watch::Sender<Phase>,
    /// It stays while the next attempt runs.
    failure: Mutex<Option<Error>>,
    listing: Mutex<Arc<Listing>>,
    /// Where the listing is kept, so that the next process has the tools before it has connected.
    cache: PathBuf,
    log: Mutex<VecDeque<String>>,
    agent: Weak<Agent>,
}

impl Server {
    pub fn start(agent: &Arc<Agent>, folder: &Path, name: &str, spec: Spec, secrets: Secrets) -> Arc<Self> {
        let identity = serde_json::to_string(&(name, &spec.transport)).unwrap_or_default();
        let cache = agent.data_folder().join("mcp-tools").join(fingerprint(&identity, 32) + ".json");
        let listing = read_text(&cache).ok().flatten().and_then(|text| serde_json::from_str(&text).ok());
        let server = Arc::new(Self {
            name: name.into(),
            spec,
            secrets,
            stop: CancellationToken::new(),
            phase: watch::Sender::new(Phase::Connecting),
            listing: Mutex::new(Arc::new(listing.unwrap_or_default())),
            cache,
            failure: Mutex::default(),
            log: Mutex::default(),
            agent: Arc::downgrade(agent),
        });
        tokio::spawn(server.clone().run(folder.to_owned()));
        server
    }

    pub fn phase(&self) -> Phase {
        self.phase.borrow().clone()
    }

    pub fn failure(&self) -> Option<Error> {
        self.failure.lock().clone()
    }

    pub fn listing(&self) -> Arc<Listing> {
        self.listing.lock().clone()
    }

    pub fn log(&self) -> String {
        self.log.lock().iter().map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    pub fn reconnect(&self) {
        self.enter(Phase::Connecting);
    }

    /// Waits for the outcome of the attempt that is under way.
    pub async fn settled(&self) {
        self.stop.run_until_cancelled(self.until(|phase| !matches!(phase, Phase::Connecting))).await;
    }

    /// A server that is down gets another try at once.
    pub async fn client(&self) -> Result<Client> {
        if matches!(self.phase(), Phase::Failed(_)) {
            self.reconnect();
        }
        self.settled().await;
        match self.phase() {
            Phase::Connected(client) if !self.stop.is_cancelled() => Ok(client),
            Phase::Failed(error) => {
                let message = format!("The MCP server \"{}\" is not connected. {}", self.name, error.message);
                Err(Error { message, ..error })
            }
            _ => Err(Error::not_found(format!("The MCP server \"{}\" was stopped.", self.name))),
        }
    }

    /// A call is never sent twice, since the first may have had its effect.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Result<Value> {
        let client = self.client().await?;
        let error = match self.in_time("answer", client.call(tool, arguments)).await {
            Ok(result) => return Ok(result),
            Err(error) => self.masked(error),
        };
        if !matches!(error.code, ErrorCode::StreamCut | ErrorCode::Network) {
            return Err(error);
        }
        if error.code == ErrorCode::StreamCut {
            // The task that watches the process will know how it ended.
            _ = timeout(Duration::from_secs(3), self.until(|phase| !matches!(phase, Phase::Connected(_))))
                .await;
        }
        if matches!(self.phase(), Phase::Connected(_)) {
            self.enter(Phase::Failed(error.clone()));
        }
        let error = if let Phase::Failed(ending) = self.phase() { ending } else { error };
        Err(error.with_hint("The call may have had its effect. The next one connects again."))
    }

    pub async fn call_for_panel(&self, tool: &str, arguments: Map<String, Value>) -> Result<Value> {
        self.client().await?;
        if !self.listing().for_panels.iter().any(|name| name == tool) {
            return Err(Error::not_found(format!("The server has no tool {tool} for panels.")));
        }
        self.call(tool, arguments).await
    }

    pub async fn read(&self, uri: &str) -> Result<Value> {
        let client = self.client().await?;
        self.in_time("answer", client.read(uri)).await.map_err(|error| self.masked(error))
    }

    async fn until(&self, holds: impl FnMut(&Phase) -> bool) {
        _ = self.phase.subscribe().wait_for(holds).await;
    }

    async fn in_time<T>(&self, verb: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let patience = Duration::from_millis(self.spec.timeout_ms);
        timeout(patience, work).await.unwrap_or_else(|_| {
            let message = format!("The server did not {verb} within {} s.", patience.as_secs());
            Err(Error::new(ErrorCode::Timeout, message)
                .with_hint("A \"timeout\" in its entry gives it longer."))
        })
    }

    fn masked(&self, error: Error) -> Error {
        let message = coppice_render::plain(&self.secrets.mask(&error.message));
        Error { message: crate::clip(&message, 2000).into(), ..error }
    }

    fn enter(&self, phase: Phase) {
        match &phase {
            Phase::Connecting => {}
            Phase::Connected(_) => *self.failure.lock() = None,
            Phase::Failed(error) => *self.failure.lock() = Some(error.clone()),
        }
        self.phase.send_replace(phase);
        self.publish();
    }

    fn publish(&self) {
        self.agent.upgrade().inspect(|agent| agent.publish(&McpNews));
    }

    async fn run(self: Arc<Self>, folder: PathBuf) {
        let switched_off = async {
            while self.agent.upgrade().is_some_and(|agent| agent.plugin::<super::Mcp>().is_some()) {
                sleep(CHECK_SWITCH_EVERY).await;
            }
        };
        tokio::select! {
            () = self.keep_connected(&folder) => {}
            () = switched_off => self.stop.cancel(),
            () = self.stop.cancelled() => {}
        }
    }

    async fn keep_connected(self: &Arc<Self>, folder: &Path) {
        let mut failures = 0;
        loop {
            let began = Instant::now();
            let outcome = self.serve(folder).await;
            let has_hung = outcome.as_ref().is_err_and(|error| error.code == ErrorCode::Timeout);
            failures = if has_hung || began.elapsed() < STEADY { failures + 1 } else { 1 };
            if let Err(error) = outcome {
                self.enter(Phase::Failed(self.masked(error)));
            }
            let pause = (FIRST_PAUSE * 2u32.pow(failures.min(RECONNECTS) - 1)).min(LONGEST_PAUSE);
            tokio::select! {
                () = self.until(|phase| matches!(phase, Phase::Connecting)) => {}
                () = sleep(pause), if failures <= RECONNECTS => self.reconnect(),
            }
        }
    }

    /// One connection, until it fails or someone gives it up.
    async fn serve(self: &Arc<Self>, folder: &Path) -> Result<()> {
        let config = self.agent.upgrade().map_or(Ok(Arc::default()), |agent| agent.config())?;
        let (server, tools_changed) = (self.clone(), Arc::new(Notify::new()));
        let setting = Setting {
            transport: &self.spec.transport,
            folder,
            config: &config,
            log: Arc::new(move |line| server.note(line)),
            tools_changed: tools_changed.clone(),
            has_panels: self.name.starts_with(ADDON_SERVER_PREFIX),
        };
        let connection = self.in_time("connect", Connection::open(&setting)).await?;
        let client = connection.client();
        self.list(&client).await?;
        self.enter(Phase::Connected(client.clone()));
        let mut ended = std::pin::pin!(connection.ended());
        loop {
            tokio::select! {
                error = &mut ended => return Err(error),
                () = self.until(|phase| !matches!(phase, Phase::Connected(_))) => return Ok(()),
                () = tools_changed.notified() => {
                    // A server that cannot list them now keeps those that it had.
                    _ = self.list(&client).await;
                    self.publish();
                }
            }
        }
    }

    async fn list(&self, client: &Client) -> Result<()> {
        let tools = self.in_time("list its tools", client.tools()).await?;
        let listing = Listing::new(&self.name, &tools, client.instructions(), &self.secrets);
        if listing != *self.listing() {
            let (cache, text) =
                (self.cache.clone(), serde_json::to_string(&listing).map_err(Error::internal)?);
            *self.listing.lock() = Arc::new(listing);
            // Without it the next start is slower, and no more.
            _ = blocking(move || replace_text(&cache, &text)).await;
        }
        Ok(())
    }

    fn note(&self, line: &str) {
        let line = self.secrets.mask(&coppice_render::plain(line));
        let mut log = self.log.lock();
        // A server that is started again and again says the same each time.
        let line = crate::clip(line.trim_end(), 400).into_owned();
        log.retain(|earlier| *earlier != line);
        if log.len() == LOG_LINES {
            log.pop_front();
        }
        log.push_back(line);
    }
}

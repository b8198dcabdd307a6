//! What goes from the thread that reads the logs to the task that stores them.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use coppice_agent::{Agent, Config};
use coppice_protocol::{ImportProgress, Progress, Result, SessionId};
use coppice_store::imports::{Batch, Portable};
use tokio::{runtime::Handle, sync::mpsc};
use tokio_util::sync::CancellationToken;

use super::find::Log;

/// Ids are random, so even a small commit rewrites much of their index. But a step of another
/// session may have to wait for a load.
const LOAD_BYTES: usize = 8 << 20;
/// Each may hold a lock open until the commit.
const LOAD_SESSIONS: usize = 64;
const LOAD_TIME: Duration = Duration::from_millis(500);
const NEWS_EVERY: Duration = Duration::from_millis(100);

pub enum Parcel {
    Begin(SessionId),
    Events(Batch),
    /// With the number of the log's entries that went into it.
    End(Box<Portable>, i64),
    /// The log holds nothing that is not here.
    Known,
    /// The log has been read, with these warnings.
    Done(Result<Vec<String>>),
}

/// What one transaction stores.
pub type Load = VecDeque<(Arc<Log>, Parcel)>;

pub struct Conveyor {
    pub agent: Arc<Agent>,
    pub config: Arc<Config>,
    stop: CancellationToken,
    loads: mpsc::Sender<Load>,
    load: Load,
    bytes: usize,
    sessions: usize,
    shipped: Instant,
    /// Of the logs that have been read to their end.
    progress: Progress,
    told: Instant,
}

impl Conveyor {
    pub fn new(agent: &Arc<Agent>, stop: CancellationToken, total: u64) -> (Self, mpsc::Receiver<Load>) {
        let (loads, receiver) = mpsc::channel(1);
        let progress = Progress { done: 0, total };
        agent.publish(&ImportProgress(Some(progress)));
        let conveyor = Self {
            agent: agent.clone(),
            config: agent.config().unwrap_or_default(),
            stop,
            loads,
            load: Load::new(),
            bytes: 0,
            sessions: 0,
            shipped: Instant::now(),
            progress,
            told: Instant::now(),
        };
        (conveyor, receiver)
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled() || self.loads.is_closed()
    }

    pub fn put(&mut self, log: &Arc<Log>, parcel: Parcel) {
        match &parcel {
            Parcel::Events(batch) => self.bytes += batch.bytes(),
            Parcel::End(..) => self.sessions += 1,
            Parcel::Known | Parcel::Done(_) => {
                self.progress.done += log.bytes;
                self.tell(0);
            }
            Parcel::Begin(_) => {}
        }
        self.load.push_back((log.clone(), parcel));
        if self.bytes >= LOAD_BYTES || self.sessions >= LOAD_SESSIONS || self.shipped.elapsed() > LOAD_TIME {
            self.ship();
        }
    }

    /// Waits until the store has taken the load up, so that there are never more than two.
    pub fn ship(&mut self) {
        _ = self.loads.blocking_send(std::mem::take(&mut self.load));
        _ = Handle::current().block_on(self.loads.reserve());
        (self.bytes, self.sessions, self.shipped) = (0, 0, Instant::now());
    }

    /// `read` is how far the present log has got.
    pub fn tell(&mut self, read: u64) {
        if self.told.elapsed() > NEWS_EVERY {
            self.told = Instant::now();
            let done = self.progress.done + read;
            self.agent.publish(&ImportProgress(Some(Progress { done, ..self.progress })));
        }
    }
}

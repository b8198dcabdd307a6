//! The stream of updates.
//!
//! One task turns the agent's signals into updates, a batch at a time and away from the turn loop.
//! It also answers for snapshots, so a page and the updates after it fit together exactly.

mod live;
mod others;
mod projector;
mod public;
mod ring;

use std::sync::Arc;

use coppice_agent::{Agent, Signal};
use coppice_protocol::{Error, Result, Row, SessionDetail, SessionId, Update};
pub(crate) use others::watch_other_processes;
pub use public::PublicUpdates;
pub use ring::Subscription;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

pub(crate) struct Snapshot {
    pub session: SessionDetail,
    pub live: Vec<Row>,
    pub seq: u64,
}

type SnapshotRequest = (SessionId, oneshot::Sender<Result<Snapshot>>);

#[derive(Clone)]
pub(crate) struct Feed {
    ring: ring::Ring,
    snapshots: mpsc::UnboundedSender<SnapshotRequest>,
    closed: CancellationToken,
}

impl Feed {
    pub fn start(agent: Arc<Agent>, signals: mpsc::UnboundedReceiver<Signal>, graphical: bool) -> Self {
        let (snapshots, requests) = mpsc::unbounded_channel();
        let feed = Self { ring: ring::Ring::default(), snapshots, closed: CancellationToken::new() };
        let projector = projector::Projector::new(agent, feed.ring.clone(), graphical);
        tokio::spawn(projector.run(signals, requests));
        feed
    }

    pub fn subscribe(&self, after: Option<u64>) -> Subscription {
        self.ring.subscribe(after)
    }

    pub fn publish(&self, update: Update) {
        self.ring.publish(update);
    }

    /// The session as the updates so far describe it.
    pub async fn snapshot(&self, session: &SessionId) -> Result<Snapshot> {
        let (answer, answered) = oneshot::channel();
        self.snapshots.send((session.clone(), answer)).map_err(Error::internal)?;
        answered.await.map_err(Error::internal)?
    }

    /// Ends the polling for other processes' writes.
    pub fn close(&self) {
        self.closed.cancel();
    }
}

//! The latest updates, numbered, for any number of readers.

use std::collections::VecDeque;

use coppice_protocol::{Numbered, Update};
use tokio::sync::watch;

const KEPT: usize = 2048;

#[derive(Default)]
struct Recent {
    updates: VecDeque<Numbered>,
    last: u64,
}

#[derive(Clone, Default)]
pub(super) struct Ring(watch::Sender<Recent>);

impl Ring {
    pub fn publish(&self, update: Update) {
        self.0.send_modify(|recent| {
            recent.last += 1;
            if recent.updates.len() == KEPT {
                recent.updates.pop_front();
            }
            recent.updates.push_back(Numbered { seq: recent.last, update });
        });
    }

    pub fn last(&self) -> u64 {
        self.0.borrow().last
    }

    pub fn subscribe(&self, after: Option<u64>) -> Subscription {
        Subscription { recent: self.0.subscribe(), seen: after.unwrap_or_else(|| self.last()) }
    }
}

/// A slow reader holds up nobody: one that falls too far behind gets [`Update::Resync`].
pub struct Subscription {
    recent: watch::Receiver<Recent>,
    seen: u64,
}

impl Subscription {
    /// The number of the last update that it gave, or that it started after.
    pub fn seen(&self) -> u64 {
        self.seen
    }

    /// Waits for updates, and gives all that there are. Cancel-safe.
    pub async fn next(&mut self) -> Vec<Numbered> {
        let seen = self.seen;
        if self.recent.wait_for(|recent| recent.last != seen).await.is_err() {
            std::future::pending::<()>().await;
        }
        let recent = self.recent.borrow();
        self.seen = recent.last;
        let unseen =
            recent.last.checked_sub(seen).and_then(|count| recent.updates.len().checked_sub(count as usize));
        match unseen {
            Some(first) => recent.updates.range(first..).cloned().collect(),
            None => vec![Numbered { seq: recent.last, update: Update::Resync }],
        }
    }
}

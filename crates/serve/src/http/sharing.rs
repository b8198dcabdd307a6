//! Clients that ask the same thing at the same time share the work. This is no cache: an answer is
//! only given to those who asked before it was begun, so it is never older than the question.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Instant,
};

use bytes::Bytes;
use coppice_protocol::Result;
use parking_lot::Mutex;

/// The last answer, and when work on it began.
type Slot = tokio::sync::Mutex<Option<(Instant, Result<Bytes>)>>;

#[derive(Default)]
pub struct Reads(Mutex<HashMap<String, Weak<Slot>>>);

impl Reads {
    pub async fn share(&self, question: String, read: impl Future<Output = Result<Bytes>>) -> Result<Bytes> {
        let (asked, slot) = (Instant::now(), self.slot(question));
        let mut last = slot.lock().await;
        match &*last {
            Some((begun, answer)) if *begun > asked => answer.clone(),
            _ => last.insert((Instant::now(), read.await)).1.clone(),
        }
    }

    fn slot(&self, question: String) -> Arc<Slot> {
        let mut slots = self.0.lock();
        slots.retain(|_, slot| slot.strong_count() > 0);
        let known = slots.entry(question).or_default();
        let slot = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&slot);
        slot
    }
}

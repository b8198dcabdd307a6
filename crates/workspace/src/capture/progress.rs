//! Progress reports for captures that take long enough to be noticed.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use coppice_protocol::Progress;

const FIRST_MILLIS: u64 = 300;
const EVERY_MILLIS: u64 = 100;

pub(crate) struct Meter<'a> {
    report: &'a (dyn Fn(Option<Progress>) + Send + Sync),
    started: Instant,
    due: AtomicU64,
}

impl<'a> Meter<'a> {
    pub fn new(report: &'a (dyn Fn(Option<Progress>) + Send + Sync)) -> Self {
        Self { report, started: Instant::now(), due: FIRST_MILLIS.into() }
    }

    pub fn show(&self, done: usize, total: usize) {
        let now = self.started.elapsed().as_millis() as u64;
        if self.due.fetch_update(Relaxed, Relaxed, |due| (now >= due).then_some(now + EVERY_MILLIS)).is_ok() {
            (self.report)(Some(Progress { done: done as u64, total: total as u64 }));
        }
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        if *self.due.get_mut() != FIRST_MILLIS {
            (self.report)(None);
        }
    }
}

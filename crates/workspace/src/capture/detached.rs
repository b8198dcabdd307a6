//! Steps of another program, which says when each begins and ends, often through two processes.
//!
//! No lock keeps such a step open; a lease does. The program may never run it, as when the person
//! refuses, and then reports no end. So a change counts as the step's own only if it is found at
//! the reported end. Any other change during the lease is unclear.

use coppice_protocol::{Changes, Result, SessionId, Timestamp};

use super::{Extent, steps::Open};
use crate::{Step, tracker::Tracker};

const LEASE_MILLIS: Timestamp = 30 * 60 * 1000;

impl Tracker {
    /// Beginning the same step twice does nothing.
    pub fn begin_detached(&mut self, id: String, step: Step) -> Result<()> {
        if self.steps.all.iter().any(|open| open.record.id == id) {
            return Ok(());
        }
        let held = self.begin(step)?;
        self.steps.detach(&held, id, coppice_db::now() + LEASE_MILLIS)
    }

    /// Its changes, and for how many milliseconds it was open.
    pub fn finish_detached(&mut self, id: &str) -> Result<(Option<Changes>, u64)> {
        let Some(open) = self.steps.all.iter().find(|open| open.record.id == id) else {
            return Ok((None, 0));
        };
        let (message, millis) = (open.record.message.clone(), coppice_db::now() - open.record.started);
        self.capture_closing(Extent::Paths(Vec::new()), Some(id))?;
        Ok((self.changes_of_step(id, message.as_str())?, millis.max(0) as u64))
    }

    /// Closes the session's steps whose ends were never reported.
    pub fn give_up_detached(&mut self, session: &SessionId) -> Result<()> {
        for open in &mut self.steps.all {
            open.dead |= open.record.lease.is_some() && open.record.session == *session;
        }
        self.settle()
    }
}

/// Where calls of one turn overlap, the one that reports its end takes what is found.
pub(super) fn prefer_finishing(owners: &mut Vec<usize>, steps: &[Open], ends: &dyn Fn(&Open) -> bool) {
    let Some(&finishing) = owners.iter().find(|at| ends(&steps[**at]) && !steps[**at].dead) else { return };
    let is_sibling = |at: &usize| {
        steps[*at].record.lease.is_some() && steps[*at].record.message == steps[finishing].record.message
    };
    if owners.iter().all(is_sibling) {
        *owners = vec![finishing];
    }
}

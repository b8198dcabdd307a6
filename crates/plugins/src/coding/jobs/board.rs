//! The jobs of this process, by session.

use std::{collections::BTreeMap, sync::Arc};

use coppice_protocol::{Error, Result, SessionId};
use parking_lot::Mutex;

use super::{MAX_WAKES, job::Job};

/// Of those that have ended, the oldest make room.
const KEPT: usize = 50;

struct Board {
    jobs: Vec<Arc<Job>>,
    wakes_left: u32,
}

static BOARDS: Mutex<BTreeMap<SessionId, Board>> = Mutex::new(BTreeMap::new());

fn with<T: Default>(session: &SessionId, act: impl FnOnce(&mut Board) -> T) -> T {
    BOARDS.lock().get_mut(session).map(act).unwrap_or_default()
}

pub fn add(job: Arc<Job>) {
    let mut boards = BOARDS.lock();
    let board = boards.entry(job.info().session).or_insert(Board { jobs: Vec::new(), wakes_left: MAX_WAKES });
    if board.jobs.len() >= KEPT
        && let Some(oldest) = board.jobs.iter().position(|job| job.has_ended())
    {
        board.jobs.remove(oldest);
    }
    board.jobs.push(job);
}

pub fn forget(session: &SessionId) {
    BOARDS.lock().remove(session);
}

/// Oldest first.
pub fn jobs(session: &SessionId) -> Vec<Arc<Job>> {
    with(session, |board| board.jobs.clone())
}

pub fn find(session: &SessionId, id: &str) -> Result<Arc<Job>> {
    jobs(session).into_iter().find(|job| job.info().id == id).ok_or_else(|| {
        Error::not_found("There is no such job.")
            .with_hint("job_list gives the ids. Jobs end when the Coppice that started them does.")
    })
}

/// What the model has not yet heard of jobs that ended.
pub fn take_news(session: &SessionId) -> Option<String> {
    let news: Vec<_> = jobs(session).iter().filter_map(|job| job.take_news()).collect();
    (!news.is_empty()).then(|| news.join("\n"))
}

pub fn may_wake(session: &SessionId) -> bool {
    with(session, |board| board.wakes_left > 0 && board.jobs.iter().any(|job| job.is_worth_waking_for()))
}

pub fn spend_wake(session: &SessionId) {
    with(session, |board| board.wakes_left = board.wakes_left.saturating_sub(1));
}

pub fn set_wakes_left(session: &SessionId, wakes: u32) {
    with(session, |board| board.wakes_left = wakes);
}

//! A failed attempt, and whether to make another.

use std::time::Duration;

use coppice_protocol::{Block, Error, Usage};

pub const MAX_RETRIES: u32 = 5;
/// A provider that asks for a longer wait is reported at once.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LAST_BACKOFF: Duration = Duration::from_secs(10);

#[derive(Debug, Clone)]
pub struct Failure {
    pub error: Error,
    /// The text and thoughts so far. Never tool calls.
    pub partial: Vec<Block>,
    pub usage: Usage,
    pub retry_after: Option<Duration>,
    /// How many retries this kind of failure deserves: at most [`MAX_RETRIES`].
    pub max_retries: u32,
}

/// How long to wait before the next attempt, or `None` to report the failure now.
pub fn retry_wait(failure: &Failure, retries_so_far: u32) -> Option<Duration> {
    if retries_so_far >= failure.max_retries.min(MAX_RETRIES) {
        return None;
    }
    if let Some(asked) = failure.retry_after {
        return (asked <= LONGEST_WAIT).then_some(asked);
    }
    let growth = LAST_BACKOFF.div_duration_f64(FIRST_BACKOFF);
    let backoff = FIRST_BACKOFF.mul_f64(growth.powf(f64::from(retries_so_far) / f64::from(MAX_RETRIES - 1)));
    // Sessions that failed together should not come back together.
    Some(backoff.mul_f64(1.0 - 0.2 * fastrand::f64()))
}

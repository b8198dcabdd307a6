use std::time::{Duration, Instant};

/// Long enough for a machine that is busy with a build.
const PATIENCE: Duration = Duration::from_secs(60);

/// Blocks until the condition holds, and panics if it never does.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

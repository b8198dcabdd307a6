//! The lock file that every writer of a passport agrees on.

use std::{
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use coppice_protocol::{Error, ErrorCode, Result};
use serde_json::{Value, json};

const RETRY: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_secs(5);
const STALE: Duration = Duration::from_secs(30);

pub struct Lock(PathBuf);

/// `path` with `.<word>-<pid>-<8 hex digits>` after it.
pub fn beside(path: &Path, word: &str) -> PathBuf {
    path.with_added_extension(format!(
        "{word}-{}-{:08x}",
        std::process::id(),
        uuid::Uuid::new_v4().as_fields().0
    ))
}

impl Lock {
    pub async fn acquire(file: &Path) -> Result<Self> {
        let (path, deadline) = (file.with_added_extension("lock"), Instant::now() + PATIENCE);
        loop {
            match coppice_db::private_file().create_new(true).open(&path) {
                Ok(mut opened) => {
                    let lock = Self(path);
                    let owner = json!({ "pid": std::process::id(), "created_at": crate::notes::timestamp() });
                    opened
                        .write_all(owner.to_string().as_bytes())
                        .map_err(|cause| Error::io("write", &lock.0, cause))?;
                    return Ok(lock);
                }
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                    return Err(Error::io("create", &path, cause));
                }
                Err(_) if retire_if_stale(&path) => {}
                Err(_) if Instant::now() < deadline => tokio::time::sleep(RETRY).await,
                Err(_) => {
                    return Err(Error::new(
                        ErrorCode::Busy,
                        format!("The passport is busy: another program holds {}.", path.display()),
                    )
                    .with_hint("Try again. A lock whose program has ended is cleared after 30 seconds."));
                }
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

fn retire_if_stale(path: &Path) -> bool {
    let is_old = || {
        path.metadata()
            .and_then(|it| it.modified())
            .is_ok_and(|at| at.elapsed().is_ok_and(|age| age >= STALE))
    };
    let owner =
        || crate::notes::json::<Value>(&std::fs::read(path).ok()?).ok()?["pid"].as_i64()?.try_into().ok();
    let retired = beside(path, "stale");
    // The age again, since another writer may have put a fresh lock there meanwhile.
    is_old()
        && !owner().is_some_and(is_alive)
        && is_old()
        && std::fs::rename(path, &retired).is_ok()
        && std::fs::remove_file(&retired).is_ok()
}

#[cfg(unix)]
fn is_alive(pid: i32) -> bool {
    let pid = rustix::process::Pid::from_raw(pid.max(0));
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn is_alive(pid: i32) -> bool {
    let listing = coppice_sandbox::background_command("tasklist")
        .into_std()
        .args(["/NH", "/FO", "CSV", "/FI", &format!("PID eq {pid}")])
        .output();
    !listing.is_ok_and(|it| {
        it.status.success() && !String::from_utf8_lossy(&it.stdout).contains(&format!("\"{pid}\""))
    })
}

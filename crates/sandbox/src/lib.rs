//! Shell commands, confined by the operating system.
//!
//! A [`Policy`] says what a command may touch; bubblewrap (Linux) or Seatbelt (macOS) enforces it.
//! Nothing here falls back to running unconfined: the caller asks [`probe`] first.

mod bubblewrap;
mod places;
mod policy;
mod process;
mod programs;
mod seatbelt;
mod standby;
#[cfg(target_os = "linux")]
mod waiting;

use std::ffi::OsString;

use coppice_protocol::{Error, ErrorCode, Result};
pub use places::credential_paths;
pub use policy::{Layer, Policy, StandIn};
pub use process::{Process, Script};
pub use programs::*;
pub use standby::Standby;
use tokio::sync::OnceCell;

/// The program and arguments that run what follows them under `policy`.
fn confine(policy: &Policy) -> Vec<OsString> {
    if cfg!(target_os = "macos") { seatbelt::command(policy) } else { bubblewrap::command(policy) }
}

/// Tries the sandbox, once per process, and says why it cannot be used.
pub async fn probe() -> Result<()> {
    static OUTCOME: OnceCell<Result<()>> = OnceCell::const_new();
    OUTCOME.get_or_init(try_sandbox).await.clone()
}

async fn try_sandbox() -> Result<()> {
    let unavailable = |message: String| Error::new(ErrorCode::Io, message);
    if cfg!(windows) {
        return Err(unavailable("Coppice has no sandbox for Windows.".into()));
    }
    let policy = Policy { scratch: std::env::temp_dir(), network: true, ..Policy::default() };
    let command = confine(&policy);
    let name = command[0].to_string_lossy();
    let mut trial = tokio::process::Command::new(&command[0]);
    match trial.args(&command[1..]).args(["/bin/sh", "-c", ":"]).current_dir("/").output().await {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(unavailable(format!(
            "{name} cannot start: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))
        .with_hint("Allow unprivileged user namespaces for it.")),
        Err(cause) => Err(unavailable(format!("{name} cannot be run: {cause}."))
            .with_hint("Install the bubblewrap package, then restart Coppice.")),
    }
}

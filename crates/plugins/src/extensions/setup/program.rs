//! A program that the person set up. It runs outside the sandbox, without Coppice's keys, and does
//! not outlive Coppice.

use std::{ffi::OsStr, path::Path, process::Stdio};

use coppice_agent::Config;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

use super::variables::withheld;

/// Leads the program's process group. It ends the group when its input closes with no line, as
/// happens on a drop and on `kill -9`.
#[cfg(unix)]
const WARDEN: &str = "trap '' TERM; read -r _ && exit; kill -TERM 0; sleep 1; kill -KILL 0";

/// Dropping it ends the program and all that it started.
pub struct Program {
    pub child: Child,
    warden: Option<Child>,
}

/// With all three streams piped.
pub fn command(program: impl AsRef<OsStr>, folder: &Path, config: &Config) -> Command {
    let mut command = coppice_sandbox::background_command(program);
    command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    for name in withheld(config) {
        command.env_remove(name);
    }
    command
}

impl Program {
    #[cfg(unix)]
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        let mut warden = Command::new("/bin/sh");
        warden.args(["-c", WARDEN]).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        warden.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let warden = warden.current_dir("/").process_group(0).spawn()?;
        let child = command.process_group(warden.id().unwrap_or(0) as i32).spawn()?;
        Ok(Self { child, warden: Some(warden) })
    }

    #[cfg(not(unix))]
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        Ok(Self { child: command.kill_on_drop(true).spawn()?, warden: None })
    }

    /// Lets whatever it left in the background run on.
    pub async fn release(self) {
        if let Some(mut input) = self.warden.and_then(|warden| warden.stdin) {
            _ = input.write_all(b"\n").await;
        }
    }
}

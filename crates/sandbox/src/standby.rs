//! Hides the time that a sandbox takes to start, from the second of a series of commands on.

use coppice_protocol::Result;

#[cfg(target_os = "linux")]
use crate::waiting::WaitingShell;
use crate::{Process, Script};

/// Keeps one unused sandbox ready, until dropped.
#[derive(Default)]
pub struct Standby(#[cfg(target_os = "linux")] std::sync::Mutex<Option<WaitingShell>>);

impl Standby {
    /// As [`Process::spawn`].
    pub fn spawn(&self, script: &Script<'_>) -> Result<Process> {
        // The file that `BASH_ENV` names must be read in the command's folder, and no sooner.
        #[cfg(target_os = "linux")]
        if let (Some(policy), None, Ok(mut next)) =
            (script.policy, std::env::var_os("BASH_ENV"), self.0.try_lock())
        {
            let terms = crate::waiting::Terms::of(policy, script);
            let started = next.take().and_then(|shell| shell.run(&terms, script));
            let process = started.map_or_else(|| Process::spawn(script), Ok)?;
            *next = WaitingShell::start(terms, script);
            return Ok(process);
        }
        Process::spawn(script)
    }
}

//! Claude Code's and Codex's hook calls. `docs/other-agents.md` describes what becomes of them.

mod input;
#[cfg(unix)]
mod socket;

use coppice_host::{Caller, Host};
use coppice_protocol::{FindWorkspace, HookReport, OpenWorkspace, ReportHook, Result, SessionId};
use serde::{Deserialize, Serialize};
#[cfg(unix)]
pub use socket::{hand_over, listen};

/// What one call has to say, whichever agent made it.
#[derive(Serialize, Deserialize)]
pub struct HookCall {
    folder: String,
    report: HookReport,
}

/// The session that got it, if any did.
pub type Outcome = Result<Option<SessionId>>;

impl HookCall {
    pub async fn record(self, host: &Host) -> Outcome {
        // Opening it each time would put a folder that the person has closed back on the list.
        let workspace = match host.call(Caller::Program, FindWorkspace { path: self.folder.clone() }).await? {
            Some(known) => known,
            None => host.call(Caller::Program, OpenWorkspace { path: self.folder }).await?,
        };
        host.call(Caller::Program, ReportHook { workspace: workspace.id, report: self.report }).await
    }
}

/// Here each call opens the store itself.
#[cfg(not(unix))]
pub async fn listen(_: Host, _: std::path::PathBuf) {}

#[cfg(not(unix))]
pub fn hand_over(_: &std::path::Path, _: &HookCall) -> Option<Outcome> {
    None
}

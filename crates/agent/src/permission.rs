//! What a call may do without asking.
//!
//! The rule: a change that a checkpoint cannot undo needs approval.

use std::path::{Path, PathBuf};

use coppice_protocol::{ApprovalReason, Error, ErrorCode, Permission, Result};
use coppice_workspace::Workspace;

use crate::{Access, Places};

pub(crate) struct Verdict {
    /// Why the person must agree first.
    pub ask: Option<ApprovalReason>,
    /// The permission that the call then runs with.
    pub permission: Permission,
}

/// What neither a sandboxed command nor a search may read. A workspace inside one of these stays readable.
pub(crate) fn hidden(places: &Places, permission: Permission) -> Vec<PathBuf> {
    let mut hidden = places.private.clone();
    if permission != Permission::DangerFullAccess {
        hidden
            .extend(coppice_sandbox::credential_paths().into_iter().filter(|path| *path != places.workspace));
    }
    hidden
}

pub(crate) async fn judge(
    access: &Access,
    permission: Permission,
    places: &Places,
    network: bool,
    workspace: impl Future<Output = Result<std::sync::Arc<Workspace>>>,
) -> Result<Verdict> {
    let verdict = |ask| Ok(Verdict { ask, permission });
    let (path, writes) = match access {
        Access::None | Access::External { read_only: true } => return verdict(None),
        Access::External { .. } | Access::Fetch(_) if permission == Permission::DangerFullAccess => {
            return verdict(None);
        }
        Access::External { .. } => return verdict(Some(ApprovalReason::External)),
        Access::Fetch(_) => return verdict((!network).then_some(ApprovalReason::Network)),
        Access::Command { widening, .. } => return Ok(judge_command(permission, widening.to).await),
        Access::Read(path) => (path, false),
        Access::Write(path) => (path, true),
    };
    if path.starts_with(&places.scratch) {
        return verdict(None);
    }
    // A process's environment and memory hold its keys.
    let of_process =
        path.strip_prefix("/proc").is_ok_and(|rest| rest.to_string_lossy().starts_with(char::is_numeric));
    if of_process || within(path, &places.private, places) {
        return Err(Error::new(ErrorCode::Forbidden, format!("{} is not open to tools.", path.display())));
    }
    if permission == Permission::DangerFullAccess {
        return verdict(None);
    }
    verdict(if within(path, &coppice_sandbox::credential_paths(), places) {
        Some(ApprovalReason::Credentials)
    } else if !writes {
        None
    } else if !path.starts_with(&places.workspace) {
        Some(ApprovalReason::OutsideWorkspace)
    } else if workspace.await?.protection(path).await?.is_some() {
        Some(ApprovalReason::NotCovered)
    } else {
        (permission == Permission::ReadOnly).then_some(ApprovalReason::ReadOnly)
    })
}

/// As in the sandbox, the deeper of a folder and the workspace decides.
pub(crate) fn within(path: &Path, folders: &[PathBuf], places: &Places) -> bool {
    let in_workspace = path.starts_with(&places.workspace);
    folders
        .iter()
        .any(|folder| path.starts_with(folder) && !(in_workspace && places.workspace.starts_with(folder)))
}

async fn judge_command(session: Permission, wanted: Option<Permission>) -> Verdict {
    let permission = wanted.map_or(session, |wanted| wanted.max(session));
    if permission == Permission::DangerFullAccess {
        return Verdict { ask: (permission > session).then_some(ApprovalReason::LeaveSandbox), permission };
    }
    match coppice_sandbox::probe().await {
        Ok(()) => Verdict { ask: (permission > session).then_some(ApprovalReason::ReadOnly), permission },
        Err(_) => Verdict { ask: Some(ApprovalReason::NoSandbox), permission: Permission::DangerFullAccess },
    }
}

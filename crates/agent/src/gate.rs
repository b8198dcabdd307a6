//! Whether a call may run: the plugins' guards, then the permission, then the person.

use coppice_protocol::{ApprovalReason, Error, ErrorCode, Permission, Result};

use crate::{
    Access, CallView, Intent, Ruling,
    approval::Ask,
    permission::{self, Verdict},
    turn::Turn,
};

/// What a call that got through may do.
pub(crate) struct Pass {
    pub permission: Permission,
    pub approvals: Approvals,
}

/// What becomes of the approvals that the tool itself asks for.
pub(crate) enum Approvals {
    Asked,
    Waived,
    /// With the reason.
    Refused(String),
}

pub(crate) fn forbidden(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::Forbidden, message)
}

pub(crate) async fn pass(
    turn: &Turn<'_>,
    view: &CallView<'_>,
    intent: &Intent,
    preset: Permission,
) -> Result<Pass> {
    let (mut concern, mut confined) = (None, None);
    for plugin in &turn.log.plugins {
        match plugin.guard(view).await? {
            Ruling::Pass => {}
            Ruling::Ask(note) => concern = Some(note),
            Ruling::ReadOnly(why) => confined = Some(why),
        }
    }
    let preset = if confined.is_some() { Permission::ReadOnly } else { preset };
    let workspace = view.agent.workspace(&view.session.summary.workspace);
    let Verdict { ask, permission } =
        permission::judge(view.access, preset, view.places, turn.config.network, workspace).await?;
    if let Some(why) = &confined
        && ask.is_some()
        && view.access.may_change()
    {
        return Err(forbidden(why));
    }
    let justification = match view.access {
        Access::Command { widening, .. } => widening.justification.clone(),
        _ => None,
    };
    if let Some(reason) = ask.or(concern.as_ref().map(|_| ApprovalReason::Flagged)) {
        let ask = Ask { note: concern.or(justification), ..Ask::new(reason, intent.shown(view.places)) };
        view.agent.ask(turn.run, &view.call.name, ask).await?;
    }
    let approvals = match confined {
        Some(why) => Approvals::Refused(why),
        None if permission == Permission::DangerFullAccess => Approvals::Waived,
        None => Approvals::Asked,
    };
    Ok(Pass { permission, approvals })
}

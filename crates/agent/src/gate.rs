//! Whether a call may run: the plugins' guards, then the permission, then the person.

use coppice_protocol::{ApprovalReason, Error, ErrorCode, Permission, Result};

use crate::{
    Access, CallView, Intent, Ruling, StepContext,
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

impl StepContext<'_> {
    /// Refuses what the `read` tool would refuse, or would ask about first. `path` has its links followed.
    pub async fn may_read(&self, path: &std::path::Path) -> Result<()> {
        let Self { agent, session, places, conversation, .. } = *self;
        let arguments = serde_json::json!({ "file_path": path.to_string_lossy() }).to_string();
        let call = coppice_protocol::ToolCall { id: coppice_db::new_id(), name: "read".into(), arguments };
        let (access, cancel) = (Access::Read(path.into()), tokio_util::sync::CancellationToken::new());
        let view =
            CallView { agent, session, places, conversation, call: &call, access: &access, cancel: &cancel };
        let needs_approval = |why| forbidden(format!("Reading it needs approval: {why}."));
        for plugin in agent.enabled_plugins() {
            if let Ruling::Ask(why) = plugin.guard(&view).await? {
                return Err(needs_approval(why));
            }
        }
        let workspace = agent.workspace(&session.summary.workspace);
        let verdict =
            permission::judge(&access, session.permission, places, agent.config()?.network, workspace)
                .await?;
        verdict.ask.map_or(Ok(()), |why| Err(needs_approval(why.to_string())))
    }
}

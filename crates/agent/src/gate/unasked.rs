//! Reading or writing a file for the model outside any call, where nobody can be asked.

use std::path::Path;

use coppice_protocol::{Forecast, Permission, Result, RuleEffect};

use super::{
    Case, forbidden,
    rule::{Kind, Subject},
    site::Site,
};
use crate::{Access, Agent, Call, CallView, Intent, Places, Ruling, StepContext, permission};

impl Agent {
    /// Refuses a read or a write that a deny or an ask rule covers.
    pub async fn obey_rules(&self, places: &Places, access: Access) -> Result<()> {
        let tool = if access.may_change() { "write" } else { "read" };
        let (intent, rules) = (Intent::new("", access), self.rules(Some(&places.workspace)).await?);
        match Case::new(tool, &intent, places, &rules, true).forecast(false) {
            Some(Forecast { effect: RuleEffect::Ask | RuleEffect::Deny, ground }) => {
                Err(forbidden(format!("It is not done unasked: {ground}.")))
            }
            _ => Ok(()),
        }
    }
}

impl Call<'_> {
    /// Tells, of the files that a tool finds for itself, those whose content the rules keep from the model.
    pub async fn barred(&self) -> Result<impl Fn(&Path) -> bool + Send + Sync + use<>> {
        let (rules, places) = (self.agent.rules(Some(&self.places.workspace)).await?, self.places.clone());
        let is_under = move |effect: RuleEffect, path: &Path| {
            !rules.is_empty() && {
                let spellings = Site::spellings_in(&places, path);
                rules.find(effect, &Subject { tool: "read", kind: Kind::Read, spellings }).is_some()
            }
        };
        let was_asked = is_under(RuleEffect::Ask, self.path);
        Ok(move |path: &Path| {
            is_under(RuleEffect::Deny, path) || !was_asked && is_under(RuleEffect::Ask, path)
        })
    }
}

impl StepContext<'_> {
    /// Refuses what the `read` tool would refuse, or would ask about first. `path` has its links followed.
    pub async fn may_read(&self, path: &Path) -> Result<()> {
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
        let (intent, rules) =
            (Intent::new("", Access::Read(path.into())), agent.rules(Some(&places.workspace)).await?);
        let found =
            Case::new("read", &intent, places, &rules, true).forecast(session.permission == Permission::Auto);
        if let Some(Forecast { effect: RuleEffect::Ask | RuleEffect::Deny, ground }) = found {
            return Err(forbidden(format!("It is not read unasked: {ground}.")));
        }
        let workspace = agent.workspace(&session.summary.workspace);
        let verdict =
            permission::judge(&access, session.permission, places, agent.config()?.network, workspace)
                .await?;
        verdict.ask.map_or(Ok(()), |why| Err(needs_approval(why.to_string())))
    }
}

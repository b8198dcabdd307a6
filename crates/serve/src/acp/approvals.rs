//! Questions for the person, as the editor's permission requests.

use std::sync::Arc;

use coppice_acp::{
    ALLOW_ALWAYS, ALLOW_ONCE, Call, CallContent, Kind, PermissionOption, PermissionRequest, REJECT_ONCE,
    SessionUpdate, Status,
};
use coppice_protocol::{AnswerApproval, Approval, ChangeRules, RowKey, SessionId, SessionSummary};
use serde_json::json;

use super::{Editor, calls::text_content};

impl Editor {
    /// Answers with the kind of the choice that the person made. Anything else is a refusal.
    /// Without a `row`, the question is a call of its own.
    pub(super) async fn ask(
        &self,
        session: &SessionId,
        row: Option<RowKey>,
        title: String,
        content: CallContent,
        choices: &[(&'static str, &str)],
    ) -> &'static str {
        let is_own = row.is_none();
        let id = row.unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        let blank = Call { tool_call_id: id, ..Call::default() };
        let mut call = Call { title: Some(title), content: Some(vec![content]), ..blank.clone() };
        if is_own {
            (call.kind, call.status) = (Some(Kind::Other), Some(Status::Pending));
            self.tell(session, SessionUpdate::ToolCall(call.clone()));
        }
        let option = |&(kind, name): &(&str, &str)| PermissionOption {
            option_id: kind.into(),
            name: name.into(),
            kind: kind.into(),
        };
        let options = choices.iter().map(option).collect();
        let request = PermissionRequest { session_id: session.to_string(), tool_call: call, options };
        let answer =
            self.peer.request("session/request_permission", json!(request)).await.unwrap_or_default();
        let outcome = &answer["outcome"];
        let chosen =
            choices.iter().find(|(kind, _)| outcome["outcome"] == "selected" && outcome["optionId"] == *kind);
        let chosen = chosen.map_or(REJECT_ONCE, |(kind, _)| *kind);
        if is_own {
            let status = Some(if chosen == REJECT_ONCE { Status::Failed } else { Status::Completed });
            self.tell(session, SessionUpdate::ToolCallUpdate(Call { status, ..blank }));
        }
        chosen
    }

    /// Asks in the thread `shown` for the session that is `asking`.
    pub(super) async fn approve(
        self: Arc<Self>,
        shown: Option<SessionId>,
        asking: SessionSummary,
        row: Option<RowKey>,
        approval: Approval,
    ) {
        let Approval { id, tool, reason, subject, note, patch, rules } = approval;
        let mut title = format!("{tool} needs approval, because {reason}");
        if shown.as_ref() != Some(&asking.id) {
            title = format!("In \"{}\": {title}", asking.title);
        }
        let always = format!("Always in this folder: {}", rules.join("; "));
        // Its kind stays "once" even where the effect lasts, since an editor may remember an "always".
        let mut choices = vec![(ALLOW_ONCE, reason.consent()), (REJECT_ONCE, "Reject")];
        if !rules.is_empty() {
            choices.insert(1, (ALLOW_ALWAYS, &always));
        }
        let text = [Some(subject), patch, note].into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        let chosen = match &shown {
            Some(shown) => self.ask(shown, row, title, text_content(&text), &choices).await,
            None => REJECT_ONCE,
        };
        if chosen == ALLOW_ALWAYS
            && let Err(error) = self.call(ChangeRules::Add { rules, folder: Some(asking.cwd) }).await
        {
            shown.iter().for_each(|shown| self.say(shown, &super::fenced(&error.to_string())));
        }
        // It fails when the turn was stopped meanwhile.
        _ = self
            .call(AnswerApproval { session: asking.id, approval: id, allow: chosen != REJECT_ONCE })
            .await;
    }
}

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{RecordAuthor, RecordRole, Result, WorkEdit};
use coppice_store::excerpt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Briefed, command, report};

pub struct WorkStateTool;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Goal,
    Focus,
    Next,
    Decision,
    Unresolved,
    Artifact,
    Status,
    Done,
    Remove,
    Show,
    Export,
    Clear,
}

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    action: Action,
    /// The entry; for done and remove, its id.
    text: Option<String>,
    /// planned, active, blocked, paused or done.
    status: Option<String>,
    /// For done: the number in a next step's id.
    index: Option<u32>,
    /// For next: YYYY-MM-DD.
    deadline: Option<String>,
    /// For next.
    deliverable: Option<String>,
}

impl Arguments {
    fn words(&self) -> (String, String) {
        let first = match self.action {
            Action::Status => self.status.clone(),
            Action::Done | Action::Remove => self.index.map(|index| index.to_string()),
            Action::Clear => Some(String::new()),
            _ => None,
        };
        let verb = json!(self.action).as_str().unwrap_or_default().to_owned();
        (verb, first.or(self.text.clone()).unwrap_or_default())
    }
}

#[async_trait]
impl Tool for WorkStateTool {
    type Arguments = Arguments;
    const NAME: &str = "work_state";
    const DESCRIPTION: &str = "Records the goal, decisions and next steps that later sessions in this folder start from. \
        Keep each entry to one line.";

    fn offered(&self, conversation: &Conversation) -> bool {
        conversation.fold(|briefed: &Briefed| briefed.0)
            || conversation.asks_about(&["work state", "work_state", "next session", "工作状态"])
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        let (verb, rest) = arguments.words();
        Intent::about(excerpt(&format!("{verb} {rest}"), 120))
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let workspace = &call.session.summary.workspace;
        let text = if matches!(arguments.action, Action::Show | Action::Export) {
            report::markdown(&super::view(call.agent, workspace).await?.state)
        } else {
            let (verb, rest) = arguments.words();
            let mut edit = command::parse(&verb, &call.config.mask_keys(rest))?;
            if let WorkEdit::Add { deadline, deliverable, .. } = &mut edit {
                (*deadline, *deliverable) = (arguments.deadline, arguments.deliverable);
            }
            let author = RecordAuthor::in_turn(RecordRole::Agent, &call.step.session, &call.step.message);
            super::write(call.agent, workspace, &edit, &author).await?
        };
        Ok(Output::done(text))
    }
}

//! The board and the mail, for members. The host knows who calls, so no argument names the sender.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{AnyTool, Call, Intent, Output, Places, Tool};
use coppice_protocol::{BoardTask, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Run, TaskChange};

const LISTED_MAIL: usize = 50;

pub(crate) fn for_members() -> Vec<Arc<dyn AnyTool>> {
    vec![Arc::new(Create), Arc::new(Get), Arc::new(List), Arc::new(Update), Arc::new(Post), Arc::new(Read)]
}

/// A tool whose `$body` has its arguments, the run and the caller's id, and answers with text.
macro_rules! member_tool {
    ($tool:ident, $name:literal, $description:literal, $subject:expr, |$arguments:ident: $type:ty, $run:ident, $me:ident| $body:expr) => {
        struct $tool;

        #[async_trait]
        impl Tool for $tool {
            type Arguments = $type;
            const NAME: &str = $name;
            const DESCRIPTION: &str = $description;

            fn intent(&self, arguments: &$type, _: &Places) -> Result<Intent> {
                let subject: fn(&$type) -> &str = $subject;
                Intent::about(subject(arguments))
            }

            async fn run(&self, $arguments: $type, call: &Call<'_>) -> Result<Output> {
                let ($run, who) = Run::of_member(call.agent, call.session).await?;
                let $me = who.member.as_str();
                let text = $body;
                Ok(Output::done(text))
            }
        }
    };
}

#[derive(Deserialize, JsonSchema)]
struct NewTask {
    subject: String,
    description: Option<String>,
    /// The ids of tasks that must be complete first.
    blocked_by: Option<Vec<String>>,
    /// The paths that the task will change.
    write_scopes: Option<Vec<String>>,
    /// Lower numbers go first. Default 0.
    priority: Option<i64>,
}

member_tool!(
    Create,
    "team_task_create",
    "Adds a task to the run's board.",
    |it| &it.subject,
    |new: NewTask, run, _me| {
        let task = BoardTask {
            subject: new.subject,
            description: new.description.unwrap_or_default(),
            blocked_by: new.blocked_by.unwrap_or_default(),
            write_scopes: new.write_scopes.unwrap_or_default(),
            priority: new.priority.unwrap_or_default(),
            ..BoardTask::default()
        };
        json!(run.add_task(task).await?).to_string()
    }
);

#[derive(Deserialize, JsonSchema)]
struct TaskId {
    task_id: String,
}

member_tool!(
    Get,
    "team_task_get",
    "Reads one task, with its revision.",
    |it| &it.task_id,
    |it: TaskId, run, _me| { json!(run.task(&it.task_id)?).to_string() }
);

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

member_tool!(List, "team_task_list", "Lists the run's tasks.", |_| "", |_none: Nothing, run, _me| {
    let brief = |task: BoardTask| BoardTask { description: String::new(), data: json!(null), ..task };
    json!(run.tasks().into_iter().map(brief).collect::<Vec<_>>()).to_string()
});

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verb {
    Claim,
    Release,
    Edit,
    SetDependencies,
    Complete,
    Reopen,
    Reassign,
    Delete,
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    task_id: String,
    /// The revision that you last read.
    expected_revision: u64,
    action: Verb,
    subject: Option<String>,
    description: Option<String>,
    write_scopes: Option<Vec<String>>,
    priority: Option<i64>,
    /// For set_dependencies.
    blocked_by: Option<Vec<String>>,
    /// For reassign.
    owner: Option<String>,
}

member_tool!(
    Update,
    "team_task_update",
    "Changes a task, unless another has changed it first. Claim a task before you work on it. A claim expires, and an edit renews it.",
    |it| &it.task_id,
    |it: Change, run, me| {
        let Change { subject, description, write_scopes, priority, .. } = it;
        let change = match it.action {
            Verb::Claim => TaskChange::Claim,
            Verb::Release => TaskChange::Release,
            Verb::Edit => TaskChange::Edit { subject, description, write_scopes, priority },
            Verb::SetDependencies => TaskChange::SetDependencies(it.blocked_by.unwrap_or_default()),
            Verb::Complete => TaskChange::Complete,
            Verb::Reopen => TaskChange::Reopen,
            Verb::Reassign => {
                let owner = it.owner.filter(|owner| run.was_hired(owner));
                TaskChange::Reassign(owner.ok_or_else(|| Error::invalid("Name a member as the owner."))?)
            }
            Verb::Delete => TaskChange::Delete,
        };
        json!(run.change_task(me, &it.task_id, Some(it.expected_revision), change).await?).to_string()
    }
);

#[derive(Deserialize, JsonSchema)]
struct Letter {
    /// A member, a role, or "all".
    #[serde(alias = "lane")]
    to: Option<String>,
    message: String,
}

member_tool!(
    Post,
    "mailbox_send",
    "Sends mail to other members, who get it at their next step. Yours reaches you the same way, so never wait or poll for it.",
    |it| it.to.as_deref().unwrap_or_default(),
    |it: Letter, run, me| {
        let to = it.to.as_deref().unwrap_or(coppice_protocol::MAIL_TO_ALL);
        format!("Sent to {}.", run.send(me, to, &it.message).await?.join(", "))
    }
);

#[derive(Deserialize, JsonSchema)]
struct Since {
    /// Only the mail after this id.
    since: Option<u64>,
}

member_tool!(
    Read,
    "mailbox_read",
    "Reads again the mail that you have had.",
    |_| "",
    |it: Since, run, me| {
        let unread = run.state().member(me).map(|member| member.unread.clone()).unwrap_or_default();
        let is_wanted = |mail: &coppice_protocol::RunMail| {
            mail.id > it.since.unwrap_or_default()
                && mail.to.iter().any(|to| to == me)
                && !unread.contains(&mail.id)
        };
        let mail = run.mail().into_iter().filter(is_wanted).take(LISTED_MAIL);
        json!(
            mail.map(|mail| json!({ "id": mail.id, "from": mail.from, "text": mail.text }))
                .collect::<Vec<_>>()
        )
        .to_string()
    }
);

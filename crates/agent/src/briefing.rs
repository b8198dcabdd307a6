//! What the core itself tells the model: the system prompt, the tools and the surroundings.

use std::sync::Arc;

use coppice_protocol::{Context, Event, EventBody, LoadedTools, Permission, Result};

use crate::{AnyTool, Conversation, Fold, Places, StepContext, conversation::Header};

/// The same for every session and folder, so that a provider can cache it.
const SYSTEM_PROMPT: &str = include_str!("system_prompt.txt");

const SOURCE: &str = "coppice";

impl Conversation {
    /// Whether the tool is in the model's list.
    pub fn offers(&self, tool: &str) -> bool {
        self.fold(|header: &Header| {
            header.0.iter().flat_map(|(_, specs)| specs).any(|spec| spec.name == tool)
        })
    }
}

impl StepContext<'_> {
    /// For slow work before a request: it is dropped on Stop.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let cancel =
            self.agent.run(&self.session.summary.id).map(|run| run.cancel.clone()).unwrap_or_default();
        cancel.run_until_cancelled(work).await.ok_or_else(crate::turn::stopped)
    }
}

/// A new header, if the one in force is out of date. A tool that was on offer stays so while it is enabled.
pub(crate) fn header(
    conversation: &Conversation,
    tools: &[Arc<dyn AnyTool>],
    revise: bool,
) -> Option<EventBody> {
    let loaded = conversation.state::<LoadedTools>().0;
    let is_due = |tool: &dyn AnyTool| loaded.contains(tool.name()) || tool.is_offered(conversation);
    if !revise && !tools.iter().any(|tool| !conversation.offers(tool.name()) && is_due(&**tool)) {
        return None;
    }
    let offered = tools.iter().filter(|tool| conversation.offers(tool.name()) || is_due(&***tool));
    let wanted = (SYSTEM_PROMPT.trim_end().to_owned(), offered.map(|tool| tool.spec()).collect());
    let current = conversation.fold(|header: &Header| header.0.as_ref() == Some(&wanted));
    (!current).then_some(EventBody::Header { system: wanted.0, tools: wanted.1 })
}

#[derive(Default)]
struct LastSurroundings(String);

impl Fold for LastSurroundings {
    const ENDS_AT_SUMMARY: bool = true;

    fn apply(&mut self, event: &Event) {
        if let EventBody::Context(context) = &event.body
            && context.source == SOURCE
        {
            self.0.clone_from(&context.text);
        }
    }
}

/// The folder, date and permission, if they differ from what the model was last told.
pub(crate) fn surroundings(
    conversation: &Conversation,
    places: &Places,
    permission: Permission,
    network: bool,
) -> Option<Context> {
    let network = if network { "" } else { " The sandbox has no network." };
    let rights = match permission {
        Permission::ReadOnly => {
            format!(
                "Commands run in a sandbox that can write only to the scratch folder, and each file change needs approval.{network}"
            )
        }
        Permission::WorkspaceWrite | Permission::Auto => format!(
            "Commands run in a sandbox that can write only to the workspace, the scratch folder and package caches. \
             .git is read-only there, so a commit needs approval, and /tmp is the scratch folder.{network}"
        ),
        Permission::DangerFullAccess => "There is no sandbox and nothing asks for approval.".into(),
    };
    let text = format!(
        "Workspace: {}\nScratch folder: {}\nSystem: {}\nDate: {}\nPermission: {}. {rights}",
        places.workspace.display(),
        places.scratch.display(),
        std::env::consts::OS,
        jiff::ZonedDateTime::now().date(),
        permission.name(),
    );
    let known = conversation.fold(|last: &LastSurroundings| last.0 == text);
    (!known).then(|| Context {
        source: SOURCE.into(),
        label: "Environment".into(),
        text,
        data: serde_json::Value::Null,
    })
}

//! One record for each workspace of where its work stands. Sessions share it, so a rewind leaves it
//! alone unless the person asks for the cut turns' entries to be retracted.

mod capture;
mod command;
mod edit;
mod report;
mod rewind;
mod tool;

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{
    About, Agent, AnyTool, CommandContext, Fold, Plugin, PluginRequest, Priority, RewindOption, Rewound,
    StepContext,
};
use coppice_protocol::{
    Caller, CommandInfo, CommandOutcome, Context, Error, Event, EventBody, Passport, RecordAuthor, Result,
    WorkEdit, WorkState, WorkStateRequest, WorkView, WorkspaceId, route,
};
use coppice_store::{Session, records::RecordKey};
use serde_json::Value;

use crate::notes::is_led_by_person;

const ID: &str = "work-state";
const LABEL: &str = "Work state";
const BRIEF_BYTES: usize = 4000;

#[derive(Default)]
pub struct WorkStates {
    capture: capture::Capture,
}

fn key(workspace: &WorkspaceId) -> RecordKey<'_> {
    RecordKey { kind: ID, scope: workspace.as_str(), id: "" }
}

async fn view(agent: &Agent, workspace: &WorkspaceId) -> Result<WorkView> {
    let record = agent.store.record(key(workspace)).await?;
    Ok(record.map(|record| WorkView { version: record.version, state: record.value }).unwrap_or_default())
}

/// The states before and after a version.
async fn around(agent: &Agent, workspace: &WorkspaceId, version: u32) -> Result<(WorkState, WorkState)> {
    let after = agent.store.record_at(key(workspace), version).await?;
    let after = after.ok_or_else(|| Error::not_found(format!("The work state has no version {version}.")))?;
    Ok((agent.store.record_at(key(workspace), version - 1).await?.unwrap_or_default(), after))
}

/// Answers with a sentence on what it did.
async fn write(
    agent: &Agent,
    workspace: &WorkspaceId,
    edit: &WorkEdit,
    author: &RecordAuthor,
) -> Result<String> {
    if let WorkEdit::Undo { version } = edit {
        let (before, after) = around(agent, workspace, *version).await?;
        let undo = |state: &mut WorkState| {
            edit::take_back(state, &before, &after);
            Ok(())
        };
        agent.store.change_record(key(workspace), author, undo).await?;
        return Ok(format!("Took back version {version}."));
    }
    agent.store.change_record(key(workspace), author, |state| edit::apply(state, edit, author)).await
}

async fn export(agent: &Agent, workspace: &WorkspaceId) -> Result<Passport> {
    let fields = report::as_passport(&view(agent, workspace).await?.state)?;
    crate::passport::create(agent, fields, &RecordAuthor::PERSON).await
}

/// Whether the conversation was ever briefed.
#[derive(Default)]
struct Briefed(bool);

impl Fold for Briefed {
    fn apply(&mut self, event: &Event) {
        self.0 |= matches!(&event.body, EventBody::Context(context) if context.source == ID);
    }
}

#[async_trait]
impl Plugin for WorkStates {
    fn about(&self) -> About {
        About {
            id: ID,
            name: "Work state",
            summary: "The goal, decisions and next steps that a folder's sessions share.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![Arc::new(tool::WorkStateTool)]
    }

    fn commands(&self) -> Vec<CommandInfo> {
        crate::commands(&[(
            "checkpoint",
            "[show | goal | next | decision | done | …]",
            "Show or change the work state",
        )])
    }

    async fn run_command(&self, command: &CommandContext<'_>) -> Result<CommandOutcome> {
        command::run(command).await
    }

    async fn answer(&self, agent: &Arc<Agent>, caller: Caller, request: PluginRequest) -> Result<Value> {
        route! { request.parse()?, WorkStateRequest {
            GetWorkState(call) => view(agent, &call.workspace).await?,
            EditWorkState(call) => {
                caller.must_be_person()?;
                agent.store.workspace(&call.workspace).await?;
                write(agent, &call.workspace, &call.edit, &RecordAuthor::PERSON).await.map(drop)?
            },
            ExportWorkState(call) => export(agent, &call.workspace).await?.id().to_owned(),
        }}
    }

    fn priority(&self) -> Priority {
        Priority::Low
    }

    async fn context(&self, step: &StepContext<'_>) -> Result<Vec<Context>> {
        if !is_led_by_person(step.session) {
            return Ok(Vec::new());
        }
        if let Err(error) = self.capture.catch_up(step).await {
            tracing::debug!(%error, "the work state missed a goal or a todo list");
        }
        if !step.starts_afresh() {
            return Ok(Vec::new());
        }
        let summary = &step.session.summary;
        let brief = report::brief(&view(step.agent, &summary.workspace).await?.state, &summary.id);
        let ended =
            || step.has_told(ID, LABEL).then(|| "The work state has nothing open any more.".to_owned());
        Ok(Vec::from_iter(brief.or_else(ended).and_then(|text| step.tell(ID, LABEL, BRIEF_BYTES, text))))
    }

    async fn rewind_options(
        &self,
        agent: &Arc<Agent>,
        session: &Session,
        withdrawn: &[Event],
    ) -> Result<Vec<RewindOption>> {
        rewind::offer(agent, &session.summary.workspace, withdrawn).await
    }

    async fn rewound(&self, agent: &Arc<Agent>, rewound: &Rewound<'_>) -> Result<()> {
        rewind::follow(agent, rewound).await
    }
}

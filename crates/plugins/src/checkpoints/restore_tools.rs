//! The `rewind_*` tools. The model restores files only, with approval, and each restore is a step
//! of its own that the person's rewind takes back like any other.

use std::sync::Arc;

use async_trait::async_trait;
use coppice_agent::{About, AnyTool, Call, Conversation, Fold, Intent, Output, Places, Plugin, Tool};
use coppice_protocol::{
    ApprovalReason, CheckpointId, Error, Event, EventBody, FileAction, FileChoices, RestoredFile, Result,
    TimelineFilter,
};
use coppice_workspace::{Goal, Plan, Workspace};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::history::report;

const CUES: &[&str] = &[
    "undo",
    "revert",
    "rewind",
    "roll back",
    "rollback",
    "restore",
    "checkpoint",
    "snapshot",
    "撤销",
    "回滚",
    "回退",
    "恢复",
    "快照",
    "检查点",
];

pub struct RestoreTools;

impl Plugin for RestoreTools {
    fn about(&self) -> About {
        About {
            id: "restore-tools",
            name: "Restore tools",
            summary: "Lets the agent compare checkpoints and, if you agree, restore files.",
        }
    }

    fn tools(&self) -> Vec<Arc<dyn AnyTool>> {
        vec![
            Arc::new(Now),
            Arc::new(List),
            Arc::new(Diff),
            Arc::new(Restore),
            Arc::new(Undo),
            Arc::new(Status),
        ]
    }
}

macro_rules! tool {
    ($tool:ident, $name:literal, $description:literal, $arguments:ty, $subject:expr, $run:ident) => {
        struct $tool;

        #[async_trait]
        impl Tool for $tool {
            type Arguments = $arguments;
            const NAME: &str = $name;
            const DESCRIPTION: &str = $description;

            fn offered(&self, conversation: &Conversation) -> bool {
                conversation.asks_about(CUES)
            }

            fn intent(&self, arguments: &$arguments, _: &Places) -> Result<Intent> {
                let subject: fn(&$arguments) -> Option<&String> = $subject;
                Intent::about(subject(arguments).cloned().unwrap_or_default())
            }

            async fn run(&self, arguments: $arguments, call: &Call<'_>) -> Result<Output> {
                $run(arguments, &*call.agent.workspace(&call.session.summary.workspace).await?, call).await
            }
        }
    };
}

tool!(
    Now,
    "rewind_now",
    "Saves a named checkpoint of the workspace. Every change is checkpointed anyway.",
    NowArguments,
    |it| it.note.as_ref(),
    now
);
tool!(
    List,
    "rewind_list",
    "Lists the workspace's checkpoints, newest first: id, author, +added ~modified -deleted files, label.",
    ListArguments,
    |_| None,
    list
);
tool!(
    Diff,
    "rewind_diff",
    "Shows the diff that rewind_restore would apply.",
    Target,
    |it| Some(&it.target),
    diff
);
tool!(
    Restore,
    "rewind_restore",
    "Restores files from a checkpoint. Only previews unless apply is true; the user must then approve.",
    RestoreArguments,
    |it| Some(&it.target.target),
    restore
);
tool!(
    Undo,
    "rewind_undo",
    "Takes back your last rewind_restore; a second call redoes it. Only previews unless apply is true.",
    UndoArguments,
    |_| None,
    undo
);
tool!(
    Status,
    "rewind_status",
    "Gives the size of the checkpoint store, its limit, and what it does not protect.",
    NoArguments,
    |_| None,
    status
);

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

#[derive(Deserialize, JsonSchema)]
struct NowArguments {
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ListArguments {
    /// Default 20, at most 100.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Target {
    /// A checkpoint's id, or `latest`.
    target: String,
    /// `asof` (default) returns to its state, whoever changed the files since. `revert` undoes its changes alone.
    mode: Option<Mode>,
    /// Only these files, or folders ending in `/`.
    paths: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Asof,
    Revert,
}

#[derive(Deserialize, JsonSchema)]
struct RestoreArguments {
    #[serde(flatten)]
    target: Target,
    apply: Option<bool>,
    /// Why, for the timeline.
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct UndoArguments {
    apply: Option<bool>,
}

#[derive(Default)]
struct LastRestore(Option<CheckpointId>);

impl Fold for LastRestore {
    fn apply(&mut self, event: &Event) {
        if let EventBody::ToolResult(result) = &event.body
            && [Restore::NAME, Undo::NAME].contains(&result.card.tool.as_str())
            && let Some(changes) = &result.card.changes
        {
            self.0.clone_from(&changes.checkpoint);
        }
    }
}

async fn now(arguments: NowArguments, _: &Workspace, call: &Call<'_>) -> Result<Output> {
    let summary = &call.session.summary;
    let checkpoint = call
        .agent
        .snapshot(&summary.workspace, Some(&summary.id), &arguments.note.unwrap_or_default())
        .await?;
    Ok(Output::done(format!("Saved the checkpoint {checkpoint}.")))
}

async fn list(arguments: ListArguments, workspace: &Workspace, _: &Call<'_>) -> Result<Output> {
    let limit = arguments.limit.unwrap_or(20).clamp(1, 100);
    Ok(Output::done(report::nodes(
        workspace.timeline(&TimelineFilter::default(), None, limit).await?.nodes.iter().rev(),
    )))
}

async fn status(_: NoArguments, workspace: &Workspace, call: &Call<'_>) -> Result<Output> {
    Ok(Output::done(report::coverage(&workspace.coverage().await?, call.config)))
}

async fn plan(target: Target, workspace: &Workspace) -> Result<Plan> {
    let checkpoint = workspace.resolve(&target.target).await?;
    let goal = match target.mode {
        Some(Mode::Revert) => Goal::OneStep { checkpoint, hunk: None },
        Some(Mode::Asof) | None => Goal::Checkpoint(checkpoint),
    };
    workspace
        .plan(&goal, &FileChoices { only: target.paths.unwrap_or_default(), ..FileChoices::default() })
        .await
}

async fn diff(target: Target, workspace: &Workspace, call: &Call<'_>) -> Result<Output> {
    let planned =
        plan(target, workspace).await?.files.into_iter().filter(|file| file.action != FileAction::Skip);
    let mut files: Vec<_> = planned.filter_map(|file| file.change).collect();
    let (total, is_barred) = (files.len() as u64, call.barred().await?);
    files.retain(|file| {
        !file.from.iter().chain([&file.path]).any(|path| is_barred(&workspace.root().join(path)))
    });
    files.truncate(report::MAX_FILES as usize);
    let changes = coppice_protocol::Changes { checkpoint: None, files, total };
    report::diff(call.agent, &call.session.summary.workspace, changes).await.map(Output::done)
}

async fn restore(arguments: RestoreArguments, workspace: &Workspace, call: &Call<'_>) -> Result<Output> {
    carry_out(plan(arguments.target, workspace).await?, arguments.apply, arguments.note, call).await
}

async fn undo(arguments: UndoArguments, workspace: &Workspace, call: &Call<'_>) -> Result<Output> {
    let last = call.conversation.fold(|last: &LastRestore| last.0.clone());
    let checkpoint =
        last.ok_or_else(|| Error::not_found("You have restored nothing in this conversation."))?;
    let plan = workspace.plan(&Goal::OneStep { checkpoint, hunk: None }, &FileChoices::default()).await?;
    carry_out(plan, arguments.apply, None, call).await
}

async fn carry_out(plan: Plan, apply: Option<bool>, note: Option<String>, call: &Call<'_>) -> Result<Output> {
    let listed =
        |files: &[RestoredFile]| files.iter().map(RestoredFile::to_string).collect::<Vec<_>>().join("\n");
    let preview = listed(&plan.files);
    if plan.files.iter().all(|file| file.action == FileAction::Skip) {
        return Ok(Output::done(format!("There is nothing to restore.\n{preview}").trim_end()));
    }
    if apply != Some(true) {
        return Ok(Output::done(format!("A preview; nothing changed.\n{preview}")));
    }
    call.approve(ApprovalReason::Restore, preview).await?;
    let mut step = call.step.clone();
    step.label =
        [Some(step.label.trim_end()), note.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(": ");
    let workspace = call.agent.workspace_for(&call.session.summary.workspace, &step).await?;
    let (files, changes) = workspace.apply_as_step(plan, step).await?;
    Ok(Output { changes, ..Output::done(listed(&files)) })
}

//! The model's `branch_*` tools. They reach only the branches of the session's own repository.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use coppice_agent::{AnyTool, Call, Conversation, Fold, Intent, Output, Places, Tool};
use coppice_protocol::{
    ActOnBranch, ApprovalReason, Branch, BranchAction, BranchStart, CreateBranch, Error, ErrorCode, Event,
    EventBody, Operation, OperationState, Permission, Result, StartFiles, StartPoint, ToolStatus,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{act, create, source, status};

const CUES: [&str; 4] = ["branch", "worktree", "分支", "工作树"];
const LISTED_OPERATIONS: usize = 20;
const LISTED_SESSIONS: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ForkArguments {
    display_name: String,
    /// Notes for the user only.
    brief: Option<String>,
    history: Option<History>,
    /// Copy uncommitted files (default).
    carry_changes: Option<bool>,
    /// Inherit up to this turn.
    message_id: Option<String>,
    boundary_seq: Option<i64>,
    /// Makes a repeat safe.
    request_id: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum History {
    Inherit,
    Blank,
}

#[derive(Deserialize, JsonSchema)]
struct NoArguments {}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfBranch {
    direction_id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OnBranch {
    direction_id: String,
    request_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfOperation {
    operation_id: String,
}

/// Whether the conversation has called `branch_fork`.
#[derive(Default)]
struct Forked(bool);

impl Fold for Forked {
    fn apply(&mut self, event: &Event) {
        self.0 |= matches!(&event.body, EventBody::ToolResult(result) if result.card.tool == Fork::NAME);
    }
}

/// Declares each tool by its name, its description, the subject of its card and what it does.
macro_rules! tools {
    ($($tool:ident($arguments:ident: $type:ty, $call:ident) $name:literal $description:literal, $subject:expr => $run:expr;)*) => {
        pub fn all() -> Vec<Arc<dyn AnyTool>> {
            vec![$(Arc::new($tool)),*]
        }

        $(
            struct $tool;

            #[async_trait]
            impl Tool for $tool {
                type Arguments = $type;
                const NAME: &'static str = $name;
                const DESCRIPTION: &'static str = $description;

                fn offered(&self, conversation: &Conversation) -> bool {
                    $name == Fork::NAME || conversation.asks_about(&CUES) || conversation.fold(|it: &Forked| it.0)
                }

                fn intent(&self, $arguments: &$type, _: &Places) -> Result<Intent> {
                    Intent::about($subject)
                }

                async fn run(&self, $arguments: $type, $call: &Call<'_>) -> Result<Output> {
                    $run.await
                }
            }
        )*
    };
}

tools! {
    Fork(it: ForkArguments, call) "branch_fork"
        "Makes a git worktree with a child session, to try an idea. You stay here.",
        &it.display_name => fork(it, call);
    Tree(_it: NoArguments, call) "branch_tree"
        "Lists this repository's worktrees, branches, sessions, their edges and recent operations.",
        "" => tree(call);
    Status(it: OfBranch, call) "branch_status"
        "A branch's git branch, commits ahead of and behind its parent, and uncommitted files.",
        &it.direction_id => show_status(it, call);
    Merge(it: OnBranch, call) "branch_merge"
        "Merges a branch into its parent worktree. Both must be committed.",
        &it.direction_id => perform(BranchAction::Merge, it, call);
    Synchronise(it: OnBranch, call) "branch_sync"
        "Merges the parent worktree into a branch. Both must be committed.",
        &it.direction_id => perform(BranchAction::Sync, it, call);
    Remove(it: OnBranch, call) "branch_drop"
        "Removes a branch's worktree and git branch. Refused while it has uncommitted or unmerged work.",
        &it.direction_id => perform(BranchAction::Remove, it, call);
    Check(it: OfBranch, call) "branch_check"
        "Verifies a branch's worktree after a conflict was settled, and marks it ready.",
        &it.direction_id => perform(BranchAction::Check, OnBranch { direction_id: it.direction_id, request_id: None }, call);
    Recover(it: OfOperation, call) "branch_recover"
        "Finishes a branch operation that was interrupted.",
        &it.operation_id => recover(it, call);
    Unarchive(it: OfBranch, call) "branch_unarchive"
        "Puts a branch's archived session back in the sidebar.",
        &it.direction_id => unarchive(it, call);
}

async fn git_folder(call: &Call<'_>) -> Result<String> {
    Ok(source::checkout(call.session).await?.0.git_folder.to_string_lossy().into())
}

async fn must_be_here(folder: &str, call: &Call<'_>) -> Result<()> {
    let is_here = folder == git_folder(call).await?;
    if is_here {
        Ok(())
    } else {
        Err(Error::new(ErrorCode::Forbidden, "That belongs to another repository."))
    }
}

async fn find(key: &str, call: &Call<'_>) -> Result<Branch> {
    let key = Branch::id_among(&call.agent.store.branches().await?, &git_folder(call).await?, key)?;
    let branch = status::find(call.agent, &key).await?;
    must_be_here(&branch.git_folder, call).await.map(|()| branch)
}

/// Two sessions may well choose the same id.
fn request(id: Option<String>, call: &Call<'_>) -> Option<String> {
    id.map(|id| format!("{}:{id}", call.session.summary.id))
}

fn describe(operation: &Operation) -> Value {
    let Operation { id, branch, kind, state, phase, error, conflicts, .. } = operation;
    let code = error.as_ref().map(|error| error.code);
    let retryable = *state == OperationState::RecoveryRequired
        || matches!(code, Some(ErrorCode::Busy | ErrorCode::StalePreview | ErrorCode::Timeout));
    json!({
        "operationId": id, "directionId": branch, "kind": kind, "state": state, "phase": phase, "code": code,
        "retryable": retryable, "message": error.as_ref().map(Error::to_string), "conflicts": conflicts,
    })
}

fn outcome(operation: &Operation, text: &Value) -> Output {
    let succeeded = operation.state == OperationState::Succeeded;
    Output::new(if succeeded { ToolStatus::Done } else { ToolStatus::Failed }, text.to_string())
}

async fn fork(it: ForkArguments, call: &Call<'_>) -> Result<Output> {
    let by_seq = it.boundary_seq.map(|seq| {
        let event = call.conversation.events().iter().find(|event| event.seq == seq);
        event
            .map(|event| event.id.0.clone())
            .ok_or_else(|| Error::not_found(format!("No event here has the seq {seq}.")))
    });
    let start = BranchStart {
        point: it
            .message_id
            .or(by_seq.transpose()?)
            .map_or(StartPoint::Latest, |id| StartPoint::After(id.into())),
        blank: it.history == Some(History::Blank),
        files: if it.carry_changes == Some(false) { StartFiles::Committed } else { StartFiles::Today },
        ignored: false,
    };
    if call.permission == Permission::ReadOnly {
        call.approve(ApprovalReason::ReadOnly, format!("Create the branch \"{}\"", it.display_name)).await?;
    }
    let (session, notes) = (call.session.summary.id.clone(), it.brief.unwrap_or_default());
    let asked =
        CreateBranch { session, name: it.display_name, notes, start, request: request(it.request_id, call) };
    let operation = create::create(call.agent, &asked).await?;
    let mut text = describe(&operation);
    if let Some(branch) = call.agent.store.branch(&operation.branch).await? {
        (text["sessionId"], text["worktree"]) = (json!(branch.own.session), json!(branch.own.worktree));
        text["leftBehind"] = json!(branch.left_behind);
    }
    Ok(outcome(&operation, &text))
}

async fn tree(call: &Call<'_>) -> Result<Output> {
    let (worktree, mut list) = (source::checkout(call.session).await?.0, status::list(call.agent).await?);
    let (here, primary) = (worktree.git_folder.to_string_lossy(), worktree.primary().await?);
    let mut sessions = call.agent.store.sessions().await?;
    list.branches.retain(|branch| branch.git_folder == here);
    let primary = primary.to_string_lossy();
    let mut worktrees = BTreeSet::from([primary.to_string(), worktree.top.to_string_lossy().into()]);
    let mut workspaces = vec![&call.session.summary.workspace];
    for branch in &list.branches {
        workspaces.extend([&branch.own.workspace, &branch.parent.workspace]);
        if !branch.is_removed() {
            worktrees.extend([branch.own.worktree.clone(), branch.parent.worktree.clone()]);
        }
    }
    sessions.retain(|session| workspaces.contains(&&session.workspace));
    sessions.sort_by_key(|session| std::cmp::Reverse(session.updated_at));
    sessions.truncate(LISTED_SESSIONS);
    let edges = sessions.iter().filter_map(|session| {
        let origin = session.origin.as_ref()?;
        Some(json!({ "parentSessionId": origin.session, "sessionId": session.id, "kind": origin.kind }))
    });
    let sessions = sessions.iter().map(|it| {
        json!({ "sessionId": it.id, "title": it.title, "cwd": it.cwd, "activity": it.activity, "archived": it.archived })
    });
    let worktrees = worktrees.iter().map(|path| json!({ "path": path, "primary": *path == primary }));
    let branches = list.branches.iter().map(|branch| {
        let Branch { id, name, state, repository, own, parent, .. } = branch;
        json!({
            "directionId": id, "displayName": name, "state": state, "repository": repository, "worktree": own.worktree,
            "gitBranch": own.git_branch, "sessionId": own.session, "parentSessionId": parent.session, "parentWorktree": parent.worktree,
        })
    });
    let operations = list.operations.iter().filter(|operation| operation.git_folder == here);
    let operations: Vec<_> = operations.take(LISTED_OPERATIONS).map(describe).collect();
    let text = json!({
        "repositories": [{ "path": primary, "gitFolder": here }], "worktrees": Value::from_iter(worktrees),
        "branches": Value::from_iter(branches), "sessions": Value::from_iter(sessions),
        "edges": Value::from_iter(edges), "operations": operations,
    });
    Ok(Output::done(text.to_string()))
}

async fn show_status(it: OfBranch, call: &Call<'_>) -> Result<Output> {
    let status = status::status(call.agent, find(&it.direction_id, call).await?).await?;
    let Branch { id, state, own, .. } = &status.branch;
    let text = json!({
        "directionId": id, "gitBranch": own.git_branch, "state": state,
        "ahead": status.ahead, "behind": status.behind, "status": status.obstacles,
    });
    Ok(Output::done(text.to_string()))
}

async fn perform(action: BranchAction, it: OnBranch, call: &Call<'_>) -> Result<Output> {
    let Branch { id, name, parent, own, .. } = find(&it.direction_id, call).await?;
    let question = match action {
        BranchAction::Merge => Some(format!("Merge the branch \"{name}\" into {}", parent.worktree)),
        BranchAction::Sync => Some(format!("Merge {} into the branch \"{name}\"", parent.worktree)),
        BranchAction::Remove => {
            Some(format!("Remove the branch \"{name}\" and its worktree {}", own.worktree))
        }
        _ => None,
    };
    if let Some(question) = question {
        call.approve(ApprovalReason::GitWrite, question).await?;
    }
    let asked = ActOnBranch { branch: id, action, token: None, request: request(it.request_id, call) };
    let operation = act::act(call.agent, &asked, Some(call.session.summary.id.clone())).await?;
    Ok(outcome(&operation, &describe(&operation)))
}

async fn recover(it: OfOperation, call: &Call<'_>) -> Result<Output> {
    let Operation { id, kind, name, git_folder, .. } =
        call.agent.store.journal_entry(&it.operation_id.into()).await?.operation;
    must_be_here(&git_folder, call).await?;
    if kind != coppice_protocol::OperationKind::Create || call.permission == Permission::ReadOnly {
        call.approve(
            ApprovalReason::GitWrite,
            format!("Finish the interrupted {} of the branch \"{name}\"", kind.name()),
        )
        .await?;
    }
    let operation = super::recover(call.agent, &id).await?;
    Ok(outcome(&operation, &describe(&operation)))
}

async fn unarchive(it: OfBranch, call: &Call<'_>) -> Result<Output> {
    super::unarchive(call.agent, &find(&it.direction_id, call).await?).await?;
    Ok(Output::done("The session is in the sidebar again."))
}

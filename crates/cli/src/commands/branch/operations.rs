//! Previewing, running, listing and recovering the operations on a branch.

use std::process::ExitCode;

use coppice_protocol::{
    ActOnBranch, Branch, BranchAction, BranchId, Error, FileAction, GetBranchStatus, ListBranches, Operation,
    OperationKind, PreviewBranchAction, RecoverOperation, Result,
};

use super::{lines, with_progress};
use crate::{client::Client, commands::follow, terminal};

pub async fn act(client: &Client, branch: BranchId, action: BranchAction) -> Result<ExitCode> {
    report(client, &client.call(ActOnBranch { branch, action, token: None, request: None }).await?)
}

pub async fn offer_purge(client: &Client, id: BranchId) -> Result<ExitCode> {
    let status = client.call(GetBranchStatus { branch: id.clone() }).await?;
    let Branch { name, repository, state, .. } = &status.branch;
    if !status.offers(&BranchAction::Purge) {
        return Err(Error::invalid(format!(
            "Only a removed branch can be purged, and \"{name}\" is {}.",
            state.name()
        )));
    }
    preview(client, id.clone(), BranchAction::Purge).await?;
    let subject = format!("what was saved of \"{name}\" in {repository}");
    if client.interactive && terminal::confirm(&format!("Delete for good {subject}?")).await {
        return act(client, id, BranchAction::Purge).await;
    }
    terminal::note(&format!("Nothing was deleted. Add --yes to delete for good {subject}."));
    Ok(ExitCode::SUCCESS)
}

pub async fn preview(client: &Client, branch: BranchId, action: BranchAction) -> Result<ExitCode> {
    let left = if action.kind() == OperationKind::Apply { "skip" } else { "ignored" };
    let preview = client.call(PreviewBranchAction { branch: branch.clone(), action }).await?;
    if let Some(obstacle) = preview.obstacles.first() {
        return Err(obstacle.error(&client.call(GetBranchStatus { branch }).await?.branch));
    }
    let commits = preview.commits.iter().map(|commit| format!("commit    {} {}", commit.id, commit.subject));
    let files = preview
        .changes
        .files
        .iter()
        .map(|file| format!("file      {} +{} -{}", file.path, file.added, file.removed));
    let conflicts = preview.conflicts.iter().map(|path| format!("conflict  {path}"));
    let ignored = preview.ignored.iter().map(|path| format!("{left:<10}{path}"));
    let text = lines(commits.chain(files).chain(conflicts).chain(ignored));
    client.answer(&preview, || if text.is_empty() { "No commit or file would change.".into() } else { text })
}

pub fn report(client: &Client, operation: &Operation) -> Result<ExitCode> {
    let Operation { branch, kind, name, conflicts, files, .. } = operation;
    let heading = format!("{} of \"{name}\": {}", kind.name(), operation.state.name());
    let file = |file: &coppice_protocol::RestoredFile| match (file.action, &file.reason) {
        (FileAction::Skip, None) => format!("{file}  (ignored, a repository or written by the check)"),
        _ => file.to_string().replacen("recover ", "add     ", 1).replacen("restore ", "write   ", 1),
    };
    client.answer(operation, || lines([heading].into_iter().chain(files.iter().map(file))))?;
    let way_out = match kind {
        OperationKind::Merge => format!("Settle them and run `coppice branch commit {branch} --parent`, or `coppice branch abort {branch}`. If both sides committed files that were carried, abort and use `coppice branch apply {branch}`."),
        OperationKind::Sync => format!("Settle them and run `coppice branch commit {branch}`, or `coppice branch abort {branch}`."),
        OperationKind::Apply => "Those were left as they were. --force replaces them, whole, with the branch's, and --undo takes the rest back.".into(),
        OperationKind::UndoApply => format!("Those were edited since, and left as they were. To merge them, find \"Apply {name}\" with `coppice timeline` in the parent's folder, and give its id to `coppice rollback --step`."),
        OperationKind::Remove | OperationKind::Discard => format!("`coppice branch restore {branch}` brings it back."),
        _ => "Those were left as they were.".into(),
    };
    if !conflicts.is_empty() {
        return Err(
            Error::invalid(format!("There are conflicts in {}.", conflicts.join(", "))).with_hint(way_out)
        );
    }
    if matches!(kind, OperationKind::Remove | OperationKind::Discard) && !client.json {
        terminal::note(&way_out);
    }
    Ok(ExitCode::SUCCESS)
}

pub fn operations(client: &Client, operations: &[Operation]) -> Result<ExitCode> {
    let line = |it: &Operation| {
        let error = it
            .error
            .iter()
            .map(|error| format!("  (in {}: {})", it.phase.name(), error.message))
            .collect::<String>();
        format!(
            "{}  {}  {:<11}  {:<10}  {}{error}",
            it.id,
            coppice_host::local_minute(it.time),
            it.kind.name(),
            it.state.name(),
            it.name
        )
    };
    client.answer(&operations, || lines(operations.iter().map(line)))
}

pub async fn recover(client: &Client) -> Result<ExitCode> {
    let (mut recovered, mut code) = (Vec::new(), ExitCode::SUCCESS);
    let journal = client.call(ListBranches).await?.operations;
    for operation in journal.into_iter().rev().filter(Operation::is_unfinished) {
        match with_progress(client, client.call(RecoverOperation { operation: operation.id })).await {
            Ok(operation) => recovered.push(operation),
            Err(error) => {
                terminal::report(&error);
                code = ExitCode::FAILURE;
            }
        }
    }
    if recovered.is_empty() && code == ExitCode::SUCCESS {
        terminal::note("Nothing needs recovery.");
    }
    // A recovered race starts to run.
    follow::outlast_other_work(client).await;
    operations(client, &recovered).map(|_| code)
}

use coppice_protocol::{
    ActOnBranch, Branch, BranchAction, BranchPreview, BranchStart, BranchStatus, CreateBranch,
    GetBranchStatus, ListBranches, Operation, PreviewBranchAction, RecoverOperation, Result, UnarchiveBranch,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Nothing;
use crate::http::route::Asker;

pub(super) async fn list_branches(asker: Asker, _: Nothing) -> Result<Vec<Branch>> {
    Ok(asker.call(ListBranches).await?.branches)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewBranch {
    /// The session to branch from.
    session: String,
    name: String,
    /// For people. The model never sees them.
    #[serde(default)]
    notes: String,
    #[serde(default)]
    start: BranchStart,
    /// Asking again with the same id gives the first answer.
    request: Option<String>,
}

pub(super) async fn create_branch(asker: Asker, input: NewBranch) -> Result<Branch> {
    let NewBranch { session, name, notes, start, request } = input;
    let session = asker.shared.host.find_session(&session).await?;
    asker.call(CreateBranch { session, name, notes, start, request }).await
}

pub(super) async fn get_branch(asker: Asker, _: Nothing) -> Result<BranchStatus> {
    asker.call(GetBranchStatus { branch: asker.id.as_str().into() }).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Proposal {
    action: BranchAction,
}

pub(super) async fn preview_branch_action(
    asker: Asker,
    Proposal { action }: Proposal,
) -> Result<BranchPreview> {
    asker.call(PreviewBranchAction { branch: asker.id.as_str().into(), action }).await
}

/// It needs a server that was started with --trust-token.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    action: BranchAction,
    /// A preview's. The action is refused if it would now do something else.
    token: Option<String>,
    /// Asking again with the same id gives the first answer.
    request: Option<String>,
}

pub(super) async fn act_on_branch(
    asker: Asker,
    Order { action, token, request }: Order,
) -> Result<Operation> {
    asker.decide(ActOnBranch { branch: asker.id.as_str().into(), action, token, request }).await?.outcome()
}

pub(super) async fn unarchive_branch(asker: Asker, _: Nothing) -> Result<()> {
    asker.call(UnarchiveBranch { branch: asker.id.as_str().into() }).await
}

pub(super) async fn list_operations(asker: Asker, _: Nothing) -> Result<Vec<Operation>> {
    Ok(asker.call(ListBranches).await?.operations)
}

pub(super) async fn recover_operation(asker: Asker, _: Nothing) -> Result<Operation> {
    asker.decide(RecoverOperation { operation: asker.id.as_str().into() }).await?.outcome()
}

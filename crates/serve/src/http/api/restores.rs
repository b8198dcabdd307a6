use coppice_protocol::{
    ApplyRestore, FileChoices, PreviewRestore, RestoreReport, RestoreTarget, Result, RewindScope,
    RollbackExtent,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::history::checkpoint;
use crate::http::route::Asker;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Terms {
    /// Without it, this is a preview. It needs a server that was started with --trust-token.
    apply: bool,
    /// Overwrites files that conflict. Their present content is saved first.
    force: bool,
    /// Only these files or folders.
    paths: Vec<String>,
    /// A preview's. The restore is refused if it would now do something else.
    token: Option<String>,
}

async fn restore(asker: &Asker, target: RestoreTarget, terms: Terms) -> Result<RestoreReport> {
    let choices = FileChoices { force: terms.force, only: terms.paths, ..FileChoices::default() };
    match terms.apply {
        true => asker.decide(ApplyRestore { target, choices, token: terms.token }).await,
        false => asker.call(PreviewRestore { target, choices }).await,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rewind {
    /// A user message: its id, its number, or `latest`.
    to: String,
    #[serde(default)]
    only: RewindScope,
    /// Goes on in a new session.
    #[serde(default)]
    fork: bool,
    #[serde(flatten)]
    terms: Terms,
}

pub(super) async fn rewind(asker: Asker, Rewind { to, only, fork, terms }: Rewind) -> Result<RestoreReport> {
    let session = asker.session().await?;
    let message = asker.shared.host.find_message(&session, &to).await?;
    restore(&asker, RestoreTarget::Rewind { session, message, scope: only, fork }, terms).await
}

pub(super) async fn redo(asker: Asker, terms: Terms) -> Result<RestoreReport> {
    restore(&asker, RestoreTarget::Redo { session: asker.session().await? }, terms).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rollback {
    /// Its id, or `latest`.
    checkpoint: String,
    /// Takes back that checkpoint's own changes, and keeps later ones.
    #[serde(default)]
    step: bool,
    #[serde(flatten)]
    terms: Terms,
}

pub(super) async fn roll_back(asker: Asker, input: Rollback) -> Result<RestoreReport> {
    let target = RestoreTarget::Rollback {
        workspace: asker.workspace(),
        session: None,
        checkpoint: checkpoint(&asker, input.checkpoint).await?,
        extent: if input.step { RollbackExtent::Step } else { RollbackExtent::Folder },
    };
    restore(&asker, target, input.terms).await
}

pub(super) async fn undo_rollback(asker: Asker, terms: Terms) -> Result<RestoreReport> {
    restore(&asker, RestoreTarget::UndoRollback { workspace: asker.workspace() }, terms).await
}

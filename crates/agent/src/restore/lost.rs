//! Notices turns whose checkpoints were deleted or never taken, where a rewind would seem to have no files to restore.

use std::sync::Arc;

use coppice_protocol::{Error, RestoreWarning, Result, WorkspaceId};
use coppice_workspace::{Goal, Step, Workspace};

use crate::Agent;

impl Agent {
    /// The log in which to take `step`, once it is on record which store that is.
    pub async fn workspace_for(&self, id: &WorkspaceId, step: &Step) -> Result<Arc<Workspace>> {
        let (workspace, noted) = (self.workspace(id).await?, Some((id.clone(), step.message.clone())));
        if *self.last_noted.lock() != noted {
            self.store.note_step_store(&step.message, id, workspace.identity().await?).await?;
            *self.last_noted.lock() = noted;
        }
        Ok(workspace)
    }

    /// Refuses turns whose checkpoints are lost, and warns of those that never had any.
    pub(super) async fn check_checkpoints(
        &self,
        workspace: &WorkspaceId,
        goal: &Goal,
    ) -> Result<Option<RestoreWarning>> {
        let messages: Vec<_> = match goal {
            Goal::Steps { undo } => undo.iter().collect(),
            Goal::Resume(lines) => lines.present.iter().chain(&lines.earlier).collect(),
            _ => return Ok(None),
        };
        let present = self.workspace(workspace).await?.identity().await?;
        if self.store.step_stores(&messages, workspace).await?.iter().all(|store| *store == present) {
            let is_imported = self.store.any_ran_elsewhere(&messages, workspace).await?;
            return Ok(is_imported.then_some(RestoreWarning::ImportedTurns));
        }
        Err(Error::checkpoints_gone("The checkpoints of that message are missing."))
    }
}

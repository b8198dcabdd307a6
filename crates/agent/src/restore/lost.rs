//! Notices that a folder's checkpoints were deleted or emptied, where a rewind would seem to have no files to restore.

use coppice_protocol::{Error, EventBody, Result};
use coppice_store::Divergence;

use super::course::Course;
use crate::Agent;

impl Agent {
    pub(super) async fn refuse_if_lost(&self, course: &Course, divergence: &Divergence) -> Result<()> {
        let (Some(first), here) = (divergence.left.first(), &course.session.summary.workspace) else {
            return Ok(());
        };
        let workspace = self.workspace(here).await?;
        let began = workspace.began().await?;
        if first.time >= began {
            return Ok(());
        }
        let withdrawn = self.store.path(&course.head_move.from, Some(&divergence.base), u32::MAX).await?;
        for event in withdrawn.iter().take_while(|event| event.time < began) {
            // A branch inherits steps that were taken in another folder.
            if let EventBody::ToolResult(result) = &event.body
                && let Some(checkpoint) = result.card.changes.as_ref().and_then(|it| it.checkpoint.as_ref())
                && self.store.session(&event.session).await.is_ok_and(|it| it.summary.workspace == *here)
                && !workspace.has(checkpoint).await
            {
                return Err(Error::not_found("The checkpoints of that message are missing.")
                    .with_hint("Rewind the conversation only, or choose a later message."));
            }
        }
        Ok(())
    }
}

//! Notices that a folder's checkpoints were deleted or emptied, where a rewind would seem to have no files to restore.

use coppice_protocol::{Error, EventBody, Result};
use coppice_store::Divergence;

use super::course::Course;
use crate::Agent;

impl Agent {
    pub(super) async fn refuse_if_lost(&self, course: &Course, divergence: &Divergence) -> Result<()> {
        let (Course { session, head_move, .. }, Divergence { base, left, entered }) = (course, divergence);
        let workspace = self.workspace(&session.summary.workspace).await?;
        let began = workspace.began().await?;
        let first = left.iter().chain(entered).map(|message| message.time).min();
        let Some(first) = first.filter(|first| *first < began) else { return Ok(()) };

        let mut lines = vec![(head_move.from.clone(), Some(base)), (head_move.to.clone(), Some(base))];
        let mut parents = vec![session.summary.id.clone()];
        while let Some(parent) = parents.pop() {
            for child in self.store.subagents(&parent).await? {
                parents.push(child.summary.id);
                lines.push((child.head, None));
            }
        }
        for (tip, base) in lines {
            for event in self.store.path(&tip, base, u32::MAX).await? {
                // The steps of an import, and those that a branch inherits, were taken in another folder.
                if let EventBody::ToolResult(result) = &event.body
                    && (first..began).contains(&event.time)
                    && let Some(checkpoint) =
                        result.card.changes.as_ref().and_then(|it| it.checkpoint.as_ref())
                    && self.store.began_in(&event.session, &session.summary.workspace).await?
                    && !workspace.has(checkpoint).await
                {
                    return Err(Error::not_found("The checkpoints of that message are missing.")
                        .with_hint("Rewind the conversation only, or choose a later message."));
                }
            }
        }
        Ok(())
    }
}

//! A rewind to a step returns to its checkpoint only the files that nobody but the agent has changed since.

use std::collections::{BTreeSet, HashSet};

use coppice_protocol::{
    Author, CheckpointId, FileChoices, RestoredFile, Result, SessionSummary, SkipReason, TimelineFilter,
    TimelineNode,
};

use crate::Agent;

const PAGE: u32 = 200;

/// The paths that such a rewind leaves alone.
#[derive(Default)]
pub(super) struct Spared {
    /// The session's steps did not change them.
    foreign: BTreeSet<String>,
    /// Both its steps and someone else did. `force` overwrites them.
    shared: BTreeSet<String>,
}

impl Spared {
    pub fn untick(&self, choices: &mut FileChoices) {
        let shared = self.shared.iter().filter(|_| !choices.force);
        choices.untick.extend(self.foreign.iter().chain(shared).cloned());
    }

    /// Leaves out what is not the agent's, and says why the rest is skipped.
    pub fn explain(&self, files: &mut Vec<RestoredFile>) {
        files.retain(|file| !self.foreign.contains(&file.path));
        for file in files.iter_mut().filter(|file| file.reason == Some(SkipReason::Unticked)) {
            if self.shared.contains(&file.path) {
                file.reason = Some(SkipReason::EditedSince);
            }
        }
    }
}

impl Agent {
    pub(super) async fn spared(&self, session: &SessionSummary, checkpoint: &CheckpointId) -> Result<Spared> {
        let messages: HashSet<_> = self.messages_of(&session.id).await?.into_iter().collect();
        let (mut all, mut own, mut others) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for node in self.nodes_after(session, checkpoint).await? {
            let is_own = node.steps.iter().any(|step| messages.contains(&step.message));
            let is_only_own = match node.author {
                Author::Agent => is_own,
                Author::Restore => node.session.as_ref() == Some(&session.id),
                _ => false,
            };
            own.extend(node.paths.iter().filter(|_| is_own).cloned());
            others.extend(node.paths.iter().filter(|_| !is_only_own).cloned());
            all.extend(node.paths);
        }
        all.retain(|path| !std::path::Path::new(path).is_absolute());
        Ok(Spared { foreign: &all - &own, shared: &(&all & &own) & &others })
    }

    /// All of them if the timeline does not list the checkpoint, which can only spare more.
    async fn nodes_after(
        &self,
        session: &SessionSummary,
        checkpoint: &CheckpointId,
    ) -> Result<Vec<TimelineNode>> {
        let workspace = self.workspace(&session.workspace).await?;
        workspace.scan().await?;
        let filter = TimelineFilter { paths: u32::MAX, ..TimelineFilter::default() };
        let (mut later, mut page) = (Vec::new(), workspace.timeline(&filter, None, PAGE).await?);
        loop {
            let found = page.nodes.iter().position(|node| node.checkpoint == *checkpoint);
            later.extend(page.nodes.drain(found.map_or(0, |at| at + 1)..));
            if found.is_some() || page.offset == 0 {
                return Ok(later);
            }
            let offset = page.offset.saturating_sub(PAGE);
            page = workspace.timeline(&filter, Some(offset), page.offset - offset).await?;
        }
    }
}

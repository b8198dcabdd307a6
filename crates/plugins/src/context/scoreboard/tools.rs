//! `tracking_write` and `tracking_checkpoint`.

use async_trait::async_trait;
use coppice_agent::{Call, Conversation, Intent, Output, Places, Tool};
use coppice_protocol::{Error, EvidenceState, Milestone, ProofOf, Result, Scoreboard};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    briefing::Current,
    evidence::{ask_git, prove},
    rules::Write,
};

const MOST_MILESTONES: usize = 30;
const DIRTY_LISTED: usize = 20;

fn is_wanted(conversation: &Conversation) -> bool {
    conversation.fold(Current::is_in_use)
        || conversation.asks_about(&["scoreboard", "tracking_write", "记分板", "进度板"])
}

pub struct TrackingWrite;

#[async_trait]
impl Tool for TrackingWrite {
    type Arguments = Write;
    const NAME: &'static str = "tracking_write";
    const DESCRIPTION: &'static str = "Writes the progress scoreboard that the user watches across turns: 1 to 12 rows, each with a percent and its evidence.";

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, write: &Write, _: &Places) -> Result<Intent> {
        Intent::about(write.rows.iter().map(|row| row.id.as_str()).collect::<Vec<_>>().join(", "))
    }

    async fn run(&self, write: Write, call: &Call<'_>) -> Result<Output> {
        let session = &call.session.summary.id;
        let old = call.agent.store.state::<Scoreboard>(session).await?;
        let mut proofs = Vec::new();
        for patch in write.rows(&old).map(|_| &write.rows)? {
            let Some(evidence) = &patch.evidence else { continue };
            let mut found = prove(call, evidence).await;
            // Resending the board is no new look at a file. Merging the row's evidence is.
            let same = old
                .rows
                .iter()
                .find(|row| row.id == patch.id && row.evidence == evidence.trim() && !write.merge);
            for known in same
                .iter()
                .flat_map(|row| &row.proofs)
                .filter(|it| matches!(it.of, ProofOf::File { content: Some(_) }))
            {
                found
                    .iter_mut()
                    .filter(|proof| proof.name == known.name)
                    .for_each(|proof| *proof = known.clone());
            }
            proofs.push((&patch.id, found));
        }
        let change = |board: &mut Scoreboard| {
            let mut rows = write.rows(board)?;
            for (id, found) in proofs {
                rows.iter_mut().filter(|row| row.id == *id).for_each(|row| row.proofs.clone_from(&found));
            }
            let dropped = write.commit(board, rows);
            let mut text = format!("Revision {}: {}% overall.", board.revision, board.percent());
            let unproven =
                board.rows.iter().filter(|row| row.evidence_state() == Some(EvidenceState::Claimed));
            for (heading, names) in [
                ("Only claimed", unproven.map(|row| row.id.clone()).collect()),
                ("Removed, as the user is shown", dropped),
            ] {
                if !Vec::is_empty(&names) {
                    text += &format!(" {heading}: {}.", names.join(", "));
                }
            }
            Ok(text)
        };
        call.agent.change_state(session, change).await.map(Output::done)
    }
}

pub struct TrackingCheckpoint;

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// At most 60 characters.
    label: Option<String>,
}

#[async_trait]
impl Tool for TrackingCheckpoint {
    type Arguments = Arguments;
    const NAME: &'static str = "tracking_checkpoint";
    const DESCRIPTION: &'static str =
        "Records a milestone: the scoreboard, git's state and a snapshot of the files. It commits nothing.";

    fn offered(&self, conversation: &Conversation) -> bool {
        is_wanted(conversation)
    }

    fn intent(&self, arguments: &Arguments, _: &Places) -> Result<Intent> {
        Intent::about(arguments.label.clone().unwrap_or_default())
    }

    async fn run(&self, arguments: Arguments, call: &Call<'_>) -> Result<Output> {
        let (summary, root) = (&call.session.summary, &call.places.workspace);
        let label = arguments.label.unwrap_or_default().trim().to_owned();
        if label.chars().count() > 60 {
            return Err(Error::invalid("The label is longer than 60 characters."));
        }
        let board = call.agent.store.state::<Scoreboard>(&summary.id).await?;
        if board.rows.is_empty() {
            return Err(Error::invalid("There is no scoreboard yet.").with_hint("Call tracking_write first."));
        }
        let number = board.milestones.last().map_or(0, |last| last.number) + 1;
        let name = format!("Milestone cp-{number} {label}");
        let (checkpoint, branch, head, status) = tokio::join!(
            call.agent.snapshot(&summary.workspace, Some(&summary.id), &name),
            ask_git(root, &["symbolic-ref", "--short", "--quiet", "HEAD"]),
            ask_git(root, &["rev-parse", "--verify", "--quiet", "HEAD"]),
            // A submodule's own settings, which a command could have written, must not run here.
            ask_git(root, &["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules"]),
        );
        let dirty = status
            .iter()
            .flat_map(|status| status.split('\0'))
            .filter_map(|entry| Some(entry.get(2..)?.trim_start().to_owned()));
        let milestone = Milestone {
            number,
            label,
            time: coppice_db::now(),
            checkpoint: checkpoint?,
            branch,
            head,
            dirty: dirty.take(DIRTY_LISTED).collect(),
            percent: board.percent(),
            rows: board.rows.iter().map(|row| (row.id.clone(), row.percent)).collect(),
        };
        let record = |board: &mut Scoreboard| {
            board.milestones.push(milestone);
            board.milestones.drain(..board.milestones.len().saturating_sub(MOST_MILESTONES));
            board.removed.clear();
            Ok(())
        };
        call.agent.change_state(&summary.id, record).await?;
        Ok(Output::done(format!("cp-{number}")))
    }
}

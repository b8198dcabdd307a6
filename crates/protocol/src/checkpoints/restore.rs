//! Going back: rewind, redo, rollback and resuming an earlier line. Each is previewed, then applied.

use serde::{Deserialize, Serialize};

use crate::{CheckpointId, EventId, FileChange, SessionId, Uncovered, WorkspaceId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum RestoreTarget {
    /// To just before a user message.
    Rewind { session: SessionId, message: EventId, scope: RewindScope, fork: bool },
    /// Takes back what the session changed after a checkpoint. The conversation goes to just before `message`.
    RewindToStep { session: SessionId, checkpoint: CheckpointId, message: Option<EventId>, fork: bool },
    /// Reverses the session's last rewind.
    Redo { session: SessionId },
    /// To the end of an abandoned [`Line`](crate::Line), with its files.
    Resume { session: SessionId, tip: EventId },
    /// Files alone. Done in a session, it is what that session's redo reverses.
    Rollback {
        workspace: WorkspaceId,
        session: Option<SessionId>,
        checkpoint: CheckpointId,
        extent: RollbackExtent,
    },
    /// Reverses the workspace's last rollback.
    UndoRollback { workspace: WorkspaceId },
}

/// [`FileChoices::only`] narrows each to some files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum RollbackExtent {
    /// Returns the folder to the state after the checkpoint, whoever changed it since.
    Folder,
    /// Takes back that checkpoint's changes alone, and keeps later ones.
    Step,
    /// Takes back one entry of `hunks` in that checkpoint's diff of `path`.
    Hunk { path: String, index: u32 },
}

impl RestoreTarget {
    pub fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Rewind { session, .. }
            | Self::RewindToStep { session, .. }
            | Self::Redo { session }
            | Self::Resume { session, .. } => Some(session),
            Self::Rollback { session, .. } => session.as_ref(),
            Self::UndoRollback { .. } => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RewindScope {
    #[default]
    Both,
    Chat,
    Files,
}

/// The person's choices about the files of a restore.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileChoices {
    /// Overwrites files that conflict. Their present content is saved first.
    pub force: bool,
    /// Paths to leave alone.
    pub untick: Vec<String>,
    /// Paths to restore though it is unclear who changed them.
    pub tick: Vec<String>,
    /// If not empty, the only paths (or folders) to restore.
    pub only: Vec<String>,
    /// The ids of the ticked [`RestoreOption`]s.
    pub options: Vec<String>,
}

/// Says what a restore would do, and changes nothing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreviewRestore {
    pub target: RestoreTarget,
    pub choices: FileChoices,
}

/// Fails with `Busy` while the session runs, and with `StalePreview` when `token` no longer holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ApplyRestore {
    pub target: RestoreTarget,
    pub choices: FileChoices,
    /// From a preview with the same target and choices. `None` applies whatever the plan is now.
    pub token: Option<String>,
}

/// A preview, or the report of an applied restore.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct RestoreReport {
    pub applied: bool,
    /// The session to go on in: the same one, or the fork.
    pub session: Option<SessionId>,
    pub files: Vec<RestoredFile>,
    /// User messages that leave the conversation.
    pub withdrawn: u32,
    /// User messages that come back.
    pub returned: u32,
    /// The conversation continues in a new session.
    pub forks: bool,
    /// It continues in the session with this title, from which this one was forked.
    pub returns_to: Option<String>,
    /// The text to put back in the composer.
    pub draft: Option<String>,
    pub draft_images: Vec<crate::Image>,
    pub warnings: Vec<RestoreWarning>,
    pub options: Vec<RestoreOption>,
    pub token: String,
}

/// Something that a plugin leaves as it is, unless the person ticks this.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct RestoreOption {
    pub id: String,
    /// In English.
    pub text: String,
    pub items: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct RestoredFile {
    pub path: String,
    pub action: FileAction,
    /// Why it is skipped.
    pub reason: Option<SkipReason>,
    /// From the file as it stands to the file as it would be; for a skipped one, if forced or ticked.
    pub change: Option<FileChange>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FileAction {
    Restore,
    /// It was deleted and comes back.
    Recover,
    Delete,
    /// Someone else's later edit is kept.
    Merge,
    Skip,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", content = "detail", rename_all = "kebab-case")]
pub enum SkipReason {
    /// Someone else changed the same lines. `force` overwrites it.
    Conflict,
    /// It was edited after the restore that is being reversed. `force` overwrites it.
    EditedSince,
    /// Several steps ran at once. `tick` restores it.
    Unclear,
    Unticked,
    /// Its earlier or present content is not in a checkpoint.
    NotCovered,
    /// A link, a file or a full folder stands in the way.
    Blocked,
    Damaged,
    /// The write failed, with the system's error.
    Failed(String),
}

impl std::fmt::Display for SkipReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Conflict => "conflict: someone else changed the same part",
            Self::EditedSince => "conflict: it was edited since",
            Self::Unclear => "conflict: it is unclear who changed it",
            Self::Unticked => "left out on request",
            Self::NotCovered => "not covered by checkpoints",
            Self::Blocked => "something else stands in its way",
            Self::Damaged => "its saved content is damaged",
            Self::Failed(cause) => return write!(f, "cannot be written: {cause}"),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum RestoreWarning {
    /// This session's turn must be stopped first.
    Running,
    OtherSessionRunning {
        title: String,
    },
    HeadMoved {
        from: String,
        to: String,
    },
    /// Coppice ended during a step, so later edits by others may count as that step's.
    KilledStep {
        label: String,
    },
    /// What the person saved while it ran counts as that command's.
    LongCommand {
        label: String,
    },
    /// Commands ran; what they did outside the workspace or in these paths is not taken back.
    CommandsRan {
        uncovered: Vec<Uncovered>,
    },
    /// Some of the turns ran elsewhere, so no checkpoint holds their changes.
    ImportedTurns,
    /// A redo forks, and leaves the messages that were sent since the rewind.
    NewerMessagesStay,
    /// A redo skips edited files, and cannot be repeated. Taking back this checkpoint merges them.
    MergeLater {
        checkpoint: CheckpointId,
    },
    /// A plugin's word on what the rewind does to its state.
    Plugin {
        text: String,
    },
}

impl std::fmt::Display for RestoreWarning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Running => f.write_str("The session is running and must be stopped first."),
            Self::OtherSessionRunning { title } => write!(f, "\"{title}\" is running in the same folder."),
            Self::HeadMoved { from, to } => {
                write!(f, "Git's HEAD has moved from {from} to {to}. Commits are not taken back.")
            }
            Self::KilledStep { label } => {
                write!(
                    f,
                    "Coppice ended during \"{label}\", so edits made just after may count as that step's."
                )
            }
            Self::LongCommand { label } => {
                write!(
                    f,
                    "\"{label}\" ran for a while. What you saved just as it began or ended counts as its change."
                )
            }
            Self::CommandsRan { uncovered } => {
                f.write_str("Commands ran. Only their changes in the workspace are covered")?;
                for (index, entry) in uncovered.iter().enumerate() {
                    write!(f, "{} {}", if index == 0 { ", except" } else { "," }, entry.path)?;
                }
                f.write_str(".")
            }
            Self::ImportedTurns => f.write_str(
                "Imported turns have no checkpoints, so the files that they changed stay as they are.",
            ),
            Self::NewerMessagesStay => f.write_str(
                "The messages since the rewind stay in this session, and so do their changes to files.",
            ),
            Self::MergeLater { checkpoint } => write!(
                f,
                "Afterwards, `coppice rollback {checkpoint} --step` merges the skipped files with your edits."
            ),
            Self::Plugin { text } => f.write_str(text),
        }
    }
}

impl std::fmt::Display for RestoredFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let action = match self.action {
            FileAction::Restore => "restore",
            FileAction::Recover => "recover",
            FileAction::Delete => "delete",
            FileAction::Merge => "merge",
            FileAction::Skip => "skip",
        };
        write!(f, "{action:<8}{}", self.path.replace('\n', "\\n"))?;
        match (self.action, &self.reason) {
            (FileAction::Merge, _) => f.write_str("  (later edits are kept)"),
            (_, Some(reason)) => write!(f, "  ({reason})"),
            _ => Ok(()),
        }
    }
}

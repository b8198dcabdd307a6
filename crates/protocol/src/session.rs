//! Workspaces, sessions, and what a person does with them.

use serde::{Deserialize, Serialize};

use crate::{
    ApprovalId, CommandOutcome, EventId, ModelChoice, QueuedId, SessionId, Source, Timestamp, Totals,
    WorkspaceId,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct WorkspaceSummary {
    pub id: WorkspaceId,
    pub name: String,
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct SessionSummary {
    pub id: SessionId,
    pub workspace: WorkspaceId,
    /// Empty until the first message.
    pub title: String,
    pub cwd: String,
    pub updated_at: Timestamp,
    pub archived: bool,
    pub pinned: bool,
    pub unread: bool,
    pub activity: Activity,
    /// It is idle, with a question or a plan that the person has yet to answer.
    pub asks: bool,
    /// Rises in the order in which sessions were made.
    pub number: i64,
    /// `None` for a session that a person started from nothing.
    pub origin: Option<Origin>,
}

impl SessionSummary {
    /// Nothing was said in it, as when it only ran a slash command.
    pub fn is_unused(&self) -> bool {
        self.title.is_empty() && self.activity == Activity::Idle
    }
}

/// The session that another came from, which may since have been deleted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Origin {
    pub kind: OriginKind,
    pub session: SessionId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OriginKind {
    Fork,
    Branch,
    Thinking,
    Bridge,
    Subagent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Idle,
    Running,
    /// For the person's approval.
    Waiting,
}

/// Everything about a session but its conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct SessionDetail {
    pub summary: SessionSummary,
    pub head: EventId,
    /// The model that the next turn uses; `None` when none is set up.
    pub model: Option<ModelChoice>,
    pub permission: Permission,
    pub totals: Totals,
    pub queue: Vec<Queued>,
    pub approval: Option<Approval>,
    /// Set while a rewind can be reversed.
    pub redo: Option<RedoOffer>,
    pub lines: Vec<Line>,
    pub states: crate::StateVersions,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct RedoOffer {
    /// Nothing was said since the rewind, so a redo happens in place.
    pub fresh: bool,
    pub messages: u32,
    pub files: u32,
}

/// A stretch of conversation that a rewind left behind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Line {
    /// The last event that it shares with the line that replaced it.
    pub base: EventId,
    pub tip: EventId,
    /// The start of its first message.
    pub text: String,
    pub messages: u32,
    pub left_at: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Permission {
    ReadOnly,
    #[default]
    WorkspaceWrite,
    /// The same sandbox, with rules and a model that decide in the person's place.
    Auto,
    DangerFullAccess,
}

impl Permission {
    pub const ALL: [Self; 4] = [Self::ReadOnly, Self::WorkspaceWrite, Self::Auto, Self::DangerFullAccess];

    pub fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::WorkspaceWrite => "workspace-write",
            Self::Auto => "auto",
            Self::DangerFullAccess => "danger-full-access",
        }
    }
}

impl std::str::FromStr for Permission {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            crate::Error::invalid(format!("There is no permission \"{name}\"."))
                .with_hint(format!("Choose one of: {}.", Self::ALL.map(Self::name).join(", ")))
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Queued {
    pub id: QueuedId,
    pub text: String,
    pub delivery: Delivery,
    /// A stop or a failure left it here. It waits for [`QueueEdit::Steer`].
    pub parked: bool,
    pub source: Option<Source>,
    pub images: Vec<crate::Image>,
}

/// When a message reaches a running agent. An idle one starts a turn either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// As the next turn.
    #[default]
    Queue,
    /// At the next step of this turn.
    Steer,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
pub struct Approval {
    pub id: ApprovalId,
    pub tool: String,
    pub reason: ApprovalReason,
    /// The whole command, or the path and below it what would be written.
    pub subject: String,
    /// The model's own words, or the cause of a failed checkpoint.
    pub note: Option<String>,
    /// A unified diff of what it would do.
    pub patch: Option<String>,
    /// The rules that would allow such a call from now on. Empty when none can.
    pub rules: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_family = "wasm"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ApprovalReason {
    /// A change to the workspace in a read-only session.
    ReadOnly,
    OutsideWorkspace,
    /// A path that no checkpoint covers.
    NotCovered,
    /// A path that usually holds credentials.
    Credentials,
    LeaveSandbox,
    NoSandbox,
    /// The checkpoint before the call failed, so the call could not be undone.
    NoCheckpoint,
    /// The agent wants to restore files from checkpoints.
    Restore,
    /// A merge, a commit or the removal of a worktree.
    GitWrite,
    /// A message to a session that may do more than this one.
    WiderSession,
    /// A plugin wants the person to look first. The note says why.
    Flagged,
    /// Another program would act, and no checkpoint covers what it does.
    External,
    /// A page would be fetched although the network is switched off.
    Network,
    /// A page on this machine or its local network.
    PrivateAddress,
    /// In `auto`, nothing allowed or denied it. The note says why.
    Undecided,
    /// It sets up work for later sessions, so even full access asks.
    Lasting,
}

impl ApprovalReason {
    /// The words for saying yes.
    pub fn consent(self) -> &'static str {
        if self == Self::Lasting { "Allow" } else { "Allow once" }
    }
}

impl std::fmt::Display for ApprovalReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::ReadOnly => "the session is read-only",
            Self::OutsideWorkspace => "the path is outside the workspace",
            Self::NotCovered => "no checkpoint covers the path",
            Self::Credentials => "the path usually holds credentials",
            Self::LeaveSandbox => "the command would run outside the sandbox",
            Self::NoSandbox => "no sandbox is available on this machine",
            Self::NoCheckpoint => "no checkpoint could be taken first",
            Self::Restore => "it restores files from checkpoints",
            Self::GitWrite => "it changes the git repository",
            Self::WiderSession => "the other session may do more than this one",
            Self::External => "no checkpoint covers what the tool does",
            Self::Network => "the network is switched off",
            Self::PrivateAddress => "the address is on this machine or its local network",
            Self::Undecided => "no rule allows it",
            Self::Lasting => "it would outlast this session",
            Self::Flagged => "a hook or a rule asks for it",
        })
    }
}

/// Every workspace and session, most recently used first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListSessions;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionList {
    pub workspaces: Vec<WorkspaceSummary>,
    pub sessions: Vec<SessionSummary>,
}

/// Adds a folder to the list, or finds it there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenWorkspace {
    pub path: String,
}

/// The workspace of a folder, without adding it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindWorkspace {
    pub path: String,
}

/// Takes a workspace off the list. Its sessions return when the folder is opened again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CloseWorkspace {
    pub workspace: WorkspaceId,
}

/// The folders that a partly typed path could mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CompleteFolder {
    /// Empty for the home folder. A leading `~` means it too.
    pub path: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CreateSession {
    pub workspace: WorkspaceId,
    pub model: Option<ModelChoice>,
    pub permission: Option<Permission>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GetSession {
    pub session: SessionId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditSession {
    pub session: SessionId,
    pub edit: SessionEdit,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SessionEdit {
    Title(String),
    Archived(bool),
    Model(ModelChoice),
    Permission(Permission),
}

/// Deletes the conversation, never any file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeleteSession {
    pub session: SessionId,
}

/// Sends a message, or runs a slash command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SendMessage {
    pub session: SessionId,
    pub text: String,
    pub delivery: Delivery,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sent {
    /// It is in the inbox, and will be the user message with this id.
    Message(EventId),
    Command(CommandOutcome),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EditQueued {
    pub session: SessionId,
    pub id: QueuedId,
    pub edit: QueueEdit,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QueueEdit {
    Text(String),
    /// Into the running turn; after Stop, as a new turn.
    Steer,
    Remove,
}

/// Ends the running turn and its processes, and answers once they are gone. The queue stays parked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub session: SessionId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AnswerApproval {
    pub session: SessionId,
    pub approval: ApprovalId,
    pub allow: bool,
}

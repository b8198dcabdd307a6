//! Slash commands.

use serde::{Deserialize, Serialize};

use crate::{ChangeSet, EventId, FileChoices, RestoreTarget};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListCommands;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CommandInfo {
    /// Without the slash.
    pub name: String,
    /// Its arguments, such as `[TITLE]`.
    pub usage: String,
    /// In English. The window prefers its own `command-<name>` text.
    pub summary: String,
}

/// What the client should do now that a command has run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum CommandOutcome {
    /// Show this plain text. It is not part of the conversation.
    Notice { text: String },
    /// It sent a message of its own. A client gets this as [`Sent::Message`](crate::Sent::Message).
    Turn { message: EventId },
    /// Preview this restore and ask the person.
    Restore { target: RestoreTarget, choices: FileChoices, preview_only: bool },
    /// Rewind, asking the person if files would change, then send this.
    Resend(crate::Resend),
    /// Let the person choose. `text` lists the choices for a client with no picker.
    Pick { picker: Picker, text: String },
    /// Ask for a key in a masked field, and save it for its holder.
    AskKey { holder: KeyHolder, name: String, text: String },
    /// Open a panel. `text` stands in for it in a client with no panels.
    Panel { panel: String, focus: Option<Focus>, text: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KeyHolder {
    /// For [`ChangeSetting::Key`](crate::ChangeSetting::Key).
    Provider(String),
    /// For [`SetMcpKey`](crate::SetMcpKey).
    Server { server: String, slot: String },
}

/// What a panel should show when it opens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Focus {
    /// The whole workspace's timeline, rather than the session's.
    Project,
    Changes {
        of: ChangeSet,
    },
    /// The records after `from`, up to `to`, by their `seq`.
    Trace {
        from: Option<i64>,
        to: Option<i64>,
    },
    Blame {
        path: String,
    },
    /// The preview of a file of the workspace.
    File {
        path: String,
    },
    /// The running or the last bisection.
    Bisect,
    /// A run of a workflow.
    Run {
        id: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Picker {
    /// A message to rewind to, from [`ListPrompts`](crate::ListPrompts).
    Rewind,
    Model,
    Permission,
    Command,
}

/// The name and the arguments. A path such as `/etc/hosts` is not a command.
pub fn as_command(text: &str) -> Option<(&str, &str)> {
    let line = text.trim().strip_prefix('/')?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_name.then_some((name, arguments.trim()))
}

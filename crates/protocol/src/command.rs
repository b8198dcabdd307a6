//! Slash commands.

use serde::{Deserialize, Serialize};

use crate::{FileChoices, RestoreTarget};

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
    /// Preview this restore and ask the person.
    Restore { target: RestoreTarget, choices: FileChoices, preview_only: bool },
    /// Let the person choose. `text` lists the choices for a client with no picker.
    Pick { picker: Picker, text: String },
    /// Open a panel. `text` stands in for it in a client with no panels.
    Panel { panel: String, text: String },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Picker {
    /// A message to rewind to, from [`ListPrompts`](crate::ListPrompts).
    Rewind,
    Model,
    Permission,
}

//! `@` in a message: finding a file to name, and how a mention is written.

use serde::{Deserialize, Serialize};

use crate::{MarkedText, WorkspaceId, request::requests};

requests! { MentionsRequest for "mentions" {
    FindFiles -> Vec<MarkedText>,
    RefreshFiles -> (),
}}

/// What follows the `@` of a session, before its id.
pub const SESSION_MENTION: &str = "session:";

/// The paths that fit best, from the last walk of the folder. A folder's path ends in `/`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindFiles {
    pub workspace: WorkspaceId,
    pub text: String,
    /// At most 200.
    pub limit: u32,
}

/// Walks the folder again, and answers when [`FindFiles`] sees the result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RefreshFiles {
    pub workspace: WorkspaceId,
}

/// A mention of a path, quoted if it has to be.
pub fn mention_of(path: &str) -> String {
    match path.contains(|it: char| it.is_whitespace() || it == '"') {
        true => format!("@\"{}\"", path.replace('"', "\"\"")),
        false => format!("@{path}"),
    }
}

/// Whether an `@` after this text starts a mention, and is not part of an address or a version.
pub fn may_start_mention(before: &str) -> bool {
    !before.ends_with(|last: char| last.is_ascii_alphanumeric() || "_./\\@`".contains(last))
}

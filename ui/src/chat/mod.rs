//! A conversation: its rows, the composer, and going back.

mod composer;
mod conversation;
mod lines;
mod resend;
pub mod restore;
mod row_list;
mod rows;
mod scroll;
mod transcript;

pub use self::{composer::Composer, conversation::Conversation, transcript::Transcript};
use crate::prelude::*;

/// Shows a session's chat at a row, named by its key or by its event's id.
pub fn reveal(session: SessionId, row: String) {
    app().open(Some(session));
    app().layout.tab.set(None);
    app().layout.wanted_row.set(Some(row));
}

//! A conversation: its rows, the composer, and going back.

pub mod ahead;
mod composer;
mod conversation;
mod lines;
mod rehearsal;
mod resend;
pub mod restore;
mod row_list;
mod rows;
mod scroll;
mod transcript;

pub use self::{
    composer::Composer,
    conversation::Conversation,
    rehearsal::rehearsal,
    rows::{Fold, call_status},
    transcript::Transcript,
};
use crate::prelude::*;

/// Shows a session with one of its abandoned lines open.
pub fn read_line(session: SessionId, line: coppice_protocol::Line) {
    app().open(Some(session.clone()));
    app().show_dialog(move || lines::reader(session.clone(), line.clone()));
}

/// Shows a session's chat at a row, named by its key or by its event's id.
pub fn reveal(session: SessionId, row: String) {
    app().open(Some(session));
    app().layout.tab.set(None);
    app().layout.wanted_row.set(Some(row));
}

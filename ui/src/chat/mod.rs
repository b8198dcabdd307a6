//! A conversation: its rows, the composer, and going back.

mod composer;
mod conversation;
mod lines;
mod restore;
mod row_list;
mod rows;
mod scroll;
mod transcript;

pub use self::{composer::Composer, conversation::Conversation, transcript::Transcript};

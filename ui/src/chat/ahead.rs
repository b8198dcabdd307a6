//! The session under the pointer is loaded before the click, so that its first frame has its rows.

use std::cell::RefCell;

use super::Conversation;
use crate::prelude::*;

thread_local! {
    static AHEAD: RefCell<Option<(Owner, Conversation)>> = const { RefCell::new(None) };
}

/// In place of any that was loaded before.
pub fn load(session: Option<SessionId>) {
    let session = session.filter(|session| app().session.read_untracked().as_ref() != Some(session));
    AHEAD.set(session.map(|session| {
        // With no parent, since the chat outlives the row that was pointed at.
        let owner = Owner::default();
        let conversation = owner.with(|| Conversation::open(session));
        (owner, conversation)
    }));
}

pub fn open(session: SessionId) -> Conversation {
    let is_ready = |(_, ahead): &(Owner, Conversation)| {
        ahead.session() == session && ahead.detail.read_untracked().is_some()
    };
    let Some((owner, conversation)) = AHEAD.take().filter(is_ready) else {
        return Conversation::open(session);
    };
    on_cleanup(move || drop(owner));
    conversation.drawn.set(false);
    conversation.mark_drawn_soon();
    conversation
}

//! Text that is typed and not yet sent.

use std::{cell::RefCell, collections::HashMap};

use super::remembered::{read, write};
use crate::prelude::*;

#[derive(Clone)]
pub struct Draft {
    key: String,
    text: ArcRwSignal<String>,
}

thread_local! {
    static DRAFTS: RefCell<HashMap<String, ArcRwSignal<String>>> = RefCell::default();
}

impl Draft {
    /// The draft of a session, or of the new-session screen.
    pub fn of(session: Option<&SessionId>) -> Self {
        let key = format!("draft:{}", session.map_or("", SessionId::as_str));
        let stored = |key: &String| ArcRwSignal::new(read(key).unwrap_or_default());
        let text =
            DRAFTS.with_borrow_mut(|drafts| drafts.entry(key.clone()).or_insert_with_key(stored).clone());
        Self { key, text }
    }

    pub fn get(&self) -> String {
        self.text.get()
    }

    pub fn set(&self, text: String) {
        // The argument of `/key` is a secret, which must not reach the disk.
        let is_secret = text.trim_start().get(..4).is_some_and(|start| start.eq_ignore_ascii_case("/key"));
        write(&self.key, if is_secret { "" } else { &text });
        self.text.set(text);
    }

    pub fn take(&self) -> String {
        let text = self.text.get_untracked();
        self.set(String::new());
        text
    }

    /// Puts text in front of whatever is typed already.
    pub fn give_back(&self, text: &str) {
        self.set(joined(text, &self.text.get_untracked()));
    }

    /// Gives back the text of a message that a rewind withdrew.
    pub fn lend(&self, text: &str) {
        self.give_back(text);
        write(&self.loan_key(), text);
    }

    /// Removes the text of [`Self::lend`], unless the draft has anything else in it.
    pub fn reclaim(&self) {
        if read(&self.loan_key()).is_some_and(|lent| lent == self.text.get_untracked()) {
            self.take();
        }
        write(&self.loan_key(), "");
    }

    pub fn forget(&self) {
        self.take();
        self.reclaim();
    }

    fn loan_key(&self) -> String {
        format!("lent-{}", self.key)
    }
}

fn joined(returned: &str, typed: &str) -> String {
    if typed.trim().is_empty() || typed == returned {
        returned.to_owned()
    } else if returned.is_empty() {
        typed.to_owned()
    } else {
        format!("{returned}\n\n{typed}")
    }
}

#[cfg(test)]
mod tests {
    use super::joined;

    #[test]
    fn returned_text_never_replaces_typed_text() {
        assert_eq!(joined("old", "new"), "old\n\nnew");
        assert_eq!(joined("", "new"), "new");
        assert_eq!(joined("old", "old"), "old");
        assert_eq!(joined("old", " "), "old");
    }
}

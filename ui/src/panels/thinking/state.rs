//! A tree as the core has it, kept up to date.

use std::{cell::RefCell, ops::Deref};

use coppice_protocol::{
    GetThinking, NodeVerb, OriginKind, ThinkingNode, ThinkingTree, ThinkingView, TreeId, Update,
};

use crate::{prelude::*, state::listen};

thread_local! {
    /// The open session's strip has its tree already, so the panel need not wait to show it.
    static AT_HAND: RefCell<Option<(SessionId, Loaded<ThinkingView>)>> = const { RefCell::new(None) };
}

/// Follows a session's newest tree.
pub fn follow_newest(session: SessionId) -> Loaded<ThinkingView> {
    let loaded = follow(session.clone(), Signal::stored(None));
    AT_HAND.set(Some((session, loaded)));
    loaded
}

/// Loads again whenever a session of the tree changes. Streamed text does not count.
pub fn follow(session: SessionId, tree: Signal<Option<TreeId>>) -> Loaded<ThinkingView> {
    let own = session.clone();
    let loaded = load(move || GetThinking { session: session.clone(), tree: tree.get() });
    let at_hand =
        AT_HAND.with_borrow(Clone::clone).filter(|(of, _)| *of == own && tree.get_untracked().is_none());
    loaded.answer.set(at_hand.and_then(|(_, other)| other.answer.try_get_untracked()?.filter(Result::is_ok)));
    listen(move |numbered| {
        let in_tree = |id: &SessionId, may_be_new: bool| {
            let holds = |view: &ThinkingView| {
                view.tree.as_ref().is_some_and(|tree| may_be_new || tree.node(id).is_some())
            };
            *id == own || untrack(|| loaded.with(holds)).unwrap_or(may_be_new)
        };
        let concerns_it = match &numbered.update {
            Update::Session(detail) => {
                let origin = detail.summary.origin.as_ref();
                in_tree(&detail.summary.id, origin.is_some_and(|origin| origin.kind == OriginKind::Thinking))
            }
            Update::SessionDeleted(id) => in_tree(id, false),
            update => *update == Update::Resync,
        };
        if concerns_it {
            loaded.reload();
        }
    });
    loaded
}

/// One tree. It and its nodes keep their last value once they are gone, for the views that are about to go too.
#[derive(Clone, Copy)]
pub struct Tree(Memo<ThinkingTree>);

impl Deref for Tree {
    type Target = Memo<ThinkingTree>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Tree {
    pub fn of(loaded: Loaded<ThinkingView>) -> Option<Self> {
        let latest = move || loaded.with(|view| view.tree.clone()).flatten();
        let first = untrack(latest)?;
        Some(Self(Memo::new(move |before| {
            latest().filter(|tree| tree.id == first.id).unwrap_or_else(|| before.unwrap_or(&first).clone())
        })))
    }

    pub fn node(self, id: SessionId) -> Memo<ThinkingNode> {
        Memo::new(move |before| {
            let tree = self.read();
            tree.node(&id).or(before).unwrap_or(tree.root()).clone()
        })
    }

    pub fn has_ended(self) -> bool {
        self.read().ended_at.is_some()
    }

    /// Why `verb` cannot be done now, in words.
    pub fn obstacle(self, node: Memo<ThinkingNode>, verb: NodeVerb) -> Memo<Option<String>> {
        Memo::new(move |_| {
            let node = node.get();
            self.read().obstacle(&node, verb).map(super::words::obstacle)
        })
    }
}

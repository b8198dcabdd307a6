//! Above the composer of a session that is in a live tree: where it stands, and the way to the tree.

use coppice_protocol::{NodeState, NodeVerb};

use super::{
    ID, dialogs,
    state::{Tree, follow_newest},
    words,
};
use crate::{chat::Conversation, prelude::*};

pub fn strip(conversation: Conversation) -> AnyView {
    let (loaded, layout) = (follow_newest(conversation.session()), app().layout);
    let is_shown = move || layout.tab.read().as_deref() == Some(ID) || layout.shows_beside(ID);
    let live = Memo::new(move |_| {
        let live =
            loaded.with(|view| view.tree.as_ref().filter(|tree| tree.ended_at.is_none()).map(|tree| tree.id));
        live.flatten().filter(|_| !is_shown())
    });
    let line = move |live: Option<_>| {
        live.and_then(|_| Tree::of(loaded)).map(|tree| line(tree, conversation.session()))
    };
    keyed(move || live.get(), line)
}

fn line(tree: Tree, session: SessionId) -> AnyView {
    let node = tree.node(session);
    let refusal = tree.obstacle(node, NodeVerb::Message);
    let note = move || {
        let node = node.get();
        let tree = tree.read();
        let returned = tree.children(&node).filter(|child| child.state == NodeState::Returned).count();
        refusal.get().unwrap_or_else(|| match (&node.parent, node.state) {
            (None, _) => t!("thinking-strip-root", count = tree.children(&node).count(), returned = returned),
            (_, NodeState::Dormant) => t!("thinking-strip-dormant"),
            (_, state) => words::state(state),
        })
    };
    let can_explore = move || node.read().parent.is_none() && tree.read().dormant().next().is_some();
    view! {
        <div class="thinking-strip">
            {icon(lu::LuLightbulb)}
            <strong class="subject">{move || tree.read().root().title.clone()}</strong>
            <span class="subject muted">{note}</span>
            {when(can_explore, move || button("button small", t!("thinking-explore-all"), move || dialogs::explore_all(tree)))}
            {button("button small quiet", t!("thinking-show"), || app().layout.tab.set(Some(ID.into())))}
        </div>
    }
    .into_any()
}

//! The conclusions of a node's directions, side by side.

use coppice_protocol::{Activity, ChangeThinking, NodeVerb, ThinkingAction, ThinkingNode};

use super::{detail::action_button, handoffs::Handoffs, state::Tree, words};
use crate::prelude::*;

/// Compares the selected node's children if any has a conclusion, and otherwise it and its siblings.
pub fn view(tree: Tree, selected: SessionId) -> AnyView {
    let parent = tree.with(|tree| {
        let node = tree.node(&selected).unwrap_or(tree.root());
        tree.parent(node)
            .filter(|_| tree.children(node).all(|child| child.conclusion.is_none()))
            .unwrap_or(node)
            .id
            .clone()
    });
    let (handoffs, parent) = (Handoffs::around(tree, parent.clone()), tree.node(parent));
    let directions = Memo::new(move |_| {
        tree.read().children(&parent.get()).map(|node| node.id.clone()).collect::<Vec<_>>()
    });
    let obstacle = tree.obstacle(parent, NodeVerb::Synthesise);
    let synthesise = move || {
        let session = parent.get().id;
        app().attempt(async move {
            call(ChangeThinking { session: session.clone(), action: ThinkingAction::Synthesise }).await?;
            // The answer is a reply in the parent's conversation.
            super::enter(session);
            Ok(())
        });
    };
    let face = (lu::LuMerge, t!("thinking-synthesise"), t!("thinking-synthesise-help"));
    let nothing = || empty(lu::LuColumns3, t!("thinking-compare-empty"), t!("thinking-compare-empty-text"));
    view! {
        <section class="thinking-compare" aria-label=t!("thinking-compare")>
            <header>
                <h3 class="subject">{move || parent.get().title}</h3>
                <small class="subject">{move || obstacle.get()}</small>
                {action_button("button small primary", face, obstacle, synthesise)}
            </header>
            {when(move || directions.read().is_empty(), nothing)}
            <div class="thinking-columns">
                <For each=move || directions.get() key=SessionId::clone children=move |id| column(tree.node(id), handoffs) />
            </div>
        </section>
    }
    .into_any()
}

fn column(node: Memo<ThinkingNode>, handoffs: Handoffs) -> AnyView {
    let status = move || {
        let node = node.get();
        view! {
            {words::dot(node.state, node.activity == Activity::Running)}
            {words::state(node.state)}
            {node.model.map(|choice| view! { <span class="thinking-model subject">{choice.model}</span> })}
        }
    };
    view! {
        <article aria-label=move || node.get().title>
            <header>
                <h4>{move || node.get().title}</h4>
                <p class="thinking-state">{status}</p>
                {icon_button(lu::LuArrowRight, t!("thinking-enter"), move || super::enter(node.get().id))}
            </header>
            <div class="handoff-body" tabindex="0">
                {handoffs.text(Signal::derive(move || node.read().conclusion), || t!("thinking-no-conclusion"))}
            </div>
        </article>
    }
    .into_any()
}

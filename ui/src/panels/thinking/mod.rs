//! The thinking tree, as a tab and in the right sidebar.

pub mod chain;
mod compare;
mod detail;
mod dialogs;
mod handoffs;
pub mod key;
mod state;
mod strip;
mod words;

use coppice_protocol::{Activity, ChangeThinking, NodeState, ThinkingAction, TreeId};

use self::state::Tree;
pub use self::{state::follow, strip::strip};
use super::Scope;
use crate::prelude::*;

const ID: &str = "thinking";

pub fn view(Scope { session, .. }: Scope) -> AnyView {
    let Some(session) = session else {
        return empty(lu::LuLightbulb, t!("thinking-empty"), t!("thinking-empty-text"));
    };
    let chosen = RwSignal::new(None);
    let loaded = follow(session.clone(), chosen.into());
    let shown = Memo::new(move |_| loaded.with(|view| Some(view.tree.as_ref()?.id)).flatten());
    let trees = Memo::new(move |_| loaded.with(|view| view.trees.clone()).unwrap_or_default());
    let session = StoredValue::new(session);
    let body = move |_| match Tree::of(loaded) {
        Some(tree) => board(tree, session.get_value(), trees, chosen),
        None => invitation(session.get_value()),
    };
    loaded.view(move || keyed(move || shown.get(), body))
}

fn start(session: &SessionId) {
    app().act(ChangeThinking {
        session: session.clone(),
        action: ThinkingAction::Start { title: String::new() },
    });
}

fn invitation(session: SessionId) -> AnyView {
    view! {
        <div class="thinking-invitation">
            {empty(lu::LuLightbulb, t!("thinking-empty"), t!("thinking-empty-text"))}
            {button("button", t!("thinking-start"), move || start(&session))}
        </div>
    }
    .into_any()
}

fn board(
    tree: Tree,
    session: SessionId,
    trees: Memo<Vec<(TreeId, String)>>,
    chosen: RwSignal<Option<TreeId>>,
) -> AnyView {
    let selected = RwSignal::new(Some(session.clone()));
    // A discarded node hands the selection to its parent.
    let current = Memo::new(move |before: Option<&(SessionId, Option<SessionId>)>| {
        let (tree, parent) = (tree.read(), before.and_then(|before| before.1.as_ref()));
        let node = selected
            .get()
            .and_then(|id| tree.node(&id))
            .or_else(|| tree.node(parent?))
            .unwrap_or(tree.root());
        (node.id.clone(), node.parent.clone())
    });
    Effect::new(move |_| {
        let id = Some(current.get().0);
        if selected.get_untracked() != id {
            selected.set(id);
        }
    });
    let comparing = RwSignal::new(false);
    let modes = vec![
        (false, Some(lu::LuNetwork), t!("thinking-tree")),
        (true, Some(lu::LuColumns3), t!("thinking-compare")),
    ];
    let dormant = move || tree.read().dormant().count();
    let explore = move || {
        view! {
            <button type="button" class="button small" class:primary=move || !comparing.get() on:click=move |_| dialogs::explore_all(tree)>
                {icon(lu::LuPlay)}
                {t!("thinking-explore-all")}
            </button>
        }
    };
    let here = session.clone();
    let body = move |compare: bool| match compare {
        true => keyed(move || current.get().0, move |id| compare::view(tree, id)),
        false => view! {
            {graph(tree, here.clone(), selected)}
            {keyed(move || current.get().0, move |id| detail::view(tree, id, selected))}
        }
        .into_any(),
    };
    view! {
        <div class="thinking">
            <header class="thinking-bar">
                {choice(Choice::Radios, t!("thinking-view"), modes, move || comparing.get(), move |on| comparing.set(on))}
                {when(move || tree.has_ended(), || view! { <span class="badge">{t!("thinking-ended")}</span> })}
                {legend(tree)}
                {when(move || dormant() > 0 && !tree.has_ended(), explore)}
                {tree_menu(tree, session, trees, chosen)}
            </header>
            <div class="thinking-body">{keyed(move || comparing.get(), body)}</div>
        </div>
    }
    .into_any()
}

/// Names the colours in use, and counts the directions of each.
fn legend(tree: Tree) -> AnyView {
    let counts = Memo::new(move |_| {
        let tree = tree.read();
        words::STATES.map(|state| (state, tree.nodes[1..].iter().filter(|node| node.state == state).count()))
    });
    let entry = |(state, count): (NodeState, usize)| {
        (count > 0).then(|| view! { <li>{words::dot(state, false)}{words::state(state)}<b>{count}</b></li> })
    };
    view! { <ul class="thinking-legend" aria-label=t!("thinking-legend")>{move || counts.get().map(entry)}</ul> }.into_any()
}

fn tree_menu(
    tree: Tree,
    session: SessionId,
    trees: Memo<Vec<(TreeId, String)>>,
    chosen: RwSignal<Option<TreeId>>,
) -> AnyView {
    let items = move || {
        let (shown, trees, session) = (tree.read().id, trees.get(), session.clone());
        let mut items =
            vec![MenuItem::new(t!("thinking-export"), move || dialogs::export(tree)).icon(lu::LuFileDown)];
        if tree.has_ended() && trees.first().is_some_and(|newest| newest.0 == shown) {
            items.push(MenuItem::new(t!("thinking-start-new"), move || start(&session)).icon(lu::LuPlus));
        }
        let several = trees.len() > 1;
        items.extend(trees.into_iter().enumerate().filter(|_| several).map(|(age, (id, title))| {
            let show = move || chosen.set((age > 0).then_some(id));
            MenuItem::new(title, show).group(t!("thinking-trees")).checked(id == shown)
        }));
        items
    };
    view! { <Menu label=t!("thinking-menu") class="icon-button" items>{icon(lu::LuEllipsis)}</Menu> }
        .into_any()
}

fn graph(tree: Tree, here: SessionId, selected: RwSignal<Option<SessionId>>) -> AnyView {
    let nodes = Memo::new(move |_| {
        let node = |node: &coppice_protocol::ThinkingNode| GraphNode {
            id: node.id.clone(),
            parent: node.parent.clone(),
            label: node.title.clone(),
            edge: node.own_worktree.then(|| (lu::LuGitBranch, t!("thinking-worktree"))),
        };
        tree.read().nodes.iter().map(node).collect::<Vec<_>>()
    });
    let card = move |id: SessionId| {
        let (is_here, node) = (id == here, tree.node(id));
        let face = move || {
            let node = node.read();
            let is_settled = matches!(node.state, NodeState::Returned | NodeState::Deleted);
            let alert = match node.activity {
                Activity::Waiting => Some(("warn", t!("thinking-waiting"))),
                _ => node.failure.as_ref().map(|_| ("bad", t!("thinking-failed"))),
            };
            view! {
                <strong class="thinking-title subject" class:here=is_here class:settled=is_settled title=node.title.clone()>{node.title.clone()}</strong>
                <span class="thinking-state">
                    {words::dot(node.state, node.activity == Activity::Running)}
                    {match alert {
                        Some((class, text)) => view! { <span class=format!("subject {class}")>{text}</span> },
                        None => view! { <span class="subject".to_owned()>{words::state(node.state)}</span> },
                    }}
                    {is_here.then(|| view! { <span class="thinking-here">{t!("thinking-here")}</span> })}
                </span>
            }
        };
        face.into_any()
    };
    view! { <Graph label=t!("thinking-graph") nodes selected card open=enter outline_height=34.0 /> }
        .into_any()
}

fn enter(node: SessionId) {
    app().open(Some(node));
    app().layout.tab.set(None);
}

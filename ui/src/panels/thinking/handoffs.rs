//! The four Handoff cards of a node.

use coppice_protocol::{GetHandoffs, HandoffId, HandoffKind, NodeState, ShownHandoff, ThinkingNode};

use super::{state::Tree, words};
use crate::prelude::*;

/// A node's Handoffs, and the conclusions of its siblings and children.
#[derive(Clone, Copy)]
pub struct Handoffs(Loaded<Vec<ShownHandoff>>);

impl Handoffs {
    pub fn around(tree: Tree, node: SessionId) -> Self {
        let version = Memo::new(move |_| tree.with(|tree| (tree.id, tree.revision)));
        Self(load(move || GetHandoffs { tree: version.get().0, node: node.clone() }))
    }

    fn read<T>(self, id: HandoffId, read: impl FnOnce(&ShownHandoff) -> T) -> Option<T> {
        self.0.with(|all| all.iter().find(|shown| shown.handoff.id == id).map(read)).flatten()
    }

    /// The text stays as it is until a newer one has loaded.
    pub fn text(
        self,
        id: Signal<Option<HandoffId>>,
        otherwise: impl Fn() -> String + Copy + Send + Sync + 'static,
    ) -> AnyView {
        let html = Memo::new(move |before: Option<&String>| {
            let loaded = id.get().and_then(|id| self.read(id, |shown| shown.html.clone()));
            loaded.or(before.cloned()).unwrap_or_default()
        });
        let failure = move || {
            let error =
                self.0.answer.read().as_ref()?.as_ref().err().cloned().filter(|_| id.get().is_some())?;
            Some(failed(&error, move || self.0.reload()))
        };
        let none = move || view! { <p class="thinking-none">{otherwise}</p> };
        (markdown(move |show| show(&html.read(), "")), when(move || id.get().is_none(), none), failure)
            .into_any()
    }

    /// What kind of conclusion it is, and how old.
    pub fn caption(self, id: Option<HandoffId>) -> Option<String> {
        let (kind, time) = self.read(id?, |shown| (shown.handoff.kind, shown.handoff.time))?;
        let kind = if kind == HandoffKind::Final { t!("thinking-final") } else { t!("thinking-current") };
        Some(format!("{kind} · {}", format::age(time, app().now.get())))
    }
}

fn card(
    title: String,
    open: bool,
    note: impl Fn() -> Option<String> + Send + Sync + 'static,
    body: AnyView,
) -> AnyView {
    view! {
        <details class="handoff" open=open aria-label=title.clone()>
            <summary>{icon(lu::LuChevronRight)}<strong>{title.clone()}</strong><small>{note}</small></summary>
            <div class="handoff-body">{body}</div>
        </details>
    }
    .into_any()
}

pub fn cards(tree: Tree, node: Memo<ThinkingNode>, selected: RwSignal<Option<SessionId>>) -> AnyView {
    let handoffs = Handoffs::around(tree, node.get().id);
    let no_inheritance = move || match (node.read().parent.is_some(), node.read().state) {
        (false, _) => t!("thinking-root-inherits"),
        (true, NodeState::Preparing) => t!("thinking-inheritance-coming"),
        (true, _) => t!("thinking-no-inherited"),
    };
    let inherited = handoffs.text(Signal::derive(move || node.read().inherited), no_inheritance);
    let own = handoffs.text(Signal::derive(move || node.read().conclusion), || t!("thinking-no-conclusion"));
    let siblings = Memo::new(move |_| tree.read().siblings(&node.get()).cloned().collect::<Vec<_>>());
    let children = Memo::new(move |_| tree.read().children(&node.get()).cloned().collect::<Vec<_>>());
    let share = |nodes: Memo<Vec<ThinkingNode>>, counts: fn(&&ThinkingNode) -> bool| {
        nodes.with(|nodes| (!nodes.is_empty()).then(|| (nodes.iter().filter(counts).count(), nodes.len())))
    };
    let published = move || {
        let (count, total) = share(siblings, |node| node.conclusion.is_some())?;
        Some(t!("thinking-siblings-count", count = count, total = total))
    };
    let returned = move || {
        let (count, total) = share(children, |node| node.state == NodeState::Returned)?;
        Some(t!("thinking-children-count", count = count, total = total))
    };
    let list = |nodes: Memo<Vec<ThinkingNode>>, none: fn() -> String| {
        view! {
            <For
                each=move || nodes.get()
                key=|node| node.id.clone()
                children=move |node| relative(tree.node(node.id), handoffs, selected)
            />
            {when(move || nodes.read().is_empty(), move || view! { <p class="thinking-none">{none()}</p> })}
        }
        .into_any()
    };
    let is_root = node.read().parent.is_none();
    vec![
        card(
            t!("thinking-from-parent"),
            !is_root,
            move || is_root.then(|| t!("thinking-no-siblings")),
            inherited,
        ),
        card(
            t!("thinking-own"),
            true,
            move || handoffs.caption(node.read().conclusion),
            (own, history(node, handoffs)).into_any(),
        ),
        card(
            t!("thinking-siblings"),
            !is_root,
            move || published().or_else(|| Some(t!("thinking-no-siblings"))),
            list(siblings, || t!("thinking-no-siblings")),
        ),
        card(t!("thinking-children"), true, returned, list(children, || t!("thinking-no-children"))),
    ]
    .into_any()
}

/// The Current States that the node has since replaced, newest first.
fn history(node: Memo<ThinkingNode>, handoffs: Handoffs) -> AnyView {
    let earlier = Memo::new(move |_| {
        let node = node.get();
        let ids = handoffs.0.with(|all| {
            let own = all.iter().rev().map(|shown| &shown.handoff).filter(|handoff| handoff.node == node.id);
            let replaced = own
                .filter(|handoff| handoff.kind == HandoffKind::Current && Some(handoff.id) < node.conclusion);
            replaced.map(|handoff| handoff.id).collect::<Vec<_>>()
        });
        ids.unwrap_or_default()
    });
    let version = move |id| {
        view! {
            <div class="handoff-version">
                <small>{move || handoffs.caption(Some(id))}</small>
                {handoffs.text(Signal::stored(Some(id)), String::new)}
            </div>
        }
    };
    let open = RwSignal::new(false);
    let list = move || {
        view! {
            <button type="button" class="thinking-link" aria-expanded=move || aria(open.get()) on:click=move |_| open.set(!open.get())>
                {icon(lu::LuHistory)}
                {move || t!("thinking-history", count = earlier.read().len())}
            </button>
            {when(move || open.get(), move || view! { <For each=move || earlier.get() key=|id| *id children=version /> })}
        }
    };
    when(move || !earlier.read().is_empty(), list)
}

/// A sibling or a child, which unfolds into its conclusion.
fn relative(node: Memo<ThinkingNode>, handoffs: Handoffs, selected: RwSignal<Option<SessionId>>) -> AnyView {
    let open = RwSignal::new(false);
    let conclusion = Signal::derive(move || node.read().conclusion);
    let click = move |_| match conclusion.get() {
        Some(_) => open.set(!open.get()),
        None => selected.set(Some(node.get().id)),
    };
    view! {
        <button
            type="button"
            class="handoff-relative"
            aria-expanded=move || conclusion.get().map(|_| aria(open.get()))
            on:click=click
        >
            {move || words::dot(node.read().state, false)}
            <span class="subject">{move || node.get().title}</span>
            <small>{move || words::state(node.read().state)}</small>
            {icon(lu::LuChevronRight)}
        </button>
        {when(move || open.get(), move || view! { <div class="handoff-version">{handoffs.text(conclusion, String::new)}</div> })}
    }
    .into_any()
}

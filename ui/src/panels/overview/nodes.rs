//! The sessions as a graph and as a list.

use coppice_protocol::Activity;

use super::{
    Overview,
    forest::{Node, Placed},
};
use crate::{
    panels::branches::{
        create::enter,
        words::{self, badge},
    },
    prelude::*,
};

const DEEPEST_INDENT: usize = 12;

pub(super) fn badges(node: &Node) -> AnyView {
    let session = node.session.as_ref();
    let activity = match session.map(|session| session.activity) {
        Some(Activity::Running) => Some(spinner()),
        Some(Activity::Waiting) => Some(badge("warn", t!("overview-waiting"))),
        Some(Activity::Idle) => session.filter(|it| it.asks).map(|_| badge("warn", t!("desktop-waiting"))),
        None => Some(badge("", t!("overview-deleted"))),
    };
    let current =
        (app().session.read().as_ref() == Some(&node.id)).then(|| badge("good", t!("overview-current")));
    let archived =
        session.is_some_and(|session| session.archived).then(|| badge("", t!("overview-archived")));
    (activity, node.branch.as_deref().and_then(words::state_badge), current, archived).into_any()
}

/// A root is known by its folder, and any other node by its kind.
fn caption(node: &Node) -> String {
    let what = match node.kind() {
        _ if node.branch.as_ref().is_some_and(|branch| branch.race.is_some()) => t!("race"),
        None => format::split_path(node.path()).1.into(),
        kind => words::kind(kind).1,
    };
    // A branch's state takes the place of its age.
    let has_badge = node.branch.as_deref().and_then(words::state_badge).is_some();
    match node.session.as_ref().filter(|_| !has_badge) {
        Some(session) => format!("{what} · {}", format::age(session.updated_at, app().now.get())),
        None => what,
    }
}

fn is_faded(node: &Node) -> bool {
    node.session.as_ref().is_none_or(|session| session.archived)
        || node.branch.as_ref().is_some_and(|it| it.is_removed())
}

pub(super) fn graph(overview: Overview) -> AnyView {
    let nodes = Memo::new(move |_| {
        let forest = overview.forest.read();
        let node = |row: &Placed| {
            let node = forest.get(&row.id)?;
            Some(GraphNode {
                id: row.id.clone(),
                parent: row.parent.clone(),
                label: node.title().into(),
                edge: Some(words::kind(node.kind())),
            })
        };
        overview.page.read().rows.iter().filter_map(node).collect::<Vec<_>>()
    });
    let card = move |id| {
        let node = overview.node(id);
        let face = |node: Node| {
            view! {
                <span class="overview-title subject" class:faded=is_faded(&node)>{node.title().to_owned()}</span>
                <span class="overview-caption"><small class="subject">{caption(&node)}</small>{badges(&node)}</span>
            }
        };
        (move || node.get().map(face)).into_any()
    };
    let Overview { selected, folded, .. } = overview;
    view! { <Graph label=t!("overview-graph") nodes selected folded card open=enter card_size=(232.0, 60.0) /> }.into_any()
}

pub(super) fn list(overview: Overview) -> AnyView {
    let rows = move || {
        let (folded, mut hidden_below) = (overview.folded.read(), usize::MAX);
        let is_shown = |row: &&Placed| {
            let is_shown = row.depth <= hidden_below;
            if is_shown {
                hidden_below = if folded.contains(&row.id) { row.depth } else { usize::MAX };
            }
            is_shown
        };
        overview.page.read().rows.iter().filter(is_shown).cloned().collect::<Vec<_>>()
    };
    let arrows = |event: ev::KeyboardEvent| {
        dom::rove(&event, dom::UP_DOWN, ".overview-list", ".overview-pick").inspect(|next| next.click());
    };
    view! {
        <div class="overview-list" role="tree" aria-label=t!("overview-list") on:keydown=arrows>
            <For each=rows key=|row| (row.id.clone(), row.depth, row.has_children) children=move |placed| row(overview, placed) />
        </div>
    }
    .into_any()
}

fn row(overview: Overview, Placed { id, depth, has_children, .. }: Placed) -> AnyView {
    let (node, id) = (overview.node(id.clone()), StoredValue::new(id));
    let is_open = move || !overview.folded.read().contains(&id.read_value());
    let toggle = has_children.then(|| {
        let title = move || node.read().as_ref().map(|node| node.title().to_owned()).unwrap_or_default();
        let name = move || if is_open() { t!("graph-collapse", name = title()) } else { t!("graph-expand", name = title()) };
        let flip = move |_| overview.folded.update(|folded| _ = folded.remove(&id.get_value()) || folded.insert(id.get_value()));
        view! {
            <button type="button" class="icon-button" aria-label=name aria-expanded=move || aria(is_open()) on:click=flip>
                {icon(lu::LuChevronRight)}
            </button>
        }
    });
    let face = |node: Node| {
        let name = node.branch.as_ref().map(|branch| branch.name.clone()).filter(|name| name != node.title());
        let path = node.short_path().to_owned();
        view! {
            {icon(words::kind(node.kind()).0)}
            <span class="overview-title subject" class:faded=is_faded(&node)>{node.title().to_owned()}</span>
            {name.map(|name| view! { <small class="subject">{name}</small> })}
            {badges(&node)}
            <span class="spacer" />
            <small class="subject overview-path" title=node.path().to_owned()>{path}</small>
            <small class="overview-age">{node.session.as_ref().map(|it| format::age(it.updated_at, app().now.get()))}</small>
        }
    };
    view! {
        <div
            class="overview-row"
            role="treeitem"
            {leptos::attr::custom::custom_attribute("aria-level", depth + 1)}
            aria-selected=move || aria(overview.selected.read().as_ref() == Some(&id.read_value()))
            style=format!("--depth:{}", depth.min(DEEPEST_INDENT))
        >
            {toggle}
            <button
                type="button"
                class="overview-pick"
                on:click=move |_| overview.selected.set(Some(id.get_value()))
                on:dblclick=move |_| enter(id.get_value())
            >
                {move || node.get().map(face)}
            </button>
        </div>
    }
    .into_any()
}

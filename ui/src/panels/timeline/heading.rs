//! What is selected, and what can be done with it.

use coppice_protocol::{Cause, ChangeSet, CheckpointId, RollbackExtent, TimelineNode};

use super::{
    Timeline, actions, names,
    selection::{Selection, before},
};
use crate::{
    prelude::*,
    widgets::workbench::{moment, tool},
};

pub fn view(timeline: Timeline, of: ChangeSet) -> AnyView {
    let history = timeline.history;
    match of {
        ChangeSet::Between { from, to } => range(timeline, from, to),
        ChangeSet::Checkpoint(id) => {
            let found = Memo::new(move |_| {
                let node = history.node(history.position(&id)?)?;
                Some((history.cause(&node), node))
            });
            (move || found.get().map(|(cause, node)| untrack(|| of_node(timeline, &node, cause.as_ref()))))
                .into_any()
        }
        _ => ().into_any(),
    }
}

pub fn of_node(timeline: Timeline, node: &TimelineNode, cause: Option<&Cause>) -> AnyView {
    let (id, start) = (node.checkpoint.clone(), before(node).clone());
    let items = move || {
        let return_to = |label, id: &CheckpointId| {
            let id = id.clone();
            MenuItem::new(label, move || {
                actions::roll_back(timeline, id.clone(), RollbackExtent::Folder, None)
            })
            .icon(lu::LuHistory)
        };
        let mut items = vec![return_to(t!("return-folder-here"), &id)];
        items.extend((start != id).then(|| return_to(t!("return-folder-before"), &start)));
        items
    };
    let from = node.checkpoint.clone();
    let compare = move || {
        timeline.selection.set(Selection::between(from.clone(), None));
        timeline.tool.set(None);
    };
    let (symbol, author) = names::author(node.author);
    let title = timeline.title(node);
    let (hint, undone) = (node.label.clone(), names::undone_badge(node));
    let take_back = actions::take_back_button(timeline, node);
    view! {
        <header class="detail-head">
            <div class="detail-title">
                <h3><span class="subject" title=hint>{title}</span>{undone}</h3>
                <p>
                    <span class="author" data-author=node.author.name()>{icon(symbol)}{author}</span>
                    <time>{moment(node.time)}</time>
                    <code>{node.checkpoint.to_string()}</code>
                    {cause.map(actions::prompt_link)}
                </p>
            </div>
            {take_back}
            {icon_button(lu::LuGitCompareArrows, t!("compare-with-now"), compare)}
            <Menu label=t!("step-actions") class="icon-button" items>{icon(lu::LuEllipsis)}</Menu>
        </header>
    }
    .into_any()
}

fn range(timeline: Timeline, from: CheckpointId, to: Option<CheckpointId>) -> AnyView {
    let (start, end) = (from.clone(), to.clone());
    let choose_from =
        move |from: Option<CheckpointId>| from.map(|from| Selection::between(from, end.clone()));
    let choose_to = move |to| Some(Selection::between(start.clone(), to));
    let start = from.clone();
    let go_back = move || actions::roll_back(timeline, start.clone(), RollbackExtent::Folder, None);
    let count = move || {
        timeline.span.get().map(|span| t!("checkpoint-count", count = span.last() - span.first() + 1))
    };
    view! {
        <header class="detail-head">
            <div class="detail-title">
                <div class="range-ends">
                    {end_picker(timeline, t!("range-from"), Some(from), choose_from)}
                    {end_picker(timeline, t!("range-to"), to, choose_to)}
                </div>
                <p><span>{count}</span>{timeline.browser.totals()}</p>
            </div>
            {tool(lu::LuHistory, t!("return-folder-from"), None, go_back)}
            {icon_button(lu::LuX, t!("range-clear"), move || timeline.selection.set(Selection::Head))}
        </header>
    }
    .into_any()
}

/// `None` is the files as they are now, and is offered only if `choose` takes it.
fn end_picker(
    timeline: Timeline,
    label: String,
    chosen: Option<CheckpointId>,
    choose: impl Fn(Option<CheckpointId>) -> Option<Selection> + Send + Sync + 'static,
) -> AnyView {
    let (history, chosen) = (timeline.history, StoredValue::new(chosen));
    let name = move || {
        let Some(id) = chosen.get_value() else { return t!("range-now") };
        let nodes = history.nodes.read();
        let itself = nodes.iter().find(|node| node.checkpoint == id).map(|node| timeline.title(node));
        let next = || {
            nodes
                .iter()
                .find(|node| *before(node) == id)
                .map(|node| t!("range-before", name = timeline.title(node)))
        };
        itself.or_else(next).unwrap_or_else(|| id.to_string())
    };
    let items = move || {
        let item = |label: String, id: Option<CheckpointId>| {
            let (is_chosen, selection) = (*chosen.read_value() == id, choose(id)?);
            Some(MenuItem::new(label, move || timeline.selection.set(selection.clone())).checked(is_chosen))
        };
        let (nodes, now) = (history.nodes.read(), app().now.get());
        let of_node = |node: &TimelineNode| {
            let hint = format!("{} · {}", node.checkpoint, format::age(node.time, now));
            Some(item(timeline.title(node), Some(node.checkpoint.clone()))?.hint(hint))
        };
        let oldest = nodes.last().filter(|node| node.previous.is_some());
        let start = oldest
            .and_then(|node| item(t!("range-before", name = timeline.title(node)), node.previous.clone()));
        item(t!("range-now"), None)
            .into_iter()
            .chain(nodes.iter().filter_map(of_node))
            .chain(start)
            .collect::<Vec<_>>()
    };
    let caption = label.clone();
    view! {
        <Menu label class="picker" items>
            <small>{caption}</small>
            <span class="subject">{name}</span>
            {icon(lu::LuChevronDown)}
        </Menu>
    }
    .into_any()
}

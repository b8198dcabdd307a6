//! Search, filters, and the choice of view.

use std::collections::BTreeSet;

use super::{Mode, Overview};
use crate::prelude::*;

const LISTED_TREES: usize = 200;

pub(super) fn view(overview: Overview) -> AnyView {
    let Overview { forest, filter, mode, folded, page, .. } = overview;
    let repositories = move || {
        let (forest, chosen) = (forest.read(), filter.read().repository.clone());
        let paths: BTreeSet<_> = forest.nodes.iter().map(|node| node.repository()).collect();
        let item = |label, path: Option<String>| {
            let is_chosen = path == chosen;
            let choose =
                move || overview.narrow(|filter| (filter.repository, filter.tree) = (path.clone(), None));
            MenuItem::new(label, choose).checked(is_chosen)
        };
        let each = paths
            .into_iter()
            .map(|path| item(format::split_path(path).1.into(), Some(path.into())).hint(path.into()));
        [item(t!("overview-all-repositories"), None)].into_iter().chain(each).collect::<Vec<_>>()
    };
    let trees = move || {
        let (forest, filter) = (forest.read(), filter.get());
        let item = |label, root: Option<SessionId>| {
            let is_chosen = root == filter.tree;
            MenuItem::new(label, move || overview.narrow(|filter| filter.tree = root.clone()))
                .checked(is_chosen)
        };
        let roots = forest.nodes.iter().filter(|node| node.parent.is_none());
        let roots =
            roots.filter(|node| filter.repository.as_ref().is_none_or(|path| path == node.repository()));
        let each = roots.take(LISTED_TREES).map(|node| item(node.title().into(), Some(node.id.clone())));
        [item(t!("overview-all-trees"), None)].into_iter().chain(each).collect::<Vec<_>>()
    };
    let repository = move || {
        filter
            .read()
            .repository
            .as_ref()
            .map_or_else(|| t!("overview-all-repositories"), |path| format::split_path(path).1.into())
    };
    let tree = move || {
        let root = filter.read().tree.as_ref().and_then(|id| Some(forest.read().get(id)?.title().to_owned()));
        root.unwrap_or_else(|| t!("overview-all-trees"))
    };
    let modes = vec![
        (Mode::Graph, Some(lu::LuNetwork), t!("overview-graph")),
        (Mode::List, Some(lu::LuListTree), t!("overview-list")),
        (Mode::Operations, Some(lu::LuScrollText), t!("overview-operations")),
    ];
    let fold_all = move || {
        folded.set(page.read().rows.iter().filter(|row| row.has_children).map(|row| row.id.clone()).collect())
    };
    let refresh = move || {
        overview.list.reload();
        overview.refresh.notify();
    };
    view! {
        <div class="overview-toolbar" class:for-journal=move || mode.get() == Mode::Operations>
            <label class="overview-search">
                {icon(lu::LuSearch)}
                <input
                    class="input"
                    aria-label=t!("overview-search")
                    placeholder=t!("overview-search")
                    spellcheck="false"
                    on:input=move |event| overview.narrow(|filter| filter.search = event_target_value(&event))
                />
            </label>
            <Menu label=t!("overview-repository") class="picker" items=repositories>
                <span class="subject">{repository}</span>{icon(lu::LuChevronDown)}
            </Menu>
            <Menu label=t!("overview-tree") class="picker" items=trees>
                <span class="subject">{tree}</span>{icon(lu::LuChevronDown)}
            </Menu>
            <span class="spacer" />
            <span class="overview-folding">
                {icon_button(lu::LuChevronsUpDown, t!("overview-expand"), move || folded.write().clear())}
                {icon_button(lu::LuChevronsDownUp, t!("overview-collapse"), fold_all)}
            </span>
            {icon_button(lu::LuRefreshCw, t!("overview-refresh"), refresh)}
            {choice(Choice::Radios, t!("overview-view"), modes, move || mode.get(), move |chosen| mode.set(chosen))}
        </div>
    }
    .into_any()
}

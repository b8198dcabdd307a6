//! The Trajectory Overview: every session of every kind, as a list or a graph.

mod details;
mod forest;
mod journal;
mod nodes;
mod toolbar;

use std::collections::HashSet;

use coppice_protocol::{Branch, BranchAction, BranchList};
use forest::{Filter, Forest, Node, Page};
use serde::{Deserialize, Serialize};

use super::branches::{branch_list, preview};
use crate::{prelude::*, state::remembered};

const PAGE: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Mode {
    List,
    Graph,
    Operations,
}

#[derive(Clone, Copy)]
struct Overview {
    list: Loaded<BranchList>,
    forest: Memo<Forest>,
    page: Memo<Page>,
    mode: RwSignal<Mode>,
    filter: RwSignal<Filter>,
    limit: RwSignal<usize>,
    selected: RwSignal<Option<SessionId>>,
    folded: RwSignal<HashSet<SessionId>>,
    /// The action whose preview covers the rest, which keeps its place meanwhile.
    asked: RwSignal<Option<(Branch, BranchAction)>>,
    refresh: Trigger,
}

impl Overview {
    fn new(selected: Option<SessionId>) -> Self {
        let (list, selected) = (branch_list(), RwSignal::new(selected));
        let (filter, limit) = (RwSignal::new(Filter::default()), RwSignal::new(PAGE));
        let branches = Memo::new(move |_| list.with(|list| list.branches.clone()).unwrap_or_default());
        let build = move |_: Option<&Forest>| Forest::new(&app().sessions.read(), &branches.read());
        let forest = Memo::new_with_compare(build, |_, _| true);
        let page =
            Memo::new(move |_| forest.read().page(&filter.read(), limit.get(), selected.read().as_ref()));
        let mode = remembered("overview-mode", Mode::Graph);
        if mode.get_untracked() == Mode::Operations {
            mode.set(Mode::Graph);
        }
        let (folded, asked, refresh) = (RwSignal::default(), RwSignal::default(), Trigger::new());
        Self { list, forest, page, mode, filter, limit, selected, folded, asked, refresh }
    }

    fn node(self, id: SessionId) -> Memo<Option<Node>> {
        Memo::new(move |_| self.forest.read().get(&id).cloned())
    }

    fn narrow(self, change: impl FnOnce(&mut Filter)) {
        self.filter.update(change);
        self.limit.set(PAGE);
        self.folded.write().clear();
    }
}

/// With the details of `selected` on show.
pub fn open(selected: Option<SessionId>) {
    app().show_dialog(move || dialog(Overview::new(selected.clone())));
}

fn dialog(overview: Overview) -> AnyView {
    let Overview { asked, mode, page, limit, selected, .. } = overview;
    let is_empty = move || page.read().rows.is_empty();
    let main = move |(mode, is_empty)| match mode {
        Mode::Operations => journal::view(overview),
        _ if is_empty => empty(lu::LuNetwork, t!("overview-empty"), t!("overview-empty-text")),
        Mode::List => nodes::list(overview),
        Mode::Graph => nodes::graph(overview),
    };
    let more = move || {
        view! {
            <div class="overview-more">
                <span class="muted">{move || t!("overview-shown", shown = limit.get(), total = page.read().matches)}</span>
                {button("button small", t!("overview-more"), move || *limit.write() += PAGE)}
            </div>
        }
    };
    let close_sheet = Callback::from(move || {
        asked.set(None);
        dom::focus_soon(".overview-details");
    });
    let sheet = move || {
        let (branch, action) = asked.get()?;
        dom::focus_soon(".overview-sheet .dialog-frame");
        let escape = move |event: ev::KeyboardEvent| {
            if event.key() == "Escape" {
                event.prevent_default();
                close_sheet.run(());
            }
        };
        let (name, body) =
            (preview::title(&branch, &action), untrack(|| preview::sheet(branch, action, close_sheet)));
        Some(view! {
            <div class="overview-sheet">
                <div class="dialog-frame" tabindex="-1" on:keydown=escape><header><h2 class="subject">{name}</h2></header>{body}</div>
            </div>
        })
    };
    view! {
        <Dialog title=t!("overview") class="vast overview">
            <div class="overview-body" inert=move || asked.read().is_some()>
                {toolbar::view(overview)}
                {journal::banner(overview)}
                <div class="overview-split">
                    <div class="overview-main">
                        {keyed(move || (mode.get(), is_empty()), main)}
                        {when(move || mode.get() != Mode::Operations && page.read().matches > limit.get(), more)}
                    </div>
                    {keyed(move || selected.get().filter(|_| mode.get() != Mode::Operations), move |id| id.map(|id| details::view(overview, id)))}
                </div>
            </div>
            {sheet}
        </Dialog>
    }
    .into_any()
}

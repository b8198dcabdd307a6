//! A list of equal rows, of which only those near the viewport are in the page.

use std::sync::Arc;

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct List {
    pub viewport: Viewport,
    height: usize,
    count: Memo<usize>,
    /// The row that the keys move from.
    active: Memo<Option<usize>>,
    id: u64,
}

impl List {
    pub fn new(
        height: usize,
        count: impl Fn() -> usize + Send + Sync + 'static,
        active: impl Fn() -> Option<usize> + Send + Sync + 'static,
    ) -> Self {
        let (count, active) = (Memo::new(move |_| count()), Memo::new(move |_| active()));
        let viewport = Viewport::new(height, move || count.get());
        Self { viewport, height, count, active, id: crate::state::unique() }
    }

    /// Keeps the active row in view when `choice` changes, but not when rows merely shift.
    pub fn follow<T: PartialEq + Send + Sync + 'static>(
        self,
        choice: impl Fn() -> T + Send + Sync + 'static,
    ) {
        let cue = Memo::new(move |_| (choice(), self.active.read().is_some(), self.viewport.width.get() > 0));
        Effect::new(move |_| {
            cue.with(|_| ());
            self.active.get_untracked().inspect(|row| self.reveal(*row));
        });
    }

    /// Scrolls no further than it takes to show a row with its neighbours.
    pub fn reveal(self, row: usize) {
        let Some(node) = self.viewport.node.try_get_untracked().flatten() else { return };
        let (top, bottom) = ((row.saturating_sub(1) * self.height) as i32, ((row + 2) * self.height) as i32);
        node.set_scroll_top(node.scroll_top().max(bottom - node.client_height()).min(top));
        self.viewport.measure();
    }

    /// Holds the rows on screen still after others were put above them, unless the list is at its top.
    pub fn hold(self, added: usize) {
        if let Some(node) = self.viewport.node.get_untracked().filter(|node| node.scroll_top() > 0) {
            node.set_scroll_top(node.scroll_top() + (added * self.height) as i32);
        }
    }

    /// For the `id` of a row's element.
    pub fn id(self, row: usize) -> String {
        format!("row-{}-{row}", self.id)
    }

    /// `row` runs again when what it reads changes. `keys` says whether it used a key.
    pub fn view(
        self,
        role: &'static str,
        label: String,
        keys: impl Fn(&str, bool) -> bool + 'static,
        row: impl Fn(usize) -> AnyView + Send + Sync + 'static,
    ) -> AnyView {
        self.erased(role, label, Box::new(keys), Arc::new(row))
    }

    fn erased(self, role: &'static str, label: String, keys: Box<Keys>, row: Arc<Row>) -> AnyView {
        let Self { viewport, height, count, active, .. } = self;
        let keydown = move |event: ev::KeyboardEvent| {
            if !dom::has_mod(&event) && !event.alt_key() && keys(&event.key(), event.shift_key()) {
                event.prevent_default();
            }
        };
        let slot = move |index: usize| {
            let row = row.clone();
            view! { <div role="none" style:height=px(height)>{move || row(index)}</div> }
        };
        view! {
            <div
                class="long-list"
                node_ref=viewport.node
                role=role
                tabindex="0"
                aria-label=label
                aria-activedescendant=move || active.get().map(|row| self.id(row))
                on:scroll=move |_| viewport.measure()
                on:keydown=keydown
            >
                <div
                    role="none"
                    style:height=move || px(count.get() * height)
                    style:padding-top=move || px(viewport.rows.get().start * height)
                >
                    <For each=move || viewport.rows.get() key=|index| *index children=slot />
                </div>
            </div>
        }
        .into_any()
    }
}

type Keys = dyn Fn(&str, bool) -> bool;
type Row = dyn Fn(usize) -> AnyView + Send + Sync;

//! The lines of a diff. Only those near the viewport are fetched, and fewer still are in the page.

use std::collections::HashMap;

use coppice_protocol::{Diff, DiffRow, GetDiff};

use super::{DiffControls, rows};
use crate::prelude::*;

/// The style sheet has the same number.
pub const ROW_HEIGHT: usize = 20;
pub const PAGE: usize = 100;
/// Rows shown above a hunk that was jumped to.
const LEAD_IN: u32 = 2;

#[component]
pub fn TextDiff(
    request: Memo<GetDiff>,
    /// The first page of `request`.
    first: Loaded<Diff>,
    unfolded: RwSignal<Vec<u32>>,
    controls: DiffControls,
) -> AnyView {
    // A page that is asked for and not yet here is empty.
    let pages = RwSignal::new(HashMap::<usize, Vec<DiffRow>>::new());
    // Known from the start, so that the page never shrinks for a moment and loses its scroll position.
    let total = first.with(|diff| if let Diff::Text { total, .. } = diff { *total as usize } else { 0 });
    let (total, split) = (RwSignal::new(total.unwrap_or(0)), RwSignal::new(false));
    Effect::new(move |_| {
        if let Some(Diff::Text { rows, total: count, .. }) =
            first.with(Diff::clone).filter(|_| !first.pending.get())
        {
            pages.set(HashMap::from([(0, rows)]));
            total.set(count as usize);
            split.set(request.read_untracked().view.split);
        }
    });
    let viewport = Viewport::new(ROW_HEIGHT, move || total.get());
    Effect::new(move |_| {
        let rows = viewport.rows.get();
        let missing =
            (rows.start / PAGE..rows.end.div_ceil(PAGE)).find(|page| !pages.read().contains_key(page));
        if let Some(page) = missing {
            fetch(request, pages, page);
        }
    });
    Effect::new(move |_| {
        let row = *controls.hunks.read_untracked().get(controls.current.get()?)?;
        viewport.node.get()?.set_scroll_top((row.saturating_sub(LEAD_IN) as usize * ROW_HEIGHT) as _);
        Some(())
    });
    let extent = Memo::new(move |_| rows::extent(pages.read().values().flatten()));
    let marked =
        Memo::new(move |_| controls.hunks.read().get(controls.current.get()?).map(|row| *row as usize));
    let row = move |index: usize| {
        let row = Memo::new(move |_| pages.read().get(&(index / PAGE))?.get(index % PAGE).cloned());
        let hunk = move || controls.hunks.read().binary_search(&(index as u32)).ok();
        view! {
            <div class="diff-row" class:marked=move || marked.get() == Some(index)>
                {move || row.get().map(|row| rows::cells(row, split.get(), unfolded, controls))}
                {controls.hunk_actions.map(|actions| move || hunk().map(|hunk| rows::actions("hunk", actions.run(hunk))))}
            </div>
        }
    };
    // The rows stay put and their text shifts, which keeps line numbers and both columns in view.
    let shift = RwSignal::new(0);
    let scroll = move |event: ev::Event| {
        viewport.measure();
        shift.try_set(event_target::<web_sys::Element>(&event).scroll_left());
    };
    let keydown = move |event: ev::KeyboardEvent| match event.key().as_str() {
        key @ ("n" | "p") if !dom::has_mod(&event) => controls.go(key == "n"),
        _ => {}
    };
    view! {
        <div
            class="diff-scroll"
            class:split=move || split.get()
            node_ref=viewport.node
            role="group"
            tabindex="0"
            aria-label=t!("diff-of", path = request.read_untracked().path.clone())
            style=("--digits", move || extent.get().digits.to_string())
            style=("--columns", move || extent.get().columns.to_string())
            on:scroll=scroll
            on:keydown=keydown
        >
            <div
                class="diff-space"
                style:height=move || px(total.get() * ROW_HEIGHT)
                style:padding-top=move || px(viewport.rows.get().start * ROW_HEIGHT)
            >
                <div
                    class="diff-rows"
                    style:width=move || Some(viewport.width.get()).filter(|width| *width > 0).map(px)
                    style=("--shift", move || px(-shift.get()))
                >
                    <For each=move || viewport.rows.get() key=|index| *index children=row />
                </div>
            </div>
        </div>
    }
    .into_any()
}

fn fetch(current: Memo<GetDiff>, pages: RwSignal<HashMap<usize, Vec<DiffRow>>>, page: usize) {
    let asked = current.get_untracked();
    let mut request = asked.clone();
    request.view.offset = (page * PAGE) as u32;
    pages.write().insert(page, Vec::new());
    app().attempt(async move {
        if let Diff::Text { rows, .. } = call(request).await?
            && current.try_get_untracked() == Some(asked)
        {
            pages.write().insert(page, rows);
        }
        Ok(())
    });
}

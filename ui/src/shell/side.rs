//! The right sidebar: one pane or two, beside a rail of all the panels.

use crate::{
    extensions::each,
    panels::{self, Panel},
    prelude::*,
    state::{Panes, focus_composer},
};

/// The style sheet has the same number.
const RAIL_WIDTH: i32 = 44;

fn offered() -> impl Iterator<Item = &'static Panel> {
    each(|it| it.panels).filter(|panel| panel.side)
}

fn find(id: &str) -> Option<&'static Panel> {
    offered().find(|panel| panel.id == id)
}

fn active() -> usize {
    app().layout.panes.read().as_ref().map_or(0, Panes::active)
}

/// The id of the panel in the upper pane (0) or the lower.
fn shown(at: usize) -> &'static str {
    let layout = app().layout;
    let id = match &*layout.panes.read() {
        Some(panes) => Some(panes.both[at].shown.clone()),
        None => layout.side_panel.get(),
    };
    id.and_then(|id| find(&id)).or(offered().next()).map_or("", |panel| panel.id)
}

fn split_with(lower: &str) {
    let layout = app().layout;
    layout.panes.set(Some(Panes::new(shown(0), lower)));
    layout.side_panel.set(Some(lower.into()));
}

fn toggle_split() {
    let layout = app().layout;
    if layout.panes.read().is_some() {
        layout.join(shown(active()).into());
    } else if let Some(mut panes) = layout.joined_panes.get() {
        panes.show(shown(0));
        layout.panes.set(Some(panes));
    } else {
        split_with(if shown(0) == "files" { "terminal" } else { "files" });
    }
}

/// Moves the centre's tab beside the chat, under any panel that is there. With none it splits or joins.
pub fn split() {
    let layout = app().layout;
    let (was_open, is_split) = (layout.side_open.get(), layout.panes.read().is_some());
    match layout.tab.get().and_then(|id| find(&id)) {
        Some(moved) => {
            layout.tab.set(None);
            if was_open && !is_split && shown(0) != moved.id {
                split_with(moved.id);
            }
            panels::open(moved.id);
        }
        None if is_split && !was_open => {}
        None => toggle_split(),
    }
    layout.side_open.set(true);
}

/// Closes the active pane's tab. False if the sidebar is not open.
pub fn close() -> bool {
    let layout = app().layout;
    let is_open = layout.side_open.get();
    if is_open {
        layout.close_beside(shown(active()));
        focus_composer();
    }
    is_open
}

pub fn side() -> AnyView {
    let layout = app().layout;
    let is_split = Memo::new(move |_| layout.panes.read().is_some());
    let arrows = |event: ev::KeyboardEvent| {
        dom::rove(&event, dom::UP_DOWN, ".side-rail", "button").inspect(|next| next.click());
    };
    let rows = move || {
        let upper = layout.upper_share.get();
        is_split.get().then(|| format!("minmax(0, {upper}fr) minmax(0, {}fr)", 1000 - upper))
    };
    view! {
        <aside class="side" aria-label=t!("panels") style:width=move || px(layout.side_width.get() + RAIL_WIDTH)>
            {resizer(t!("resize-panels"), layout.side_width, 300..=900, Edge::Left)}
            <header>{icon_button(lu::LuPanelRight, t!("hide-panels"), move || layout.side_open.set(false))}</header>
            <div class="side-rail" role="tablist" aria-orientation="vertical" aria-label=t!("panels") on:keydown=arrows>
                {offered().map(rail_tab).collect_view()}
            </div>
            <div class="side-panes" class:split=is_split style:grid-template-rows=move || rows().unwrap_or("minmax(0, 1fr)".into())>
                {pane(0, is_split)}
                {when(move || is_split.get(), move || pane(1, is_split))}
            </div>
        </aside>
    }
    .into_any()
}

fn pane(at: usize, is_split: Memo<bool>) -> AnyView {
    let layout = app().layout;
    let id = Memo::new(move |_| shown(at));
    let activate = move || {
        if untrack(active) != at {
            layout.panes.update(|panes| _ = panes.as_mut().map(|panes| panes.activate(at)));
        }
    };
    let heading = move |is_split: bool| match is_split {
        true => tabs(at, id),
        false => view! {
            <h2 class="subject">{move || find(id.get()).map(|panel| (panel.title)())}</h2>
            {icon_button(lu::LuRows2, t!("split-panels"), toggle_split)}
        }
        .into_any(),
    };
    view! {
        <div class="side-pane" class:active=move || active() == at on:pointerdown=move |_| activate() on:focusin=move |_| activate()>
            {(at == 1).then(|| resizer(t!("resize-panes"), layout.upper_share, 250..=750, Edge::Between))}
            <header>{keyed(move || is_split.get(), heading)}</header>
            {keyed(move || id.get(), panels::mount)}
        </div>
    }
    .into_any()
}

fn tabs(at: usize, shown: Memo<&'static str>) -> AnyView {
    let layout = app().layout;
    let open = move || {
        let ids = layout.panes.read().as_ref().map(|panes| panes.both[at].tabs.clone());
        ids.into_iter().flatten().filter_map(|id| find(&id)).collect::<Vec<_>>()
    };
    let tab = move |panel: &'static Panel| {
        let face = (icon(panel.icon), view! { <span class="subject">{(panel.title)()}</span> });
        self::tab(panel, "side-tab", Signal::derive(move || shown.get() == panel.id), face.into_any())
    };
    let list = view! { <For each=open key=|panel| panel.id children=tab /> };
    let (label, close, join) = match at {
        0 => (t!("upper-pane"), t!("close-upper-tab"), t!("keep-upper-pane")),
        _ => (t!("lower-pane"), t!("close-lower-tab"), t!("keep-lower-pane")),
    };
    view! {
        {choice_list(true, label, list.into_any())}
        {icon_button(lu::LuMaximize2, join, move || layout.join(shown.get_untracked().into()))}
        {icon_button(lu::LuX, close, move || layout.close_beside(shown.get_untracked()))}
    }
    .into_any()
}

fn rail_tab(panel: &'static Panel) -> AnyView {
    tab(panel, "icon-button", Memo::new(move |_| shown(active()) == panel.id).into(), icon(panel.icon))
}

fn tab(panel: &'static Panel, class: &'static str, is_chosen: Signal<bool>, face: AnyView) -> AnyView {
    view! {
        <button
            type="button"
            class=class
            role="tab"
            aria-label=(panel.title)()
            title=(class == "side-tab").then(panel.title)
            aria-selected=move || aria(is_chosen.get())
            tabindex=move || if is_chosen.get() { 0 } else { -1 }
            on:click=move |_| app().layout.side_panel.set(Some(panel.id.to_owned()))
        >
            {face}
        </button>
    }
    .into_any()
}

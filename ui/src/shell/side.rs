//! The right sidebar: one panel at a time, beside a rail of them all.

use crate::{
    extensions::each,
    panels::{self, Panel},
    prelude::*,
};

/// The style sheet has the same number.
const RAIL_WIDTH: i32 = 44;

pub fn side() -> AnyView {
    let layout = app().layout;
    let offered = || each(|it| it.panels).filter(|panel| panel.side);
    let chosen = move || {
        let id = layout.side_panel.get();
        offered().find(|panel| Some(panel.id) == id.as_deref()).or(offered().next())
    };
    let chosen_id = Memo::new(move |_| chosen().map_or("", |panel| panel.id));
    let arrows = |event: ev::KeyboardEvent| {
        dom::rove(&event, dom::UP_DOWN, ".side-rail", "button").inspect(|next| next.click());
    };
    view! {
        <aside class="side" aria-label=t!("panels") style:width=move || px(layout.side_width.get() + RAIL_WIDTH)>
            {resizer(t!("resize-panels"), layout.side_width, 300..=900, -1)}
            <header>
                <h2 class="subject">{move || chosen().map(|panel| (panel.title)())}</h2>
                {icon_button(lu::LuPanelRight, t!("hide-panels"), move || layout.side_open.set(false))}
            </header>
            <div class="side-rail" role="tablist" aria-orientation="vertical" aria-label=t!("panels") on:keydown=arrows>
                {offered().map(|panel| tab(panel, chosen_id)).collect_view()}
            </div>
            {keyed(move || chosen_id.get(), panels::mount)}
        </aside>
    }
    .into_any()
}

fn tab(panel: &'static Panel, chosen: Memo<&'static str>) -> AnyView {
    let is_chosen = move || chosen.get() == panel.id;
    view! {
        <button
            type="button"
            class="icon-button"
            role="tab"
            aria-label=(panel.title)()
            aria-selected=move || aria(is_chosen())
            tabindex=move || if is_chosen() { 0 } else { -1 }
            on:click=move |_| app().layout.side_panel.set(Some(panel.id.to_owned()))
        >
            {icon(panel.icon)}
        </button>
    }
    .into_any()
}

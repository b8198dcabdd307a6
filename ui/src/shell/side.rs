//! The right sidebar, which holds one panel at a time.

use crate::{extensions::each, panels, prelude::*};

pub fn side() -> AnyView {
    let layout = app().layout;
    let offered = || each(|it| it.panels).filter(|panel| panel.side);
    let chosen = move || {
        let id = layout.side_panel.get();
        offered()
            .find(|panel| Some(panel.id) == id.as_deref())
            .or(offered().next())
            .map_or("", |panel| panel.id)
    };
    let tabs = offered().map(|panel| (panel.id, Some(panel.icon), (panel.title)())).collect();
    view! {
        <aside class="side" aria-label=t!("panels") style:width=move || px(layout.side_width.get())>
            {resizer(t!("resize-panels"), layout.side_width, 300..=900, -1)}
            <header>
                {choice(Choice::Tabs, t!("panels"), tabs, chosen, move |id| layout.side_panel.set(Some(id.to_owned())))}
                {icon_button(lu::LuPanelRight, t!("hide-panels"), move || layout.side_open.set(false))}
            </header>
            {keyed(chosen, panels::mount)}
        </aside>
    }
    .into_any()
}

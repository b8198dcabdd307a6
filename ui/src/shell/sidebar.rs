//! The left sidebar, open or folded to a rail.

use super::{choose_folder, session_list::session_list};
use crate::{
    extensions::{SidebarItem, each},
    panels::lookup::{actions, arrangement::Arrangement},
    prelude::*,
    state::focus_composer,
    widgets::workbench::focus,
};

pub fn focus_search() {
    app().layout.sidebar_open.set(true);
    dom::focus_soon(".search input");
}

pub fn sidebar() -> AnyView {
    actions::track_unread();
    focus::offer_focus_to_chosen_panels();
    let open = app().layout.sidebar_open;
    (when(move || !open.get(), rail), when(move || open.get(), full)).into_any()
}

fn rail() -> AnyView {
    view! {
        <nav class="rail" aria-label=t!("sidebar")>
            {icon_button(lu::LuPanelLeft, t!("show-sidebar"), || app().layout.sidebar_open.set(true))}
            {icon_button(lu::LuSquarePen, t!("new-session"), || app().start_session(None))}
            {icon_button(lu::LuSearch, t!("search-sessions"), focus_search)}
            {icon_button(lu::LuFolderPlus, t!("open-folder"), choose_folder)}
            <span class="spacer" />
            {foot_items().map(|item| icon_button(item.icon, (item.title)(), item.open)).collect_view()}
        </nav>
    }
    .into_any()
}

fn full() -> AnyView {
    let layout = app().layout;
    let arrangement = Arrangement::new();
    let Arrangement { search, archived, flat, .. } = arrangement;
    let heading = move || match (archived.get(), flat.get()) {
        (true, _) => t!("archived"),
        (false, true) => t!("sessions-all"),
        (false, false) => t!("workspaces"),
    };
    let keydown = move |event: ev::KeyboardEvent| {
        dom::rove(&event, dom::UP_DOWN, ".sidebar", ".search input, .entry-main, .hit");
        if event.key() == "Escape" && !dom::composing(&event) && dom::closest(&event, ".search").is_some() {
            event.prevent_default();
            search.set(String::new());
            focus_composer();
        }
    };
    let open_first = || {
        let first = document()
            .body()
            .and_then(|body| dom::all(&body, ".entry.session .entry-main, .hit").into_iter().next());
        first.inspect(|first| first.click());
    };
    view! {
        <div class="sidebar-backdrop" on:click=move |_| layout.uncover() />
        <nav class="sidebar" aria-label=t!("sidebar") style:width=move || px(layout.sidebar_width.get()) on:keydown=keydown>
            <header>
                {logo()}
                <span class="wordmark">"Coppice"</span>
                {icon_button(lu::LuPanelLeft, t!("hide-sidebar"), move || layout.sidebar_open.set(false))}
            </header>
            <button type="button" class="button new-session" title=dom::shortcut("N") on:click=|_| app().start_session(None)>
                {icon(lu::LuSquarePen)}
                {t!("new-session")}
            </button>
            <div class="search" on:focusin=|_| crate::panels::lookup::prepare_search()>
                {icon(lu::LuSearch)}
                <TextInput label=t!("search-sessions") placeholder=t!("search-sessions") value=search enter=open_first />
                <kbd aria-hidden="true">{dom::shortcut("K")}</kbd>
            </div>
            <div class="sidebar-heading">
                <h2>{heading}</h2>
                <Menu label=t!("sessions-options") class="icon-button" items=move || arrangement.options()>
                    {icon(lu::LuSlidersHorizontal)}
                </Menu>
                <button
                    type="button"
                    class="icon-button"
                    aria-label=t!("show-archived")
                    title=t!("show-archived")
                    aria-pressed=move || aria(archived.get())
                    on:click=move |_| archived.update(|archived| *archived = !*archived)
                >
                    {icon(lu::LuArchive)}
                </button>
                {icon_button(lu::LuFolderPlus, t!("open-folder"), choose_folder)}
            </div>
            {session_list(arrangement)}
            <footer>{foot_items().map(foot_item).collect_view()}</footer>
            {resizer(t!("resize-sidebar"), layout.sidebar_width, 220..=420, Edge::Right)}
        </nav>
    }
    .into_any()
}

fn foot_item(item: &'static SidebarItem) -> AnyView {
    view! {
        <button type="button" class="menu-item" on:click=|_| (item.open)()>{icon(item.icon)}{(item.title)()}</button>
    }
    .into_any()
}

fn foot_items() -> impl Iterator<Item = &'static SidebarItem> {
    static SETTINGS: SidebarItem = SidebarItem {
        title: || t!("settings"),
        icon: lu::LuSettings,
        open: || crate::settings::open(crate::settings::Page::General),
    };
    each(|it| it.sidebar_items).chain([&SETTINGS])
}

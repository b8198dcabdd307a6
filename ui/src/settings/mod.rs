//! The settings dialog, the first-run screen, and the pickers that they share with the composer.

mod about;
pub mod entries;
mod general;
mod models;
mod pickers;
mod provider_form;
mod storage;

use coppice_protocol::{ChangeSetting, IMPORT_PLUGIN, PluginInfo};

pub use self::pickers::{model_items, model_picker, permission_picker, picker_with};
use crate::{extensions::SettingsPage, i18n, prelude::*, transport};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Page {
    General,
    Models,
    Plugins,
    Storage,
    About,
    /// By the id of a [`SettingsPage`](crate::extensions::SettingsPage).
    Feature(&'static str),
}

pub fn open(page: Page) {
    // Made outside the view, so that the page stays when a change of language mounts it again.
    let page = ArcRwSignal::new(page);
    app().show_dialog(move || dialog(page.clone().into()));
}

type Tab = (Page, Option<Icon>, String);

/// The pages of features, in the groups where people look for them. One that is in neither shapes the agent.
const BASICS: [&str; 2] = ["permissions", "usage"];
const CONNECTIONS: [&str; 6] = ["mcp", "web", "guests", "outside", "aitelier", IMPORT_PLUGIN];

fn groups() -> [(String, Vec<Tab>); 4] {
    let own = |page, symbol, title| (page, Some(symbol), title);
    let tab = |page: &SettingsPage| own(Page::Feature(page.id), page.icon, (page.title)());
    let named = |id: &&str| added().find(|page| page.id == *id).map(tab);
    let is_grouped = |page: &&SettingsPage| BASICS.contains(&page.id) || CONNECTIONS.contains(&page.id);
    let basics = [
        own(Page::General, lu::LuSlidersHorizontal, t!("settings-general")),
        own(Page::Models, lu::LuCpu, t!("settings-models")),
    ];
    let program = vec![
        own(Page::Plugins, lu::LuPuzzle, t!("settings-plugins")),
        own(Page::Storage, lu::LuHardDrive, t!("settings-storage")),
        own(Page::About, lu::LuInfo, t!("about")),
    ];
    [
        (String::new(), basics.into_iter().chain(BASICS.iter().filter_map(named)).collect()),
        (t!("settings-group-agent"), added().filter(|page| !is_grouped(page)).map(tab).collect()),
        (t!("settings-group-connections"), CONNECTIONS.iter().filter_map(named).collect()),
        ("Coppice".into(), program),
    ]
}

pub fn pages() -> Vec<Tab> {
    groups().into_iter().flat_map(|(_, tabs)| tabs).collect()
}

fn page_list(page: RwSignal<Page>) -> AnyView {
    let tab = move |(own, symbol, title): Tab| {
        choice_button(
            true,
            symbol,
            title,
            Signal::derive(move || page.get() == own),
            Box::new(move || page.set(own)),
        )
    };
    let group = move |(name, tabs): (String, Vec<Tab>)| {
        (view! { <small aria-hidden="true">{name}</small> }, tabs.into_iter().map(tab).collect_view())
    };
    // The list is longer than a low window, and a command may open any page.
    request_animation_frame(|| {
        let chosen = document().query_selector(".settings-layout > .tabs [aria-selected=true]");
        chosen.ok().flatten().inspect(dom::reveal);
    });
    choice_list(true, t!("settings-pages"), groups().into_iter().map(group).collect_view().into_any())
}

fn added() -> impl Iterator<Item = &'static SettingsPage> {
    crate::extensions::each(|it| it.settings_pages)
}

fn dialog(page: RwSignal<Page>) -> AnyView {
    let body = move |page| match page {
        Page::General => general::page(),
        Page::Models => models::page(),
        Page::Plugins => crate::panels::addons::page(plugins),
        Page::Storage => storage::page(),
        Page::About => about::page(),
        Page::Feature(id) => added().find(|page| page.id == id).map(|page| (page.view)()).into_any(),
    };
    view! {
        <Dialog title=t!("settings") class="large settings">
            <div class="settings-layout">
                {page_list(page)}
                <div class="settings-page" role="tabpanel">{keyed(move || page.get(), body)}</div>
            </div>
            <footer>
                <p class="muted">"Coppice "{app().setting(|settings| settings.version.clone())}</p>
                {button("button small", t!("open-config"), || app().attempt(transport::open_config()))}
            </footer>
        </Dialog>
    }
    .into_any()
}

/// A name and an explanation, with a control beside them.
pub fn setting(name: String, text: String, control: impl IntoView + 'static) -> AnyView {
    view! {
        <div class="setting">
            <div class="setting-text"><strong>{name}</strong><small>{text}</small></div>
            {control.into_any()}
        </div>
    }
    .into_any()
}

fn plugins() -> AnyView {
    let plugins = || app().setting(|settings| settings.plugins.clone());
    let row = move |plugin: PluginInfo| {
        let name = i18n::text_or(&format!("plugin-{}", plugin.id), &plugin.name);
        let summary = i18n::text_or(&format!("plugin-{}-summary", plugin.id), &plugin.summary);
        let id = StoredValue::new(plugin.id);
        let on = Signal::derive(move || {
            plugins().iter().any(|other| other.id == *id.read_value() && other.enabled)
        });
        let set = move |enabled| app().change_setting(ChangeSetting::Plugin { id: id.get_value(), enabled });
        let tools =
            plugin.tools.into_iter().map(|tool| view! { <code class="badge">{tool}</code> }).collect_view();
        setting(
            name.clone(),
            summary,
            view! { <span class="plugin-tools">{tools}</span><Switch label=name on set /> },
        )
    };
    view! { <For each=plugins key=|plugin| plugin.id.clone() children=row /> }.into_any()
}

pub fn first_run() -> AnyView {
    view! {
        <div class="first-run">
            <div class="hero-title">{logo()}<h1>{t!("welcome")}</h1></div>
            <p class="hero-text">{t!("welcome-text")}</p>
            {crate::panels::tour::invitation()}
            {crate::panels::import::invitation()}
            {crate::panels::guests::invitation()}
            <div class="card">{provider_form::add(None)}</div>
        </div>
    }
    .into_any()
}
